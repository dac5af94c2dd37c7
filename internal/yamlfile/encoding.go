package yamlfile

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Read reads r to its end, or just so far past [MaxSize] that [Parse] refuses it.
func Read(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, MaxSize+1))
}

// Clean returns a text file as UTF-8 with Unix line ends and no byte order
// mark. It refuses a file that is past [MaxSize] or in no Unicode encoding.
func Clean(data []byte) ([]byte, *Error) {
	if len(data) > MaxSize {
		return nil, errorAt(0, "the file is larger than %d MiB; split it", MaxSize>>20)
	}
	text, intact := normalize(data)
	if !intact {
		return nil, errorAt(0, "the file is damaged UTF-16 or UTF-32; save it as UTF-8")
	}
	if !utf8.Valid(text) {
		line := 1
		for l := range bytes.Lines(text) {
			if !utf8.Valid(l) {
				break
			}
			line++
		}
		return nil, errorAt(line, "this line is not UTF-8; save the file as UTF-8")
	}
	return text, nil
}

// normalize does the best it can, and reports whether decoding lost nothing.
func normalize(data []byte) (text []byte, intact bool) {
	text, intact = data, true
	if wide := wideEncoding(data); wide != nil {
		// A decoder replaces what it cannot read and does not fail, so only
		// the way back shows a loss.
		text, _ = wide.NewDecoder().Bytes(data)
		back, _ := wide.NewEncoder().Bytes(text)
		intact = bytes.Equal(back, data)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	text = bytes.TrimSuffix(text, []byte("\x1a")) // the end mark that Windows' copy appends
	// A mark that starts a line is that of a file which was joined to another.
	for _, lineEnd := range []string{"\r\n", "\r", "\n\ufeff"} {
		if bytes.Contains(text, []byte(lineEnd)) {
			text = bytes.ReplaceAll(text, []byte(lineEnd), []byte("\n"))
		}
	}
	return text, intact
}

// wideEncoding tells UTF-16 and UTF-32 by their mark or, as YAML does, by the
// zero bytes of a first character that is ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	at := func(offset int, s string) bool {
		return len(data) > offset && bytes.HasPrefix(data[offset:], []byte(s))
	}
	switch {
	case at(0, "\x00\x00\xfe\xff"), at(0, "\x00\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case at(0, "\xff\xfe\x00\x00"), at(1, "\x00\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case at(0, "\xfe\xff"), at(0, "\x00"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case at(0, "\xff\xfe"), at(1, "\x00"):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return nil
}
