package deploy

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// value is what one parameter of the monolith is deployed with, in every stack that has it.
type value struct {
	cfn.Parameter
	// text is the value, or the key of an SSM-typed parameter.
	text   string
	origin origin
	// secret is set if the version, or any stack, has it as NoEcho.
	secret bool
	note   string
}

type origin int

const (
	missing origin = iota
	given
	defaulted
	deployed
	// hidden is deployed, and cannot be read back (F43).
	hidden
	// asked is a hidden value that the operator typed for the stacks that lack it.
	asked
)

type values map[string]value

const giveIt = "Give it with --parameter or --parameters-file."

// chooseValues takes each parameter's given value, else its deployed one, else its default (F42).
// heldKeys are the keys of the SSM-typed parameters that are deployed as plain ones (F44).
func chooseValues(stacks []session.Deployed, t *cfn.Template, supplied, heldKeys map[string]string) (values, plan.Problems) {
	problems := plan.UndeclaredParameters(t, supplied)
	used := map[string]map[string]bool{}
	for _, s := range stacks {
		used[s.Name] = s.Template.UsedParameters()
	}
	chosen := values{}
	for _, p := range t.Parameters() {
		v := value{Parameter: p}
		v.secret = p.NoEcho ||
			slices.ContainsFunc(stacks, func(s session.Deployed) bool { return s.Parameters[p.Name].Value == stack.Masked })
		if text, ok := supplied[p.Name]; ok {
			v.text, v.origin = text, given
		} else {
			v.inherit(stacks, used, heldKeys[p.Name], &problems)
		}
		switch {
		case v.origin == given && v.secret && v.text == stack.Masked:
			problems.Add("Give the real value, or leave it out to keep the deployed one.",
				"%s is how AWS hides the value of %s, not the value", stack.Masked, p.Name)
		case v.origin == missing && p.HasDefault:
			v.text, v.origin = p.Default, defaulted
		case v.origin == missing && !p.NoEcho:
			problems.Add(giveIt, "the parameter %s has no deployed value to keep, and no default", p.Name)
		}
		chosen[p.Name] = v
	}
	return chosen, problems
}

// inherit takes the deployed value. The source declares every parameter, and another tool may not
// have stored a new value for one that it does not use, so the stacks that use it are believed first.
func (v *value) inherit(stacks []session.Deployed, used map[string]map[string]bool, heldKey string, problems *plan.Problems) {
	isPlainSomewhere := false
	holders := slices.DeleteFunc(slices.Clone(stacks), func(s session.Deployed) bool {
		was, declared := s.Template.Parameter(v.Name)
		isPlain := declared && v.IsStored() && !was.IsStored()
		isPlainSomewhere = isPlainSomewhere || isPlain
		return !declared || isPlain
	})
	switch {
	case len(holders) > 0 || !isPlainSomewhere:
	case heldKey != "":
		v.text, v.origin = heldKey, deployed
		v.note = fmt.Sprintf("%s was held at its value. It now reads Parameter Store again, at %s.", v.Name, heldKey)
	default:
		v.note = fmt.Sprintf("%s is deployed as a plain value, and now reads Parameter Store at its default key, %s.", v.Name, v.Default)
	}
	if users := slices.DeleteFunc(slices.Clone(holders), func(s session.Deployed) bool { return !used[s.Name][v.Name] }); len(users) > 0 {
		holders = users
	}
	for i, s := range holders {
		text := s.Parameters[v.Name].Value
		if !v.IsStored() {
			text = s.Parameters[v.Name].Effective()
		}
		was, _ := s.Template.Parameter(v.Name)
		switch {
		case v.secret:
			v.origin = hidden
			return
		case i > 0 && !cfn.SameMangled(text, v.text):
			problems.Add(giveIt, "%s and %s are deployed with different values for the parameter %s", holders[0].Name, s.Name, v.Name)
		case v.HasDefault && cfn.SameMangled(text, v.Default) && cfn.SameMangled(was.Default, v.Default):
			text = v.Default
		case was.HasDefault && v.HasDefault && text == was.Default:
			v.note = fmt.Sprintf("%s has a new default, but keeps its deployed value. To change it, give it with --parameter.", v.Name)
		}
		v.text, v.origin = text, deployed
	}
}

