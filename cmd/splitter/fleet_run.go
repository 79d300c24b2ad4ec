package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"splitter/internal/fleet"
	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/runbook"
)

func (a *app) fleetRunCommands() []*cli.Command {
	command := func(name fleet.Command, usage, description string, more ...cli.Flag) *cli.Command {
		return &cli.Command{
			Name: string(name), Usage: usage, Description: description,
			Flags: fleetFlags(append([]cli.Flag{
				yesFlag(), boolFlag("dry-run", "check every environment, changing nothing"),
				&cli.StringFlag{Name: "until", Usage: "stop each environment after `PHASE`: " + untilPhases}, layoutFlag(), jsonFlag(),
			}, more...)...),
			Action: func(c *cli.Context) error { return a.fleetRun(c, name) },
		}
	}
	return []*cli.Command{
		command(fleet.Apply, "Run the saved plans, group by group",
			"A group starts when the one before it has verified. After a failure nothing new starts.\n\n"+
				"Example:\n  splitter fleet apply --dry-run\n  splitter fleet apply --yes --shard 2/4 --state s3://ops-state/splitter",
			waitFlag()),
		command(fleet.Resume, "Continue the fleet from wherever it stopped",
			"Environments whose resources have no owner go first.\n\nExample:\n  splitter fleet resume", waitFlag()),
		command(fleet.RollBack, "Undo the splits, the last group first", "Example:\n  splitter fleet rollback --only shop-acme"),
	}
}

func (a *app) fleetRun(c *cli.Context, command fleet.Command) error {
	options := fleet.Options{Until: runbook.Phase(c.String("until")), DryRun: c.Bool("dry-run")}
	if err := checkUntil(c); err != nil {
		return err
	}
	// The plans hold all that a run needs, so a layout that is missing or broken must not stop one.
	options.Layout, _ = readLayout(c, true)
	return a.onFleet(c, func(f *fleet.Fleet, table *ui.FleetTable) (*fleet.Report, error) {
		options.Confirm = func(names []string) error {
			return a.agree(c, table, fmt.Sprintf("Run %s on %s (%s), with no further question?",
				command, phrase.Count(len(names), "environment"), phrase.ShortList(names)))
		}
		return f.Run(c.Context, command, options)
	})
}
