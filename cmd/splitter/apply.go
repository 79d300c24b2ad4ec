package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"splitter/internal/migrate"
	"splitter/internal/ui"
	"splitter/runbook"
)

func runFlags(more ...cli.Flag) []cli.Flag {
	return sessionFlags(slices.Concat([]cli.Flag{
		yesFlag(), boolFlag("dry-run", "check the live stacks and print the steps, changing nothing"),
		&cli.StringFlag{Name: "until", Usage: "stop after `PHASE`: preflight, retain, orphan or import"},
		&cli.StringFlag{Name: "expect", Usage: "run only the plan with this `DIGEST`"}, jsonFlag(),
	}, more, parameterFlags())...)
}

func (a *app) applyCommand() *cli.Command {
	return &cli.Command{
		Name:        "apply",
		Usage:       "Carry out the saved plan: preflight, retain, orphan, import, verify",
		Description: "Example:\n  splitter apply --stack shop --dry-run\n  splitter apply --stack shop",
		Flags:       runFlags(layoutFlag()),
		Action:      func(c *cli.Context) error { return a.execute(c, (*migrate.Session).Apply) },
	}
}

func (a *app) resumeCommand() *cli.Command {
	return &cli.Command{
		Name:        "resume",
		Usage:       "Continue a run, or a rollback, from wherever it stopped",
		Description: "Asks AWS what has happened, and repeats no change.\n\nExample:\n  splitter resume --stack shop",
		Flags:       runFlags(layoutFlag()),
		Action:      func(c *cli.Context) error { return a.execute(c, (*migrate.Session).Resume) },
	}
}

func (a *app) rollbackCommand() *cli.Command {
	return &cli.Command{
		Name:        "rollback",
		Usage:       "Undo a run from any point, a finished split included",
		Description: "The source gets back its template and all its resources, and the targets and links go.\n\nExample:\n  splitter rollback --stack shop",
		Flags:       runFlags(layoutFlag()),
		Action:      func(c *cli.Context) error { return a.execute(c, (*migrate.Session).RollBack) },
	}
}

type runner func(*migrate.Session, context.Context, migrate.Options) (*migrate.Outcome, error)

func (a *app) execute(c *cli.Context, run runner) error {
	options, err := a.runOptions(c)
	if err != nil {
		return err
	}
	session, err := a.session(c)
	if err != nil {
		return err
	}
	if !options.DryRun && !c.Bool("yes") && !a.interactive {
		return errors.New("there is no terminal to ask on, and this changes stacks\n  Add --yes to go ahead")
	}
	progress := ui.NewProgress(a.log)
	session.Report = progress.Report
	outcome, err := run(session, c.Context, options)
	progress.Close()
	if err != nil {
		return err
	}
	return report(a, c, outcome, func() { a.showOutcome(outcome) })
}

func (a *app) runOptions(c *cli.Context) (migrate.Options, error) {
	options := migrate.Options{Until: runbook.Phase(c.String("until")), Expect: c.String("expect"), DryRun: c.Bool("dry-run")}
	if c.IsSet("until") && !slices.Contains(runbook.Phases(), options.Until) {
		return options, usagef("--until takes preflight, retain, orphan or import")
	}
	if c.IsSet("expect") && options.Expect == "" {
		return options, usagef("--expect needs a digest")
	}
	given, err := readParameters(c)
	if err != nil {
		return options, err
	}
	options.Secrets = func(names []string) (map[string]string, error) { return a.askSecrets(c.Context, names, given) }
	// The plan holds all that a run needs, so a layout that is missing or broken must not stop one.
	if layout, err := readLayout(c, false); err == nil {
		options.Acknowledge = layout.Acknowledge
	}
	if !c.Bool("yes") {
		options.Confirm = a.confirmOrphan
	}
	return options, nil
}

func (a *app) confirmOrphan(ctx context.Context, p *runbook.Plan) error {
	moving := p.Moving()
	var rows [][]string
	for _, r := range moving {
		if r.Stateful {
			rows = append(rows, []string{r.ID, r.Type, "to " + r.To})
		}
	}
	ui.Printf(a.log, "\nNext, %s will belong to no stack until imported. These hold data:\n", ui.Count(len(moving), "retained resource"))
	ui.Table(a.log, rows)
	if yes, err := a.confirm(ctx, "Go on?"); err != nil || yes {
		return err
	}
	return migrate.ErrDeclined
}

func (a *app) showOutcome(outcome *migrate.Outcome) {
	switch {
	case outcome.Already:
		ui.Printf(a.out, "There is nothing to do for plan %s.\n", outcome.Digest)
	case outcome.Standing != nil:
		ui.Standing(a.out, outcome.Standing)
	case outcome.Verification != nil:
		ui.Verification(a.out, outcome.Verification)
	default:
		var rows [][]string
		for _, step := range outcome.Pending {
			rows = append(rows, []string{fmt.Sprint(step.Number), string(step.Phase), fmt.Sprint("wave ", step.Wave), step.Stack, step.Purpose})
		}
		ui.Printf(a.out, "Nothing was changed. These steps would be taken:\n")
		ui.Table(a.out, rows)
	}
}
