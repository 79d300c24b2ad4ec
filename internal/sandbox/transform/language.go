package transform

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// languageExtensions expands loops and bakes in what follows from parameters (F40). Nothing says that
// AWS spares NoEcho parameters, so neither does this.
func (p *processor) languageExtensions(root *cfn.Node) (*cfn.Node, error) {
	expanded, err := cfn.New(root.With("Transform", str(cfn.LanguageExtensions)), cfn.JSON).Expand(p.Environment)
	if err != nil {
		return nil, err
	}
	p = newProcessor(expanded, p.Input)
	for _, name := range []string{"Conditions", "Resources", "Outputs"} {
		// A new map forgets the loops that its entries came from, which would be written back.
		var baked []cfn.Field
		for key, entry := range entries(expanded.Section(name)) {
			for _, policy := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
				if value, err := p.evaluator.Eval(entry.Get(policy)); err == nil && value == nil {
					entry = entry.Without(policy)
				} else if err == nil && cfn.IsKnown(value) {
					entry = entry.With(policy, value)
				}
			}
			baked = append(baked, cfn.Pair(key, p.bake(entry)))
		}
		root = cfn.WithSection(root, name, cfn.NewMap(baked...))
	}
	return with(root, "Globals", p.bake(root.Get("Globals"))), nil
}

// bake leaves alone what fails to evaluate: it may lie in a branch that is never taken.
func (p *processor) bake(n *cfn.Node) *cfn.Node {
	if p.foldable(n) {
		if value, err := p.evaluator.Eval(n); err == nil && value == nil {
			return ref("AWS::NoValue")
		} else if err == nil && cfn.IsKnown(value) {
			return value
		}
	}
	n = n.MapChildren(p.bake)
	switch name, argument := n.Call(); name {
	case "Fn::Sub":
		return p.bakeSub(n, many(argument))
	case "Fn::ToJsonString":
		return p.joinedJSON(argument)
	}
	return n
}

func (p *processor) foldable(n *cfn.Node) bool {
	switch name, _ := n.Call(); name {
	case "Fn::FindInMap", "Fn::Length", "Fn::ToJsonString":
		return true
	case "Ref", "Fn::Sub", "Fn::Join", "Fn::Split", "Fn::Select":
		return slices.ContainsFunc(cfn.References(n), p.isParameter)
	}
	return false
}

func (p *processor) isParameter(r cfn.Reference) bool {
	return p.template.Section("Parameters").Get(r.String()) != nil
}

// parameterValue is nil unless r reads a parameter whose value is known.
func (p *processor) parameterValue(r cfn.Reference) *cfn.Node {
	if value, ok := p.static(r.Node()); ok && p.isParameter(r) {
		return value
	}
	return nil
}

// withParameters replaces each read of a parameter with its value.
func (p *processor) withParameters(n *cfn.Node) *cfn.Node {
	return cfn.Rewrite(n, p.parameterValue)
}

// bakeSub writes parameters into an Fn::Sub that also reads a resource.
func (p *processor) bakeSub(n *cfn.Node, arguments []*cfn.Node) *cfn.Node {
	all := list(arguments...)
	parts, changed := cfn.ParseSub(all.Index(0).Scalar()), false
	for i, part := range parts {
		if !part.Variable || all.Index(1).Get(part.Name()) != nil {
			continue
		}
		if value := p.parameterValue(cfn.Reference{Name: part.Name()}); value.IsScalar() {
			parts[i], changed = cfn.SubPart{Text: strings.ReplaceAll(value.Text, "${", "${!")}, true
		}
	}
	switch {
	case !changed:
		return n
	case len(arguments) == 1:
		return cfn.NewCall("Fn::Sub", str(cfn.JoinSub(parts)))
	}
	return cfn.NewCall("Fn::Sub", list(str(cfn.JoinSub(parts)), arguments[1]))
}

// joinedJSON writes a document that reads resources as an Fn::Join of text and references.
func (p *processor) joinedJSON(document *cfn.Node) *cfn.Node {
	const gap = "<splitter:intrinsic>"
	var expressions, pieces []*cfn.Node
	text := replaceIntrinsics(p.takeBranches(document), func(expression *cfn.Node) *cfn.Node {
		expressions = append(expressions, expression)
		return str(gap)
	}).JSON()
	for i, piece := range strings.SplitN(text, gap, len(expressions)+1) {
		if pieces = append(pieces, str(piece)); i < len(expressions) {
			pieces = append(pieces, expressions[i])
		}
	}
	return cfn.NewCall("Fn::Join", list(str(""), list(pieces...)))
}

// takeBranches replaces each Fn::If with its chosen branch, and drops AWS::NoValue from lists and maps.
func (p *processor) takeBranches(n *cfn.Node) *cfn.Node {
	if branches := n.Get("Fn::If").Elements(); len(branches) == 3 {
		if p.evaluator.IsFalse(branches[0].Scalar()) {
			return p.takeBranches(branches[2])
		}
		return p.takeBranches(branches[1])
	}
	absent := ref("AWS::NoValue").Equal
	if n = n.MapChildren(p.takeBranches); n.Is(cfn.List) {
		return list(slices.DeleteFunc(slices.Clone(n.Items), absent)...)
	}
	return n.Filter(func(f cfn.Field) bool { return !absent(f.Value) })
}
