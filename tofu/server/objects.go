package server

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (s *Server) addObjectHandlers(handlers map[string]handler) {
	for _, kind := range manifest.Kinds() {
		ref := func(c *call) workspace.Ref {
			if kind == manifest.KindNamespace {
				return workspace.Ref{Kind: kind, Key: manifest.Key{Name: c.r.PathValue("namespace")}}
			}
			return workspace.Ref{Kind: kind, Key: c.key()}
		}
		plural := strings.Replace(kind+"s", "ys", "ies", 1)
		handlers["list"+plural] = func(c *call) error { return s.list(c, kind) }
		if kind != manifest.KindNamespace {
			handlers["listAll"+plural] = handlers["list"+plural]
		}
		handlers["get"+kind] = func(c *call) error { return s.getObject(c, ref(c)) }
		handlers["put"+kind] = func(c *call) error { return s.putObject(c, ref(c)) }
		handlers["delete"+kind] = func(c *call) error { return s.deleteObject(c, ref(c)) }
	}
}

func (s *Server) getObject(c *call, ref workspace.Ref) error {
	// The version is read first: if a write comes between, If-Match fails, as it should.
	version, err := s.engine.Version(c.ctx, ref)
	if err != nil && !errors.Is(err, workspace.ErrNotFound) {
		return err
	}
	set, err := s.engine.Object(c.ctx, ref)
	if err != nil {
		return err
	}
	c.setETag(version)
	return c.result(c.itemsOf(set)[0], nil)
}

func (c *call) setETag(version string) {
	if version != "" {
		c.w.Header().Set("ETag", `"`+version+`"`)
	}
}

// preconditions returns a request's, as [workspace.Bundle] takes them.
func (c *call) preconditions(ref workspace.Ref) (map[workspace.Ref]string, error) {
	// A proxy that compresses makes an ETag weak, and it still names the same version.
	match, absent := strings.TrimPrefix(c.r.Header.Get("If-Match"), "W/"), c.r.Header.Get("If-None-Match") == "*"
	version := strings.Trim(match, `"`)
	switch {
	case match != "" && (absent || version == "" || strings.Contains(version, ",")):
		return nil, invalid("If-Match takes one ETag or *, and does not go with If-None-Match")
	case match != "" || absent:
		return map[workspace.Ref]string{ref: version}, nil
	}
	return nil, nil
}

func (s *Server) putObject(c *call, ref workspace.Ref) (err error) {
	b := &workspace.Bundle{}
	if b.IfMatch, err = c.preconditions(ref); err != nil {
		return err
	}
	err = c.parse(maxManifest, func(data []byte) (err error) {
		b.Set, err = manifest.Parse("body.json", data, manifest.Options{Namespace: ref.Key.Namespace})
		return err
	})
	if err != nil {
		return err
	}
	if !slices.Equal(b.Refs(), []workspace.Ref{ref}) {
		return invalid("the body must be one manifest, that of the %s that the path names", ref.Kind)
	}
	if ref.Kind == manifest.KindWorkspace && !c.flag("dryRun") {
		op, err := s.enqueue(c, workspace.Work{Apply: &workspace.ApplyWork{Bundle: b, ApplyOptions: workspace.ApplyOptions{NoDependents: true}}})
		if err == nil {
			s.tagWritten(c, b)
		}
		return c.accepted(op, err)
	}

	differences, err := s.engine.Compare(c.ctx, b)
	if err != nil {
		return err
	}
	difference, status := differences[0], http.StatusOK
	c.touch(ref, strings.Join(append([]string{string(difference.Action)}, difference.Keys...), " "))
	if c.flag("dryRun") {
		if ref.Kind == manifest.KindSecret { // it confirms a guess of a value
			err = c.audit(access.Succeeded, "dry run:")
		}
		return c.result(difference, err)
	}
	if err := s.engine.Put(c.ctx, b, c.caller()); err != nil {
		return err
	}
	s.tagWritten(c, b)
	if difference.Action == "create" {
		status = http.StatusCreated
	}
	return c.reply(status, difference)
}

// tagWritten gives the ETag of the one object of a bundle that was just stored, unless
// another has written it since.
func (s *Server) tagWritten(c *call, b *workspace.Bundle) {
	version, err := s.engine.Version(c.ctx, b.Refs()[0])
	if err != nil {
		return
	}
	if now, err := s.engine.Compare(c.ctx, &workspace.Bundle{Set: b.Set}); err == nil && now[0].Action == workspace.ActionNone {
		c.setETag(version)
	}
}

func (s *Server) deleteObject(c *call, ref workspace.Ref) error {
	ifMatch, err := c.preconditions(ref)
	if err != nil {
		return err
	}
	// The version is checked after the engine has read what it is to delete.
	c.mayDelete = func(d workspace.Deletion) error {
		if want := ifMatch[ref]; d.Ref == ref && want != "" && want != "*" {
			if version, err := s.engine.Version(c.ctx, ref); err != nil {
				return err
			} else if version != want {
				return problem(http.StatusPreconditionFailed, api.CodePreconditionFailed, "%s has changed since it was read", ref)
			}
		}
		return nil
	}
	work := workspace.Work{Delete: []workspace.Ref{ref}}
	if ref.Kind == manifest.KindWorkspace || c.flag("dryRun") {
		return s.submitDeletion(c, work)
	}
	_, err = s.enqueue(c, work)
	return c.done(err)
}

func (s *Server) getSnapshot(c *call) error {
	has, err := s.engine.HasSnapshot(c.ctx, c.r.PathValue("namespace"), c.r.PathValue("digest"))
	if err == nil && !has {
		return problem(http.StatusNotFound, api.CodeNotFound, "no snapshot with that digest is stored")
	}
	return c.done(err)
}

func (s *Server) putSnapshot(c *call) error {
	if limit := s.engine.Store().MaxSize(); c.r.ContentLength > limit {
		return problem(http.StatusRequestEntityTooLarge, "too_large", "the snapshot is longer than %d MiB", limit>>20)
	}
	return c.done(s.engine.PutSnapshot(c.ctx, c.r.PathValue("namespace"), c.r.PathValue("digest"), c.r.Body))
}
