package ctyjson

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// scalar reads a string, number, bool or null. If keep is set, its text is left in s.text.
func (s *Scanner) scalar(keep bool) (kind, error) {
	s.text = s.text[:0]
	switch c := s.peek(); {
	case c == '"':
		return kindString, s.string(keep)
	case c == '-' || isDigit(c):
		return kindNumber, s.number(keep)
	case c == 't':
		return kindBool, s.word("true")
	case c == 'f':
		return kindBool, s.word("false")
	default:
		return kindNull, s.word("null")
	}
}

func isDigit(c int) bool { return '0' <= c && c <= '9' }

func (s *Scanner) word(word string) error {
	for i := range len(word) {
		if s.peek() != int(word[i]) {
			return s.expected("a JSON value")
		}
		s.pos++
	}
	s.text = append(s.text, word...)
	return nil
}

func (s *Scanner) number(keep bool) error {
	accept := func(set string) bool {
		c := s.peek()
		if c < 0 || strings.IndexByte(set, byte(c)) < 0 {
			return false
		}
		// One byte over the limit is enough for ParseNumber to refuse it.
		if keep && len(s.text) <= maxNumberLength {
			s.text = append(s.text, byte(c))
		}
		s.pos++
		return true
	}
	digits := func() (found bool) {
		for accept("0123456789") {
			found = true
		}
		return found
	}
	accept("-")
	ok := accept("0") || digits()
	if ok && accept(".") {
		ok = digits()
	}
	if ok && accept("eE") {
		accept("+-")
		ok = digits()
	}
	if !ok {
		return s.expected("a digit")
	}
	return s.charge(len(s.text))
}

func (s *Scanner) charge(bytes int) error {
	s.used.Bytes += bytes
	if s.used.Bytes > s.limits.Bytes {
		return tooLarge("more than %d MiB of text", s.limits.Bytes>>20)
	}
	return nil
}

func (s *Scanner) string(keep bool) error {
	s.text = s.text[:0]
	s.pos++
	for {
		rest := s.buf[s.pos:]
		n := 0
		for n < len(rest) && rest[n] >= ' ' && rest[n] != '"' && rest[n] != '\\' {
			n++
		}
		s.pos += n
		if keep {
			if err := s.charge(n); err != nil {
				return err
			}
			s.text = append(s.text, rest[:n]...)
		}
		switch c := s.peek(); {
		case c == '"':
			if !utf8.Valid(s.text) {
				return invalid("%s: a string is not valid UTF-8", s.place())
			}
			s.pos++
			return nil
		case c == '\\':
			if err := s.escape(keep); err != nil {
				return err
			}
		case c < ' ':
			return s.expected("a closing quote")
		}
	}
}

func (s *Scanner) escape(keep bool) error {
	r, err := s.escapedRune()
	if err != nil || !keep {
		return err
	}
	if utf16.IsSurrogate(r) {
		var low rune
		if s.peek() == '\\' {
			if low, err = s.escapedRune(); err != nil {
				return err
			}
		}
		r = utf16.DecodeRune(r, low)
		if r == utf8.RuneError {
			return s.expected("both halves of a surrogate pair")
		}
	}
	s.text = utf8.AppendRune(s.text, r)
	return s.charge(utf8.RuneLen(r))
}

func (s *Scanner) escapedRune() (rune, error) {
	s.pos++
	c := s.peek()
	if i := strings.IndexByte(`"\/bfnrt`, byte(c)); i >= 0 {
		s.pos++
		return rune("\"\\/\b\f\n\r\t"[i]), nil
	}
	if c != 'u' {
		return 0, s.expected("an escape sequence")
	}
	s.pos++
	var r rune
	for range 4 {
		digit := strings.IndexByte("0123456789abcdefABCDEF", byte(s.peek()))
		if digit < 0 {
			return 0, s.expected("a hexadecimal digit")
		}
		if digit > 15 {
			digit -= 6
		}
		r = r<<4 | rune(digit)
		s.pos++
	}
	return r, nil
}
