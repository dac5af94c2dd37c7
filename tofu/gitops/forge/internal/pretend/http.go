package pretend

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// PageSize is the most items on a page, whatever was asked for.
const PageSize = 5

// Object is one of JSON. The servers spell out their answers, and borrow no type from the client under test.
type Object = map[string]any

// Call is a request to a server, and its answer.
type Call struct {
	*http.Request
	W http.ResponseWriter
	// Pull is the one that the route's {number} names.
	Pull *Pull
	// Sent is the request's body.
	Sent Object
}

// Handler answers calls under the repository's lock.
func (r *Repository) Handler(answer func(Call)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		r.Lock()
		defer r.Unlock()
		c := Call{Request: request, W: w}
		if text := request.PathValue("number"); text != "" {
			number, _ := strconv.Atoi(text)
			if number < 1 || number > len(r.Pulls) {
				c.Refuse(http.StatusNotFound, "no such number")
				return
			}
			c.Pull = r.Pulls[number-1]
		}
		if request.Method != http.MethodGet && json.NewDecoder(request.Body).Decode(&c.Sent) != nil {
			c.Refuse(http.StatusBadRequest, "the body is no JSON")
			return
		}
		answer(c)
	}
}

// Text returns a string of the request's body, or an empty one.
func (c Call) Text(key string) string {
	text, _ := c.Sent[key].(string)
	return text
}

// Answer sends JSON.
func (c Call) Answer(status int, body any) {
	c.W.Header().Set("Content-Type", "application/json")
	c.W.WriteHeader(status)
	_ = json.NewEncoder(c.W).Encode(body)
}

// Refuse sends an error.
func (c Call) Refuse(status int, message string) { c.Answer(status, Object{"message": message}) }

// Page returns a page of items, counted from 1, and the number of the next or else 0.
func Page(items []Object, number string) (page []Object, next int) {
	n, _ := strconv.Atoi(number)
	n = max(n, 1)
	if n*PageSize < len(items) {
		next = n + 1
	}
	return append([]Object{}, items[min((n-1)*PageSize, len(items)):min(n*PageSize, len(items))]...), next
}

// User returns the ID of a user and their name as the forge spells it, or 0 if there is none such.
func User(name string) (id int, spelled string) {
	names := []string{"Ann", "bob", "cy", "eve", "bot"}
	i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	if i < 0 {
		return 0, name
	}
	return i + 1, names[i]
}
