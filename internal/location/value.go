package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"gocloud.dev/runtimevar"
	_ "gocloud.dev/runtimevar/filevar" // file://
	"gocloud.dev/runtimevar/httpvar"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

const (
	valueTimeout = time.Minute
	maxValue     = 1 << 20
)

// Value reads a gocloud.dev/runtimevar URL once. No error repeats its query, which may hold a key.
func (Objects) Value(ctx context.Context, address string) ([]byte, error) {
	u, err := url.Parse(address)
	if mux := runtimevar.DefaultURLMux(); err != nil || !mux.ValidVariableScheme(u.Scheme) {
		return nil, fmt.Errorf("its URL has none of this program's schemes: %s", strings.Join(mux.VariableSchemes(), ", "))
	}
	if u.Scheme == "http" && !plainhttp.Loopback(u.Host) {
		return nil, errors.New("its URL must be https: plain http would expose the value, and is only for loopback")
	}
	ctx, cancel := context.WithTimeout(ctx, valueTimeout)
	defer cancel()
	value, err := readValue(ctx, u)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the URL
	}
	if err != nil && u.RawQuery != "" {
		err = errors.New(strings.ReplaceAll(err.Error(), u.RawQuery, "…"))
	}
	if len(value) > maxValue {
		return nil, fmt.Errorf("it is larger than %d MiB", maxValue>>20)
	}
	return value, err
}

// bounded ends each answer just past the largest value.
type bounded struct{}

func (bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		answer.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(answer.Body, maxValue+1), answer.Body}
	}
	return answer, err
}

func readValue(ctx context.Context, u *url.URL) ([]byte, error) {
	var opener runtimevar.VariableURLOpener = runtimevar.DefaultURLMux()
	if slices.Contains(httpvar.Schemes, u.Scheme) {
		// A redirect would lead past the URLs that a Namespace allows.
		stay := func(*http.Request, []*http.Request) error {
			return errors.New("a redirect is not followed; give the value's own URL")
		}
		opener = &httpvar.URLOpener{Client: &http.Client{Transport: bounded{}, CheckRedirect: stay}}
	}
	variable, err := opener.OpenVariableURL(ctx, u)
	if err != nil {
		return nil, err
	}
	defer variable.Close()
	// Latest would wait for a failure to pass.
	snapshot, err := variable.Watch(ctx)
	if err != nil {
		return nil, err
	}
	switch value := snapshot.Value.(type) {
	case []byte:
		return value, nil
	case string:
		return []byte(value), nil
	}
	return nil, errors.New("its decoder must be bytes or string")
}
