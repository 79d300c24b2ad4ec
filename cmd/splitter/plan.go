package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/toolchain"
	"splitter/internal/ui"
	"splitter/plan"
)

func (a *app) planCommand() *cli.Command {
	return &cli.Command{
		Name:  "plan",
		Usage: "Decide where each resource goes, and save the layout and the plan",
		Description: "It only reads from AWS, and starts from the layout file if there is one. On a terminal it opens the planner,\n" +
			"where you can change the proposal. With --yes, or with no terminal, it accepts the proposal.\n" +
			"In a folder with cdk.json it synthesizes the app, to get its non-ASCII text and to check its pipelines.\n\n" +
			"Example:\n  splitter plan\n  splitter plan --stack shop --yes --next shop-pending.yaml\n" +
			"  splitter plan --offline --template shop.yaml",
		Flags: sessionFlags(append([]cli.Flag{
			layoutFlag(), templateFlag("the deployed template's `FILE`, needed with --offline or if it has non-ASCII text"),
			&cli.StringFlag{Name: "next", TakesFile: true, Usage: "the `PATH` of a pending template, " +
				"a cloud assembly, cdk.json or a Serverless package, to see whether it fits after the split"},
			&cli.StringSliceFlag{
				Name: "next-parameter", KeepSpace: true, Usage: "a value that is new or different in the pending template, as `KEY=VALUE`",
			},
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

// withIdleRules adds the rules that match nothing to the problems of a placement.
func withIdleRules(err error, layout *plan.Layout, m *plan.Monolith) error {
	var problems plan.Problems
	if err != nil && !errors.As(err, &problems) {
		return err
	}
	return append(problems, layout.IdleRules(m)...).Err()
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
