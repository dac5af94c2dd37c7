package httpstate_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/httpstate"
)

func FuzzNoStrangerChangesALockedState(f *testing.F) {
	const doc = `{"version":4,"serial":1,"lineage":"a"}`
	methods := []string{"LOCK", "UNLOCK", http.MethodPost, http.MethodDelete}
	f.Add(uint8(0), "", `{"ID":"b","Who":"bob","Created":"2027-01-01T00:00:00Z"}`)
	f.Add(uint8(1), "", `"b"`)
	f.Add(uint8(2), "ID=b", `{"version":4,"serial":2,"lineage":"a"}`)
	f.Fuzz(func(t *testing.T, method uint8, query, body string) {
		store, err := state.Open(t.Context(), state.NewMemory(), state.Options{Create: true})
		if err != nil {
			t.Fatal(err)
		}
		lock, err := store.Lock(t.Context(), "app", state.LockInfo{})
		if err != nil || lock.Write(t.Context(), state.Change{State: []byte(doc)}) != nil {
			t.Fatal("no state was written: ", err)
		}
		request, answer := httptest.NewRequest(methods[int(method)%len(methods)], "/app", strings.NewReader(body)), httptest.NewRecorder()
		request.URL.RawQuery = query
		httpstate.New(store, httpstate.Options{}).ServeHTTP(answer, request)
		record, err := store.Get(t.Context(), "app")
		if err != nil || answer.Code >= 500 || record.State.Serial != 1 {
			t.Errorf("%d %s; the record is %+v: %v", answer.Code, answer.Body, record, err)
		}
	})
}
