package install

import (
	"bytes"
	"strings"
)

// A method is a block of provider_installation.
type method struct {
	include, exclude patterns
	open             func(i *Installer, c *config, a Address) source
}

// decode adds one file's settings. Those that do not concern providers are ignored.
func (c *config) decode(file string, text []byte) error {
	settings, err := parseSettings(file, text)
	if err != nil {
		return err
	}
	// The parser splits a JSON object into a block for each member.
	isJSON := bytes.HasPrefix(bytes.TrimLeft(text, "\ufeff \t\r\n"), []byte("{"))
	for _, s := range settings {
		switch s.name {
		case "provider_installation":
			if c.methodsFile != "" && (c.methodsFile != file || !isJSON) {
				return s.errorf("there is a provider_installation block already, in %s", c.methodsFile)
			}
			c.methodsFile = file
			err = c.decodeInstallation(s)
		case "credentials":
			err = byHost(s, c.tokens, func(block setting) string { return block.get("token").text() })
		case "host":
			err = byHost(s, c.services, func(block setting) string { return block.get("services").get("providers.v1").text() })
		case "credentials_helper":
			for _, block := range s.children {
				c.helper = append([]string{block.name}, block.get("args").values...)
			}
		case "oci_credentials":
			for _, block := range s.children {
				c.ociCredentials[strings.Trim(block.name, "/")] = decodeOCICredentials(block)
			}
		case "oci_default_credentials":
			c.noAmbient = s.get("discover_ambient_credentials").text() == "false"
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func byHost(s setting, into map[string]string, value func(block setting) string) error {
	for _, block := range s.children {
		host, ok := normalHost(block.name)
		if !ok {
			return block.errorf("the label of a %s block must be a host's name", s.name)
		}
		into[host] = value(block)
	}
	return nil
}

func (c *config) decodeInstallation(s setting) error {
	for _, block := range s.children {
		decode := c.decodeMethod
		if block.name == "dev_overrides" {
			decode = c.decodeOverrides
		}
		if err := decode(block); err != nil {
			return err
		}
	}
	return nil
}

func (c *config) decodeOverrides(block setting) error {
	for _, override := range block.children {
		a, err := ParseAddress(override.name)
		if err != nil {
			return override.errorf("%w", err)
		}
		if override.text() == "" {
			return override.errorf("the override of %s needs a directory", a)
		}
		c.overrides[a] = c.abs(override.text())
	}
	return nil
}

func (c *config) decodeMethod(block setting) (err error) {
	argument, ok := map[string]string{
		"direct": "", "filesystem_mirror": "path", "network_mirror": "url", "oci_mirror": "repository_template",
	}[block.name]
	if !ok {
		return block.unknown("provider_installation", "direct", "filesystem_mirror", "network_mirror", "oci_mirror", "dev_overrides")
	}
	place := block.get(argument)
	if argument != "" && place.text() == "" {
		return block.errorf("%s needs a %s", block.name, argument)
	}
	var m method
	if m.include, err = decodePatterns(block.get("include")); err != nil {
		return err
	}
	if m.exclude, err = decodePatterns(block.get("exclude")); err != nil {
		return err
	}
	switch block.name {
	case "direct":
		m.open = func(i *Installer, c *config, a Address) source {
			return &registry{installer: i, config: c, host: a.Host}
		}
	case "filesystem_mirror":
		m.open = func(_ *Installer, c *config, _ Address) source { return filesystemMirror{c.abs(place.text())} }
	case "network_mirror":
		base, err := parseBase(place.text())
		if err != nil {
			return place.errorf("%w", err)
		}
		m.open = func(i *Installer, c *config, _ Address) source { return networkMirror{i.site(c, base), base} }
	case "oci_mirror":
		template, err := parseTemplate(place.text(), m.include)
		if err != nil {
			return place.errorf("%w", err)
		}
		m.open = func(i *Installer, c *config, a Address) source { return &ociMirror{i, c, template.expand(a)} }
	}
	c.methods = append(c.methods, m)
	return nil
}

func decodePatterns(s setting) (patterns, error) {
	var list patterns
	for _, text := range s.values {
		pattern, err := parsePattern(text)
		if err != nil {
			return nil, s.errorf("%s: %w", s.name, err)
		}
		list = append(list, pattern)
	}
	return list, nil
}
