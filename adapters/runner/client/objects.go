package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Objects reads and writes the objects of one kind. The key of a Namespace has only a Name.
type Objects[T any] struct {
	client *Client
	kind   string
	// header returns an object's apiVersion, kind and key.
	header func(*T) (apiVersion, kind *string, key manifest.Key)
}

// Workspaces come with their status. A Put runs one, and a Delete follows its deletionPolicy.
func (c *Client) Workspaces() Objects[manifest.Workspace] {
	return Objects[manifest.Workspace]{c, manifest.KindWorkspace, func(o *manifest.Workspace) (*string, *string, manifest.Key) {
		return &o.APIVersion, &o.Kind, o.Metadata.Key()
	}}
}

// Providers returns the Providers.
func (c *Client) Providers() Objects[manifest.Provider] {
	return Objects[manifest.Provider]{c, manifest.KindProvider, func(o *manifest.Provider) (*string, *string, manifest.Key) {
		return &o.APIVersion, &o.Kind, o.Metadata.Key()
	}}
}

// Secrets come with their keys and never their values. A dry run of Put compares those.
func (c *Client) Secrets() Objects[manifest.Secret] {
	return Objects[manifest.Secret]{c, manifest.KindSecret, func(o *manifest.Secret) (*string, *string, manifest.Key) {
		return &o.APIVersion, &o.Kind, o.Metadata.Key()
	}}
}

// RemoteStates returns the RemoteStates.
func (c *Client) RemoteStates() Objects[manifest.RemoteState] {
	return Objects[manifest.RemoteState]{c, manifest.KindRemoteState, func(o *manifest.RemoteState) (*string, *string, manifest.Key) {
		return &o.APIVersion, &o.Kind, o.Metadata.Key()
	}}
}

// Notifications returns the Notification objects.
func (c *Client) Notifications() Objects[manifest.Notification] {
	return Objects[manifest.Notification]{c, manifest.KindNotification, func(o *manifest.Notification) (*string, *string, manifest.Key) {
		return &o.APIVersion, &o.Kind, o.Metadata.Key()
	}}
}

// Repositories returns the Repository objects.
func (c *Client) Repositories() Objects[manifest.Repository] {
	return Objects[manifest.Repository]{c, manifest.KindRepository, func(o *manifest.Repository) (*string, *string, manifest.Key) {
		return &o.APIVersion, &o.Kind, o.Metadata.Key()
	}}
}

// Namespaces returns the Namespace objects.
func (c *Client) Namespaces() Objects[manifest.Namespace] {
	return Objects[manifest.Namespace]{c, manifest.KindNamespace, func(o *manifest.Namespace) (*string, *string, manifest.Key) {
		return &o.APIVersion, &o.Kind, o.Metadata.Key()
	}}
}

// segment escapes a name. One that a URL's path would swallow becomes one that the server refuses.
func segment(name string) string {
	if strings.Trim(name, ".") == "" {
		name = "'" + name + "'"
	}
	return "/" + url.PathEscape(name)
}

func (o Objects[T]) plural() string { return "/" + manifest.Plural(o.kind) }

func (o Objects[T]) path(key manifest.Key) string {
	if o.kind == manifest.KindNamespace {
		return "/namespaces" + segment(key.Name)
	}
	return "/namespaces" + segment(key.Namespace) + o.plural() + segment(key.Name)
}

func (c *Client) at(key manifest.Key) string { return c.Workspaces().path(key) }

// Get returns an object and its ETag.
func (o Objects[T]) Get(ctx context.Context, key manifest.Key) (object *T, etag string, err error) {
	err = o.client.do(ctx, request{path: o.path(key)}, func(answer *http.Response) error {
		object, etag = new(T), answer.Header.Get("ETag")
		return decode(answer.Body, object)
	})
	if err != nil {
		return nil, "", err
	}
	return object, etag, nil
}

