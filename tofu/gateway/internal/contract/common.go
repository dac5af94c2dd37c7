package contract

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
)

func needsRecords(parameter string) bool {
	return slices.Contains([]string{"adopt", "forget", "If-Match", "Idempotency-Key", "Prefer"}, parameter)
}

func commonParameters(api *model.API) map[string]parameter {
	all := map[string]parameter{}
	add := func(name, in, kind, description string) *Schema {
		all[name] = parameter{Name: name, In: in, Required: in == "path", Description: description, Schema: &Schema{Type: kind}}
		return all[name].Schema
	}
	add("namespace", "path", "string", "The tenant.").Pattern = api.File.API.NamespacePattern.String()
	add("id", "path", "string", "The object's id.")
	// Generators name a type after each key, and the schema Operation has the parameter's own name.
	all["operationId"] = parameter{Name: "operation", In: "path", Required: true, Description: "The operation's id.", Schema: &Schema{Type: "string"}}
	add("dryRun", "query", "boolean", "Answer with the plan, and change nothing.")
	add("allowReplace", "query", "boolean", "If the change needs it, delete the object and create another.")
	add("adopt", "query", "string", "Record the existing object with this import ID, and create nothing.")
	add("forget", "query", "boolean", "Drop the record, and leave the object as it is.")
	add("limit", "query", "integer", "The most items, from 1 to 1000; 100 by default.")
	add("after", "query", "string", "The next of the page before.")
	add("If-Match", "header", "string", "Go on only if the object has this ETag.")
	add("Idempotency-Key", "header", "string", "A repeat with the same key gets the first answer.").MaxLength = new(255)
	add("Prefer", "header", "string", "respond-async answers 202 at once.")
	return all
}

func commonSchemas() map[string]*Schema {
	flag, anything, object := &Schema{Type: "boolean"}, &Schema{Nullable: true}, &Schema{Type: "object"}
	paths := listOf(text(""))
	return map[string]*Schema{
		"Problem": objectOf(map[string]*Schema{
			"title": text(""), "status": {Type: "integer"}, "code": text("A stable name for the cause."), "detail": text(""),
			"hint": text("What to do next."), "output": text("What the provider said."), "retryable": flag, "attributes": paths,
			"id":     text("An object that exists in spite of the failure."),
			"errors": listOf(objectOf(map[string]*Schema{"path": text(""), "message": text("")}, "path", "message")),
		}, "title", "status", "code", "detail", "retryable"),
		"Plan": objectOf(map[string]*Schema{
			"action": oneOf("none", "create", "update", "replace", "delete", "adopt", "forget"), "replace": paths, "unknown": paths,
			"current": object, "planned": object,
			"changes": listOf(objectOf(map[string]*Schema{"path": text(""), "current": anything, "planned": anything, "sensitive": flag, "unknown": flag}, "path")),
		}, "action", "changes", "replace", "unknown"),
		"Operation": objectOf(map[string]*Schema{
			"id": text(""), "status": oneOf("running", "succeeded", "failed"), "object": object, "problem": named("Problem"),
		}, "id", "status"),
	}
}

func oneOf(choices ...string) *Schema {
	s := &Schema{Type: "string"}
	for _, choice := range choices {
		s.Enum = append(s.Enum, json.RawMessage(strconv.Quote(choice)))
	}
	return s
}
