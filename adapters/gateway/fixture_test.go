package gateway_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/nigari-dev/nigari/adapters/gateway"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
)

const adminToken = "the-admin-token-of-the-tests"

func TestMain(m *testing.M) {
	testprovider.Main()
	os.Exit(m.Run())
}

// output is what a program has printed so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func run(t testing.TB, env []string, args ...string) (stdout, stderr string, status int) {
	var out, log output
	status = gateway.Run(t.Context(), gateway.Process{Args: args, Env: append(env, "NIGARI_CACHE_DIR="+t.TempDir()), Stdout: &out, Stderr: &log})
	return out.String(), log.String(), status
}

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A server is a running gateway. Every answer that it gives a test is held to its contract.
type server struct {
	t                 testing.TB
	url, base, store  string
	things            string // where the sample provider keeps its things
	stdout, log       *output
	contract          *openapi3.T
	interrupt, finish func()
}

// A program runs the gateway, as [gateway.Run] does.
type program func(context.Context, gateway.Process) int

func start(t testing.TB, env []string, args ...string) *server {
	t.Helper()
	return program(gateway.Run).start(t, env, args...)
}

func (run program) start(t testing.TB, env []string, args ...string) *server {
	t.Helper()
	s := &server{t: t, store: filepath.Join(t.TempDir(), "store"), stdout: &output{}, log: &output{}}
	env = append([]string{"NIGARI_ADMIN_TOKEN=" + adminToken, "NIGARI_STORE=" + s.store, "NIGARI_LISTEN=127.0.0.1:0", "NIGARI_CACHE_DIR=" + t.TempDir()}, env...)
	ctx, cancel := context.WithCancel(context.Background())
	exit := make(chan int, 1)
	go func() {
		exit <- run(ctx, gateway.Process{Args: append([]string{"serve"}, args...), Env: env, Stdout: s.stdout, Stderr: s.log})
	}()
	s.interrupt, s.finish = cancel, sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if status := <-exit; status != 0 || t.Failed() {
			t.Errorf("exit status %d, and the log:\n%s", status, s.log)
		}
	})
	t.Cleanup(s.finish)
	listening := regexp.MustCompile(`Listening on (\S+);`)
	eventually(t, "it listens", func() bool { return listening.MatchString(s.stdout.String()) || len(exit) > 0 })
	if len(exit) > 0 {
		t.FailNow()
	}
	if s.url = listening.FindStringSubmatch(s.stdout.String())[1]; strings.HasPrefix(s.url, "https") {
		return s
	}
	var contracts map[string]string
	if err := json.Unmarshal([]byte(s.do("GET", "/-/openapi", "").want(200).body), &contracts); err != nil {
		t.Fatal(err)
	}
	for name, path := range contracts {
		s.base, s.contract = "/"+name+"/v1/namespaces/", loadContract(t, s.do("GET", path, "").want(200).body)
	}
	return s
}

func loadContract(t testing.TB, text string) *openapi3.T {
	t.Helper()
	contract, err := openapi3.NewLoader().LoadFromData([]byte(text))
	if err == nil {
		err = contract.Validate(context.Background())
	}
	if err != nil {
		t.Fatalf("the contract is not valid: %.2000v", err)
	}
	return contract
}

const plainSample = "resources: {sample_thing: {}, sample_token: {}}\ndata_sources: {sample_things: {}, sample_process: {}}\n"

// sampleFile describes the sample provider. Rest may begin with more of its keys, indented.
func sampleFile(t testing.TB, things, rest string) string {
	return writeFile(t, fmt.Sprintf("provider:\n  name: sample\n  binary_path: %q\n  config: {directory: %q}\n%s", testprovider.Path(t), things, rest))
}

func startSample(t testing.TB, rest string, args ...string) *server {
	t.Helper()
	things := t.TempDir()
	s := start(t, nil, append(args, "--config", sampleFile(t, things, rest))...)
	s.things = things
	return s
}

// in returns the server for use in a subtest.
func (s *server) in(t testing.TB) *server {
	own := *s
	own.t = t
	return &own
}

func (s *server) exists(thing string) bool {
	_, err := os.Stat(testprovider.File(s.things, thing))
	return err == nil
}

