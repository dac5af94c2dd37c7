package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"
)

// answerSchema returns a data source's computed attributes, for fields of an answer of the server's.
func answerSchema(fields []field) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, f := range fields {
		switch f.shape {
		case number:
			attributes[f.name] = schema.Int64Attribute{Computed: true, MarkdownDescription: f.doc}
		case list + text, list + reference:
			attributes[f.name] = schema.ListAttribute{ElementType: types.StringType, Computed: true, MarkdownDescription: f.doc}
		case list + object:
			attributes[f.name] = schema.ListNestedAttribute{
				NestedObject: schema.NestedAttributeObject{Attributes: answerSchema(f.fields)}, Computed: true, MarkdownDescription: f.doc,
			}
		default:
			attributes[f.name] = schema.StringAttribute{Computed: true, MarkdownDescription: f.doc}
		}
	}
	return attributes
}

// answerOf returns those attributes. A list that the answer leaves out is empty and a number is 0,
// so that a configuration need not test them for null.
func answerOf(fields []field, answer any) (attributes, error) {
	v, err := jsonValue(answer)
	if err != nil {
		return nil, err
	}
	v, err = cty.Transform(cty.ObjectVal(decode(fields, v)), func(_ cty.Path, v cty.Value) (cty.Value, error) {
		switch {
		case v.IsNull() && v.Type().IsListType():
			return cty.ListValEmpty(v.Type().ElementType()), nil
		case v.IsNull() && v.Type() == cty.Number:
			return cty.Zero, nil
		}
		return v, nil
	})
	return v.AsValueMap(), err
}
