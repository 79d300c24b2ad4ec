package route

import (
	"splitter/internal/cfn"
	"splitter/internal/draft"
	"splitter/runbook"
)

// settle ends every stack on its final template. A stack stops once on the way if it must keep a
// guard through a rewrite, or keep a link until its readers have settled.
func (r *route) settle(stillRead map[string]bool) {
	for _, s := range r.stacks {
		if s.final == nil {
			r.remove(s, waveFinish)
			continue
		}
		if s.state.Template == s.want.State.Template && len(s.state.Adopted) == 0 {
			continue
		}
		// A stack that has only shown its values keeps its mark until recreation.
		// On its old template, it would look as if the run had not begun.
		from, _ := r.From.Stack(s.name)
		if recreationFollows := r.Between != nil && r.Undoes == ""; recreationFollows && s.want.State.Template == from.State.Template {
			continue
		}
		wave := waveSettle
		if len(s.arriving) == 0 {
			wave = waveImport
		}
		d := draft.New(s.final)
		d.Retain(append(atRiskFromRewrite(s.now, s.final), s.unprocessed()...), "UpdateReplacePolicy")
		for _, resource := range s.now.Resources() {
			if r.isObsolete(s, resource) && stillRead[resource.ID] {
				d.Set(resource.ID, resource.Node)
			}
		}
		if detour := d.Finish(s.now); !s.marked() || !detour.Section("Resources").Equal(s.final.Section("Resources")) {
			d.Mark(r.label("settle"))
			r.update(s, wave, "Take the final template, with the run's guards and links still in it", d.Finish(s.now))
			wave = waveFinish
		}
		r.takeFinalTemplate(s, wave)
	}
}

// unprocessed names what was imported as written into a stack with AWS::LanguageExtensions. The next
// update runs the transform on it, which puts the values of parameters in their place (F40).
func (s *stackRoute) unprocessed() []string {
	if len(s.state.Adopted) == 0 || !s.now.HasTransform(cfn.LanguageExtensions) {
		return nil
	}
	return s.state.Adopted
}

// marked reports whether the stack has the run's output. Removing that makes sure that CloudFormation
// sees a change in the last step (F7).
func (s *stackRoute) marked() bool { return s.now.Root.Get("Outputs", runbook.RunOutput) != nil }

func (r *route) takeFinalTemplate(s *stackRoute, wave int) {
	if s.want.State.Expanded == "" {
		r.update(s, wave, "Settle on the final template", s.final)
	} else {
		r.restoreSAMForm(s, wave)
	}
	r.steps[len(r.steps)-1].Settings.Rollback = s.want.Settings.Rollback
}

func (r *route) remove(s *stackRoute, wave int) {
	if s.now == nil && !s.neverCreated {
		return
	}
	if s.settings.TerminationProtection {
		s.settings.TerminationProtection = false
		r.steps = append(r.steps, configuration(s, wave, "Turn termination protection off"))
	}
	r.steps = append(r.steps, runbook.Step{
		Phase: phaseOf(wave), Wave: wave, Stack: s.name, Operation: runbook.OpDelete, Before: s.state,
		Purpose: "Delete the stack, which holds only links by now",
	})
	s.now, s.state, s.neverCreated = nil, runbook.State{}, false
}
