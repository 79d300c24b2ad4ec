package handoff

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// withInherited makes the source's values the defaults of the parameters that are new to a target.
// The CLI keeps only a stack's own previous values (F68), and would give it the template's default
// while the source has another. A value that cannot be read back gets no default, so the CLI asks for it.
func withInherited(next plan.Stack, system *session.System) *cfn.Template {
	t, source := next.Template, system.Source
	if source == nil || next.Layer.Source {
		return t
	}
	var own map[string]stack.Parameter
	if i := slices.IndexFunc(system.Targets, func(d session.Deployed) bool { return d.Name == next.Name }); i >= 0 {
		own = system.Targets[i].Parameters
	}
	for _, p := range t.Parameters() {
		inherited, ok := source.Parameters[p.Name]
		if p.Name == plan.SourceIDParameter {
			inherited, ok = stack.Parameter{Value: source.ID}, true
		}
		_, has := own[p.Name]
		isTheDefault := p.HasDefault && cfn.SameMangled(inherited.Value, p.Default)
		if has || !ok || isTheDefault {
			continue
		}
		declaration := p.Node.With("Default", cfn.NewString(inherited.Value))
		if p.NoEcho || inherited.Value == stack.Masked || strings.Contains(inherited.Value, "?") {
			declaration = p.Node.Without("Default")
		}
		t = t.WithEntry("Parameters", p.Name, declaration)
	}
	return t
}
