package runbook

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// update adds the step that deploys t, creating the stack if it is not there.
func (r *route) update(l *leg, wave int, purpose string, t *cfn.Template) {
	operation := OpUpdate
	if l.now == nil {
		operation = OpCreate
	}
	step := r.step(l, wave, operation, purpose, t)
	step.Allow = r.allowed(l, t)
	r.advance(l, step, t)
}

func (r *route) advance(l *leg, step Step, t *cfn.Template) {
	r.steps = append(r.steps, step)
	l.now, l.state = t, step.After
}

func (r *route) step(l *leg, wave int, operation Operation, purpose string, t *cfn.Template) Step {
	t = t.Plain(r.Held...)
	step := Step{
		Phase: phaseOf(wave), Wave: wave, Stack: l.name, Operation: operation, Purpose: purpose,
		Before: l.state, After: r.Keep(t), Arguments: r.Arguments(l.now, t),
	}
	if operation == OpCreate {
		l.settings = l.want.Settings
		l.settings.TerminationProtection, l.settings.Policy, l.settings.Rollback = false, "", nil
		step.Settings = l.settings
	}
	step.Settings.Tags, step.Settings.NotificationARNs = l.settings.Tags, l.settings.NotificationARNs
	step.Settings.Capabilities = Capabilities(l.settings.Capabilities, t)
	return step
}

func phaseOf(wave int) Phase {
	switch {
	case wave < waveOrphan:
		return Retain
	case wave == waveOrphan:
		return Orphan
	case wave >= waveRecreate:
		return Recreate
	}
	return Import
}

// Capabilities adds what a template needs to those that a stack was deployed with (F24).
func Capabilities(deployed []string, t *cfn.Template) []string {
	capabilities := slices.Clone(deployed)
	needsIAM := slices.ContainsFunc(t.Resources(), func(r cfn.Resource) bool {
		return strings.HasPrefix(r.Type, "AWS::IAM::") || isNested(r.Type)
	})
	if needsIAM || t.IsTransformed() {
		capabilities = append(capabilities, "CAPABILITY_IAM", "CAPABILITY_NAMED_IAM")
	}
	if t.IsTransformed() {
		capabilities = append(capabilities, "CAPABILITY_AUTO_EXPAND")
	}
	slices.Sort(capabilities)
	return slices.Compact(capabilities)
}

// Arguments gives every parameter of t a value, since one left out would fall back to its default
// (F42). deployed is the stack's template, or nil if there is no stack.
func (p *Plan) Arguments(deployed, t *cfn.Template) []Argument {
	var arguments []Argument
	for _, parameter := range t.Parameters() {
		value := p.Parameters[parameter.Name]
		argument := Argument{Name: parameter.Name, Origin: Literal, Value: value.Effective()}
		key, isRead := strings.CutPrefix(parameter.Name, plan.ReadPrefix)
		key, isSeed := strings.CutPrefix(key, SeedPrefix)
		switch {
		case isRead && parameter.IsStored(), parameter.Name == plan.SourceNameParameter:
			argument.Value = parameter.Default
		case isRead || isSeed:
			argument.Origin, argument.Value = Learned, key
		case parameter.Name == plan.SourceIDParameter:
			argument.Value = p.SourceID
		case parameter.IsStored() && !parameter.NoEcho:
			argument.Value = value.Value
		case deployed != nil && deployed.Root.Get("Parameters", parameter.Name) != nil && value.Resolved == "":
			argument.Origin, argument.Value = Previous, ""
		case parameter.NoEcho || value.Value == stack.Masked:
			argument.Origin, argument.Value = Secret, ""
		}
		arguments = append(arguments, argument)
	}
	return arguments
}

