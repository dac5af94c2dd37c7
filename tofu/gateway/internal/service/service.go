// Package service carries out requests for one provider, whether they came as HTTP or as MCP.
//
// [Service.Do] checks the caller's permissions before it reads the request's input. A read runs
// within the request. A change runs in the background, so that it is finished and recorded even if
// the caller disconnects. It is audited before it is applied and again afterwards.
//
// Every error becomes a problem that holds only what the caller may know; the rest is logged.
// Without [Options.Records], the service stores nothing and finds objects by importing them.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/pool"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// Action is what a request does.
type Action string

// The values of [Action].
const (
	Create    Action = "create"
	Get       Action = "get"
	List      Action = "list"
	Update    Action = "update"
	Patch     Action = "patch"
	Delete    Action = "delete"
	Forget    Action = "forget"
	Untaint   Action = "untaint"
	Read      Action = "read" // a data source
	Operation Action = "operation"
)

// A Request is one call. Each action reads only the fields that concern it.
type Request struct {
	Who       auth.Principal
	Action    Action
	Namespace string
	Type      *model.Type
	ID        string // of the object or the operation
	// Input returns the body or the arguments. It is called only for a caller who is allowed.
	Input func() (cty.Value, error)

	DryRun, AllowReplace, Async    bool
	Adopt, IfMatch, IdempotencyKey string
	Limit                          int
	After                          string
}

// An Answer is the outcome of a request. With a Problem, it has no Body.
type Answer struct {
	Status            int
	Body              []byte
	Problem           *problem.Problem
	ID, ETag          string
	Operation         string // the ID of one that was accepted
	Tainted, Replayed bool
}

// Options configure a Service. All but Records are required.
type Options struct {
	API  *model.API
	Pool *pool.Pool
	// Records is nil for a gateway that finds objects by import.
	Records *records.Records
	Audit   func(context.Context, access.Entry) error
	// Observe hears of each request.
	Observe func(r Request, status int, took time.Duration)
	Log     *slog.Logger
	// MaxChanges bounds the changes in progress, which outlive their requests.
	MaxChanges int
}

// A Service is safe for concurrent use.
type Service struct {
	Options
	timeout time.Duration
	changes sync.WaitGroup
	room    chan struct{}
	turns   turns

	mu       sync.Mutex
	draining bool
}

// New returns a Service that owns o.Pool.
func New(o Options) *Service {
	return &Service{Options: o, timeout: time.Duration(o.API.File.Provider.Timeout), room: make(chan struct{}, o.MaxChanges)}
}

// Close waits for the changes in progress. If ctx ends first, it interrupts the providers,
// and waits until what they report is recorded.
func (s *Service) Close(ctx context.Context) {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	defer context.AfterFunc(ctx, s.Pool.Close)()
	s.changes.Wait()
	s.Pool.Close()
}

// A call is a request in progress.
type call struct {
	Request
	*Service
	objects   records.Collection
	sensitive bool
	input     cty.Value

	// What an error must not quote.
	values  []cty.Value
	secrets []string

	changed bool // something was changed, or may have been
}

// Do checks a request and carries it out.
func (s *Service) Do(ctx context.Context, r Request) Answer {
	began := time.Now()
	c := &call{Request: r, Service: s}
	answer, err := c.do(ctx)
	if err != nil {
		answer = failed(c.explain(ctx, err))
	}
	s.Observe(r, answer.Status, time.Since(began))
	return answer
}

func failed(p *problem.Problem) Answer { return Answer{Status: p.Status, Problem: p, ID: p.ID} }

