package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// Release is which program a binary is, and which version of it.
type Release struct {
	// Terraform is false for OpenTofu.
	Terraform bool
	// Version is such as "1.11.5".
	Version string
}

// String returns a phrase such as "OpenTofu 1.11.5".
func (r Release) String() string {
	if r.Terraform {
		return "Terraform " + r.Version
	}
	return "OpenTofu " + r.Version
}

// Check returns an error for a release that is too old for this package to run.
func (r Release) Check() error {
	if r.Since("1.6", "1.5") {
		return nil
	}
	return fmt.Errorf("%s is too old; use OpenTofu 1.6 or Terraform 1.5, or a later one", r)
}

// Since reports whether r is of the series given for its program, such as "1.8", or of a later
// one. An empty series stands for none: the answer is then false.
func (r Release) Since(openTofu, terraform string) bool {
	first := openTofu
	if r.Terraform {
		first = terraform
	}
	major, minor := series(r.Version)
	firstMajor, firstMinor := series(first)
	return first != "" && (major > firstMajor || major == firstMajor && minor >= firstMinor)
}

func series(version string) (major, minor int) {
	parts := strings.Split(version+".", ".")
	major, _ = strconv.Atoi(parts[0])
	minor, _ = strconv.Atoi(parts[1])
	return major, minor
}

// versionLine is in what `version` prints. Its JSON does not say which program it is.
var versionLine = regexp.MustCompile(`(?m)^(OpenTofu|Terraform) v(\d+\.\d+\.\S+)`)

// Release returns what the binary said of itself in an earlier command, or else asks it.
func (t *Tofu) Release(ctx context.Context) (Release, error) {
	if t.release.Version != "" {
		return t.release, nil
	}
	_, err := t.run(ctx, []string{"version"}, func(f *os.File) error {
		text, err := io.ReadAll(io.LimitReader(f, 1<<20))
		if err != nil {
			return err
		}
		match := versionLine.FindSubmatch(text)
		if match == nil {
			return fmt.Errorf("%s is not OpenTofu: it prints no version", t.Binary)
		}
		t.release = Release{Terraform: string(match[1]) == "Terraform", Version: string(match[2])}
		return nil
	})
	return t.release, err
}

// Assume tells t which release its binary is, as [Tofu.Release] has returned for the same binary
// before. That spares asking it.
func (t *Tofu) Assume(r Release) { t.release = r }
