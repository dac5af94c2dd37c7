package gitremote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

const (
	linkMode      = "120000"
	submoduleMode = "160000"
	maxSubmodules = 100
)

// An Export is what [Remote.Export] did.
type Export struct {
	Commit string
	// Escaping are the links that were left out because they lead outside the repository.
	Escaping []string
}

type exporter struct {
	Export
	tree       *unpack.Tree
	limits     unpack.Limits
	scratch    string
	submodules int
}

type treeEntry struct{ mode, id, name string }

// Export writes the files of a commit, and of its submodules, into the empty
// directory dir. id comes from [Refs.Find]. States and tools' directories are left out.
func (r *Remote) Export(ctx context.Context, id, dir, scratch string, limits unpack.Limits) (Export, error) {
	e := &exporter{limits: limits, scratch: scratch}
	err := unpack.Into(dir, limits, func(tree *unpack.Tree) (err error) {
		e.tree, tree.Skip = tree, filetree.NeverTaken
		e.Commit, err = e.export(ctx, r, id, "")
		return err
	})
	return e.Export, err
}

func (e *exporter) export(ctx context.Context, r *Remote, id, prefix string) (commit string, err error) {
	s, err := r.start(e.scratch)
	if err != nil {
		return "", err
	}
	defer s.close()
	if commit, err = s.fetch(ctx, id, e.limits.ArchiveBytes()); err != nil {
		return "", err
	}
	return commit, e.write(ctx, s, commit, prefix)
}

// write takes a commit, or a tree, that the session has.
func (e *exporter) write(ctx context.Context, s *session, commit, prefix string) error {
	listing, err := s.run(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	var blobs, submodules []treeEntry
	for line := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[0] == submoduleMode {
			submodules = append(submodules, treeEntry{fields[0], fields[2], name})
		} else if len(fields) == 3 {
			blobs = append(blobs, treeEntry{fields[0], fields[2], prefix + name})
		}
	}
	if err := e.writeBlobs(ctx, s, blobs); err != nil || len(submodules) == 0 {
		return err
	}
	addresses := s.submoduleAddresses(ctx, commit)
	for _, entry := range submodules {
		if err := e.exportSubmodule(ctx, s.Remote, addresses[entry.name], entry.id, prefix+entry.name); err != nil {
			return fmt.Errorf("submodule %.100q: %w", prefix+entry.name, err)
		}
	}
	return context.Cause(ctx)
}

func (e *exporter) writeBlobs(ctx context.Context, s *session, blobs []treeEntry) error {
	var ids strings.Builder
	for _, blob := range blobs {
		ids.WriteString(blob.id + "\n")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := s.command(ctx, "cat-file", "--buffer", "--batch=%(objectsize)")
	cmd.Stdin = strings.NewReader(ids.String())
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	output := bufio.NewReaderSize(pipe, 64<<10)
	for _, blob := range blobs {
		if err := e.writeBlob(blob, output); err != nil {
			cause := context.Cause(ctx)
			cancel()
			_ = cmd.Wait()
			return errors.Join(cause, err)
		}
	}
	return cmd.Wait()
}

// writeBlob reads a size, the content and a line break.
func (e *exporter) writeBlob(blob treeEntry, output *bufio.Reader) error {
	line, _ := output.ReadString('\n')
	size, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64)
	if err != nil {
		return fmt.Errorf("git gave no content for %.200q", blob.name)
	}
	content := io.LimitReader(output, size)
	if blob.mode != linkMode {
		err = e.tree.File(blob.name, size, blob.mode == "100755", content)
	} else if target, _ := io.ReadAll(io.LimitReader(content, 1<<16)); unpack.LinkStaysInside(blob.name, string(target)) {
		err = e.tree.Link(blob.name, string(target))
	} else if !filetree.NeverTaken(blob.name) {
		e.Escaping = append(e.Escaping, blob.name)
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, io.MultiReader(content, io.LimitReader(output, 1)))
	return err
}

// submoduleAddresses reads .gitmodules into addresses by path.
func (s *session) submoduleAddresses(ctx context.Context, commit string) map[string]string {
	listing, _ := s.run(ctx, "config", "--no-includes", "--blob", commit+":.gitmodules", "--list", "-z")
	settings := map[string]string{}
	for item := range strings.SplitSeq(listing, "\x00") {
		key, value, _ := strings.Cut(item, "\n")
		settings[key] = value
	}
	addresses := map[string]string{}
	for key, value := range settings {
		if section, ok := strings.CutSuffix(key, ".path"); ok && settings[section+".update"] != "none" {
			addresses[value] = settings[section+".url"]
		}
	}
	return addresses
}

func (e *exporter) exportSubmodule(ctx context.Context, parent *Remote, address, id, name string) error {
	if address == "" {
		return nil
	}
	e.submodules++
	if e.submodules > maxSubmodules {
		return fmt.Errorf("%w: there are more than %d submodules", unpack.ErrTooLarge, maxSubmodules)
	}
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		address = parent.relative(address)
	}
	// What a repository names gets neither this machine's disk nor another host's credentials.
	options := parent.options
	options.Local, options.Secret = parent.scheme == "file", nil
	r, err := Open(address, options)
	if err != nil {
		return err
	}
	if r.scheme == parent.scheme && r.host == parent.host {
		r.options.Secret = parent.options.Secret
	}
	_, err = e.export(ctx, r, id, name+"/")
	return err
}

func (r *Remote) relative(address string) string {
	if u, err := url.Parse(r.URL); err == nil && strings.Contains(r.URL, "://") {
		return u.JoinPath(address).String()
	}
	if host, dir, ok := strings.Cut(r.URL, ":"); ok && r.scheme == "ssh" {
		return host + ":" + path.Join(dir, address)
	}
	return path.Join(r.URL, address)
}
