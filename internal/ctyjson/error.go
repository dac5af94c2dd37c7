package ctyjson

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Every [*Error] matches one of these.
var (
	ErrInvalid  = errors.New("invalid")
	ErrTooLarge = errors.New("too large")
)

// Error says what is wrong with a document or a value, and where.
type Error struct {
	class   error
	message string
	steps   []step // innermost first
}

// A step leads to an element by its index, or to a member by its place among the keys.
type step struct {
	index     int
	keyed     bool
	attribute string
}

func invalid(format string, args ...any) error {
	return &Error{class: ErrInvalid, message: fmt.Sprintf(format, args...)}
}

func tooLarge(format string, args ...any) error {
	return &Error{class: ErrTooLarge, message: fmt.Sprintf(format, args...)}
}

func tooDeep() error { return tooLarge("nested more than %d levels deep", MaxDepth) }

// within records that err arose behind the given step.
func within(s step, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.steps = append(e.steps, s)
	}
	return err
}

func (e *Error) Error() string { return e.Describe(false) }

// Unwrap returns [ErrInvalid] or [ErrTooLarge].
func (e *Error) Unwrap() error { return e.class }

// Describe returns the message and its path. Attributes are named only on
// request, because a for expression turns data into attribute names. Map keys never are.
func (e *Error) Describe(nameAttributes bool) string {
	if len(e.steps) == 0 {
		return e.message
	}
	const longest = 16
	var path strings.Builder
	for i, s := range slices.Backward(e.steps) {
		if len(e.steps)-i > longest {
			path.WriteString("...")
			break
		}
		switch {
		case nameAttributes && isIdentifier(s.attribute):
			path.WriteString("." + s.attribute)
		case s.keyed:
			path.WriteString("[key #" + strconv.Itoa(s.index+1) + "]")
		default:
			path.WriteString("[" + strconv.Itoa(s.index) + "]")
		}
	}
	return "at " + path.String() + ": " + e.message
}
