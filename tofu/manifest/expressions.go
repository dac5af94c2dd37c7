package manifest

import (
	"strings"

	"github.com/nigari-dev/nigari/internal/expr"
)

// maxExpressions bounds those of one object, since each has a budget of its own.
const maxExpressions = 500

func checkExpressions(c *checker, expressions map[string]string) {
	if len(expressions) > maxExpressions {
		c.failf("spec.expressions", "there are over %d expressions", maxExpressions)
		return
	}
	for name, text := range sorted(expressions) {
		path := "spec.expressions." + name
		e, err := expr.Parse(text)
		if err != nil {
			c.failf(path, "%.200s: %v", path, err)
			continue
		}
		for _, r := range e.References {
			if r.Root == expr.Outputs {
				checkProducer(c, path, r.Name)
			} else if r.Root == expr.Secrets && !isName(strings.TrimSuffix(r.Name, outputsSuffix)) {
				c.failf(path, "%.200s: %.140q cannot name a Secret", path, r.Name)
			}
		}
	}
}

func checkProducer(c *checker, path, name string) {
	if !ParseKey(name, DefaultNamespace).Valid() {
		c.failf(path, "%.200s: %.300q is not a Workspace's NAME or NAMESPACE//NAME", path, name)
	}
}

func (s *WorkspaceSpec) checkExpressions(c *checker) {
	for name := range sorted(s.Expressions) {
		c.identifier("spec.expressions."+name, "a variable", name)
	}
	checkExpressions(c, s.Expressions)
	for producer, outputs := range sorted(s.Placeholders) {
		checkProducer(c, "spec.placeholders."+producer, producer)
		for name, value := range sorted(outputs) {
			c.identifier("spec.placeholders."+producer+"."+name, "an output", name)
			c.value("spec.placeholders."+producer+"."+name, value)
		}
	}
}
