package install

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the release key
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/go-version"

	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// Releases is the [Options.TofuMirror] that stands for OpenTofu's own releases.
// It lists them; their files are on GitHub.
const Releases = "https://get.opentofu.org/tofu"

const releaseFiles = "https://github.com/opentofu/opentofu/releases/download"

// releaseKey is OpenTofu's public key, E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80,
// which it publishes as https://get.opentofu.org/opentofu.asc.
//
//go:embed opentofu.asc
var releaseKey string

// Tofu returns the path of an OpenTofu binary that meets a constraint, which is read
// as a module's required_version is. Empty allows any release.
//
// It takes the newest such version in the cache, with no request, so a release
// changes nothing until a constraint asks for it. With none there it downloads the
// newest from [Options.TofuMirror], and checks its checksum and their signature.
func (i *Installer) Tofu(ctx context.Context, constraint string) (path string, err error) {
	allowed, err := parseRequiredVersion(constraint)
	if err != nil {
		return "", err
	}
	m, err := i.releaseMirror()
	if err != nil {
		return "", err
	}
	// A key vouches for a release wherever it came from, and for no other key's.
	shelf := fmt.Sprintf("tofu %s %x", platform, sha256.Sum256([]byte(m.key)))
	for _, entry := range i.cache.recall(ctx, shelf, allowed) {
		return tofuIn(entry.Path), nil
	}
	list, err := m.versions(ctx)
	if err != nil {
		return "", fmt.Errorf("listing OpenTofu's releases: %w", err)
	}
	newest := slices.IndexFunc(list, allowed)
	if newest < 0 {
		return "", fmt.Errorf("OpenTofu for %s at %s: %w", platform, download.Shown(m.index), noVersion(constraint, list))
	}
	release := list[newest].String()
	key := shelf + " " + release
	entry, err := i.cache.get(ctx, key, func(e *dircache.Entry, scratch string) error {
		i.o.Logger.Warn("downloading OpenTofu", "version", release, "from", download.Shown(m.files))
		return m.download(ctx, release, e.Path, scratch)
	})
	if err != nil {
		return "", fmt.Errorf("downloading OpenTofu %s: %w", release, err)
	}
	i.cache.remember(shelf, release, key)
	return tofuIn(entry.Path), nil
}

func parseRequiredVersion(constraint string) (func(versions.Version) bool, error) {
	if strings.TrimSpace(constraint) == "" {
		return versions.Released.Has, nil
	}
	wanted, err := version.NewConstraint(constraint)
	if err != nil {
		return nil, fmt.Errorf(`%.200q is not a version constraint such as "~> 1.11"`, constraint)
	}
	return func(v versions.Version) bool {
		parsed, err := version.NewVersion(v.String())
		return err == nil && wanted.Check(parsed)
	}, nil
}

func tofuIn(dir string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(dir, "tofu.exe")
	}
	return filepath.Join(dir, "tofu")
}

// releaseMirror follows the specification of TofuDL's mirrors.
type releaseMirror struct {
	site         download.Site
	index, files *url.URL
	key          string
}

func (i *Installer) releaseMirror() (*releaseMirror, error) {
	if i.o.TofuMirror == "" {
		return nil, errors.New("downloading OpenTofu is switched off")
	}
	base, err := parseBase(i.o.TofuMirror)
	if err != nil {
		return nil, fmt.Errorf("the mirror of OpenTofu: %w", err)
	}
	c, err := i.config()
	if err != nil {
		return nil, err
	}
	m := &releaseMirror{site: i.site(c, base), index: base.JoinPath("api.json"), files: base, key: releaseKey}
	if strings.TrimSuffix(i.o.TofuMirror, "/") == Releases {
		m.files, _ = url.Parse(releaseFiles)
	}
	if i.o.TofuKeyFile != "" {
		key, err := os.ReadFile(i.o.TofuKeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading the key of OpenTofu's releases: %w", err)
		}
		m.key = string(key)
	}
	return m, nil
}

func archiveName(release string) string { return "tofu_" + release + "_" + platform + ".tar.gz" }

// versions lists the releases that have an archive for this platform, newest first.
func (m *releaseMirror) versions(ctx context.Context) (versions.List, error) {
	var index struct {
		Versions []struct {
			ID    string
			Files []string
		}
	}
	if _, err := m.site.Decode(ctx, m.index, &index); err != nil {
		return nil, err
	}
	var ids []string
	for _, release := range index.Versions {
		if slices.Contains(release.Files, archiveName(release.ID)) {
			ids = append(ids, release.ID)
		}
	}
	list := parseVersions(ids)
	if len(list) == 0 {
		return nil, fmt.Errorf("%w: %s lists none for %s", ErrNotFound, download.Shown(m.index), platform)
	}
	return list, nil
}

func (m *releaseMirror) download(ctx context.Context, release, dir, scratch string) error {
	files, sumsName := m.files.JoinPath("v"+release), "tofu_"+release+"_SHA256SUMS"
	document, err := witness(ctx, m.site, files.JoinPath(sumsName))
	if err != nil {
		return err
	}
	signature, err := witness(ctx, m.site, files.JoinPath(sumsName+".gpgsig"))
	if err != nil {
		return err
	}
	if err := checkSignature(document, signature, []string{m.key}); err != nil {
		return err
	}
	// The name holds the version, so an older release cannot pass for this one.
	listed, ok := parseSums(document)[archiveName(release)]
	if !ok {
		return fmt.Errorf("%w: %s does not list %s", ErrUnverified, sumsName, archiveName(release))
	}
	file, err := os.Create(filepath.Join(scratch, "archive"))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := saver(m.site, files.JoinPath(archiveName(release)))(ctx, file); err != nil {
		return err
	}
	zh, _, err := hashArchive(file)
	if err != nil {
		return err
	}
	if err := checkHashes([]string{zh}, []string{listed}, sumsName); err != nil {
		return err
	}
	if err := unpack.Into(dir, packageLimits(), func(t *unpack.Tree) error { return t.Tar(file) }); err != nil {
		return err
	}
	if info, err := os.Stat(tofuIn(dir)); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s holds no %s", archiveName(release), filepath.Base(tofuIn(dir)))
	}
	return os.Chmod(tofuIn(dir), 0o755)
}
