// Package compat holds a build to what earlier ones promised. It is for tests.
//
// An interface is spelt out as facts, one a line, and each fact of its committed baseline
// must still hold. `make baseline` adds the new ones, and never drops one.
package compat

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// requires marks a fact that binds the caller, so that adding it to an old subject is a break too.
const requires = " requires "

// Check compares facts with baseline/NAME.txt.
func Check(t testing.TB, name string, facts []string) {
	t.Helper()
	path := filepath.Join(testenv.Root(), "internal", "dev", "compat", "baseline", name+".txt")
	text, err := os.ReadFile(path)
	if err != nil && !testenv.Writing("baseline") {
		t.Fatal(err)
	}
	facts = slices.Compact(slices.Sorted(slices.Values(facts)))
	for _, broken := range Breaks(strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), facts) {
		t.Errorf("%s: %s", name, broken)
	}
	if testenv.Writing("baseline") && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(facts, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Breaks says what a user of the old facts could no longer rely on. Both lists are sorted.
func Breaks(old, facts []string) (breaks []string) {
	has := func(list []string, fact string) bool {
		_, found := slices.BinarySearch(list, fact)
		return found
	}
	for _, fact := range old {
		if !has(facts, fact) {
			breaks = append(breaks, "no longer true: "+fact)
		}
	}
	for _, fact := range facts {
		if subject, _, binds := strings.Cut(fact, requires); binds && has(old, subject) && !has(old, fact) {
			breaks = append(breaks, "newly true: "+fact)
		}
	}
	return breaks
}

// Flags spells out a command, and all below it.
func Flags(cmd *cobra.Command) []string {
	facts := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		flag := cmd.CommandPath() + " --" + f.Name
		for kind := range strings.SplitSeq(f.Value.Type(), "|") {
			facts = append(facts, flag+" takes "+kind)
		}
		if f.Shorthand != "" {
			facts = append(facts, flag+" is also -"+f.Shorthand)
		}
		if !slices.Contains([]string{"", "[]", "false"}, f.DefValue) {
			facts = append(facts, flag+" defaults to "+f.DefValue)
		}
		if cmd.PersistentFlags().Lookup(f.Name) != nil {
			facts = append(facts, flag+" is inherited")
		}
		for _, variable := range f.Annotations["variable"] {
			facts = append(facts, flag+" is also $"+variable)
		}
	})
	for _, below := range cmd.Commands() {
		facts = append(facts, Flags(below)...)
	}
	return facts
}

// Fields spells out the keys of a file that is read into t, by their json tags.
func Fields(path string, t reflect.Type) []string {
	switch t.Kind() {
	case reflect.Pointer:
		return Fields(path, t.Elem())
	case reflect.Slice:
		return Fields(path+"[]", t.Elem())
	case reflect.Map:
		return Fields(path+".*", t.Elem())
	case reflect.Struct:
		facts := []string{path}
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				facts = append(facts, Fields(path+"."+name, field.Type)...)
			} else if field.Anonymous {
				facts = append(facts, Fields(path, field.Type)...)
			}
		}
		return facts
	}
	return []string{path + " is " + t.Kind().String()}
}
