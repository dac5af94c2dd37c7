package limits_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/keptfiles"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/install"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
)

func pack(t *testing.T, files testtree.Files) error {
	return second(module.Pack(io.Discard, files.Dir(t), module.PackOptions{}))
}

// archive has count files whose headers each claim a size. Their paths are that deep.
func archive(count, size, depth int) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	must(w.Create("terraform-provider-a_1.tf")) // it passes for a module, and for a provider
	for i := range count - 1 {
		must(w.CreateRaw(&zip.FileHeader{Name: strings.Repeat("a/", depth-1) + fmt.Sprint(i), UncompressedSize64: uint64(size)}))
	}
	must(0, w.Close())
	return data.Bytes()
}

func pull(t *testing.T, layer []byte, annotation string) error {
	r := testregistry.Start(t)
	config := r.Blob("application/vnd.oci.empty.v1+json", []byte("{}"))
	config.Annotations = map[string]string{"a": annotation}
	r.Put("a", "latest", testregistry.Manifest{
		ArtifactType: "application/vnd.opentofu.modulepkg", Config: config, Layers: []testregistry.Descriptor{r.Blob("archive/zip", layer)},
	})
	return second(oci.NewClient(oci.Options{}).Pull(t.Context(), oci.Reference{Registry: r.Host, Repository: "a"}, t.TempDir()))
}

func TestModules(t *testing.T) {
	tryAll(t, []trial{
		{"a module's files together", 0, 1<<30 + 1, "1 GiB", func(t *testing.T, n int) error { return pull(t, archive(2, n, 1), "") }},
		{"its files, links and directories", 0, 100_001, "100000 files", func(t *testing.T, n int) error { return pull(t, archive(n, 0, 1), "") }},
		{"the depth of a path in it", 64, 65, "64 directories", func(t *testing.T, n int) error { return pull(t, archive(2, 0, n), "") }},
		{"a `.tf` file", 16 << 20, 16<<20 + 1, "16 MiB", func(t *testing.T, n int) error { return pack(t, testtree.Files{"main.tf": padded("", n)}) }},
		{"the nesting of its expressions", 4990, 5001, "5000", func(t *testing.T, n int) error {
			return pack(t, testtree.Files{"main.tf": "locals { a = " + nested("(", "1", ")", n) + " }\n"})
		}},
		{"a `.terraformignore`", 64 << 10, 64<<10 + 1, "64 KiB", func(t *testing.T, n int) error {
			return pack(t, testtree.Files{"main.tf": "", ".terraformignore": strings.Repeat("**/x*yz\n", n)[:n]})
		}},
		{"an OCI manifest", 4<<20 - 1000, 4 << 20, "4 MiB", func(t *testing.T, n int) error { return pull(t, archive(1, 0, 1), strings.Repeat("a", n)) }},
		{"a repository's tags", 200_000, 200_001, "200000", func(t *testing.T, n int) error {
			r := testregistry.Start(t)
			r.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				fmt.Fprintf(w, `{"tags": [%s]}`, joined(n, func(i int) string { return fmt.Sprintf(`"1.%d"`, i) }))
			})
			return second(oci.NewClient(oci.Options{}).Tags(t.Context(), oci.Reference{Registry: r.Host, Repository: "a"}))
		}},
		{"git submodules", 0, 101, "100 submodules", submodules},
		{"the entries of `include`", 1000, 1001, "1000 entries", func(_ *testing.T, n int) error {
			return second(manifest.Parse("a.yaml", fmt.Appendf(nil, "{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: a}, "+
				"spec: {module: {source: ./a, include: [%s]}}}", joined(n, strconv.Itoa)), manifest.Options{}))
		}},
		{"the files that a module wrote, together", 64 << 20, 64<<20 + 1, "64 MiB", func(_ *testing.T, n int) error { return keep(1, n) }},
		// An archive may also name 100 files that were left out.
		{"their number", 10_100, 10_101, "10000", func(_ *testing.T, n int) error { return keep(n, 0) }},
	})
}

