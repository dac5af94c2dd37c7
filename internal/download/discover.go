package download

import (
	"context"
	"errors"
	"net/url"
)

// Discover asks a host where it offers a service, such as "modules.v1". The URL is nil if it offers none.
func (s Site) Discover(ctx context.Context, host, service string) (*url.URL, error) {
	var services map[string]any
	from, err := s.Decode(ctx, &url.URL{Scheme: "https", Host: host, Path: "/.well-known/terraform.json"}, &services)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	text, _ := services[service].(string)
	if text == "" {
		return nil, nil
	}
	return Link(from, service, text)
}
