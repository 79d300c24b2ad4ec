package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"splitter/internal/diff"
	"splitter/internal/phrase"
	"splitter/internal/ui"
)

func (a *app) diffCommand() *cli.Command {
	return &cli.Command{
		Name:  "diff",
		Usage: "Say whether hand-split templates would delete or replace anything that is deployed",
		Description: "It compares values, not how they are written, " +
			"and changes no stack. It exits with 1 on any deletion or replacement,\n" +
			"and prints the logical ids and property values that would avoid it.\n\nExamples:\n" +
			"  splitter diff --stack shop --template cdk.out\n" +
			"  splitter diff --stack shop --template shop=app.yaml --template shop-data=data.yaml",
		Flags: sessionFlags(append([]cli.Flag{
			&cli.StringSliceFlag{Name: "template", TakesFile: true, KeepSpace: true, Usage: "a stack's template as `NAME=FILE`, " +
				"a folder of files named for their stacks, or a cdk.out"},
			layoutFlag(), jsonFlag(),
		}, parameterFlags()...)...),
		Action: a.diff,
	}
}

func (a *app) diff(c *cli.Context) error {
	if !c.IsSet("template") {
		return usagef("diff needs --template")
	}
	parameters, err := readParameters(c)
	if err != nil {
		return err
	}
	layout, err := readLayout(c, c.IsSet("layout"))
	if err != nil {
		return err
	}
	session, err := a.session(c)
	if err != nil {
		return err
	}
	proposal, err := diff.Read(c.StringSlice("template"), session.Caller)
	if err != nil {
		return err
	}
	proposal.Parameters = parameters
	result, err := diff.Compare(c.Context, session, layout, proposal)
	if err != nil {
		return err
	}
	if err := report(a, c, result, func() { ui.Diff(a.out, result) }); err != nil {
		return err
	}
	if harmed := result.Harmed(); harmed > 0 {
		return fmt.Errorf("these templates would delete or replace %s; do not deploy them", phrase.Count(harmed, "resource"))
	}
	if len(result.Broken) > 0 {
		return errors.New("these templates cannot be deployed")
	}
	return nil
}
