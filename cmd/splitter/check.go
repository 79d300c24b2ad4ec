package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"splitter/internal/cdk"
	"splitter/internal/inventory"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/ui"
	"splitter/plan"
)

func (a *app) checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "Fail a CI job before a stack outgrows CloudFormation's quotas",
		ArgsUsage: "[TEMPLATE or cdk.out]",
		Description: "It checks a template, or every stack of a cdk.out folder. With only --stack, it checks what is deployed.\n" +
			"It fails if it cannot know the count, as for a SAM template when aws-sam-translator is not installed.\n" +
			"In GitHub Actions the findings become annotations.\n\n" +
			"Example:\n  splitter check cdk.out\n  splitter check --template shop.yaml --max 450 --require-retain",
		Flags: localFlags(
			&cli.IntFlag{Name: "warn", Value: inventory.Crowded, Usage: "warn from this `NUMBER` of resources"},
			&cli.IntFlag{Name: "max", Value: plan.MaxResources, Usage: "fail above this `NUMBER` of resources"},
			boolFlag("require-retain", "fail on a stateful resource whose DeletionPolicy is not Retain"),
			&cli.StringFlag{Name: "layout", TakesFile: true, Usage: "check each stack that this layout `FILE` divides the template into"},
		),
		Action: a.withTemplateArgument(a.check),
	}
}

func (a *app) check(c *cli.Context) error {
	limits := inventory.Limits{Warn: c.Int("warn"), Max: c.Int("max"), RequireRetain: c.Bool("require-retain")}
	if limits.Warn < 1 || limits.Max < 1 {
		return usagef("--warn and --max take a number above 0")
	}
	read := a.deployedToCheck
	if c.IsSet("template") {
		read = localToCheck
	}
	stacks, err := read(c)
	if err != nil {
		return err
	}
	verdict := inventory.Check(stacks, limits)
	shown := verdict
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		a.annotate(c, verdict.Findings)
		// The job's log shows each annotation already.
		shown.Findings = nil
	}
	if err := report(a, c, verdict, func() { ui.Verdict(a.out, shown, limits.Max) }); err != nil || verdict.Passed {
		return err
	}
	return errors.New("the check failed")
}

// annotate keeps clear of stdout when that holds JSON. The runner reads both streams.
func (a *app) annotate(c *cli.Context, findings []inventory.Finding) {
	w := a.out
	if c.Bool("json") {
		w = a.log
	}
	for _, f := range findings {
		f.File = inWorkspace(f.File)
		ui.Printf(w, "%s\n", f.Annotation())
	}
}

// inWorkspace gives a file's path from the repository's root, which is how GitHub finds it.
func inWorkspace(file string) string {
	if absolute, err := filepath.Abs(file); err == nil && file != "" {
		if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(file)
}

func localToCheck(c *cli.Context) ([]inventory.Stack, error) {
	translate := sam.Remembering(sam.Python)
	if !c.IsSet("layout") {
		stacks, err := localStacks(c, cdk.Stacks)
		if err != nil {
			return nil, err
		}
		return translated(c, translate, stacks)
	}
	whole, err := localWhole(c)
	if err != nil {
		return nil, err
	}
	layout, err := readLayout(c, true)
	if err != nil {
		return nil, err
	}
	// What cannot be counted is a finding of the check.
	m, _, err := localMonolith(c, translate, whole, layout)
	if err != nil {
		return nil, err
	}
	// A result that comes with an error is past a quota, which the check reports in its own way.
	result, err := migrate.Render(m, layout)
	if result == nil {
		return nil, err
	}
	var parts []inventory.Stack
	for _, s := range result.Stacks {
		parts = append(parts, inventory.Stack{Name: s.Name, File: whole.File, Template: s.Template, Env: m.Env})
	}
	return translated(c, translate, parts)
}

func (a *app) deployedToCheck(c *cli.Context) ([]inventory.Stack, error) {
	session, err := a.session(c)
	if err != nil {
		return nil, err
	}
	system, err := session.Discover(c.Context, plan.DefaultLayout())
	if err != nil {
		return nil, err
	}
	if system.Source == nil {
		return nil, fmt.Errorf("%w\n  Check --region and --profile, or give a template with --template", session.NoSuchSource())
	}
	return deployedStacks(system.Stacks()), nil
}
