package route

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
	"splitter/runbook"
)

// configure sets a stack policy aside if it would deny a step, and ends the stack on its settings.
func (r *route) configure(s *stackRoute) {
	first, last := -1, waveSettle
	for i, step := range r.steps {
		if step.Stack == s.name {
			last = max(last, step.Wave)
		}
		if step.Stack == s.name && first < 0 {
			first = i
		}
	}
	if first >= 0 && len(Denied(r.Plan, s.name, s.settings.Policy, r.steps)) > 0 {
		lifted := *s
		from, _ := r.From.Stack(s.name)
		s.settings.Policy = stackconfig.OpenPolicy
		lifted.settings = stack.Settings{Policy: stackconfig.OpenPolicy, TerminationProtection: from.Settings.TerminationProtection}
		r.steps = slices.Insert(r.steps, first, configuration(&lifted, r.steps[first].Wave, "Set the stack policy aside"))
	}
	want := s.want.Settings
	policyDiffers := want.Policy != "" && want.Policy != s.settings.Policy
	differs := policyDiffers || want.TerminationProtection != s.settings.TerminationProtection
	if s.final != nil && differs {
		purpose := "Set the stack policy"
		if want.TerminationProtection != s.settings.TerminationProtection {
			purpose = "Set termination protection"
		}
		s.settings = want
		r.steps = append(r.steps, configuration(s, last, purpose))
	}
}

func configuration(s *stackRoute, wave int, purpose string) runbook.Step {
	return runbook.Step{
		Phase: phaseOf(wave), Wave: wave, Stack: s.name, Operation: runbook.OpConfigure, Purpose: purpose,
		Settings: stack.Settings{TerminationProtection: s.settings.TerminationProtection, Policy: s.settings.Policy},
	}
}

// Denied names the resources of a stack on which its policy would deny what the steps do.
func Denied(p *runbook.Plan, stackName, policy string, steps []runbook.Step) []string {
	if policy == "" {
		return nil
	}
	parsed := stackconfig.ParsePolicy(policy)
	var denied []string
	for _, step := range steps {
		if step.Stack != stackName || step.Operation != runbook.OpUpdate {
			continue
		}
		before, err := p.Template(step.Before.Template)
		if err != nil {
			continue
		}
		for action, ids := range map[string][]string{
			"Update:Delete": slices.Concat(step.Allow.Retained(), step.Allow.Retire),
			"Update:Modify": slices.Concat(step.Allow.Rewrite, step.Allow.Policies),
		} {
			for _, id := range ids {
				resource, _ := before.Resource(id)
				if slices.ContainsFunc(asDeployed(resource), func(r cfn.Resource) bool { return !parsed.Permits(action, r) }) {
					denied = append(denied, id)
				}
			}
		}
	}
	slices.Sort(denied)
	return slices.Compact(denied)
}

// asDeployed gives what a stack policy sees of a resource: for SAM's, the main ones made from it.
func asDeployed(r cfn.Resource) []cfn.Resource {
	made := catalog.DeployedType(r.Type)
	resources := []cfn.Resource{{ID: r.ID, Type: made}}
	if made != r.Type && r.Properties().Get("Policies") != nil {
		resources = append(resources, cfn.Resource{ID: r.ID + "Role", Type: "AWS::IAM::Role"})
	}
	return resources
}
