package module_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/module"
)

// neighbours lie beside the module "env" in its repository.
var neighbours = []string{"conf/dev.yaml", "conf/prod.yaml", "net/terraform.tfstate", "prod.json", "scripts/run.sh", "src/app.py", "src/lib/util.py"}

func checkout(t testing.TB, more files) (env string) {
	t.Helper()
	all := files{"outside/secret.txt": "x", "repo/.git/HEAD": "x"}
	for _, name := range neighbours {
		all["repo/"+name] = "{}"
	}
	for name, text := range more {
		all["repo/"+name] = text
	}
	return filepath.Join(all.Dir(t), "repo", "env")
}

// taken returns the neighbours in a module's snapshot.
func taken(t *testing.T, dir string, given module.Given) string {
	t.Helper()
	m := roundTrip(t, dir, module.PackOptions{Given: given})
	return strings.Join(slices.DeleteFunc(append(slices.Clone(neighbours), "../outside/secret.txt"), func(name string) bool {
		_, err := os.Stat(filepath.Join(m.Root, m.Dir, "..", name))
		return err != nil
	}), " ")
}

func outputs(expr string) string { return "output \"o\" { value = " + expr + " }\n" }

func TestASnapshotHoldsWhatTheModuleMayRead(t *testing.T) {
	const conf, src = "conf/dev.yaml conf/prod.yaml", "src/app.py src/lib/util.py"
	const variable = "variable \"v\" {}\n"
	for name, c := range map[string]struct {
		main  string
		more  files
		given module.Given
		want  string
	}{
		"nothing":            {main: `locals { top = "${path.module}/.." }` + "\n" + outputs(`replace("a..b", "..", "")`)},
		"an unknown name":    {main: variable + outputs(`file("${path.module}/../conf/${var.v}.yaml")`), want: conf},
		"a name in a parent": {main: variable + outputs(`file("${path.module}/../${var.v}.json")`), want: "prod.json"},
		"a default":          {main: `variable "v" { default = "../conf/dev.yaml" }` + "\n" + outputs(`file(var.v)`), want: "conf/dev.yaml"},
		"a file of values":   {main: variable + outputs(`file(var.v)`), more: files{"env/a.auto.tfvars": `v = "../prod.json"`}, want: "prod.json"},
		"a given value":      {main: variable + outputs(`file("${path.module}/${var.v}")`), given: module.Given{Vars: map[string][]string{"v": {"../prod.json"}}}, want: "prod.json"},
		"a pattern":          {main: outputs(`fileset(path.module, "../conf/*.yaml")`), want: conf},
		"a deep pattern":     {main: outputs(`fileset("${path.root}/..", "**/*.py")`), want: src},
		"format":             {main: outputs(`file(format("%s/../%s/dev.yaml", path.module, lower("CONF")))`), want: "conf/dev.yaml"},
		"join":               {main: outputs(`file(join("/", [path.module, "..", "prod.json"]))`), want: "prod.json"},
		"dirname":            {main: outputs(`file("${dirname(abspath(path.module))}/prod.json")`), want: "prod.json"},
		"both branches":      {main: variable + outputs(`file(var.v ? "../prod.json" : "../conf/dev.yaml")`), want: "conf/dev.yaml prod.json"},
		"one member":         {main: `locals { p = { a = "../prod.json", b = "../src" } }` + "\n" + outputs(`file(local.p.a)`), want: "prod.json"},
		"a for expression":   {main: outputs(`[for k, v in { dev = "../conf" } : file("${v}/${k}.yaml")]`), want: "conf/dev.yaml"},
		"an argument":        {main: `data "archive_file" "z" { source_dir = "${path.module}/../src" }`, want: src},
		"for_each":           {main: "data \"x\" \"y\" {\n for_each = { a = { dir = \"src/lib\" } }\n dir = \"../${each.value.dir}\"\n}", want: "src/lib/util.py"},
		"a dynamic block":    {main: "data \"x\" \"y\" {\n dynamic \"s\" {\n for_each = [\"prod\"]\n content { f = \"../${s.value}.json\" }\n}\n}", want: "prod.json"},
		"a command":          {main: "resource \"x\" \"y\" {\n provisioner \"local-exec\" { command = \"sh '${path.module}/../scripts/run.sh' -v\" }\n}", want: "scripts/run.sh"},
		"a remote call":      {main: "module \"m\" {\n source = \"acme/lambda/aws\"\n source_path = [{ path = \"../src\" }]\n}", want: src},
		"a local call": {
			main: "module \"m\" {\n source = \"./m\"\n name = \"dev\"\n}\n" + outputs(`file("${module.m.top}/prod.json")`),
			more: files{"env/m/main.tofu": "variable \"name\" {}\noutput \"top\" { value = \"${path.module}/../..\" }\n" + outputs(`file("${path.module}/../../conf/${var.name}.yaml")`)},
			want: "conf/dev.yaml prod.json",
		},
		"JSON":            {more: files{"env/a.tf.json": `{"locals": {"p": "${path.module}/../src"}, "data": {"x": {"y": {"nested": [{"dir": "${local.p}"}]}}}}`}, want: src},
		"a circle":        {main: "locals {\n a = local.b\n b = \"../conf/${local.a}\"\n}\n" + outputs(`file(local.b)`), want: conf},
		"another's files": {main: `data "archive_file" "z" { source_dir = "../../outside" }`},
		"a state":         {main: `data "terraform_remote_state" "s" { config = { path = "../net/terraform.tfstate" } }`},
		"included":        {given: module.Given{Include: []string{"../net/terraform.tfstate", "../conf/p*", "../src/"}}, want: "conf/prod.yaml net/terraform.tfstate " + src},
	} {
		t.Run(name, func(t *testing.T) {
			all := files{"env/main.tf": c.main}
			maps.Copy(all, c.more)
			if got := taken(t, checkout(t, all), c.given); got != c.want {
				t.Errorf("the snapshot holds %q, want %q", got, c.want)
			}
		})
	}
}

const lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393\nsize 12345\n"

func TestWhatASnapshotCannotHoldIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		files   files
		include []string
	}{
		"main.tf:1: fileset reads ../../outside/, which lies outside the repository": {files: files{"env/main.tf": outputs(`fileset(".", "../../outside/*")`)}},
		"../../outside lies outside the repository":                                  {files{"env/main.tf": ""}, []string{"../../outside"}},
		"nothing in the repository matches ../cnof":                                  {files{"env/main.tf": ""}, []string{"../cnof"}},
		"app.zip is a Git LFS pointer":                                               {files: files{"env/main.tf": "", "env/app.zip": lfsPointer}},
	} {
		_, err := module.Pack(io.Discard, checkout(t, c.files), module.PackOptions{Given: module.Given{Include: c.include}})
		wantError(t, err, want)
	}
}

func TestPathsThatCannotBeFollowedAreNamed(t *testing.T) {
	declared, err := module.Inspect(files{"main.tf": `variable "v" {}
locals {
  loud    = file(terraform_data.x.output)
  bounded = fileexists("${path.module}/${terraform_data.x.output}")
  exists  = fileexists(terraform_data.x.output)
  tried   = try(yamldecode(file("${var.v}/a.yaml")), {})
  home    = can(file("~/.token"))
  yaml    = fileset(path.module, "*.yaml")
  json    = fileset(path.module, "*.json")
}`}.Dir(t), ".")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, u := range declared.Unfollowed {
		got = append(got, strings.Join(strings.Fields(u.Warning)[:7], " ")+" "+u.Variable)
	}
	want := []string{"main.tf:5: the path in fileexists is not ", "main.tf:6: the path in try is not v", "main.tf:7: the path in can is on "}
	if diff := cmp.Diff(want, got); diff != "" || declared.FolderUse != "main.tf:9" {
		t.Errorf("the folder is listed at %q; the warnings (-want +got):\n%s", declared.FolderUse, diff)
	}
}

func TestLocalsThatDoubleEachOtherEnd(t *testing.T) {
	text := bytes.NewBufferString("locals {\n t0 = true ? \"../a\" : \"../b\"\n o0 = { a = \"x\" }\n")
	for i := range 2000 {
		fmt.Fprintf(text, " t%d = \"${local.t%[2]d}${local.t%[2]d}\"\n o%[1]d = { a = local.o%[2]d, b = merge(local.o%[2]d, local.o%[2]d) }\n", i+1, i)
	}
	declared, err := module.Inspect(files{"main.tf": text.String() + "}\n" + outputs("[local.o2000, fileexists(local.t2000)]")}.Dir(t), ".")
	if err != nil || len(declared.Unfollowed) != 1 {
		t.Errorf("got %v and %v, want one warning", declared.Unfollowed, err)
	}
}

func FuzzPaths(f *testing.F) {
	f.Add(outputs(`[for k, v in { a = "../b" } : try(file(format("%s/%s", v, dirname(k))), join("/", []))]`))
	f.Add("data \"x\" \"y\" {\n dynamic \"s\" {\n for_each = fileset(\"..\", \"{a,b}/*\")\n content { f = lookup(s.value) }\n}\n}")
	f.Fuzz(func(t *testing.T, text string) {
		declared, err := module.Inspect(files{"main.tf": text}.Dir(t), ".")
		for _, u := range declared.Unfollowed {
			if err != nil || !strings.HasPrefix(u.Warning, "main.tf:") {
				t.Errorf("got the warning %q and the error %v", u.Warning, err)
			}
		}
	})
}

// BenchmarkPackBesideOtherFiles shows that files which the module does not read cost nothing.
func BenchmarkPackBesideOtherFiles(b *testing.B) {
	for _, count := range []int{0, 20000} {
		all := files{"env/main.tf": "variable \"v\" {}\n" + outputs(`file("${path.module}/../conf/${var.v}.yaml")`)}
		for i := range count {
			all[fmt.Sprintf("other/%d/%d.txt", i%100, i)] = "x"
		}
		dir := checkout(b, all)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := module.Pack(io.Discard, dir, module.PackOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
