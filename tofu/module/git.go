package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/grant"
	"github.com/nigari-dev/nigari/internal/unpack"
	"github.com/nigari-dev/nigari/oci"
)

// gitSource is git::ADDRESS//DIR?ref=REF.
type gitSource struct{ address, dir, ref string }

// listing is what must be equal for two callers to share a repository's refs.
type listing struct {
	url, credentials string
	all              bool
}

// selection is what must be equal for two callers to share a module's digest.
type selection struct {
	place
	given string
}

func parseGitSource(ref Ref) (gitSource, error) {
	rest, query, _ := strings.Cut(strings.TrimPrefix(ref.Source, "git::"), "?")
	address, dir := splitDir(rest)
	values, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B"))
	if err != nil {
		return gitSource{}, errors.New("its query is malformed")
	}
	for key := range values {
		if key != "ref" && key != "depth" {
			return gitSource{}, fmt.Errorf("unknown argument %.40q; a git source takes ref, and credentials come from a pullSecretRef", key)
		}
	}
	s := gitSource{address: address, dir: cmp.Or(dir, "."), ref: values.Get("ref")}
	switch {
	case !filepath.IsLocal(s.dir):
		return s, fmt.Errorf("the directory %.80q lies outside the repository", s.dir)
	case values.Has("ref") && s.ref == "":
		return s, errors.New("its ref is empty")
	case len(values["ref"]) > 1, s.ref != "" && ref.Tag+ref.Version != "":
		return s, errors.New("give only one of ?ref, tag and version")
	case strings.Contains(s.ref, "//"):
		return s, errors.New("the //directory goes before ?ref")
	}
	if ref.Tag != "" {
		s.ref = "refs/tags/" + ref.Tag
	} else if lower := strings.ToLower(s.ref); gitremote.IsCommit(lower) {
		s.ref = lower
	}
	return s, nil
}

func (s gitSource) at(commit string) string {
	if s.dir == "." {
		return "git::" + s.address + "?ref=" + commit
	}
	return "git::" + s.address + "//" + s.dir + "?ref=" + commit
}

func (f *Fetcher) fetchGit(ctx context.Context, ref Ref) (*Module, func(), error) {
	source, err := parseGitSource(ref)
	if err != nil {
		return nil, nil, err
	}
	o := f.options
	remote, err := gitremote.Open(source.address, gitremote.Options{
		Env: o.GitEnv, UserConfig: o.GitConfig, Local: o.LocalGit, PlainHTTP: o.PlainHTTP, CAFiles: o.CAFiles, Secret: ref.PullSecret,
	})
	if err != nil {
		return nil, nil, err
	}
	request := grant.Request{
		Tenant: ref.Tenant,
		// Tenants share no tree, since access to a repository proves none to its submodules.
		Origin:      fmt.Sprintf("git %q %q", ref.Tenant, remote.URL),
		Credentials: remote.Credentials(),
		Resolve:     func(ctx context.Context) (string, error) { return f.resolveGit(ctx, remote, source.ref, ref.Version) },
		Judge:       judgeGit,
		Fill: func(id string, e *dircache.Entry, scratch string) error {
			export, err := remote.Export(ctx, id, e.Path, scratch, unpack.Limits(o.Limits))
			if err != nil {
				return err
			}
			return e.SetNote("export", strings.Join(append([]string{export.Commit}, export.Escaping...), "\x00"))
		},
	}
	if gitremote.IsCommit(source.ref) {
		request.Pinned = source.ref
	}
	entry, _, err := f.gate.Get(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	note, _ := entry.Note("export")
	export := strings.Split(note, "\x00")
	commit, escaping := export[0], export[1:]
	digest, err := f.digests.Do(ctx, selection{place{entry.Path, source.dir}, fmt.Sprintf("%#v", ref.Given)}, forever, func() (string, error) {
		return ownDigest(entry.Path, source.dir, escaping, o.Limits, ref.Given, follower.collect)
	})
	if err == nil && ref.Digest != "" && ref.Digest != digest {
		if former, _ := ownDigest(entry.Path, source.dir, escaping, o.Limits, Given{}, follower.collectFixed); former == ref.Digest {
			digest = former
		}
	}
	switch {
	case commit == "":
		err = damaged(entry)
	case err == nil && ref.Digest != "" && ref.Digest != digest:
		err = fmt.Errorf("its files at the commit %s have the digest %s, not %s", commit, digest, ref.Digest)
	}
	if err != nil {
		entry.Release()
		return nil, nil, err
	}
	return &Module{Root: entry.Path, Dir: source.dir, Digest: digest, Revision: commit, Pinned: Ref{Source: source.at(commit)}}, entry.Release, nil
}

// resolveGit lists the refs even for a commit, since that proves the right to read the repository.
func (f *Fetcher) resolveGit(ctx context.Context, remote *gitremote.Remote, ref, constraint string) (string, error) {
	if constraint == "" {
		ref = cmp.Or(ref, "HEAD")
	}
	all := ref == "HEAD" || strings.HasPrefix(ref, "refs/") && !strings.HasPrefix(ref, "refs/tags/")
	refs, err := f.refs.Do(ctx, listing{remote.URL, remote.Credentials(), all}, f.options.TagAge, func() (gitremote.Refs, error) {
		return remote.Refs(ctx, all)
	})
	if err != nil {
		return "", err
	}
	if constraint == "" {
		return refs.Find(ref)
	}
	constraints, err := parseConstraint(constraint)
	if err != nil {
		return "", err
	}
	tag, err := highest(refs.Tags(), constraints)
	return refs["refs/tags/"+tag], err
}

func judgeGit(err error) grant.Verdict {
	switch {
	case errors.Is(err, gitremote.ErrDenied):
		return grant.Denied
	case errors.Is(err, gitremote.ErrUnreachable):
		return grant.Unreachable
	}
	return grant.Unclear
}

// ownDigest sums up the part of a repository that a snapshot of dir would
// hold. Ignored files count, since a run sees them.
func ownDigest(root, dir string, escaping []string, limits oci.Limits, given Given, collect func(follower) ([]filetree.File, error)) (string, error) {
	refuseLinks := func(in func(link string) bool) error {
		for _, link := range escaping {
			if in(link) {
				return fmt.Errorf("the link %.200q leads outside the repository", link)
			}
		}
		return nil
	}
	if err := refuseLinks(func(link string) bool { return dir == "." || strings.HasPrefix(link+"/", dir+"/") }); err != nil {
		return "", err
	}
	if err := checkHasConfig(root, dir); err != nil {
		return "", err
	}
	root, err := filetree.Real(root)
	if err != nil {
		return "", err
	}
	list := &filetree.List{Top: root, KeepIgnored: true, Budget: unpack.Budget{Limits: unpack.Limits(limits)}}
	files, err := collect(follower{list, filepath.Join(root, dir), root, given})
	if _, ok := errors.AsType[*filetree.OutsideError](err); ok {
		return "", errors.New("it uses a module or a file outside the repository")
	} else if err != nil {
		return "", err
	}
	if err := refusePointers(files, "nigari does not fetch those, so apply from a checkout or push the module to a registry"); err != nil {
		return "", err
	}
	dirs := map[string]bool{}
	for _, f := range files {
		dirs[path.Dir(f.Name)] = true
	}
	if err := refuseLinks(func(link string) bool { return dirs[path.Dir(link)] && filetree.IsConfig(path.Base(link)) }); err != nil {
		return "", err
	}
	return writeSnapshot(io.Discard, dir, files)
}
