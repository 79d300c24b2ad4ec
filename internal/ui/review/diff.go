package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"splitter/internal/cfn"
	"splitter/runbook"
)

// Edit is what a step does to one entry of a template, such as a resource or an output.
type Edit struct {
	Section string `json:"section"`
	// Name is empty for a section that has no entries, such as Description.
	Name string `json:"name,omitempty"`
	// Action is added, removed or changed.
	Action string `json:"action"`
	// Lines each start with "+", "-" or a space, or are a gap. They are YAML whatever the template's format.
	Lines []string `json:"lines"`
}

// gap stands for unchanged lines that are left out.
const gap = "  ..."

// StepDiff is a step with what it does to its stack's template.
type StepDiff struct {
	Step
	Policy string `json:"policy,omitempty"`
	Edits  []Edit `json:"edits"`
	// Note says what the edits do not show.
	Note string `json:"note,omitempty"`
	// Groups hold the same edits, by what they are.
	Groups []Group `json:"-"`
}

// Diff compares the templates before and after the step with this number.
func Diff(p *runbook.Plan, number int) (StepDiff, error) {
	if number < 1 || number > len(p.Steps) {
		return StepDiff{}, fmt.Errorf("there is no step %d: the plan has steps 1 to %d", number, len(p.Steps))
	}
	step := p.Steps[number-1]
	diff := StepDiff{Step: Outline(p, []runbook.Step{step})[0], Policy: step.Settings.Policy}
	if step.Before.Expanded != "" {
		diff.Note = "The SAM template gives way to what SAM has made of it, which is deployed already. The edits are those beyond that."
	}
	before, after, err := documents(p, step)
	if err != nil {
		return diff, err
	}
	// Whole templates differ in too many places for a line diff to stay readable, so each entry gets its own.
	for _, section := range keys(before, after) {
		old, next := before.Get(section), after.Get(section)
		if len(old.Entries())+len(next.Entries()) == 0 || old != nil && !old.Is(cfn.Map) || next != nil && !next.Is(cfn.Map) {
			diff.Edits = append(diff.Edits, compare(section, "", old, next)...)
			continue
		}
		for _, name := range keys(old, next) {
			diff.Edits = append(diff.Edits, compare(section, name, old.Get(name), next.Get(name))...)
		}
	}
	// What is changed in place needs the closest reading, so it comes first.
	order := []string{"changed", "removed", "added"}
	slices.SortStableFunc(diff.Edits, func(a, b Edit) int { return slices.Index(order, a.Action) - slices.Index(order, b.Action) })
	diff.Groups = groupEdits(p, step, before, after, diff.Edits)
	return diff, nil
}

// documents gives a step's two templates. That of a stack which does not exist is nil.
func documents(p *runbook.Plan, step runbook.Step) (before, after *cfn.Node, err error) {
	var roots [2]*cfn.Node
	for i, state := range []runbook.State{step.Before, step.After} {
		if state.Template == "" {
			continue
		}
		t, err := p.Declared(state)
		if err != nil {
			return nil, nil, err
		}
		roots[i] = t.Root
	}
	return roots[0], roots[1], nil
}

func keys(before, after *cfn.Node) []string {
	var all []string
	seen := map[string]bool{}
	for _, f := range slices.Concat(before.Entries(), after.Entries()) {
		if !seen[f.Key] {
			all, seen[f.Key] = append(all, f.Key), true
		}
	}
	return all
}

// compare gives the edit of one entry, or none if it is the same.
func compare(section, name string, before, after *cfn.Node) []Edit {
	edit := Edit{Section: section, Name: name, Action: "changed"}
	switch {
	case before == nil && after == nil, before != nil && after != nil && before.Equal(after):
		return nil
	case before == nil:
		edit.Action = "added"
	case after == nil:
		edit.Action = "removed"
	}
	old := asYAML(edit.key(), before)
	// The edits were made from this very text, so they apply to it.
	unified, _ := udiff.ToUnifiedDiff("", "", old, udiff.Lines(old, asYAML(edit.key(), after)), udiff.DefaultContextLines)
	signs := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}
	for _, hunk := range unified.Hunks {
		if hunk.FromLine > 1 {
			edit.Lines = append(edit.Lines, gap)
		}
		for _, line := range hunk.Lines {
			edit.Lines = append(edit.Lines, signs[line.Kind]+strings.TrimSuffix(line.Content, "\n"))
		}
	}
	return []Edit{edit}
}

func (e Edit) key() string {
	if e.Name == "" {
		return e.Section
	}
	return e.Name
}

func asYAML(key string, n *cfn.Node) string {
	if n == nil {
		return ""
	}
	return cfn.NewMap(cfn.Pair(key, n)).YAML()
}