// allowed derives a step's gate from its two templates, and refuses a step that would make or
// delete anything of the user's.
func (r *route) allowed(l *leg, after *cfn.Template) Allowed {
	var allow Allowed
	before := l.now
	if before == nil {
		before = cfn.New(cfn.NewMap(), cfn.JSON)
	}
	respelled := respelledByTransform(before, after)
	const remedy = "Nothing was changed. Please report this as a bug."
	for _, old := range before.Resources() {
		next, stays := after.Resource(old.ID)
		switch {
		case !stays && r.resources[old.ID].Recreate == "" && slices.Contains(l.leaving, old.ID):
			allow.Orphan = append(allow.Orphan, old.ID)
		case !stays && (isOurs(old) || r.resources[old.ID].Recreate != ""):
			allow.Retire = append(allow.Retire, old.ID)
		case !stays:
			r.problems.Add(remedy, "a step would remove %s from %s with nowhere to go", old.ID, l.name)
		case respelled[old.ID] || slices.Contains(l.unprocessed(), old.ID) || inheritsRewrite(old, before, after) || !substance(old).Equal(substance(next)):
			allow.Rewrite = append(allow.Rewrite, old.ID)
		case !old.Node.Equal(next.Node):
			allow.Policies = append(allow.Policies, old.ID)
		}
	}
	for _, next := range after.Resources() {
		switch {
		case before.Has(next.ID) || r.absent[next.ID] && !isOurs(next):
		case isOurs(next) || r.resources[next.ID].Recreate != "":
			allow.Add = append(allow.Add, next.ID)
		default:
			r.problems.Add(remedy, "a step would create %s in %s", next.ID, l.name)
		}
	}
	return allow
}

// inheritsRewrite reports whether SAM gives a resource Globals that differ between two templates.
func inheritsRewrite(r cfn.Resource, before, after *cfn.Template) bool {
	kind := r.Type[strings.LastIndex(r.Type, ":")+1:]
	return plan.IsServerless(r.Type) && !before.Root.Get("Globals", kind).Equal(after.Root.Get("Globals", kind))
}

func substance(r cfn.Resource) *cfn.Node {
	return r.Node.Without(append(plan.Policies(), "DependsOn")...)
}

// respelledByTransform names the resources that are in a loop in one template and written out in
// the other. CloudFormation's expansion may spell them differently from ours.
func respelledByTransform(before, after *cfn.Template) map[string]bool {
	if !after.HasTransform(cfn.LanguageExtensions) {
		return nil
	}
	old, oldErr := cfn.ParseDocument(before.Text())
	next, nextErr := cfn.ParseDocument(after.Text())
	ids := map[string]bool{}
	for _, r := range after.Resources() {
		ids[r.ID] = oldErr == nil && nextErr == nil && !old.Get("Resources", r.ID, "Properties").Equal(next.Get("Resources", r.ID, "Properties"))
	}
	return ids
}

// configure sets a stack policy aside if it would deny a step, and ends the stack on its settings.
func (r *route) configure(l *leg) {
	first, last := -1, waveSettle
	for i, step := range r.steps {
		if step.Stack == l.name {
			last = max(last, step.Wave)
		}
		if step.Stack == l.name && first < 0 {
			first = i
		}
	}
	if first >= 0 && len(r.Denied(l.name, l.settings.Policy, r.steps)) > 0 {
		lifted := *l
		from, _ := r.From.Stack(l.name)
		l.settings.Policy = openPolicy
		lifted.settings = stack.Settings{Policy: openPolicy, TerminationProtection: from.Settings.TerminationProtection}
		r.steps = slices.Insert(r.steps, first, configuration(&lifted, r.steps[first].Wave, "Set the stack policy aside"))
	}
	want := l.want.Settings
	if l.final != nil && (want.TerminationProtection != l.settings.TerminationProtection || want.Policy != "" && want.Policy != l.settings.Policy) {
		purpose := "Set the stack policy"
		if want.TerminationProtection != l.settings.TerminationProtection {
			purpose = "Set termination protection"
		}
		l.settings = want
		r.steps = append(r.steps, configuration(l, last, purpose))
	}
}

func configuration(l *leg, wave int, purpose string) Step {
	return Step{
		Phase: phaseOf(wave), Wave: wave, Stack: l.name, Operation: OpConfigure, Purpose: purpose,
		Settings: stack.Settings{TerminationProtection: l.settings.TerminationProtection, Policy: l.settings.Policy},
	}
}
