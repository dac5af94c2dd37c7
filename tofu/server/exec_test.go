package server_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/audittext"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestExecPassesBytesUnchanged(t *testing.T) {
	t.Parallel()
	s := start(t, setup{bare: true})
	s.do(s.admin, applying(ws("shop/app", "")))
	sent := make([]byte, 1<<20)
	must(rand.NewChaCha8([32]byte{}).Read(sent))
	var got bytes.Buffer
	status, err := s.admin.Exec(t.Context(), key("shop/app"), workspace.Command{Args: []string{"cat"}, Stdin: bytes.NewReader(sent), Stdout: &got}, nil)
	if status != 0 || err != nil || !bytes.Equal(got.Bytes(), sent) {
		t.Errorf("status %d, %v, and %d of %d bytes", status, err, got.Len(), len(sent))
	}
}

func TestExecTakesInputFromItsOwnerAloneAndEndsWithTheConnection(t *testing.T) {
	t.Parallel()
	s := start(t, setup{bare: true})
	s.do(s.admin, applying(ws("shop/app", "")))
	const path = "/api/v1/namespaces/shop/workspaces/app/exec"
	r := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+path, strings.NewReader(`{"args": ["cat"], "stdin": true}`)))
	r.Header = http.Header{"Authorization": {"Bearer " + adminToken}, "Content-Type": {"application/json"}}
	stream, err := http.DefaultClient.Do(r)
	s.check(err)
	defer stream.Body.Close()
	var first api.ExecLine
	s.check(json.NewDecoder(stream.Body).Decode(&first))

	other := s.token("other", auth.Grant{Role: auth.Admin, Namespaces: []string{"shop"}, Elevated: true})
	for token, want := range map[string]int{other: http.StatusNotFound, adminToken: http.StatusNoContent} {
		if a := s.raw(token, "POST "+path+"/"+first.ID, `{"stdin": "aGk="}`); a.status != want {
			t.Errorf("input got %d; want %d", a.status, want)
		}
	}
	locked := func() bool { return must(s.engine.Get(t.Context(), key("shop/app"))).Status.Lock != nil }
	if !locked() {
		t.Error("the command runs without the lock")
	}
	stream.Body.Close()
	s.eventually("the lock is released", func() bool { return !locked() })
}

func TestAuditKeepsNoArgumentThatCouldBeASecret(t *testing.T) {
	for command, want := range map[string]string{
		"tofu state rm a.b":   `"tofu state rm"`,
		"tofu import planted": `"tofu import"`,
		"tofu -var=planted":   `"tofu"`,
		"psql planted":        `"psql"`,
	} {
		if got := audittext.Command(strings.Fields(command)); got != want {
			t.Errorf("%s: %s; want %s", command, got, want)
		}
	}
}
