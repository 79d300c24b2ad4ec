package passes

import (
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
	"splitter/runbook"
)

// Preview gives a pass to a stack's final template, for CloudFormation to check ahead of its turn. It
// must never be executed: a link that is still to change is given its next value or, if that is not known, is read
// from a resource that does not exist yet, as in one stack.
// It is nil where no change set can stand for the version.
func (p *Plan) Preview(stackName string) (pass *Pass, exact bool) {
	s := p.stacks[stackName]
	if s.Deployed == nil || s.Wanted == nil || len(s.Wanted.Template.Resources()) >= plan.MaxResources {
		return nil, false
	}
	pass = newPass(s)
	pass.Purpose, pass.Settings = "A preview that is never executed", s.Wanted.Settings
	for _, change := range p.Impact.Changes {
		if change.Stack == s.Name && (change.TakesBack != nil || change.NewType != "") {
			return nil, false
		} else if change.Stack == s.Name {
			pass.Changes[change.LogicalID] = change
		}
	}
	t, unknown := s.Wanted.Template, map[string]*cfn.Node{}
	for _, parameter := range t.Parameters() {
		switch link, value := p.changingLink(parameter); {
		case link.Node == nil:
			t = t.WithEntry("Parameters", parameter.Name, p.giveParameter(pass, s, parameter.Name, parameter.Name))
		case cfn.IsPlainValue(value):
			pass.Arguments[parameter.Name] = Sent{Argument: Argument{Text: value.Text, Seen: value.Text}}
			t = t.WithEntry("Parameters", parameter.Name, plain(parameter))
		default:
			unknown[parameter.Name], t = unknownRead(link), t.WithEntry("Parameters", parameter.Name, nil)
		}
	}
	if pass.Template = t; len(unknown) == 0 {
		return pass, true
	}
	for _, f := range t.Section("Conditions").Entries() {
		if slices.ContainsFunc(cfn.References(f.Value), func(read cfn.Reference) bool { return unknown[read.Name] != nil }) {
			t = t.WithEntry("Conditions", f.Key, cfn.NewCall("Fn::Equals", cfn.NewStrings("a list", "no items")))
		}
	}
	t = t.WithRoot(cfn.Rewrite(t.Root, func(read cfn.Reference) *cfn.Node { return unknown[read.Name] }))
	pass.Template = t.WithEntry("Resources", unknownResource, runbook.PlaceholderResource())
	return pass, false
}

const unknownResource = runbook.Placeholder + "ForLinks"

// changingLink gives the link that a parameter reads, and the value that it is to have, unless it has that already.
func (p *Plan) changingLink(parameter cfn.Parameter) (link cfn.Resource, value *cfn.Node) {
	if !ReadsLink(parameter) {
		return link, nil
	}
	id, _ := plan.LinkRead(BaseName(parameter.Name))
	place := p.wantedPlace(id)
	if _, exists := p.world.Store[parameter.Default]; exists && p.Impact.Change(place).Action == impact.Same {
		return link, nil
	}
	link, _ = p.Impact.After.Resource(place)
	return link, p.Impact.After.Properties(place).Get("Value")
}

func unknownRead(link cfn.Resource) *cfn.Node {
	value := cfn.Reference{Name: unknownResource}.Node()
	if cfn.Mentions(link.Node, cfn.Padding) {
		return plan.Padded(value)
	}
	return value
}
