package module

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/nigari-dev/nigari/internal/environ"
)

// netrcUser returns the login for a URL's host in the file that OpenTofu takes it from, or nil.
func netrcUser(env []string, u *url.URL) *url.Userinfo {
	file, home, name := environ.Get(env, "NETRC"), environ.Get(env, "HOME"), ".netrc"
	if runtime.GOOS == "windows" {
		home, name = cmp.Or(home, environ.Get(env, "USERPROFILE")), "_netrc"
	}
	if file == "" && home != "" {
		file = filepath.Join(home, name)
	}
	text, _ := os.ReadFile(file) // Most people have none.
	return findInNetrc(string(text), u.Host)
}

// findInNetrc takes no "default" entry, which would go to whichever host a redirect names.
func findInNetrc(text, host string) *url.Userinfo {
	var words []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	var entry map[string]string
	for i := 0; i+1 < len(words); i++ {
		switch key := words[i]; {
		case entry != nil && (key == "machine" || key == "default" || key == "macdef"):
			i = len(words)
		case key == "machine" && strings.EqualFold(words[i+1], host):
			entry = map[string]string{}
			i++
		case key == "login" || key == "password" || key == "account":
			if entry != nil {
				entry[key] = words[i+1]
			}
			i++
		}
	}
	if entry == nil {
		return nil
	}
	return url.UserPassword(entry["login"], entry["password"])
}
