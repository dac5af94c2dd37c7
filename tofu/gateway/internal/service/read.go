package service

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/pool"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// get leaves the record of an object that seems to be gone: a read changes nothing,
// and a provider with the wrong credentials may not see what exists.
func (c *call) get(ctx context.Context) (answer Answer, err error) {
	var record *records.Record
	if c.Records != nil {
		if record, err = c.objects.Get(ctx, c.ID); err != nil {
			return answer, err
		}
		answer.ETag = etag(record.Revision)
	}
	err = c.withProvider(ctx, func(lease *pool.Lease) error {
		object, err := c.current(ctx, lease.Provider, record, c.ID)
		if err != nil {
			return err
		}
		answer.Status, answer.Tainted = http.StatusOK, object.Tainted
		answer.Body, err = c.Type.Render(c.ID, object.Value, c.sensitive)
		return err
	})
	return answer, err
}

// current reads the object of a record or, with none, imports the one with this ID.
func (c *call) current(ctx context.Context, provider *tofu.Provider, record *records.Record, id string) (object *tofu.Object, err error) {
	if record != nil {
		c.values = append(c.values, record.Object.Value)
		object, err = provider.Read(ctx, record.Object)
	} else if object, err = provider.Import(ctx, c.Type.Name, id); err == nil && !c.Type.Owns(c.Namespace, object.Value) {
		err = tofu.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	c.values = append(c.values, object.Value)
	return object, nil
}

func (c *call) list(ctx context.Context) (Answer, error) {
	if c.Limit < 1 || c.Limit > 1000 {
		return Answer{}, problem.At("limit", "must be from 1 to 1000")
	}
	found, next, err := c.objects.List(ctx, c.After, c.Limit)
	if errors.Is(err, records.ErrCursor) {
		return Answer{}, problem.At("after", "must be the next of an earlier page")
	} else if err != nil {
		return Answer{}, err
	}
	page := struct {
		Items   []json.RawMessage `json:"items"`
		Next    string            `json:"next,omitempty"`
		Tainted []string          `json:"tainted,omitempty"`
	}{Items: make([]json.RawMessage, len(found)), Next: next}
	for i, record := range found {
		if page.Items[i], err = c.Type.Render(record.ID, record.Object.Value, c.sensitive); err != nil {
			return Answer{}, err
		}
		if record.Object.Tainted {
			page.Tainted = append(page.Tainted, record.ID)
		}
	}
	body, err := json.Marshal(page)
	return Answer{Status: http.StatusOK, Body: body}, err
}

func (c *call) readData(ctx context.Context) (Answer, error) {
	answer := Answer{Status: http.StatusOK}
	config, err := c.configure(c.input, model.Prior{})
	if err != nil {
		return answer, err
	}
	err = c.withProvider(ctx, func(lease *pool.Lease) error {
		value, err := lease.Provider.ReadData(ctx, c.Type.Name, config)
		if err == nil {
			answer.Body, err = c.Type.Render("", value, c.sensitive)
		}
		return err
	})
	return answer, err
}

func etag(revision string) string {
	if revision == "" {
		return ""
	}
	return `"` + revision + `"`
}
