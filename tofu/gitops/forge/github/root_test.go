package github

import "testing"

func TestEachKindOfHostHasItsAPI(t *testing.T) {
	for origin, want := range map[string]string{
		"https://github.com":              "https://api.github.com/",
		"http://www.github.com":           "https://api.github.com/",
		"https://acme.ghe.com":            "https://api.acme.ghe.com/",
		"https://github.com.example:8443": "https://github.com.example:8443/api/v3/",
	} {
		if got := apiRoot(origin); got != want {
			t.Errorf("%s: got %s, want %s", origin, got, want)
		}
	}
}
