package manifest

import (
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/address"
)

const minInterval = Duration(time.Minute)

// Validate returns the faults of a Workspace that was built in Go, as [Errors].
// APIVersion and Kind may be empty; the namespace may not.
func (w *Workspace) Validate() error { return validate(w).Err() }

func (w *Workspace) check(c *checker) {
	s := &w.Spec
	s.Module.check(c)
	s.checkReferences(c)
	s.checkVariables(c)
	s.checkExpressions(c)
	s.Hooks.check(c)
	s.Retry.check(c)
	checkGenerate(c, s.Generate)
	s.checkImports(c)
	s.checkSchedule(c)
	s.checkVolatile(c)

	c.optionalName("spec.outputs.secretName", s.Outputs.SecretName)
	c.sharing(w.Sharing())
	c.url("spec.outputs.exportTo", s.Outputs.ExportTo)

	oneOf(c, "spec.approval", s.Approval, ApprovalAuto, ApprovalDestructive, ApprovalManual)
	oneOf(c, "spec.deletionPolicy", s.DeletionPolicy, DeletionOrphan, DeletionDestroy)
	oneOf(c, "spec.backend", s.Backend, BackendRefuse, BackendReplace)
	oneOf(c, "spec.layout", s.Layout, LayoutCheckout, LayoutLegacy)
	c.constraint("spec.tofu.version", s.Tofu.Version)
	if n := s.Tofu.Parallelism; n < 0 || n == 0 && c.written("spec.tofu.parallelism").Scalar() != "" {
		c.failf("spec.tofu.parallelism", "spec.tofu.parallelism must be at least 1")
	}
	c.oneLine("spec.lockFile", s.LockFile)
	c.optionalName("spec.pool", s.Pool)

	if c.oneLine("spec.stateFrom", s.StateFrom) && strings.Contains(s.StateFrom, "://") {
		c.url("spec.stateFrom", s.StateFrom)
	}
	if s.MovedFrom != nil {
		c.name("spec.movedFrom.name", s.MovedFrom.Name)
		if s.MovedFrom.Name != "" && s.MovedFrom.Name == w.Metadata.Name {
			c.failf("spec.movedFrom.name", "spec.movedFrom must be the former name, not its own")
		}
	}
}

func (s *WorkspaceSpec) checkReferences(c *checker) {
	once := c.once("provider")
	for path, ref := range indexed("spec.providers", s.Providers) {
		c.name(path+".name", ref.Name)
		once(path, ref.Name)
	}
	for path, ref := range indexed("spec.dependsOn", s.DependsOn) {
		ref.check(c, path)
	}
	for path, ref := range indexed("spec.after", s.After) {
		c.name(path+".name", ref.Name)
	}
}

func (s *WorkspaceSpec) checkVariables(c *checker) {
	for name, typed := range sorted(s.Spellings) {
		c.value("spec.spellings."+name, typed)
	}
	for path, file := range indexed("spec.varFiles", s.VarFiles) {
		c.required(path, file)
		c.oneLine(path, file)
	}
	once := c.once("variable")
	for name, value := range sorted(s.Vars) {
		path := "spec.vars." + name
		c.identifier(path, "a variable", name)
		c.value(path, value)
		once(path, name)
	}
	for path, from := range indexed("spec.varsFrom", s.VarsFrom) {
		from.check(c, path)
		if !c.unread[path+".varName"] {
			once(path, from.Name())
		}
	}
}

func (s *WorkspaceSpec) checkImports(c *checker) {
	once := c.once("import address")
	for path, i := range indexed("spec.imports", s.Imports) {
		if c.required(path+".to", i.To) {
			to, ok := address.Resource(i.To)
			if !ok {
				c.failf(path+".to", `%s.to %.200q is not the address of a managed resource, such as aws_instance.web or module.app["a"].aws_instance.web[0]`, path, i.To)
			}
			once(path+".to", to)
		}
		if c.exactlyOne(path, given{"id", i.ID != ""}, given{"idFrom", i.IDFrom != nil}) && i.IDFrom != nil {
			i.IDFrom.SecretRef.check(c, path+".idFrom.secretRef")
		}
	}
}

func (s *WorkspaceSpec) checkSchedule(c *checker) {
	const interval = "spec.refresh.interval"
	written := func(path string, d Duration) bool { return d != 0 || c.written(path).Scalar() != "" }
	if d := s.Refresh.Interval; d < minInterval && written(interval, d) {
		c.failf(interval, "%s must be at least %s, not %s; leave it out for no periodic run", interval, minInterval, d)
	}
	for path, d := range sorted(map[string]Duration{"spec.timeout": s.Timeout, "spec.refresh.fullInterval": s.Refresh.FullInterval}) {
		if d <= 0 && written(path, d) {
			c.failf(path, "%s must be more than zero, not %s; leave it out for the default", path, d)
		}
	}
	oneOf(c, "spec.refresh.mode", s.Refresh.Mode, RefreshPlan, RefreshApply)
}

func (s *WorkspaceSpec) checkVolatile(c *checker) {
	for path, attribute := range indexed("spec.volatile", s.Volatile) {
		if c.required(path, attribute) && !address.IsAttribute(attribute) {
			c.failf(path, "%s %.200q is not an attribute of a managed resource, such as null_resource.build[0].triggers.time, "+
				"nor an output, such as output.built; a resource's address and action always count", path, attribute)
		}
	}
}
