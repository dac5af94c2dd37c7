package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Selector picks objects by their labels. The zero Selector picks all.
type Selector struct {
	terms []term
}

// term asks that a label has one of the values or, with none, that it exists.
type term struct {
	text    string
	key     string
	values  []string
	negated bool
}

var setTerm = regexp.MustCompile(`^(\S+)\s+(in|notin)\s*\(([^()]*)\)$`)

// ParseSelector reads Kubernetes' syntax: terms between commas, all of which must
// hold. A term is key=value, key!=value, "key in (a,b)", "key notin (a,b)", key or !key.
// The negative ones hold for an object that lacks the label.
func ParseSelector(text string) (Selector, error) {
	var s Selector
	if strings.TrimSpace(text) == "" {
		return s, nil
	}
	start, inSet := 0, false
	for i, r := range text + "," {
		inSet = r == '(' || inSet && r != ')'
		if r != ',' || inSet && i < len(text) {
			continue
		}
		t, ok := parseTerm(strings.TrimSpace(text[start:i]))
		if !ok {
			return Selector{}, fmt.Errorf(`selector: %.80q is not key=value, key!=value, "key in (a,b)", "key notin (a,b)", key or !key`, t.text)
		}
		s.terms, start = append(s.terms, t), i+1
	}
	return s, nil
}

func parseTerm(text string) (term, bool) {
	t := term{text: text}
	if parts := setTerm.FindStringSubmatch(text); parts != nil {
		t.key, t.negated, t.values = parts[1], parts[2] == "notin", strings.Split(parts[3], ",")
	} else if key, value, ok := strings.Cut(text, "="); ok {
		t.key, t.negated = strings.CutSuffix(key, "!")
		if !t.negated {
			value = strings.TrimPrefix(value, "=")
		}
		t.values = []string{value}
	} else {
		t.key, t.negated = strings.CutPrefix(text, "!")
	}
	t.key = strings.TrimSpace(t.key)
	for i, value := range t.values {
		// "a!=b c=d" must not pass for one term, which everything would match.
		t.values[i] = strings.TrimSpace(value)
		if strings.ContainsAny(value, "=,()") {
			return t, false
		}
	}
	return t, isLabelKey(t.key)
}

// Matches reports whether an object with these labels is picked.
func (s Selector) Matches(labels map[string]string) bool {
	for _, t := range s.terms {
		value, exists := labels[t.key]
		if holds := exists && (t.values == nil || slices.Contains(t.values, value)); holds == t.negated {
			return false
		}
	}
	return true
}

// Empty reports whether s has no term, and so picks all.
func (s Selector) Empty() bool { return len(s.terms) == 0 }

// String returns text that [ParseSelector] reads as s.
func (s Selector) String() string {
	texts := make([]string, len(s.terms))
	for i, t := range s.terms {
		texts[i] = t.text
	}
	return strings.Join(texts, ",")
}

// MarshalText writes [Selector.String].
func (s Selector) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what [ParseSelector] reads.
func (s *Selector) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSelector(string(text))
	return err
}
