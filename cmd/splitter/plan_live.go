package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"splitter/internal/cdk"
	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

func (a *app) liveSubject(c *cli.Context, layout *plan.Layout) (*subject, error) {
	var given migrate.Given
	var err error
	path := c.String("template")
	if c.IsSet("template") && !isProject(path) && !cdk.IsAssembly(path) {
		if given.Template, err = readTemplate(c); err != nil {
			return nil, err
		}
		// A file that stands alone says nothing of the project.
		if !cdk.IsInAssembly(path) {
			path = ""
		}
	}
	source, err := a.findSource(path)
	if err != nil {
		return nil, err
	}
	if given.Parameters, err = readParameters(c); err != nil {
		return nil, err
	}
	session, err := a.chooseSession(c)
	if err != nil {
		return nil, err
	}
	s := &subject{translate: session.SAM}
	if source != nil {
		version, err := a.consultApp(c.Context, session, source)
		if err != nil {
			return nil, err
		}
		if isProject(path) {
			s.ofProject = version
		}
	}
	if a.asksPlanner(c) {
		ui.Printf(a.log, "Reading %s...\n", ui.Line(session.Source))
	}
	survey, err := migrate.TakeSurvey(c.Context, session, layout, given)
	if err != nil {
		return nil, err
	}
	s.monolith, s.current = survey.Monolith, survey.Current
	s.makeRoom = func(layout *plan.Layout, limit int) (*plan.Layout, error) {
		layout, err := migrate.MakeRoom(c.Context, session, survey, layout, limit)
		s.monolith, s.notes = survey.Monolith, survey.Notes
		return layout, err
	}
	s.save = func(layout *plan.Layout) (*planReport, error) { return savePlan(c, session, survey, layout) }
	return s, nil
}

func savePlan(c *cli.Context, session *session.Session, survey *migrate.Survey, layout *plan.Layout) (*planReport, error) {
	proposal, err := migrate.Propose(c.Context, session, survey, layout)
	if err := withIdleRules(err, layout, survey.Monolith); err != nil {
		return nil, err
	}
	p, keepLayout := proposal.Plan, func() error { return writeLayout(c, proposal.Result.Placement) }
	summary := &planReport{Proof: p.Proof, result: proposal.Result, advice: "Nothing moves, so no plan was saved."}
	if len(p.Steps) == 0 {
		return summary, keepLayout()
	}
	if err := migrate.SavePlan(c.Context, session, p, keepLayout); err != nil {
		return nil, err
	}
	summary.Digest, summary.Notes = p.Digest(), slices.Concat(proposal.Notes, p.Risks)
	summary.advice = nextAfterPlan(session, p, summary.Digest)
	return summary, nil
}

func nextAfterPlan(session *session.Session, p *runbook.Plan, digest string) string {
	return "Saved plan " + digest + ": " + phrase.Count(len(p.Moving()),
		"resource") + " to move, in " + phrase.Count(p.Waves(), "wave") + ".\n" +
		"Next: " + session.Command("review") + "\nThen: " + session.Command("apply")
}
