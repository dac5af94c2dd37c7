package filetree

import (
	"bytes"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	maxSniffBytes = 16 << 20
	// maxManifests bounds the search for mentions, which takes time for each.
	maxManifests = 2000
)

var manifestPattern = regexp.MustCompile(`(?m)(^(\x{feff})?|[{,]\s*)["']?apiVersion["']?\s*:\s*["']?(nigari\.dev|tofu\.stackngo\.io)/`)

// WithoutManifests drops nigari's own manifests from files. One that lies
// beside a module may hold a Secret, and editing it does not change the module.
// A manifest stays if the configuration could read it: if that has its name in
// a string, or lists files by pattern.
func WithoutManifests(files []File) []File {
	manifests := map[string]bool{}
	for _, f := range files {
		if len(manifests) < maxManifests && isManifest(f) {
			manifests[f.Name] = true
		}
	}
	for _, f := range files {
		if len(manifests) == 0 {
			return files
		}
		if !IsConfig(path.Base(f.Name)) {
			continue
		}
		text := sniff(f)
		if bytes.Contains(text, []byte("fileset(")) {
			return files
		}
		for name := range manifests {
			if bytes.Contains(text, []byte(path.Base(name)+`"`)) {
				delete(manifests, name)
			}
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return manifests[f.Name] })
}

func isManifest(f File) bool {
	extension := path.Ext(f.Name)
	if extension != ".yaml" && extension != ".yml" && extension != ".json" || IsConfig(path.Base(f.Name)) || strings.HasSuffix(f.Name, ".tfvars.json") {
		return false
	}
	text := sniff(f)
	return (bytes.Contains(text, []byte("nigari.dev/")) || bytes.Contains(text, []byte("tofu.stackngo.io/"))) && manifestPattern.Match(text)
}

// sniff returns nothing for a file that cannot be read; copying it will tell why.
func sniff(f File) []byte {
	if f.Size > maxSniffBytes {
		return nil
	}
	text, _ := os.ReadFile(f.Path)
	return text
}
