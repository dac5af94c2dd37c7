package ctyjson

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// asUTF8 drops a byte order mark, and decodes the UTF-16 that PowerShell makes of redirected output.
func asUTF8(r io.Reader) io.Reader {
	b := bufio.NewReaderSize(r, 64)
	start, err := b.Peek(3)
	switch mark := string(start); {
	case err != nil:
		return io.MultiReader(strings.NewReader(mark), failedReader{err})
	case mark == "\xef\xbb\xbf":
		_, _ = b.Discard(3)
	case mark[:2] == "\xff\xfe":
		_, _ = b.Discard(2)
		return &utf16Reader{r: bufio.NewReader(b), order: binary.LittleEndian}
	case mark[:2] == "\xfe\xff":
		_, _ = b.Discard(2)
		return &utf16Reader{r: bufio.NewReader(b), order: binary.BigEndian}
	}
	return b
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

type utf16Reader struct {
	r     *bufio.Reader
	order binary.ByteOrder
}

// Read needs room for a whole character, which a Scanner's buffer has.
func (u *utf16Reader) Read(p []byte) (n int, err error) {
	for len(p)-n >= utf8.UTFMax {
		r, err := u.unit()
		if err != nil {
			return n, err
		}
		if utf16.IsSurrogate(r) {
			low, err := u.unit()
			if err != nil && !errors.Is(err, io.EOF) {
				return n, err
			}
			r = utf16.DecodeRune(r, low)
			if r == utf8.RuneError {
				return n, invalid("the document is not valid UTF-16")
			}
		}
		n += utf8.EncodeRune(p[n:], r)
	}
	return n, nil
}

func (u *utf16Reader) unit() (rune, error) {
	pair, err := u.r.Peek(2)
	if len(pair) == 1 && errors.Is(err, io.EOF) {
		return 0, invalid("the document is not valid UTF-16")
	}
	if err != nil {
		return 0, err
	}
	_, _ = u.r.Discard(2)
	return rune(u.order.Uint16(pair)), nil
}
