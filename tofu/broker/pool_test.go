//go:build unix

package broker_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nigari-dev/nigari/internal/batch"
	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/broker"
)

func TestReplaysShareAProcessOnlyIfAllIsAlike(t *testing.T) {
	const replays = 12
	type variation struct {
		broker.Options
		configuration string
	}
	// The first of a kind starts its own process. The next starts two for all: one configured, and one not.
	for name, c := range map[string]struct {
		vary func(v *variation, n int)
		want int
	}{
		"all alike":          {func(v *variation, _ int) { v.Env = append(v.Env, "PWD="+v.Dir) }, 1 + 2},
		"two scopes":         {func(v *variation, n int) { v.Scope = fmt.Sprint(n % 2) }, 2 + 4},
		"too many scopes":    {func(v *variation, n int) { v.Scope = fmt.Sprint(n % 6) }, 6 + 8 + 2},
		"no scope":           {func(v *variation, _ int) { v.Scope = "" }, replays},
		"their credentials":  {func(v *variation, n int) { v.Env = append(v.Env, fmt.Sprint("TOKEN=", n)) }, replays},
		"their own settings": {func(v *variation, n int) { v.configuration = fmt.Sprint(n) }, replays + 1},
		"a path upwards":     {func(v *variation, _ int) { v.configuration = "../a" }, replays + 1},
		"another provider":   {func(v *variation, _ int) { v.Packages[0].Address = "example.com/hashicorp/random" }, replays},
		"a sandbox": {func(v *variation, _ int) {
			v.Sandbox = func(ctx context.Context, cmd *exec.Cmd, tether *os.File) error {
				return child.Run(ctx, cmd, child.Options{Tether: tether})
			}
		}, replays},
	} {
		t.Run(name, func(t *testing.T) {
			notes := filepath.Join(t.TempDir(), "started")
			script := `echo $$ "$PWD" >>` + notes + "; exec " + testenv.ProviderPath(t, "random")
			all, recordings := make([]variation, replays), make([][]byte, replays)
			for n := range all {
				v := &all[n]
				v.Options = optionsAt(t, "registry.opentofu.org/hashicorp/random", script)
				v.Scope = "one"
				c.vary(v, n)
				v.Record = true
				s := new(broker.Broker).Proxy(t.Context(), v.Options)
				check(t, errors.Join(callAbout(t, s, "Configure", v.configuration), s.Close()))
				var err error
				recordings[n], err = s.Recording(nil)
				check(t, err)
			}
			check(t, os.Remove(notes))

			ctx, end := batch.Begin(t.Context())
			for n, v := range all {
				check(t, new(broker.Broker).Replay(ctx, v.Options, nil, recordings[n]))
			}
			end()
			text, err := os.ReadFile(notes)
			check(t, err)
			if got := strings.Count(string(text), "\n"); got != c.want {
				t.Errorf("%d processes were started, not %d", got, c.want)
			}
			for line := range strings.Lines(string(text)) {
				number, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
				if pid, _ := strconv.Atoi(number); syscall.Kill(pid, 0) == nil {
					t.Errorf("the process in %s is left", dir)
				}
				if _, err := os.Stat(dir); err == nil && strings.Contains(dir, "nigari-shared-") {
					t.Errorf("%s is left", dir)
				}
			}
		})
	}
}
