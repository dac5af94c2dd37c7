package ctyjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"
)

const (
	bufferSize   = 64 << 10
	maxSkipDepth = 10000 // as in encoding/json

	// A type takes two levels of JSON for each level of its value.
	maxNodeDepth = 2*MaxDepth + 8
)

// Limits bound what a [Scanner] keeps. What it skips is free.
type Limits struct {
	Bytes  int // of strings, keys and numbers
	Values int
}

// Scanner reads one JSON document from a stream. Unlike a json.Decoder it skips
// a value of any size, even a single string, in constant memory.
type Scanner struct {
	r   io.Reader
	err error // of r, once buf is used up
	buf []byte
	pos int

	base      int64 // where buf starts in the stream
	line      int
	lineStart int64

	limits, used Limits
	text         []byte // the string or number last kept
}

// NewScanner reads UTF-8, or UTF-16 after a byte order mark. An error from r is returned as it is.
func NewScanner(r io.Reader, limits Limits) *Scanner {
	size := bufferSize
	if sized, ok := r.(interface{ Len() int }); ok {
		size = min(size, sized.Len()+16)
	}
	return &Scanner{r: asUTF8(r), buf: make([]byte, 0, size), line: 1, limits: limits}
}

// scanBytes reads data in place, so that a long string is copied in one piece and not as it grows.
func scanBytes(data []byte) *Scanner {
	limits := Limits{Bytes: math.MaxInt, Values: math.MaxInt}
	if len(data) > 0 && data[0] >= utf8.RuneSelf { // a byte order mark, if it is valid
		return NewScanner(bytes.NewReader(data), limits)
	}
	return &Scanner{buf: data, err: io.EOF, line: 1, limits: limits}
}

// Members reads an object. For each key it calls member, which must consume the
// value by one call of Members, [Scanner.Node] or [Scanner.Skip].
func (s *Scanner) Members(member func(key string) error) error {
	if s.next() != '{' {
		return s.expected("a JSON object")
	}
	return s.object(true, func() error { return member(string(s.text)) })
}

// Skip checks the syntax of the next value and keeps nothing of it.
func (s *Scanner) Skip() error { return s.skip(0) }

// AtNull reports whether the next value, if valid, is null.
func (s *Scanner) AtNull() bool { return s.next() == 'n' }

// End checks that nothing but white space is left.
func (s *Scanner) End() error {
	if s.next() >= 0 || !errors.Is(s.err, io.EOF) {
		return s.expected("the end of the document")
	}
	return nil
}

func (s *Scanner) skip(depth int) error {
	if depth > maxSkipDepth {
		return tooLarge("%s: nested more than %d levels deep", s.place(), maxSkipDepth)
	}
	inner := func() error { return s.skip(depth + 1) }
	switch s.next() {
	case '{':
		return s.object(false, inner)
	case '[':
		return s.array(inner)
	}
	_, err := s.scalar(false)
	return err
}

func (s *Scanner) object(keepKeys bool, value func() error) error {
	return s.sequence('}', func() error {
		if s.next() != '"' {
			return s.expected("a quoted key")
		}
		if err := s.string(keepKeys); err != nil {
			return err
		}
		if s.next() != ':' {
			return s.expected("a colon")
		}
		s.pos++
		return value()
	})
}

func (s *Scanner) array(element func() error) error { return s.sequence(']', element) }

func (s *Scanner) sequence(closer int, item func() error) error {
	s.pos++
	if s.next() == closer {
		s.pos++
		return nil
	}
	for {
		if err := item(); err != nil {
			return err
		}
		switch s.next() {
		case ',':
			s.pos++
		case closer:
			s.pos++
			return nil
		default:
			return s.expected(fmt.Sprintf("a comma or %c", closer))
		}
	}
}

// peek returns the next byte without consuming it, or -1 if there is none.
func (s *Scanner) peek() int {
	if s.pos == len(s.buf) && !s.fill() {
		return -1
	}
	return int(s.buf[s.pos])
}

// next is peek after white space.
func (s *Scanner) next() int {
	for {
		for ; s.pos < len(s.buf); s.pos++ {
			switch c := s.buf[s.pos]; c {
			case ' ', '\t', '\r':
			case '\n':
				s.line++
				s.lineStart = s.base + int64(s.pos) + 1
			default:
				return int(c)
			}
		}
		if !s.fill() {
			return -1
		}
	}
}

func (s *Scanner) fill() bool {
	s.base += int64(len(s.buf))
	s.buf, s.pos = s.buf[:0], 0
	for len(s.buf) == 0 && s.err == nil {
		var n int
		n, s.err = s.r.Read(s.buf[:cap(s.buf)])
		s.buf = s.buf[:n]
	}
	return len(s.buf) > 0
}

func (s *Scanner) place() string {
	return fmt.Sprintf("line %d, column %d", s.line, s.base+int64(s.pos)-s.lineStart+1)
}

// expected reports a syntax error without saying what was found, which may be part of a secret.
func (s *Scanner) expected(what string) error {
	switch {
	case s.peek() >= 0:
		return invalid("%s: expected %s", s.place(), what)
	case errors.Is(s.err, io.EOF):
		return invalid("%s: expected %s, but the document ends", s.place(), what)
	}
	return s.err
}
