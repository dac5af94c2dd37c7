// Package mount finds where in somebody's mux a handler is mounted.
package mount

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Prefix returns what [http.StripPrefix] has taken from a request's path, such as "/infra", or "".
func Prefix(r *http.Request) string {
	sent, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return ""
	}
	prefix, found := strings.CutSuffix(sent.EscapedPath(), r.URL.EscapedPath())
	if !found || strings.HasPrefix(prefix, "//") { // which a browser would take for a host
		return ""
	}
	return prefix
}

// Document returns an OpenAPI document, which is a JSON object that names no servers, with the
// request's prefix as its one server.
func Document(r *http.Request, document []byte) []byte {
	prefix := Prefix(r)
	if prefix == "" {
		return document
	}
	servers, _ := json.Marshal([]map[string]string{{"url": prefix}}) // texts always encode
	return slices.Concat([]byte(`{"servers":`), servers, []byte(","), bytes.TrimPrefix(document, []byte("{")))
}
