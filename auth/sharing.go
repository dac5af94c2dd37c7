package auth

import "slices"

// SensitivePolicy says which readers get sensitive outputs. Empty means [SensitiveNamespace].
type SensitivePolicy string

// The values of [SensitivePolicy].
const (
	SensitiveNamespace SensitivePolicy = "namespace" // those of the producer's namespace
	SensitiveShare     SensitivePolicy = "share"     // all
	SensitiveWithhold  SensitivePolicy = "withhold"  // none
)

// Decision is what a caller gets of one output. The zero Decision gives nothing.
type Decision int

// The values of [Decision].
const (
	NotShared Decision = iota // not even the fact that it exists
	Withheld                  // its name, but not its sensitive value
	Shared                    // its value
)

// String returns the decision in words.
func (d Decision) String() string {
	switch d {
	case Shared:
		return "shared"
	case Withheld:
		return "withheld"
	default:
		return "not shared"
	}
}

// Sharing is a producer's terms for its outputs.
type Sharing struct {
	// Namespace is the producer's.
	Namespace string
	// Readers add up. Nil means every Workspace of Namespace; empty means nobody.
	Readers   []Reader
	Sensitive SensitivePolicy
}

// Decide says what who gets of the named output. A policy that it does not know withholds.
func (s Sharing) Decide(who Identity, output string, sensitive bool) Decision {
	if !slices.ContainsFunc(s.readers(), func(r Reader) bool { return r.admits(who, s.Namespace) && r.covers(output) }) {
		return NotShared
	}
	if !sensitive {
		return Shared
	}
	switch s.Sensitive {
	case SensitiveShare:
		return Shared
	case SensitiveNamespace, "":
		if who.Namespace != "" && who.Namespace == s.Namespace {
			return Shared
		}
	}
	return Withheld
}

// Admits reports whether any reader names who, for whichever outputs.
func (s Sharing) Admits(who Identity) bool {
	return slices.ContainsFunc(s.readers(), func(r Reader) bool { return r.admits(who, s.Namespace) })
}

func (s Sharing) readers() []Reader {
	if s.Readers == nil {
		return []Reader{{Workspace: "*"}}
	}
	return s.Readers
}
