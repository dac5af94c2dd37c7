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
	f.Fuzz(func(t *testing.T, message []byte) {
		if value, found := field(message, capabilitiesField); !bytes.Contains(message, value) || !found && value != nil {
			t.Errorf("field = %q, %v", value, found)
		}
	})
}
