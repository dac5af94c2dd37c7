package module

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nigari-dev/nigari/internal/filetree"
)

// A use is a path that a module may read, from the root module's directory.
type use struct {
	path  string // with marks for what is not known
	place string // FILE:LINE
	// function reads it. It is empty for an argument, which need not be a path at all.
	function string
	// silent tells that a missing file is no error.
	silent bool
}

// pathTracer finds the paths that a root module and its local modules use. A module that is called
// more than once is looked at once, with all the values that its calls give it.
type pathTracer struct {
	guesser
	given map[string][]string
	uses  []use
}

// A scope is one module's names.
type scope struct {
	*pathTracer
	dir    string // path.module
	blocks []block
	// values has each local, variable, module call and output under its kind and name.
	values map[[2]string]*lazy
}

// lazy is a value that is guessed when it is first needed.
type lazy struct {
	sources []func() guess
	value   guess
}

// block is a block of either syntax. In JSON, what is nested in it is among its arguments.
type block struct {
	kind, name string
	arguments  map[string]hclsyntax.Expression
	nested     []block
}

// tracePaths takes the configurations by their directories, and the root module's given variables.
func tracePaths(root string, configs map[string]*config, given map[string][]string) []use {
	t := &pathTracer{given: given}
	dirs := slices.Sorted(maps.Keys(configs))
	scopes := map[string]*scope{}
	for _, dir := range dirs {
		fromRoot, _ := filepath.Rel(root, dir) // both are absolute
		scopes[dir] = &scope{pathTracer: t, dir: filepath.ToSlash(fromRoot), blocks: configs[dir].allBlocks(), values: map[[2]string]*lazy{}}
	}
	scopes[root].defineInputs(root, configs[root])
	var rest []func()
	for _, dir := range dirs {
		s := scopes[dir]
		for _, b := range s.blocks {
			var called *scope
			if source, ok := configs[dir].text(configs[dir].calls[b.name].source, nil); ok && b.kind == "module" && isRelative(source) {
				next, _ := filepath.EvalSymlinks(join(dir, source))
				called = scopes[next]
			}
			if !s.defineAll(b, called) {
				rest = append(rest, func() { evaluation{scope: s}.noteArguments(b, "each") })
			}
		}
	}
	for _, note := range rest {
		note()
	}
	for _, dir := range dirs {
		for _, name := range slices.SortedFunc(maps.Keys(scopes[dir].values), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
			scopes[dir].named(name[0], name[1])
		}
	}
	return t.uses
}

func (s *scope) define(kind, name string, source func() guess) {
	key := [2]string{kind, name}
	s.values[key] = cmp.Or(s.values[key], &lazy{})
	s.values[key].sources = append(s.values[key].sources, source)
}

func (s *scope) defineAs(kind, name string, expr hclsyntax.Expression) {
	s.define(kind, name, func() guess { return evaluation{scope: s}.of(expr) })
}

func (s *scope) named(kind, name string) guess {
	l := s.values[[2]string{kind, name}]
	if l == nil {
		return anything
	}
	if sources := l.sources; sources != nil {
		l.sources, l.value = nil, anything // for a value that refers to itself
		guesses := make([]guess, len(sources))
		for i, source := range sources {
			guesses[i] = source()
		}
		l.value = s.either(guesses...)
	}
	return l.value
}

// defineInputs gives the root module's variables what its own files and a Workspace may set.
func (s *scope) defineInputs(dir string, c *config) {
	for name := range c.variables {
		s.define("var", name, func() guess { return s.either(exactly(unknown+name+nameEnd), exactly(s.given[name]...)) })
	}
	for _, file := range ownVariableFiles(dir) {
		for name, expr := range readBlock("", "", file.Body).arguments {
			s.defineAs("var", name, expr)
		}
	}
}

// defineAll defines the names that a block gives, and reports whether it is of a kind that does.
// called is the local module that it calls, if any.
func (s *scope) defineAll(b block, called *scope) bool {
	switch {
	case b.kind == "locals":
		for name, expr := range b.arguments {
			s.defineAs("local", name, expr)
		}
	case b.kind == "variable":
		s.defineAs("var", b.name, b.arguments["default"])
	case b.kind == "output":
		s.defineAs("output", b.name, b.arguments["value"])
	case called != nil:
		s.defineAs("for_each", b.name, b.arguments["for_each"])
		for name, expr := range b.arguments {
			called.define("var", name, func() guess { return evaluation{scope: s}.iterating("each", s.named("for_each", b.name)).of(expr) })
		}
		s.define("module", b.name, called.outputs)
	default:
		return false
	}
	return true
}

