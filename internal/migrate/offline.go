package migrate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/sam"
	"splitter/plan"
	"splitter/runbook"
)

// Offline analyses a template with no account. Parameters not given take their defaults, if any.
func Offline(stackName string, t *cfn.Template, parameters map[string]string) (*plan.Monolith, error) {
	in := plan.Input{Template: t, Supplied: map[string]bool{}, Env: cfn.Environment{StackName: stackName, Parameters: map[string]string{}}}
	problems := plan.UndeclaredParameters(t, parameters)
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		switch p, declared := t.Parameter(name); {
		case !declared:
		case p.NoEcho:
			in.Supplied[name], in.Env.Parameters[name] = true, cfn.Unknown(name).Text
		case !p.IsStored() && !p.Allows(parameters[name]):
			problems.Add("Use one of: "+strings.Join(p.Node.Get("AllowedValues").Strings(), ", ")+".",
				"%s cannot be %q", name, parameters[name])
		case !p.IsStored():
			in.Env.Parameters[name] = parameters[name]
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return plan.NewMonolith(in)
}

// ProposeOffline is MakeRoom with no account. The placement has the monolith in the form that was chosen.
func ProposeOffline(
	ctx context.Context, translate sam.Translator, m *plan.Monolith, layout *plan.Layout, limit int,
) (*plan.Placement, []string, error) {
	var uncounted []string
	propose := func(l *plan.Layout) (*plan.Placement, error) {
		outlined, notes, err := Outlined(ctx, translate, m, l)
		if err != nil {
			return nil, err
		}
		uncounted = append(uncounted, notes...)
		// What is wrong with the layout is reported when it is saved.
		proposal, _ := plan.Propose(outlined, l, nil, limit)
		return proposal, nil
	}
	placement, notes, err := proposeInEitherForm(layout, limit, propose, func(*plan.Placement) []string { return nil })
	return placement, append(uncounted, notes...), err
}

// Render gives the stacks of a monolith from the layout alone.
func Render(m *plan.Monolith, layout *plan.Layout) (*plan.Result, error) {
	if layout.SAM == plan.SAMExpanded && plan.InSAMForm(m.Template) {
		return nil, errors.New("the layout divides what SAM makes, which depends on the environment\n  Run this with an account")
	}
	if layout.Max > 0 {
		result, err := plan.Divide(m, layout, nil)
		if unlisted := layout.Unlisted(m); result != nil && len(unlisted) > 0 {
			result.Notes = append(result.Notes, "The layout does not name "+phrase.ShortList(unlisted)+
				". Each is placed as in a new environment, and the next version may have it in another stack, which would make it anew. "+
				"If you deploy these templates yourself, first add them with: splitter plan --offline")
		}
		return result, err
	}
	var placement *plan.Placement
	var err error
	if layout.Complete {
		if placement, err = plan.Follow(m, layout, layout.Owners()); err == nil {
			err = refuseUnlistedMoves(placement).Err()
		}
	} else {
		placement, err = plan.Place(m, layout, nil)
	}
	if err != nil {
		return nil, err
	}
	result := plan.Split(placement)
	if _, err := plan.Prove(result); err != nil {
		return nil, err
	}
	return result, result.CheckQuotas().Err()
}

// refuseUnlistedMoves is needed because the layout alone cannot say whether such a resource is new.
// If it is not, deploying the templates would delete it from the source.
func refuseUnlistedMoves(p *plan.Placement) plan.Problems {
	var problems plan.Problems
	for id, spot := range p.Spots {
		if _, listed := p.Layout.Pins[id]; !listed && p.Leaves(id) && spot.Wanted == p.Layout.SourceLayer() {
			problems.Add("If it is new, list it under "+spot.Layer+
				" in the layout. If the source holds it now, list it under "+spot.Wanted+".",
				"%s is not in the layout, but has to be in %s: %s", id, spot.Layer, spot.Why)
		}
	}
	return problems
}

// CheckRerender refuses a render that has a resource in another stack than an earlier render had, though the layout does not
// name it. Deploying the one after the other would make it anew. earlier has the templates by stack.
func CheckRerender(m *plan.Monolith, layout *plan.Layout, result *plan.Result, earlier map[string]*cfn.Template) error {
	if len(layout.Unlisted(m)) == 0 {
		return nil
	}
	listed, was := layout.Listed(m), map[string]string{}
	for name, t := range earlier {
		for _, r := range t.Resources() {
			if !runbook.IsOurs(r) {
				was[r.ID] = name
			}
		}
	}
	var moved []string
	for _, s := range result.Stacks {
		for _, r := range s.Template.Resources() {
			if listed[r.ID] == "" && was[r.ID] != "" && was[r.ID] != s.Name && !runbook.IsOurs(r) {
				moved = append(moved, r.ID)
			}
		}
	}
	if len(moved) == 0 {
		return nil
	}
	return errors.New("the templates that are in the folder have " + phrase.ShortList(moved) +
		" in another stack, so deploying these would make them anew" +
		"\n  Run \"splitter plan --offline\" on the version that is deployed, so that the layout names them, and render again." +
		"\n  Or, if the folder's templates were never deployed, delete them.")
}
