package broker

import "google.golang.org/protobuf/encoding/protowire"

// typeNameField is that of each request about a resource or a data source.
const typeNameField = 1

// narrowed is a schema in which the types that the command does not use are blank.
//
// OpenTofu decodes and checks every type of a provider in every command, which takes seconds
// for a large one. The names stay, so that it still suggests the right one for a misspelling.
type narrowed struct {
	answer []byte
	blank  map[string]bool
}

func narrow(answer []byte, uses func(typeName string) bool) *narrowed {
	if uses == nil {
		return &narrowed{answer: answer}
	}
	n := &narrowed{blank: map[string]bool{}}
	for rest := answer; len(rest) > 0; {
		number, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			return &narrowed{answer: answer}
		}
		encoded := rest[:size]
		rest = rest[size:]
		if number == resourcesField || number == dataSourcesField {
			if name := within(within(encoded, number), keyField); !uses(string(name)) {
				n.blank[string(name)] = true
				encoded = enclose(number, append(enclose(keyField, name), enclose(valueField, enclose(blockField, nil))...))
			}
		}
		n.answer = append(n.answer, encoded...)
	}
	return n
}

// hides returns the type that a request is about, if it is blank. OpenTofu would misread the answer.
func (n *narrowed) hides(request []byte) (typeName string, hidden bool) {
	typeName = string(within(request, typeNameField))
	return typeName, n != nil && n.blank[typeName]
}

// enclose encodes a field that holds text or a message.
func enclose(number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
}