// heldKeys finds the keys of the parameters that a deploy, or the run of the saved plan, made plain.
func heldKeys(stacks []session.Deployed, t *cfn.Template, saved func() *session.Saved) map[string]string {
	keys := map[string]string{}
	for _, s := range stacks {
		remembered := passes.MemoryOf(s.Template).Keys
		for _, p := range t.Parameters() {
			switch was, declared := s.Template.Parameter(p.Name); {
			case !declared || !p.IsStored() || was.IsStored():
			case remembered[p.Name] != "":
				keys[p.Name] = remembered[p.Name]
			case keys[p.Name] == "" && saved() != nil && saved().Plan.Parameters[p.Name].Resolved != "":
				keys[p.Name] = saved().Plan.Parameters[p.Name].Value
			}
		}
	}
	return keys
}

// token stands for a secret value. The one that was given may or may not be the one that is deployed.
func (v value) token() string {
	if v.origin == given || v.origin == defaulted || v.origin == missing {
		return impact.Secret(v.Name + " as given")
	}
	return impact.Secret(v.Name)
}

// seen gives what the template sees. stored is Parameter Store.
func (all values) seen(stored map[string]string) map[string]string {
	seen := map[string]string{}
	for name, v := range all {
		switch current, exists := stored[v.text]; {
		case v.secret:
			seen[name] = v.token()
		case !v.IsStored():
			seen[name] = v.text
		case exists:
			seen[name] = current
		default:
			seen[name] = cfn.Unknown(name).Text
		}
	}
	return seen
}

func (all values) secrets() []string {
	var secrets []string
	for _, v := range all {
		if v.secret {
			secrets = append(secrets, v.text)
		}
	}
	return secrets
}

// giveArguments gives every stack the same value for each parameter.
func (d *deployment) giveArguments() {
	seen := d.values.seen(d.world.Store)
	for _, v := range d.values {
		if v.secret && v.origin != hidden && !v.IsStored() {
			d.world.Secrets[v.token()] = v.text
		}
	}
	for _, s := range d.world.Stacks {
		if s.Wanted == nil {
			continue
		}
		s.Wanted.Arguments = map[string]passes.Argument{plan.SourceNameParameter: {Text: d.Source, Seen: d.Source}}
		for name, v := range d.values {
			s.Wanted.Arguments[name] = passes.Argument{Text: v.text, Seen: seen[name], Given: v.origin == given}
		}
	}
}

// completeValues asks for the values that some stack needs anew and that AWS cannot hand over.
func (d *deployment) completeValues() error {
	var problems plan.Problems
	needed := map[string]string{}
	for _, s := range d.world.Stacks {
		for name, v := range d.values {
			switch isNew := needsAnew(s, name); {
			case v.origin == hidden && isChanging(s, name):
				problems.Add("Give the value that it is to have, with --parameters-file or --parameter.",
					"a deploy that was changing the NoEcho parameter %s stopped halfway", name)
			case isNew && (v.origin == hidden || v.origin == missing):
				needed[name] = s.Name
			case isNew && v.origin == deployed && v.mayHaveLostCharacters():
				problems.Add(giveIt,
					"%s needs the parameter %s, whose deployed value has a question mark that may stand for a lost character", s.Name, name)
			}
		}
	}
	var answers map[string]string
	if len(needed) > 0 && len(problems) == 0 && d.Secrets != nil {
		var err error
		if answers, err = d.Secrets(sortedKeys(needed)); err != nil {
			return err
		}
	}
	for name, stackName := range needed {
		v := d.values[name]
		text, answered := answers[name]
		if !answered || text == stack.Masked {
			problems.Add("Give it with --parameters-file or --parameter, or run on a terminal to be asked.",
				"%s needs the NoEcho parameter %s, which it does not have yet", stackName, name)
		}
		v.text, v.origin = text, map[origin]origin{hidden: asked, missing: given}[v.origin]
		d.values[name] = v
	}
	return problems.Err()
}

// needsAnew reports whether a stack is to declare a parameter whose value it cannot just keep.
func needsAnew(s *passes.Stack, name string) bool {
	if s.Wanted == nil {
		return false
	}
	next, wanted := s.Wanted.Template.Parameter(name)
	if s.Deployed == nil {
		return wanted
	}
	was, had := s.Deployed.Template.Parameter(name)
	return wanted && (!had || was.IsStored() != next.IsStored())
}

// isChanging reports whether a stack has a second value for a parameter, under an alias.
func isChanging(s *passes.Stack, name string) bool {
	return s.Deployed != nil && slices.ContainsFunc(s.Deployed.Template.Parameters(), func(p cfn.Parameter) bool {
		return p.Name != name && passes.BaseName(p.Name) == name
	})
}

// mayHaveLostCharacters reports whether a deployed value has a question mark that the template's default does not explain (F41).
func (v value) mayHaveLostCharacters() bool {
	return strings.Contains(v.text, "?") && v.text != v.Default
}
