package main

import (
	"github.com/urfave/cli/v2"

	"splitter/internal/cdk"
	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/sam"
	"splitter/plan"
)

func (a *app) offlineSubject(c *cli.Context, _ *plan.Layout) (*subject, error) {
	m, err := offlineMonolith(c)
	if err != nil {
		return nil, err
	}
	if path := c.String("template"); cdk.IsInAssembly(path) {
		version, err := a.readVersion(c, path, m.Name())
		if err == nil {
			err = version.Unsplittable
		}
		if err != nil {
			return nil, err
		}
	}
	s := &subject{monolith: m, translate: sam.Remembering(sam.Python)}
	s.makeRoom = func(layout *plan.Layout, limit int) (*plan.Layout, error) {
		placement, notes, err := migrate.ProposeOffline(c.Context, s.translate, m, layout, limit)
		if err != nil {
			return nil, err
		}
		s.monolith, s.notes = placement.Monolith, notes
		return placement.Layout, nil
	}
	s.save = func(layout *plan.Layout) (*planReport, error) { return saveLayout(c, s.monolith, layout) }
	return s, nil
}

func saveLayout(c *cli.Context, m *plan.Monolith, layout *plan.Layout) (*planReport, error) {
	placement, err := plan.Place(m, layout, nil)
	if err := withIdleRules(err, layout, m); err != nil {
		return nil, err
	}
	result := plan.Split(placement)
	summary := &planReport{
		Notes: result.Risks, result: result, advice: "To plan against the deployed stack, run: splitter plan --stack NAME",
	}
	if remade := placement.Layout.Recreate; len(remade) > 0 {
		summary.Notes = append(summary.Notes,
			"The layout lists under \"recreate\", to be made anew in another stack: "+phrase.ShortList(remade)+".")
	}
	if summary.Proof, err = plan.Prove(result); err != nil {
		return nil, err
	}
	// A template that is itself past the limit needs a layout to start from, even one that does not fit yet.
	problems := result.CheckQuotas()
	if len(problems) > 0 && plan.Count(m.Transformed()) <= plan.MaxResources {
		return nil, problems.Err()
	}
	for _, problem := range problems {
		summary.Notes = append(summary.Notes, problem.What+". "+problem.Remedy)
	}
	return summary, writeLayout(c, placement)
}
