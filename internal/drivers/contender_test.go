//go:build unix

package drivers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nigari-dev/nigari/state"
)

const (
	contested = "contested"
	lease     = 100 * time.Millisecond

	ok      = "ok"
	locked  = "locked"
	lost    = "lost"
	failed  = "failed" // and certainly changed nothing
	unknown = "unknown"
)

// A call is written to the journal before it is made, and again when it returns.
type call struct {
	ID, Op, Result string
	Start, End     int64
	Lock           string `json:",omitempty"` // that it takes, uses or ends
	Leased         bool   `json:",omitempty"`
	Value          string `json:",omitempty"` // that it wrote or saw
	Holder         string `json:",omitempty"` // that it saw
}

// monotonic is a clock that all processes share and that nobody sets.
func monotonic() int64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		panic(err)
	}
	return now.Nano()
}

// TestContender is one of contend's processes.
func TestContender(t *testing.T) {
	place := os.Getenv("CONTENDED_STORE")
	if place == "" {
		t.Skip("only contend runs it")
	}
	c := &contender{name: flag.Arg(0), journal: os.NewFile(3, "journal")}
	skew := rand.N(4*lease) - 2*lease
	network := &network{Backend: backend(t, place), contender: c}
	var err error
	c.store, err = state.Open(t.Context(), network, state.Options{Now: func() time.Time { return time.Now().Add(skew) }})
	must(t, err)
	network.faulty = true
	for parent := os.Getppid(); os.Getppid() == parent; time.Sleep(rand.N(lease)) {
		must(t, c.act(t.Context()))
	}
}

type contender struct {
	name    string
	store   *state.Store
	journal io.Writer
	count   int
	current call
	stored  int // how many entries the current call has stored
}

func (c *contender) unique() string {
	c.count++
	return fmt.Sprintf("%s.%d", c.name, c.count)
}

func (c *contender) note(entry call) {
	line, _ := json.Marshal(entry)
	_, _ = fmt.Fprintf(c.journal, "\n%s\n", line)
}

// do makes a call and journals it. It returns only errors that no fault excuses.
func (c *contender) do(entry *call, request func() error) error {
	entry.ID, entry.Result, entry.Start = c.unique(), unknown, monotonic()
	c.current, c.stored = *entry, 0
	c.note(*entry)
	err := request()
	c.current = call{}
	holder, isLocked := errors.AsType[*state.LockedError](err)
	switch entry.End = monotonic(); {
	case errors.Is(err, state.ErrUncertain):
	case err == nil:
		entry.Result = ok
	case isLocked:
		entry.Result, entry.Holder = locked, holder.Holder.ID
	case errors.Is(err, state.ErrLockLost), errors.Is(err, state.ErrNotLocked):
		entry.Result = lost
	case errors.Is(err, errDropped), errors.Is(err, state.ErrConflict):
		entry.Result = failed
	default:
		return err
	}
	c.note(*entry)
	return nil
}

func change(value string) state.Change {
	return state.Change{State: fmt.Appendf(nil, `{"serial":1,"lineage":%q}`, value), Parts: map[string][]byte{"value": []byte(value)}, Force: true}
}

func (c *contender) act(ctx context.Context) error {
	switch rand.N(8) {
	case 0:
		put := call{Op: "put", Value: c.unique()}
		return c.do(&put, func() error {
			_, err := c.store.Put(ctx, contested, change(put.Value))
			return err
		})
	case 1:
		if err := c.store.Prune(ctx, contested, state.Retention{Versions: 2, Days: -1}); errors.As(err, new(*state.CorruptError)) {
			return err
		}
		return nil
	case 2, 3:
		return c.read(ctx)
	}
	return c.session(ctx)
}

func (c *contender) read(ctx context.Context) error {
	read := call{Op: "read"}
	return c.do(&read, func() error {
		r, err := c.store.Get(ctx, contested)
		if errors.Is(err, state.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if r.Lock != nil {
			read.Holder = r.Lock.ID
		}
		value, _ := r.Part(ctx, "value")
		read.Value = string(value)
		data, err := r.ReadState(ctx)
		if err == nil && value != nil && !bytes.Equal(data, change(read.Value).State) {
			return fmt.Errorf("part %s came with state %s", value, data)
		}
		return err
	})
}

func (c *contender) session(ctx context.Context) error {
	var lock *state.Lock
	take := call{Op: "lock", Lock: c.unique(), Leased: rand.N(6) > 0}
	err := c.do(&take, func() (err error) {
		info := state.LockInfo{ID: take.Lock}
		if take.Leased {
			info.Lease = lease
		}
		if lock, err = c.store.Lock(ctx, contested, info); err == nil {
			value, _ := lock.Record().Part(ctx, "value")
			take.Value = string(value)
		}
		return err
	})
	if take.Result == locked && rand.N(6) == 0 {
		return c.do(&call{Op: "unlock", Lock: take.Holder}, func() error {
			err := c.store.Break(ctx, contested, take.Holder)
			if errors.As(err, new(*state.LockedError)) && !errors.Is(err, state.ErrUncertain) {
				return state.ErrNotLocked
			}
			return err
		})
	}
	if lock == nil {
		return err
	}
	for range 3 {
		write := call{Op: "write", Lock: take.Lock, Value: c.unique()}
		if err := c.do(&write, func() error { return lock.Write(ctx, change(write.Value)) }); err != nil || write.Result != ok {
			return err
		}
	}
	return c.do(&call{Op: "unlock", Lock: take.Lock}, func() error { return lock.Unlock(ctx) })
}

var errDropped = errors.New("dropped")

// A network drops requests and answers, repeats requests, and holds some up past the lease.
type network struct {
	state.Backend
	*contender
	faulty bool
}

func (n *network) chance(in int) bool { return n.faulty && rand.N(in) == 0 }

func (n *network) stall(in int) {
	if n.chance(in) {
		time.Sleep(rand.N(10 * lease))
	}
}

func (n *network) Create(ctx context.Context, name string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err != nil || n.chance(20) {
		return errors.Join(err, errDropped)
	}
	entry := strings.Contains(name, ",log/")
	if entry && n.current.Op == "lock" && n.stored > 0 {
		// Lock tries again when a prune hides whether it won, so it may take effect twice.
		again := n.current
		again.ID = n.unique()
		again.End = monotonic()
		n.note(again)
	}
	n.stall(25)
	if err = n.Backend.Create(ctx, name, bytes.NewReader(data)); err == nil && entry {
		n.stored++
	}
	n.stall(50)
	if n.chance(10) {
		err = n.Backend.Create(ctx, name, bytes.NewReader(data))
	}
	if n.chance(10) {
		return errDropped
	}
	return err
}

func (n *network) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	if n.stall(100); n.chance(100) {
		return nil, state.Object{}, errDropped
	}
	return n.Backend.Open(ctx, name)
}

func (n *network) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	if n.chance(50) {
		return nil, errDropped
	}
	return n.Backend.List(ctx, prefix, after, limit)
}
