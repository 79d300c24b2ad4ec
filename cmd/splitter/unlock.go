package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"splitter/internal/ui"
)

func (a *app) unlockCommand() *cli.Command {
	return &cli.Command{
		Name:  "unlock",
		Usage: "Break the lock of a run that has died",
		Description: "A killed run leaves its lock behind. Break it before you continue from another folder or machine,\n" +
			"or if the state is in S3. Make sure first that the process has ended.\n\n" +
			"Example:\n  splitter unlock --stack shop\n  splitter unlock --stack shop --state s3://ops-state/splitter",
		Flags:  sessionFlags(yesFlag(), jsonFlag()),
		Action: a.unlock,
	}
}

type unlockReport struct {
	WasLocked bool `json:"wasLocked"`
}

func (a *app) unlock(c *cli.Context) error {
	session, err := a.session(c)
	if err != nil {
		return err
	}
	holder, err := session.Holder(c.Context)
	if err != nil {
		return err
	}
	if holder == nil {
		return report(a, c, unlockReport{}, func() { ui.Printf(a.out, "%s is not locked.\n", session.Source) })
	}
	ui.Printf(a.log, "%s is locked by %s.\n", session.Source, holder)
	if !c.Bool("yes") {
		left := errors.New("the lock was left in place\n  Make sure that its holder has ended, then add --yes")
		if !a.interactive {
			return left
		}
		if err := a.confirm(c.Context, "Has that process ended?", left); err != nil {
			return err
		}
	}
	if err := session.BreakLocks(c.Context); err != nil {
		return err
	}
	return report(a, c, unlockReport{WasLocked: true}, func() {
		ui.Printf(a.out, "Unlocked. See where the run stands with: %s\n", session.Command("status"))
	})
}
