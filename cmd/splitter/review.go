package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/internal/ui/review"
)

func (a *app) reviewCommand() *cli.Command {
	return &cli.Command{
		Name:  "review",
		Usage: "Show the saved plan to whoever must approve it",
		Description: "With local state it needs no account, and --stack may be left out if only one plan is saved.\n\n" +
			"Example:\n  splitter review\n  splitter review --resource Database\n" +
			"  splitter review --step 1\n  splitter review --html review.html\n" +
			"  splitter review --policy > policy.json",
		Flags: savedPlanFlags(
			boolFlag("all", "list every step, link and stateful resource"),
			&cli.StringFlag{
				Name: "resource", Usage: "tell what happens to the resource with this logical `ID` or construct path, or a part of one",
			},
			&cli.IntFlag{Name: "step", DefaultText: "none", Usage: "show the template diff of the step with this `NUMBER`"},
			&cli.StringFlag{Name: "html", TakesFile: true, Usage: "write the whole review to `FILE`, as one self-contained page"},
			boolFlag("policy", "print the IAM policy that running this plan takes"),
			boolFlag("role-policy", "print the IAM policy that the stacks' service roles need for it"),
			jsonFlag(),
		),
		Action: a.review,
	}
}

func (a *app) review(c *cli.Context) error {
	views := 0
	for _, flag := range []string{"all", "resource", "step", "html", "policy", "role-policy"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return usagef("--%s needs a value", flag)
		} else if c.IsSet(flag) {
			views++
		}
	}
	if views > 1 {
		return usagef("give only one of --all, --resource, --step, --html, --policy and --role-policy")
	}
	saved, session, err := a.savedPlan(c)
	if err != nil {
		return err
	}
	switch {
	case c.Bool("policy"), c.Bool("role-policy"):
		return a.printPolicy(review.PermissionsFor(saved.Plan, c.String("bucket")), c.Bool("role-policy"))
	case c.IsSet("resource"):
		story, err := review.Tell(saved.Plan, c.String("resource"))
		if err != nil {
			return err
		}
		return report(a, c, story, func() { review.PrintStory(a.out, saved.Plan, story) })
	case c.IsSet("step"):
		diff, err := review.Diff(saved.Plan, c.Int("step"))
		if err != nil {
			return err
		}
		return report(a, c, diff, func() { review.PrintDiff(a.out, diff) })
	}
	whole := review.New(saved, c.String("bucket"), session.Command)
	switch {
	case c.IsSet("html"):
		page, err := whole.Page()
		if err == nil {
			err = writeFile(c.String("html"), page)
		}
		if err != nil {
			return err
		}
		written := map[string]string{"digest": saved.Digest, "file": c.String("html")}
		return report(a, c, written, func() { ui.Printf(a.out, "The review of plan %s is in %s.\n", saved.Digest, c.String("html")) })
	case c.Bool("all"):
		return report(a, c, whole.Summary, func() { whole.PrintAll(a.out) })
	}
	return report(a, c, whole.Summary, func() { whole.Print(a.out) })
}

// printPolicy prints nothing but the policy on standard output, so that it can be given to IAM as it is.
func (a *app) printPolicy(permissions review.Permissions, ofRoles bool) error {
	policy, notes := &permissions.Caller, permissions.Notes
	if ofRoles {
		policy = permissions.ServiceRole
	} else if len(permissions.Roles) > 0 {
		notes = append(notes, "CloudFormation acts as "+phrase.List(permissions.Roles)+". See what that needs with --role-policy.")
	}
	if policy == nil {
		return errors.New("no stack of this plan has a service role, so CloudFormation acts as you\n  All that it needs is in --policy")
	}
	ui.Printf(a.out, "%s\n", policy.Text())
	ui.Notes(a.log, "Mind", notes)
	return nil
}
