package cliconfig

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/download"
)

const helperTimeout = 2 * time.Minute

// Token returns the bearer token for a host, if there is one: from the
// environment, or else a credentials block, or else the credentials helper.
func (c *Config) Token(ctx context.Context, host string) (string, error) {
	if token, ok := c.Tokens[host]; ok || c.helper == nil {
		return token, nil
	}
	program := c.findHelper()
	if program == "" { // OpenTofu goes on without it too.
		return "", nil
	}
	var answer struct{ Token string }
	err := c.Ask(ctx, program, append(slices.Clone(c.helper[1:]), "get", host), "", &answer)
	return answer.Token, err
}

const tokenPrefix = "TF_TOKEN_"

// TokenVariable returns the name of the environment variable that holds a host's token.
func TokenVariable(host string) string {
	return tokenPrefix + strings.NewReplacer("-", "__", ".", "_").Replace(host)
}

// TokensIn returns the tokens that an environment's TF_TOKEN_* variables hold, by host.
func TokensIn(env []string) map[string]string {
	tokens := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if spelt, ok := strings.CutPrefix(name, tokenPrefix); ok {
			if host, ok := download.NormalHost(strings.NewReplacer("__", "-", "_", ".").Replace(spelt)); ok {
				tokens[host] = strings.TrimSpace(value)
			}
		}
	}
	return tokens
}

// Advice tells one whom a host refuses where its token is kept.
func Advice(host string) string {
	advice := fmt.Sprintf("check the credentials block for %q in the CLI configuration", host)
	if !strings.Contains(host, ":") {
		advice += ", or " + TokenVariable(host)
	}
	return advice
}

func (c *Config) findHelper() (program string) {
	for _, plugins := range c.PluginDirs() {
		for _, dir := range []string{plugins, filepath.Join(plugins, runtime.GOOS+"_"+runtime.GOARCH)} {
			for _, name := range namesIn(dir) {
				if base, _, _ := strings.Cut(strings.TrimSuffix(name, ".exe"), "_v"); base == "terraform-credentials-"+c.helper[0] {
					program = filepath.Join(dir, name)
				}
			}
		}
	}
	return program
}

// Ask runs a credentials helper and decodes its answer. Errors quote nothing that it printed.
func (c *Config) Ask(ctx context.Context, program string, args []string, input string, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.WaitDelay = append([]string{}, c.Env...), c.dir, strings.NewReader(input), time.Second
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("the credentials helper %s failed: %w", program, err)
	}
	if json.Unmarshal(output, answer) != nil {
		return fmt.Errorf("the credentials helper %s did not answer with a JSON object", program)
	}
	return nil
}
