package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/sam"
	"splitter/internal/session"
	"splitter/internal/toolchain"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

func (a *app) planCommand() *cli.Command {
	return &cli.Command{
		Name:  "plan",
		Usage: "Decide where each resource goes, and save the layout and the plan",
		Description: "It only reads from AWS, and starts from the layout file if there is one. On a terminal it opens the planner,\n" +
			"where you can change the proposal. With --yes, or with no terminal, it accepts the proposal.\n" +
			"In a folder with cdk.json it synthesizes the app, to get its non-ASCII text and to check its pipelines.\n\n" +
			"Example:\n  splitter plan\n  splitter plan --stack shop --yes --next shop-pending.yaml\n  splitter plan --offline --template shop.yaml",
		Flags: sessionFlags(append([]cli.Flag{
			layoutFlag(), templateFlag("the deployed template's `FILE`, needed with --offline or if it has non-ASCII text"),
			&cli.StringFlag{Name: "next", TakesFile: true, Usage: "the `PATH` of a pending template, a cloud assembly, cdk.json or a Serverless package, to see whether it fits after the split"},
			&cli.StringSliceFlag{Name: "next-parameter", KeepSpace: true, Usage: "a value that is new or different in the pending template, as `KEY=VALUE`"},
			maxFlag(), boolFlag("offline", "use no account, and write only the layout"), boolFlag("yes", "accept the proposal"), jsonFlag(),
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
	Next      *migrate.Forecast    `json:"next,omitempty"`

	result *plan.Result
	advice string
}

// subject is a monolith to plan for, live or offline.
type subject struct {
	monolith *plan.Monolith
	// current gives the layers of a stack that is split already.
	current map[string]string
	// ofProject is the version in the working folder's project, if that has been read.
	ofProject *toolchain.Version
	translate sam.Translator
	notes     []string
	// makeRoom adds to a layout the further stacks that the maximum needs. It may change the monolith's form.
	makeRoom func(layout *plan.Layout, limit int) (*plan.Layout, error)
	// save proves a layout and saves what follows from it. It saves nothing that it refuses.
	save func(*plan.Layout) (*planReport, error)
}

func (a *app) plan(c *cli.Context) error {
	limit, err := readMax(c)
	if err != nil {
		return err
	}
	layout, err := readLayout(c, false)
	if err != nil {
		return err
	}
	open := a.liveSubject
	if c.Bool("offline") {
		open = a.offlineSubject
	}
	s, err := open(c, layout)
	if err != nil {
		return err
	}
	pending, err := a.readPending(c, s)
	if err != nil {
		return err
	}
	if layout, err = s.makeRoom(layout, limit); err != nil {
		return err
	}
	if pending != nil {
		var notes []string
		if pending, notes, err = migrate.Outlined(c.Context, s.translate, pending, layout); err != nil {
			return cfn.InFile(c.String("next"), err)
		}
		s.notes = append(s.notes, notes...)
	}
	decide := s.save
	if a.asksPlanner(c) {
		decide = func(start *plan.Layout) (*planReport, error) { return a.runPlanner(c, s, start) }
	}
	summary, err := decide(layout)
	if err != nil {
		return err
	}
	summary.Notes = append(summary.Notes, slices.Compact(s.notes)...)
	if pending != nil {
		if summary.Next, err = migrate.Foresee(summary.result.Placement, pending); err != nil {
			return cfn.InFile(c.String("next"), err)
		}
	}
	return a.reportPlan(c, summary)
}

// readPending analyses --next, and gives nil if it is not set.
func (a *app) readPending(c *cli.Context, s *subject) (*plan.Monolith, error) {
	values := map[string]string{}
	if !readPairs(c, "next-parameter", values) || len(values) > 0 && !c.IsSet("next") {
		return nil, usagef("--next-parameter takes KEY=VALUE, and goes with --next")
	}
	if !c.IsSet("next") {
		return nil, nil
	}
	path, err := required(c, "next")
	if err != nil {
		return nil, err
	}
	next := s.ofProject
	if next == nil || !isProject(path) {
		if next, err = a.readVersion(c, path, s.monolith.Name()); err != nil {
			return nil, err
		}
	}
	pending, err := migrate.Pending(s.monolith, next.Template, values)
	if err != nil {
		return nil, fmt.Errorf("%w\n  The pending template takes its own values from --next-parameter", cfn.InFile(c.String("next"), err))
	}
	return pending, nil
}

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
	return "Saved plan " + digest + ": " + phrase.Count(len(p.Moving()), "resource") + " to move, in " + phrase.Count(p.Waves(), "wave") + ".\n" +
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
	summary := &planReport{Notes: result.Risks, result: result, advice: "To plan against the deployed stack, run: splitter plan --stack NAME"}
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

func (a *app) reportPlan(c *cli.Context, summary *planReport) error {
	result := summary.result
	summary.Stacks, summary.Resources, summary.Links = ui.CountLayers(result), result.Spots, result.Links
	summary.Notes = slices.Concat(result.Crowding(), summary.Notes, result.Notes)
	err := report(a, c, summary, func() {
		ui.Placement(a.out, result)
		ui.Notes(a.out, "Mind", summary.Notes)
		if summary.Next != nil {
			ui.Forecast(a.out, c.String("next"), summary.Next)
		}
		ui.Printf(a.out, "\n")
		// A layout that was only saved for later has not been through the proof.
		if summary.Proof.Resources+len(summary.Proof.Unproven) > 0 {
			ui.Proof(a.out, summary.Proof)
		}
		ui.Printf(a.out, "The layout is in %s.\n%s\n", c.String("layout"), summary.advice)
	})
	if err == nil && summary.Next != nil && !summary.Next.Fits {
		return fmt.Errorf("%s will not fit after this split: %w", c.String("next"), summary.Next.Problems.Err())
	}
	return err
}
