//go:build unix

package broker_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/dirhash"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/broker"
)

// The tests with OpenTofu itself are those of package run.

const address = "example.com/acme/thing"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// options offers a provider that is a shell script.
func options(t *testing.T, script string) broker.Options {
	t.Helper()
	return optionsAt(t, address, script)
}

func optionsAt(t *testing.T, address, script string) broker.Options {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "terraform-provider-"+filepath.Base(address)+"_v1"), []byte("#!/bin/sh\necho >>starts\n"+script), 0o700))
	sum, err := dirhash.HashDir(dir, "", dirhash.Hash1)
	check(t, err)
	sockets, err := os.MkdirTemp("/tmp", "sockets")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(sockets) })
	return broker.Options{Dir: t.TempDir(), Env: []string{"PATH=/usr/bin:/bin"}, Sockets: sockets, Packages: []broker.Package{
		{Address: address, Version: "1.0.0", Constraints: ">= 1.0", Hashes: []string{"zh:00", sum}, Dir: dir},
	}}
}

func starts(o broker.Options) int {
	text, _ := os.ReadFile(filepath.Join(o.Dir, "starts"))
	return len(text)
}

// call makes a call of protocol 5 on a new connection, at the address that OpenTofu would be given.
func call(t *testing.T, s *broker.Session, method string) error {
	t.Helper()
	return callAbout(t, s, method, "")
}

func callAbout(t *testing.T, s *broker.Session, method, typeName string) error {
	t.Helper()
	return connect(t, s).Invoke(t.Context(), "/tfplugin5.Provider/"+method, wrapperspb.String(typeName), new(emptypb.Empty))
}

func connect(t *testing.T, s *broker.Session) *grpc.ClientConn {
	t.Helper()
	cmd := exec.Command("tofu")
	s.Attach(cmd)
	_, socket, ok := strings.Cut(strings.Join(cmd.Env, ""), `"String":"`)
	if !ok {
		t.Fatalf("nothing is attached: %v", s.Declined())
	}
	socket, _, _ = strings.Cut(socket, `"`)
	conn, err := grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestProviderThatCannotBeServedIsLeftToOpenTofu(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		spoil  func(*broker.Package)
		want   string
	}{
		"another checksum": {"", func(p *broker.Package) { p.Hashes = p.Hashes[:1] }, "none of the lock file's checksums"},
		"another version":  {"", func(p *broker.Package) { p.Version = "0.9.0" }, "does not meet"},
		"a crash":          {"echo 'panic: early' >&2; exit 2", nil, "panic: early"},
		"an old protocol":  {`echo "1|4|unix|$TMPDIR/s|netrpc|"; sleep 600`, nil, "no plugin protocol 5 or 6"},
		"another's socket": {`echo "1|5|unix|$TMPDIR/../s|grpc|"; sleep 600`, nil, "outside the run's directory"},
	} {
		t.Run(name, func(t *testing.T) {
			o := options(t, c.script)
			if c.spoil != nil {
				c.spoil(&o.Packages[0])
			}
			s, cmd := new(broker.Broker).Proxy(t.Context(), o), exec.Command("tofu")
			s.Attach(cmd)
			check(t, s.Close())
			if got := fmt.Sprint(s.Declined()[address]); !strings.Contains(got, c.want) || cmd.Env != nil || s.Light() {
				t.Errorf("declined for %q, with environment %q", got, cmd.Env)
			}
			if c.spoil != nil && starts(o) > 0 {
				t.Error("it was started all the same")
			}
		})
	}
}

func TestPackageIsVerifiedAgainOnceItChanges(t *testing.T) {
	var b broker.Broker
	o := options(t, "exec "+testenv.ProviderPath(t, "null"))
	for _, want := range []int{0, 1} {
		s := b.Direct(t.Context(), o)
		if check(t, s.Close()); len(s.Declined()) != want {
			t.Errorf("declined = %v", s.Declined())
		}
		check(t, os.WriteFile(filepath.Join(o.Packages[0].Dir, "terraform-provider-thing_v1"), []byte("#!/bin/sh\nexec "+testenv.ProviderPath(t, "null")), 0o700))
	}
}

func TestAnotherBrokerNoticesAChangeThatKeepsSizeAndTime(t *testing.T) {
	t.Parallel()
	cache, o := t.TempDir(), options(t, "exec "+testenv.ProviderPath(t, "null")+" # a")
	declined := func() int {
		s := (&broker.Broker{CacheDir: cache}).Direct(t.Context(), o)
		check(t, s.Close())
		return len(s.Declined())
	}
	// A checksum is noted only once its files are too old to change unnoticed.
	var notes []os.DirEntry
	for tries := 0; len(notes) == 0; notes, _ = os.ReadDir(cache) {
		if tries++; tries > 20 {
			t.Fatal("no checksum was noted")
		}
		if time.Sleep(500 * time.Millisecond); declined() != 0 {
			t.Fatal("a sound package was declined")
		}
	}
	if declined() != 0 {
		t.Fatal("the noted checksum is wrong")
	}
	note := filepath.Join(cache, notes[0].Name())
	noted, err := os.ReadFile(note)
	check(t, err)
	if check(t, os.WriteFile(note, append([]byte("another-"), noted...), 0o600)); declined() != 1 {
		t.Error("the note was not read")
	}
	check(t, os.WriteFile(note, noted, 0o600))

	program := filepath.Join(o.Packages[0].Dir, "terraform-provider-thing_v1")
	before, err := os.Stat(program)
	check(t, err)
	text, err := os.ReadFile(program)
	check(t, err)
	text[len(text)-1] = 'b'
	check(t, os.WriteFile(program, text, 0o700))
	check(t, os.Chtimes(program, before.ModTime(), before.ModTime()))
	if declined() != 1 {
		t.Error("the changed package was served")
	}
}

