package workspaces

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
)

// object is a stored object of any kind, with its line of a table.
type object struct {
	metadata manifest.Metadata
	manifest any
	fields   []field
}

type field struct {
	title string
	terminal.Cell
}

func plainField(title, text string) field { return field{title, terminal.Cell{Text: text}} }

// listObjects returns the objects of one kind. An empty namespace stands for all.
func listObjects(ctx context.Context, e target.Target, kind, namespace string, s manifest.Selector) ([]object, error) {
	if kind == manifest.KindNamespace {
		namespace = ""
	}
	set, err := e.List(ctx, kind, namespace, s)
	if err != nil {
		return nil, err
	}
	var objects []object
	for _, ws := range set.Workspaces {
		objects = append(objects, workspaceObject(ws))
	}
	for _, p := range set.Providers {
		objects = append(objects, object{p.Metadata, p, []field{
			plainField("SOURCE", p.Spec.Source), plainField("VERSION", p.Spec.Version), plainField("ALIAS", p.Spec.Alias),
		}})
	}
	for _, secret := range set.Secrets {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(secret.Data)), maps.Keys(secret.From))
		slices.Sort(keys)
		objects = append(objects, object{secret.Metadata, secret, []field{plainField("KEYS", strings.Join(slices.Compact(keys), ", "))}})
	}
	for _, n := range set.Namespaces {
		objects = append(objects, object{n.Metadata, n, []field{
			plainField("MINIMUM APPROVAL", string(cmp.Or(n.Spec.MinimumApproval, manifest.ApprovalAuto))),
			plainField("REQUIRES POLICY", strconv.FormatBool(n.Spec.RequirePolicy)),
		}})
	}
	for _, r := range set.RemoteStates {
		objects = append(objects, object{r.Metadata, r, []field{plainField("URL", r.Spec.URL)}})
	}
	for _, n := range set.Notifications {
		objects = append(objects, object{n.Metadata, n, []field{
			plainField("FORMAT", string(cmp.Or(n.Spec.Format, manifest.FormatWebhook))), plainField("SELECTOR", n.Spec.Selector),
			plainField("ON", strings.Trim(fmt.Sprint(n.Spec.On), "[]")),
		}})
	}
	for _, r := range set.Repositories {
		objects = append(objects, object{r.Metadata, r, []field{
			plainField("URL", r.Spec.URL), plainField("COMMIT", commitText(r.Status.Commit)),
			plainField("PULL REQUESTS", strconv.Itoa(len(r.Status.PullRequests))), {"PROBLEM", terminal.Cell{Text: words.Line(r.Status.Problem), Style: terminal.Red}},
		}})
	}
	return objects, nil
}

func workspaceObject(ws *manifest.Workspace) object {
	status, message := standing(ws.Status)
	applied := "never"
	if last := ws.Status.LastApply; last != nil {
		applied = session.Ago(last.Time)
		if last.Result != manifest.ApplySucceeded {
			applied += " (" + strings.ToLower(string(last.Result)) + ")"
		}
	}
	return object{ws.Metadata, ws, []field{
		{"STATUS", status},
		plainField("MODULE", moduleName(ws)),
		plainField("LAST APPLY", applied),
		plainField("PENDING", pendingChanges(ws.Status)),
		plainField("MESSAGE", progress.Headline(cmp.Or(ws.Status.Queued, message))),
	}}
}

// standing puts a Workspace's conditions in one word, and says more if it is not simply Ready.
func standing(s manifest.Status) (word terminal.Cell, message string) {
	ready := s.Condition(manifest.Ready)
	for _, t := range []manifest.ConditionType{manifest.StateLocked, manifest.AwaitingApproval, manifest.StateUncertain} {
		if s.Is(t) {
			return terminal.Cell{Text: string(t), Style: terminal.Yellow}, s.Condition(t).Message
		}
	}
	if s.Is(manifest.Ready) {
		switch {
		case s.Deleting != nil:
			return terminal.Cell{Text: "Deleting", Style: terminal.Yellow}, ready.Message
		case s.Suspended != nil:
			return terminal.Cell{Text: "Suspended", Style: terminal.Yellow}, strings.TrimSuffix("by "+s.Suspended.By+": "+s.Suspended.Reason, ": ")
		case s.Is(manifest.Drifted):
			return terminal.Cell{Text: "Drifted", Style: terminal.Yellow}, s.Condition(manifest.Drifted).Message
		case s.Is(manifest.ChecksFailed):
			return terminal.Cell{Text: "ChecksFailed", Style: terminal.Yellow}, s.Condition(manifest.ChecksFailed).Message
		case s.Is(manifest.UpdateAvailable):
			message = s.Condition(manifest.UpdateAvailable).Message
		}
		return terminal.Cell{Text: "Ready", Style: terminal.Green}, message
	}
	word = terminal.Cell{Text: string(cmp.Or(ready.Reason, manifest.ReasonPending)), Style: terminal.Red}
	switch manifest.Reason(word.Text) {
	case manifest.ReasonPending, manifest.ReasonApplying:
		word.Style = terminal.Cyan
	case manifest.ReasonSuspended, manifest.ReasonTargeted, manifest.ReasonRejected,
		manifest.ReasonDependencyNotReady, manifest.ReasonWaitingForDependents:
		word.Style = terminal.Yellow
	}
	return word, ready.Message
}

func pendingChanges(s manifest.Status) string {
	if s.Is(manifest.AwaitingApproval) || s.Is(manifest.Drifted) {
		return review.Changes(s.LastPlan)
	}
	return ""
}

// moduleName returns a module's name, with the version that it is known by.
func moduleName(ws *manifest.Workspace) string {
	module := ws.Spec.Module
	_, written := modsource.Split(module.Source)
	version := cmp.Or(module.Tag, written, ws.Status.Module.Revision)
	if module.Version != "" || strings.HasPrefix(module.Source, "tfr:") { // a constraint, which the revision met
		version = ws.Status.Module.Revision
	}
	return strings.TrimSuffix(modsource.Name(module.Source)+":"+words.Clip(words.Line(version), 16), ":")
}
