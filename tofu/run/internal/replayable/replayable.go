// Package replayable finds what can change a configuration's plan without passing through a provider.
//
// In OpenTofu's source that is: the functions of internal/lang that read files, the home folder, the
// working directory or the plan's time; path.cwd; and terraform_remote_state, of its built-in provider.
// Only what is known to be safe is allowed, so a new function or block is refused until it is listed here.
package replayable

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
)

var (
	safeBlocks = strings.Fields("terraform provider variable locals output module resource data moved import removed check //")
	// safeFunctions depend on their arguments alone. timestamp, uuid and bcrypt are unknown in every plan.
	safeFunctions = strings.Fields(`abs alltrue anytrue base64decode base64encode base64gunzip base64gzip base64sha256
		base64sha512 basename bcrypt can ceil chomp chunklist cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets coalesce
		coalescelist compact concat contains csvdecode dirname distinct element endswith ephemeralasnull flatten floor format
		formatdate formatlist indent index issensitive join jsondecode jsonencode keys length log lookup lower matchkeys max
		md5 merge min nonsensitive one parseint pow range regex regexall replace reverse rsadecrypt sensitive setintersection
		setproduct setsubtract setunion sha1 sha256 sha512 signum slice sort split startswith strcontains strrev substr sum
		textdecodebase64 textencodebase64 timeadd timecmp timestamp title tobool tolist tomap tonumber toset tostring transpose
		trim trimprefix trimspace trimsuffix try upper urldecode urlencode uuid uuidv5 values yamldecode yamlencode zipmap
		list map set object tuple optional`)  // the last are types
	// fileFunctions read the file or folder that their first argument names.
	fileFunctions = strings.Fields(`file fileexists fileset filebase64 filebase64sha256 filebase64sha512 filemd5 filesha1
		filesha256 filesha512 templatefile`)
)

// Inspect reads the root module and those that init's record lists. It returns the paths in the tree that
// their functions read, or else an error that says why a replay could miss a change.
func Inspect(tree *os.Root, rootDir string, record []byte) (reads []string, err error) {
	names, err := initcache.ConfigFiles(tree, rootDir, record)
	if err != nil {
		return nil, err
	}
	in := inspection{tree: tree, rootDir: rootDir, reads: map[string]bool{}}
	for _, name := range names {
		in.dir = path.Dir(name)
		in.file(name)
	}
	return slices.Sorted(maps.Keys(in.reads)), in.refusal
}

type inspection struct {
	tree *os.Root
	// dir is that of the module in hand, from rootDir.
	rootDir, dir string
	reads        map[string]bool
	inTemplate   bool
	refusal      error // the first
}

func (in *inspection) refuse(at hcl.Range, format string, args ...any) {
	if in.refusal != nil {
		return
	}
	place := at.Filename
	if at.Start.Line > 0 && !strings.HasSuffix(place, ".json") {
		place += fmt.Sprint(":", at.Start.Line)
	}
	in.refusal = fmt.Errorf("%s %s", place, fmt.Sprintf(format, args...))
}

func (in *inspection) read(name string) ([]byte, error) {
	return disk.ReadFile(in.tree.OpenFile, path.Join(in.rootDir, name), disk.MaxRecord)
}

func (in *inspection) file(name string) {
	whole := hcl.Range{Filename: name}
	text, err := in.read(name)
	if err != nil {
		in.refuse(whole, "cannot be read within the module's files")
		return
	}
	if strings.HasSuffix(name, ".json") {
		in.jsonFile(whole, text)
		return
	}
	file, diagnostics := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		in.refuse(whole, "cannot be parsed")
		return
	}
	body := file.Body.(*hclsyntax.Body)
	for _, b := range body.Blocks {
		in.block(b.TypeRange, b.Type)
		for _, inner := range append([]*hclsyntax.Block{b}, b.Body.Blocks...) { // a check has its own
			if inner.Type == "data" && len(inner.Labels) > 0 {
				in.dataSource(inner.TypeRange, inner.Labels[0])
			}
		}
		in.expressions(b)
	}
}

// jsonFile takes every key and string for a template, and for the type of a data source.
func (in *inspection) jsonFile(whole hcl.Range, text []byte) {
	var blocks map[string]json.RawMessage
	if json.Unmarshal(text, &blocks) != nil {
		in.refuse(whole, "cannot be parsed")
	}
	for kind := range blocks {
		in.block(whole, kind)
	}
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		word, _ := token.(string)
		if word == "terraform_remote_state" {
			in.dataSource(whole, word)
		}
		if template, diagnostics := hclsyntax.ParseTemplate([]byte(word), whole.Filename, hcl.InitialPos); !diagnostics.HasErrors() {
			in.expressions(template)
		}
	}
}

func (in *inspection) block(at hcl.Range, kind string) {
	if !slices.Contains(safeBlocks, kind) {
		in.refuse(at, "has a block of the type %s", kind)
	}
}

func (in *inspection) dataSource(at hcl.Range, kind string) {
	if strings.HasPrefix(kind, "terraform_") {
		in.refuse(at, "reads %s", kind)
	}
}

func (in *inspection) expressions(top hclsyntax.Node) {
	_ = hclsyntax.VisitAll(top, func(node hclsyntax.Node) hcl.Diagnostics { // this reports none
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			in.call(node)
		case *hclsyntax.ScopeTraversalExpr:
			if t := node.Traversal; t.RootName() == "path" && len(t) > 1 && isCwd(t[1]) {
				in.refuse(node.Range(), "uses path.cwd")
			}
		}
		return nil
	})
}

func isCwd(step hcl.Traverser) bool {
	attribute, ok := step.(hcl.TraverseAttr)
	return !ok || attribute.Name == "cwd"
}

func (in *inspection) call(call *hclsyntax.FunctionCallExpr) {
	name := strings.TrimPrefix(call.Name, "core::")
	if slices.Contains(safeFunctions, name) || strings.HasPrefix(name, "provider::") {
		return
	}
	if !slices.Contains(fileFunctions, name) || len(call.Args) == 0 || call.ExpandFinal || in.inTemplate {
		in.refuse(call.NameRange, "calls %s", name)
		return
	}
	file, ok := in.constant(call.Args[0])
	if ok && name == "fileset" && len(call.Args) > 1 {
		_, ok = in.constant(call.Args[1]) // a pattern can lead upwards too
	}
	if !ok {
		in.refuse(call.NameRange, "calls %s with a path that is not a constant one within the module's files", name)
		return
	}
	in.reads[path.Join(in.rootDir, file)] = true
	if name != "templatefile" {
		return
	}
	text, err := in.read(file)
	template, diagnostics := hclsyntax.ParseTemplate(text, file, hcl.InitialPos)
	if err != nil || diagnostics.HasErrors() {
		in.refuse(call.NameRange, "calls templatefile with a file that is no template")
		return
	}
	in.inTemplate = true
	in.expressions(template)
	in.inTemplate = false
}

// constant returns the relative path that an expression always gives. It may lead upwards only as
// path.module does.
func (in *inspection) constant(e hcl.Expression) (string, bool) {
	with := func(module string) (string, bool) {
		v, diagnostics := e.Value(&hcl.EvalContext{Variables: map[string]cty.Value{
			"path": cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(module), "root": cty.StringVal(".")}),
		}})
		if diagnostics.HasErrors() || v.Type() != cty.String || v.IsNull() {
			return "", false
		}
		return v.AsString(), true
	}
	own, _ := with(".")
	file, ok := with(in.dir)
	return path.Clean(file), ok && !strings.Contains(own, "..") && !strings.ContainsAny(own, `~\:`) && !path.IsAbs(file)
}