func (s *server) token(name string, args ...string) string {
	s.t.Helper()
	secret, stderr, status := run(s.t, nil, append([]string{"token", "create", name, "--store", s.store}, args...)...)
	if status != 0 {
		s.t.Fatal(stderr)
	}
	header := "Authorization: Bearer " + strings.TrimSpace(secret)
	eventually(s.t, "the token is known", func() bool { return s.do("GET", "/nowhere", "", header).status != 401 })
	return header
}

type answer struct {
	t       testing.TB
	request string
	status  int
	header  http.Header
	body    string
}

// do sends a request as the admin. A path that starts with no slash starts at the namespace.
func (s *server) do(method, path, body string, headers ...string) answer {
	s.t.Helper()
	a, err := s.send(context.Background(), method, path, body, headers...)
	if err != nil {
		s.t.Errorf("%s: %v", a.request, err)
	}
	return a
}

func (s *server) send(ctx context.Context, method, path, body string, headers ...string) (answer, error) {
	if !strings.HasPrefix(path, "/") {
		path = s.base + path
	}
	a := answer{t: s.t, request: fmt.Sprintf("%s %s %.200s", method, path, body)}
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return a, err
	}
	for _, header := range append([]string{"Authorization: Bearer " + adminToken}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if a.status, a.header, a.body = response.StatusCode, response.Header, string(data); err != nil || s.contract == nil {
		return a, err
	}
	return a, s.conforms(request, body, a)
}

// conforms checks an answer against the contract, and also a body that was accepted.
func (s *server) conforms(request *http.Request, body string, a answer) error {
	var operation *openapi3.Operation
	for template, item := range s.contract.Paths.Map() {
		if matchesTemplate(template, request.URL.EscapedPath()) && item.GetOperation(request.Method) != nil {
			operation = item.GetOperation(request.Method)
		}
	}
	switch {
	case a.status >= 400 && a.header.Get("Content-Type") == "application/problem+json":
		return visit(s.contract.Components.Schemas["Problem"], a.body)
	case strings.Contains(request.URL.Path, "/-/") && operation == nil:
		return nil
	case operation == nil || operation.Responses.Status(a.status) == nil:
		return fmt.Errorf("the contract has no %d here: %s", a.status, a.body)
	case body != "":
		for _, media := range operation.RequestBody.Value.Content {
			if err := visit(media.Schema, body); err != nil {
				return fmt.Errorf("accepted against the contract: %w", err)
			}
		}
	}
	if media := operation.Responses.Status(a.status).Value.Content.Get("application/json"); media != nil {
		return visit(media.Schema, a.body)
	}
	return nil
}

func matchesTemplate(template, path string) bool {
	want, got := strings.Split(template, "/"), strings.Split(path, "/")
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] && !strings.HasPrefix(want[i], "{") {
			return false
		}
	}
	return len(want) == len(got)
}

func visit(schema *openapi3.SchemaRef, text string) error {
	var v any
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		return err
	}
	return schema.Value.VisitJSON(v)
}

// want checks the status, and that the body holds each text, or does not if it starts with "!".
func (a answer) want(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: got %d, want %d: %s", a.request, a.status, status, a.body)
	}
	holds(a.t, a.request, a.body, texts...)
	return a
}

func holds(t testing.TB, what, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if bare, negated := strings.CutPrefix(text, "!"); strings.Contains(got, bare) == negated {
			t.Errorf("%s: want %s in %s", what, text, got)
		}
	}
}

// get returns the text or the JSON of a member of the body.
func (a answer) get(name string) string {
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(a.body), &members); err != nil {
		a.t.Errorf("%s: %v", a.request, err)
	}
	var text string
	if json.Unmarshal(members[name], &text) != nil {
		return string(members[name])
	}
	return text
}

func (a answer) location() string { return a.header.Get("Location") }

// later sends a request in the background, and returns a function that waits for its answer.
func (s *server) later(method, path, body string, headers ...string) func() answer {
	done := make(chan answer, 1)
	go func() { done <- s.do(method, path, body, headers...) }()
	return func() answer { return <-done }
}

func (s *server) pid() int {
	s.t.Helper()
	pid, err := strconv.Atoi(s.do("GET", "a/process", "").want(200).get("pid"))
	if err != nil {
		s.t.Fatal(err)
	}
	return pid
}
