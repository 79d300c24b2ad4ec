package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/deploy"
	"splitter/internal/session"
	"splitter/internal/toolchain"
	"splitter/internal/ui"
	"splitter/runbook"
)

func (a *app) deployCommand() *cli.Command {
	return &cli.Command{
		Name:  "deploy",
		Usage: "Deploy a new version of your template or app to its stacks, or create a new environment",
		Description: "It changes resources in the order that one stack would, and shows each change set before executing it.\n" +
			"If it fails, it rolls every stack back. If it is killed, run it again.\n" +
			"In a folder with cdk.json it synthesizes the app and publishes its assets, so it needs no --template.\n\n" +
			"Example:\n  splitter deploy --stack shop --template shop.yaml --dry-run\n  splitter deploy --stack shop --template shop.yaml",
		Flags:  sessionFlags(deployFlags()...),
		Action: a.deploy,
	}
}

func deployFlags() []cli.Flag {
	return slices.Concat([]cli.Flag{sourceFlag(), layoutFlag()}, parameterFlags(), []cli.Flag{
		allowFlag("deleted or replaced"),
		&cli.StringSliceFlag{Name: "tags", KeepSpace: true, Usage: "a tag for every stack, as `KEY=VALUE`"},
		&cli.StringFlag{Name: "role-arn", Usage: "the `ARN` of the service role that CloudFormation uses for the stacks"},
		boolFlag("no-rollback", "leave a failed deploy as it is, instead of rolling it back"),
		boolFlag("force", "ask for a change set even where a stack looks unchanged"),
		yesFlag(), boolFlag("dry-run", "show the changes and execute none"), jsonFlag(),
	})
}

func allowFlag(fate string) cli.Flag {
	return &cli.StringSliceFlag{
		Name: "allow-delete", Usage: "the logical `ID` of a resource that holds data and may be " + fate + ", or a glob",
	}
}

// openDeployment opens the stack, and gives the options with the version that is meant for it.
func (a *app) openDeployment(c *cli.Context, needsLayout, changesStacks bool) (*session.Session, deploy.Options, error) {
	name, err := required(c, "stack")
	if err != nil {
		return nil, deploy.Options{}, err
	}
	source, options, err := a.deployOptions(c, needsLayout)
	if err != nil {
		return nil, options, err
	}
	if err := a.requireConsent(c, "changes stacks", ", or --dry-run to see the changes"); err != nil && changesStacks {
		return nil, options, err
	}
	opener := versionOpener{c: c, source: source, layout: options.Layout, connect: awsclient.New, mayFollow: true}
	session, version, err := opener.open(awsOptions(c), name)
	if err != nil {
		return nil, options, err
	}
	options.Template, options.Delivery = version.Template, version.Delivery
	var mu sync.Mutex
	session.Report = func(p runbook.Progress) {
		mu.Lock()
		defer mu.Unlock()
		ui.Printf(a.log, "%s\n", ui.Line(p.Text))
	}
	return session, options, nil
}

func (a *app) deploy(c *cli.Context) error {
	session, options, err := a.openDeployment(c, true, !c.Bool("dry-run"))
	if err != nil {
		return err
	}
	reviewed := false
	options.Confirm = func(ctx context.Context, review deploy.Review) error {
		reviewed = true
		return a.reviewDeploy(ctx, session, review, !c.Bool("yes"))
	}
	outcome, err := deploy.Run(c.Context, session, options)
	if !reviewed {
		ui.Notes(a.log, "Mind", outcome.Notes)
	}
	if err != nil {
		return a.reportFailedDeploy(c, outcome, err)
	}
	if outcome.NewEnvironment && outcome.DryRun {
		a.announceEnvironment(session)
	}
	return report(a, c, outcome, func() { ui.DeployOutcome(a.out, outcome) })
}

// reportFailedDeploy says what a deploy or a destroy has left behind, and gives --json what it had done.
func (a *app) reportFailedDeploy(c *cli.Context, outcome *deploy.Outcome, failure error) error {
	ui.LeftBehind(a.log, outcome.LeftBehind)
	return errors.Join(failure, report(a, c, outcome, func() {}))
}

// deployOptions gives where the version comes from, and the options but for that version.
func (a *app) deployOptions(c *cli.Context, needsLayout bool) (toolchain.Source, deploy.Options, error) {
	options := deploy.Options{
		Tags: map[string]string{}, RoleARN: c.String("role-arn"),
		Force: c.Bool("force"), DryRun: c.Bool("dry-run"), NoRollback: c.Bool("no-rollback"),
	}
	for _, ids := range c.StringSlice("allow-delete") {
		options.Allow = append(options.Allow, strings.Split(ids, ",")...)
	}
	if !readPairs(c, "tags", options.Tags) {
		return nil, options, usagef("--tags takes KEY=VALUE, once for each tag")
	}
	source, err := a.requiredSource(c)
	if err != nil {
		return nil, options, err
	}
	if options.Parameters, err = readParameters(c); err != nil {
		return nil, options, err
	}
	options.Secrets = func(names []string) (map[string]string, error) { return a.askSecrets(c.Context, names, nil) }
	options.Layout, err = readLayout(c, needsLayout)
	return source, options, err
}

func (a *app) announceEnvironment(session *session.Session) {
	ui.Printf(a.log, "There is no stack called %s in account %s, region %s.\n"+
		"This creates a NEW ENVIRONMENT. If you meant one that exists, check --stack, --region and --profile.\n",
		session.Source, session.Caller.Account, session.Caller.Region)
}

func (a *app) reviewDeploy(ctx context.Context, session *session.Session, review deploy.Review, ask bool) error {
	ui.Notes(a.log, "Mind", review.Notes)
	question := "Execute this?"
	if review.NewEnvironment {
		a.announceEnvironment(session)
		ui.DeploySummary(a.log, review.Passes)
		question = "Create the new environment " + session.Source + "?"
	} else {
		ui.DeployWhole(a.log, review.Whole)
		ui.DeployPasses(a.log, review.Passes)
	}
	if !ask || review.GoingBack {
		return nil
	}
	return a.confirm(ctx, question, errors.New("not executed, as you asked"))
}
