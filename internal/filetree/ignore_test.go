package filetree_test

import (
	"testing"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/test/testtree"
)

func FuzzIgnoreFileNeverBringsBackAState(f *testing.F) {
	f.Add("*\n!**/*.tfstate\n!.terraform/")
	f.Add("a/{b,c}\n[!a]\\")
	f.Fuzz(func(t *testing.T, rules string) {
		top, err := filetree.Real(testtree.Files{".terraformignore": "\n" + rules, "a/main.tf": "", "a/x.tfstate": "", ".terraform/x": ""}.Dir(t))
		if err != nil {
			t.Fatal(err)
		}
		list := filetree.List{Top: top}
		_, _ = list.Add(top)
		for _, file := range list.Files() {
			if file.Name != ".terraformignore" && file.Name != "a/main.tf" {
				t.Errorf("%s was taken", file.Name)
			}
		}
	})
}
