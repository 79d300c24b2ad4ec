package runbook

import (
	"slices"
	"strings"

	"splitter/internal/phrase"
)

// Expectation says in words what a step's gate lets through.
func (s Step) Expectation() string {
	switch s.Operation {
	case OpRehearse:
		return `The change set fails with "already exists in stack". Nothing is executed.`
	case OpImport:
		return "The change set imports " + phrase.Count(len(s.Imports), "resource") + ", and does nothing else."
	case OpDelete:
		return "The stack holds nothing but links."
	case OpConfigure:
		settings := "Termination protection is off"
		if s.Settings.TerminationProtection {
			settings = "Termination protection is on"
		}
		if s.Settings.Policy != "" {
			settings += ", and the stack has the planned policy"
		}
		return settings + ". No resource changes."
	}
	var parts []string
	for _, part := range []struct {
		ids          []string
		before, then string
	}{
		{s.Allow.Orphan, "remove ", " with Retain"},
		{s.Allow.Add, "add ", ""},
		{s.Allow.Retire, "delete ", ""},
		{s.Allow.Rewrite, "respell ", " to equal values"},
		{s.Allow.Policies, "edit the policies or DependsOn of ", ""},
	} {
		if len(part.ids) > 0 {
			parts = append(parts, part.before+phrase.Count(len(part.ids), "resource")+part.then)
		}
	}
	if len(parts) == 0 {
		return "The change set changes no resource."
	}
	return "The change set may " + strings.Join(parts, ", ") + ", and nothing else."
}

// Unowned reports whether, during a wave, some resource may belong to no stack.
func (p *Plan) Unowned(wave int) bool {
	letGo := len(p.From.Unowned) > 0 || slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Wave <= wave && len(s.Allow.Orphan) > 0 })
	return letGo && slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Wave >= wave && s.Operation == OpImport })
}

// ByWave groups the steps by wave, in the order in which they run.
func ByWave(steps []Step) [][]Step {
	var waves [][]Step
	for _, step := range slices.SortedStableFunc(slices.Values(steps), func(a, b Step) int { return a.Wave - b.Wave }) {
		if len(waves) == 0 || waves[len(waves)-1][0].Wave != step.Wave {
			waves = append(waves, nil)
		}
		waves[len(waves)-1] = append(waves[len(waves)-1], step)
	}
	return waves
}

// Recreated lists the resources that are made anew instead of moved.
func (p *Plan) Recreated() []Resource {
	return slices.DeleteFunc(slices.Clone(p.Resources), func(r Resource) bool { return r.Recreate == "" })
}