func TestSchemaIsRememberedWithinItsScope(t *testing.T) {
	var b broker.Broker
	o := options(t, "exec "+testenv.ProviderPath(t, "null"))
	for _, step := range []struct {
		scope  string
		starts int
	}{{"one", 1}, {"one", 1}, {"two", 2}, {"", 3}, {"", 4}} {
		o.Scope = step.scope
		s := b.Proxy(t.Context(), o)
		check(t, call(t, s, "GetSchema"))
		if check(t, s.Close()); starts(o) != step.starts {
			t.Errorf("in scope %q: %d starts so far, want %d", step.scope, starts(o), step.starts)
		}
	}
}

func TestCallAboutABlankTypeIsRefused(t *testing.T) {
	var b broker.Broker
	o := options(t, "exec "+testenv.ProviderPath(t, "random"))
	o.Scope = "one" // a session's choice must not reach the next
	for _, used := range []string{"random_id", "random_pet"} {
		o.Uses = func(typeName string) bool { return typeName == used }
		s := b.Proxy(t.Context(), o)
		check(t, call(t, s, "GetSchema"))
		for _, asked := range []string{"random_id", "random_pet"} {
			err := callAbout(t, s, "UpgradeResourceState", asked)
			if strings.Contains(fmt.Sprint(err), "expected no use of "+asked) == (asked == used) {
				t.Errorf("using %s, a call about %s ended with %v", used, asked, err)
			}
		}
		check(t, s.Close())
	}
}

func TestDirectCommandDependsOnThisProcessForItsSchemaAlone(t *testing.T) {
	var b broker.Broker
	o := options(t, "exec "+testenv.ProviderPath(t, "random"))
	o.Scope, o.Uses = "one", func(typeName string) bool { return typeName == "random_id" }
	plan := b.Proxy(t.Context(), o)
	check(t, errors.Join(call(t, plan, "GetSchema"), plan.Close()))

	s := b.Direct(t.Context(), o)
	defer s.Close()
	conn := connect(t, s)
	size := func(conn *grpc.ClientConn) int {
		answer := new(emptypb.Empty)
		check(t, conn.Invoke(t.Context(), "/tfplugin5.Provider/GetSchema", new(emptypb.Empty), answer))
		return proto.Size(answer)
	}
	narrowed, whole := size(conn), size(connect(t, s))
	if narrowed*2 > whole {
		t.Errorf("the first answer has %d bytes, and the provider's own %d", narrowed, whole)
	}
	// Even the first connection goes over to the provider.
	conn.WaitForStateChange(t.Context(), connectivity.Ready)
	if again := size(conn); again != whole {
		t.Errorf("it still gets %d bytes, not %d", again, whole)
	}
}

func TestProxyFollowsNoLinkToAnotherSocket(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has sandboxes to escape from")
	}
	other := filepath.Join(options(t, "").Sockets, "other")
	l, err := net.Listen("unix", other)
	check(t, err)
	server := grpc.NewServer()
	go server.Serve(l) //nolint:errcheck // it ends with the test
	defer server.Stop()
	s := new(broker.Broker).Proxy(t.Context(), options(t, `ln -s `+other+` "$TMPDIR/s"; echo "1|5|unix|$TMPDIR/s|grpc|"; sleep 600`))
	defer s.Close()
	if err := call(t, s, "GetSchema"); !strings.Contains(fmt.Sprint(err), "non-socket") {
		t.Errorf("the call ended with %v", err)
	}
}

func TestOnlyASmallProviderIsTuned(t *testing.T) {
	for size, want := range map[int64]string{1 << 10: "panic: [off]", 65 << 20: "panic: []"} {
		o := options(t, `echo "panic: [$GOGC]" >&2; exit 2`+"\n")
		p := &o.Packages[0]
		check(t, os.Truncate(filepath.Join(p.Dir, "terraform-provider-thing_v1"), size))
		sum, err := dirhash.HashDir(p.Dir, "", dirhash.Hash1)
		check(t, err)
		p.Hashes, o.Tuning = []string{sum}, []string{"GOGC=off"}
		s := new(broker.Broker).Direct(t.Context(), o)
		if check(t, s.Close()); !strings.Contains(fmt.Sprint(s.Declined()), want) {
			t.Errorf("a provider of %d bytes: %v", size, s.Declined())
		}
	}
}
