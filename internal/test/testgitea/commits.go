package testgitea

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Delete is a content that removes the file or folder.
const Delete = "\x00delete"

// Commit pushes one commit that writes files, by their paths, and returns its ID. A new branch starts from main.
// A pull request of the branch has the new head a moment later: see [User.AwaitHead].
func (u *User) Commit(repo, branch string, files map[string]string) (commit string, err error) {
	return u.push(repo, branch, "", files)
}

// ForcePush makes the branch one new commit on top of parent, a commit's ID or a branch, and returns its ID.
func (u *User) ForcePush(repo, branch, parent string, files map[string]string) (commit string, err error) {
	return u.push(repo, branch, parent, files)
}

func (u *User) push(repo, branch, parent string, files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(u.server.dir, "clone")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	remote := strings.Replace(u.server.CloneURL(repo), "://", "://"+u.Name+":"+Password+"@", 1)
	if _, err := u.git(dir, "clone", "--quiet", remote, "."); err != nil {
		return "", err
	}
	refspec := "HEAD:refs/heads/" + branch
	if parent != "" {
		refspec = "+" + refspec
	}
	// Only a new branch may be missing, and the clone is then left on main.
	if _, err := u.git(dir, "checkout", "--quiet", cmp.Or(parent, branch), "--"); err != nil && parent != "" {
		return "", err
	}
	for path, content := range files {
		if err := write(filepath.Join(dir, path), content); err != nil {
			return "", err
		}
	}
	for _, args := range [][]string{
		{"add", "--all", "--force"},
		{"commit", "--quiet", "--allow-empty", "--message", "Change " + branch},
		{"push", "--quiet", "origin", refspec},
	} {
		if _, err := u.git(dir, args...); err != nil {
			return "", err
		}
	}
	return u.git(dir, "rev-parse", "HEAD")
}

func write(path, content string) error {
	if content == Delete {
		return os.RemoveAll(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

func (u *User) git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=" + u.Name, "-c", "user.email=" + email(u.Name)}, args...)...)
	cmd.Dir, cmd.Env = dir, u.server.environment()
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// Head returns the commit that a branch, or a whole reference such as refs/pull/1/head, is at.
func (u *User) Head(repo, ref string) (commit string, err error) {
	if !strings.HasPrefix(ref, "refs/") {
		ref = "refs/heads/" + ref
	}
	out, err := u.git(u.server.dir, "ls-remote", "--exit-code", u.server.CloneURL(repo), ref)
	commit, _, _ = strings.Cut(out, "\t")
	return commit, err
}
