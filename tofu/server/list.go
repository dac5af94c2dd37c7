package server

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// itemsOf returns a set's objects, as the caller may see them.
func (c *call) itemsOf(set *manifest.Set) []manifest.Object {
	for _, ws := range set.Workspaces {
		c.presentStatus(ws)
	}
	return set.Objects()
}

func (c *call) selector(text string) (manifest.Selector, error) {
	selector, err := manifest.ParseSelector(text)
	if err != nil {
		return selector, invalid("%v", err)
	}
	return selector, nil
}

// list answers a page of the path's namespace or, with none, of the caller's. Those are read
// one by one, so that no cursor names another tenant's object.
func (s *Server) list(c *call, kind string) error {
	selector, err := c.selector(c.query.Get("selector"))
	if err != nil {
		return err
	}
	if kind == manifest.KindNamespace {
		return s.listNamespaces(c, selector)
	}
	namespaces := []string{c.r.PathValue("namespace")}
	if namespaces[0] == "" && !c.who.Reaches("") {
		if namespaces, err = s.namespaces(c, kind); err != nil {
			return err
		}
	}
	cursor, err := base64.RawURLEncoding.DecodeString(c.query.Get("after"))
	from, after, ok := strings.Cut(string(cursor), " ")
	if err != nil || !ok && len(cursor) > 0 {
		return invalid("after must be the next of an earlier page")
	}
	page, limit := api.Page[manifest.Object]{Items: []manifest.Object{}}, int(c.number("limit"))
	for _, namespace := range namespaces {
		if namespace < from {
			continue
		} else if namespace > from {
			after = ""
		}
		if len(page.Items) < limit {
			var set *manifest.Set
			if set, after, err = c.reader.Page(c.ctx, kind, namespace, selector, after, limit-len(page.Items)); err != nil {
				return err
			}
			page.Items = append(page.Items, c.itemsOf(set)...)
			if after == "" {
				continue
			}
		}
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(namespace + " " + after))
		break
	}
	return c.result(page, nil)
}

func (s *Server) listNamespaces(c *call, selector manifest.Selector) error {
	set, err := s.engine.List(c.ctx, manifest.KindNamespace, "", selector)
	if err != nil {
		return err
	}
	visible := slices.DeleteFunc(set.Namespaces, func(n *manifest.Namespace) bool { return !c.who.Reaches(n.Metadata.Name) })
	return c.result(pageOf(c, visible, 1, func(n *manifest.Namespace) string { return n.Metadata.Name }), nil)
}
