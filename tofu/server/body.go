package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
)

// The limits of a request's body.
const (
	maxOrder    = 1 << 20 // one that holds no manifest
	maxManifest = 2 << 20
	maxBundle   = 16 << 20
	maxNesting  = 110 // a manifest's 100 levels, in a bundle
	maxValues   = 1_000_000
)

// body reads all of a body, so that no work waits for a slow client. It refuses a declared
// length past the limit unread.
func (c *call) body(limit int64) ([]byte, error) {
	tooLarge := problem(http.StatusRequestEntityTooLarge, "too_large", "the body is longer than %d MiB", limit>>20)
	if c.r.ContentLength > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(c.r.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}

// parse hands read a JSON body that is within the limits. Few are parsed at a time, since
// that takes many times their size.
func (c *call) parse(limit int64, read func([]byte) error) error {
	if media, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); media != jsonType {
		return problem(http.StatusUnsupportedMediaType, "unsupported_media_type", "the body must be JSON, with Content-Type: %s", jsonType)
	}
	data, err := c.body(limit)
	if err != nil {
		return err
	}
	if err := measure(data); err != nil {
		return err
	}
	if len(data) > 64<<10 {
		select {
		case c.server.parsers <- struct{}{}:
			defer func() { <-c.server.parsers }()
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
	return read(data)
}

// measure refuses JSON that is too deep or too crowded, in one pass that allocates nothing.
func measure(data []byte) error {
	depth, values, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case quoted && b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == '[' || b == '{':
			values, depth = values+1, depth+1
			if depth > maxNesting {
				return invalid("the body nests more than %d levels deep", maxNesting)
			}
		case b == ']' || b == '}':
			depth--
		case b == ',':
			values++
		}
	}
	if values > maxValues {
		return problem(http.StatusRequestEntityTooLarge, "too_large", "the body has more than %d values", maxValues)
	}
	return nil
}

// decode reads a JSON body with no unknown field. Its errors quote no value.
func (c *call) decode(limit int64, into any) error {
	return c.parse(limit, func(data []byte) error {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(into)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return invalid("the body is not JSON, at byte %d", syntax.Offset)
		} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return invalid("the body's field %.200q has the wrong type", mistyped.Field)
		} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return invalid("the body is empty, or cut short")
		} else if err != nil {
			return invalid("the body cannot be read: %.300s", err)
		}
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return invalid("the body goes on after its JSON value")
		}
		return nil
	})
}
