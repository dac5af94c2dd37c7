package testregistry

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testtree"
)

// The one account of a [Docker] registry.
const (
	Username = "builder"
	Password = "pw-7c1e04b9"
)

// Docker is the real docker-registry, with TLS and a password.
type Docker struct {
	Host   string // HOST:PORT
	CAFile string
	// Home holds a .docker/config.json that is logged in.
	Home string
	// Stop takes the registry down.
	Stop func()
}

// StartDocker starts the program, which ends with the test.
func StartDocker(t testing.TB) *Docker {
	t.Helper()
	program, dir := testenv.Tool(t, "docker-registry"), t.TempDir()
	hash, err := bcrypt.GenerateFromPassword([]byte(Password), bcrypt.MinCost)
	check(t, err)
	certificate, key := selfSigned(t)
	testtree.Files{
		"ca.pem": certificate, "key.pem": key, "htpasswd": Username + ":" + string(hash) + "\n",
		"config.yml": `version: 0.1
log: {level: info, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: data}}
auth: {htpasswd: {realm: test, path: htpasswd}}
http: {addr: "127.0.0.1:0", secret: test, tls: {certificate: ca.pem, key: key.pem}}
`}.Write(t, dir)

	cmd := exec.Command(program, "serve", "config.yml")
	cmd.Dir, cmd.Env = dir, []string{}
	output, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	d := &Docker{CAFile: filepath.Join(dir, "ca.pem"), Home: dir, Stop: sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})}
	t.Cleanup(d.Stop)

	var seen strings.Builder
	listening := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(output); d.Host == ""; {
		if !lines.Scan() {
			t.Fatalf("docker-registry did not start:\n%s", &seen)
		}
		seen.WriteString(lines.Text() + "\n")
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			d.Host = match[1]
		}
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	testtree.Files{".docker/config.json": d.Config()}.Write(t, dir)
	return d
}

// Config returns a Docker configuration that is logged in.
func (d *Docker) Config() string {
	return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, d.Host, base64.StdEncoding.EncodeToString([]byte(Username+":"+Password)))
}

// Secret returns a pull secret's data.
func (*Docker) Secret() map[string][]byte {
	return map[string][]byte{"username": []byte(Username), "password": []byte(Password)}
}

// Run runs oras or tofu in dir, logged in and trusting the registry, and returns what it printed.
func (d *Docker) Run(t testing.TB, dir, tool string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.Home, "SSL_CERT_FILE=" + d.CAFile, "CHECKPOINT_DISABLE=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", tool, strings.Join(args, " "), err, output)
	}
	return string(output)
}

func selfSigned(t testing.TB) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test registry"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
