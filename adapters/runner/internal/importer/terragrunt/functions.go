package terragrunt

import (
	"cmp"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
	"github.com/nigari-dev/nigari/internal/environ"
)

// functions are Terragrunt's own and those of OpenTofu's that read files, as one file sees them.
type functions struct {
	*reading
	file string
	in   *include
}

func stringList(items ...string) cty.Value {
	if len(items) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	values := make([]cty.Value, len(items))
	for i, item := range items {
		values[i] = cty.StringVal(item)
	}
	return cty.ListVal(values)
}

func slashed(path string) cty.Value { return cty.StringVal(filepath.ToSlash(path)) }

// identities are the functions that ask AWS, with the variable that stands in for each and its command.
var identities = map[string][2]string{
	"get_aws_account_id":              {"AWS_ACCOUNT_ID", "aws sts get-caller-identity --query Account --output text"},
	"get_aws_caller_identity_arn":     {"AWS_CALLER_ARN", "aws sts get-caller-identity --query Arn --output text"},
	"get_aws_caller_identity_user_id": {"AWS_CALLER_USER_ID", "aws sts get-caller-identity --query UserId --output text"},
	"get_aws_account_alias":           {"AWS_ACCOUNT_ALIAS", "aws iam list-account-aliases --query 'AccountAliases[0]' --output text"},
}

func (f functions) call(at hcl.Range, name string, args []cty.Value) (cty.Value, bool) {
	if identity, ok := identities[name]; ok {
		return f.secret(at, identity[0], identity[1]), true
	}
	switch name {
	case "get_terragrunt_dir":
		return slashed(f.dir), true
	case "get_original_terragrunt_dir":
		return slashed(f.unit.dir), true
	case "get_parent_terragrunt_dir":
		return slashed(f.includeDir(args)), true
	case "path_relative_to_include":
		return cty.StringVal(estate.Relative(f.includeDir(args), f.dir)), true
	case "path_relative_from_include":
		return cty.StringVal(estate.Relative(f.dir, f.includeDir(args))), true
	case "get_repo_root", "get_path_from_repo_root", "get_path_to_repo_root":
		return f.repository(at, name), true
	case "get_working_dir":
		f.unit.advise(at, "get_working_dir() became \".\", since each run has a folder of its own")
		return cty.StringVal("."), true
	case "get_platform":
		return cty.StringVal(runtime.GOOS), true
	case "get_terragrunt_source_cli_flag":
		return cty.StringVal(""), true
	case "get_terraform_commands_that_need_vars", "get_terraform_commands_that_need_locking",
		"get_terraform_commands_that_need_input", "get_terraform_commands_that_need_parallelism":
		return stringList("apply", "destroy", "plan"), true // the others do not bear on a Workspace
	case "get_default_retryable_errors":
		f.unit.advise(at, "Terragrunt's default retryable errors became a short list of network errors; check retry.on")
		return stringList("(?i)timeout|timed out", "(?i)connection (reset|closed)", "Too Many Requests"), true
	case "get_terraform_command", "get_terraform_cli_args":
		return partial.Refuse(at, "a Workspace is the same for every command, so %s() has no equivalent; write the value for apply", name), true
	case "get_env":
		return f.getEnv(at, args), true
	case "run_cmd":
		return f.runCmd(at, args), true
	case "yamldecode", "jsondecode":
		return f.decodeSops(at, args)
	case "mark_as_read":
		return append(args, cty.StringVal(""))[0], true
	case "find_in_parent_folders":
		return f.withPath(at, name, append(args, cty.StringVal(unitFile))[:max(len(args), 1)]), true
	case "read_terragrunt_config", "read_tfvars_file", "sops_decrypt_file", "file", "filebase64", "fileexists", "fileset",
		"filemd5", "filesha1", "filesha256", "templatefile", "abspath", "pathexpand":
		return f.withPath(at, name, args), true
	}
	return cty.NilVal, false
}

func (f functions) includeDir(args []cty.Value) string {
	if f.in != nil {
		return filepath.Dir(f.in.file)
	}
	name, _ := partial.String(append(args, cty.StringVal(""))[0])
	for _, in := range f.includes {
		if in.name == name || len(f.includes) == 1 {
			return filepath.Dir(in.file)
		}
	}
	return f.dir
}

func (f functions) repository(at hcl.Range, name string) cty.Value {
	for dir := f.dir; ; dir = filepath.Dir(dir) {
		_, err := os.Stat(filepath.Join(dir, ".git"))
		switch {
		case err != nil && dir == filepath.Dir(dir):
			return partial.Fail(at, "%s() finds no git repository", name)
		case err != nil:
		case name == "get_path_from_repo_root":
			return cty.StringVal(estate.Relative(dir, f.dir))
		case name == "get_path_to_repo_root":
			return cty.StringVal(estate.Relative(f.dir, dir))
		default:
			return slashed(dir)
		}
	}
}

