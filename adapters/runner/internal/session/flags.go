package session

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Choice is a flag that takes one of a few words.
type Choice struct {
	Value   string
	Allowed []string
}

func (c *Choice) String() string { return c.Value }

// Type is for the help.
func (c *Choice) Type() string { return strings.Join(c.Allowed, "|") }

// Set refuses any other word.
func (c *Choice) Set(word string) error {
	if !slices.Contains(c.Allowed, word) {
		return fmt.Errorf("expected one of %s", strings.Join(c.Allowed, ", "))
	}
	c.Value = word
	return nil
}

// FormatFlag declares -o. The first of the formats is the default.
func FormatFlag(cmd *cobra.Command, formats ...string) *Choice {
	c := &Choice{formats[0], formats}
	cmd.Flags().VarP(c, "output", "o", "the format")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return c
}

// SelectorFlag is -l.
type SelectorFlag struct{ manifest.Selector }

// Type is for the help.
func (s *SelectorFlag) Type() string { return "SELECTOR" }

// Set adds to the terms, so that a second -l narrows the first.
func (s *SelectorFlag) Set(text string) (err error) {
	if strings.TrimSpace(text) == "" { // an unset variable must not select everything
		return errors.New("the selector is empty")
	}
	if !s.Empty() {
		text = s.String() + "," + text
	}
	s.Selector, err = manifest.ParseSelector(text)
	return err
}

// Declare adds -l to a command.
func (s *SelectorFlag) Declare(cmd *cobra.Command) {
	cmd.Flags().VarP(s, "selector", "l", "only those with these labels, as in env=prod,tier!=db")
}

// SinceFlag is --since: a time, or how long ago that is.
type SinceFlag struct{ Time time.Time }

func (s *SinceFlag) String() string { return "" }

// Type is for the help.
func (s *SinceFlag) Type() string { return "WHEN" }

// Set reads a date or a time without a zone as local.
func (s *SinceFlag) Set(text string) error {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		s.Time = time.Now().AddDate(0, 0, -int(days))
		return nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		s.Time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			s.Time = t
			return nil
		}
	}
	return errors.New("expected an age such as 12h or 7d, a date such as 2030-01-31, or a time such as 2030-01-31T18:00:00Z")
}

// Declare adds --since to a command.
func (s *SinceFlag) Declare(cmd *cobra.Command) {
	cmd.Flags().Var(s, "since", "only since then, as in 12h, 7d or 2030-01-31; it lifts the default --limit")
}

// Limit returns the value of --limit, or 0 for none if --since is given alone.
func (s *SinceFlag) Limit(cmd *cobra.Command, limit uint16) int {
	if !s.Time.IsZero() && !cmd.Flags().Changed("limit") {
		return 0
	}
	return int(limit)
}

// ScopeFlags choose among stored objects.
type ScopeFlags struct {
	Everywhere bool
	Selector   SelectorFlag
}

// Declare adds -A and -l to a command.
func (s *ScopeFlags) Declare(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.Everywhere, "all-namespaces", "A", false, "take every namespace")
	s.Selector.Declare(cmd)
}

// CheckArgs refuses names beside -A or -l.
func (s *ScopeFlags) CheckArgs(cmd *cobra.Command, names []string) error {
	if len(names) > 0 && (s.Everywhere || !s.Selector.Empty()) {
		return UsageError(cmd, errors.New("give either names, or -l and -A"))
	}
	return CheckNames(names...)
}

// Namespace returns the namespace to list, which is empty for all.
func (s *ScopeFlags) Namespace(a *App) string {
	if s.Everywhere {
		return ""
	}
	return a.Settings.Namespace
}

// SayNone says that nothing of a kind is in scope.
func (a *App) SayNone(kind string, s *ScopeFlags) {
	text := "No " + kind + "s"
	if !s.Selector.Empty() {
		text += " match " + s.Selector.String()
	}
	if !s.Everywhere && kind != manifest.KindNamespace {
		text += " in namespace " + a.Settings.Namespace + "; -A looks in all"
	}
	a.Err.Say("%s.", text)
}