func (c *call) do(ctx context.Context) (Answer, error) {
	if err := c.admit(ctx); err != nil {
		return Answer{}, err
	}
	if c.writes() {
		return c.launch(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	switch c.Action {
	case Get:
		return c.get(ctx)
	case List:
		return c.list(ctx)
	case Read:
		return c.readData(ctx)
	case Operation:
		return c.operation(ctx)
	}
	result, err := c.change(ctx, nil)
	return c.answer(result), err
}

func (c *call) writes() bool {
	return !c.DryRun && (c.Action == Create || c.Action == Update || c.Action == Patch || c.Action == Delete || c.amends())
}

// amends reports whether the request concerns only the record.
func (c *call) amends() bool { return c.Action == Forget || c.Action == Untaint }

// verbs returns the permissions that the request takes. A dry run takes those of the change,
// since a plan tells whether a guess at a secret is right.
func (c *call) verbs() []auth.Verb {
	switch c.Action {
	case Create:
		if c.Adopt != "" {
			return []auth.Verb{auth.Create, auth.Read, auth.Update}
		}
		return []auth.Verb{auth.Create}
	case Update, Patch:
		if c.AllowReplace {
			return []auth.Verb{auth.Update, auth.Create, auth.Delete}
		}
		return []auth.Verb{auth.Update}
	case Delete:
		return []auth.Verb{auth.Delete}
	case Forget:
		return []auth.Verb{auth.Forget}
	case Untaint:
		return []auth.Verb{auth.Untaint}
	case List:
		return []auth.Verb{auth.List}
	case Operation:
		return nil // it depends on whose it is
	}
	return []auth.Verb{auth.Read}
}

func (c *call) check(verb auth.Verb) error {
	namespace := c.Namespace
	if c.Adopt != "" && verb != auth.Sensitive && !c.Type.TellsOwner() {
		namespace = "" // all of them, since the object may be any tenant's
	}
	return c.Who.Check(auth.Gateway(c.API.Name, c.Type.Name, verb), namespace)
}

// admit refuses what needs no provider and no store to be refused.
func (c *call) admit(ctx context.Context) (err error) {
	if pattern := c.API.File.API.NamespacePattern; !plain(c.Namespace, 128) || c.Namespace == "" || !pattern.Match(c.Namespace) {
		return problem.At("namespace", "must match %s, and be one segment of a path", pattern)
	}
	for _, verb := range c.verbs() {
		if err := c.check(verb); err != nil {
			if c.writes() {
				c.conclude(ctx, access.Denied, c.ID, "")
			}
			return err
		}
	}
	c.sensitive = c.check(auth.Sensitive) == nil
	switch {
	case c.Action != Create && c.Action != List && c.Action != Read && (c.ID == "" || len(c.ID) > maxID || !utf8.ValidString(c.ID)):
		return problem.At("id", "must be UTF-8 of 1 to %d bytes", maxID)
	case len(c.Adopt) > maxID || !utf8.ValidString(c.Adopt):
		return problem.At("adopt", "must be UTF-8 of up to %d bytes", maxID)
	case len(c.IdempotencyKey) > 255:
		return problem.At("Idempotency-Key", "must have at most 255 bytes")
	case c.Records != nil:
		c.objects = c.Records.Collection(c.API.Name, c.Namespace, c.Type.Name)
		if c.remote() {
			c.objects = c.objects.Named(c.namesOf)
		}
	case c.Action == List || c.Action == Operation || c.amends() || c.Adopt+c.IfMatch+c.IdempotencyKey != "":
		return problem.New(http.StatusNotImplemented, "needs_store", "this gateway keeps no records, so it has no lists, operations, adoption, forget, untaint, If-Match or Idempotency-Key")
	}
	return c.readInput()
}

func (c *call) readInput() (err error) {
	c.input = cty.EmptyObjectVal
	if c.Action != Create && c.Action != Update && c.Action != Patch && c.Action != Read {
		return nil
	}
	if c.input, err = c.Input(); err != nil {
		return err
	}
	c.values = append(c.values, c.Type.Unfold(c.input))
	switch {
	case c.Action == Patch:
		return c.Type.ValidatePatch(c.input)
	case c.buildsOnBase():
		return nil // it is validated once the object is read
	case c.Adopt != "" && c.input.LengthInt() == 0:
		return nil
	}
	c.input = c.Type.Unfold(c.Type.WithoutComputed(c.input, c.Action == Update))
	return c.Type.Validate(c.input)
}

func plain(segment string, limit int) bool {
	for _, r := range segment {
		if r == '/' || r == '\\' || r == '*' || r == utf8.RuneError || !unicode.IsGraphic(r) {
			return false
		}
	}
	return len(segment) <= limit && segment != "." && segment != ".."
}

// withProvider runs work at the namespace's process. If the provider refuses, nothing has
// changed and the credentials turn out to be new, it runs work once more with those.
func (c *call) withProvider(ctx context.Context, work func(*pool.Lease) error) error {
	for again := true; ; again = false {
		outdated, err := func() (bool, error) {
			lease, err := c.Pool.Acquire(ctx, c.Namespace)
			if err != nil {
				return false, err
			}
			defer lease.Release()
			c.secrets = append(c.secrets, lease.Secrets...)
			err = work(lease)
			return again && !c.changed && upstream(err) && lease.Outdated(ctx), err
		}()
		if !outdated {
			return err
		}
	}
}

func (c *call) entry(outcome access.Outcome, id, detail string) access.Entry {
	object := c.API.Name + "/" + c.Type.Name
	if id != "" {
		object += "/" + id
	}
	return access.Entry{
		Who: c.Who.Name, Issuers: c.Who.Issuers, Action: string(auth.Gateway(c.API.Name, c.Type.Name, c.verbs()[0])),
		Namespace: c.Namespace, Object: object, Outcome: outcome, Detail: detail,
	}
}

// conclude audits an outcome, which stands whether or not it can be written.
func (c *call) conclude(ctx context.Context, outcome access.Outcome, id, detail string) {
	if err := c.Audit(ctx, c.entry(outcome, id, detail)); err != nil && !errors.Is(err, context.Canceled) {
		c.Log.Error("the audit log cannot be written", "who", c.Who.Name, "type", c.Type.Name, "namespace", c.Namespace, "id", id, "outcome", outcome, "error", err.Error())
	}
}