// List returns all that match, in one namespace or, with none, in all that the caller reaches.
func (o Objects[T]) List(ctx context.Context, namespace string, selector manifest.Selector) ([]*T, error) {
	path, query := o.plural(), url.Values{}
	if namespace != "" && o.kind != manifest.KindNamespace {
		path = "/namespaces" + segment(namespace) + path
	}
	if !selector.Empty() {
		query.Set("selector", selector.String())
	}
	objects, err := list[*T](ctx, o.client, path, query, 0)
	return slices.DeleteFunc(objects, isNil), err
}

// List is [Objects.List] for a kind that is given by its name.
func (c *Client) List(ctx context.Context, kind, namespace string, selector manifest.Selector) (*manifest.Set, error) {
	if manifest.New(kind) == nil {
		return nil, fmt.Errorf("there is no kind %q", kind)
	}
	items, err := Objects[json.RawMessage]{client: c, kind: kind}.List(ctx, namespace, selector)
	set := &manifest.Set{}
	for _, item := range items {
		o := manifest.New(kind)
		err = cmp.Or(err, json.Unmarshal(*item, o))
		set.Add(o)
	}
	return set, err
}

// WriteOptions qualify a Put or a Delete. A precondition that fails is [CodePreconditionFailed].
type WriteOptions struct {
	// IfMatch is the ETag that the stored object must have, or "*" for any.
	IfMatch string
	// IfAbsent refuses to replace an object.
	IfAbsent bool
	// DryRun checks, and changes nothing.
	DryRun bool
}

func (w WriteOptions) request(method, path string) request {
	r := request{method: method, path: path, header: http.Header{}}
	if w.IfMatch != "" {
		r.header.Set("If-Match", w.IfMatch)
	}
	if w.IfAbsent {
		r.header.Set("If-None-Match", "*")
	}
	if w.DryRun {
		r.query = url.Values{"dryRun": {"true"}}
	}
	return r
}

// Written is what a Put did.
type Written struct {
	// Difference says what changed, or would. It is zero where there is an Operation.
	Difference workspace.Difference
	// ETag is empty for a dry run, and if another has written the object since.
	ETag string
	// Operation is a Workspace's run, for [Client.Wait].
	Operation *workspace.Operation
}

// Put stores an object, whose apiVersion and kind may be empty. A Workspace's local module
// must have been given to [Client.PutSnapshot].
func (o Objects[T]) Put(ctx context.Context, object *T, w WriteOptions) (written Written, err error) {
	complete := *object
	apiVersion, kind, key := o.header(&complete)
	*kind = cmp.Or(*kind, o.kind)
	if o.kind == manifest.KindSecret {
		*apiVersion = cmp.Or(*apiVersion, manifest.SecretAPIVersion)
	}
	*apiVersion = cmp.Or(*apiVersion, manifest.APIVersion)
	r := w.request(http.MethodPut, o.path(key))
	r.json = &complete
	err = o.client.do(ctx, r, func(answer *http.Response) error {
		written.ETag = answer.Header.Get("ETag")
		if answer.StatusCode != http.StatusAccepted {
			return decode(answer.Body, &written.Difference)
		}
		written.Operation = &workspace.Operation{}
		return decode(answer.Body, written.Operation)
	})
	return written, err
}

// Delete returns an operation for [Client.Wait] if the object is a Workspace, and else nil.
func (o Objects[T]) Delete(ctx context.Context, key manifest.Key, w WriteOptions) (op *workspace.Operation, err error) {
	err = o.client.do(ctx, w.request(http.MethodDelete, o.path(key)), func(answer *http.Response) error {
		if answer.StatusCode != http.StatusAccepted {
			return nil
		}
		op = &workspace.Operation{}
		return decode(answer.Body, op)
	})
	return op, err
}

// Graph returns the Workspaces that the caller reaches, each depending on its parents.
func (c *Client) Graph(ctx context.Context) (*dag.Graph[manifest.Key], error) {
	answer, err := fetch[api.Graph](ctx, c, request{path: "/graph"})
	if err != nil {
		return nil, fmt.Errorf("reading the graph: %w", err)
	}
	graph := &dag.Graph[manifest.Key]{}
	for _, node := range answer.Nodes {
		graph.Add(node.Key, node.Parents...)
	}
	return graph, nil
}
