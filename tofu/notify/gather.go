package notify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/internal/bookmark"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// notifier serves all the stored Notifications from one bookmark. It moves that on once a message
// is in the outbox, so a receiver that is down holds up no other.
type notifier struct {
	*Sender
	engine *workspace.Engine

	mu   sync.Mutex
	open map[topic]*gathering
}

// topic is what the events of one message share.
type topic struct {
	notification manifest.Key
	event        manifest.NotificationEvent
	cause        string
}

// gathering is a message that still takes events.
type gathering struct {
	events []Event
	last   time.Time
	stored chan struct{}
}

// run follows while there is a Notification. With none, it holds no lease and writes nothing.
func (n *notifier) run(ctx context.Context, cursor string) {
	f := follower{engine: n.engine, logger: n.options.Logger, name: "notifications", backlog: 20_000, send: n.send}
	for going := true; going; going = sleep.For(ctx, standBy) == nil {
		first, err := bookmark.AwaitKind(ctx, n.engine, manifest.KindNotification, cursor)
		if err == nil {
			f.run(ctx, first)
		}
		if now, err := n.engine.Cursor(ctx); err == nil {
			cursor = now
		}
	}
}

func (n *notifier) send(ctx context.Context, group *errgroup.Group, cursor string, pending chan<- delivery) error {
	n.open = map[topic]*gathering{}
	stored, err := n.notifications(ctx)
	if err == nil {
		err = n.resume(ctx, group)
	}
	if err != nil {
		return err
	}
	for t, err := range n.engine.Watch(ctx, cursor) {
		if err == nil && t.Object.Kind == manifest.KindNotification {
			stored, err = n.notifications(ctx)
		}
		if err == nil {
			err = n.gather(ctx, group, stored, t, pending)
		}
		if err == nil {
			err = delivery{cursor: t.Cursor}.join(ctx, pending)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *notifier) notifications(ctx context.Context) ([]*manifest.Notification, error) {
	set, err := n.engine.List(ctx, manifest.KindNotification, "", manifest.Selector{})
	if err != nil {
		return nil, err
	} else if len(set.Notifications) == 0 {
		return nil, errNoReceiver
	}
	return set.Notifications, nil
}

// gather adds a transition to the message of each Notification that wants it. A new message holds
// the bookmark back until it is in the outbox.
func (n *notifier) gather(ctx context.Context, group *errgroup.Group, stored []*manifest.Notification, t workspace.Transition, pending chan<- delivery) error {
	kind := eventOf(t)
	event := sync.OnceValues(func() (Event, error) { return n.event(ctx, n.engine, t) })
	for _, to := range stored {
		wanted := slices.Contains(to.Spec.On, kind) || len(to.Spec.On) == 0 && kind != manifest.OnApplied
		if kind == "" || !wanted || to.Metadata.Namespace != t.Object.Key.Namespace {
			continue
		}
		e, err := event()
		if err != nil {
			return err
		}
		if selector, err := manifest.ParseSelector(to.Spec.Selector); err != nil || !selector.Matches(e.Labels) {
			continue
		}
		about := topic{to.Metadata.Key(), kind, causeOf(t)}
		if g := n.add(about, e); g != nil {
			group.Go(func() error { return n.close(ctx, group, about, g) })
			if err := (delivery{done: g.stored}).join(ctx, pending); err != nil {
				return err
			}
		}
	}
	return nil
}

// add returns the gathering if the event has opened it.
func (n *notifier) add(about topic, e Event) *gathering {
	n.mu.Lock()
	defer n.mu.Unlock()
	if g := n.open[about]; g != nil {
		e.Message = words.Clip(e.Message, 200)
		g.events, g.last = append(g.events, e), time.Now()
		return nil
	}
	n.open[about] = &gathering{events: []Event{e}, last: time.Now(), stored: make(chan struct{})}
	return n.open[about]
}

// close waits until a topic has fallen quiet, and then posts its message.
func (n *notifier) close(ctx context.Context, group *errgroup.Group, about topic, g *gathering) error {
	latest := time.Now().Add(15 * n.options.Quiet)
	for wait := n.options.Quiet; wait > 0; {
		if err := sleep.For(ctx, wait); err != nil {
			return err
		}
		n.mu.Lock()
		if wait = min(time.Until(g.last.Add(n.options.Quiet)), time.Until(latest)); wait <= 0 {
			delete(n.open, about)
		}
		n.mu.Unlock()
	}
	// The same events give the same ID, in whichever process.
	id := sha256.Sum256(fmt.Append(nil, about.notification, g.events[0].ID, g.events[len(g.events)-1].ID))
	l := letter{about.notification, Message{ID: fmt.Sprintf("%x", id[:16]), Type: about.event, Events: g.events}}
	l.Message.Summary = summary(l.Message)
	if err := n.store(ctx, l); err == nil {
		group.Go(func() error { return n.deliver(ctx, l) })
	} else if !errors.Is(err, state.ErrExists) { // and so is being delivered already
		return err
	}
	close(g.stored)
	return nil
}

// eventOf returns what a Notification calls a transition, or "".
func eventOf(t workspace.Transition) manifest.NotificationEvent {
	if t.Type == workspace.RunEnded && t.Outcome == workspace.Applied {
		return manifest.OnApplied
	}
	return map[workspace.TransitionType]manifest.NotificationEvent{
		workspace.WorkspaceFailed: manifest.OnFailed, workspace.WorkspaceRecovered: manifest.OnRecovered, workspace.WorkspaceDrifted: manifest.OnDrifted,
		workspace.WorkspaceAwaitingApproval: manifest.OnAwaitingApproval, workspace.WorkspaceChecksFailed: manifest.OnChecksFailed,
	}[t.Type]
}

// particulars are what differs between failures of one cause: quoted text, what is in brackets, and words with digits, such as a request's ID.
var particulars = regexp.MustCompile(`"[^"]*"|\([^)]*\)|\S*\d\S*`)

// causeOf tells failures apart by their reason and the first line of OpenTofu's first error, or else of their message.
func causeOf(t workspace.Transition) string {
	if t.Type != workspace.WorkspaceFailed {
		return ""
	}
	message := t.Message
	if _, errs, found := strings.Cut(message, "\nError: "); found { // what comes before says only that a command failed
		message = errs
	}
	first, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	others := slices.DeleteFunc(strings.Fields(particulars.ReplaceAllString(first, "")), func(word string) bool {
		return strings.Trim(word, ".,:;'") == t.Object.Key.Name
	})
	return string(t.Reason) + " " + strings.Join(others, " ")
}
