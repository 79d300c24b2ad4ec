package passes

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
	"splitter/runbook"
)

// preparations gives the passes that must come before the schedule can be followed. None of them
// changes a resource of the user's.
func (p *Plan) preparations() []*Pass {
	var wave []*Pass
	for _, s := range p.each() {
		for _, prepare := range []func(*work) *Pass{p.clearOwn, p.release, p.takeBack, p.unretain, p.withOwnPolicies} {
			if pass := prepare(s); pass != nil {
				wave = append(wave, pass)
				break
			}
		}
	}
	return wave
}

// resend gives a pass that deploys an edit of the stack's own template, with the values that it has.
func (p *Plan) resend(s *work, t *cfn.Template, purpose string) *Pass {
	pass := newPass(s)
	for _, parameter := range s.Deployed.Template.Parameters() {
		t = t.WithEntry("Parameters", parameter.Name, p.keepParameter(pass, s, parameter.Name))
	}
	for _, r := range t.Resources() {
		pass.Held[r.ID] = s.Deployed.Template.Has(r.ID)
	}
	if len(t.Resources()) == 0 {
		t = t.WithEntry("Resources", runbook.Placeholder, runbook.PlaceholderResource())
	}
	pass.Template, pass.Purpose = withCharactersOfTemplate(s.wantedTemplate(), t), purpose
	return pass
}

func withCharactersOfTemplate(successor, t *cfn.Template) *cfn.Template {
	return t.WithRoot(withCharactersOf(successor.Root, t.Root))
}

// interlude is resend for an update, which notes the keys that it holds and marks the stack.
func (p *Plan) interlude(s *work, t *cfn.Template, purpose string) *Pass {
	pass := p.resend(s, t, purpose)
	pass.Mark()
	memory := MemoryOf(pass.Template)
	memory.Keys = p.heldKeys(s, pass.Template)
	pass.Template = withMemory(pass.Template, memory)
	return pass
}

// Unchanged gives a pass that sends a stack what it has, for finding out what differs if one thing is altered.
func (p *Plan) Unchanged(stackName string) *Pass {
	s := p.stacks[stackName]
	return p.resend(s, s.Deployed.Template, "A preview that is never executed")
}

// clearOwn takes out each link that cannot be trusted, so that the next pass publishes it anew, and
// each marker whose id the version needs.
func (p *Plan) clearOwn(s *work) *Pass {
	t, purpose := s.deployedTemplate(), ""
	var gone []string
	for _, r := range t.Resources() {
		isInTheWay := runbook.IsOurs(r) && p.Impact.Change(s.at(r.ID)).NewType != ""
		if isInTheWay || p.isBrokenLink(s, r.ID) && s.wantedTemplate().Has(r.ID) {
			t, gone, purpose = t.WithEntry("Resources", r.ID, nil), append(gone, r.ID), "take out links or markers that must be made anew"
		}
	}
	if len(gone) == 0 {
		return nil
	}
	pass := p.interlude(s, t, purpose)
	for _, id := range gone {
		pass.Changes[id] = impact.Change{Place: s.at(id), Action: impact.Remove}
	}
	return pass
}

// unretain gives what going back is to delete a policy that lets it (F3).
func (p *Plan) unretain(s *work) *Pass {
	t := s.deployedTemplate()
	for _, r := range t.Resources() {
		if change := p.Impact.Change(s.at(r.ID)); change.Action == impact.Remove && change.Retained && p.isDiscarded(s, r.ID) {
			t = t.WithEntry("Resources", r.ID, r.Node.With("DeletionPolicy", cfn.NewString("Delete")))
		}
	}
	if t == s.deployedTemplate() {
		return nil
	}
	return p.interlude(s, t, "let what the deploy made be deleted again")
}

// unasked leaves out the values that an output has failed to show, and those that there is no room for.
func (s *work) unasked(values []cfn.Reference) []cfn.Reference {
	var unasked []cfn.Reference
	room := plan.MaxOutputs - 1 - len(s.deployedTemplate().Section("Outputs").Entries())
	for _, value := range values {
		if !s.Asked[value] && !slices.Contains(unasked, value) && len(unasked) < room {
			unasked = append(unasked, value)
		}
	}
	return unasked
}

// learn adds an output for each value, since nothing else shows an attribute (F46).
func (p *Plan) learn(s *work, t *cfn.Template, values []cfn.Reference) *Pass {
	for _, value := range values {
		written, _ := t.Resource(value.Name)
		sum := sha256.Sum256([]byte(value.String()))
		t = t.WithEntry("Outputs", fmt.Sprintf("%s%X", valuePrefix, sum[:6]),
			cfn.NewMap(cfn.Pair("Value", plan.AsText(written.Type, value))))
	}
	pass := p.interlude(s, t, "learn the values that must be held while other resources change")
	pass.Asks = values
	return pass
}
