package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"splitter/internal/fleet"
	"splitter/internal/phrase"
	"splitter/plan"
)

// Fleet prints the one report of a fleet command.
func Fleet(w io.Writer, report *fleet.Report) {
	if len(report.Environments) == 0 {
		Printf(w, "No environment falls to this shard.\n")
		return
	}
	rows := [][]string{{"GROUP", "ENVIRONMENT", "ACCOUNT", "REGION", "STATE", ""}}
	for _, e := range report.Environments {
		rows = append(rows, []string{e.Group, e.Name, cmp.Or(e.Account, "-"), cmp.Or(e.Region, "-"), string(e.State), e.Detail})
	}
	Table(w, rows)
	fleetStaying(w, report.Environments)
	fleetDifferences(w, report.Differences)
	fleetQuotas(w, report.Quotas)
	Notes(w, "Changes", report.Changes)
	Notes(w, "Mind", report.Notes)
	fleetProblems(w, report)
	Printf(w, "\n%s: %s.\n", phrase.Count(len(report.Environments), "environment"), fleet.Tally(report.Environments))
}

// fleetStaying gives each reason once, with the resources and the environments that have it.
func fleetStaying(w io.Writer, environments []fleet.Result) {
	var reasons Reasons
	where, seen := map[string][]string{}, map[fleet.Staying]bool{}
	for _, e := range environments {
		for _, staying := range e.Staying {
			if !seen[staying] {
				reasons.Add(staying.ID, staying.Why)
			}
			if seen[staying] = true; !slices.Contains(where[staying.Why], e.Name) {
				where[staying.Why] = append(where[staying.Why], e.Name)
			}
		}
	}
	if len(reasons) > 0 {
		Printf(w, "\nStaying in the source:\n")
	}
	for _, reason := range reasons {
		text := reason.String()
		if names := where[reason.Why]; len(names) < len(environments) {
			text += " (in " + phrase.ShortList(names) + ")"
		}
		ScreenOf(w).Prose("  - ", text)
	}
}

func fleetDifferences(w io.Writer, differences []fleet.Difference) {
	var rows [][]string
	for _, d := range differences {
		what := d.What
		for _, v := range d.Variants {
			rows, what = append(rows, []string{what, v.Value + ": " + phrase.ShortList(v.Environments)}), ""
		}
	}
	if len(rows) > 0 {
		Printf(w, "\nHow the environments differ:\n")
		Table(w, rows)
	}
}

// fleetQuotas shows every quota of a few accounts, and only the tight ones of many.
func fleetQuotas(w io.Writer, quotas []fleet.Quota) {
	const few = 12
	rows := [][]string{{"ACCOUNT", "REGION", "QUOTA", "IN USE", "NEEDED", "LIMIT", ""}}
	var request [][]string
	for _, q := range quotas {
		verdict := "fits"
		if q.Exceeded() {
			verdict = "TOO LOW"
			request = append(request, []string{q.Account, q.Region, fmt.Sprintf("%s: from %d to at least %d", q.What, q.Limit, q.Needed)})
		}
		if len(quotas) <= few || 5*q.Needed > 4*q.Limit {
			rows = append(rows, []string{
				q.Account, q.Region, q.What, strconv.Itoa(q.Used), strconv.Itoa(q.Needed), strconv.Itoa(q.Limit), verdict,
			})
		}
	}
	if len(rows) > 1 {
		Printf(w, "\nQuotas for the whole run:\n")
		Table(w, rows)
	}
	if roomy := len(quotas) + 1 - len(rows); roomy > 0 {
		Printf(w, "\nAt most four fifths used: %s, which --json lists.\n", phrase.Count(roomy, "quota"))
	}
	if len(request) > 0 {
		Printf(w, "\nTo put in one support request:\n")
		Table(w, request)
	}
}

// fleetProblems gives each problem once, with all the environments that have it.
func fleetProblems(w io.Writer, report *fleet.Report) {
	if len(report.Blockers) > 0 {
		Printf(w, "\nBlocking the whole run:\n")
	}
	for _, problem := range report.Blockers {
		fleetProblem(w, "", problem)
	}
	var problems plan.Problems
	names := map[plan.Problem][]string{}
	for _, e := range report.Environments {
		for _, problem := range e.Problems {
			if names[problem] = append(names[problem], e.Name); !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
		}
	}
	if len(problems) > 0 {
		Printf(w, "\nProblems:\n")
	}
	for _, problem := range problems {
		fleetProblem(w, Line(phrase.ShortList(names[problem]))+": ", problem)
	}
	for _, e := range report.Environments {
		if e.State == fleet.Failed && e.Standing != nil {
			Printf(w, "\n")
			Standing(w, e.Standing)
		}
	}
	if slices.ContainsFunc(report.Environments, func(e fleet.Result) bool { return e.State == fleet.Paused }) {
		Printf(w, "\nContinue what is paused with splitter fleet resume, or undo it with splitter fleet rollback.\n")
	}
}

func fleetProblem(w io.Writer, who string, problem plan.Problem) {
	Printf(w, "- %s%s\n", who, problem.What)
	for line := range strings.Lines(problem.Remedy) {
		Printf(w, "  %s\n", strings.TrimSpace(line))
	}
}

// ProposedLayers prints how many resources a layout for a whole fleet gives each layer.
func ProposedLayers(w io.Writer, proposal *plan.Placement) {
	counts := map[string]int{}
	for _, spot := range proposal.Spots {
		counts[spot.Layer]++
	}
	var rows [][]string
	for _, layer := range proposal.Layout.Layers {
		rows = append(rows, []string{layer.Name, phrase.Count(counts[layer.Name], "resource")})
	}
	Printf(w, "The proposed layout, before its links:\n")
	Table(w, rows)
}
