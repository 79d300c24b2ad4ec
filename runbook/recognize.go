package runbook

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/plan"
)

// deployedTemplate is parsed at most once, and only if its text is not enough.
type deployedTemplate struct {
	text   string
	parsed *cfn.Template
}

func (o Observer) deploys(deployed *deployedTemplate, state State) bool {
	if state.Template == "" {
		return false
	}
	if len(state.Adopted) == 0 && cfn.SameMangled(strings.TrimSpace(deployed.text), strings.TrimSpace(o.Plan.Templates[state.Template])) {
		return true
	}
	if deployed.parsed == nil {
		deployed.parsed = cfn.New(cfn.NewMap(), cfn.JSON)
		if t, err := cfn.Parse(deployed.text); err == nil {
			if t, err = t.Expand(o.Plan.Environment()); err == nil {
				deployed.parsed = t
			}
		}
	}
	want, err := o.Plan.Template(state.Template)
	if err != nil {
		return false
	}
	if len(state.Adopted) == 0 {
		return SameTemplate(deployed.parsed, want)
	}
	same := func(path ...string) bool {
		return deployed.parsed.Root.Get(path...).EqualMangled(want.Root.Get(path...))
	}
	return len(deployed.parsed.Transforms()) == 0 && same("Outputs", RunOutput) &&
		!slices.ContainsFunc(state.Adopted, func(id string) bool { return !plan.Holds(deployed.parsed, id) })
}

// SameTemplate compares what CloudFormation is sure to store (F7), allowing for lost characters
// (F41) and for parameters that a run holds at their values (F44).
func SameTemplate(a, b *cfn.Template) bool {
	essence := func(t *cfn.Template) *cfn.Node {
		var names []string
		for _, p := range t.Parameters() {
			names = append(names, p.Name)
		}
		slices.Sort(names)
		return t.Root.Without("Description", "Metadata", "AWSTemplateFormatVersion").With("Parameters", cfn.NewStrings(names...))
	}
	return essence(a).EqualMangled(essence(b))
}

// lostPolicies recognises a step of ours that CloudFormation accepted without storing its policies (F1).
// The step is not done, so nothing is orphaned, and a rollback starts from its template.
func (o Observer) lostPolicies(journal *Journal, deployed *deployedTemplate, states []Step, s *Sighting) bool {
	for i, step := range states {
		attempted := o.Plan.Journaled(journal, Intent, step) && !o.Plan.Journaled(journal, Done, step) && step.Phase == Retain
		if !attempted && (step.Number > 0 || o.Plan.Undoes == "") || deployed.parsed == nil {
			continue
		}
		sent, err := o.Plan.Template(step.After.Template)
		if err == nil && sent.Root.Get("Outputs", RunOutput) != nil && SameTemplate(withoutPolicies(deployed.parsed), withoutPolicies(sent)) {
			s.State, s.Reached = step.After, states[min(i+1, len(states)-1)].Number
			return true
		}
	}
	return false
}

func withoutPolicies(t *cfn.Template) *cfn.Template {
	resources := t.Section("Resources").MapChildren(func(n *cfn.Node) *cfn.Node { return n.Without(plan.Policies()...) })
	return t.WithRoot(t.Root.With("Resources", resources))
}
