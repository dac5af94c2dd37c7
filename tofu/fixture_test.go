package tofu_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu"
)

const thing = "sample_thing"

func TestMain(m *testing.M) {
	testprovider.Main()
	if path := os.Getenv(supervise); path != "" {
		superviseUntilKilled(path)
	}
	flag.Parse()
	// An example cannot skip itself.
	if _, err := testenv.LookProvider("random"); err != nil && os.Getenv("CI") != "true" {
		fmt.Println("skipping Example:", err)
		_ = flag.Set("test.skip", "^Example$")
	}
	m.Run()
}

func pathOf(provider string) string {
	path, err := testenv.LookProvider(provider)
	if err != nil {
		log.Fatal(err)
	}
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// value reads JSON, after formatting it.
func value(format string, args ...any) cty.Value {
	v, err := ctyjson.Unmarshal(fmt.Appendf(nil, format, args...))
	if err != nil {
		panic(err)
	}
	return v
}

func text(t testing.TB, v cty.Value) string {
	t.Helper()
	data, err := ctyjson.Marshal(v)
	check(t, err)
	return string(data)
}

func start(t testing.TB, path string, opts tofu.Options) *tofu.Provider {
	t.Helper()
	p, err := tofu.Start(t.Context(), path, opts)
	check(t, err)
	t.Cleanup(func() { p.Close() })
	return p
}

// sample returns a configured test provider, and the directory that holds its things.
func sample(t testing.TB) (*tofu.Provider, string) {
	t.Helper()
	dir := t.TempDir()
	p := start(t, testprovider.Path(t), tofu.Options{})
	check(t, p.Configure(t.Context(), value(`{"directory": %q}`, dir)))
	return p, dir
}

func create(t testing.TB, p *tofu.Provider, config string) *tofu.Object {
	t.Helper()
	object, err := p.Create(t.Context(), thing, value("%s", config))
	check(t, err)
	return object
}

// stored returns the object as it comes back from storage.
func stored(t testing.TB, object *tofu.Object) (read *tofu.Object) {
	t.Helper()
	data, err := json.Marshal(object)
	check(t, err)
	check(t, json.Unmarshal(data, &read))
	return read
}

// wantRefusal checks the step of an error and the path of its first diagnostic.
func wantRefusal(t testing.TB, err error, step tofu.Step, path string) {
	t.Helper()
	e, ok := errors.AsType[*tofu.Error](err)
	if !ok || e.Step != step || tofu.FormatPath(e.Diagnostics[0].Path) != path {
		t.Fatalf("got %v, want an error of step %s at %q", err, step, path)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}
