package ui

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/phrase"
	"splitter/plan"
)

// LayerCount is what one stack of a result holds.
type LayerCount struct {
	Layer string `json:"layer"`
	Stack string `json:"stack"`
	// Resources counts those of the monolith, without the links and the tombstone.
	Resources int `json:"resources"`
	Stateful  int `json:"stateful"`
	Links     int `json:"links"`
	// Before and After count as CloudFormation does: links, the tombstone and what transforms add too.
	Before int `json:"before"`
	After  int `json:"after"`
}

// CountLayers counts the existing resources of each stack.
func CountLayers(result *plan.Result) []LayerCount {
	var counts []LayerCount
	before := result.Before()
	for _, s := range result.Stacks {
		count := LayerCount{Layer: s.Layer.Name, Stack: s.Name, Before: before[s.Layer.Name], After: result.Size(s)}
		for _, r := range s.Template.Resources() {
			if plan.IsLink(r.ID) {
				count.Links++
			} else if !plan.IsTombstone(r) && result.Monolith.Exists(r.ID) {
				if count.Resources++; catalog.HoldsData(r.Type) {
					count.Stateful++
				}
			}
		}
		counts = append(counts, count)
	}
	return counts
}

// Placement prints the stacks of a result, and why each resource that wanted to leave does not.
func Placement(w io.Writer, result *plan.Result) {
	p := result.Placement
	endsAsOneStack, isSplitNow := p.Tombstone == "", len(p.Before()) > 1
	switch {
	case endsAsOneStack && isSplitNow:
		Stacks(w, result)
		Printf(w, "\nEvery resource moves back to %s.\n", p.Monolith.Name())
		return
	case endsAsOneStack:
		Printf(w, "Nothing can move out of %s.\n", p.Monolith.Name())
	default:
		Stacks(w, result)
	}
	Staying(w, p)
}

// Stacks prints each stack's resources before and after, as CloudFormation counts them.
func Stacks(w io.Writer, result *plan.Result) {
	rows, emptied := [][]string{{"LAYER", "STACK", "BEFORE", "AFTER", "OF WHICH LINKS", "STATEFUL"}}, result.Before()
	for _, c := range CountLayers(result) {
		rows = append(rows, []string{
			c.Layer, c.Stack, Before(c.Before), strconv.Itoa(c.After), strconv.Itoa(c.Links), strconv.Itoa(c.Stateful),
		})
		delete(emptied, c.Layer)
	}
	for _, layer := range slices.Sorted(maps.Keys(emptied)) {
		rows = append(rows, []string{layer, result.Layout.StackName(result.Monolith.Name(), layer), Before(emptied[layer]), "-", "", ""})
	}
	Table(w, rows)
}

// Before writes how many resources a stack has before a run, or a dash if it does not exist yet.
func Before(resources int) string {
	if resources == 0 {
		return "-"
	}
	return strconv.Itoa(resources)
}

// Staying says why each resource that wanted to leave does not, or each resource if none does.
// Those that share a reason share a line.
func Staying(w io.Writer, p *plan.Placement) {
	var reasons Reasons
	for _, r := range p.Monolith.Template.Resources() {
		why := p.Spots[r.ID].Why
		if why == "" && p.Tombstone == "" {
			if why = p.Monolith.Immovable(r); why == "" {
				why = "it belongs in " + p.Layout.SourceLayer() + ", the source's layer"
			}
		}
		if why != "" && !p.Leaves(r.ID) {
			reasons.Add(r.ID, why)
		}
	}
	if len(reasons) > 0 {
		Printf(w, "\nStaying in %s:\n", p.Monolith.Name())
	}
	for _, reason := range reasons {
		ScreenOf(w).Prose("  - ", reason.String())
	}
}

// Proof prints what was shown to be equal before anything changed.
func Proof(w io.Writer, proof plan.Proof) {
	Printf(w, "Proof: %s and %s evaluate as before, through %s.\n", phrase.Count(proof.Resources, "resource"),
		phrase.Count(proof.Outputs, "output"), phrase.Count(proof.Links, "link"))
	if len(proof.Unproven) > 0 {
		ScreenOf(w).Prose("", "Not proven, since no value can be worked out with these parameters: "+strings.Join(proof.Unproven, ", ")+".")
	}
}

// Notes prints a list under a heading, or nothing if it is empty.
func Notes(w io.Writer, heading string, notes ...[]string) {
	all := slices.Concat(notes...)
	if len(all) > 0 {
		Printf(w, "\n%s:\n", heading)
	}
	for _, note := range all {
		ScreenOf(w).Prose("  - ", note)
	}
}
