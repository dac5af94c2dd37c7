package state_test

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/state"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v; want %v", err, want)
	}
}

func as[E error](t testing.TB, err error) E {
	t.Helper()
	e, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got error %v; want a %T", err, e)
	}
	return e
}

func isA[E error](t testing.TB, err error) {
	t.Helper()
	_ = as[E](t, err)
}

func second[T any](_ T, err error) error { return err }

func doc(serial int) []byte {
	return fmt.Appendf(nil, `{"version": 4, "serial": %d, "lineage": "l", "outputs": {"password": "canary"}}`, serial)
}

func parts(name, value string) map[string][]byte { return map[string][]byte{name: []byte(value)} }

// A world is a backend that counts its requests and lets a test come between them, and a clock.
type world struct {
	state.Backend
	t        testing.TB
	requests atomic.Int64
	elapsed  atomic.Int64
	start    time.Time
	keeper   state.Keeper

	mu   sync.Mutex
	hook func(op, name string) error
}

func newWorld(t testing.TB) *world {
	return &world{Backend: state.NewMemory(), t: t, start: time.Now()}
}

func (w *world) now() time.Time          { return w.start.Add(time.Duration(w.elapsed.Load())) }
func (w *world) advance(d time.Duration) { w.elapsed.Add(int64(d)) }

// open returns the store as a new process would see it.
func (w *world) open() *state.Store {
	w.t.Helper()
	s, err := state.Open(w.t.Context(), w, state.Options{Create: true, Now: w.now, Keeper: w.keeper})
	must(w.t, err)
	return s
}

// on runs hook before each request, and for the op "created" after a Create. Its error is the request's.
func (w *world) on(hook func(op, name string) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hook = hook
}

// once runs do at the next op on a name that contains part.
func (w *world) once(op, part string, do func()) {
	var done atomic.Bool
	w.on(func(o, name string) error {
		if o == op && strings.Contains(name, part) && !done.Swap(true) {
			do()
		}
		return nil
	})
	w.t.Cleanup(func() {
		if !done.Load() {
			w.t.Errorf("there was no %s of %s", op, part)
		}
	})
}

var errFault = errors.New("the storage failed")

// crashAfter fails every request after the first n.
func (w *world) crashAfter(n int64) {
	last := w.requests.Load() + n
	w.on(func(string, string) error {
		if w.requests.Load() > last {
			return errFault
		}
		return nil
	})
}

func (w *world) request(op, name string) error {
	if op != "created" {
		w.requests.Add(1)
	}
	w.mu.Lock()
	hook := w.hook
	w.mu.Unlock()
	if hook == nil {
		return nil
	}
	return hook(op, name)
}

func (w *world) Create(ctx context.Context, name string, content io.Reader) error {
	if err := w.request("create", name); err != nil {
		return err
	}
	if err := w.Backend.Create(ctx, name, content); err != nil {
		return err
	}
	return w.request("created", name)
}

func (w *world) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	if err := w.request("open", name); err != nil {
		return nil, state.Object{}, err
	}
	return w.Backend.Open(ctx, name)
}

func (w *world) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	if err := w.request("list", prefix); err != nil {
		return nil, err
	}
	return w.Backend.List(ctx, prefix, after, limit)
}

func (w *world) Delete(ctx context.Context, name string) error {
	if err := w.request("delete", name); err != nil {
		return err
	}
	return w.Backend.Delete(ctx, name)
}

func (w *world) names(prefix string) []string {
	objects, err := w.Backend.List(w.t.Context(), prefix, "", 0)
	must(w.t, err)
	var names []string
	for _, o := range objects {
		names = append(names, o.Name)
	}
	return names
}

func (w *world) raw(name string) []byte {
	r, _, err := w.Backend.Open(w.t.Context(), name)
	must(w.t, err)
	defer r.Close()
	data, err := io.ReadAll(r)
	must(w.t, err)
	return data
}

// replace puts data in an object's place. Nil removes it.
func (w *world) replace(name string, data []byte) {
	must(w.t, w.Backend.Delete(w.t.Context(), name))
	if data != nil {
		must(w.t, w.Backend.Create(w.t.Context(), name, bytes.NewReader(data)))
	}
}

// dump returns every name and byte in the backend.
func (w *world) dump() string {
	var all strings.Builder
	for _, name := range w.names("") {
		fmt.Fprintf(&all, "%s\n%s\n", name, w.raw(name))
	}
	return all.String()
}

func (w *world) sound() {
	w.t.Helper()
	if report, err := w.open().Check(w.t.Context()); err != nil || len(report.Damage) > 0 {
		w.t.Fatalf("Check = %v, %v", report.Damage, err)
	}
}

func put(t testing.TB, s *state.Store, key string, c state.Change) *state.Record {
	t.Helper()
	r, err := s.Put(t.Context(), key, c)
	must(t, err)
	return r
}

func get(t testing.TB, s *state.Store, key string) *state.Record {
	t.Helper()
	r, err := s.Get(t.Context(), key)
	must(t, err)
	return r
}

// lock, holds and serials work on the record "a".
func lock(t testing.TB, s *state.Store, lease time.Duration) *state.Lock {
	t.Helper()
	l, err := s.Lock(t.Context(), "a", state.LockInfo{Who: "tester", Lease: lease})
	must(t, err)
	return l
}

func holds(t testing.TB, s *state.Store, want []byte) {
	t.Helper()
	if got, err := get(t, s, "a").ReadState(t.Context()); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("it holds %.100s, %v; want %.100s", got, err, want)
	}
}

func part(t testing.TB, r *state.Record, name string) string {
	t.Helper()
	data, err := r.Part(t.Context(), name)
	must(t, err)
	return string(data)
}

func serials(t testing.TB, s *state.Store) []int {
	t.Helper()
	history, err := s.History(t.Context(), "a")
	must(t, err)
	var serials []int
	for _, v := range history {
		serials = append(serials, int(v.Serial))
	}
	return serials
}

func readBlob(s *state.Store, name string) ([]byte, error) {
	r, err := s.OpenBlob(context.Background(), name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// A keeper encrypts under a password and counts its calls.
type keeper struct {
	aead  cipher.AEAD
	calls atomic.Int64
}

func newKeeper(password string) *keeper {
	key := sha256.Sum256([]byte(password))
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &keeper{aead: aead}
}

func (k *keeper) Encrypt(_ context.Context, plaintext []byte) ([]byte, error) {
	k.calls.Add(1)
	return k.aead.Seal(nil, nil, plaintext, nil), nil
}

func (k *keeper) Decrypt(_ context.Context, ciphertext []byte) ([]byte, error) {
	k.calls.Add(1)
	return k.aead.Open(nil, nil, ciphertext, nil)
}

func plainAndEncrypted(t *testing.T, test func(*testing.T, *world)) {
	t.Run("plain", func(t *testing.T) { test(t, newWorld(t)) })
	t.Run("encrypted", func(t *testing.T) {
		w := newWorld(t)
		w.keeper = newKeeper("first")
		test(t, w)
	})
}
