package httpstate_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/httpstate"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t testing.TB, o state.Options) *state.Store {
	o.Create = true
	s, err := state.Open(t.Context(), state.NewMemory(), o)
	must(t, err)
	return s
}

type exchange struct {
	method, target, body string
	status               int
	answer               string // part of it
}

func converse(t *testing.T, h http.Handler, exchanges ...exchange) {
	t.Helper()
	for _, e := range exchanges {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, httptest.NewRequest(e.method, e.target, strings.NewReader(e.body)))
		if w.Code != e.status || !strings.Contains(w.Body.String(), e.answer) {
			t.Errorf("%s %s %s: %d %s; want %d %s", e.method, e.target, e.body, w.Code, w.Body, e.status, e.answer)
		}
	}
}

const (
	one = `{"serial":1,"lineage":"l"}`
	two = `{"serial":2,"lineage":"l"}`
)

func TestProtocol(t *testing.T) {
	s := newStore(t, state.Options{})
	converse(t, httpstate.New(s, httpstate.Options{Prefix: "states/"}), []exchange{
		{"GET", "/a", "", 204, ""},
		{"LOCK", "/a", `{"ID":"x","Who":"ann"}`, 200, ""},
		{"LOCK", "/a", `{"ID":"x","Who":"ann"}`, 200, ""},
		{"GET", "/a", "", 204, ""},
		{"LOCK", "/a", `{"ID":"y"}`, 423, `"Who":"ann"`},
		{"UNLOCK", "/a", `{"ID":"y"}`, 423, `"ID":"x"`},
		{"POST", "/a", one, 423, `"ID":"x"`},
		{"POST", "/a?ID=y", one, 409, "lock was lost"},
		{"POST", "/a?ID=x", two, 200, ""},
		{"POST", "/a?ID=x", two, 200, ""},
		{"POST", "/a?ID=x", one, 409, "serial is 1, below 2"},
		{"POST", "/a?ID=x", "", 400, "empty"},
		{"POST", "/a?ID=x", "<html>", 400, "not JSON"},
		{"UNLOCK", "/a", `{"ID":"x"}`, 200, ""},
		{"UNLOCK", "/a", `{"ID":"x"}`, 200, ""},
		{"POST", "/a?ID=x", two, 409, "lock was lost"},
		{"DELETE", "/a", "", 405, ""},
		{"GET", "/a", "", 200, two},
		{"LOCK", "/a", "", 400, "ID"},
		{"UNLOCK", "/a", "{}", 400, "ID"},
		{"LOCK", "/a", `{"ID":"x","Info":"` + strings.Repeat("a", 70_000) + `"}`, 413, ""},
		{"GET", "/../other", "", 400, "invalid name"},
		{"GET", "/", "", 400, "invalid name"},
	}...)
	if history, err := s.History(t.Context(), "states/a"); len(history) != 1 || history[0].Author != "ann" {
		t.Errorf("the history is %v, %v", history, err)
	}
}

func TestClientsCannotUseOrEndALeasedLock(t *testing.T) {
	s := newStore(t, state.Options{})
	lock, err := s.Lock(t.Context(), "a", state.LockInfo{ID: "x", Lease: time.Hour})
	must(t, err)
	converse(t, httpstate.New(s, httpstate.Options{}), []exchange{
		{"LOCK", "/a", `{"ID":"x"}`, 423, ""},
		{"POST", "/a?ID=x", one, 423, ""},
		{"UNLOCK", "/a", `{"ID":"x"}`, 423, ""},
		{"UNLOCK", "/a", "", 423, ""},
	}...)
	must(t, lock.Write(t.Context(), state.Change{State: []byte(one)}))
}

type unreadable struct {
	httpstate.Document
	err error
}

func (d unreadable) Read(context.Context) ([]byte, error) { return []byte{}, d.err }

func TestFaultIsNeverNoState(t *testing.T) {
	for _, err := range []error{nil, state.ErrNotFound, state.ErrNoStore, &state.CorruptError{}} {
		h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { httpstate.Serve(w, r, unreadable{err: err}) })
		converse(t, h, exchange{"GET", "/", "", 500, ""})
	}
}

func TestBadBodyIsNotStored(t *testing.T) {
	s := newStore(t, state.Options{MaxSize: 100})
	h := httpstate.New(s, httpstate.Options{})
	for name, test := range map[string]struct {
		body   io.Reader
		length int64
		md5    string
		status int
	}{
		"declared too large, and unread": {iotest.ErrReader(errors.New("read")), 101, "", 413},
		"too large, in chunks":           {strings.NewReader(one + strings.Repeat(" ", 100)), -1, "", 413},
		"cut short":                      {strings.NewReader(one), 99, "", 400},
		"altered":                        {strings.NewReader(one), -1, "1B2M2Y8AsgTpgAmY7PhCfg==", 400},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/a", test.body)
		r.ContentLength = test.length
		r.Header.Set("Content-MD5", test.md5)
		if h.ServeHTTP(w, r); w.Code != test.status {
			t.Errorf("%s: %d %s; want %d", name, w.Code, w.Body, test.status)
		}
	}
	converse(t, h, exchange{"GET", "/a", "", 204, ""})
}

func TestLargeStateComesBack(t *testing.T) {
	h := httpstate.New(newStore(t, state.Options{}), httpstate.Options{})
	doc := `{"serial":1,"lineage":"l","padding":"` + strings.Repeat("0123456789", 110_000) + `"}`
	for target, body := range map[string]io.Reader{"/declared": strings.NewReader(doc), "/chunked": io.MultiReader(strings.NewReader(doc))} {
		w := httptest.NewRecorder()
		h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, target, body))
		if h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil)); w.Body.String() != doc {
			t.Errorf("%s came back as %d bytes", target, w.Body.Len())
		}
	}
}
