package diff

import (
	"fmt"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/plan"
)

// proposed gives a template the parameters that a deploy would: the one given, else the stack's
// previous value (F68), else the default. With none of those, the source's value is assumed.
func (c *comparison) proposed(name string, t *cfn.Template, given map[string]string) (impact.Stack, []string) {
	own, source := c.deployed[name], c.deployed[c.session.Source]
	description := stack.Description{Name: name}
	if own != nil {
		description = *own.Description
	}
	values := map[string]stack.Parameter{}
	var notes []string
	for _, p := range t.Parameters() {
		value, isGiven := given[p.Name]
		previous, hasPrevious := description.Parameters[p.Name]
		inherited, canInherit := source.Parameters[p.Name]
		var was cfn.Parameter
		if hasPrevious {
			was, _ = own.Template.Parameter(p.Name)
		}
		switch {
		case p.NoEcho && isGiven:
			c.question.Secrets[impact.Secret(p.Name)] = value
			c.secrets[p.Name] = value
		case isGiven:
			values[p.Name] = stack.Parameter{Value: value}
		case hasPrevious && was.IsStored() == p.IsStored():
			values[p.Name] = stack.Parameter{Value: previous.Value}
			if !cfn.SameMangled(was.Default, p.Default) {
				notes = append(notes, fmt.Sprintf("%s has a new default for %s, "+
					"but is taken to keep its deployed value. To try another, use --parameter.", name, p.Name))
			}
		case hasPrevious && p.IsStored() && passes.MemoryOf(own.Template).Keys[p.Name] != "":
			values[p.Name] = stack.Parameter{Value: passes.MemoryOf(own.Template).Keys[p.Name]}
		case p.Name == plan.SourceIDParameter:
			values[p.Name] = stack.Parameter{Value: source.ID}
		case p.HasDefault:
			values[p.Name] = stack.Parameter{Value: p.Default}
		case canInherit:
			values[p.Name] = stack.Parameter{Value: inherited.Value}
			notes = append(notes, fmt.Sprintf("%s is taken to be given the value that %s has for %s.", name, source.Name, p.Name))
		default:
			notes = append(notes,
				fmt.Sprintf("%s has no value for %s, so whatever reads it counts as changed. Give one with --parameter.", name, p.Name))
		}
	}
	description.Parameters = values
	proposed := impact.Deployed(&description, t, nil)
	proposed.Resources, proposed.Outputs = nil, nil
	return proposed, notes
}

func checkDeclared(given map[string]string, templates map[string]*cfn.Template) error {
	var problems plan.Problems
	for name := range given {
		declares := func(t *cfn.Template) bool { return t.Root.Get("Parameters", name) != nil }
		if !slices.ContainsFunc(slices.Collect(maps.Values(templates)), declares) {
			problems.Add("Check the spelling.", "no template has a parameter called %s", name)
		}
	}
	return problems.Err()
}
