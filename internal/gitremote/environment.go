package gitremote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/plainhttp"
)

// credentialHelper answers git from the environment. printf is built into the shell, so no process has the password as an argument.
const credentialHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$NIGARI_GIT_USERNAME" "$NIGARI_GIT_PASSWORD"; }; f`

// environment returns git's environment, for which it writes files into the private directory dir.
func (r *Remote) environment(dir string) ([]string, error) {
	env := slices.DeleteFunc(slices.Clone(r.options.Env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !passes(strings.ToUpper(name), r.options.UserConfig)
	})
	protocols := "https:ssh:" + r.scheme // The user's configuration may rewrite one to the other.
	env = append(env, "GIT_DIR="+filepath.Join(dir, "repository"), "GIT_ALLOW_PROTOCOL="+protocols,
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "LC_ALL=C", "LANGUAGE=C")
	if !r.options.UserConfig {
		env = append(env, "HOME="+dir, "GIT_CONFIG_NOSYSTEM=1")
	}
	config := [][2]string{
		{"core.hooksPath", os.DevNull}, {"gc.auto", "0"}, {"maintenance.auto", "false"}, {"fetch.unpackLimit", "1"},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "120"},
	}
	scope := "credential." + r.scheme + "://" + r.host
	if password := r.secret("password"); password != "" {
		// The empty helper switches off the user's own, which would store the password.
		config = append(config, [2]string{"credential.helper", ""}, [2]string{scope + ".helper", credentialHelper})
		env = append(env, "NIGARI_GIT_USERNAME="+cmp.Or(r.secret("username"), r.user, "git"), "NIGARI_GIT_PASSWORD="+password)
	} else if r.user != "" {
		config = append(config, [2]string{scope + ".username", r.user})
	}
	env = append(env, configVariables(env, config)...)

	if r.secret("identity") != "" || !r.options.UserConfig {
		command, err := r.sshCommand(dir)
		if err != nil {
			return nil, err
		}
		env = append(env, "GIT_SSH_COMMAND="+command, "GIT_SSH_VARIANT=ssh")
	}
	if len(r.options.CAFiles) > 0 {
		bundle := filepath.Join(dir, "ca.pem")
		return append(env, "GIT_SSL_CAINFO="+bundle), writeBundle(bundle, env, r.options.CAFiles)
	}
	return env, nil
}

// EnvironmentFor returns what to add to o.Env so that a program that runs git signs in to the
// hosts with the secret, and trusts the certificates. It writes files into the private directory dir.
func EnvironmentFor(hosts []string, dir string, o Options) (env []string, err error) {
	r := &Remote{options: o}
	if password := r.secret("password"); password != "" {
		var config [][2]string
		for _, host := range hosts {
			for _, scheme := range []string{"https", "http"} {
				if scheme == "https" || plainhttp.Loopback(host) || plainhttp.Listed(host, o.PlainHTTP) {
					helper := "credential." + scheme + "://" + host + ".helper"
					config = append(config, [2]string{helper, ""}, [2]string{helper, credentialHelper})
				}
			}
		}
		env = append(configVariables(o.Env, config), "NIGARI_GIT_USERNAME="+cmp.Or(r.secret("username"), "git"), "NIGARI_GIT_PASSWORD="+password)
	}
	if r.secret("identity") != "" {
		command, err := r.sshCommand(dir)
		if err != nil {
			return nil, err
		}
		env = append(env, "GIT_SSH_COMMAND="+command, "GIT_SSH_VARIANT=ssh")
	}
	if len(o.CAFiles) > 0 {
		bundle := filepath.Join(dir, "ca.pem")
		return append(env, "GIT_SSL_CAINFO="+bundle, "SSL_CERT_FILE="+bundle), writeBundle(bundle, o.Env, o.CAFiles)
	}
	return env, nil
}

// configVariables returns the variables that add settings to those that env gives git.
func configVariables(env []string, config [][2]string) (added []string) {
	count, _ := strconv.Atoi(environ.Get(env, "GIT_CONFIG_COUNT"))
	for _, pair := range config {
		added = append(added, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, pair[1]))
		count++
	}
	return append(added, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

// passes reports whether git gets a variable. It never gets those that point
// into a repository, which are set within a hook, nor those that trace secrets.
func passes(name string, userConfig bool) bool {
	switch name {
	case "PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_EXEC_PATH":
		return true
	case "GIT_ASKPASS", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT":
		return userConfig
	}
	return userConfig && (!strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "GIT_CONFIG_") || strings.HasPrefix(name, "GIT_SSL_"))
}

// sshCommand offers the secret's key and no other. ssh finds the account's own
// keys whatever HOME says, so they must be switched off by name.
func (r *Remote) sshCommand(dir string) (string, error) {
	identity, hosts := filepath.Join(dir, "identity"), filepath.Join(dir, "known_hosts")
	args := []string{"ssh", "-i", identity, "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none", "-o", "ControlPath=none",
		"-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=yes", "-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=30"}
	if !r.options.UserConfig {
		args = append(args, "-F", os.DevNull)
	}
	if r.secret("known_hosts") != "" || !r.options.UserConfig {
		args = append(args, "-o", `UserKnownHostsFile="`+filepath.ToSlash(hosts)+`"`)
	}
	for i, arg := range args {
		args[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	// ssh refuses a key with carriage returns, or without a last line break.
	write := func(file, key string) error {
		return os.WriteFile(file, []byte(strings.ReplaceAll(r.secret(key), "\r", "")+"\n"), 0o600)
	}
	return strings.Join(args, " "), errors.Join(write(identity, "identity"), write(hosts, "known_hosts"))
}

// writeBundle joins the system's certificates and the given ones, since git takes one file.
func writeBundle(file string, env, caFiles []string) error {
	var bundle []byte
	for _, system := range []string{environ.Get(env, "GIT_SSL_CAINFO"), environ.Get(env, "SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"} {
		bundle, _ = os.ReadFile(system)
		if len(bundle) > 0 {
			break
		}
	}
	for _, name := range caFiles {
		pem, err := os.ReadFile(name)
		if err != nil {
			return fmt.Errorf("reading the certificate authority: %w", err)
		}
		bundle = append(append(bundle, '\n'), pem...)
	}
	return os.WriteFile(file, bundle, 0o600)
}
