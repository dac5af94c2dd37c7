package listen_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/internal/listen"
)

// issue writes a certificate for name, and its key, to one file.
func issue(t *testing.T, file, name string) {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{name}}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(certErr, keyErr, os.WriteFile(file, text, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestCertificateFollowsItsFilesAndReportsABadRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		file := filepath.Join(t.TempDir(), "tls.pem")
		issue(t, file, "first")
		c, err := listen.LoadCertificate(file, file, slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil {
			t.Fatal(err)
		}
		later := func() string {
			time.Sleep(2 * time.Minute)
			return c.Current().Leaf.DNSNames[0]
		}
		issue(t, file, "second")
		if name := later(); name != "second" || log.Len() > 0 {
			t.Errorf("after a renewal it serves %q, and logs %q", name, &log)
		}
		if err := os.Truncate(file, 10); err != nil {
			t.Fatal(err)
		}
		if name := later(); name != "second" || !strings.Contains(log.String(), file) {
			t.Errorf("after a bad one it serves %q, and logs %q", name, &log)
		}
	})
}
