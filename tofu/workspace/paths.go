package workspace

import (
	"context"
	"regexp"
	"strings"

	"github.com/nigari-dev/nigari/internal/specvars"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// knownVars is [ModuleRef.Vars].
func (a *assessment) knownVars() map[string]manifest.Value {
	if a.desired == nil {
		return nil
	}
	return specvars.Of(a.spec, a.desired.Files.Vars)
}

// hasSameFiles reports whether a module is what a pin names. The first release counted fewer
// files towards a git module's digest, so one that it recorded is worked out again.
func (v *view) hasSameFiles(ctx context.Context, a *assessment, p *pin, module *Module) bool {
	if p.Digest == module.Digest {
		return true
	}
	if p.Traced || !strings.HasPrefix(p.Pinned.Source, "git::") {
		return false
	}
	former, err := v.module(ctx, a, p.Pinned)
	return err == nil && former.Digest == module.Digest
}

var missingFile = regexp.MustCompile(`(?i)no file exists at|no such file or directory|could not archive missing|unable to find remote state`)

// missingFileWarnings gives the remedy for an error about a file that a snapshot may have left out.
func (a *assessment) missingFileWarnings(err error) []string {
	text := strings.Join(strings.Fields(err.Error()), " ")
	if !a.spec.Module.IsLocal() || !missingFile.MatchString(text) {
		return nil
	}
	return []string{"if your checkout has the file that is missing, name it in module.include"}
}
