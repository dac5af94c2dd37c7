package module

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/cliconfig"
	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/pullsecret"
)

// childAccess is what a root module was fetched with, for the modules that it calls.
type childAccess struct {
	secret pullsecret.Secret
	git    gitremote.Options
}

func (f *Fetcher) childAccess(ref Ref) (a childAccess, err error) {
	var root modsource.Address
	if !modsource.IsSnapshot(ref.Source, ref.Digest) {
		root, _ = modsource.Parse(ref.Source) // it has been fetched
	}
	a.secret, err = pullsecret.New(ref.PullSecret, root)
	a.git = gitremote.Options{UserConfig: f.options.GitConfig, PlainHTTP: f.options.PlainHTTP, CAFiles: f.options.CAFiles, Secret: ref.PullSecret}
	return a, err
}

// InitEnv returns what to add to env, the environment of `tofu init`, so that it downloads child
// modules with the pull secret and the certificates that the module was fetched with. It writes
// secrets into dir, a private directory, which the caller removes when init has ended.
func (m *Module) InitEnv(dir string, env []string) ([]string, error) {
	git, secret := m.access.git, m.access.secret
	if len(m.Declared.RemoteModules) == 0 {
		secret = pullsecret.Secret{}
	}
	git.Env, git.Secret = env, nil
	if len(secret.Hosts) > 0 {
		git.Secret = secret.For(modsource.Address{Kind: modsource.Git, Host: secret.Hosts[0]})
	}
	added, err := gitremote.EnvironmentFor(secret.Hosts, dir, git)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{registryLogins: secret.Data[pullsecret.DockerConfig]}
	if token := secret.Token(); token != "" && len(secret.Hosts) > 0 {
		user := cmp.Or(secret.Get("username"), "git")
		logins := map[string]map[string]string{}
		for _, host := range secret.Hosts {
			added = append(added, cliconfig.TokenVariable(host)+"="+token)
			logins[host] = map[string]string{"auth": base64.StdEncoding.EncodeToString([]byte(user + ":" + token))}
			if len(strings.Fields(user+" "+token)) == 2 { // .netrc cannot quote
				files[netrcFile] = fmt.Appendf(files[netrcFile], "machine %s login %s password %s\n", host, user, token)
			}
		}
		if files[registryLogins] == nil {
			files[registryLogins], _ = json.Marshal(map[string]any{"auths": logins}) // strings alone
		}
	}
	for name, variable := range map[string]string{registryLogins: "XDG_RUNTIME_DIR=" + dir, netrcFile: "NETRC=" + filepath.Join(dir, netrcFile)} {
		if files[name] == nil {
			continue
		}
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, files[name], 0o600)); err != nil {
			return nil, err
		}
		added = append(added, variable)
	}
	return added, nil
}

// Where OpenTofu finds the logins for OCI registries, and for archives.
const (
	registryLogins = "containers/auth.json"
	netrcFile      = "netrc"
)
