package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/unpack"
)

const (
	// sessionAge bounds how long credentials from a helper are used before it is asked again.
	sessionAge      = 5 * time.Minute
	userCredentials = "the user's own"
)

// repository is one client's view of one repository. go-containerregistry signs
// its requests in. The requests themselves are made here, to bound what is read,
// resume what breaks and follow a registry to storage on a private network.
type repository struct {
	client      *Client
	ref         Reference
	name        name.Repository
	scope       string
	auth        authn.AuthConfig
	credentials string // equal only for equal credentials; empty for none
}

func (c *Client) open(ref Reference, scope string) (*repository, error) {
	if err := ref.validate(); err != nil {
		return nil, err
	}
	auth, err := fromSecret(c.secret, ref)
	if err != nil {
		return nil, err
	}
	r := &repository{client: c, ref: ref, scope: scope, auth: auth}
	if auth != (authn.AuthConfig{}) {
		r.credentials = fmt.Sprintf("%q", []string{auth.Username, auth.Password, auth.IdentityToken, auth.RegistryToken})
	} else if c.options.DockerConfig {
		r.credentials = userCredentials
	}
	var options []name.Option
	if r.plainHTTP() {
		options = append(options, name.Insecure)
	}
	registry, err := name.NewRegistry(ref.Registry, options...)
	r.name = registry.Repo(ref.Repository)
	return r, err
}

func (r *repository) plainHTTP() bool {
	return plainhttp.Loopback(r.ref.Registry) || plainhttp.Listed(r.ref.Registry, r.client.options.PlainHTTP)
}

func (r *repository) limits() unpack.Limits {
	return unpack.Limits(r.client.options.Limits).WithDefaults()
}

func (r *repository) question(about string) question {
	return question{r.ref.repository(), r.credentials, about}
}

// url says https; a session that found the registry on plain HTTP changes that.
func (r *repository) url(path string) string {
	return "https://" + r.name.RegistryStr() + "/v2/" + r.name.RepositoryStr() + "/" + path
}

func (r *repository) session(ctx context.Context) (*http.Client, error) {
	return r.client.sessions.Do(ctx, r.question(r.scope), sessionAge, func() (*http.Client, error) {
		base, err := r.client.transport()
		if err != nil {
			return nil, err
		}
		auth := authn.Anonymous
		if r.credentials == userCredentials {
			if auth, err = authn.Resolve(ctx, authn.DefaultKeychain, r.name); err != nil {
				return nil, fmt.Errorf("reading the Docker configuration: %w", err)
			}
		} else if r.credentials != "" {
			auth = authn.FromConfig(r.auth)
		}
		guarded := guard{next: retrier{base}, registry: r.name.RegistryStr(), plainHTTP: r.client.options.PlainHTTP}
		signed, err := transport.NewWithContext(ctx, r.name.Registry, auth, transport.NewUserAgent(guarded, "nigari"), []string{r.name.Scope(r.scope)})
		if err != nil {
			return nil, r.explain(err)
		}
		return &http.Client{Transport: signed}, nil
	})
}

type request struct {
	method, url string
	header      map[string]string
	body        func() io.Reader // called for each attempt
	size        int64
}

// do returns a response with a status of success, or an error.
func (r *repository) do(ctx context.Context, q request) (*http.Response, error) {
	session, err := r.session(ctx)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, q.method, q.url, nil)
	if err != nil {
		return nil, err
	}
	for key, value := range q.header {
		req.Header.Set(key, value)
	}
	if q.body != nil {
		req.Body, req.ContentLength = io.NopCloser(q.body()), q.size
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(q.body()), nil }
	}
	resp, err := session.Do(req)
	if err == nil {
		if resp.StatusCode/100 == 2 {
			return resp, nil
		}
		defer resp.Body.Close()
		// The status counts even if the body is too long to read.
		err = errors.Join(transport.CheckError(resp), &transport.Error{StatusCode: resp.StatusCode})
	}
	if err = r.explain(err); errors.Is(err, ErrUnauthorized) || errors.Is(err, ErrForbidden) {
		r.client.sessions.Forget(r.question(r.scope))
	}
	return nil, err
}

// header makes a request whose answer has no body that matters.
func (r *repository) header(ctx context.Context, q request) (http.Header, error) {
	resp, err := r.do(ctx, q)
	if err != nil {
		return nil, err
	}
	return resp.Header, resp.Body.Close()
}

// read makes a request and returns an answer of at most limit bytes.
func (r *repository) read(ctx context.Context, q request, limit int64) ([]byte, http.Header, error) {
	resp, err := r.do(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err != nil {
		return nil, nil, r.explain(err)
	}
	if int64(len(data)) > limit {
		return nil, nil, fmt.Errorf("%w: the registry's answer is over %s", ErrTooLarge, unpack.Size(limit))
	}
	return data, resp.Header, nil
}