// withPath calls a function whose first argument is a path.
func (f functions) withPath(at hcl.Range, name string, args []cty.Value) cty.Value {
	first := append(args, cty.NilVal)[0]
	given, ok := partial.String(first)
	if !ok {
		if partial.FaultIn(first) != nil {
			return first
		}
		return partial.Refuse(at, "the path for %s() is not written in the files; %s", name, nameIt)
	}
	// Terragrunt's own functions start at the unit, and OpenTofu's at the file that calls them.
	path := from(filepath.Dir(f.file), given)
	if strings.Contains(name, "_") {
		path = from(f.dir, given)
	}
	orFallback := func(missing cty.Value) cty.Value { return append(args[1:len(args):len(args)], missing)[0] }
	f.unit.read[f.onDisk(path)] = true
	switch name {
	case "abspath":
		return slashed(from(f.unit.dir, given))
	case "pathexpand":
		if rest, ok := strings.CutPrefix(given, "~"); ok {
			return partial.Template(at, f.secret(at, "HOME", ""), cty.StringVal(rest))
		}
		return first
	case "fileexists":
		return cty.BoolVal(estate.IsFile(f.onDisk(path)))
	case "find_in_parent_folders":
		for dir := f.dir; dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
			if _, err := os.Stat(f.onDisk(filepath.Join(dir, given))); err == nil {
				return slashed(filepath.Join(dir, given))
			}
		}
		return orFallback(partial.Fail(at, "no parent folder has %s", given))
	case "read_terragrunt_config":
		if isDir(f.onDisk(path)) {
			path = filepath.Join(path, unitFile)
		}
		if !estate.IsFile(f.onDisk(path)) {
			return orFallback(partial.Fail(at, "there is no file %s", given))
		}
		return f.readConfig(at, path)
	case "read_tfvars_file":
		return partial.Apply(at, "jsonencode", f.readVariables(at, path, &f.unit.budget))
	case "sops_decrypt_file":
		return f.sops(at, f.onDisk(path), "")
	case "fileset":
		pattern, _ := partial.String(orFallback(cty.NilVal))
		return fileset(at, os.DirFS(f.onDisk(path)), pattern)
	}
	f.unit.advise(at, "%s() was evaluated now; the manifests hold its result, and do not follow the file", name)
	data, err := estate.ReadFile(f.onDisk(path))
	switch {
	case err != nil:
		return partial.Fail(at, "%v", err)
	case name == "filebase64":
		return cty.StringVal(base64.StdEncoding.EncodeToString(data))
	case name == "templatefile":
		return f.template(at, path, data, orFallback(cty.EmptyObjectVal))
	case !isText(data):
		return partial.Refuse(at, "%s is not plain text; read it in the module", given)
	case name == "file":
		return cty.StringVal(string(data))
	}
	return partial.Apply(at, strings.TrimPrefix(name, "file"), cty.StringVal(string(data)))
}

// isText reports whether data is unchanged as one of OpenTofu's strings.
func isText(data []byte) bool {
	return cty.StringVal(strings.ToValidUTF8(string(data), "")).AsString() == string(data) && !slices.Contains(data, 0)
}

