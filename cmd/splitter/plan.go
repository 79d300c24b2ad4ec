package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"splitter/internal/migrate"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

func (a *app) planCommand() *cli.Command {
	return &cli.Command{
		Name:  "plan",
		Usage: "Decide where each resource goes, and save the layout and the plan",
		Description: "Only reads from AWS. An existing layout is honoured.\n\n" +
			"Example:\n  splitter plan --stack shop --yes\n  splitter plan --offline --template shop.yaml --yes",
		Flags: sessionFlags(append([]cli.Flag{
			layoutFlag(), templateFlag("the stack's true text as a `FILE`, for when AWS garbles it or with --offline"),
			boolFlag("offline", "use no account, and write only the layout"), boolFlag("yes", "take the proposal"), jsonFlag(),
		}, parameterFlags()...)...),
		Action: a.plan,
	}
}

// planReport is the result of plan.
type planReport struct {
	Digest    string               `json:"digest,omitempty"`
	Stacks    []ui.LayerCount      `json:"stacks"`
	Resources map[string]plan.Spot `json:"resources"`
	Links     []plan.Link          `json:"links"`
	Proof     plan.Proof           `json:"proof"`
	Notes     []string             `json:"notes,omitempty"`
}

func (a *app) plan(c *cli.Context) error {
	layout, err := readLayout(c, false)
	if err != nil {
		return err
	}
	if c.Bool("offline") {
		return a.planOffline(c, layout)
	}
	var given migrate.Given
	if given.Template, err = readTemplate(c); err != nil {
		return err
	}
	if given.Parameters, err = readParameters(c); err != nil {
		return err
	}
	session, err := a.session(c)
	if err != nil {
		return err
	}
	survey, err := session.Survey(c.Context, layout, given)
	if err != nil {
		return err
	}
	placement, err := session.Place(c.Context, survey, layout)
	if err := withIdleRules(err, layout, survey.Monolith); err != nil {
		return err
	}
	p, err := session.Propose(survey, placement)
	if err != nil {
		return err
	}
	// The layout goes first: a plan must not be saved that the committed layout does not describe.
	if err := writeLayout(c, placement); err != nil {
		return err
	}
	if len(p.Steps) == 0 {
		return a.reportPlan(c, plan.Split(placement), planReport{Proof: p.Proof}, "Nothing moves, so no plan was saved.")
	}
	if err := session.Save(c.Context, p); err != nil {
		return err
	}
	return a.reportPlan(c, plan.Split(placement), planReport{Digest: p.Digest(), Proof: p.Proof, Notes: p.Risks}, nextAfterPlan(session, p))
}

func nextAfterPlan(session *migrate.Session, p *runbook.Plan) string {
	return "Saved plan " + p.Digest() + ": " + ui.Count(len(p.Moving()), "resource") + " to move, in " + ui.Count(p.Waves(), "wave") + ".\n" +
		"Next: " + session.Command("review") + "\nThen: " + session.Command("apply")
}

// withIdleRules adds the rules that match nothing to the problems of a placement.
func withIdleRules(err error, layout *plan.Layout, m *plan.Monolith) error {
	var problems plan.Problems
	if err != nil && !errors.As(err, &problems) {
		return err
	}
	return append(problems, layout.IdleRules(m)...).Err()
}

func (a *app) planOffline(c *cli.Context, layout *plan.Layout) error {
	m, err := offlineMonolith(c)
	if err != nil {
		return err
	}
	placement, err := plan.Place(m, layout, nil)
	if err := withIdleRules(err, layout, m); err != nil {
		return err
	}
	result := plan.Split(placement)
	summary := planReport{Notes: result.Risks}
	if summary.Proof, err = plan.Prove(result); err != nil {
		return err
	}
	// A template that is itself past the limit needs a layout to start from, even one that does not fit yet.
	problems := result.CheckQuotas()
	if len(problems) > 0 && len(m.Template.Resources()) <= plan.MaxResources {
		return problems.Err()
	}
	for _, problem := range problems {
		summary.Notes = append(summary.Notes, problem.What+". "+problem.Remedy)
	}
	if err := writeLayout(c, placement); err != nil {
		return err
	}
	return a.reportPlan(c, result, summary, "To plan against the deployed stack, run: splitter plan --stack NAME")
}

func (a *app) reportPlan(c *cli.Context, result *plan.Result, summary planReport, next string) error {
	summary.Stacks, summary.Resources, summary.Links = ui.CountLayers(result), result.Spots, result.Links
	summary.Notes = append(summary.Notes, result.Notes...)
	return report(a, c, summary, func() {
		ui.Placement(a.out, result)
		ui.Notes(a.out, "Mind", summary.Notes)
		ui.Printf(a.out, "\n")
		ui.Proof(a.out, summary.Proof)
		ui.Printf(a.out, "The layout is in %s.\n%s\n", c.String("layout"), next)
	})
}
