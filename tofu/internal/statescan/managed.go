package statescan

import (
	"cmp"
	"encoding/json"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// Instance is a managed resource instance, with the attributes that people know it by. Those that
// the state marks as sensitive are empty.
type Instance struct {
	Type, Provider string
	ID, ARN, Name  string

	resource string
	key      json.RawMessage
}

// Address returns the instance's address. hide is given each key of it, unquoted.
func (i Instance) Address(hide func(string) string) string {
	address := i.resource
	if len(i.key) > 0 && string(i.key) != "null" {
		address += "[" + string(i.key) + "]"
	}
	return quotedKey.ReplaceAllStringFunc(address, func(quoted string) string {
		var key string
		if json.Unmarshal([]byte(quoted), &key) != nil {
			return hide(quoted)
		}
		return strconv.Quote(hide(key))
	})
}

var quotedKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Managed yields the instances of the state's managed resources.
func (s *Facts) Managed() iter.Seq[Instance] {
	return func(yield func(Instance) bool) {
		for _, r := range s.Resources {
			if r.Mode != "managed" {
				continue
			}
			for _, instance := range r.Instances {
				var a struct {
					ID, ARN, Name string
					Tags          struct{ Name string }
				}
				_ = json.Unmarshal(instance.Attributes, &a) // an attribute of another type leaves the rest good
				named := map[string]*string{`"id"`: &a.ID, `"arn"`: &a.ARN, `"name"`: &a.Name, `"tags"`: &a.Tags.Name}
				for _, path := range instance.Sensitive {
					for name, text := range named {
						if len(path) == 0 || string(path[0].Value) == name {
							*text = ""
						}
					}
				}
				found := Instance{Type: r.Type, Provider: r.Provider, ID: a.ID, ARN: a.ARN, Name: cmp.Or(a.Name, a.Tags.Name), key: instance.Key}
				found.resource = strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
				if !yield(found) {
					return
				}
			}
		}
	}
}
