package web

import (
	_ "embed"
	"net/http"
)

var (
	//go:embed page/index.html
	pageHTML []byte
	//go:embed page/page.js
	pageScript []byte
	//go:embed page/page.css
	pageStyle []byte
)

const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func addPage(routes map[string]http.HandlerFunc) {
	add := func(path, contentType string, content []byte) {
		routes["GET "+path] = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Security-Policy", pagePolicy)
			w.Header().Set("Referrer-Policy", "no-referrer")
			write(w, http.StatusOK, contentType+"; charset=utf-8", content)
		}
	}
	add("/-/docs", "text/html", pageHTML)
	routes["GET /-/docs/"] = toDocs // the page's links are relative, so it has one address
	add("/-/docs/page.js", "text/javascript", pageScript)
	add("/-/docs/page.css", "text/css", pageStyle)
}
