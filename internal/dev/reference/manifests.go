package reference

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

func manifestsPage(top *schema) string {
	var page strings.Builder
	page.WriteString(notice + "# The fields of manifests\n\n[Manifests](../manifests.md) has examples. " +
		"A field in **bold** is required wherever its parent is given.\n")
	section := func(title, text, path string, s *schema) {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| field | type | meaning |\n|---|---|---|\n", title, text)
		if spec := s.Properties["spec"]; spec != nil {
			path, s = "spec.", spec
		}
		rows(&page, path, s)
	}
	section("Every kind", "Beside `apiVersion` and `kind`:", "metadata.", top.Definitions["Workspace"].Properties["metadata"])
	for _, t := range kinds() {
		section(t.Name(), top.Definitions[t.Name()].Description, "", top.Definitions[t.Name()])
	}
	return page.String()
}

// opening is a comment's subject, which the row has already.
var opening = regexp.MustCompile("^`\\w+` ((is|are) )?")

func rows(page *strings.Builder, path string, s *schema) {
	for _, name := range s.order {
		p, field := s.Properties[name], "`"+path+name+"`"
		if slices.Contains(s.Required, name) {
			field = "**" + field + "**"
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", field, p.label, opening.ReplaceAllString(p.Description, ""))
		if item, isMap := p.Additional.(*schema); isMap {
			rows(page, path+name+".KEY.", item)
		} else if p.Items != nil {
			rows(page, path+name+"[].", p.Items)
		} else {
			rows(page, path+name+".", p)
		}
	}
}
