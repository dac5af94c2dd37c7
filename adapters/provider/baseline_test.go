package provider_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/nigari-dev/nigari/internal/dev/compat"
)

func TestSchemaKeepsItsBaseline(t *testing.T) {
	var facts []string
	var describe func(subject string, attributes []*tfprotov6.SchemaAttribute, blocks []*tfprotov6.SchemaNestedBlock)
	describe = func(subject string, attributes []*tfprotov6.SchemaAttribute, blocks []*tfprotov6.SchemaNestedBlock) {
		facts = append(facts, subject)
		for _, a := range attributes {
			name := subject + "." + a.Name
			if a.NestedType != nil {
				facts = append(facts, fmt.Sprint(name, " is a ", a.NestedType.Nesting))
				describe(name, a.NestedType.Attributes, nil)
			} else {
				facts = append(facts, fmt.Sprint(name, " is ", a.Type))
			}
			for fact, holds := range map[string]bool{
				subject + " requires " + a.Name: a.Required, name + " can be set": a.Optional, name + " is computed": a.Computed, name + " is sensitive": a.Sensitive,
			} {
				if holds {
					facts = append(facts, fact)
				}
			}
		}
		for _, b := range blocks {
			facts = append(facts, fmt.Sprint(subject, ".", b.TypeName, " is a block ", b.Nesting))
			describe(subject+"."+b.TypeName, b.Block.Attributes, b.Block.BlockTypes)
		}
	}
	all := start(t, nil).schema
	for prefix, schemas := range map[string]map[string]*tfprotov6.Schema{
		"": all.ResourceSchemas, "data.": all.DataSourceSchemas, "ephemeral.": all.EphemeralResourceSchemas, "provider": {"": all.Provider},
	} {
		for name, schema := range schemas {
			describe(prefix+name, schema.Block.Attributes, schema.Block.BlockTypes)
		}
	}
	// name_prefix has lifted this requirement, which breaks no configuration. A baseline keeps every line.
	facts = append(facts, "nigari_token requires name")
	compat.Check(t, "provider", facts)
}
