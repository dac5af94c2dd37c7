package replayable_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nigari-dev/nigari/tofu/run/internal/replayable"
)

func treeOf(t *testing.T, files map[string]string) *os.Root {
	t.Helper()
	dir, all := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, all); err != nil {
		t.Fatal(err)
	}
	tree, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Close() })
	return tree
}

func TestOnlyWhatIsKnownToBeSafeIsAllowed(t *testing.T) {
	local := func(expression string) string { return "locals { a = " + expression + " }" }
	for text, want := range map[string]string{
		local(`upper(core::lower(provider::a::b(timestamp())))`):    "[] <nil>",
		`variable "a" { type = list(object({a = optional(any)})) }`: "[] <nil>",
		local(`file("${path.module}/a")`):                           "[child/a] <nil>",
		local(`fileset("pages", "*.html")`):                         "[root/pages] <nil>",
		local(`templatefile("${path.root}/a.tpl", {})`):             "[root/a.tpl] <nil>",

		local(`file(var.a)`):                                         "../child/main.tf:1 calls file with a path",
		local(`fileexists("/etc/hosts")`):                            "calls fileexists with",
		local(`filemd5("~/a")`):                                      "calls filemd5 with",
		local(`file("${path.module}/../../a")`):                      "calls file with",
		local(`fileset(".", "../*")`):                                "calls fileset with",
		local(`file(["a"]...)`):                                      "calls file",
		local(`templatefile("clock.tpl", {})`):                       "clock.tpl:1 calls plantimestamp",
		local(`templatestring(var.a, {})`):                           "calls templatestring",
		local(`{ (core::plantimestamp()) = 1 }`):                     "calls plantimestamp",
		local(`[for a in [] : abspath(a)]`):                          "calls abspath",
		local(`pathexpand("~")`):                                     "calls pathexpand",
		local(`invented()`):                                          "calls invented",
		local(`"${path.cwd}/a"`):                                     "uses path.cwd",
		`ephemeral "a" "b" {}`:                                       "a block of the type ephemeral",
		"check \"a\" {\ndata \"terraform_remote_state\" \"a\" {}\n}": "main.tf:2 reads terraform_remote_state",
		`{"locals": {"a": "${plantimestamp()}"}}`:                    "main.tf.json calls plantimestamp",
		`{"data": {"terraform_remote_state": {}}}`:                   "reads terraform_remote_state",
		`{"ephemeral": {}}`:                                          "a block of the type ephemeral",
	} {
		name := "child/main.tf"
		if text[0] == '{' {
			name += ".json"
		}
		tree := treeOf(t, map[string]string{name: text, "root/a.tpl": "${upper(a)}", "root/clock.tpl": "${plantimestamp()}"})
		reads, err := replayable.Inspect(tree, "root", []byte(`{"Modules": [{"Key": "a", "Dir": "../child"}]}`))
		if got := fmt.Sprint(reads, " ", err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, not %s", text, got, want)
		}
	}
	if _, err := replayable.Inspect(treeOf(t, map[string]string{"main.tf": ""}), ".", []byte(`{"Modules": [{"Key": "a", "Dir": "../a"}]}`)); err == nil {
		t.Error("a child module outside the tree was taken")
	}
}

func TestTheDigestFollowsTheFilesThatAreRead(t *testing.T) {
	digest := func(files map[string]string) []byte {
		sum, err := replayable.Digest(treeOf(t, files), nil, []string{"a", "pages"})
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	first := digest(map[string]string{"a": "1"})
	for _, files := range []map[string]string{{}, {"a": "2"}, {"a": "1", "pages/new": ""}} {
		if bytes.Equal(first, digest(files)) {
			t.Errorf("%v has the same digest", files)
		}
	}
	if !bytes.Equal(first, digest(map[string]string{"a": "1", "b": ""})) {
		t.Error("a file that is not read counts")
	}
}
