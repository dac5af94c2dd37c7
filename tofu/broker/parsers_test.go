package broker

import (
	"bytes"
	"path/filepath"
	"testing"
)

func FuzzHandshake(f *testing.F) {
	f.Add("1|5|unix|/run/plugin1|grpc|\n")
	f.Add("1|6|unix|/run/..|grpc")
	f.Fuzz(func(t *testing.T, line string) {
		protocol, socket, err := parseHandshake(line, "/run")
		if err == nil && (protocol != 5 && protocol != 6 || filepath.ToSlash(filepath.Dir(filepath.Clean(socket))) != "/run") {
			t.Errorf("it accepted protocol %d at %q", protocol, socket)
		}
	})
}

func FuzzField(f *testing.F) {
	f.Add([]byte("\x0a\x01x\x32\x02\x10\x01"))
	f.Add([]byte("\x12\x07\x0a\x01t\x12\x02\x08\x01\x0a\x01x"))
	f.Fuzz(func(t *testing.T, message []byte) {
		if value, found := field(message, capabilitiesField); !bytes.Contains(message, value) || !found && value != nil {
			t.Errorf("field = %q, %v", value, found)
		}
		if same := narrow(message, func(string) bool { return true }); !bytes.Equal(same.answer, message) {
			t.Errorf("with every type in use, the schema became %q", same.answer)
		}
		blank := narrow(message, func(string) bool { return false })
		if !bytes.Equal(within(blank.answer, providerField), within(message, providerField)) {
			t.Errorf("the provider's own schema changed: %q", blank.answer)
		}
	})
}
