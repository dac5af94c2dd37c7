package gateway_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu"
)

// startRandom serves the random provider with the defaults: a directory store, an issued token, the audit log.
func startRandom(b *testing.B) (s *server, token string) {
	s = start(b, []string{"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(b)}, "--provider", "hashicorp/random", "--log-level", "warn")
	s.contract = nil
	return s, s.token("benchmark", "-n", "a", "--role", "operator")
}

type timings []time.Duration

func (t *timings) add(work func()) {
	began := time.Now()
	work()
	*t = append(*t, time.Since(began))
}

// median is in milliseconds.
func (t timings) median() float64 {
	slices.Sort(t)
	return t[len(t)/2].Seconds() * 1000
}

// BenchmarkCreate takes turns between the gateway and `tofu apply` in a directory that is initialised.
func BenchmarkCreate(b *testing.B) {
	s, token := startRandom(b)
	dir, binary, env := b.TempDir(), testenv.Tool(b, "tofu"), []string{"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(b), "HOME=" + b.TempDir()}
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`resource "random_string" "it" { length = 16 }`), 0o600); err != nil {
		b.Fatal(err)
	}
	command := func(args ...string) {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = dir, env
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	command("init")
	var applies, posts timings
	for b.Loop() {
		_ = os.Remove(filepath.Join(dir, "terraform.tfstate"))
		applies.add(func() { command("apply", "-auto-approve") })
		for range 20 {
			posts.add(func() { s.do("POST", "a/string", `{"length":16}`, token).want(201) })
		}
	}
	b.ReportMetric(applies.median(), "apply-ms")
	b.ReportMetric(posts.median(), "gateway-ms")
	b.ReportMetric(applies.median()/posts.median(), "times-faster")
}

// BenchmarkRead takes turns between a GET and the package's own Read.
func BenchmarkRead(b *testing.B) {
	s, token := startRandom(b)
	location := s.do("POST", "a/string", `{"length":16}`).want(201).location()
	provider, err := tofu.Start(b.Context(), testenv.ProviderPath(b, "random"), tofu.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer provider.Close()
	if err := provider.Configure(b.Context(), cty.NilVal); err != nil {
		b.Fatal(err)
	}
	object, err := provider.Create(b.Context(), "random_string", cty.ObjectVal(map[string]cty.Value{"length": cty.NumberIntVal(16)}))
	var reads, gets timings
	for b.Loop() && err == nil {
		reads.add(func() { _, err = provider.Read(b.Context(), object) })
		gets.add(func() { s.do("GET", location, "", token).want(200) })
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(reads.median(), "package-ms")
	b.ReportMetric(gets.median(), "gateway-ms")
	b.ReportMetric(gets.median()-reads.median(), "added-ms")
}

// BenchmarkMemory reports the most that the gateway and its providers held in each quarter of
// the requests. Of each 100, one creates, one changes, one lists, one deletes, and the others read.
func BenchmarkMemory(b *testing.B) {
	s, token := startRandom(b)
	var samples []float64
	var location string
	for i := 0; b.Loop(); i++ {
		switch i % 100 {
		case 0:
			location = s.do("POST", "a/string", `{"length":16}`, token).want(201).location()
		case 1:
			location = s.do("PATCH", location+"?allowReplace=true", `{"length":17}`, token).want(200).location()
		case 2:
			s.do("GET", "a/string", "", token).want(200)
		case 99:
			s.do("DELETE", location, "", token).want(204)
			samples = append(samples, s.residentMiB())
		default:
			s.do("GET", location, "", token).want(200)
		}
	}
	for quarter, size := 0, len(samples)/4; quarter < 4 && size > 0; quarter++ {
		b.ReportMetric(slices.Max(samples[quarter*size:][:size]), fmt.Sprintf("q%d-MiB", quarter+1))
	}
}

var resident = regexp.MustCompile(`VmRSS:\s*(\d+) kB`)

func (s *server) residentMiB() (total float64) {
	var processes map[string][]struct{ PID int }
	if err := json.Unmarshal([]byte(s.do("GET", "/-/providers", "").body), &processes); err != nil {
		s.t.Fatal(err)
	}
	for _, process := range append(processes["random"], struct{ PID int }{os.Getpid()}) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.PID))
		if found := resident.FindSubmatch(status); found != nil {
			kB, _ := strconv.ParseFloat(string(found[1]), 64)
			total += kB / 1024
		}
	}
	if total == 0 {
		s.t.Skip("it needs /proc")
	}
	return total
}
