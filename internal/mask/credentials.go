package mask

import (
	"encoding/json"
	"regexp"
	"strings"
)

// credentialName leaves out a plain "key", which is what a tag has.
var credentialName = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|secret|token|(private|secret|access|api)[_-]?key)$`)

// credentialsIn returns the strings of a JSON document that are named like a credential, since a
// module that decodes a secret uses them one by one. Its other strings, such as a region, would blind
// the reader if they were hidden everywhere.
func credentialsIn(secret string) []string {
	var document any
	if strings.IndexAny(strings.TrimSpace(secret), "{[") != 0 || json.Unmarshal([]byte(secret), &document) != nil {
		return nil
	}
	return appendCredentials(nil, "", document)
}

func appendCredentials(found []string, name string, value any) []string {
	switch value := value.(type) {
	case string:
		if len(value) >= minAnywhere && credentialName.MatchString(name) {
			found = append(found, value)
		}
	case []any:
		for _, item := range value {
			found = appendCredentials(found, name, item)
		}
	case map[string]any:
		for name, item := range value {
			found = appendCredentials(found, name, item)
		}
	}
	return found
}
