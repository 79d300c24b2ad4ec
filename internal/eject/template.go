package eject

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
)

// own gives a stack's template as its owners will have it. Links and the tombstone keep their logical ids,
// since another id would be another resource.
func (e *ejection) own(s plan.Stack, m mentions) *cfn.Template {
	environment := "AWS::StackName"
	root := cfn.WithSection(s.Template.Root, "Metadata", s.Template.Section("Metadata").Filter(func(f cfn.Field) bool {
		return !strings.HasPrefix(f.Key, plan.Reserved)
	}))
	if !s.Layer.Source {
		environment = plan.SourceNameParameter
		root = root.With("Description", cfn.NewString("The "+s.Layer.Name+" layer"))
	}
	root = withLinksUnder(m.replace(root, environment), e.source, environment)
	if slices.Contains(cfn.References(root), cfn.Reference{Name: plan.SourceNameParameter}) {
		root = cfn.WithSection(root, "Parameters", root.Get("Parameters").With(plan.SourceNameParameter, cfn.NewMap()))
	}
	root = e.withReadableExpressions(root)
	for _, section := range []string{"Parameters", "Conditions"} {
		fields := slices.Clone(root.Get(section).Entries())
		for i, f := range fields {
			if name, isOurs := e.names.renamed[f.Key]; isOurs && section == "Parameters" {
				fields[i] = cfn.Pair(name, e.declare(f.Key))
			} else if isOurs {
				fields[i] = cfn.Pair(name, f.Value)
			}
		}
		root = cfn.WithSection(root, section, root.Get(section).WithFields(fields))
	}
	owned := guarded(s.Template, s.Template.WithRoot(root))
	if s.Layer.Source {
		return plan.AsEjected(owned)
	}
	return owned
}

// withLinksUnder makes the path of each link follow from the environment's name.
func withLinksUnder(root *cfn.Node, source, environment string) *cfn.Node {
	resources := slices.Clone(root.Get("Resources").Entries())
	for i, f := range resources {
		if properties := f.Value.Get("Properties"); plan.IsLink(f.Key) {
			path := plan.LinkRoot("${"+environment+"}") + strings.TrimPrefix(properties.Get("Name").Scalar(), plan.LinkRoot(source))
			resources[i] = f.WithValue(f.Value.With("Properties", properties.With("Name", cfn.NewCall("Fn::Sub", cfn.NewString(path)))))
		}
	}
	return root.With("Resources", root.Get("Resources").WithFields(resources))
}

// declare gives one of splitter's parameters a description, and no default: that would be one environment's.
func (e *ejection) declare(old string) *cfn.Node {
	typeName, description := "String", "The name of the environment's main stack"
	if link, isLink := e.names.links[old]; isLink {
		typeName, description = cfn.StoredString, fmt.Sprintf("Where the %s stack publishes %s", link.Layer, link.Reference())
	} else if old == plan.SourceIDParameter {
		description = "The id of the environment's main stack"
	}
	return cfn.NewMap(cfn.Pair("Type", cfn.NewString(typeName)), cfn.Pair("Description", cfn.NewString(description)))
}

func (e *ejection) withReadableExpressions(root *cfn.Node) *cfn.Node {
	var rename func(n *cfn.Node) *cfn.Node
	rename = func(n *cfn.Node) *cfn.Node {
		n = n.MapChildren(rename)
		switch function, argument := n.Call(); {
		case function == "Fn::If" && e.names.renamed[argument.Index(0).Scalar()] != "":
			return n.With(function,
				cfn.NewList(slices.Concat([]*cfn.Node{cfn.NewString(e.names.of(argument.Index(0).Text))}, argument.Items[1:])...))
		case function == "Fn::Sub" && argument.Index(0).IsScalar() && !e.names.readsPinned(argument.Index(1)):
			return n.With(function, withReadableVariables(argument))
		}
		return n
	}
	return rename(cfn.Rewrite(root, func(read cfn.Reference) *cfn.Node {
		if name := e.names.of(read.Name); name != read.Name {
			return cfn.Reference{Name: name}.Node()
		}
		return nil
	}))
}

// withReadableVariables drops the prefix of the variables that a split has added to an Fn::Sub.
func withReadableVariables(argument *cfn.Node) *cfn.Node {
	text, variables := argument.Index(0).Text, slices.Clone(argument.Index(1).Entries())
	for i, f := range variables {
		name, isOurs := strings.CutPrefix(f.Key, plan.Reserved)
		if isOurs && name != "" && !strings.Contains(text, "${"+name) && argument.Index(1).Get(name) == nil {
			text, variables[i] = strings.ReplaceAll(text, "${"+f.Key+"}", "${"+name+"}"), cfn.Pair(name, f.Value)
		}
	}
	if text == argument.Index(0).Text {
		return argument
	}
	return cfn.NewList(cfn.NewString(text), cfn.NewMap(variables...))
}

// guarded retains each store whose replacing properties are spelled anew. That should replace nothing, but is not proven (F12).
func guarded(deployed, t *cfn.Template) *cfn.Template {
	for _, r := range impact.AtRisk(deployed, t, nil) {
		if catalog.HoldsData(r.Type) {
			t = t.WithEntry("Resources", r.ID, plan.Retained(t.Root.Get("Resources", r.ID), "UpdateReplacePolicy"))
		}
	}
	return t
}
