package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// A document is the little that the store reads of a state. OpenTofu leaves
// the serial and the lineage in the clear when it encrypts one.
type document struct {
	serial    uint64
	lineage   string
	encrypted bool
}

// present notes that a JSON field exists without copying its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// parseDocument never quotes the state in an error.
func parseDocument(data []byte) (document, error) {
	var top struct {
		Serial    *uint64 `json:"serial"`
		Lineage   string  `json:"lineage"`
		Encrypted present `json:"encrypted_data"`
	}
	err := json.Unmarshal(data, &top)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return document{}, fmt.Errorf("%w state: it is not JSON at byte %d of %d", ErrInvalid, syntax.Offset, len(data))
	}
	if err != nil || top.Serial == nil {
		return document{}, fmt.Errorf(`%w state: it must be a JSON object with a whole "serial" and a "lineage" that is text`, ErrInvalid)
	}
	return document{*top.Serial, top.Lineage, bool(top.Encrypted)}, checkText("lineage", top.Lineage)
}

// withSerial returns a state that differs from data in its serial and in no other byte.
func withSerial(data []byte, serial uint64) ([]byte, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	_, err := dec.Token()
	for err == nil && dec.More() {
		var name json.Token
		var value json.RawMessage
		if name, err = dec.Token(); err == nil {
			err = dec.Decode(&value)
		}
		if err == nil && name == "serial" {
			end := int(dec.InputOffset())
			data = slices.Concat(data[:end-len(value)], strconv.AppendUint(nil, serial, 10), data[end:])
			if doc, err := parseDocument(data); err == nil && doc.serial == serial {
				return data, nil
			}
			break
		}
	}
	return nil, fmt.Errorf("%w state: it must have exactly one serial", ErrInvalid)
}
