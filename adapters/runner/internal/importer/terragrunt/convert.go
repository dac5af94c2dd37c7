package terragrunt

import (
	"context"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
	"github.com/nigari-dev/nigari/internal/expr"
)

// A conversion makes one unit's Workspace.
type conversion struct {
	*reader
	*unit
	w      *estate.Workspace
	module *rootModule
	inputs map[string]input
	// hidden names the inputs that a file of variables overrides, and forced those that -var sets even so.
	hidden, forced map[string]bool
	// referred holds the names of the parents whose outputs it reads.
	referred map[string]bool
}

func (r *reader) convert(ctx context.Context, u *unit) {
	if u.fault != nil {
		u.lose(u.fault.At, "the unit is left out: %s", u.fault.Text)
		return
	}
	c := &conversion{
		reader: r, unit: u, module: r.moduleOf(ctx, u), inputs: map[string]input{},
		hidden: map[string]bool{}, forced: map[string]bool{}, referred: map[string]bool{},
	}
	if c.module.source == nil {
		u.lose(u.start(), "the unit is left out: %s", c.module.problem)
		return
	}
	c.w = r.estate.Add(u.dir)
	c.w.Spec.In("module")["source"] = c.module.source
	if c.module.problem != "" {
		u.advise(u.config.one("terraform").at, "%s, so the inputs were not checked against its variables", c.module.problem)
	}
	c.gatherInputs(ctx)
	c.generate()
	c.arguments()
	c.hooks()
	c.ownFiles()
	c.writeInputs()
	c.state()
	c.dependencies()
	c.retries()
	c.options()
	c.leftovers()
}

// expression writes down a value that holds no fault, and adds what it refers to.
func (c *conversion) expression(at hcl.Range, v cty.Value) (text string, ok bool) {
	if fault := partial.FaultIn(v); fault != nil {
		c.lose(fault.At, "a value is left out: %s", fault.Text)
		return "", false
	}
	ok = true
	resolve := func(text, mark string, write func(string) string) string {
		parts := strings.Split(text, mark)
		for i := 1; i < len(parts); i += 2 {
			parts[i] = write(parts[i])
		}
		return strings.Join(parts, "")
	}
	text = resolve(partial.Text(v), parentMark, func(dir string) string {
		name, found := c.parent(at, dir)
		c.referred[name], ok = true, ok && found
		return "outputs" + partial.Step(name)
	})
	text = resolve(text, secretMark, func(variable string) string {
		return "secrets" + partial.Step(c.useSecret(variable)) + partial.Step(variable)
	})
	if _, err := expr.Parse(text); ok && err != nil {
		c.lose(at, "a value is left out, since a manifest cannot hold it: %v", err)
		return "", false
	}
	return text, ok
}

// useSecret adds a variable to the Secret, and returns that Secret's name.
func (c *conversion) useSecret(variable string) string {
	c.estate.Secrets[variable] = c.secrets[variable]
	return c.estate.SecretName
}

// parent returns the name for a dependency's folder. One that is not imported becomes a RemoteState.
func (c *conversion) parent(at hcl.Range, dir string) (name string, ok bool) {
	u := c.unitAt(dir)
	if u == nil || u.fault != nil {
		c.lose(at, "the dependency %s is left out, since no unit can be read there", estate.Relative(c.estate.Dir, dir))
		return "", false
	}
	name = c.estate.Name(dir)
	if slices.Contains(c.order, u) {
		return name, true
	}
	backend, base := c.backend(u)
	state, err := backend.State(base)
	if err != nil {
		c.lose(at, "%s stays with Terragrunt, and %v; write a RemoteState named %s for it", estate.Relative(c.estate.Dir, dir), err, name)
		return name, true
	}
	if file, local := state.(estate.Path); local {
		state = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(string(file)), "/")}).String()
	}
	c.estate.RemoteStates[name] = state.(string)
	return name, true
}

