package outputs

import (
	"bytes"
	"io"
	"strconv"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

const (
	maxBytes  = 64 << 20
	maxValues = 2_000_000
)

func newScanner(r io.Reader) *ctyjson.Scanner {
	return ctyjson.NewScanner(r, ctyjson.Limits{Bytes: maxBytes, Values: maxValues})
}

// FromJSON reads what `tofu output -json` prints, in UTF-8 or, after a byte order mark, UTF-16.
// It refuses a document with [ErrUnreadable] or [ErrTooLarge].
func FromJSON(r io.Reader) (Set, error) {
	scanner := newScanner(r)
	set, err := readSet(scanner)
	if err == nil {
		err = scanner.End()
	}
	if err != nil {
		return nil, refusal("outputs", err)
	}
	return set, nil
}

func readSet(scanner *ctyjson.Scanner) (Set, error) {
	set := Set{}
	var decoder ctyjson.Decoder
	return set, scanner.Members(func(name string) error {
		node, err := scanner.Node()
		if err != nil {
			return inOutput(name, err)
		}
		return set.add(&decoder, name, node)
	})
}

func (s Set) add(decoder *ctyjson.Decoder, name string, node ctyjson.Node) (err error) {
	if _, ok := s[name]; ok {
		return inOutput(name, flaw("given twice"))
	}
	if s[name], err = decodeOutput(decoder, node); err != nil {
		return inOutput(name, err)
	}
	return nil
}

func decodeOutput(decoder *ctyjson.Decoder, node ctyjson.Node) (o Output, err error) {
	if sensitive, _ := node.Member("sensitive"); !sensitive.IsNull() {
		var ok bool
		if o.Sensitive, ok = sensitive.Bool(); !ok {
			return Output{}, flaw(`"sensitive" must be true or false`)
		}
	}
	if deprecated, _ := node.Member("deprecated"); !deprecated.IsNull() {
		var ok bool
		if o.Deprecated, ok = deprecated.Text(); !ok {
			return Output{}, flaw(`"deprecated" must be a string`)
		}
	}
	o.Value, err = decoder.Typed(node)
	return o, o.explain(err)
}

// MarshalJSON writes the shape of `tofu output -json`, sensitive values included.
// Names and keys are sorted, so the bytes do not vary. A nil Set is an empty object.
func (s Set) MarshalJSON() ([]byte, error) { return s.appendJSON(nil) }

func (s Set) appendJSON(b []byte) (_ []byte, err error) {
	b = append(b, '{')
	for i, name := range s.Names() {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = ctyjson.AppendString(b, name); err == nil {
			b, err = s[name].appendJSON(append(b, ':'))
		}
		if err != nil {
			return nil, inOutput(name, err)
		}
	}
	return append(b, '}'), nil
}

// UnmarshalJSON replaces s with what [FromJSON] reads. After null or an error, s is as it was.
func (s *Set) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	set, err := FromJSON(bytes.NewReader(data))
	if err == nil {
		*s = set
	}
	return err
}

// MarshalJSON writes an object with "sensitive", "type" and "value", even if the value is
// sensitive, and with "deprecated" if that is set.
func (o Output) MarshalJSON() ([]byte, error) { return o.appendJSON(nil) }

func (o Output) appendJSON(b []byte) (_ []byte, err error) {
	b = strconv.AppendBool(append(b, `{"sensitive":`...), o.Sensitive)
	if o.Deprecated != "" {
		b, err = ctyjson.AppendString(append(b, `,"deprecated":`...), o.Deprecated)
	}
	if err == nil {
		b, err = ctyjson.AppendType(append(b, `,"type":`...), o.Value)
	}
	if err == nil {
		b, err = ctyjson.Append(append(b, `,"value":`...), o.Value)
	}
	if err != nil {
		return nil, o.explain(err)
	}
	return append(b, '}'), nil
}

// UnmarshalJSON reads what MarshalJSON writes. After null or an error, o is as it was.
func (o *Output) UnmarshalJSON(data []byte) error {
	scanner := newScanner(bytes.NewReader(data))
	node, err := scanner.Node()
	if err == nil {
		err = scanner.End()
	}
	read := *o
	if err == nil && !node.IsNull() {
		read, err = decodeOutput(new(ctyjson.Decoder), node)
	}
	if err != nil {
		return refusal("output", err)
	}
	*o = read
	return nil
}
