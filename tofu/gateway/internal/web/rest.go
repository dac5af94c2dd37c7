package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	mounted "github.com/nigari-dev/nigari/internal/mount"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/service"
)

const defaultLimit = 100

// rest splits the path before it unescapes it, so an ID may hold a slash.
func (s *server) rest(w http.ResponseWriter, r *http.Request, who auth.Principal) {
	segments := strings.Split(strings.TrimSuffix(r.URL.EscapedPath(), "/"), "/")
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // EscapedPath is well formed
	}
	for _, m := range s.mounts {
		if namespace, rest, ok := m.match(segments); ok {
			request := service.Request{Who: who, Namespace: namespace, Limit: defaultLimit}
			p := m.route(w, r.Method, rest, &request)
			if p == nil {
				p = readOptions(r, &request)
			}
			if p != nil {
				refuse(w, p)
				return
			}
			m.respond(w, r, request, m.Do(r.Context(), request))
			return
		}
	}
	refuse(w, problem.NotFound("there is no such route").WithHint("/-/docs lists the routes"))
}

func (m *mount) route(w http.ResponseWriter, method string, rest []string, request *service.Request) *problem.Problem {
	resource, data := m.API.Resources[rest[0]], m.API.DataSources[rest[0]]
	if resource == nil && data == nil {
		known := append(model.Sorted(m.API.Resources), model.Sorted(m.API.DataSources)...)
		return problem.NotFound("there is no type %.100q%s", rest[0], nearest.Hint(rest[0], known))
	}
	var actions map[string]service.Action
	switch {
	case len(rest) == 1 && resource == nil:
		actions = map[string]service.Action{http.MethodGet: service.Read}
	case len(rest) == 1 && data != nil:
		actions = map[string]service.Action{http.MethodGet: service.Read, http.MethodPost: service.Create}
	case len(rest) == 1:
		actions = map[string]service.Action{http.MethodGet: service.List, http.MethodPost: service.Create}
	case resource == nil:
	case len(rest) == 2:
		request.ID = rest[1]
		actions = map[string]service.Action{
			http.MethodGet: service.Get, http.MethodPut: service.Update, http.MethodPatch: service.Patch, http.MethodDelete: service.Delete,
		}
	case len(rest) == 3 && rest[1] == "-" && rest[2] == "list":
		actions = map[string]service.Action{http.MethodGet: service.List}
	case len(rest) == 3 && rest[1] == "-" && rest[2] == "plan":
		request.DryRun, actions = true, map[string]service.Action{http.MethodPost: service.Create}
	case len(rest) == 4 && rest[1] == "-" && rest[2] == "operations":
		request.ID, actions = rest[3], map[string]service.Action{http.MethodGet: service.Operation}
	case len(rest) == 4 && rest[2] == "-" && rest[3] == "plan":
		request.ID, request.DryRun = rest[1], true
		actions = map[string]service.Action{http.MethodPut: service.Update, http.MethodPatch: service.Patch, http.MethodDelete: service.Delete}
	case len(rest) == 4 && rest[2] == "-" && rest[3] == "untaint":
		request.ID, actions = rest[1], map[string]service.Action{http.MethodPost: service.Untaint}
	}
	if actions == nil {
		return problem.NotFound("there is no such route").WithHint("write a / in an ID as %2F")
	}
	if method == http.MethodHead {
		method = http.MethodGet
	}
	request.Action, request.Type = actions[method], resource
	if request.Action == "" {
		allowed := strings.Join(model.Sorted(actions), ", ")
		w.Header().Set("Allow", allowed)
		return problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "this path takes %s", allowed)
	}
	if request.Action == service.Read {
		request.Type = data
	}
	return nil
}

