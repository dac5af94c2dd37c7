package module_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/module"
)

func newKey(t *testing.T) (ssh.Signer, []byte) {
	_, private, err := ed25519.GenerateKey(nil)
	signer, err2 := ssh.NewSignerFromKey(private)
	block, err3 := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(err, err2, err3); err != nil {
		t.Fatal(err)
	}
	return signer, pem.EncodeToMemory(block)
}

// serveSSH answers every command with git-upload-pack for one repository, in
// the old protocol, which hands out only the tips of refs.
func serveSSH(t *testing.T, dir string, host, user ssh.Signer) (address string) {
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	git := testenv.Tool(t, "git")
	serve := func(connection net.Conn) {
		defer connection.Close()
		_, channels, global, err := ssh.NewServerConn(connection, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(global)
		for offer := range channels {
			channel, requests, err := offer.Accept()
			if err != nil {
				return
			}
			for request := range requests {
				if _ = request.Reply(request.Type == "exec", nil); request.Type == "exec" {
					break
				}
			}
			cmd := exec.Command(git, "upload-pack", dir)
			cmd.Stdout = channel
			stdin, _ := cmd.StdinPipe()
			go func() { _, _ = io.Copy(stdin, channel); stdin.Close() }()
			_ = cmd.Run()
			_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
			channel.Close()
		}
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(connection)
		}
	}()
	return listener.Addr().String()
}

func TestGitOverSSH(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh"); err != nil {
		testenv.Missing(t, "ssh", "run `apt-get install openssh-client`")
	}
	r := newRepository(t, t.TempDir())
	old := r.commit(files{"main.tf": "# 1"})
	r.commit(files{"main.tf": "# 2"})
	host, otherIdentity := newKey(t)
	user, identity := newKey(t)
	address := serveSSH(t, r.dir, host, user)
	known := []byte(knownhosts.Line([]string{address}, host.PublicKey()))

	f := module.NewFetcher(module.Options{CacheDir: t.TempDir() + "/it's a cache", GitEnv: []string{"PATH=" + os.Getenv("PATH")}})
	crlf := []byte(strings.ReplaceAll(strings.TrimSpace(string(identity)), "\n", "\r\n"))
	ref := module.Ref{Source: "git::ssh://git@" + address + "/app?ref=" + old, PullSecret: map[string][]byte{"identity": crlf, "known_hosts": known}}
	if m := fetch(t, f, ref); m.Revision != old {
		t.Errorf("got the commit %s", m.Revision)
	}
	for want, secret := range map[string]map[string][]byte{
		"access denied":                {"identity": otherIdentity, "known_hosts": known},
		"Host key verification failed": {"identity": identity},
		"needs identity":               login("x"),
	} {
		ref.PullSecret = secret
		_, err := f.Fetch(t.Context(), ref)
		wantError(t, err, want)
	}
}
