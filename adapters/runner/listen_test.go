package runner

import "testing"

// The check opens no socket, so that this test cannot, whatever becomes of it.
func TestPlainHTTPBeyondLoopbackNeedsItsFlag(t *testing.T) {
	for f, allowed := range map[listenFlags]bool{
		{address: "127.0.0.1:8080"}:                       true,
		{address: "[::1]:8080"}:                           true,
		{address: "localhost:8080"}:                       true,
		{address: ":8080"}:                                false,
		{address: "0.0.0.0:8080"}:                         false,
		{address: "localhost.example:8080"}:               false,
		{address: ":8080", allowPlain: true}:              true,
		{address: "127.0.0.1:8080", certFile: "cert.pem"}: false,
	} {
		if _, err := f.check(); (err == nil) != allowed {
			t.Errorf("%+v: %v", f, err)
		}
	}
}
