// Package terragrunt reads a Terragrunt estate from its files.
//
// It runs nothing. Terragrunt's own `render` would execute run_cmd, decrypt secrets and lose the
// references to outputs, so the files are evaluated here, as far as they can be without those.
package terragrunt

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
)

const (
	unitFile   = "terragrunt.hcl"
	stackFile  = "terragrunt.stack.hcl"
	valuesFile = "terragrunt.values.hcl"
	stackDir   = ".terragrunt-stack"

	// maxNesting bounds stacks in stacks, and files that read files.
	maxNesting = 12
	maxUnits   = 20_000
)

// Options adjust Import.
type Options struct {
	// Env is the environment, in the form of os.Environ. Of a variable that LiteralEnv does not
	// name, only whether it is set is looked at.
	Env, LiteralEnv []string
	// Fetch returns the folder of a remote module. Without it, inputs are not checked against such modules.
	Fetch func(ctx context.Context, source string) (dir string, err error)
}

type reader struct {
	Options
	estate *estate.Estate
	units  map[string]*unit // by folder
	// order holds the units to import, and expanded their stacks.
	order, expanded []*unit
	// mounts leads from the folders that `terragrunt stack generate` would fill to their sources.
	mounts map[string]string
	// stacks holds, by a stack's folder, the folders of its members by name.
	stacks   map[string]map[string]string
	bodies   map[string]*hclsyntax.Body
	modules  map[string]*rootModule
	included map[string]bool
	// secrets holds, for each that was referred to, the command that gives it.
	secrets map[string]string
	// encrypted holds the files that sops would decrypt, by the text of their references.
	encrypted map[string]string
}

// A unit is a folder with a terragrunt.hcl, or a stack's with its own file.
type unit struct {
	dir, file string
	values    cty.Value
	budget    partial.Budget
	// patch is its stack's autoinclude block, which sees the names of that stack.
	patch *hclsyntax.Body
	stack *partial.Scope
	// config is nil if the unit cannot be read, and fault then says why.
	config *config
	fault  *partial.Fault
	// read holds the files that its configuration read.
	read  map[string]bool
	notes []note
}

type note struct {
	at   hcl.Range
	lost bool
	text string
}

// lose notes what the Workspace lacks, and advise what a person should know.
func (u *unit) lose(at hcl.Range, format string, args ...any) {
	u.notes = append(u.notes, note{at, true, fmt.Sprintf(format, args...)})
}

func (u *unit) advise(at hcl.Range, format string, args ...any) {
	u.notes = append(u.notes, note{at, false, fmt.Sprintf(format, args...)})
}

func (u *unit) start() hcl.Range { return hcl.Range{Filename: u.file} }

// Import reads the units and stacks below a folder. What is wrong with one of them is among the
// result's notes, and no error.
func Import(ctx context.Context, dir string, o Options) (*estate.Estate, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &reader{
		Options: o, estate: estate.New(dir), units: map[string]*unit{}, mounts: map[string]string{},
		stacks: map[string]map[string]string{}, bodies: map[string]*hclsyntax.Body{}, modules: map[string]*rootModule{},
		included: map[string]bool{}, secrets: map[string]string{}, encrypted: map[string]string{},
	}
	if err := r.discover(); err != nil {
		return nil, err
	}
	for _, u := range r.order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r.load(u)
	}
	// An older estate calls its root file terragrunt.hcl too.
	r.order = slices.DeleteFunc(r.order, func(u *unit) bool { return r.included[u.file] && len(estate.ModuleFiles(u.dir)) == 0 })
	if len(r.order)+len(r.expanded) == 0 {
		return nil, fmt.Errorf("there is no %s or %s below %s; for plain root modules, use `nigari init`", unitFile, stackFile, dir)
	}
	for _, u := range r.order {
		r.estate.Name(u.dir) // so that the order of references decides no name
	}
	for _, u := range r.order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r.convert(ctx, u)
		r.report(r.estate.Name(u.dir), u)
	}
	for _, stack := range r.expanded {
		r.report("", stack)
	}
	return r.estate, nil
}

func (r *reader) report(name string, u *unit) {
	for _, n := range u.notes {
		n.at.Filename = r.onDisk(n.at.Filename)
		r.estate.Note(name, n.at, n.lost, n.text)
	}
}

