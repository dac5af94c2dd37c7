package manifest

import (
	"io/fs"
	"regexp"
	"strings"
	"time"
)

// Hooks are shell commands, which run in order. One that fails ends the run.
type Hooks struct {
	// BeforeInit run before providers and child modules are installed.
	BeforeInit []string `json:"beforeInit,omitempty"`
	// BeforePlan run before every plan, a drift check's too.
	BeforePlan []string `json:"beforePlan,omitempty"`
	// BeforeApply run once the plan has passed the gate. They cannot change it.
	BeforeApply []string `json:"beforeApply,omitempty"`
	// AfterApply run after an apply that is no destroy. The outputs are published once they have succeeded.
	AfterApply []string `json:"afterApply,omitempty"`
	// OnFailure run after a plan, an apply or another hook has failed.
	OnFailure []string `json:"onFailure,omitempty"`
}

// Retry makes a run plan again, and pass the gate again, after a passing failure.
type Retry struct {
	// On holds regular expressions, of which OpenTofu's error must match one.
	On []string `json:"on,omitempty"`
	// Attempts counts the first too. The default is 3, and the most is 20.
	Attempts int `json:"attempts,omitempty"`
	// Delay is the wait before each further one. The default is 5s, and the most is 10m.
	Delay Duration `json:"delay,omitempty"`
}

func (h Hooks) check(c *checker) {
	for name, commands := range sorted(map[string][]string{
		"beforeInit": h.BeforeInit, "beforePlan": h.BeforePlan, "beforeApply": h.BeforeApply, "afterApply": h.AfterApply, "onFailure": h.OnFailure,
	}) {
		for path, command := range indexed("spec.hooks."+name, commands) {
			if c.required(path, command) && (len(command) > 64<<10 || strings.ContainsRune(command, 0)) {
				c.failf(path, "%s must have up to 64 KiB, and no zero byte; put a longer script in the module", path)
			}
		}
	}
}

func (r Retry) check(c *checker) {
	if len(r.On) == 0 && (r.Attempts != 0 || r.Delay != 0) {
		c.failf("spec.retry", `spec.retry needs on; ".*" matches every failure`)
	}
	for path, pattern := range indexed("spec.retry.on", r.On) {
		if len(pattern) > maxSyntax {
			c.failf(path, "%s has over %d bytes", path, maxSyntax)
		} else if _, err := regexp.Compile(pattern); c.required(path, pattern) && err != nil {
			c.failf(path, "%s: %v", path, err)
		}
	}
	if r.Attempts < 0 || r.Attempts > 20 || r.Attempts == 0 && c.written("spec.retry.attempts").Scalar() != "" {
		c.failf("spec.retry.attempts", "spec.retry.attempts must be from 1 to 20")
	}
	if r.Delay < 0 || r.Delay > Duration(10*time.Minute) {
		c.failf("spec.retry.delay", "spec.retry.delay must be from 0s to 10m")
	}
}

func checkGenerate(c *checker, files map[string]string) {
	for name := range sorted(files) {
		lower := strings.ToLower(name)
		switch {
		case !fs.ValidPath(name) || name == "." || len(name) > 255 || strings.ContainsAny(name, "\\:\x00"):
			c.failf("spec.generate."+name, `%.80q must be a path within the module's folder, with no "." or ".." in it`, name)
		case strings.HasPrefix(lower, ".terraform/"), lower == ".terraform", lower == ".terraform.lock.hcl", strings.HasPrefix(lower, "terraform.tfstate"):
			c.failf("spec.generate."+name, "%.80q is OpenTofu's own; see lockFile and stateFrom", name)
		}
	}
}
