package listen_test

import (
	"testing"

	"github.com/nigari-dev/nigari/internal/listen"
)

// The check opens no socket, so that this test cannot, whatever becomes of it.
func TestPlainHTTPBeyondLoopbackNeedsItsFlag(t *testing.T) {
	for f, allowed := range map[listen.Flags]bool{
		{Address: "127.0.0.1:8080"}:                       true,
		{Address: "[::1]:8080"}:                           true,
		{Address: "localhost:8080"}:                       true,
		{Address: ":8080"}:                                false,
		{Address: "0.0.0.0:8080"}:                         false,
		{Address: "localhost.example:8080"}:               false,
		{Address: ":8080", AllowPlain: true}:              true,
		{Address: "127.0.0.1:8080", CertFile: "cert.pem"}: false,
	} {
		if _, err := f.Check(nil); (err == nil) != allowed {
			t.Errorf("%+v: %v", f, err)
		}
	}
}
