package terragrunt

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
)

var plainWord = regexp.MustCompile(`^[\w./:=@%+,-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func shell(words []string) string {
	if len(words) == 3 && words[0] == "sh" && words[1] == "-c" {
		return words[2]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// stages returns the lists of nigari's that a hook belongs in, and the commands that none of them serves.
func stages(kind string, commands []string) (lists, unserved []string) {
	has := func(command string) bool { return slices.Contains(commands, command) }
	add := func(wanted bool, list string) {
		if wanted {
			lists = append(lists, list)
		}
	}
	early := hasAny(commands, "terragrunt-read-config", "init-from-module")
	switch kind {
	case "terraform.before_hook":
		add(early || has("init"), "beforeInit")
		add(has("plan"), "beforePlan")
		add(has("apply") && !has("plan"), "beforeApply")
		unserved = []string{"destroy"}
	case "terraform.after_hook":
		add(early, "beforeInit")
		add(has("init"), "beforePlan")
		add(has("apply"), "afterApply")
		unserved = []string{"plan", "destroy"}
	default:
		add(early || hasAny(commands, "init", "plan", "apply", "destroy"), "onFailure")
	}
	if len(lists) == 0 {
		return nil, commands
	}
	return lists, slices.DeleteFunc(unserved, func(command string) bool { return !has(command) })
}

func (c *conversion) hooks() {
	// What ran after init goes before what ran before a plan.
	blocks := slices.Concat(c.config.all("terraform.after_hook"), c.config.all("terraform.before_hook"), c.config.all("terraform.error_hook"))
	for _, b := range blocks {
		if c.text(b, "if") == "false" {
			continue
		}
		lists, unserved := stages(b.kind, c.texts(b, "commands"))
		if len(lists) == 0 {
			c.lose(b.at, "the hook %q is left out, since nigari has none at that point of %s; run it in your pipeline", b.name, strings.Join(unserved, ", "))
			continue
		}
		words := c.texts(b, "execute")
		if len(words) == 0 {
			continue
		}
		if len(unserved) > 0 {
			c.advise(b.at, "the hook %q runs as %s, and no longer for %s", b.name, strings.Join(lists, " and "), strings.Join(unserved, " or "))
		}
		if patterns := c.texts(b, "on_errors"); len(patterns) > 0 && !slices.Contains(patterns, ".*") {
			c.advise(b.at, "the hook %q runs after any failure, whatever on_errors says", b.name)
		}
		if b.kind == "terraform.after_hook" && c.text(b, "run_on_error") == "true" {
			lists = append(lists, "onFailure")
		}
		command := c.command(b.at, words, c.text(b, "working_dir"))
		for _, list := range lists {
			before, _ := c.w.Spec.In("hooks")[list].([]any)
			c.w.Spec.In("hooks")[list] = append(before, command)
		}
	}
}

// command writes a hook for a run's copy of the module, and brings along the files that it names.
func (c *conversion) command(at hcl.Range, words []string, dir string) string {
	prefix := ""
	if dir != "" && dir != "." {
		prefix = "cd " + quote(dir) + " && "
	}
	if words[0] == "terraform" {
		words[0] = "tofu"
	}
	for i, word := range words {
		file := c.onDisk(from(c.dir, word))
		runnable := i == 0 && strings.Contains(word, "/")
		switch {
		case dir != "" || !estate.IsFile(file) || i == 0 && !runnable || filepath.IsAbs(word) && !c.inCheckout(file):
		case c.module.isLocal():
			c.unit.read[file] = true
			words[i] = estate.Relative(c.module.dir, file)
			if filepath.IsLocal(words[i]) {
				words[i] = "./" + words[i]
			} else {
				c.w.Spec.In("module").Add("include", words[i])
			}
		case c.copyFile(at, file, filepath.Base(file)):
			words[i] = "./" + filepath.Base(file)
			if runnable {
				prefix = "chmod +x " + quote(words[i]) + " && "
			}
		}
	}
	command := shell(words)
	if prefix != "" && words[0] == "sh" {
		command = "(" + command + "\n)"
	}
	c.notePaths(at, cty.StringVal(prefix+command))
	return prefix + command
}

func (c *conversion) inCheckout(file string) bool {
	return filepath.IsLocal(estate.Relative(c.estate.Dir, file)) || filepath.IsLocal(estate.Relative(c.config.root, file))
}

// arguments carries over extra_arguments.
func (c *conversion) arguments() {
	environment := map[string]input{}
	for _, b := range c.config.all("terraform.extra_arguments") {
		commands := c.texts(b, "commands")
		if !hasAny(commands, "init", "plan", "apply") {
			c.advise(b.at, "the arguments %q are not needed: they are not for init, plan or apply", b.name)
			continue
		}
		if variables := b.value("env_vars"); partial.IsObject(variables) {
			for name, v := range partial.Attributes(variables) {
				environment[name] = input{v, b.at}
			}
		} else {
			c.known(b, "env_vars")
		}
		words := c.texts(b, "arguments")
		for len(words) > 0 {
			flag, value, joined := strings.Cut(strings.TrimLeft(words[0], "-"), "=")
			words = words[1:]
			if !joined && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
				value, words = words[0], words[1:]
			}
			c.argument(b.at, flag, value)
		}
		for _, file := range c.texts(b, "required_var_files") {
			c.argument(b.at, "var-file", file)
		}
		for _, file := range c.texts(b, "optional_var_files") {
			if c.varFile(file) != "" {
				c.argument(b.at, "var-file", file)
			}
		}
	}
	c.environment(environment)
}

// varFile returns where a file lies that OpenTofu would find from its working folder, or "".
func (c *conversion) varFile(name string) string {
	if file := c.onDisk(from(c.dir, name)); estate.IsFile(file) {
		return file
	}
	if file := from(c.module.dir, name); c.module.isLocal() && estate.IsFile(file) {
		return file
	}
	return ""
}

func (c *conversion) argument(at hcl.Range, flag, value string) {
	switch flag {
	case "var":
		name, text, _ := strings.Cut(value, "=")
		c.inputs[name], c.forced[name] = input{cty.StringVal(text), at}, true
	case "var-file":
		if file := c.varFile(value); file != "" {
			for name := range partial.Attributes(c.readVariables(at, file, &c.budget)) {
				delete(c.forced, name)
			}
			c.addVarFile(at, file)
		} else {
			c.lose(at, "there is no file %s; add it to varFiles", value)
		}
	case "parallelism":
		if n, err := strconv.Atoi(value); err == nil {
			c.w.Spec.In("tofu")["parallelism"] = estate.Number(strconv.Itoa(n))
		}
	case "lock", "lock-timeout", "input", "no-color", "compact-warnings", "auto-approve", "out", "reconfigure", "upgrade", "detailed-exitcode":
		c.advise(at, "-%s is not needed: nigari sets up and locks each run itself", flag)
	default:
		c.lose(at, "-%s is left out, since a Workspace takes no further arguments; see whether its plan is the same without", flag)
	}
}

// environment gives a run its variables through a Provider.
func (c *conversion) environment(variables map[string]input) {
	spec := estate.Map{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		in := variables[name]
		text, known := partial.String(in.value)
		variable, isInput := strings.CutPrefix(name, "TF_VAR_")
		later := cmp.Or(partial.AsLater(in.value), &partial.Later{})
		secret := strings.Trim(later.Text, secretMark)
		switch {
		case isInput:
			c.inputs[variable] = in
		case name == "TF_WORKSPACE" || name == "TF_DATA_DIR" || strings.HasPrefix(name, "TF_CLI_ARGS") || strings.HasPrefix(name, "TF_HTTP_"):
			c.lose(in.at, "%s is left out, since nigari sets it itself; check stateFrom, and that the plan is the same without", name)
		case known:
			spec.In("env")[name] = text
		case later.Text == reference(secretMark, secret):
			spec.Add("envFrom", estate.Map{"name": name, "secretRef": estate.Map{"name": c.useSecret(secret), "key": secret}})
		default:
			c.lose(in.at, "the variable %s is left out, since it is neither text nor one secret; add it to a Provider's envFrom", name)
		}
	}
	if len(spec) > 0 {
		c.useProvider(spec, "env")
	}
}

// retries joins all the rules into the one that a Workspace has.
func (c *conversion) retries() {
	var attempts, seconds, rules int
	take := func(b *block, attemptsKey, secondsKey string) {
		patterns := c.texts(b, "retryable_errors")
		for _, pattern := range patterns {
			c.w.Spec.In("retry").Add("on", pattern)
		}
		tries, _ := strconv.Atoi(cmp.Or(c.text(b, attemptsKey), "3"))
		delay, _ := strconv.Atoi(cmp.Or(c.text(b, secondsKey), "5"))
		if len(patterns) > 0 {
			rules++
			if rules > 1 && (tries != attempts || delay != seconds) {
				c.advise(b.at, "the retries became one rule, with the most attempts and the longest delay")
			}
			attempts, seconds = max(attempts, tries), max(seconds, delay)
		}
	}
	take(c.config.one(""), "retry_max_attempts", "retry_sleep_interval_sec")
	for _, b := range c.config.all("errors.retry") {
		take(b, "max_attempts", "sleep_interval_sec")
	}
	if rules > 0 {
		c.w.Spec.In("retry")["attempts"] = estate.Number(strconv.Itoa(attempts))
		c.w.Spec.In("retry")["delay"] = strconv.Itoa(seconds) + "s"
	}
}
