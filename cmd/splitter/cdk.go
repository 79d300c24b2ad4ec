package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/handoff"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/ui"
)

func (a *app) cdkCommand() *cli.Command {
	return &cli.Command{
		Name:      "cdk",
		Usage:     "Show the CDK CLI the split stacks of an unchanged app, for cdk ls, diff and deploy",
		ArgsUsage: "-- APP COMMAND",
		Description: "It runs the app and asks AWS about its stack. A stack that has been split is synthesized as several,\n" +
			"one that has not is left as it is, and one that is being split is refused.\n" +
			"cdk deploy then refuses a version that it cannot deploy safely. Use splitter deploy for that.\n\n" +
			"Example, in cdk.json:\n  { \"app\": \"splitter cdk -- npx ts-node bin/app.ts\" }",
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "stack", Usage: "a `GLOB` for the names or construct paths " +
				"of the stacks to split", DefaultText: "those that declare the layout's resources"},
			layoutFlag(), boolFlag("offline", "split by the layout alone, without asking AWS"),
			boolFlag("lookup-role", "ask through each stack's CDK lookup role, as for an app that spans accounts"),
			&cli.StringFlag{Name: "check", Hidden: true},
		}, identityFlags()...),
		Action: a.cdk,
	}
}

// statusError is the failure of another program, whose exit status becomes ours.
type statusError struct {
	error
	code int
}

func (a *app) cdk(c *cli.Context) error {
	if c.IsSet("check") {
		return a.checkPart(c)
	}
	if c.NArg() == 0 {
		return usagef("cdk needs the app's command, as in: splitter cdk -- node app.js")
	}
	if c.Bool("lookup-role") && c.IsSet("role") {
		return usagef("give either --role or --lookup-role")
	}
	options, err := handoffOptions(c)
	if err != nil && !cdk.IsWholeWanted() {
		return err
	}
	program := cdk.App{Command: c.Args().Slice(), Stdin: a.in, Stdout: a.out, Stderr: a.log}
	synthesis, err := program.Synthesize(c.Context)
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.ExitCode() > 0 {
		err = statusError{err, failed.ExitCode()}
	}
	if err == nil && !synthesis.Incomplete && !cdk.IsWholeWanted() {
		err = a.rewriteAssembly(c.Context, synthesis, options)
	}
	if err != nil {
		return errors.Join(err, synthesis.Withdraw())
	}
	return nil
}

func handoffOptions(c *cli.Context) (options handoff.Options, err error) {
	if options.Layout, err = readLayout(c, true); err != nil {
		return options, err
	}
	if options.LayoutText, err = cfn.ReadText(c.String("layout")); err != nil {
		return options, err
	}
	if options.Globs = c.StringSlice("stack"); !c.Bool("offline") {
		// The CLI tells an app its own account and region, but hands on neither its --profile nor its credentials.
		options.Open = func(ctx context.Context, e handoff.Environment) (*session.Session, error) {
			e.Account, e.Region = cmp.Or(e.Account, os.Getenv("CDK_DEFAULT_ACCOUNT")), cmp.Or(e.Region, os.Getenv("CDK_DEFAULT_REGION"))
			return openEnvironment(ctx, c, e)
		}
	}
	options.CheckCommand, err = checkCommand(c)
	return options, err
}

// checkCommand is how cdk deploy is to call this program, with the credentials that the synthesis used.
func checkCommand(c *cli.Context) (command []string, err error) {
	// A bare name is found on the PATH of whichever machine deploys the assembly.
	program := os.Args[0]
	if filepath.Base(program) != program {
		if program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	command = []string{program, "cdk"}
	for _, flag := range []string{"profile", "role"} {
		if c.IsSet(flag) {
			command = append(command, "--"+flag, c.String(flag))
		}
	}
	if c.Bool("lookup-role") || c.Bool("offline") && !c.IsSet("role") {
		command = append(command, "--lookup-role")
	}
	return append(command, "--check"), nil
}

// checkPart is what cdk deploy runs before it deploys one part of a divided assembly.
func (a *app) checkPart(c *cli.Context) error {
	var check handoff.Check
	decoder := json.NewDecoder(strings.NewReader(c.String("check")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&check); err != nil {
		return fmt.Errorf("read the assembly's check: %w\n  Deploy it with the splitter that made it, or synthesize again", err)
	}
	open := func(ctx context.Context, e handoff.Environment) (*session.Session, error) {
		return openEnvironment(ctx, c, e)
	}
	if err := check.Run(c.Context, open); err != nil {
		return err
	}
	path, err := cdk.WritePassedCheck()
	fmt.Fprintln(a.out, path)
	return err
}

func (a *app) rewriteAssembly(ctx context.Context, synthesis cdk.Synthesis, options handoff.Options) error {
	notes, err := handoff.Rewrite(ctx, synthesis.Folder, options)
	for _, note := range notes {
		ui.Printf(a.log, "splitter: %s\n", note)
	}
	if err != nil || !synthesis.Unchecked {
		return err
	}
	return cdk.Validate(synthesis.Folder)
}

// openEnvironment opens a stack, for reading, where the CDK CLI would deploy it.
func openEnvironment(ctx context.Context, c *cli.Context, e handoff.Environment) (*session.Session, error) {
	options := awsOptions(c)
	options.Region = e.Region
	client, err := awsclient.New(ctx, options)
	if err != nil {
		return nil, err
	}
	at, err := client.Caller(ctx)
	if err != nil {
		return nil, err
	}
	if at.Account = cmp.Or(e.Account, at.Account); c.Bool("lookup-role") {
		e.LookupRole.ARN = cdk.Resolve(e.LookupRole.ARN, at)
		if client, _, err = client.Through(ctx, stack.Roles{Deploy: e.LookupRole, Read: e.LookupRole}); err != nil {
			return nil, err
		}
	}
	caller, err := client.Caller(ctx)
	if err != nil {
		return nil, err
	}
	if caller.Account != at.Account {
		return nil, fmt.Errorf("it is in account %s, and the credentials are for %s\n"+
			"  cdk --profile does not reach splitter: set AWS_PROFILE, or add --lookup-role after splitter cdk", at.Account, caller.Account)
	}
	options.Region = caller.Region
	return openWith(c, client, options, e.Stack)
}
