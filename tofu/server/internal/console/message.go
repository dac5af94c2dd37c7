package console

import (
	"fmt"
	"html"
	"net/http"
)

// Message is a page with no script, for a browser that a sign-in has brought to a route of the API.
type Message struct {
	Title, Text string
	// Code, if set, is shown to be copied.
	Code string
	// Back, if set, is the console's address.
	Back string
}

// The links lead from /api/v1 to the console's files, below whichever prefix.
const messagePage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%[1]s · nigari</title>
<link rel="icon" href="../../icon.svg">
<link rel="stylesheet" href="../../css/theme.css">
<link rel="stylesheet" href="../../css/shell.css">
<link rel="stylesheet" href="../../css/controls.css">
<main class="signin"><img src="../../icon.svg" alt="" width="48" height="48"><h1>%[1]s</h1><p>%[2]s</p>%[3]s</main>
</html>
`

func (m Message) Write(w http.ResponseWriter, status int) {
	var more string
	if m.Code != "" {
		more += "<code>" + html.EscapeString(m.Code) + "</code>"
	}
	if m.Back != "" {
		more += `<a class="button" href="` + html.EscapeString(m.Back) + `">Back to the console</a>`
	}
	h := w.Header()
	h.Set("Content-Type", contentType(".html"))
	h.Set("Content-Security-Policy", policy)
	h.Set("Referrer-Policy", "no-referrer")
	w.WriteHeader(status)
	fmt.Fprintf(w, messagePage, html.EscapeString(m.Title), html.EscapeString(m.Text), more)
}
