package broker

import (
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxSchemas is how many bytes of schemas a broker keeps.
const maxSchemas = 48 << 20

// schema is a provider's answer when asked for its schema.
type schema struct {
	protocol int
	answer   []byte
	optional bool // a new process works without being asked
	bare     bool // the provider's own block has no attribute and no nested block
}

func schemaMethod(protocol int) string {
	if protocol == 5 {
		return "/tfplugin5.Provider/GetSchema"
	}
	return "/tfplugin6.Provider/GetProviderSchema"
}

// The fields of the answer and of its parts, alike in both protocols.
const (
	providerField       = 1
	resourcesField      = 2
	dataSourcesField    = 3
	keyField            = 1 // of a map's entry
	valueField          = 2
	blockField          = 2 // of a schema
	attributesField     = 2 // of a block
	nestedField         = 3
	diagnosticsField    = 4
	capabilitiesField   = 6
	schemaOptionalField = 2
)

// remember keeps an answer, unless it has a warning or an error.
func (x *proxy) remember(answer []byte) (kept bool) {
	if _, troubled := field(answer, diagnosticsField); troubled {
		return false
	}
	flag, _ := field(within(answer, capabilitiesField), schemaOptionalField)
	optional, _ := protowire.ConsumeVarint(flag)
	own := within(within(answer, providerField), blockField)
	_, attributes := field(own, attributesField)
	_, nested := field(own, nestedField)
	s := &schema{x.protocol, answer, optional != 0, !attributes && !nested}
	x.schema.Store(s)
	if x.session.o.Scope != "" {
		x.session.broker.schemas.put(x.session.schemaKey(x.program), s)
	}
	return true
}

// within returns the message that a field holds, which is empty if there is none.
func within(message []byte, number protowire.Number) []byte {
	value, _ := field(message, number)
	value, _ = protowire.ConsumeBytes(value)
	return value
}

// field returns the encoded value of a message's field.
func field(message []byte, number protowire.Number) (value []byte, found bool) {
	for len(message) > 0 {
		got, _, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if got == number {
			_, _, tag := protowire.ConsumeTag(message)
			return message[tag:size], true
		}
		message = message[size:]
	}
	return nil, false
}

type schemaKey struct{ scope, checksum, path string }

func (s *Session) schemaKey(prog program) schemaKey {
	return schemaKey{s.o.Scope, prog.checksum, prog.path}
}

type schemas struct {
	mu    sync.Mutex
	byKey map[schemaKey]*schema
	size  int
}

func (c *schemas) get(key schemaKey) *schema {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byKey[key]
}

// put makes room by dropping others at random.
func (c *schemas) put(key schemaKey, s *schema) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[key] != nil || len(s.answer) > maxSchemas {
		return
	}
	if c.byKey == nil {
		c.byKey = map[schemaKey]*schema{}
	}
	for other, old := range c.byKey {
		if c.size+len(s.answer) <= maxSchemas {
			break
		}
		delete(c.byKey, other)
		c.size -= len(old.answer)
	}
	c.byKey[key] = s
	c.size += len(s.answer)
}
