package main

import (
	"github.com/urfave/cli/v2"

	"splitter/internal/health"
	"splitter/internal/ui"
)

func (a *app) statusCommand() *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "Say where a run and its stacks stand, and what to do next",
		Description: "Example:\n  splitter status --stack shop --journal",
		Flags:       sessionFlags(boolFlag("journal", "also list who did what and when"), jsonFlag()),
		Action: func(c *cli.Context) error {
			session, err := a.session(c)
			if err != nil {
				return err
			}
			standing, err := health.Status(c.Context, session)
			if err != nil {
				return err
			}
			return report(a, c, standing, func() {
				if ui.Standing(a.out, standing); c.Bool("journal") {
					ui.Journal(a.out, standing.Entries)
				}
			})
		},
	}
}
