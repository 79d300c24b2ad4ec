package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// Given is what an operator can add to what AWS reports.
type Given struct {
	// Template is the stack's true text, for when GetTemplate loses characters (F41).
	Template *cfn.Template
	// Parameters are NoEcho values, and the true text of any other.
	Parameters map[string]string
}

// Survey is a deployed system as it stands, read once so that many placements can be tried on it.
type Survey struct {
	Monolith *plan.Monolith
	// Stacks are the stacks that hold the monolith now, the source first.
	Stacks []session.Deployed
	// Links are those among the stacks, and Current the layer of each resource outside the source.
	Links   []plan.Link
	Current map[string]string
	// Stale gives the stored value of each SSM-typed parameter that has moved on (F44).
	Stale map[string]string

	// Notes are what MakeRoom has to tell the operator.
	Notes []string

	importKeys map[string][]string
	// parts are the stacks of a split, with their loops expanded.
	parts []plan.Stack
	// expansion is set if the source is in the SAM form, and the monolith is its expanded form.
	expansion *expansion
}

// TakeSurvey reads the source, and its targets if it is split already. It only reads.
func TakeSurvey(ctx context.Context, s *session.Session, layout *plan.Layout, given Given) (*Survey, error) {
	if err := s.RefuseUnderWay(ctx); err != nil {
		return nil, err
	}
	description, err := s.DescribeSource(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkAtRest(s, description); err != nil {
		return nil, err
	}
	survey := &Survey{}
	var source session.Deployed
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { source, err = s.ReadStack(groupCtx, description, given.Template); return err })
	group.Go(func() error {
		// Without this answer, the registry and the catalogue still give theirs.
		survey.importKeys, _ = s.Cloud.ImportKeys(groupCtx, description.ID)
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := session.CheckSource(&source); err != nil {
		return nil, err
	}
	survey.Stacks = []session.Deployed{source}
	in := plan.Input{
		Template: source.Template, Processed: source.Processed, Deployed: source.Resources, Types: map[string]stack.TypeSupport{},
	}
	if in.Supplied, err = acceptGivenValues(source, given.Parameters); err != nil {
		return nil, err
	}
	in.Env = newPlan(s, source).Environment()
	if survey.Stale, err = staleParameters(ctx, s, source); err != nil {
		return nil, err
	}
	if plan.TombstoneOf(source.Template) != "" {
		if err := surveySplitStacks(ctx, s, layout, survey, &in, given.Template); err != nil {
			return nil, err
		}
	}
	if survey.Monolith, err = plan.NewMonolith(in); err != nil {
		return nil, cfn.InFile("the template of "+s.Source, err)
	}
	if layout.SAM == plan.SAMExpanded && plan.InSAMForm(source.Template) {
		return survey.expanded(ctx, s, layout)
	}
	return survey, nil
}

func checkAtRest(s *session.Session, d *stack.Description) error {
	switch _, marked := d.Outputs[runbook.RunOutput]; {
	case marked:
		return s.UnderWayError()
	case d.Outputs[runbook.DeployOutput] != stack.Output{}:
		return fmt.Errorf("a deploy stopped halfway on %s\n  Run splitter deploy again first", d.Name)
	case d.ParentID != "":
		return fmt.Errorf("%s is a nested stack, and its parent would undo any change to it\n  Split the root stack instead", d.Name)
	case d.Status.InFlight():
		return fmt.Errorf("%s is in the state %s\n  Wait for that to end, and try again", d.Name, d.Status)
	case !d.Status.Updatable():
		return fmt.Errorf("%s is in the state %s, in which it cannot be updated\n  Read its events and mend it first", d.Name, d.Status)
	}
	return nil
}

// acceptGivenValues checks the values that the operator gave, and names the NoEcho ones among them.
func acceptGivenValues(source session.Deployed, given map[string]string) (map[string]bool, error) {
	supplied := map[string]bool{}
	var problems plan.Problems
	for _, p := range source.Template.Parameters() {
		// A value that came back with characters lost is most likely the default that it resembles.
		deployed := source.Parameters[p.Name]
		isPlain := deployed.Resolved == "" && deployed.Value != stack.Masked
		if isPlain && cfn.SameMangled(deployed.Value, p.Default) {
			source.Parameters[p.Name] = stack.Parameter{Value: p.Default}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		p, declared := source.Template.Parameter(name)
		switch deployed := source.Parameters[name]; {
		case !declared:
			problems.Add("Check the spelling.", "%s has no parameter called %s", source.Name, name)
		case p.NoEcho && given[name] == stack.Masked:
			problems.Add("Give the real value.", "%s is how AWS hides the value of %s, not the value", stack.Masked, name)
		case p.NoEcho:
			supplied[name] = true
		case !cfn.SameMangled(deployed.Value, given[name]):
			problems.Add("A split changes no value. Leave the parameter out, or deploy the new value first.",
				"%s is deployed with %s set to %q, not %q", source.Name, name, deployed.Value, given[name])
		default:
			source.Parameters[name] = stack.Parameter{Value: given[name], Resolved: deployed.Resolved}
		}
	}
	return supplied, problems.Err()
}

func staleParameters(ctx context.Context, s *session.Session, source session.Deployed) (map[string]string, error) {
	keys := map[string]string{}
	for _, p := range source.Template.Parameters() {
		if deployed := source.Parameters[p.Name]; p.IsStored() && !p.NoEcho && deployed.Resolved != "" && !runbook.IsReserved(p.Name) {
			keys[p.Name] = deployed.Value
		}
	}
	stored, err := s.Cloud.Parameters(ctx, slices.Compact(slices.Sorted(maps.Values(keys))))
	stale := map[string]string{}
	for name, key := range keys {
		if !cfn.SameMangled(stored[key], source.Parameters[name].Resolved) {
			stale[name] = stored[key]
		}
	}
	return stale, err
}
