// Package physical invents what AWS would for a new resource: its physical id, its primary identifier
// and its attributes. Generic rules serve every type in the catalogue; tables give the common types
// their real shapes, with the traps of F27.
package physical

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// Spec describes a resource that is being created.
type Spec struct {
	Type, StackName, LogicalID string
	Account, Region, Partition string
	// Serial tells this creation from every other.
	Serial uint64
	// Properties are resolved, and may be nil.
	Properties *cfn.Node
}

// Identity is what a resource keeps for life, whichever stack owns it.
type Identity struct {
	// PhysicalID is what Ref and ListStackResources give.
	PhysicalID string
	// ImportedID is the physical id after an import. It differs only where F27 says so.
	ImportedID string
	// Identifier is the primary identifier in schema order, or nil if the type has none.
	Identifier stack.Identifier
	// Slot, if not empty, cannot be shared by two live resources of the type in one account and region.
	Slot string

	born resource
}

// New gives a resource its identity. Equal specs give equal identities.
func New(spec Spec) Identity {
	r := newResource(spec)
	identity := Identity{
		PhysicalID: r.id, ImportedID: cmp.Or(r.expand(r.rule.reborn), r.id), Identifier: r.identifier(), born: r,
	}
	// A slot is what a second creation from the same properties would claim too.
	spec.Serial++
	if slot := r.slot(); slot == newResource(spec).slot() && strings.Trim(slot, "|") != "" {
		identity.Slot = slot
	}
	return identity
}

// Attribute answers Fn::GetAtt, given the resource's present properties (nil for those it was created
// with). It reports false for an attribute that the type lacks. Numbers are text, as CloudFormation gives them.
func (i Identity) Attribute(name string, properties *cfn.Node) (*cfn.Node, bool) {
	r := i.born
	if properties != nil {
		r.Properties = properties
	}
	attribute, declared := r.facts.Attribute(name)
	if _, tabled := r.rule.values[name]; tabled && !slices.Contains(r.facts.Keys, name) {
		declared = true // A few documented attributes are missing from the schemas.
	}
	switch {
	case r.answersAnything(name):
		return cfn.NewString(r.invent(name, catalog.Text)), true
	case !declared:
		return nil, false
	case attribute.Kind != catalog.List:
		return cfn.NewString(r.value(name, attribute.Kind)), true
	}
	var items []*cfn.Node
	for item := range strings.SplitSeq(r.value(name, catalog.List), ",") {
		if item != "" {
			items = append(items, cfn.NewString(item))
		}
	}
	return cfn.NewList(items...), true
}

// resource is a spec with everything needed to expand patterns for it.
type resource struct {
	Spec
	facts        catalog.Type
	rule         rule
	nameProperty string
	name, id     string
}

func newResource(spec Spec) resource {
	spec.Partition = cmp.Or(spec.Partition, "aws")
	r := resource{Spec: spec, facts: catalog.Lookup(spec.Type), rule: rules()[strings.TrimPrefix(spec.Type, "AWS::")]}
	r.nameProperty = cmp.Or(r.rule.name, r.facts.NameProperty)
	r.name = cmp.Or(r.property(r.nameProperty), r.generatedName())
	r.id = r.physicalID()
	return r
}

func (r resource) physicalID() string {
	if r.rule.id != "" {
		return cmp.Or(r.expand(r.rule.id), r.opaqueID())
	}
	keys := r.facts.RefKeys
	if len(keys) == 0 {
		keys = r.facts.Keys
	}
	if len(keys) == 0 || catalog.IsCustom(r.Type) {
		return r.generatedName()
	}
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = r.value(key, catalog.Text)
	}
	return strings.Join(parts, "|")
}

func (r resource) identifier() stack.Identifier {
	if catalog.IsCustom(r.Type) {
		return nil
	}
	var identifier stack.Identifier
	for _, key := range r.facts.Keys {
		identifier = append(identifier, stack.IdentifierPart{Key: key, Value: r.value(key, catalog.Text)})
	}
	return identifier
}

func (r resource) slot() string {
	if r.rule.slot != "" {
		return r.expand(r.rule.slot)
	}
	return r.identifier().String()
}

// value gives an identifier key or an attribute.
func (r resource) value(key string, kind catalog.AttributeKind) string {
	if pattern, ok := r.rule.values[key]; ok {
		return r.expand(pattern)
	}
	if key == r.nameProperty {
		return r.name
	}
	// A declared value counts even when it is empty, unless it is part of the identifier.
	mayBeEmpty := r.Properties.Get(key).IsScalar() && !slices.Contains(r.facts.Keys, key)
	if text := r.property(key); text != "" || mayBeEmpty {
		return text
	}
	identifies := slices.Contains(r.facts.Keys, key) || slices.Contains(r.facts.RefKeys, key) || key == "Id"
	if r.rule.id != "" && identifies {
		return r.id
	}
	return r.invent(key, kind)
}

// answersAnything is true where the attributes are up to a provider, a child stack or an unknown schema.
func (r resource) answersAnything(attribute string) bool {
	if r.Type == "AWS::CloudFormation::Stack" {
		return strings.HasPrefix(attribute, "Outputs.")
	}
	return catalog.IsCustom(r.Type) || !r.facts.Known
}

// property reads a dotted path as text; a list comes comma-separated.
func (r resource) property(path string) string {
	return strings.Join(r.Properties.Get(strings.Split(path, ".")...).Strings(), ",")
}