func fileset(at hcl.Range, folder fs.FS, pattern string) cty.Value {
	names, err := doublestar.Glob(folder, filepath.ToSlash(filepath.Clean(pattern)), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if err != nil || strings.Contains(pattern, "../") {
		return partial.Refuse(at, "the pattern %q cannot be followed; write the names out", pattern)
	}
	return partial.Apply(at, "toset", stringList(names...))
}

func (f functions) deeper(at hcl.Range, path string, read func(functions) cty.Value) cty.Value {
	const costOfAFile = 10_000
	if f.depth == maxNesting || !f.unit.budget.Spend(costOfAFile) {
		return partial.Refuse(at, "%s is read without end", filepath.Base(path))
	}
	nested := *f.reading
	nested.depth++
	f.reading = &nested
	return read(f)
}

func (f functions) readConfig(at hcl.Range, path string) cty.Value {
	if filepath.Base(path) == valuesFile {
		return f.readVariables(at, path, &f.unit.budget)
	}
	return f.deeper(at, path, func(f functions) cty.Value {
		c, fault := f.read(f.unit, path, f.depth)
		if fault != nil {
			return partial.Refuse(fault.At, "%s", fault.Text)
		}
		f.dir = filepath.Dir(path)
		return f.expose(c)
	})
}

func (f functions) template(at hcl.Range, path string, data []byte, variables cty.Value) cty.Value {
	parsed, problems := hclsyntax.ParseTemplate(data, path, hcl.InitialPos)
	if problems.HasErrors() || !partial.IsObject(variables) {
		return partial.Refuse(at, "the template %s does not parse, or the names of its variables are not known", filepath.Base(path))
	}
	return f.deeper(at, path, func(f functions) cty.Value {
		return partial.Scope{Names: partial.Attributes(variables), Call: f.call, Budget: &f.unit.budget}.Eval(parsed)
	})
}

// readVariables reads a file of plain attributes, in HCL or JSON.
func (r *reader) readVariables(at hcl.Range, path string, budget *partial.Budget) cty.Value {
	if data, err := estate.ReadFile(r.onDisk(path)); err == nil && strings.HasSuffix(path, ".json") {
		return partial.Apply(at, "jsondecode", cty.StringVal(string(data)))
	}
	body, fault := r.parse(at, path)
	if fault != nil {
		return partial.Fail(fault.At, "%s", fault.Text)
	}
	scope := &partial.Scope{Budget: budget}
	return partial.Force(scope.Lazily(body.Attributes).Value())
}

var notInVariable = regexp.MustCompile(`\W+`)

// secret refers to an environment variable through the Secret, unless its value may be written down.
func (r *reader) secret(at hcl.Range, variable, command string) cty.Value {
	if value, set := environ.Lookup(r.Env, variable); set && slices.Contains(r.LiteralEnv, variable) {
		return cty.StringVal(value)
	}
	if variable == "" || len(variable) > 128 || notInVariable.MatchString(strings.ReplaceAll(variable, "-", "_")) {
		return partial.Refuse(at, "a Secret cannot read the variable %q; name it with --literal-env", variable)
	}
	r.secrets[variable] = cmp.Or(r.secrets[variable], command)
	return partial.Later{Text: reference(secretMark, variable), IsString: true}.Value()
}

func (f functions) getEnv(at hcl.Range, args []cty.Value) cty.Value {
	variable, ok := partial.String(append(args, cty.NilVal)[0])
	if !ok {
		return partial.Refuse(at, "the name for get_env() is not written in the files; %s", nameIt)
	}
	if _, set := environ.Lookup(f.Env, variable); !set && len(args) > 1 {
		f.unit.advise(at, "%s is not set, so its default was taken; to keep it a variable, set it and import again", variable)
		return partial.Template(at, args[1])
	}
	return f.secret(at, variable, "")
}

// variableFor names the variable for what a command prints.
func variableFor(prefix, subject, identity string) string {
	word := strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(filepath.Base(subject)), "_"), "_")
	return prefix + word[:min(len(word), 40)] + "_" + strings.ToUpper(estate.Digest(identity))
}

func (f functions) runCmd(at hcl.Range, args []cty.Value) cty.Value {
	var words []string
	dir := f.dir
	for _, arg := range args {
		word, ok := partial.String(arg)
		if !ok {
			return partial.Refuse(at, "this command's arguments are not written in the files; give its result through a Secret")
		}
		if word == "--terragrunt-global-cache" {
			dir = filepath.Dir(f.file)
		}
		if len(words) > 0 || !strings.HasPrefix(word, "--terragrunt-") {
			words = append(words, strings.ReplaceAll(word, filepath.ToSlash(f.estate.Dir), estate.Relative(dir, f.estate.Dir)))
		}
	}
	if len(words) == 0 {
		return partial.Fail(at, "run_cmd() needs a command")
	}
	// Terragrunt runs it in each unit's folder, where it may print something else.
	command := "cd " + quote(estate.Relative(f.estate.Dir, f.onDisk(dir))) + " && " + shell(words)
	return f.secret(at, variableFor("CMD_", words[0], command), command)
}

func (f functions) sops(at hcl.Range, path, format string) cty.Value {
	if !estate.IsFile(path) {
		return partial.Fail(at, "there is no file %s", path)
	}
	command := "sops decrypt " + format + quote(estate.Relative(f.estate.Dir, path))
	v := f.secret(at, variableFor("SOPS_", path, command), command)
	if later := partial.AsLater(v); later != nil {
		f.encrypted[later.Text] = path
	}
	return v
}

// decodeSops decodes what sops_decrypt_file gave. A manifest cannot decode YAML, so sops is asked
// for JSON. It leaves the keys in the clear, so they can be merged into inputs.
func (f functions) decodeSops(at hcl.Range, args []cty.Value) (cty.Value, bool) {
	later := partial.AsLater(append(args, cty.NilVal)[0])
	if later == nil || f.encrypted[later.Text] == "" {
		return cty.NilVal, false
	}
	path := f.encrypted[later.Text]
	data, _ := estate.ReadFile(path) // without it, the keys are just not known
	keys := partial.Attributes(partial.Apply(at, "yamldecode", cty.StringVal(string(data))))
	delete(keys, "sops")
	if _, opaque := keys["data"]; opaque && len(keys) == 1 || len(keys) == 0 {
		return cty.NilVal, false
	}
	decoded := partial.Apply(at, "jsondecode", f.sops(at, path, "--output-type json "))
	if partial.AsLater(decoded) == nil {
		return decoded, true
	}
	for key, hidden := range keys {
		text, _ := partial.String(hidden)
		keys[key] = partial.Later{Text: partial.Text(decoded) + partial.Step(key), IsString: strings.HasSuffix(text, "type:str]")}.Value()
	}
	return cty.ObjectVal(keys), true
}
