package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/cfn"
	"splitter/internal/fleet"
	"splitter/internal/session"
	"splitter/internal/ui"
)

// shardWait outlasts the longest stack operation of a run, during which a shard shows no progress.
const shardWait = time.Hour

func (a *app) fleetCommand() *cli.Command {
	return &cli.Command{
		Name:  "fleet",
		Usage: "Split, check and deploy many environments that share one layout",
		Description: "Each subcommand runs the command of the same name on every environment in fleet.yaml.\n\n" +
			"Example:\n  splitter fleet init --match 'shop-*'\n  splitter fleet plan --yes\n  splitter fleet apply",
		Subcommands: slices.Concat([]*cli.Command{a.fleetInitCommand(), a.fleetPlanCommand()}, a.fleetRunCommands(),
			[]*cli.Command{a.fleetDeployCommand()}, a.fleetStatusCommands()),
	}
}

func fleetFileFlag() cli.Flag {
	return &cli.StringFlag{Name: "fleet", Value: "fleet.yaml", TakesFile: true, Usage: "the fleet `FILE`"}
}

// fleetFlags are those of every command that reads the fleet file, after more.
func fleetFlags(more ...cli.Flag) []cli.Flag {
	return slices.Concat(more, []cli.Flag{
		fleetFileFlag(),
		&cli.StringSliceFlag{Name: "only", Usage: "work only on the environments, stacks or groups that match `GLOB`"},
		&cli.StringFlag{Name: "shard", Usage: "work only on share `I/N` of the fleet, such as 2/4"},
		&cli.IntFlag{Name: "parallelism", Value: fleet.DefaultParallelism, Usage: "work on `N` environments at once"},
		stateFlag(),
	}, awsFlags())
}

func waitFlag() cli.Flag {
	return &cli.DurationFlag{Name: "wait", Usage: "wait for other jobs to finish earlier groups, " +
		"until they show no progress for this `DURATION`", DefaultText: "1h with --shard, else none"}
}

// onFleet opens the fleet, does the work under a live table, and prints its report.
func (a *app) onFleet(c *cli.Context, work func(*fleet.Fleet, *ui.FleetTable) (*fleet.Report, error)) error {
	f, err := openFleet(c)
	if err != nil {
		return err
	}
	table := ui.NewFleetTable(a.log)
	f.Show = table.Show
	result, err := work(f, table)
	if table.Hide(); err != nil {
		return err
	}
	return errors.Join(report(a, c, result, func() { ui.Fleet(a.out, result) }), result.Err())
}

func openFleet(c *cli.Context) (*fleet.Fleet, error) {
	f := &fleet.Fleet{Parallelism: c.Int("parallelism"), Wait: c.Duration("wait")}
	if f.Parallelism < 1 || f.Parallelism > 1000 {
		return nil, usagef("--parallelism takes a number from 1 to 1000")
	}
	if f.Wait < 0 {
		return nil, usagef("--wait cannot be negative")
	}
	path := c.String("fleet")
	text, err := cfn.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no fleet file at %s\n"+
			"  Write one with splitter fleet init --match GLOB, or name it with --fleet", path)
	} else if err != nil {
		return nil, err
	}
	if f.Environments, err = fleet.Parse(path, text); err != nil {
		return nil, err
	}
	// An empty value is a CI variable that was not set, and must not select the whole fleet.
	if c.IsSet("shard") && c.String("shard") == "" {
		return nil, usagef("--shard needs I/N, such as 2/4")
	}
	if f.Selection, err = fleet.Select(f.Environments, c.StringSlice("only"), c.String("shard")); err != nil {
		return nil, usageError{err}
	}
	if f.Selection.Shards > 1 && !c.IsSet("wait") {
		f.Wait = shardWait
	}
	var pool awsclient.Pool
	f.Open = func(e fleet.Environment) (*session.Session, error) {
		o := environmentOptions(c, e)
		client, err := pool.Client(c.Context, o)
		if err != nil {
			return nil, err
		}
		return openWith(c, client, o, e.Stack)
	}
	return f, nil
}

// environmentOptions reach one environment. What it leaves unsaid comes from the flags.
func environmentOptions(c *cli.Context, e fleet.Environment) awsclient.Options {
	flags := awsOptions(c)
	return awsclient.Options{
		Profile: cmp.Or(e.Profile, flags.Profile), RoleARN: cmp.Or(e.Role, flags.RoleARN),
		Region: cmp.Or(e.Region, flags.Region), Bucket: cmp.Or(e.Bucket, flags.Bucket),
	}
}

// agree asks a question about the fleet, unless --yes has answered it.
func (a *app) agree(c *cli.Context, table *ui.FleetTable, question string) error {
	if c.Bool("yes") {
		return nil
	}
	if table.Hide(); !a.interactive {
		return fmt.Errorf("there is no terminal to ask on: %s\n  Add --yes to go ahead", question)
	}
	return a.confirm(c.Context, question, errors.New("nothing was changed, as you asked"))
}
