package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	jsonType  = "application/json"
	plainText = "text/plain; charset=utf-8"
)

// call is one request with what is known of it.
type call struct {
	ctx    context.Context
	w      *pacedWriter
	r      *http.Request
	server *Server
	route  *route
	query  url.Values
	reader reader

	who   auth.Principal
	leave func()
	// These two are set if who came with a cookie.
	csrf       string
	cookieEnds time.Time

	// workNeeds is the permission without which a namespace's dependents are left to the scheduler.
	workNeeds auth.Permission
	// showProblem, if set, answers in place of the usual JSON.
	showProblem func(*api.Problem)

	mayDelete func(workspace.Deletion) error // a condition beside the permissions

	subjects []access.Entry // what the audit log is to say that it touched
	audited  bool
}

// readParameters refuses what the document does not allow. An unknown one is refused too,
// since a misspelt dryRun would otherwise do the real thing.
func (c *call) readParameters() (err error) {
	if c.query, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return invalid("the query is malformed")
	}
	for name, values := range c.query {
		if !c.route.AnyQuery && !slices.ContainsFunc(c.route.parameters, func(p *parameter) bool { return p.In == "query" && p.Name == name }) {
			return invalid("this route has no parameter %.40q", name)
		} else if len(values) > 1 {
			return invalid("%s is given twice", name)
		}
	}
	for _, p := range c.route.parameters {
		var text string
		var given bool
		switch p.In {
		case "path":
			text, given = c.r.PathValue(p.Name), true
		case "query":
			text, given = c.query.Get(p.Name), c.query.Has(p.Name)
		default:
			text, given = c.r.Header.Get(p.Name), c.r.Header.Values(p.Name) != nil
		}
		if given {
			if want := p.unmet(text); want != "" {
				return invalid("the %s %.140q must be %s", p.Name, text, want)
			}
		} else if p.Schema.Default != 0 {
			c.query.Set(p.Name, strconv.FormatInt(p.Schema.Default, 10))
		}
	}
	return nil
}

// unmet says what text should have been, if it is not.
func (p *parameter) unmet(text string) string {
	switch s := p.Schema; {
	case s.Type == "boolean" && text != "true" && text != "false":
		return "true or false"
	case s.Type == "integer":
		if n, err := strconv.ParseInt(text, 10, 64); err != nil || n < s.Minimum {
			return fmt.Sprint("a whole number of at least ", s.Minimum)
		} else if s.Maximum != 0 && n > s.Maximum {
			return fmt.Sprint("at most ", s.Maximum)
		}
	case s.Format == "date-time":
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return "a time such as 2030-01-31T18:00:00Z"
		}
	case s.Pattern != nil && !s.Pattern.MatchString(text):
		return "of the form " + s.Pattern.String()
	case s.Enum != nil && !slices.Contains(s.Enum, text), p.In == "header" && text == "":
		return "as the API's document says"
	}
	return ""
}

func (c *call) flag(name string) bool { return c.query.Get(name) == "true" }

func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.query.Get(name)+c.r.PathValue(name), 10, 64) // checked already
	return n
}

// time returns the zero time for a parameter that is not given.
func (c *call) time(name string) time.Time {
	t, _ := time.Parse(time.RFC3339, c.query.Get(name)) // checked already
	return t
}

func (c *call) key() manifest.Key {
	return manifest.Key{Namespace: c.r.PathValue("namespace"), Name: c.r.PathValue("name")}
}

func (c *call) caller() workspace.Caller {
	return workspace.Caller{
		Name: c.who.Name, Issuers: c.who.Issuers, Reaches: c.who.Where(c.workNeeds).Reaches, MayApprove: c.who.Where(auth.Approve).Reaches,
	}
}

// need checks a permission in a namespace. One that the route's description does not name is
// refused to everybody, so that the document cannot fall behind.
func (c *call) need(p auth.Permission, namespace string) error {
	if p != c.route.Permission && c.route.Further[p] == "" {
		return fmt.Errorf("the document does not say that %s may need %s", c.route.ID, p)
	}
	return c.who.Check(p, namespace)
}

// needSomewhere checks a permission in whichever namespace.
func (c *call) needSomewhere(p auth.Permission) error {
	return c.need(p, cmp.Or(slices.Concat(c.who.Where(p).Namespaces, c.who.Namespaces)...))
}

// result answers 200 with a value, unless there is an error.
func (c *call) result(value any, err error) error {
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, value)
}

// done answers 204, unless there is an error.
func (c *call) done(err error) error {
	if err != nil {
		return err
	}
	return c.write(http.StatusNoContent, "", nil)
}

func (c *call) reply(status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.write(status, jsonType, append(body, '\n'))
}

func (c *call) write(status int, contentType string, body []byte) error {
	c.auditChange()
	if contentType != "" {
		c.w.Header().Set("Content-Type", contentType)
		c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body) // nobody is left to tell
	return nil
}

// pageOf cuts the page that a call asks for out of a list that is sorted by a text: upwards
// if direction is 1, and downwards if it is -1.
func pageOf[T any](c *call, items []T, direction int, by func(T) string) api.Page[T] {
	if after := c.query.Get("after"); after != "" {
		items = slices.DeleteFunc(items, func(item T) bool { return by(item) == after || by(item) < after == (direction > 0) })
	}
	page := api.Page[T]{Items: nonNil(items)}
	if limit := int(c.number("limit")); len(items) > limit {
		page.Items, page.Next = items[:limit], by(items[limit-1])
	}
	return page
}

// nonNil makes a list [] in JSON, not null.
func nonNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
