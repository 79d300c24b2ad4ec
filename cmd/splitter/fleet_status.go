package main

import (
	"github.com/urfave/cli/v2"

	"splitter/internal/fleet"
	"splitter/internal/ui"
)

func (a *app) fleetStatusCommands() []*cli.Command {
	return []*cli.Command{{
		Name:        "status",
		Usage:       "Say where each environment stands",
		Description: "Example:\n  splitter fleet status --json",
		Flags:       fleetFlags(jsonFlag()),
		Action: func(c *cli.Context) error {
			return a.onFleet(c, func(f *fleet.Fleet, _ *ui.FleetTable) (*fleet.Report, error) {
				f.Show = nil
				return f.Status(c.Context), nil
			})
		},
	}, {
		Name:        "verify",
		Usage:       "Check that each environment is sound, as verify does",
		Description: "It exits with 1 unless every environment verifies.\n\nExample:\n  splitter fleet verify --only staging",
		Flags:       fleetFlags(jsonFlag()),
		Action: func(c *cli.Context) error {
			return a.onFleet(c, func(f *fleet.Fleet, _ *ui.FleetTable) (*fleet.Report, error) { return f.Verify(c.Context), nil })
		},
	}, {
		Name:  "unlock",
		Usage: "Break the locks of a fleet command that has died",
		Description: "Run it after a kill, if the state is in S3 or you continue from another folder.\n\n" +
			"Example:\n  splitter fleet unlock --shard 2/4 --state s3://ops-state/splitter",
		Flags:  fleetFlags(yesFlag(), jsonFlag()),
		Action: a.fleetUnlock,
	}}
}

func (a *app) fleetUnlock(c *cli.Context) error {
	return a.onFleet(c, func(f *fleet.Fleet, table *ui.FleetTable) (*fleet.Report, error) {
		f.Show = nil
		return f.Unlock(c.Context, func(locked []fleet.Result) error {
			for _, e := range locked {
				ui.Printf(a.log, "%s is locked %s.\n", ui.Line(e.Name), ui.Line(e.Detail))
			}
			return a.agree(c, table, "Have those processes ended?")
		})
	})
}
