// Package lint finds in manifests what would otherwise show only in a run.
package lint

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// WithoutSecrets gives each value that a Secret would read from this machine a stand-in.
func WithoutSecrets(set *manifest.Set) {
	for _, s := range set.Secrets {
		for key, from := range s.From {
			if from.URL == "" {
				if s.Data == nil {
					s.Data = map[string][]byte{}
				}
				s.Data[key] = []byte("unread")
				delete(s.From, key)
			}
		}
	}
}

// Judge sorts the faults that an empty store found in a bundle, and adds its own.
func Judge(b *workspace.Bundle, found manifest.Errors) (faults, warnings manifest.Errors) {
	l := linter{bundle: b, workspaces: map[manifest.Key]*manifest.Workspace{}, modules: map[string]*local{}}
	for _, fault := range found {
		if errors.Is(fault, workspace.ErrNotFound) {
			l.warnings = append(l.warnings, fault)
		} else {
			l.faults = append(l.faults, fault)
		}
	}
	// Half-read objects would give false alarms.
	if len(b.Faults) == 0 {
		for _, ws := range b.Set.Workspaces {
			l.workspaces[ws.Metadata.Key()] = ws
		}
		l.usedBy = map[manifest.Key][]string{}
		for _, p := range b.Set.Providers {
			l.usedBy[p.Metadata.Key()] = expr.OtherUses(nil, p.Spec.Expressions)
		}
		l.cycles()
		for _, ws := range b.Set.Workspaces {
			l.module(ws)
			l.outputs(ws)
		}
	}
	l.faults.Sort()
	l.warnings.Sort()
	return l.faults, l.warnings
}

type linter struct {
	bundle           *workspace.Bundle
	workspaces       map[manifest.Key]*manifest.Workspace
	modules          map[string]*local         // by digest
	usedBy           map[manifest.Key][]string // the variables that each Provider reads
	faults, warnings manifest.Errors
}

// cycles reports the first. Mending it may mend the others.
func (l *linter) cycles() {
	owners := map[manifest.Key]manifest.Key{}
	for key, ws := range l.workspaces {
		owners[manifest.Key{Namespace: key.Namespace, Name: ws.OutputsSecret()}] = key
	}
	var g dag.Graph[manifest.Key]
	for _, ws := range l.bundle.Set.Workspaces {
		key := ws.Metadata.Key()
		for _, parent := range ws.Spec.DependsOn {
			g.Add(key, parent.Key(key.Namespace))
		}
		for _, twin := range ws.Spec.After {
			g.Add(key, manifest.Key{Namespace: key.Namespace, Name: twin.Name})
		}
		for _, read := range outputsRead(ws) {
			g.Add(key, read.Key(key.Namespace))
		}
		for _, from := range ws.Spec.VarsFrom {
			if from.SecretRef == nil {
				continue
			}
			if owner, ok := owners[manifest.Key{Namespace: key.Namespace, Name: from.SecretRef.Name}]; ok {
				g.Add(key, owner)
			}
		}
	}
	_, err := g.Order()
	if cycle, ok := errors.AsType[*dag.CycleError[manifest.Key]](err); ok {
		names := make([]string, len(cycle.Path))
		for i, key := range cycle.Path {
			names[i] = strings.TrimPrefix(key.String(), cycle.Path[0].Namespace+"//")
		}
		l.faults = append(l.faults, l.workspaces[cycle.Path[0]].Errorf("metadata.name", "it depends on itself: %s", strings.Join(names, " -> ")))
	}
}

func varFrom(i int) string { return fmt.Sprintf("spec.varsFrom[%d]", i) }

// outputRead is a field that reads an output or, with no Output, all of them.
type outputRead struct {
	manifest.OutputRef
	field string
	// optional tells that an expression may expect it to be missing.
	optional bool
}

func outputsRead(ws *manifest.Workspace) (reads []outputRead) {
	for i, from := range ws.Spec.VarsFrom {
		if ref := from.WorkspaceOutputRef; ref != nil {
			reads = append(reads, outputRead{*ref, varFrom(i), false})
		}
	}
	names, references := expr.References(ws.Spec.Expressions)
	for i, r := range references {
		if key, text := manifest.ParseKey(r.Name, ""), ws.Spec.Expressions[names[i]]; r.Root == expr.Outputs {
			ref := manifest.OutputRef{Namespace: key.Namespace, Name: key.Name, Output: r.Key}
			reads = append(reads, outputRead{ref, "spec.expressions." + names[i], strings.Contains(text, "try(") || strings.Contains(text, "can(")})
		}
	}
	return reads
}
