package main

import (
	"maps"
	"slices"
	"strings"
)

// row is one line of types.tsv.
type row struct {
	name                                         string
	importable, stateful                         bool
	keys, refKeys                                []string
	createOnly, conditional, writeOnly, readOnly []string
	properties, attributes                       []string
}

func merge(name string, s schema, p spec, importKeys []string) row {
	r := row{
		name: name, importable: importKeys != nil, stateful: p.Stateful,
		keys: importKeys, refKeys: p.RefKeys,
		createOnly: paths(s.CreateOnly), conditional: paths(s.ConditionalCreateOnly),
		writeOnly: paths(s.WriteOnly), readOnly: paths(s.ReadOnly),
		properties: slices.Collect(maps.Keys(p.Properties)),
	}
	if r.keys == nil {
		r.keys = paths(s.Keys)
	}
	if r.keys == nil {
		r.keys = p.Keys
	}
	// The specification names Ref's keys only where they are not its own primary identifier.
	if r.refKeys == nil && r.importable {
		r.refKeys = r.keys
		if len(p.Keys) == 1 && slices.Contains(r.keys, p.Keys[0]) {
			r.refKeys = p.Keys
		}
	}
	for property := range s.Properties {
		if !slices.Contains(r.readOnly, property) {
			r.properties = append(r.properties, property)
		}
	}
	r.addReplacements(p, s.Properties != nil)
	r.addAttributes(p, s.Properties != nil)
	return r
}

// addReplacements adds what only the specification calls a replacement. Where a schema exists
// and disagrees, the property counts as conditional, the cautious reading of the two.
func (r *row) addReplacements(p spec, hasSchema bool) {
	listed := slices.Concat(r.createOnly, r.conditional)
	for name, property := range p.Properties {
		switch {
		case property.Replacement != "yes" && property.Replacement != "maybe":
		case slices.ContainsFunc(listed, func(path string) bool { return strings.HasPrefix(path+"/", name+"/") }):
		case property.Replacement == "yes" && !hasSchema:
			r.createOnly = append(r.createOnly, name)
		default:
			r.conditional = append(r.conditional, name)
		}
	}
}

func (r *row) addAttributes(p spec, hasSchema bool) {
	for name, attribute := range p.Attributes {
		if suffix, ok := attribute.Type.suffix(); ok {
			r.attributes = append(r.attributes, name+suffix)
		}
		if _, writable := p.Properties[name]; !hasSchema && !writable {
			r.readOnly = append(r.readOnly, strings.ReplaceAll(name, ".", "/"))
		}
	}
}

// updatable stands in for the update handler, which neither source records: a type with none
// has only create-only properties.
func (r *row) updatable() bool {
	return slices.ContainsFunc(r.properties, func(name string) bool { return !slices.Contains(r.createOnly, name) })
}

// nameProperty finds the property named after the type itself (QueueName, DBClusterIdentifier,
// Name) among its keys, or else among the properties whose change replaces it.
func (r *row) nameProperty() string {
	noun := r.name[strings.LastIndex(r.name, ":")+1:]
	search := func(candidates []string, suffixes ...string) string {
		for _, property := range candidates {
			for _, suffix := range suffixes {
				stem, ok := strings.CutSuffix(property, suffix)
				own := property == noun || strings.HasSuffix(noun, stem) || strings.HasSuffix(stem, noun)
				if ok && own && slices.Contains(r.properties, property) {
					return property
				}
			}
		}
		return ""
	}
	if name := search(r.keys, "Name", "Identifier", "Id"); name != "" {
		return name
	}
	return search(sortedSet(slices.Concat(r.createOnly, r.conditional)), "Name")
}

func (r row) line() string {
	var flags string
	if r.importable {
		flags += "I"
	}
	if r.stateful {
		flags += "S"
	}
	if r.updatable() {
		flags += "U"
	}
	fields := []string{r.name, flags, strings.Join(r.keys, ","), strings.Join(r.refKeys, ","), r.nameProperty()}
	for _, set := range [][]string{r.createOnly, r.conditional, r.writeOnly, r.readOnly, r.properties, r.attributes} {
		fields = append(fields, strings.Join(sortedSet(set), ","))
	}
	return strings.Join(fields, "\t") + "\n"
}
