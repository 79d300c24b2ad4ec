package settings

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"splitter/internal/cfn"
)

// Declaration is what to add to the resource's Properties so that the template declares the settings, less what may be secret.
// An item that the template already has appears with its name, to say where the addition goes.
func (r Resource) Declaration(settings []Setting) *cfn.Node {
	var properties *cfn.Node
	for _, s := range settings {
		value, within := r.Shown(s.Path, r.writable(s.Path, s.Value)), s.Within
		for i := len(s.Path) - 1; i >= 0; i-- {
			if s.Path[i] != item {
				value = cfn.NewMap(cfn.Pair(s.Path[i], value))
				continue
			}
			if i < len(s.Path)-1 {
				if name := within[len(within)-1]; name.Value != nil {
					name = cfn.Pair(name.Key, r.Shown(s.Path[:i+1].with(name.Key), name.Value))
					value = cfn.NewMap(append([]cfn.Field{name}, value.Fields...)...)
				}
				within = within[:len(within)-1]
			}
			value = cfn.NewList(value)
		}
		properties = merged(properties, value)
	}
	return properties
}

// writable drops from a live value what a template could not or need not say.
func (r Resource) writable(path Path, value *cfn.Node) *cfn.Node {
	// Some services give a policy as text, where the template takes either.
	if document, err := cfn.ParseDocument(value.Scalar()); strings.HasPrefix(value.Scalar(), "{") && err == nil && isPolicy(document) {
		return document
	}
	if value.Is(cfn.List) {
		return value.MapChildren(func(one *cfn.Node) *cfn.Node { return r.writable(path.with(item), one) })
	}
	if !value.Is(cfn.Map) || inTags(path) {
		return value
	}
	var fields []cfn.Field
	for _, f := range value.Fields {
		emptyText := f.Value.Is(cfn.String) && f.Value.Text == ""
		emptyList := f.Value.Is(cfn.List) && len(f.Value.Items) == 0
		empty := f.Value.Is(cfn.Null) || emptyText || emptyList
		if !empty && !among(r.Type.ReadOnly, path.with(f.Key)) {
			fields = append(fields, cfn.Pair(f.Key, r.writable(path.with(f.Key), f.Value)))
		}
	}
	return cfn.NewMap(fields...)
}

func merged(into, more *cfn.Node) *cfn.Node {
	if into.Is(cfn.List) {
		return cfn.NewList(append(into.Items, more.Items...)...)
	}
	if !into.Is(cfn.Map) {
		return more
	}
	for _, f := range more.Fields {
		into = into.With(f.Key, merged(into.Get(f.Key), f.Value))
	}
	return into
}

// YAML writes a declaration as the lines of a template.
func YAML(declaration *cfn.Node) string {
	text, _ := yaml.Dump(yamlNode(declaration), yaml.WithIndent(2), yaml.WithLineWidth(-1)) // a tree of plain nodes always encodes
	return strings.TrimSuffix(string(text), "\n")
}

func yamlNode(n *cfn.Node) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	switch n.Kind {
	case cfn.String:
		if cfn.YAMLScalar(n.Text) != n.Text {
			out.Style = yaml.DoubleQuotedStyle
		}
	case cfn.List:
		out.Kind = yaml.SequenceNode
	case cfn.Map:
		out.Kind = yaml.MappingNode
	}
	for _, one := range n.Items {
		out.Content = append(out.Content, yamlNode(one))
	}
	for _, f := range n.Fields {
		out.Content = append(out.Content, yamlNode(cfn.NewString(f.Key)), yamlNode(f.Value))
	}
	return out
}
