package main

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"splitter/internal/deploy"
	"splitter/internal/ui"
)

func (a *app) destroyCommand() *cli.Command {
	return &cli.Command{
		Name:  "destroy",
		Usage: "Delete all the stacks of an environment",
		Description: "It follows the template's own deletion policies, and not the Retain that the split added.\n" +
			"It changes nothing unless --allow-delete names every stateful resource that would be deleted.\n" +
			"If it fails or is killed, run it again.\n\n" +
			"Example:\n  splitter destroy --stack shop-pr-42 --template shop.yaml --allow-delete '*' --dry-run\n" +
			"  splitter destroy --stack shop-pr-42 --template shop.yaml --allow-delete '*' --yes",
		Flags: sessionFlags(slices.Concat([]cli.Flag{sourceFlag(), layoutFlag()}, parameterFlags(), []cli.Flag{
			allowFlag("deleted"), yesFlag(), boolFlag("dry-run", "show what would be deleted, and delete nothing"), jsonFlag(),
		})...),
		Action: a.destroy,
	}
}

func (a *app) destroy(c *cli.Context) error {
	session, options, err := a.openDeployment(c, c.IsSet("layout"), !c.Bool("dry-run"))
	if err != nil {
		return err
	}
	reviewed := false
	options.Confirm = func(ctx context.Context, review deploy.Review) error {
		reviewed = true
		ui.Printf(a.log, "About to DESTROY %s, in account %s, region %s:\n", session.Source, session.Caller.Account, session.Caller.Region)
		ui.Ending(a.log, review.Passes)
		if ui.Notes(a.log, "Mind", review.Notes); c.Bool("yes") {
			return nil
		}
		return a.confirm(ctx, "Destroy "+session.Source+"?", errors.New("not destroyed, as you asked"))
	}
	outcome, err := deploy.Destroy(c.Context, session, options)
	if !reviewed {
		ui.Notes(a.log, "Mind", outcome.Notes)
	}
	if err != nil {
		return a.reportFailedDeploy(c, outcome, err)
	}
	return report(a, c, outcome, func() {
		if len(outcome.Passes) == 0 {
			ui.Printf(a.out, "Nothing to destroy: %s has no stack in account %s, region %s.\n",
				session.Source, session.Caller.Account, session.Caller.Region)
		} else {
			ui.DestroyOutcome(a.out, outcome)
		}
	})
}
