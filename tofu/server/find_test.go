package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// stateWith returns a state that has a security group for each ID, and one whose name is sensitive.
func stateWith(ids ...string) []byte {
	instances := []string{`{"index_key": "hidden", "attributes": {"name": "planted-secret-77"}, "sensitive_attributes": [[{"type": "get_attr", "value": "name"}]]}`}
	for i, id := range ids {
		instances = append(instances, fmt.Sprintf(`{"index_key": %d, "attributes": {"id": %q, "arn": "arn:aws:ec2:eu-west-1:1:security-group/%[2]s", "tags": {"Name": "web"}, "pad": "%0500d"}}`, i, id, 0))
	}
	return fmt.Appendf(nil, `{"version": 4, "terraform_version": "1.9.0", "serial": 9, "lineage": "l", "outputs": {}, "resources": [{"mode": "managed", "type": "aws_security_group",
		"name": "g", "provider": "provider[\"registry.opentofu.org/hashicorp/aws\"]", "instances": [%s]}]}`, strings.Join(instances, ","))
}

func TestAViewerFindsWithinTheirNamespaces(t *testing.T) {
	t.Parallel()
	s, ctx := start(t, setup{}), t.Context()
	for name, ids := range map[string][]string{"shop/a": {"sg-1", "sg-12"}, "shop/b": {"sg-12"}, "rival/c": {"sg-1"}} {
		s.do(s.admin, applying(ws(name, "")))
		s.check(s.admin.Suspend(ctx, key(name), ""))
		s.check(s.admin.PushState(ctx, key(name), stateWith(ids...), true))
	}
	viewer := s.as(auth.Viewer, "shop")
	for _, c := range []struct {
		who  *client.Client
		q    workspace.Query
		want string
	}{
		{viewer, workspace.Query{Text: "sg-1"}, "a sg-1, a sg-12, b sg-12, "},
		{viewer, workspace.Query{Text: "security-group/SG-12"}, "a sg-12, b sg-12, "},
		{viewer, workspace.Query{Text: "web", Workspace: "b"}, "b sg-12, "},
		{viewer, workspace.Query{Contested: true}, "a sg-12, b sg-12, "},
		{s.admin, workspace.Query{Contested: true, Namespace: "rival"}, "c sg-1, a sg-1, "},
		{s.admin, workspace.Query{Text: "planted"}, ""},
	} {
		var got strings.Builder
		for _, r := range must(c.who.Find(ctx, c.q)).Resources {
			fmt.Fprintf(&got, "%s %s, ", r.Workspace.Name, r.ID)
		}
		if got.String() != c.want {
			t.Errorf("%+v finds %q, want %q", c.q, &got, c.want)
		}
	}
	s.refused(errOf(viewer.Find(ctx, workspace.Query{Namespace: "rival"})), client.CodeNamespaceDenied)
	for _, run := range must(viewer.RunsSince(ctx, workspace.RunQuery{All: true})) {
		if run.Workspace.Namespace != "shop" {
			t.Errorf("a stranger's run: %+v", run)
		}
	}

	// A store that has no index yet gets one.
	blobs := must(s.engine.Store().Blobs(ctx, "index/", "", 0))
	for _, blob := range blobs {
		body := must(s.engine.Store().OpenBlob(ctx, blob.Name))
		if text := must(io.ReadAll(body)); strings.Contains(string(text), "planted") {
			t.Errorf("the index holds a secret: %s", text)
		}
		s.check(body.Close())
		s.check(s.engine.Store().DeleteBlob(ctx, blob.Name))
	}
	upgraded := workspace.New(workspace.Options{Store: s.engine.Store()})
	if uses := must(upgraded.Find(ctx, workspace.Query{Provider: "hashicorp/aws"}, workspace.Caller{})).Uses; len(blobs) != 3 || len(uses) != 3 {
		t.Errorf("%d blobs, and the uses %+v", len(blobs), uses)
	}
}

func TestANotificationsAddressMustBeAllowed(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	work := applying(secret("shop/chat", "url: 'https://chat.test/planted-path'"), object("Notification", "shop/n", "spec: {format: slack, urlFrom: {secretRef: {name: chat, key: url}}}"))
	err := errOf(s.admin.Submit(t.Context(), work))
	if text := fmt.Sprint(s.problem(err, client.CodeInvalidManifest).Faults); !strings.Contains(text, "https://chat.test/* to allow.urls") || strings.Contains(text, "planted") {
		t.Error(text)
	}
}

// countedBodies counts the reads of states and other large parts.
type countedBodies struct {
	state.Backend
	reads atomic.Int64
}

func (c *countedBodies) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	if strings.HasPrefix(name, "records/states/") && strings.Contains(name, ",data/") {
		c.reads.Add(1)
	}
	return c.Backend.Open(ctx, name)
}

// BenchmarkFind asks a server about 1,000 Workspaces of 100 resources, in a directory.
func BenchmarkFind(b *testing.B) {
	ctx, memory := b.Context(), state.NewMemory()
	e := workspace.New(workspace.Options{Store: must(state.Open(ctx, memory, state.Options{Create: true})), Executor: new(fakeTofu).scripted()})
	for w := range 1000 {
		var ids []string
		for r := range 99 {
			ids = append(ids, fmt.Sprintf("sg-%04d%02d", w, r))
		}
		if err := e.PushState(ctx, manifest.Key{Namespace: "shop", Name: fmt.Sprint("w", w)}, stateWith(ids...), false, workspace.Caller{}); err != nil {
			b.Fatal(err)
		}
	}
	backend := &countedBodies{Backend: must(filestate.Open(b.TempDir()))}
	if err := state.Copy(ctx, memory, backend.Backend, nil); err != nil {
		b.Fatal(err)
	}
	s := start(b, setup{backend: backend, bare: true})
	find := func(query string) {
		if a := s.raw(adminToken, "GET /api/v1/find?"+query, ""); a.status != http.StatusOK {
			b.Fatal(a.body)
		}
	}
	began := time.Now()
	find("text=x")
	first := time.Since(began)
	for _, query := range []string{"text=sg-050042", "type=aws_*", "contested=true", "provider=aws"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				find(query)
			}
			b.ReportMetric(float64(backend.reads.Load()), "states-read")
			b.ReportMetric(first.Seconds(), "s-for-the-first")
		})
	}
}