// keep reads an archive of that many written files, each of that size.
func keep(count, size int) error {
	files := make([]keptfiles.File, count)
	for i := range files {
		files[i] = keptfiles.File{Path: strconv.Itoa(i), Mode: 0o644, Content: make([]byte, size)}
	}
	return second(keptfiles.Decode(must(keptfiles.Encode(files))))
}

func submodules(t *testing.T, n int) error {
	env := []string{"PATH=" + filepath.Dir(testenv.Tool(t, "git")) + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	commit := func(dir string, index ...string) string {
		script := `git init -q && git add -A && git update-index --add "$@" && git -c user.name=a -c user.email=a@example.com commit -qm a && git rev-parse HEAD`
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, index...)...)
		cmd.Dir, cmd.Env = dir, env
		return strings.TrimSpace(string(must(cmd.Output())))
	}
	inner := testtree.Files{"a": ""}.Dir(t)
	id, list := commit(inner), ""
	var index []string
	for i := range n {
		list += fmt.Sprintf("[submodule \"s%d\"]\npath = s%[1]d\nurl = file://%s\n", i, inner)
		index = append(index, "--cacheinfo", fmt.Sprintf("160000,%s,s%d", id, i))
	}
	outer := testtree.Files{"main.tf": "", ".gitmodules": list}.Dir(t)
	commit(outer, index...)
	fetcher := module.NewFetcher(module.Options{CacheDir: t.TempDir(), LocalGit: true, GitEnv: env})
	return second(fetcher.Fetch(t.Context(), module.Ref{Source: "git::file://" + outer}))
}

// installFrom asks a network mirror whose list of versions, and whose CLI configuration, have those sizes.
func installFrom(t *testing.T, zipped []byte, listSize, configSize int) error {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch filepath.Base(r.URL.Path) {
		case "index.json":
			const list = `{"versions": {"1.0.0": {}}}`
			fmt.Fprint(w, strings.Repeat(" ", listSize-len(list)), list)
		case "1.0.0.json":
			fmt.Fprintf(w, `{"archives": {"%s_%s": {"url": "a.zip"}}}`, runtime.GOOS, runtime.GOARCH)
		default:
			_, _ = w.Write(zipped)
		}
	}))
	defer mirror.Close()
	dir := testtree.Files{"tofurc": padded(fmt.Sprintf("provider_installation {\nnetwork_mirror { url = %q }\n}", mirror.URL+"/"), configSize)}.Dir(t)
	installer := install.New(install.Options{CacheDir: t.TempDir(), Env: []string{"TF_CLI_CONFIG_FILE=" + filepath.Join(dir, "tofurc")}})
	defer installer.Close()
	return second(installer.Provider(t.Context(), install.Request{Source: "example.com/acme/a"}))
}

func TestProviders(t *testing.T) {
	small := archive(1, 0, 1)
	tryAll(t, []trial{
		{"a package, unpacked", 0, 4<<30 + 1, "4 GiB", func(t *testing.T, n int) error { return installFrom(t, archive(2, n, 1), 200, 200) }},
		{"its files", 0, 10_001, "10000 files", func(t *testing.T, n int) error { return installFrom(t, archive(n, 0, 1), 200, 200) }},
		{"the depth of a path in the package", 32, 33, "32 directories", func(t *testing.T, n int) error { return installFrom(t, archive(2, 0, n), 200, 200) }},
		{"a list of versions", 16 << 20, 16<<20 + 1, "16 MiB", func(t *testing.T, n int) error { return installFrom(t, small, n, 200) }},
		{"a CLI configuration file", 1 << 20, 1<<20 + 1, "1 MiB", func(t *testing.T, n int) error { return installFrom(t, small, 200, n) }},
		{"a configuration in JSON, for a provider that is driven directly", 16 << 20, 16<<20 + 1, "16 MiB", func(_ *testing.T, n int) error {
			return second(new(tofu.Block).ConformJSON([]byte("{" + strings.Repeat(" ", n-2) + "}")))
		}},
	})
}
