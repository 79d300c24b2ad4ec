package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/deploy"
	"splitter/internal/phrase"
)

// DeployPasses lists what each operation does to the template's resources, and counts splitter's own.
func DeployPasses(w io.Writer, passes []deploy.Pass) {
	for _, pass := range passes {
		heading := fmt.Sprintf("%s: %s the stack", pass.Stack, pass.Operation)
		switch {
		case pass.Purpose != "":
			heading = pass.Stack + ": " + pass.Purpose
		case pass.Partial:
			heading += ", as far as the other stacks allow for now"
		case pass.Forecast:
			heading += " (from the templates; its change set can only be made in its turn)"
		}
		if pass.GoingBack {
			heading += " (going back)"
		}
		Printf(w, "\n%s\n", Line(heading))
		var rows [][]string
		own, rechecked := 0, 0
		for _, c := range pass.Changes {
			switch {
			case c.Own && c.Action == deploy.Recheck:
			case c.Own:
				own++
			case c.Action == deploy.Recheck:
				rechecked++
			default:
				rows = append(rows, []string{string(c.Action), c.ID, c.Type, remark(c)})
			}
		}
		Table(w, rows)
		if rechecked > 0 {
			Printf(w, "  CloudFormation also lists %s with no known change of value\n", phrase.Count(rechecked, "resource"))
		}
		if own > 0 {
			Printf(w, "  %s to splitter's links and markers\n", phrase.Count(own, "change"))
		} else if len(pass.Changes) == 0 && pass.Operation == deploy.UpdateStack {
			Printf(w, "  No resource changes: only outputs, parameters or settings\n")
		}
	}
}

func remark(c deploy.Change) string {
	text := strings.Join(c.Properties, ", ")
	switch {
	case c.Action == deploy.Leave:
		return "retained: it goes on existing, in no stack"
	case c.Action == deploy.Adopt:
		return "it exists already, in no stack, and is imported"
	case c.Stateful && slices.Contains([]deploy.Action{deploy.Delete, deploy.Replace, deploy.MayReplace}, c.Action):
		return strings.TrimSpace(text + " HOLDS DATA")
	}
	return text
}

// DeployWhole sums up a version that takes several waves, before the first is asked about.
func DeployWhole(w io.Writer, passes []deploy.Pass) {
	if len(passes) > 0 {
		Printf(w, "\nThe whole version, which takes more than one wave:\n")
		DeploySummary(w, passes)
	}
}

// DeploySummary gives one line for each operation.
func DeploySummary(w io.Writer, passes []deploy.Pass) {
	var rows [][]string
	for _, pass := range passes {
		counts := map[deploy.Action]int{}
		for _, c := range pass.Changes {
			if !c.Own {
				counts[c.Action]++
			}
		}
		var words []string
		actions := []deploy.Action{
			deploy.Create, deploy.Modify, deploy.Replace, deploy.MayReplace, deploy.Delete, deploy.Leave, deploy.Adopt,
		}
		for _, action := range actions {
			if counts[action] > 0 {
				words = append(words, fmt.Sprintf("%s %d", action, counts[action]))
			}
		}
		rows = append(rows, []string{pass.Stack, string(pass.Operation) + " stack", strings.Join(words, ", ")})
	}
	Table(w, rows)
}

// DeployOutcome says what a deploy did, or what a dry run would do.
func DeployOutcome(w io.Writer, outcome *deploy.Outcome) {
	switch {
	case len(outcome.Passes) == 0:
		Printf(w, "Nothing to deploy: every stack is up to date.\n")
	case outcome.DryRun:
		Printf(w, "Nothing was changed. A deploy would do this:\n")
		DeployPasses(w, outcome.Passes)
		order(w, outcome.Waves)
	default:
		Printf(w, "Deployed in %s:\n", phrase.Count(len(outcome.Passes), "stack operation"))
		DeploySummary(w, outcome.Passes)
	}
	if len(outcome.Passes) > 0 && !outcome.NewEnvironment {
		Arrivals(w, outcome.New)
	}
	if len(outcome.Passes) > 0 && len(outcome.Unchanged) > 0 {
		Printf(w, "Unchanged: %s\n", strings.Join(outcome.Unchanged, ", "))
	}
	LeftBehind(w, outcome.LeftBehind)
}

func order(w io.Writer, waves [][]string) {
	var steps []string
	for _, wave := range waves {
		steps = append(steps, strings.Join(wave, " and "))
	}
	if len(steps) > 1 {
		Printf(w, "\nIn this order: %s\n", strings.Join(steps, ", then "))
	}
}

// Arrivals says where each new resource goes. Those that share a stack and a reason share a line.
func Arrivals(w io.Writer, arrivals []deploy.Arrival) {
	var reasons Reasons
	for _, a := range arrivals {
		// Every release brings these.
		if catalog.IsSnapshot(a.Type) {
			continue
		}
		reasons.Add(a.ID, withReason("to "+a.Stack, a.Why))
	}
	var lines []string
	for _, reason := range reasons {
		lines = append(lines, reason.Why+": "+strings.Join(reason.IDs, ", "))
	}
	Notes(w, "New resources", lines)
}

// LeftBehind lists the resources that a deploy left without a stack.
func LeftBehind(w io.Writer, all []deploy.Leftover) {
	if len(all) == 0 {
		return
	}
	var rows [][]string
	for _, left := range all {
		rows = append(rows, []string{left.ID, left.Type, left.PhysicalID, left.Why})
	}
	Printf(w, "\nLeft behind, in no stack. Delete each yourself once it is of no use:\n")
	Table(w, rows)
}
