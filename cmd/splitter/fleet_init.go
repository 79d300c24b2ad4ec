package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"splitter/internal/fleet"
	"splitter/internal/phrase"
	"splitter/internal/ui"
)

func (a *app) fleetInitCommand() *cli.Command {
	return &cli.Command{
		Name:  "init",
		Usage: "Write the fleet file from the names of the stacks in one account and region",
		Description: "It leaves out nested stacks, and stacks that an earlier split created.\n" +
			"\nExample:\n  splitter fleet init --match 'shop-*'",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "match", Usage: "take the stacks whose names match `GLOB`, in which * is any text"},
			fleetFileFlag(), boolFlag("force", "replace a fleet file that exists"), jsonFlag(),
		}, awsFlags()...),
		Action: a.fleetInit,
	}
}

func (a *app) fleetInit(c *cli.Context) error {
	glob, err := required(c, "match")
	if err != nil {
		return err
	}
	path := c.String("fleet")
	if _, err := os.Stat(path); err == nil && !c.Bool("force") {
		return fmt.Errorf("%s exists already\n  Edit it, name another file with --fleet, or replace it with --force", path)
	}
	client, err := connect(c)
	if err != nil {
		return err
	}
	stacks, err := fleet.Match(c.Context, client, glob)
	if err != nil {
		return err
	}
	if len(stacks) == 0 {
		return fmt.Errorf("no stack in %s matches %q\n  Check the glob, --region and --profile", client.Region(), glob)
	}
	shared := fleet.Environment{Region: client.Region(), Profile: c.String("profile"), Role: c.String("role"), Bucket: c.String("bucket")}
	if err := writeFile(path, fleet.Draft(stacks, shared)); err != nil {
		return err
	}
	return report(a, c, map[string][]string{"stacks": stacks}, func() {
		ui.Printf(a.out, "Wrote %s with %s: %s.\nCheck its groups, then run: splitter fleet plan\n",
			path, phrase.Count(len(stacks), "environment"), phrase.ShortList(stacks))
	})
}
