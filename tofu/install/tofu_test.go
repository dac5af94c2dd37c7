package install_test

import (
	"archive/tar"
	"net/http"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

func tofuArchive(t *testing.T, version string, more ...tar.Header) []byte {
	return testtree.Files{"tofu": program(version), "tofu.exe": program(version), "LICENSE": "MPL"}.TarGzip(t, more...)
}

func releaseOptions(t *testing.T, s *testrelease.Site) install.Options {
	o := options(t, "", s)
	o.TofuMirror, o.TofuKeyFile = s.URL, s.KeyFile
	return o
}

func wantTofu(t *testing.T, o install.Options, constraint, version string) {
	t.Helper()
	path, err := open(t, o).Tofu(t.Context(), constraint)
	if err != nil {
		t.Fatal(err)
	}
	wantProgram(t, path, version)
}

func TestTofuIsTheNewestThatMeetsTheConstraint(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	for _, version := range []string{"1.9.4", "1.11.0", "1.11.10", "1.11.2", "1.12.0-rc1"} {
		s.Tofu(version, tofuArchive(t, version))
	}
	for constraint, version := range map[string]string{"": "1.11.10", "~> 1.9": "1.11.10", "~> 1.9.0": "1.9.4", "1.11.2": "1.11.2", "1.12.0-rc1": "1.12.0-rc1"} {
		wantTofu(t, releaseOptions(t, s), constraint, version)
	}
	_, err := open(t, releaseOptions(t, s)).Tofu(t.Context(), ">= 1.12")
	wantError(t, err, install.ErrNotFound, "the newest are 1.12.0-rc1, 1.11.10, 1.11.2")
	_, err = open(t, releaseOptions(t, s)).Tofu(t.Context(), "newest")
	wantError(t, err, nil, "not a version constraint")
}

func TestCachedTofuIsKeptUntilTheConstraintMoves(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	o := releaseOptions(t, s)
	s.Tofu("1.11.0", tofuArchive(t, "1.11.0"))
	wantTofu(t, o, "~> 1.11", "1.11.0")
	s.Tofu("1.11.1", tofuArchive(t, "1.11.1"))
	before := s.Count("")
	wantTofu(t, o, "~> 1.11", "1.11.0")
	if n := s.Count("") - before; n > 0 {
		t.Errorf("%d requests for a cached binary", n)
	}
	wantTofu(t, o, ">= 1.11.1", "1.11.1")

	o.TofuKeyFile = "" // What one key vouched for does not pass for OpenTofu's own.
	_, err := open(t, o).Tofu(t.Context(), "")
	wantError(t, err, install.ErrUnverified, "E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80")
}

func TestTofuThatCannotBeTrustedIsRefused(t *testing.T) {
	t.Parallel()
	good := tofuArchive(t, "1.11.0")
	for name, c := range map[string]struct {
		spoil func(s *testrelease.Site, archive, sums string)
		kind  error
	}{
		"truncated":    {func(s *testrelease.Site, archive, _ string) { s.Put(archive, good[:len(good)-9]) }, install.ErrUnverified},
		"no signature": {func(s *testrelease.Site, _, sums string) { s.Put(sums+".gpgsig", nil) }, install.ErrUnverified},
		"another key": {func(s *testrelease.Site, _, sums string) {
			s.Put(sums+".gpgsig", testrelease.NewKey(t).Sign(s.File(sums)))
		}, install.ErrUnverified},
		"an older release": {func(s *testrelease.Site, archive, sums string) {
			oldArchive, oldSums := s.Tofu("1.6.0", tofuArchive(t, "1.6.0"))
			s.Put(archive, s.File(oldArchive))
			s.Put(sums, s.File(oldSums))
			s.Put(sums+".gpgsig", s.File(oldSums+".gpgsig"))
		}, install.ErrUnverified},
		"a path that climbs": {func(s *testrelease.Site, _, _ string) {
			s.Tofu("1.11.0", tofuArchive(t, "1.11.0", tar.Header{Name: "../escaped", Typeflag: tar.TypeReg}))
		}, install.ErrUnsafe},
		"no binary": {func(s *testrelease.Site, _, _ string) { s.Tofu("1.11.0", testtree.Files{"LICENSE": ""}.TarGzip(t)) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := testrelease.Start(t)
			archive, sums := s.Tofu("1.11.0", good)
			c.spoil(s, archive, sums)
			o := releaseOptions(t, s)
			_, err := open(t, o).Tofu(t.Context(), "")
			wantError(t, err, c.kind, "downloading OpenTofu 1.11.0")
			wantEmptyCache(t, o)
		})
	}
}

func TestOpenTofusOwnReleasesAreUsedOnlyIfAskedFor(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	s.Tofu("1.11.0", tofuArchive(t, "1.11.0"))
	o := options(t, "")
	o.TofuKeyFile, o.Transport = s.KeyFile, hosts{
		"get.opentofu.org": http.StripPrefix("/tofu", s),
		"github.com":       http.StripPrefix("/opentofu/opentofu/releases/download", s),
	}
	_, err := open(t, o).Tofu(t.Context(), "")
	wantError(t, err, nil, "switched off")
	if n := s.Count(""); n > 0 {
		t.Errorf("%d requests", n)
	}
	o.TofuMirror = install.Releases
	wantTofu(t, o, "", "1.11.0")
}
