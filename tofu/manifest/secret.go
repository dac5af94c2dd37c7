package manifest

import (
	"strings"

	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Secret holds values that must not be shown. It has Kubernetes' shape.
type Secret struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	// Type is Kubernetes' own, such as "Opaque". It is kept and has no effect.
	Type string `json:"type,omitempty"`
	// Data holds the values, which a file has in base64. Those in its stringData win.
	Data map[string][]byte `json:"data,omitempty"`
	// From holds the keys whose values are kept elsewhere.
	From   map[string]SecretSource `json:"from,omitempty"`
	Origin Origin                  `json:"-"`
}

// SecretSource says where a value is kept. Exactly one field is set.
type SecretSource struct {
	// Env is an environment variable of the caller's. Give exactly one of Env, File and URL.
	Env string `json:"env,omitempty"`
	// File is a path from the manifest's folder, on the caller's machine.
	File string `json:"file,omitempty"`
	// URL is one that gocloud.dev/runtimevar opens. It is read for each run.
	URL string `json:"url,omitempty"`
}

const maxSecretKey = 253

// Validate returns s's faults as [Errors]. See [Workspace.Validate].
func (s *Secret) Validate() error { return validate(s).Err() }

func (s *Secret) decode(n *yamlfile.Node) (yamlfile.Lines, []*yamlfile.Error) {
	var written struct {
		Secret
		StringData map[string]string `json:"stringData"`
	}
	lines, faults := yamlfile.Decode(n, &written, yamlfile.Options{Ignore: droppedFields(), Private: true})
	*s = written.Secret
	for key, value := range written.StringData {
		if s.Data == nil {
			s.Data = make(map[string][]byte, len(written.StringData))
		}
		s.Data[key] = []byte(value)
		lines["data."+key] = lines["stringData."+key]
	}
	if len(s.Data) == 0 {
		s.Data = nil
	}
	for _, fault := range faults {
		if strings.HasSuffix(fault.Message, "is not base64") {
			fault.Message += "; plain text goes in stringData"
		}
	}
	return lines, faults
}

func (s *Secret) check(c *checker) {
	// A key that is not valid may be a misplaced value, so no message quotes it.
	valid := func(path, key string) bool {
		ok := len(key) <= maxSecretKey && spelt(key, lowercase+uppercase+digits+"-_.", "")
		if !ok {
			c.failf(path, `a key must be up to %d letters, digits, "-", "_" and "."`, maxSecretKey)
		}
		return ok
	}
	for key := range sorted(s.Data) {
		valid("data."+key, key)
	}
	for key, source := range sorted(s.From) {
		path := "from." + key
		if !valid(path, key) {
			continue
		}
		if _, twice := s.Data[key]; twice {
			c.failf(path, "key %q is in from, and has a value too%s", key, c.at("data."+key))
		}
		c.exactlyOne(path, given{"env", source.Env != ""}, given{"file", source.File != ""}, given{"url", source.URL != ""})
		if source.Env != "" && !isEnvName(source.Env) {
			c.failf(path+".env", "%s.env must be the name of an environment variable, with no $", path)
		}
		c.url(path+".url", source.URL)
	}
}
