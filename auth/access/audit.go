package access

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/state"
)

const (
	auditPrefix  = "access/audit/"
	maxBatch     = 500
	maxField     = 1024
	writeTimeout = time.Minute
)

// Outcome is how an action ended.
type Outcome string

// The values of [Outcome].
const (
	Succeeded Outcome = "succeeded" // or, for long work, accepted
	Failed    Outcome = "failed"
	Denied    Outcome = "denied"
)

// Entry is one line of the audit log. Each text is cut at 1 KiB, and what looks like a nigari
// token or an ID token is blanked. Other secrets are the caller's to keep out.
type Entry struct {
	// Time is set by [Audit.Append].
	Time time.Time `json:"time"`
	// Who and Issuers are the Name and Issuers of an [auth.Principal].
	Who     string   `json:"who"`
	Issuers []string `json:"issuers,omitempty"`
	// Action says what was done, such as the permission that it took.
	Action string `json:"action"`
	// Namespace is empty for what concerns the whole server.
	Namespace string `json:"namespace,omitempty"`
	// Object is what it was done to, such as "workspaces/app".
	Object  string  `json:"object,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Detail is a few more words, such as a plan's ID or an error's code. Never a value or a body.
	Detail string `json:"detail,omitempty"`
}

// Audit is the audit log of one store. Nothing changes or removes an entry. It is safe for
// concurrent use, and any number of processes may append.
type Audit struct {
	store  *state.Store
	now    func() time.Time
	tokens *regexp.Regexp

	mu      sync.Mutex
	queue   []*batch
	writing bool
	last    int64 // the newest batch's time, which never goes back
}

// A batch is the entries of one blob, oldest first.
type batch struct {
	entries []Entry
	done    chan struct{}
	err     error
}

// NewAudit makes no request.
func NewAudit(store *state.Store, o Options) *Audit {
	return &Audit{store: store, now: o.clock(), tokens: regexp.MustCompile(`nigari_[tsp]_[\w-]{40,}|eyJ[\w-]+\.eyJ[\w-]*\.?[\w-]*`)}
}

// Append returns nil once e is durable. Entries that arrive during a write share the next one.
// If ctx ends first, Append returns and the entry is still written, so a caller cannot stay out
// of the log by hanging up.
func (a *Audit) Append(ctx context.Context, e Entry) error {
	e = a.cleaned(e)
	a.mu.Lock()
	e.Time = a.now().UTC()
	if len(a.queue) == 0 || len(a.queue[len(a.queue)-1].entries) == maxBatch {
		a.queue = append(a.queue, &batch{done: make(chan struct{})})
	}
	b := a.queue[len(a.queue)-1]
	b.entries = append(b.entries, e)
	if !a.writing {
		a.writing = true
		go a.drain()
	}
	a.mu.Unlock()

	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// AppendOnce adds entries that have their own times, as one write at that time. A call that repeats
// the time, the number and the entries of an earlier one, by any process, adds nothing.
func (a *Audit) AppendOnce(ctx context.Context, at time.Time, number int64, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	clean := make([]Entry, len(entries))
	for i, e := range entries {
		clean[i] = a.cleaned(e)
	}
	if err := a.write(ctx, at.UnixNano(), fmt.Sprintf("%010d", number%1e10), clean); err != nil && !errors.Is(err, state.ErrExists) {
		return fmt.Errorf("writing the audit log: %w", err)
	}
	return nil
}

func (a *Audit) cleaned(e Entry) Entry {
	e.Issuers = append([]string(nil), e.Issuers[:min(len(e.Issuers), maxDepth)]...)
	for i := range e.Issuers {
		e.Issuers[i] = a.clean(e.Issuers[i])
	}
	for _, text := range []*string{&e.Who, &e.Action, &e.Namespace, &e.Object, (*string)(&e.Outcome), &e.Detail} {
		*text = a.clean(*text)
	}
	return e
}

func (a *Audit) clean(text string) string {
	// Blanking comes before the cut, which could leave too little of a token to recognise.
	text = text[:min(len(text), 4*maxField)]
	if strings.Contains(text, "nigari_") || strings.Contains(text, "eyJ") {
		text = a.tokens.ReplaceAllLiteralString(text, "[token]")
	}
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxField)], "?"))
}

func (a *Audit) drain() {
	for {
		a.mu.Lock()
		if len(a.queue) == 0 {
			a.queue, a.writing = nil, false
			a.mu.Unlock()
			return
		}
		b := a.queue[0]
		a.queue = a.queue[1:]
		a.last = max(a.last+1, b.entries[len(b.entries)-1].Time.UnixNano())
		at := a.last
		a.mu.Unlock()

		if err := a.write(context.Background(), at, strings.ToLower(rand.Text()[:10]), b.entries); err != nil {
			b.err = fmt.Errorf("writing the audit log: %w", err)
		}
		close(b.done)
	}
}

// write names a batch so that the newest is listed first, no directory grows large, and a search
// for one namespace can pass over most others unread.
func (a *Audit) write(ctx context.Context, at int64, id string, entries []Entry) error {
	data, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	var namespaces uint64
	for _, e := range entries {
		namespaces |= namespaceBits(e.Namespace)
	}
	age := fmt.Sprintf("%019d", math.MaxInt64-at)
	name := fmt.Sprintf("%s%s/%s/%s-%s-%016x", auditPrefix, age[:4], age[4:7], age[7:], id, namespaces)
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return a.store.PutBlob(ctx, name, bytes.NewReader(data))
}

// writtenAt reads a batch's time from its name. None of its entries is later.
func writtenAt(name string) time.Time {
	digits, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(name, auditPrefix), "/", ""), "-")
	age, _ := strconv.ParseInt(digits, 10, 64)
	return time.Unix(0, math.MaxInt64-age)
}

// namespaceBits is a namespace's share of a 64-bit Bloom filter.
func namespaceBits(namespace string) uint64 {
	sum := crc32.ChecksumIEEE([]byte(namespace))
	return 1<<(sum&63) | 1<<(sum>>6&63) | 1<<(sum>>12&63)
}
