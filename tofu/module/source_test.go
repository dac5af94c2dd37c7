package module

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzAGitSourceStaysInItsRepository(f *testing.F) {
	f.Add("git::https://git.example/acme/infra.git//envs/prod?ref=v1.4.0&depth=1")
	f.Add("git::git@git.example:acme/infra.git//../a")
	f.Fuzz(func(t *testing.T, source string) {
		s, err := parseGitSource(Ref{Source: source})
		if err != nil {
			return
		}
		commit := strings.Repeat("a", 40)
		if pinned, err := parseGitSource(Ref{Source: s.at(commit)}); err != nil || !filepath.IsLocal(s.dir) || pinned != (gitSource{address: s.address, dir: s.dir, ref: commit}) {
			t.Errorf("%+v is pinned as %+v: %v", s, pinned, err)
		}
	})
}
