package cli

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// maxWrapper is how much of a script is read. The actions' wrappers have about 1 MiB.
const maxWrapper = 8 << 20

// unwrapped returns the real binary if path is the script that the GitHub actions setup-opentofu
// and setup-terraform put in its place, and otherwise path. That script changes the exit status,
// passes on no interrupt, and copies all output, sensitive or not, to $GITHUB_OUTPUT.
//
// Any other script is left in charge, since it may be there to supply credentials.
func unwrapped(path string) string {
	script, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	binary, err := exec.LookPath(script + "-bin")
	if err != nil {
		return path
	}
	f, err := os.Open(script)
	if err != nil {
		return path
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, maxWrapper)) // what cannot be read is not recognised
	if !bytes.HasPrefix(text, []byte("#!")) {
		return path
	}
	for _, sign := range []string{"TOFU_CLI_PATH", "TERRAFORM_CLI_PATH", "GITHUB_OUTPUT"} {
		if bytes.Contains(text, []byte(sign)) {
			return binary
		}
	}
	return path
}