func (s *scope) outputs() guess {
	var members []guess
	for _, b := range s.blocks {
		if b.kind == "output" {
			members = append(members, objectOf(exactly(b.name), s.named("output", b.name)))
		}
	}
	return s.either(members...)
}

// noteArguments notes what in a block's arguments could be a path out of the module, be it
// the whole text or a word of a command.
func (e evaluation) noteArguments(b block, iterator string) {
	if over, ok := b.arguments["for_each"]; ok {
		e = e.iterating(iterator, e.of(over))
	}
	for _, name := range slices.Sorted(maps.Keys(b.arguments)) {
		if name == "for_each" || name == "source" && b.kind == "module" {
			continue
		}
		var paths []string
		for _, text := range e.of(b.arguments[name]).texts {
			if climbs(text) && e.affords(len(text)) {
				paths = append(append(paths, text), strings.FieldsFunc(text, endsWord)...)
			} else if text == e.dir || text == "." || text == "./" || text == rootDir {
				paths = append(paths, text)
			}
		}
		if !strings.HasPrefix(name, "source") && name != "base_dir" { // only these take a folder whole
			paths = slices.DeleteFunc(paths, func(text string) bool { return !climbs(text) })
		}
		e.note(b.arguments[name].Range(), guess{texts: paths}, "", false)
	}
	for _, nested := range b.nested {
		e.noteArguments(nested, cmp.Or(iteratorOf(nested), nested.name))
	}
}

func iteratorOf(dynamic block) string {
	if name, ok := dynamic.arguments["iterator"]; ok {
		return hcl.ExprAsKeyword(name)
	}
	return ""
}

func endsWord(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=:,;|&<>()@", r) }

func (s *scope) note(at hcl.Range, paths guess, function string, silent bool) {
	for _, text := range paths.texts {
		place := fmt.Sprintf("%s:%d", filepath.ToSlash(filepath.Join(s.dir, at.Filename)), at.Start.Line)
		s.uses = append(s.uses, use{text, place, function, silent})
	}
}

// allBlocks returns the blocks that can hold a path. One that overrides another stands beside it.
func (c *config) allBlocks() (all []block) {
	for _, file := range c.files {
		for _, b := range blocks(file.Body,
			header("locals"), header("import"), header("variable", "name"), header("output", "name"),
			header("provider", "name"), header("module", "name"), header("check", "name"),
			header("resource", "type", "name"), header("data", "type", "name"), header("ephemeral", "type", "name"),
		) {
			all = append(all, readBlock(b.Type, strings.Join(b.Labels, "."), b.Body))
		}
	}
	return all
}

func readBlock(kind, name string, body hcl.Body) block {
	b := block{kind: kind, name: name, arguments: map[string]hclsyntax.Expression{}}
	attrs, _ := body.JustAttributes() // which complains of nested blocks
	for name, attr := range attrs {
		b.arguments[name] = asNative(attr.Expr)
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, nested := range native.Blocks {
			b.nested = append(b.nested, readBlock(nested.Type, strings.Join(nested.Labels, "."), nested.Body))
		}
	}
	return b
}

// asNative returns an expression of the JSON syntax as one of the native syntax.
func asNative(expr hcl.Expression) hclsyntax.Expression {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return native
	}
	at := expr.Range()
	if elements, faults := hcl.ExprList(expr); !faults.HasErrors() {
		list := &hclsyntax.TupleConsExpr{SrcRange: at}
		for _, element := range elements {
			list.Exprs = append(list.Exprs, asNative(element))
		}
		return list
	}
	if pairs, faults := hcl.ExprMap(expr); !faults.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: asNative(pair.Key), ValueExpr: asNative(pair.Value)})
		}
		return object
	}
	text, _ := literal(expr)
	if len(text) > maxNesting && nestsTooDeep([]byte("<<END-OF-TEXT\n"+text+"\n")) {
		text = ""
	}
	template, _ := hclsyntax.ParseTemplate([]byte(text), at.Filename, at.Start) // OpenTofu reports what is wrong with it
	return template
}

// ownVariableFiles returns the files that OpenTofu loads unasked, as far as they can be read.
func ownVariableFiles(dir string) (files []*hcl.File) {
	for _, name := range filetree.VariableFiles(dir) {
		if file, _, err := parseFile(dir, name); err == nil {
			files = append(files, file)
		}
	}
	return files
}
