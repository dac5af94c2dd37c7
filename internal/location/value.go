package location

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"gocloud.dev/runtimevar"
	_ "gocloud.dev/runtimevar/filevar" // file://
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
	ctx, cancel := context.WithTimeout(ctx, valueTimeout)
	defer cancel()
	value, err := readValue(ctx, address)
	if err != nil && u.RawQuery != "" {
		err = errors.New(strings.ReplaceAll(err.Error(), u.RawQuery, "…"))
	}
	if len(value) > maxValue {
		return nil, fmt.Errorf("it is larger than %d MiB", maxValue>>20)
	}
	return value, err
}

func readValue(ctx context.Context, address string) ([]byte, error) {
	variable, err := runtimevar.OpenVariable(ctx, address)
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
