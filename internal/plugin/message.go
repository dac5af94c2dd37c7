package plugin

import (
	"iter"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// A Field sets one part of a request, by its name in the protocol. A nil Field sets nothing.
type Field func(protoreflect.Message)

func fill(m protoreflect.Message, fields []Field) {
	for _, set := range fields {
		if set != nil {
			set(m)
		}
	}
}

func field(m protoreflect.Message, name string) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(protoreflect.Name(name))
}

// Set sets a scalar.
func Set[T string | []byte | bool | int64](name string, value T) Field {
	return func(m protoreflect.Message) { m.Set(field(m, name), protoreflect.ValueOf(value)) }
}

// Within sets a message, or adds one to a list.
func Within(name string, fields ...Field) Field {
	return func(m protoreflect.Message) {
		f := field(m, name)
		if f.IsList() {
			fill(m.Mutable(f).List().AppendMutable().Message(), fields)
		} else {
			fill(m.Mutable(f).Message(), fields)
		}
	}
}

// Message is a response, or a part of one. A field that is not set, or that only the
// other protocol has, reads as its zero value.
type Message struct{ m protoreflect.Message }

func (m Message) get(name string) (protoreflect.Value, bool) {
	if m.m != nil {
		if f := field(m.m, name); f != nil && m.m.Has(f) {
			return m.m.Get(f), true
		}
	}
	return protoreflect.Value{}, false
}

// Has reports whether a field is set.
func (m Message) Has(name string) bool {
	_, ok := m.get(name)
	return ok
}

// Text returns a string field.
func (m Message) Text(name string) string {
	if v, ok := m.get(name); ok {
		return v.String()
	}
	return ""
}

// Bytes returns a bytes field.
func (m Message) Bytes(name string) []byte {
	if v, ok := m.get(name); ok {
		return v.Bytes()
	}
	return nil
}

// Bool returns a bool field.
func (m Message) Bool(name string) bool {
	v, ok := m.get(name)
	return ok && v.Bool()
}

// Int returns an integer field.
func (m Message) Int(name string) int64 {
	if v, ok := m.get(name); ok {
		return v.Int()
	}
	return 0
}

// Enum returns the number of an enumerated field.
func (m Message) Enum(name string) int {
	if v, ok := m.get(name); ok {
		return int(v.Enum())
	}
	return 0
}

// Child returns a message field.
func (m Message) Child(name string) Message {
	if v, ok := m.get(name); ok {
		return Message{v.Message()}
	}
	return Message{}
}

// List returns the messages of a repeated field.
func (m Message) List(name string) []Message {
	v, ok := m.get(name)
	if !ok {
		return nil
	}
	messages := make([]Message, v.List().Len())
	for i := range messages {
		messages[i] = Message{v.List().Get(i).Message()}
	}
	return messages
}

// Map yields the messages of a map field, in no order.
func (m Message) Map(name string) iter.Seq2[string, Message] {
	return func(yield func(string, Message) bool) {
		if v, ok := m.get(name); ok {
			v.Map().Range(func(key protoreflect.MapKey, v protoreflect.Value) bool {
				return yield(key.String(), Message{v.Message()})
			})
		}
	}
}
