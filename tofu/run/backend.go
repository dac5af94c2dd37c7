package run

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

const (
	// disk.MaxState is the largest state that the backend takes.
	// A write may take firstPatience, or laterPatience after one that failed, and
	// a second more for each megabyte.
	firstPatience = 45 * time.Second
	laterPatience = 5 * time.Second
)

// backend is OpenTofu's http backend for one run, on loopback.
//
// It answers reads from the last state that the store acknowledged. Until it has
// saved once, OpenTofu reads before each write and takes what it gets for its own
// state, so a write that was stored but reported as failed would undo its work.
type backend struct {
	state   State
	learn   func(doc []byte) // told each state before OpenTofu can speak of it
	secret  string
	address string
	server  *http.Server
	ctx     context.Context // never cancelled

	mu      sync.Mutex
	doc     []byte
	journal *journal     // nil while read-only
	onRead  func() error // may be nil
}

func startBackend(ctx context.Context, state State, learn func([]byte)) (*backend, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the state backend: %w", err)
	}
	b := &backend{state: state, learn: learn, secret: rand.Text(), ctx: context.WithoutCancel(ctx)}
	b.address = "http://" + listener.Addr().String() + "/" + b.secret
	b.server = &http.Server{Handler: b, ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go b.server.Serve(listener) //nolint:errcheck // it ends when the run closes the server
	return b, nil
}

// load reads the state from the store.
func (b *backend) load(ctx context.Context) error {
	doc, err := b.state.Read(ctx)
	if err != nil {
		return fmt.Errorf("read the state: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !bytes.Equal(doc, b.doc) {
		b.learn(doc)
		b.doc = doc
	}
	return nil
}

func (b *backend) current() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.doc
}

// allowWrites makes the backend writable, or with nil read-only. It waits for a write under way.
func (b *backend) allowWrites(j *journal) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.journal = j
}

// beforeRead sets what is done before OpenTofu gets the state, or with nil unsets it.
func (b *backend) beforeRead(do func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onRead = do
}

func (b *backend) writable() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.journal != nil
}

// ServeHTTP reports a fault as 424, which OpenTofu does not retry.
func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte("/"+b.secret)) != 1:
		w.WriteHeader(http.StatusForbidden) // 404 would mean "no state"
	case r.Method == http.MethodGet:
		doc, err := b.read()
		if err != nil {
			w.WriteHeader(http.StatusFailedDependency)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(doc)))
		w.Write(doc) //nolint:errcheck // OpenTofu sees a short answer
	case r.Method == http.MethodPost:
		doc, err := readPosted(w, r)
		if err != nil || len(doc) == 0 {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(b.write(doc))
	default:
		w.WriteHeader(http.StatusMethodNotAllowed)
	}
}

// readPosted makes room for a state in one piece, if its length is given.
func readPosted(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength < 0 || r.ContentLength > disk.MaxState {
		return io.ReadAll(http.MaxBytesReader(w, r.Body, disk.MaxState))
	}
	doc := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, doc)
	return doc, err
}

func (b *backend) read() ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.onRead != nil {
		if err := b.onRead(); err != nil {
			return nil, err
		}
	}
	if b.journal != nil {
		return b.doc, b.journal.commit()
	}
	return b.doc, nil
}

func (b *backend) write(doc []byte) (status int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	j := b.journal
	if j == nil {
		return http.StatusForbidden
	}
	b.learn(doc)
	patience := firstPatience
	if j.unsaved != nil {
		patience = laterPatience
		j.keep(doc) // so that what is on disk is never older than what is stored
	}
	j.fault = b.store(doc, patience)
	if j.fault != nil {
		j.keep(doc)
		return http.StatusFailedDependency
	}
	j.drop()
	b.doc = doc
	return http.StatusOK
}

func (b *backend) store(doc []byte, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(b.ctx, patience+time.Duration(len(doc)>>20)*time.Second)
	defer cancel()
	for pause := 50 * time.Millisecond; ; pause *= 5 {
		err := b.state.Write(ctx, doc)
		if err == nil || ctx.Err() != nil || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}