// members returns a dependency's folder, or those of all the units of a stack.
func (r *reader) members(dir string) (dirs []string) {
	if _, isStack := r.stacks[dir]; !isStack {
		return []string{dir}
	}
	for _, member := range slices.Sorted(maps.Values(r.stacks[dir])) {
		if member != dir {
			dirs = append(dirs, r.members(member)...)
		}
	}
	return dirs
}

func (c *conversion) dependencies() {
	waitFor := func(at hcl.Range, path string) (names []string) {
		for _, dir := range c.members(parentDir(c.dir, path)) {
			name, ok := c.parent(at, dir)
			if ok && !c.referred[name] {
				c.w.Spec.Add("dependsOn", estate.Map{"name": name})
			}
			names = append(names, name)
		}
		return names
	}
	for _, b := range c.config.all("dependencies") {
		for _, path := range c.texts(b, "paths") {
			waitFor(b.at, path)
		}
	}
	for _, b := range c.config.all("dependency") {
		if c.text(b, "enabled") == "false" {
			continue
		}
		path := c.text(b, "config_path")
		if path == "" {
			c.lose(b.at, "the dependency %q is left out, since it has no path; add it to dependsOn", b.name)
			continue
		}
		names := waitFor(b.at, path)
		if isMocked(b) || b.value("mock_outputs").IsNull() || !slices.ContainsFunc(names, func(name string) bool { return c.referred[name] }) {
			continue
		}
		c.placeholders(parentDir(c.dir, path), c.known(b, "mock_outputs"))
		allowed := c.texts(b, "mock_outputs_allowed_terraform_commands")
		merged := c.text(b, "mock_outputs_merge_strategy_with_state")
		if (len(allowed) == 0 || slices.Contains(allowed, "apply")) && (merged != "" && merged != "no_merge" || c.text(b, "mock_outputs_merge_with_state") == "true") {
			c.advise(b.at, "these mocks could be applied, and placeholders never are; for an output that the parent lacks, use try()")
		}
	}
}

func (c *conversion) placeholders(dir string, mocks cty.Value) {
	if members, isStack := c.stacks[dir]; isStack {
		for name, v := range partial.Attributes(mocks) {
			if members[name] != "" {
				c.placeholders(members[name], v)
			}
		}
	} else if name := c.estate.Name(dir); c.referred[name] && partial.IsObject(mocks) {
		maps.Copy(c.w.Spec.In("placeholders").In(name), plain(mocks).(estate.Map))
	}
}

// plain returns a known value as a part of a manifest.
func plain(v cty.Value) any {
	switch {
	case v.IsNull():
		return nil
	case partial.IsObject(v):
		m := estate.Map{}
		for name, item := range partial.Attributes(v) {
			m[name] = plain(item)
		}
		return m
	case partial.IsList(v):
		items := []any{}
		for _, item := range v.AsValueSlice() {
			items = append(items, plain(item))
		}
		return items
	case v.Type() == cty.Bool:
		return v.True()
	}
	text, _ := partial.String(v)
	if v.Type() == cty.Number {
		return estate.Number(text)
	}
	return text
}

func (c *conversion) state() {
	backend, dir := c.backend(c.unit)
	c.estate.Adopt(c.w, backend, dir)
	for _, b := range c.config.either("remote_state") {
		if !b.value("encryption").IsNull() {
			c.lose(b.at, "the state is encrypted; give stateFrom a file from `terragrunt state pull`, and encrypt nigari's store instead")
		}
	}
	if lock := c.onDisk(filepath.Join(c.dir, ".terraform.lock.hcl")); estate.IsFile(lock) && filepath.Dir(lock) != c.module.dir {
		c.w.Spec["lockFile"] = estate.Path(lock)
	}
}

