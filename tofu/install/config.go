package install

import (
	"cmp"
	"path/filepath"
	"runtime"

	"github.com/nigari-dev/nigari/internal/cliconfig"
)

// config is what OpenTofu's CLI configuration says about installing providers.
type config struct {
	*cliconfig.Config

	methodsFile    string // that has the provider_installation block, if one does
	methods        []method
	overrides      map[Address]string
	impliedMirrors []string

	ociCredentials map[string]ociCredentials
	noAmbient      bool // oci_default_credentials rules Docker's configuration out
}

func loadConfig(env []string, dir string) (*config, error) {
	loaded, err := cliconfig.Load(env, dir)
	if err != nil {
		return nil, err
	}
	c := &config{Config: loaded, overrides: map[Address]string{}, ociCredentials: map[string]ociCredentials{}}
	c.impliedMirrors = append([]string{c.Abs("terraform.d/plugins")}, c.userMirrors()...)
	for _, file := range c.Files {
		if err := c.decode(file); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *config) userMirrors() []string {
	dirs := c.PluginDirs()
	switch runtime.GOOS {
	case "windows":
		dirs = append(dirs, c.Under("APPDATA", "HashiCorp/Terraform/plugins"))
	case "darwin":
		const plugins = "/Library/Application Support/io.terraform/plugins"
		dirs = append(dirs, c.Under("HOME", plugins), plugins)
	default:
		dirs = append(dirs, cmp.Or(c.Under("XDG_DATA_HOME", "terraform/plugins"), c.Under("HOME", ".local/share/terraform/plugins")))
		for _, shared := range filepath.SplitList(cmp.Or(c.Getenv("XDG_DATA_DIRS"), "/usr/local/share:/usr/share")) {
			dirs = append(dirs, filepath.Join(c.Abs(shared), "terraform", "plugins"))
		}
	}
	return cliconfig.Present(dirs...)
}
