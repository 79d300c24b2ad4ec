package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"splitter/internal/health"
	"splitter/internal/ui"
)

func (a *app) verifyCommand() *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "Check at any time that the stacks of an environment are sound",
		Description: "It checks the stacks, the values that pass between them, and their protections. It needs no saved plan.\n" +
			"After a run, and until a stack is next updated, it also checks that the run changed no resource.\n" +
			"It exits with 1 if anything is wrong, and says how to fix it.\n\nExample:\n  splitter verify --stack shop",
		Flags: sessionFlags(jsonFlag()),
		Action: func(c *cli.Context) error {
			session, err := a.session(c)
			if err != nil {
				return err
			}
			found, err := health.Verify(c.Context, session)
			if found == nil {
				return err
			}
			return errors.Join(err, report(a, c, found, func() {
				if err == nil {
					ui.Health(a.out, found)
				}
			}))
		},
	}
}