// parametersOf returns the query parameters of an action on a resource type.
func parametersOf(action service.Action) []string {
	switch action {
	case service.Create:
		return []string{"dryRun", "adopt"}
	case service.Update, service.Patch:
		return []string{"dryRun", "allowReplace"}
	case service.Delete:
		return []string{"dryRun", "forget"}
	case service.List:
		return []string{"limit", "after"}
	}
	return nil
}

// readOptions refuses an unknown parameter: a misspelt dryRun must not make the change.
func readOptions(r *http.Request, request *service.Request) *problem.Problem {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return problem.At("", "the query is malformed")
	}
	if request.Action == service.Read {
		request.Input = func() (cty.Value, error) { return request.Type.ParseQuery(query) }
		return nil
	}
	request.Input = func() (cty.Value, error) { return readBody(r, request.Action) }
	known := parametersOf(request.Action)
	if request.DryRun {
		known = slices.DeleteFunc(known, func(name string) bool { return name == "dryRun" }) // the route says so
	}
	for _, name := range model.Sorted(query) {
		if !slices.Contains(known, name) {
			return problem.At(fmt.Sprintf("%.100s", name), "is not a parameter of this route%s", nearest.Hint(name, known))
		}
		if len(query[name]) > 1 {
			return problem.At(name, "is given more than once")
		}
		if p := setOption(request, name, query.Get(name)); p != nil {
			return p
		}
	}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	request.IdempotencyKey = r.Header.Get("Idempotency-Key")
	if tags := r.Header.Values("If-Match"); tags != nil && request.Action != service.Create {
		request.IfMatch = strings.Join(tags, ",")
		if request.IfMatch == "" {
			return problem.At("If-Match", "is empty")
		}
	}
	for preference := range strings.SplitSeq(strings.Join(r.Header.Values("Prefer"), ","), ",") {
		request.Async = request.Async || strings.EqualFold(strings.TrimSpace(preference), "respond-async")
	}
	return nil
}

func setOption(request *service.Request, name, value string) *problem.Problem {
	switch name {
	case "dryRun", "allowReplace", "forget":
		if value != "true" && value != "false" {
			return problem.At(name, "must be true or false")
		}
		switch {
		case value == "false":
		case name == "dryRun":
			request.DryRun = true
		case name == "allowReplace":
			request.AllowReplace = true
		default:
			request.Action = service.Forget
		}
	case "adopt":
		request.Adopt = value
		if value == "" {
			return problem.At(name, "must be an import ID")
		}
	case "limit":
		request.Limit, _ = strconv.Atoi(value) // 0 is refused with the range
	case "after":
		request.After = value
	}
	return nil
}

func readBody(r *http.Request, action service.Action) (cty.Value, error) {
	body, err := io.ReadAll(r.Body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return cty.NilVal, problem.New(http.StatusRequestEntityTooLarge, "too_large", "the body is larger than %d bytes", tooLarge.Limit)
	} else if err != nil {
		return cty.NilVal, problem.At("", "the body could not be read")
	}
	if len(body) == 0 && action != service.Create {
		return cty.NilVal, problem.At("", "the body is empty")
	}
	return model.ParseBody(body)
}

func (m *mount) respond(w http.ResponseWriter, r *http.Request, request service.Request, answer service.Answer) {
	h := w.Header()
	if answer.ID != "" {
		h.Set("Location", mounted.Prefix(r)+m.collectionPath(request)+"/"+url.PathEscape(answer.ID))
	}
	if answer.Operation != "" {
		h.Set("Location", mounted.Prefix(r)+m.collectionPath(request)+"/-/operations/"+answer.Operation)
		h.Set("Preference-Applied", "respond-async")
	}
	if answer.ETag != "" {
		h.Set("ETag", answer.ETag)
	}
	if answer.Tainted {
		h.Set("Nigari-Tainted", "true")
	}
	if answer.Replayed {
		h.Set("Idempotent-Replayed", "true")
	}
	if answer.Problem != nil {
		refuse(w, answer.Problem)
		return
	}
	write(w, answer.Status, "application/json", answer.Body)
}
