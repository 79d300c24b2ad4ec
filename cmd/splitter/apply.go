package main

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/runbook"
)

func runFlags(more ...cli.Flag) []cli.Flag {
	return sessionFlags(slices.Concat([]cli.Flag{
		yesFlag(), boolFlag("dry-run", "check the live stacks and print the steps, changing nothing"),
		&cli.StringFlag{Name: "until", Usage: "stop after `PHASE`: " + untilPhases},
		&cli.StringFlag{Name: "expect", Usage: "run only the plan with this `DIGEST`"}, jsonFlag(),
	}, more, parameterFlags())...)
}

func (a *app) applyCommand() *cli.Command {
	return &cli.Command{
		Name:  "apply",
		Usage: "Run the saved plan, which moves the resources to their new stacks",
		Description: "It checks the live stacks (preflight), " +
			"sets Retain on what will move (retain), takes that out of its stack (orphan),\n" +
			"imports it into the new stacks (import), and compares the result with what was there before (verify).\n" +
			"It asks before the first change, and again before the orphan phase.\n\n" +
			"Example:\n  splitter apply --stack shop --dry-run\n  splitter apply --stack shop",
		Flags:  runFlags(layoutFlag()),
		Action: func(c *cli.Context) error { return a.execute(c, migrate.Apply) },
	}
}

func (a *app) resumeCommand() *cli.Command {
	return &cli.Command{
		Name:        "resume",
		Usage:       "Continue a run, or a rollback, from wherever it stopped",
		Description: "It asks AWS what has happened, and repeats no change.\n\nExample:\n  splitter resume --stack shop",
		Flags:       runFlags(layoutFlag()),
		Action:      func(c *cli.Context) error { return a.execute(c, migrate.Resume) },
	}
}

func (a *app) rollbackCommand() *cli.Command {
	return &cli.Command{
		Name:  "rollback",
		Usage: "Undo a run from any point, even after it has finished",
		Description: "Every resource returns to the stack where the plan found it, and the stacks that the run created are deleted.\n\n" +
			"Example:\n  splitter rollback --stack shop",
		Flags:  runFlags(layoutFlag()),
		Action: func(c *cli.Context) error { return a.execute(c, migrate.RollBack) },
	}
}

type runner func(context.Context, *session.Session, migrate.Options) (*migrate.Outcome, error)

func (a *app) execute(c *cli.Context, run runner) error {
	session, outcome, err := a.carryOut(c, run)
	if err != nil {
		return errors.Join(err, report(a, c, accountOfFailure(err), func() {}))
	}
	account := accountOf(c, session, outcome)
	return report(a, c, account, func() { a.showOutcome(session, account) })
}

func (a *app) carryOut(c *cli.Context, run runner) (*session.Session, *migrate.Outcome, error) {
	options, err := a.runOptions(c)
	if err != nil {
		return nil, nil, err
	}
	session, err := a.session(c)
	if err != nil {
		return nil, nil, err
	}
	if err := a.requireConsent(c, "changes stacks", ""); err != nil && !options.DryRun {
		return nil, nil, err
	}
	progress := ui.NewProgress(a.log)
	defer progress.Close()
	session.Report, session.Events = progress.Report, true
	outcome, err := run(c.Context, session, options)
	return session, outcome, err
}

const untilPhases = "preflight, retain, orphan, import or recreate"

func checkUntil(c *cli.Context) error {
	if c.IsSet("until") && !slices.Contains(runbook.Phases(), runbook.Phase(c.String("until"))) {
		return usagef("--until takes %s", untilPhases)
	}
	return nil
}

func (a *app) runOptions(c *cli.Context) (migrate.Options, error) {
	options := migrate.Options{Until: runbook.Phase(c.String("until")), Expect: c.String("expect"), DryRun: c.Bool("dry-run")}
	if err := checkUntil(c); err != nil {
		return options, err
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
		options.Begin, options.Confirm = a.confirmBeginning, a.confirmOrphan
	}
	return options, nil
}
