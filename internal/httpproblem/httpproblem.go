// Package httpproblem writes the errors of nigari's HTTP servers, as RFC 9457 has them.
package httpproblem

import (
	"encoding/json"
	"net/http"
)

// Write answers with a problem, and with the headers that its status calls for.
func Write(w http.ResponseWriter, status int, problem any) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Del("ETag")
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(problem) // nobody is left to tell
}
