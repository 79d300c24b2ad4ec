package deploy

import (
	"splitter/internal/impact"
	"splitter/plan"
)

// gate reads a change set beside what the pass is to do, and refuses one that does more or loses data.
func (d *deployment) gate(o *operation) error {
	var problems plan.Problems
	s := o.Stack
	o.listed, o.isConfirmed = map[string]bool{}, true
	for _, entry := range impact.Listed(o.changeSet.Changes, o.changeSet.Valued) {
		id := entry.LogicalID
		o.listed[id] = true
		expected := o.Changes[id]
		expected.Place = impact.Place{Stack: s.Name, LogicalID: id}
		if entry.Action == "Import" {
			expected.Action, expected.Type, expected.TakesBack = impact.Create, entry.Type, &impact.Original{}
			o.changes = append(o.changes, expected)
			continue
		}
		change := impact.Confirm(expected, entry, o.Template, func(property string) bool { return o.Rewrites(id, property) })
		if o.isPreview && !o.isExact && s.IsOwn(id) && expected.Action == "" {
			continue
		}
		o.changes = append(append(o.changes, change), o.nested.changesIn(s.Name, entry)...)
		switch {
		case o.Held[id] && isGarbled(o.Pass, entry):
			problems.Add(garbledRemedy, garbledProblem, id, s.Name)
		case o.Held[id] && change.Action == impact.Remove:
			problems.Add(bugRemedy, "%s would leave %s before its turn", id, s.Name)
		case change.Action == impact.Remove && expected.Retained && !change.Retained:
			problems.Add(bugRemedy, "%s would be deleted from %s, though its deployed policy is Retain", id, s.Name)
		}
	}
	// A change set cannot show what follows from links that are still to change.
	for _, id := range sortedKeys(o.Changes) {
		if change := o.Changes[id]; o.isPreview && !o.isExact && !o.listed[id] && change.Action != impact.Same {
			o.changes = append(o.changes, change)
		}
	}
	for _, change := range o.changes {
		if isLeftToItsTurn := o.isPreview && change.Undecided; change.Loses() && !isLeftToItsTurn {
			d.refuseLoss(impact.Loss{Change: change}, &problems)
		}
	}
	d.gateNested(o, &problems)
	if len(o.moved) > 0 {
		return nil
	}
	return problems.Err()
}

const bugRemedy = "It was not executed. Please report this as a bug."
