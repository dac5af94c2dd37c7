package httpstate

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/nigari-dev/nigari/state"
)

const maxLockSize = 64 << 10

// lockJSON is a lock as the clients write it.
type lockJSON struct {
	ID, Operation, Info, Who string
	Created                  time.Time
}

// Serve answers one request of the protocol: GET, POST or PUT, LOCK or UNLOCK. It refuses DELETE,
// which neither client sends for its only workspace.
func Serve(w http.ResponseWriter, r *http.Request, doc Document) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	var err error
	switch r.Method {
	case http.MethodGet, http.MethodHead:
		err = read(w, r, doc)
	case http.MethodPost, http.MethodPut:
		err = write(r, doc)
	case "LOCK", "UNLOCK":
		err = lock(r, doc)
	default:
		w.Header().Set("Allow", "GET, HEAD, POST, PUT, LOCK, UNLOCK")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
	}
	if err != nil {
		fail(w, err)
	}
}

func read(w http.ResponseWriter, r *http.Request, doc Document) error {
	data, err := doc.Read(r.Context())
	switch {
	case err != nil:
		return err
	case data == nil:
		w.WriteHeader(http.StatusNoContent)
	case len(data) == 0:
		return errors.New("the stored state is empty")
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		w.Header().Set("Content-MD5", checksum(data))
		_, _ = w.Write(data) // the client notices a short answer
	}
	return nil
}

func checksum(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func write(r *http.Request, doc Document) error {
	limit := int64(state.DefaultMaxSize)
	if limited, ok := doc.(interface{ MaxSize() int64 }); ok {
		limit = limited.MaxSize()
	}
	data, err := readBody(r, limit)
	if err != nil {
		return err
	} else if len(data) == 0 {
		return fmt.Errorf("%w state: it is empty", state.ErrInvalid)
	}
	if want := r.Header.Get("Content-MD5"); want != "" && want != checksum(data) {
		return fmt.Errorf("%w state: it does not match its Content-MD5", state.ErrInvalid)
	}
	return doc.Write(r.Context(), r.URL.Query().Get("ID"), data)
}

// readBody refuses a declared length past limit unread. It makes room for a
// large body in one piece, but only once the client has sent some of it.
func readBody(r *http.Request, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("the request is %w: the limit is %d bytes", state.ErrTooLarge, limit)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body := io.LimitReader(r.Body, limit+1)
	var buf bytes.Buffer
	_, err := buf.ReadFrom(io.LimitReader(body, 1<<20))
	data := buf.Bytes()
	if sent := len(data); err == nil && int64(sent) < r.ContentLength {
		data = make([]byte, r.ContentLength)
		_, err = io.ReadFull(body, data[copy(data, buf.Bytes()):])
	} else if err == nil && r.ContentLength <= 0 {
		data, err = io.ReadAll(io.MultiReader(&buf, body))
	}
	if _, capped := errors.AsType[*http.MaxBytesError](err); capped || int64(len(data)) > limit {
		return nil, tooLarge
	} else if err != nil {
		return nil, fmt.Errorf("%w request: %w", state.ErrInvalid, err)
	}
	return data, nil
}

func lock(r *http.Request, doc Document) error {
	data, err := readBody(r, maxLockSize)
	if err != nil {
		return err
	}
	if r.Method == "UNLOCK" && len(data) == 0 {
		return doc.Unlock(r.Context(), "")
	}
	var l lockJSON
	if json.Unmarshal(data, &l) != nil || l.ID == "" {
		return fmt.Errorf("%w lock: it must be a JSON object with an ID", state.ErrInvalid)
	}
	if r.Method == "UNLOCK" {
		return doc.Unlock(r.Context(), l.ID)
	}
	return doc.Lock(r.Context(), state.LockInfo{ID: l.ID, Who: l.Who, Operation: l.Operation, Info: l.Info, Since: l.Created})
}

// fail never answers 404, which a client takes for "no state".
func fail(w http.ResponseWriter, err error) {
	if locked, ok := errors.AsType[*state.LockedError](err); ok {
		h := locked.Holder
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusLocked)
		_ = json.NewEncoder(w).Encode(lockJSON{h.ID, h.Operation, h.Info, h.Who, h.Since}) // the status says enough
		return
	}
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, state.ErrLockLost), errors.Is(err, state.ErrStale), errors.Is(err, state.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, state.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, state.ErrInvalid):
		status = http.StatusBadRequest
	}
	http.Error(w, err.Error(), status)
}
