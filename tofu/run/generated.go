package run

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// writeGenerated adds [Spec.Generate] to the module, and reads again what that declares.
func (r *Run) writeGenerated() error {
	if len(r.spec.Generate) == 0 {
		return nil
	}
	dir, err := os.OpenRoot(r.moduleDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	parts := []any{r.spec.Module.Digest}
	for _, name := range slices.Sorted(maps.Keys(r.spec.Generate)) {
		text := r.spec.Generate[name]
		_ = dir.Remove(name) // the module's own may be a link, or not be writable
		if err := errors.Join(dir.MkdirAll(path.Dir(name), 0o755), dir.WriteFile(name, []byte(text), 0o755)); err != nil {
			return fmt.Errorf("generate %s: %w", name, err)
		}
		parts = append(parts, name, text)
	}
	below, _ := filepath.Rel(r.layout.top, r.layout.module) // it lies below
	declared, err := module.Inspect(r.dir.path(r.layout.top), filepath.ToSlash(below))
	r.changeModule(func(m *module.Module) {
		if m.Declared = declared; m.Digest != "" {
			m.Digest = disk.HashOf(parts...)
		}
	})
	return err
}
