package records

import (
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Remarks are what an apply has to say beside what its runs do.
type Remarks struct {
	Guards []model.GuardChange `json:"guards,omitempty"`
	// Afterwards maps a Workspace to a warning of what a server will run if that one changes.
	Afterwards map[string]string `json:"afterwards,omitempty"`
	// LeftOut maps a namespace to a warning of what a server will run there in any case.
	LeftOut map[string]string `json:"leftOut,omitempty"`
	// Undone maps a namespace to warnings of the changes there that a Repository will undo.
	Undone map[string][]string `json:"undone,omitempty"`
}

// ShowIn tells a reviewer the changes to the guards of their Workspace.
func (r Remarks) ShowIn(review *model.Review) {
	if guards := r.guarding(review.Key); len(guards) > 0 {
		review.Guards = &guards
	}
}

// guarding returns the changes to a Workspace's own guards, and to those of its Namespace.
func (r Remarks) guarding(key manifest.Key) []model.GuardChange {
	return sets.Filter(r.Guards, func(c model.GuardChange) bool {
		return c.Ref == WorkspaceRef(key) || c.Ref == NamespaceRef(key.Namespace)
	})
}

// AddTo returns a report with the remarks in it.
func (r Remarks) AddTo(report model.Report) model.Report {
	own, first := map[manifest.Key]int{}, map[string]int{}
	for i, result := range slices.Backward(report) {
		own[result.Key], first[result.Key.Namespace] = i, i
		changes := result.Outcome == model.Applied || result.Outcome == model.Planned || result.Reason == manifest.ReasonTargeted
		if warning := r.Afterwards[result.Key.String()]; warning != "" && changes {
			report[i].Warnings = append(result.Warnings, warning)
		}
	}
	firstOf := func(namespace string) *model.Result {
		if _, found := first[namespace]; !found {
			first[namespace] = len(report)
			report = append(report, model.Result{Key: manifest.Key{Namespace: namespace}, Outcome: model.Stored})
		}
		return &report[first[namespace]]
	}
	for _, c := range r.Guards {
		result := firstOf(c.Namespace())
		if i, found := own[c.Key]; found && c.Kind == manifest.KindWorkspace {
			result = &report[i]
		}
		result.Guards = append(result.Guards, c)
	}
	for _, namespace := range sets.SortedKeys(r.Undone) {
		result := firstOf(namespace)
		result.Warnings = append(result.Warnings, r.Undone[namespace]...)
	}
	for _, namespace := range sets.SortedKeys(r.LeftOut) {
		result := firstOf(namespace)
		result.Warnings = append(result.Warnings, r.LeftOut[namespace])
	}
	return report
}
