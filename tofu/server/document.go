package server

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/nigari-dev/nigari/auth"
)

//go:embed openapi.yaml
var documentYAML []byte

// The values of x-permission that are no permissions.
const (
	needsNothing auth.Permission = "none"
	needsToken   auth.Permission = "any"
)

// route is an operation of the document.
type route struct {
	ID            string                     `json:"operationId"`
	Permission    auth.Permission            `json:"x-permission"`
	OrPermission  auth.Permission            `json:"x-or-permission"`
	Further       map[auth.Permission]string `json:"x-further-permissions"`
	AllNamespaces bool                       `json:"x-all-namespaces"`
	AnyNamespace  bool                       `json:"x-any-namespace"`
	AnyQuery      bool                       `json:"x-any-query"`
	Security      []map[string][]string      `json:"security"`
	References    []reference                `json:"parameters"`

	method, path string
	parameters   []*parameter
	handle       handler
}

// accepts reports whether the route takes a security scheme.
func (r *route) accepts(scheme string) bool {
	if r.Security == nil {
		return scheme != "basic"
	}
	return slices.ContainsFunc(r.Security, func(schemes map[string][]string) bool { return schemes[scheme] != nil })
}

type reference struct {
	Ref string `json:"$ref"`
}

type parameter struct {
	Name, In string
	Schema   struct {
		Type, Format              string
		Pattern                   *regexp.Regexp
		Enum                      []string
		Minimum, Maximum, Default int64
	}
}

type pathItem struct {
	Parameters             []reference
	Get, Put, Post, Delete *route
	Additional             map[string]*route `json:"x-oai-additionalOperations"`
}

// readDocument returns the document's routes, and the document as JSON.
func readDocument() (routes []*route, text []byte, err error) {
	var tree any
	if err := yaml.Unmarshal(documentYAML, &tree); err != nil {
		return nil, nil, err
	}
	if text, err = json.Marshal(tree); err != nil {
		return nil, nil, err
	}
	var document struct {
		Paths      map[string]pathItem
		Components struct{ Parameters map[string]*parameter }
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, nil, err
	}
	for where, item := range document.Paths {
		operations := map[string]*route{"get": item.Get, "put": item.Put, "post": item.Post, "delete": item.Delete}
		maps.Copy(operations, item.Additional)
		for method, r := range operations {
			if r == nil {
				continue
			}
			if r.Permission != needsNothing && r.Permission != needsToken {
				if err := r.Permission.Validate(); err != nil {
					return nil, nil, fmt.Errorf("operation %s: %w", r.ID, err)
				}
			}
			r.method, r.path = strings.ToUpper(method), where
			for _, ref := range slices.Concat(item.Parameters, r.References) {
				r.parameters = append(r.parameters, document.Components.Parameters[path.Base(ref.Ref)])
			}
			routes = append(routes, r)
		}
	}
	return routes, text, nil
}
