package session

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// helperFlag is --helper: the command of each credential helper, by its name.
type helperFlag map[string]string

func (h *helperFlag) Type() string { return "NAME=COMMAND" }

func (h *helperFlag) String() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(*h)) {
		lines = append(lines, name+"="+(*h)[name])
	}
	return strings.Join(lines, "\n")
}

// Set takes one helper a line, so that a variable can hold several.
func (h *helperFlag) Set(text string) error {
	if *h == nil {
		*h = helperFlag{}
	}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		name, command, _ := strings.Cut(strings.TrimSpace(line), "=")
		if CheckName(name) != nil || command == "" {
			return errors.New(`expected NAME=COMMAND on each line, with a name of a-z, 0-9, "-", "_" and "."`)
		}
		if other, twice := (*h)[name]; twice && other != command {
			return fmt.Errorf("the helper %s is given twice", name)
		}
		(*h)[name] = command
	}
	return nil
}

// retyped returns the flags that would set it again.
func (h *helperFlag) retyped() (words []string) {
	for line := range strings.SplitSeq(h.String(), "\n") {
		words = append(words, "--helper", ShellWord(line))
	}
	return words
}

func (h *helperFlag) helpers(env []string) map[string]workspace.Helper {
	helpers := map[string]workspace.Helper{}
	for name, command := range *h {
		helpers[name] = nigari.HelperCommand(command, env)
	}
	return helpers
}
