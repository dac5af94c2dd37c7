// Package console serves the web console: static pages that are a client of the API.
//
// The pages hold no data and no authority. They build the document from text nodes alone, and
// their content policy has the browser refuse any other way. jsconfig.json checks their types:
//
//	tsc -p tofu/server/internal/console/jsconfig.json
package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed static
var files embed.FS

// policy allows this origin's files and API, and no string to become markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the console. Its links are relative, so it works below any path.
type Handler struct {
	// EmbedderSignsIn tells that the browser brings another's credentials, so the console asks for no token.
	EmbedderSignsIn bool
	// SSO tells that people can sign in through the server's provider.
	SSO bool
}

func (c Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.Error(w, "there is no such page; the console is at /", http.StatusNotFound)
		return
	}
	if name == "index.html" && c.EmbedderSignsIn {
		content = bytes.Replace(content, []byte("<html "), []byte(`<html data-sign-in="embedder" `), 1)
	} else if name == "index.html" && c.SSO {
		content = bytes.Replace(content, []byte("<html "), []byte(`<html data-sign-in="sso" `), 1)
	}
	h := w.Header()
	h.Set("Content-Type", contentType(name))
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	// The browser asks each time, so that an upgrade never mixes two releases' modules.
	h.Set("Cache-Control", "no-cache")
	h.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// contentType does not ask the system, whose tables may call a module plain text.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "application/octet-stream"
}