func (r *reader) discover() error {
	var units, stacks []string
	err := filepath.WalkDir(r.estate.Dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch path = filepath.Clean(path); {
		case err != nil:
			return err
		case entry.IsDir() && path != r.estate.Dir && slices.Contains([]string{".git", ".nigari", ".terraform", ".terragrunt-cache", stackDir}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
		case entry.Name() == unitFile, entry.Name() == unitFile+".json":
			units = append(units, path)
		case entry.Name() == stackFile:
			stacks = append(stacks, filepath.Dir(path))
		}
		return nil
	})
	// What a stack copies is a template, and no unit. A first pass finds those.
	for _, dir := range stacks {
		r.expand(dir, r.valuesIn(dir), 0)
	}
	var templates []string
	for _, source := range r.mounts {
		templates = append(templates, source)
	}
	isTemplate := func(dir string) bool { return slices.Contains(templates, dir) }
	r.order, r.expanded = nil, nil
	clear(r.units)
	clear(r.mounts)
	for _, dir := range slices.DeleteFunc(stacks, isTemplate) {
		r.expand(dir, r.valuesIn(dir), 0)
	}
	for _, file := range units {
		if dir := filepath.Dir(file); !isTemplate(dir) {
			r.add(&unit{dir: dir, file: file, values: r.valuesIn(dir)})
		}
	}
	return err
}

func (r *reader) add(u *unit) {
	if r.units[u.dir] == nil {
		r.units[u.dir], r.order = u, append(r.order, u)
	}
}

func (r *reader) valuesIn(dir string) cty.Value {
	file := filepath.Join(dir, valuesFile)
	if !estate.IsFile(file) {
		return cty.EmptyObjectVal
	}
	return r.readVariables(hcl.Range{Filename: file}, file, &partial.Budget{})
}

// expand adds the units of a stack as if it had been generated.
func (r *reader) expand(dir string, values cty.Value, depth int) {
	stack := &unit{dir: dir, file: filepath.Join(dir, stackFile), values: values, read: map[string]bool{}}
	r.expanded = append(r.expanded, stack)
	c, fault := r.read(stack, stack.file, 0)
	if fault != nil {
		stack.lose(fault.At, "the stack cannot be read: %s", fault.Text)
		return
	}
	r.stacks[dir] = map[string]string{}
	target := func(b *block) string {
		if stack.text(b, "no_dot_terragrunt_stack") == "true" {
			return filepath.Join(dir, stack.text(b, "path"))
		}
		return filepath.Join(dir, stackDir, stack.text(b, "path"))
	}
	for _, kind := range []string{"unit", "stack"} {
		members := partial.Fields{}
		for _, b := range c.all(kind) {
			members[b.name] = partial.Fields{"path": partial.Once(b.at, func() cty.Value { return slashed(target(b)) })}.Value
		}
		c.scope.Names[kind] = members.Value()
	}
	for _, b := range c.blocks {
		if b.kind != "unit" && b.kind != "stack" {
			if b.kind != "" {
				stack.lose(b.at, "a stack's %s block is not read; write its effect into the manifests", b.kind)
			}
			continue
		}
		source, path := stack.text(b, "source"), stack.text(b, "path")
		if source == "" || !filepath.IsLocal(path) || depth == maxNesting || len(r.mounts) >= maxUnits {
			stack.lose(b.at, "the %s %q is left out: it needs a source and a path within the stack, and stacks must not nest without end", b.kind, b.name)
			continue
		}
		target := target(b)
		r.stacks[dir][b.name] = target
		if folder := r.folder(source, dir, r.onDisk(dir)); folder != "" {
			r.mounts[target] = folder
		} else if !isDir(target) {
			stack.lose(b.at, "the source of the %s %q is not on this machine; run `terragrunt stack generate`, and import again", b.kind, b.name)
			continue
		}
		given := b.value("values")
		if given.IsNull() {
			given = cty.EmptyObjectVal
		}
		if b.kind == "stack" {
			r.expand(target, given, depth+1)
		} else {
			r.add(&unit{dir: target, file: filepath.Join(target, unitFile), values: given, patch: b.patch, stack: c.scope})
		}
	}
}

// folder returns the folder that a source names from the first of the bases that has it, or "".
func (r *reader) folder(source string, bases ...string) string {
	for _, base := range bases {
		if folder := r.onDisk(from(base, strings.TrimPrefix(source, "file://"))); isDir(folder) {
			return folder
		}
	}
	return ""
}

// onDisk returns where a path lies, which may be in a stack that is not generated.
func (r *reader) onDisk(path string) string {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if source, ok := r.mounts[dir]; ok {
			mounted := filepath.Join(source, strings.TrimPrefix(path, dir))
			if _, err := os.Stat(mounted); err == nil {
				return mounted
			}
		}
	}
	return path
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *reader) load(u *unit) {
	u.read = map[string]bool{}
	u.config, u.fault = r.read(u, u.file, 0)
}

// unitAt returns the unit in a folder, which may be outside the estate, or nil.
func (r *reader) unitAt(dir string) *unit {
	if file := filepath.Join(dir, unitFile); r.units[dir] == nil && estate.IsFile(file) {
		r.units[dir] = &unit{dir: dir, file: file, values: r.valuesIn(dir)}
		r.load(r.units[dir])
	}
	return r.units[dir]
}
