package outputs

import (
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// A document that is refused gives an error that matches exactly one of these.
// A failure of the [io.Reader] matches none, and wraps the reader's own error.
var (
	// ErrEncrypted means that OpenTofu encrypted the state. Give [FromJSON] what `tofu output -json` prints.
	ErrEncrypted = errors.New("the state is encrypted")
	// ErrUnsupported means that the state has another format version than 4.
	ErrUnsupported = errors.New("unsupported state version")
	// ErrTooLarge means that the document is over one of the package's limits.
	ErrTooLarge = errors.New("too large")
	// ErrUnreadable means that the document is empty, cut short, damaged or of another kind.
	ErrUnreadable = errors.New("unreadable")
)

// refusal makes err, met while reading the named kind of document, match its sentinel.
func refusal(document string, err error) error {
	switch {
	case errors.Is(err, ctyjson.ErrTooLarge):
		return fmt.Errorf("%s %w: %w", document, ErrTooLarge, err)
	case errors.Is(err, ctyjson.ErrInvalid):
		return fmt.Errorf("%w %s: %w", ErrUnreadable, document, err)
	}
	return fmt.Errorf("reading %s: %w", document, err)
}

// flaw is valid JSON with the wrong content.
type flaw string

func (f flaw) Error() string { return string(f) }
func (flaw) Unwrap() error   { return ctyjson.ErrInvalid }

// attributeError shows the attribute names in the path of an error.
type attributeError struct{ err *ctyjson.Error }

func (e attributeError) Error() string { return e.err.Describe(true) }
func (e attributeError) Unwrap() error { return e.err }

// explain adds to err what may be told of the output's value.
func (o Output) explain(err error) error {
	if e, ok := errors.AsType[*ctyjson.Error](err); ok && !o.Sensitive {
		return attributeError{e}
	}
	return err
}

func inOutput(name string, err error) error { return fmt.Errorf("output %.128q: %w", name, err) }
