package access

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/state"
)

const (
	defaultPage = 100
	maxPage     = 1000
	// One call looks at no more names, and reads no more batches, than these.
	maxListed = 20_000
	maxRead   = 2 * maxPage
)

// Query selects a page of the audit log.
type Query struct {
	// Namespace keeps the entries of one. Empty keeps all.
	Namespace string
	// Limit is the most entries: 100 if zero, and never more than 1,000.
	Limit int
	// After is the [Page.Next] of the page before.
	After string
	// Since leaves out the entries before it.
	Since time.Time
}

// Page is a part of the audit log, newest first.
type Page struct {
	Entries []Entry `json:"items"`
	// Next is empty at the end of the log. The work for one page is bounded, so one that has
	// a Next may be short, or even empty.
	Next string `json:"next,omitempty"`
}

// List reads a page. Entries of different servers are ordered by the servers' clocks, a write at
// a time. A malformed query is [ErrInvalid].
//
// It checks no permission: ask [auth.Principal.Check] for [auth.AuditRead] in q.Namespace first.
func (a *Audit) List(ctx context.Context, q Query) (Page, error) {
	if q.Limit < 0 {
		return Page{}, fmt.Errorf("%w: the limit is negative", ErrInvalid)
	}
	s := &search{store: a.store, namespace: q.Namespace, since: q.Since, limit: min(cmp.Or(q.Limit, defaultPage), maxPage), page: Page{Entries: []Entry{}}}
	after, err := s.resume(ctx, q.After)
	if err != nil {
		return Page{}, err
	}
	size := s.limit + 1
	if q.Namespace != "" {
		size = maxPage
	}
	for listed := 0; s.page.Next == ""; listed += size {
		if listed >= maxListed {
			s.page.Next = cursor(after, 0)
			break
		}
		blobs, err := a.store.Blobs(ctx, auditPrefix, after, size)
		if old := slices.IndexFunc(blobs, func(b state.BlobInfo) bool { return writtenAt(b.Name).Before(q.Since) }); old >= 0 {
			blobs = blobs[:old]
		}
		if err == nil {
			err = s.scan(ctx, blobs)
		}
		if err != nil {
			return Page{}, fmt.Errorf("reading the audit log: %w", err)
		}
		if len(blobs) < size {
			break
		}
		after = blobs[size-1].Name
	}
	return s.page, nil
}

type search struct {
	store     *state.Store
	namespace string
	since     time.Time
	limit     int
	read      int
	page      Page
}

// A cursor names a batch, and how many of its entries are still to come.
func cursor(name string, left int) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", left, strings.TrimPrefix(name, auditPrefix)))
}

// resume takes the rest of the cursor's batch, and returns its name.
func (s *search) resume(ctx context.Context, from string) (string, error) {
	if from == "" {
		return "", nil
	}
	invalid := fmt.Errorf("%w: the cursor is not one that the audit log gave", ErrInvalid)
	data, err := base64.RawURLEncoding.DecodeString(from)
	count, name, _ := strings.Cut(string(data), " ")
	left, countErr := strconv.Atoi(count)
	if err != nil || countErr != nil || left < 0 {
		return "", invalid
	}
	name = auditPrefix + name
	var entries []Entry
	if err := readBlob(ctx, s.store, name, &entries); errors.Is(err, state.ErrNotFound) || errors.Is(err, state.ErrInvalid) {
		return "", invalid
	} else if err != nil {
		return "", fmt.Errorf("reading the audit log: %w", err)
	}
	s.take(name, entries[:min(left, len(entries))])
	return name, nil
}

func (s *search) scan(ctx context.Context, blobs []state.BlobInfo) error {
	var names []string
	want := namespaceBits(s.namespace)
	for _, b := range blobs {
		has, err := strconv.ParseUint(b.Name[strings.LastIndexByte(b.Name, '-')+1:], 16, 64)
		if err == nil && (s.namespace == "" || has&want == want) {
			names = append(names, b.Name)
		}
	}
	for len(names) > 0 && s.page.Next == "" {
		batches := make([][]Entry, min(len(names), parallel))
		var reads errgroup.Group
		for i := range batches {
			reads.Go(func() error { return readBlob(ctx, s.store, names[i], &batches[i]) })
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for i := 0; i < len(batches) && s.page.Next == ""; i++ {
			s.take(names[i], batches[i])
			s.read++
			if s.read == maxRead && s.page.Next == "" {
				s.page.Next = cursor(names[i], 0)
			}
		}
		names = names[len(batches):]
	}
	return nil
}

// take adds a batch's entries to the page, and sets Next at the first that does not fit.
func (s *search) take(name string, entries []Entry) {
	for i, e := range slices.Backward(entries) {
		if s.namespace != "" && e.Namespace != s.namespace || e.Time.Before(s.since) {
			continue
		}
		if len(s.page.Entries) == s.limit {
			s.page.Next = cursor(name, i+1)
			return
		}
		s.page.Entries = append(s.page.Entries, e)
	}
}