// options carries over the settings that have a field of their own.
func (c *conversion) options() {
	top := c.config.one("")
	if constraint := c.text(top, "terraform_version_constraint"); constraint != "" {
		c.w.Spec.In("tofu")["version"] = constraint
	}
	if c.text(top, "prevent_destroy") == "true" {
		c.w.Spec["deletionProtection"] = true
	}
	if c.text(top, "skip") == "true" {
		c.w.Spec["suspend"] = true
	}
	exclude := c.config.one("exclude")
	if c.text(exclude, "if") != "true" {
		return
	}
	switch actions := c.texts(exclude, "actions"); {
	case hasAny(actions, "all", "all_except_output", "apply"):
		c.w.Spec["suspend"] = true
	case slices.Contains(actions, "destroy"):
		c.w.Spec["deletionProtection"] = true
	default:
		c.advise(exclude.at, "the unit is excluded from %s only, which has no equivalent; it runs like any other", strings.Join(actions, ", "))
	}
	if c.text(exclude, "exclude_dependencies") == "true" {
		c.advise(exclude.at, "its dependencies are not suspended with it; set suspend on those that should be")
	}
}

func hasAny(list []string, wanted ...string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return slices.Contains(wanted, item) })
}

// understood lists, by kind of block, the settings that are carried over, or that only tell
// Terragrunt how to do what nigari does by itself.
var understood = map[string]string{
	"": "generate remote_state prevent_destroy skip terraform_version_constraint retryable_errors retry_max_attempts " +
		"retry_sleep_interval_sec iam_assume_role_duration iam_assume_role_session_name iam_web_identity_token",
	"include":                   "path expose merge_strategy",
	"terraform":                 "source include_in_copy exclude_from_copy copy_terraform_lock_file",
	"terraform.extra_arguments": "commands arguments env_vars required_var_files optional_var_files",
	"terraform.before_hook":     "commands execute working_dir run_on_error suppress_stdout if",
	"terraform.after_hook":      "commands execute working_dir run_on_error suppress_stdout if",
	"terraform.error_hook":      "commands execute working_dir on_errors suppress_stdout",
	"remote_state":              "backend config generate encryption disable_init disable_dependency_optimization",
	"generate":                  "path contents if_exists if_disabled disable disable_signature comment_prefix hcl_fmt",
	"dependencies":              "paths",
	"dependency": "config_path enabled skip_outputs mock_outputs mock_outputs_allowed_terraform_commands " +
		"mock_outputs_merge_strategy_with_state mock_outputs_merge_with_state",
	"feature":      "default",
	"exclude":      "if actions exclude_dependencies no_run",
	"errors":       "",
	"errors.retry": "retryable_errors max_attempts sleep_interval_sec",
}

// needless are the settings that a Workspace does just as well without, and remedies says what to do about others.
var (
	needless = map[string]string{
		"terraform_binary":              "choose the binary with --tofu",
		"terragrunt_version_constraint": "it is about Terragrunt itself",
		"download_dir":                  "choose the folder with --cache-dir",
		"catalog":                       "it is about Terragrunt itself",
	}
	remedies = map[string]string{
		"iam_role":      "assume the role in the Provider's config.assume_role, or in a credentials helper",
		"errors.ignore": "a run that fails is never taken for a success; mend the cause, or use retry",
		"engine":        "choose where runs happen with pool",
	}
)

// leftovers notes every setting that no other step knows.
func (c *conversion) leftovers() {
	leave := func(at hcl.Range, name string) {
		switch {
		case needless[name] != "":
			c.advise(at, "%s is not needed: %s", name, needless[name])
		case remedies[name] != "":
			c.lose(at, "%s is left out: %s", name, remedies[name])
		default:
			c.lose(at, "%s is left out, since the importer does not know it; write its effect into the manifest", name)
		}
	}
	for _, b := range c.config.blocks {
		names, known := understood[b.kind]
		if !known {
			leave(b.at, b.kind)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(b.settings)) {
			if !slices.Contains(strings.Fields(names), name) {
				leave(b.settings[name].at, strings.TrimPrefix(b.kind+"."+name, "."))
			}
		}
	}
	for _, name := range []string{"generate", "remote_state"} {
		if v := c.config.one("").value(name); !v.IsNull() && !partial.IsObject(v) {
			c.known(c.config.one(""), name)
		}
	}
}
