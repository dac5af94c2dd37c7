package outputs

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

const stateVersion = 4

// State is what an OpenTofu state says, less its resources.
type State struct {
	Serial  uint64 // rises with each write
	Lineage string // fixed when the state is first written
	Outputs Set    // never nil after [FromState]
}

// FromState reads a state of format version 4, which OpenTofu, and Terraform since 0.12, write.
//
// It reads r to its end and checks the syntax of all of it, but holds only the outputs in
// memory. It refuses a document with [ErrEncrypted], [ErrUnsupported], [ErrTooLarge] or [ErrUnreadable].
func FromState(r io.Reader) (*State, error) {
	reader := stateReader{scanner: newScanner(r), seen: map[string]bool{}, state: State{Outputs: Set{}}}
	err := reader.scanner.Members(reader.member)
	if err == nil {
		err = reader.scanner.End()
	}
	switch {
	case errors.Is(err, ErrEncrypted), errors.Is(err, ErrUnsupported):
		return nil, err
	case err == nil && !reader.seen["version"]:
		err = flaw(`it has no "version", so it is not a state`)
	case err == nil:
		err = reader.decodeOutputs()
	}
	if err != nil {
		return nil, refusal("state", err)
	}
	return &reader.state, nil
}

type stateReader struct {
	scanner *ctyjson.Scanner
	seen    map[string]bool
	state   State
	outputs []namedNode // undecoded until the version, which may come last, is known
}

type namedNode struct {
	name string
	node ctyjson.Node
}

func (r *stateReader) member(key string) error {
	switch key {
	case "encrypted_data", "encryption_version":
		return fmt.Errorf("%w: take its outputs from `tofu output -json`", ErrEncrypted)
	case "version", "serial", "lineage", "outputs":
	default:
		return r.scanner.Skip()
	}
	if r.seen[key] {
		return flaw(fmt.Sprintf("%q is given twice", key))
	}
	r.seen[key] = true
	if key == "outputs" && !r.scanner.AtNull() {
		return r.scanner.Members(r.output)
	}
	node, err := r.scanner.Node()
	if err != nil {
		return err
	}
	var ok bool
	switch key {
	case "version":
		version, ok := node.Uint()
		if !ok {
			return flaw(`"version" must be a whole number`)
		}
		if version != stateVersion {
			return fmt.Errorf("%w %d: only version %d can be read", ErrUnsupported, version, stateVersion)
		}
	case "serial":
		if r.state.Serial, ok = node.Uint(); !ok && !node.IsNull() {
			return flaw(`"serial" must be a whole number`)
		}
	case "lineage":
		if node.IsNull() {
			return nil
		}
		if r.state.Lineage, ok = node.Text(); !ok {
			return flaw(`"lineage" must be a string`)
		}
	}
	return nil
}

func (r *stateReader) output(name string) error {
	node, err := r.scanner.Node()
	if err != nil {
		return inOutput(name, err)
	}
	r.outputs = append(r.outputs, namedNode{name, node})
	return nil
}

func (r *stateReader) decodeOutputs() error {
	var decoder ctyjson.Decoder
	for _, o := range r.outputs {
		if err := r.state.Outputs.add(&decoder, o.name, o.node); err != nil {
			return err
		}
	}
	return nil
}

// MarshalJSON writes a state with these outputs and no resources, which a
// terraform_remote_state data source can read. It includes sensitive values.
func (s State) MarshalJSON() ([]byte, error) {
	b := fmt.Appendf(nil, `{"version":%d,"serial":%d,"lineage":`, stateVersion, s.Serial)
	b, err := ctyjson.AppendString(b, s.Lineage)
	if err != nil {
		return nil, fmt.Errorf("lineage: %w", err)
	}
	if b, err = s.Outputs.appendJSON(append(b, `,"outputs":`...)); err != nil {
		return nil, err
	}
	return append(b, `,"resources":[]}`...), nil
}

// UnmarshalJSON replaces s with what [FromState] reads. After null or an error, s is as it was.
func (s *State) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	state, err := FromState(bytes.NewReader(data))
	if err == nil {
		*s = *state
	}
	return err
}
