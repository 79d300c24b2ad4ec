package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/internal/ui/review"
)

// runResult says in a word or two how apply, resume or rollback ended.
type runResult string

const (
	resultSplit             runResult = "split"
	resultRolledBack        runResult = "rolled-back"
	resultAlreadySplit      runResult = "already-split"
	resultAlreadyRolledBack runResult = "already-rolled-back"
	resultNeverBegun        runResult = "never-begun"
	resultDryRun            runResult = "dry-run"
	resultPaused            runResult = "paused"
	resultFailed            runResult = "failed"
)

// runAccount is what apply, resume and rollback report, however they end.
type runAccount struct {
	Result runResult `json:"result"`
	*migrate.Outcome
	// Pending takes the place of the outcome's steps, whose arguments are no business of a log.
	Pending []review.Step `json:"pending,omitempty"`
	// next carries out the steps of a dry run.
	next string
}

func accountOf(c *cli.Context, session *session.Session, outcome *migrate.Outcome) runAccount {
	account := runAccount{Outcome: outcome}
	switch undoing := outcome.Plan.Undoes != ""; {
	case outcome.Already && undoing:
		account.Result = resultAlreadyRolledBack
	case outcome.Already && c.Command.Name == "rollback":
		account.Result = resultNeverBegun
	case outcome.Already:
		account.Result = resultAlreadySplit
	case c.Bool("dry-run"):
		account.Result, account.Pending = resultDryRun, review.Outline(outcome.Plan, outcome.Pending)
		if account.next = session.Command(c.Command.Name) + " --expect " + outcome.Digest; c.IsSet("until") {
			account.next += " --until " + c.String("until")
		}
	case outcome.Standing != nil:
		account.Result = resultPaused
	case undoing:
		account.Result = resultRolledBack
	default:
		account.Result = resultSplit
	}
	return account
}

func accountOfFailure(err error) runAccount {
	account := runAccount{Result: resultFailed}
	stopped := (*migrate.StoppedError)(nil)
	if errors.As(err, &stopped) {
		account.Outcome = &migrate.Outcome{Digest: stopped.Standing.Digest, Standing: stopped.Standing}
	}
	if errors.Is(err, migrate.ErrDeclined) || stopped != nil && stopped.Paused {
		account.Result = resultPaused
	}
	return account
}

// showOutcome says what is now true, and what to do next.
func (a *app) showOutcome(session *session.Session, account runAccount) {
	p := account.Plan
	switch account.Result {
	case resultAlreadySplit:
		ui.Printf(a.out, "%s is already split: plan %s has finished.\nNothing was changed.\nProve it again: %s\n",
			p.Source, account.Digest, session.Command("verify"))
	case resultAlreadyRolledBack:
		ui.Printf(a.out, "Plan %s is already rolled back.\nNothing was changed.\nRun it again: %s\n",
			account.Digest, session.Command("apply"))
	case resultNeverBegun:
		ui.Printf(a.out, "Plan %s was never begun, so there is nothing to roll back.\nNothing was changed.\nBegin: %s\n",
			account.Digest, session.Command("apply"))
	case resultDryRun:
		a.showDryRun(account)
	case resultPaused:
		ui.Printf(a.out, "\nPaused, as --until asked.\n")
		ui.Standing(a.out, account.Standing)
	case resultRolledBack:
		ui.Printf(a.out, "\n%s is rolled back.\nEvery resource is in the stack where the plan found it.\n", p.Source)
		ui.Verification(a.out, account.Verification)
		ui.Printf(a.out, "\nNext: put the layout and the pipeline back as they were before the plan.\nRun the plan again: %s\n",
			session.Command("apply"))
	default:
		var stacks []string
		for _, s := range p.To.Stacks {
			stacks = append(stacks, s.Name)
		}
		shape, next := "split into "+strings.Join(stacks, ", "), "commit the layout"
		if len(stacks) == 1 {
			shape, next = "one stack again", "change the pipeline to deploy the whole template, as it did before the split"
		} else if len(p.From.Stacks) == 1 {
			next += ", and change the pipeline before it deploys again"
		}
		ui.Printf(a.out, "\n%s is %s.\n%s moved", p.Source, shape, phrase.Count(len(p.Moving()), "resource"))
		if recreated := len(p.Recreated()); recreated > 0 {
			ui.Printf(a.out, ", and %d made anew, as the layout asked.\n", recreated)
		} else {
			ui.Printf(a.out, ", and none was deleted or replaced.\n")
		}
		ui.Verification(a.out, account.Verification)
		ui.Notes(a.out, "Mind", p.Risks)
		ui.Printf(a.out, "\nNext: %s.\nTo undo this run: %s\n", next, session.Command("rollback"))
	}
}

func (a *app) showDryRun(account runAccount) {
	if len(account.Pending) == 0 {
		ui.Printf(a.out, "Dry run: nothing was changed, and there is no step to take.\n")
	} else {
		ui.Printf(a.out, "Dry run: the checks passed, and nothing was changed. The steps would be:\n")
		review.Steps(a.out, account.Pending)
		review.Recreations(a.out, account.Plan.Recreated())
	}
	ui.Printf(a.out, "Run it: %s\n", account.next)
}
