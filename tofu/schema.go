package tofu

import "github.com/zclconf/go-cty/cty"

// ProviderSchema is all that a provider offers. Types go by their full names, such as "random_id".
type ProviderSchema struct {
	Provider           *Schema // its own configuration; never nil
	Resources          map[string]*Schema
	DataSources        map[string]*Schema
	EphemeralResources map[string]*Schema
	Functions          map[string]*Function

	hasMeta        bool
	planDestroy    bool
	schemaOptional bool // a process works without being asked for its schema
}

// Schema describes one type.
type Schema struct {
	*Block
	Version int64

	// Identity describes what names an object for good, if the resource type declares it.
	// Its attributes are Required or Optional for [Provider.ImportIdentity].
	Identity *Schema
}

// Block describes an object. No name is both an attribute and a nested block.
type Block struct {
	Attributes map[string]*Attribute
	Blocks     map[string]*Nested

	Description        string
	Deprecated         bool
	DeprecationMessage string

	implied cty.Type // kept for a block that came from a provider
}

// Attribute describes one value of an object.
type Attribute struct {
	Type   cty.Type // with Nested, the type that it implies
	Nested *Nested  // nil unless it has attributes of its own, with their own flags

	Required  bool
	Optional  bool
	Computed  bool // the provider sets it; if also Optional, only when the configuration does not
	Sensitive bool
	WriteOnly bool // it is sent in a configuration, and is null in every plan and object

	Description        string
	Deprecated         bool
	DeprecationMessage string
}

// Nested describes the objects of a nested block or a nested attribute.
type Nested struct {
	*Block
	Nesting Nesting

	// MinItems and MaxItems bound the number of blocks. A zero MaxItems is no bound.
	MinItems, MaxItems int
}

// Nesting is how the objects of a [Nested] are collected.
type Nesting int

// An absent attribute is always null. Of absent blocks, only a NestingSingle is.
const (
	NestingSingle Nesting = iota + 1 // one object
	NestingList
	NestingSet
	NestingMap
	NestingGroup // one object, whose attributes are null if the block is absent
)

// Function describes a function of the provider.
type Function struct {
	Parameters []Parameter
	Variadic   *Parameter // nil unless it takes more arguments
	Return     cty.Type

	Summary            string
	Description        string
	DeprecationMessage string
}

// Parameter describes an argument of a [Function].
type Parameter struct {
	Name        string
	Type        cty.Type
	AllowNull   bool
	Description string
}

// ImpliedType returns the object type of the block's values.
func (b *Block) ImpliedType() cty.Type {
	if b.implied != cty.NilType {
		return b.implied
	}
	types := make(map[string]cty.Type, len(b.Attributes)+len(b.Blocks))
	for name, a := range b.Attributes {
		types[name] = a.Type
	}
	for name, n := range b.Blocks {
		types[name] = n.blockType()
	}
	return cty.Object(types)
}

func (n *Nested) single() bool { return n.Nesting == NestingSingle || n.Nesting == NestingGroup }

func (n *Nested) attributeType() cty.Type {
	switch n.Nesting {
	case NestingList:
		return cty.List(n.ImpliedType())
	case NestingSet:
		return cty.Set(n.ImpliedType())
	case NestingMap:
		return cty.Map(n.ImpliedType())
	}
	return n.ImpliedType()
}

// blockType is dynamic for a list or map of blocks that may differ in type: they make a tuple or an object.
func (n *Nested) blockType() cty.Type {
	if (n.Nesting == NestingList || n.Nesting == NestingMap) && n.ImpliedType().HasDynamicTypes() {
		return cty.DynamicPseudoType
	}
	return n.attributeType()
}
