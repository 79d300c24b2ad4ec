package deploy

import (
	"context"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// nestedData is the data that a pass's nested stacks hold, at any depth, by the nested stack's logical id.
type nestedData map[string]nestedStack

type nestedStack struct {
	// isEdited is false for one that the version leaves as it is. It still takes whatever is at its URL.
	isEdited, isRemoved bool
	stores              []session.NestedStore
}

func (d *deployment) findNestedData(ctx context.Context, pass *passes.Pass) (nestedData, error) {
	found := nestedData{}
	if pass.Operation != UpdateStack {
		return found, nil
	}
	for id, r := range pass.Stack.Deployed.Resources {
		change := pass.Changes[id]
		if change.Action == impact.Remove && change.Retained {
			continue
		}
		stores, err := d.StoresIn(ctx, r)
		if err != nil {
			return nil, err
		}
		if len(stores) > 0 {
			found[id] = nestedStack{len(change.Properties) > 0 || d.Force, change.Action == impact.Remove, stores}
		}
	}
	return found, nil
}

func (data nestedData) isUpdated() bool {
	for _, nested := range data {
		if !nested.isRemoved {
			return true
		}
	}
	return false
}

// changesIn gives what an entry of a change set does inside a nested stack that holds data.
func (data nestedData) changesIn(stackName string, entry stack.Change) []impact.Change {
	nested, holdsData := data[rootOf(entry.LogicalID)]
	var changes []impact.Change
	for _, store := range nested.stores {
		change := impact.Change{Place: impact.Place{Stack: stackName, LogicalID: store.Path}, Type: store.Type}
		switch {
		case !strings.HasPrefix(store.Path, entry.LogicalID+"/"):
		case entry.Action == "Remove":
			change.Action, change.Retained = impact.Remove, store.Retained
			changes = append(changes, change)
		case !entry.NestedKnown && nested.isEdited:
			change.Action, change.Causes = impact.MayReplace, []string{"its nested stack, which CloudFormation cannot preview"}
			changes = append(changes, change)
		}
	}
	for _, child := range impact.Listed(entry.Nested) {
		child.LogicalID = entry.LogicalID + "/" + child.LogicalID
		change := impact.Confirm(impact.Change{Place: impact.Place{Stack: stackName, LogicalID: child.LogicalID}}, child, cfn.Empty(), nil)
		if holdsData && change.Action != impact.Same {
			changes = append(changes, change)
		}
		if stack.IsNested(child.Type) && !change.Retained {
			changes = append(changes, data.changesIn(stackName, child)...)
		}
	}
	return changes
}

// gateNested refuses a nested store that is renamed, and notes whether one leaves its stack. A nested stack has
// no memory to set it aside in, so going back would make an empty one.
func (d *deployment) gateNested(o *operation, problems *plan.Problems) {
	for _, old := range o.changes {
		leaves := old.Action == impact.Remove || old.Renews()
		if !leaves || !isNestedPath(old.LogicalID) || !catalog.HoldsData(old.Type) {
			continue
		}
		o.Irreversible = true
		succeeds := func(next impact.Change) bool {
			// What a new nested stack will hold is not shown.
			mayBeIt := stack.IsNested(next.Type) && catalog.DataStore(old.Type) ||
				isNestedPath(next.LogicalID) && impact.AreKindredStores(old.Type, next.Type)
			return next.Action == impact.Create && mayBeIt
		}
		if i := slices.IndexFunc(o.changes, succeeds); i >= 0 && old.Retained {
			d.refuseLoss(impact.Loss{Change: old, Successor: o.changes[i].Place}, problems)
		}
	}
}

func isNestedPath(id string) bool { return rootOf(id) != id }

// noteNestedAsFound lets going back tell the nested stores that the deploy made from those that it found.
func (o *operation) noteNestedAsFound() {
	// An import neither lists nor changes them.
	if o.Stack.FoundNested != nil || o.Operation == ImportIntoStack {
		return
	}
	o.Stack.FoundNested = map[string]bool{}
	for _, nested := range o.nested {
		for _, store := range nested.stores {
			o.Stack.FoundNested[store.Path] = true
		}
	}
}
