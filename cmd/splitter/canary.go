package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"splitter/internal/canary"
	"splitter/internal/phrase"
	"splitter/internal/ui"
)

func (a *app) canaryCommand() *cli.Command {
	return &cli.Command{
		Name:  "canary",
		Usage: "Test what splitter assumes of AWS, on a throwaway stack in your account",
		Description: "It creates a stack of free resources, splits it, rolls it back and removes it, also after a failure or Ctrl-C.\n" +
			"It exits with 1 unless every assumption held and nothing is left.\n\n" +
			"Example:\n  splitter canary --profile staging --region eu-west-1",
		Flags:  append([]cli.Flag{yesFlag(), jsonFlag()}, awsFlags()...),
		Action: a.canary,
	}
}

func (a *app) canary(c *cli.Context) error {
	if err := a.requireConsent(c, "creates stacks", ""); err != nil {
		return err
	}
	client, err := connect(c)
	if err != nil {
		return err
	}
	caller, err := client.Caller(c.Context)
	if err != nil {
		return err
	}
	name := canary.NewName()
	ui.Printf(a.log, "The canary makes a log group, a metric filter, a role, a queue, a topic and their policies in account %s,\n"+
		"region %s, in stacks whose names start with %s. It removes them when it ends.\n", caller.Account, caller.Region, name)
	if !c.Bool("yes") {
		if err := a.confirm(c.Context, "Go on?", errors.New("nothing was made")); err != nil {
			return err
		}
	}
	progress := ui.NewProgress(a.log)
	result, err := canary.Run(c.Context, client, name, progress.Report)
	progress.Close()
	if result == nil {
		return err
	}
	return errors.Join(err, report(a, c, result, func() { a.showCanary(result) }))
}

func (a *app) showCanary(result *canary.Report) {
	rows := [][]string{{"ASSUMPTION", "VERDICT", "WHAT IS ASSUMED"}}
	for _, f := range result.Findings {
		rows = append(rows, []string{f.Name, string(f.Verdict), f.Assumption})
	}
	ui.Table(a.out, rows)
	for _, f := range result.Findings {
		if f.Detail != "" {
			ui.Printf(a.out, "%s: %s\n", f.Name, f.Detail)
		}
	}
	if result.StaleStatuses == 0 {
		ui.Printf(a.out, "No stale stack status was seen.\n")
	} else {
		ui.Printf(a.out, "A stale stack status was seen %s, and outwaited.\n", phrase.Count(result.StaleStatuses, "time"))
	}
	for _, left := range result.Left {
		ui.Printf(a.out, "Left: %s\n", left)
	}
	if len(result.Left) == 0 {
		ui.Printf(a.out, "All that the canary made has been removed.\n")
	}
}
