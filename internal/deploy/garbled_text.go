package deploy

import (
	"context"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// Holding a resource, and going back, both send deployed text again. CloudFormation hands that back
// with its non-ASCII characters lost (F41), unless a deploy wrote it, with a note of them.

// withTrueText takes a template that may have come back with characters lost (F41) from the saved plan, if that deployed it.
func withTrueText(deployed, version *cfn.Template, saved func() *session.Saved) *cfn.Template {
	if len(mayBeGarbled(deployed, version)) == 0 || saved() == nil {
		return deployed
	}
	for _, s := range saved().Current().To.Stacks {
		text := saved().Current().Templates[s.State.Template]
		if cfn.SameMangled(text, deployed.Text()) {
			if t, err := cfn.Parse(text); err == nil {
				return t
			}
		}
	}
	return deployed
}

// mayBeGarbled names the deployed resources with a question mark that the version does not account for.
func mayBeGarbled(deployed, version *cfn.Template) []string {
	if deployed.Root.Get("Metadata", cfn.TextNote) != nil || !strings.Contains(deployed.Text(), "?") {
		return nil
	}
	accounted := map[string]bool{}
	version.Root.Walk(func(n *cfn.Node) bool {
		accounted[cfn.Mangle(n.Text)] = true
		return true
	})
	var ids []string
	for _, r := range deployed.Resources() {
		if r.Node.Contains(func(n *cfn.Node) bool { return strings.Contains(n.Text, "?") && !accounted[n.Text] }) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// checkText finds, before anything changes, the deployed text that would be needed and cannot be had.
func (d *deployment) checkText(ctx context.Context, p *passes.Plan) (plan.Problems, error) {
	var problems plan.Problems
	waves := p.Waves()
	for _, s := range d.world.Stacks {
		if s.Deployed == nil || !p.HasWork(s.Name) || len(slices.Concat(waves...)) < 2 {
			continue
		}
		suspects := mayBeGarbled(s.Deployed.Template, d.Template)
		if len(suspects) == 0 {
			continue
		}
		pass := p.Unchanged(s.Name)
		cs, err := d.try(ctx, pass)
		if err != nil {
			return nil, err
		}
		operations := len(slices.DeleteFunc(slices.Concat(waves...), func(name string) bool { return name != s.Name }))
		for _, entry := range impact.Listed(cs.Changes, cs.Valued) {
			switch {
			case !slices.Contains(suspects, entry.LogicalID) || !isGarbled(pass, entry):
			case operations > 1:
				problems.Add(garbledRemedy, garbledProblem, entry.LogicalID, s.Name)
			default:
				d.garbled[s.Name] = entry.LogicalID
				d.addNote("CloudFormation returns the deployed text of %s with characters lost, "+
					"so once %s is updated, a failure cannot go back.",
					entry.LogicalID, s.Name)
			}
		}
	}
	return problems, nil
}

const (
	garbledProblem = "%s must stay as it is for one more pass of %s, but CloudFormation returns its text with characters lost"
	garbledRemedy  = "Deploy two versions: first one that leaves it as it is while its readers and producers change, then this one."
)

// isGarbled reports whether a change set would edit a property that was sent back as it came.
func isGarbled(pass *passes.Pass, entry stack.Change) bool {
	properties := pass.Template.Root.Get("Resources", entry.LogicalID, "Properties")
	deployed := pass.Stack.Deployed.Template.Root.Get("Resources", entry.LogicalID, "Properties")
	return slices.ContainsFunc(entry.Details, func(d stack.Detail) bool {
		isResent := properties.Get(d.Name).Equal(deployed.Get(d.Name))
		return d.Source == "DirectModification" && !impact.IsEcho(d) && isResent && cfn.Mentions(properties.Get(d.Name), "?")
	})
}
