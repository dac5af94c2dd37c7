package install

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const helperTimeout = 2 * time.Minute

// token returns the bearer token for a host, if there is one: from the
// environment, or else a credentials block, or else the credentials helper.
func (c *config) token(ctx context.Context, host string) (string, error) {
	for _, entry := range slices.Backward(c.env) {
		name, value, _ := strings.Cut(entry, "=")
		if spelt, ok := strings.CutPrefix(name, "TF_TOKEN_"); ok {
			if named, ok := normalHost(strings.NewReplacer("__", "-", "_", ".").Replace(spelt)); ok && named == host {
				return strings.TrimSpace(value), nil
			}
		}
	}
	if token, ok := c.tokens[host]; ok || c.helper == nil {
		return strings.TrimSpace(token), nil
	}
	program := c.findHelper()
	if program == "" { // OpenTofu goes on without it too.
		return "", nil
	}
	var answer struct{ Token string }
	err := c.ask(ctx, program, append(slices.Clone(c.helper[1:]), "get", host), "", &answer)
	return answer.Token, err
}

func (c *config) findHelper() (program string) {
	for _, plugins := range c.pluginDirs() {
		for _, dir := range []string{plugins, filepath.Join(plugins, platform)} {
			names, _ := namesIn(dir)
			for _, name := range names {
				if base, _, _ := strings.Cut(strings.TrimSuffix(name, ".exe"), "_v"); base == "terraform-credentials-"+c.helper[0] {
					program = filepath.Join(dir, name)
				}
			}
		}
	}
	return program
}

// ask runs a credentials helper and decodes its answer. Errors quote nothing that it printed.
func (c *config) ask(ctx context.Context, program string, args []string, input string, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.WaitDelay = append([]string{}, c.env...), c.dir, strings.NewReader(input), time.Second
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("the credentials helper %s failed: %w", program, err)
	}
	if json.Unmarshal(output, answer) != nil {
		return fmt.Errorf("the credentials helper %s did not answer with a JSON object", program)
	}
	return nil
}
