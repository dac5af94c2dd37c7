package install

import (
	"bytes"
	"strings"

	"github.com/nigari-dev/nigari/internal/cliconfig"
)

// A method is a block of provider_installation.
type method struct {
	include, exclude patterns
	open             func(i *Installer, c *config, a Address) source
}

// decode adds one file's settings. Those that do not concern providers are ignored.
func (c *config) decode(file cliconfig.File) error {
	// The parser splits a JSON object into a block for each member.
	isJSON := bytes.HasPrefix(bytes.TrimLeft(file.Text, "\ufeff \t\r\n"), []byte("{"))
	for _, s := range file.Settings {
		var err error
		switch s.Name {
		case "provider_installation":
			if c.methodsFile != "" && (c.methodsFile != file.Path || !isJSON) {
				return s.Errorf("there is a provider_installation block already, in %s", c.methodsFile)
			}
			c.methodsFile = file.Path
			err = c.decodeInstallation(s)
		case "oci_credentials":
			for _, block := range s.Children {
				c.ociCredentials[strings.Trim(block.Name, "/")] = decodeOCICredentials(block)
			}
		case "oci_default_credentials":
			c.noAmbient = s.Get("discover_ambient_credentials").Text() == "false"
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *config) decodeInstallation(s cliconfig.Setting) error {
	for _, block := range s.Children {
		decode := c.decodeMethod
		if block.Name == "dev_overrides" {
			decode = c.decodeOverrides
		}
		if err := decode(block); err != nil {
			return err
		}
	}
	return nil
}

func (c *config) decodeOverrides(block cliconfig.Setting) error {
	for _, override := range block.Children {
		a, err := ParseAddress(override.Name)
		if err != nil {
			return override.Errorf("%w", err)
		}
		if override.Text() == "" {
			return override.Errorf("the override of %s needs a directory", a)
		}
		c.overrides[a] = c.Abs(override.Text())
	}
	return nil
}

func (c *config) decodeMethod(block cliconfig.Setting) (err error) {
	argument, ok := map[string]string{
		"direct": "", "filesystem_mirror": "path", "network_mirror": "url", "oci_mirror": "repository_template",
	}[block.Name]
	if !ok {
		return block.Unknown("provider_installation", "direct", "filesystem_mirror", "network_mirror", "oci_mirror", "dev_overrides")
	}
	place := block.Get(argument)
	if argument != "" && place.Text() == "" {
		return block.Errorf("%s needs a %s", block.Name, argument)
	}
	var m method
	if m.include, err = decodePatterns(block.Get("include")); err != nil {
		return err
	}
	if m.exclude, err = decodePatterns(block.Get("exclude")); err != nil {
		return err
	}
	switch block.Name {
	case "direct":
		m.open = func(i *Installer, c *config, a Address) source {
			return &registry{installer: i, config: c, host: a.Host}
		}
	case "filesystem_mirror":
		m.open = func(_ *Installer, c *config, _ Address) source { return filesystemMirror{c.Abs(place.Text())} }
	case "network_mirror":
		base, err := parseBase(place.Text())
		if err != nil {
			return place.Errorf("%w", err)
		}
		m.open = func(i *Installer, c *config, _ Address) source { return networkMirror{i.site(c, base), base} }
	case "oci_mirror":
		template, err := parseTemplate(place.Text(), m.include)
		if err != nil {
			return place.Errorf("%w", err)
		}
		m.open = func(i *Installer, c *config, a Address) source { return &ociMirror{i, c, template.expand(a)} }
	}
	c.methods = append(c.methods, m)
	return nil
}

func decodePatterns(s cliconfig.Setting) (patterns, error) {
	var list patterns
	for _, text := range s.Values {
		pattern, err := parsePattern(text)
		if err != nil {
			return nil, s.Errorf("%s: %w", s.Name, err)
		}
		list = append(list, pattern)
	}
	return list, nil
}
