package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Load reads and checks a file, as far as that needs no provider and no environment.
func Load(path string) (*File, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path}
	documents, faults := yamlfile.Parse(path, data)
	if len(faults) == 0 {
		if len(documents) != 1 {
			return nil, fmt.Errorf("%s: holds %d documents; write one, for one provider", path, len(documents))
		}
		f.lines, faults = yamlfile.Decode(documents[0], f, yamlfile.Options{})
	}
	if len(faults) > 0 {
		var errs []error
		for _, fault := range faults {
			errs = append(errs, fmt.Errorf("%s: %s", f.place(fault.Line), fault.Message))
		}
		return nil, errors.Join(errs...)
	}
	if settings := documents[0].Get("provider").Get("config"); settings != nil {
		for _, field := range settings.Fields {
			f.lines["provider.config."+field.Name] = field.Line
		}
	}
	return f, errors.Join(f.checkBlanks(documents[0]), f.complete())
}

// ForProvider stands for a file that serves every type of SOURCE or SOURCE@VERSION.
func ForProvider(source string) (*File, error) {
	f := &File{path: "--provider " + source, every: true}
	f.Provider.Source, f.Provider.Version, _ = strings.Cut(source, "@")
	return f, f.complete()
}

// EveryType reports whether all of the provider's types are served, with no rules.
func (f *File) EveryType() bool { return f.every }

// Errorf returns an error at the line of a field, or else of its nearest parent.
func (f *File) Errorf(field, format string, args ...any) error {
	at := field
	for f.lines[at] == 0 && at != "" {
		at = at[:max(0, strings.LastIndexAny(at, ".["))]
	}
	return fmt.Errorf("%s: %s: %w", f.place(f.lines[at]), field, fmt.Errorf(format, args...))
}

func (f *File) place(line int) string {
	if line == 0 {
		return f.path
	}
	return fmt.Sprintf("%s:%d", f.path, line)
}

func (f *File) complete() error {
	p, n := &f.Provider, &f.Namespaces
	p.Name = cmp.Or(p.Name, nameOf(p))
	p.Parallelism = cmp.Or(p.Parallelism, 10)
	p.Timeout = cmp.Or(p.Timeout, Duration(10*time.Minute))
	if p.Config.IsNull() {
		p.Config = cty.EmptyObjectVal
	}
	n.Refresh = cmp.Or(n.Refresh, Duration(30*time.Second))
	n.Idle = cmp.Or(n.Idle, Duration(10*time.Minute))
	n.MaxAge = cmp.Or(n.MaxAge, Duration(time.Hour))
	n.MaxCalls = cmp.Or(n.MaxCalls, 2000)
	n.MaxProviders = cmp.Or(n.MaxProviders, 20)
	if v := n.Vault; v != nil {
		v.Mount, v.AppRoleMount = cmp.Or(v.Mount, "secret"), cmp.Or(v.AppRoleMount, "approle")
	}
	base := cmp.Or(f.API.BasePath, "/{provider}/v1/namespaces/{namespace}")
	f.API.BasePath = strings.TrimSuffix(strings.ReplaceAll(base, "{provider}", p.Name), "/")
	if f.API.NamespacePattern.compiled == nil {
		f.API.NamespacePattern.compiled = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)
	}
	return errors.Join(f.check(), f.readDocuments())
}

func nameOf(p *Provider) string {
	if p.Source != "" {
		return strings.ToLower(p.Source[strings.LastIndex(p.Source, "/")+1:])
	}
	name := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(p.BinaryPath), ".exe"), "terraform-provider-")
	name, _, _ = strings.Cut(name, "_")
	return name
}

func (f *File) readDocuments() error {
	for i := range f.MCP.Documents {
		d := &f.MCP.Documents[i]
		if d.File == "" {
			continue
		}
		path := d.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(f.path), path)
		}
		data, err := readFile(path)
		if err != nil {
			return f.Errorf(fmt.Sprintf("mcp.documents[%d].file", i), "%w", err)
		}
		text, fault := yamlfile.Clean(data)
		if fault != nil {
			return f.Errorf(fmt.Sprintf("mcp.documents[%d].file", i), "%w", fault)
		}
		d.Content = string(text)
	}
	return nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return yamlfile.Read(file)
}
