package rest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
)

// ErrMoved tells that the forge no longer describes the head that was asked about.
var ErrMoved = errors.New("it was pushed to meanwhile; list the pull requests again")

// Logins returns names in lower case, sorted, once each, and without the empty one.
func Logins(names []string) []string {
	var logins []string
	for _, name := range names {
		if name != "" {
			logins = append(logins, strings.ToLower(name))
		}
	}
	slices.Sort(logins)
	return slices.Compact(logins)
}

// Verdict is a review that approves, asks for changes or was dismissed.
type Verdict struct {
	User string
	// Approved is the commit that it approves, if any.
	Approved string
}

// Approvers returns those whose last verdict, of verdicts oldest first, approves head.
func Approvers(verdicts []Verdict, head string) []string {
	last := map[string]string{}
	for _, v := range verdicts {
		last[v.User] = v.Approved
	}
	var users []string
	for user, approved := range last {
		if approved != "" && approved == head {
			users = append(users, user)
		}
	}
	return Logins(users)
}

// Self remembers whom a driver signs in as, by an ID or a name. The zero value is ready.
type Self[T comparable] struct{ known atomic.Pointer[T] }

// Get asks until it has had an answer.
func (s *Self[T]) Get(ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	if known := s.known.Load(); known != nil {
		return *known, nil
	}
	var nobody T
	self, err := ask(ctx)
	if err != nil {
		return nobody, err
	}
	if self == nobody {
		return nobody, errors.New("the forge names no user")
	}
	s.known.Store(&self)
	return self, nil
}
