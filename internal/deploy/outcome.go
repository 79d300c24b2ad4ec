package deploy

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/plan"
)

// Outcome is what a deploy did, or what a dry run would do.
type Outcome struct {
	NewEnvironment bool `json:"newEnvironment,omitempty"`
	DryRun         bool `json:"dryRun,omitempty"`
	// RolledBack says that the deploy failed, and that the stacks are back at the version that they had.
	RolledBack bool `json:"rolledBack,omitempty"`
	// Passes are in the order in which they ran. A dry run has one for each stack, with its whole change.
	Passes []Pass `json:"passes"`
	// New says where each new resource goes, and why.
	New []Arrival `json:"new,omitempty"`
	// Waves is the order that a dry run foresees: the stacks of one wave go side by side.
	Waves      [][]string `json:"waves,omitempty"`
	Unchanged  []string   `json:"unchanged"`
	LeftBehind []Leftover `json:"leftBehind,omitempty"`
	Notes      []string   `json:"notes,omitempty"`
}

// Arrival is a new resource, and its stack.
type Arrival struct {
	plan.Arrival
	Stack string `json:"stack"`
}

// noteTakenBack tells the arrivals that will not start empty from those that will.
func (o *Outcome) noteTakenBack(takenBack []impact.Change) {
	for i, arrival := range o.New {
		if slices.ContainsFunc(takenBack, func(c impact.Change) bool { return c.LogicalID == arrival.ID }) {
			o.New[i].Why = "the one that an earlier deploy left behind is taken back, with what it holds"
		}
	}
}

func arrivals(result *plan.Result) []Arrival {
	var all []Arrival
	for _, arrival := range result.New {
		all = append(all, Arrival{arrival, result.Layout.StackName(result.Monolith.Name(), arrival.Layer)})
	}
	return all
}

// Review is what is about to happen.
type Review struct {
	// NewEnvironment means that no stack exists yet. Passes then forecasts them all.
	NewEnvironment bool
	// GoingBack means that the deploy has failed. These passes are shown, and need no consent.
	GoingBack bool
	Passes    []Pass
	// Whole and Notes come with the first review only. Whole forecasts every stack, if there is more than this wave.
	Whole []Pass
	Notes []string
}

// Operation is what a pass does to its stack.
type Operation = passes.Operation

// The operations.
const (
	CreateStack     = passes.CreateStack
	UpdateStack     = passes.UpdateStack
	ImportIntoStack = passes.ImportIntoStack
	DeleteStack     = passes.DeleteStack
)

// Pass is one operation on one stack.
type Pass struct {
	Stack     string    `json:"stack"`
	Operation Operation `json:"operation"`
	// Purpose is set for a pass that changes no resource, and only prepares another.
	Purpose string   `json:"purpose,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Partial means that the stack gets another pass, once other stacks have had theirs.
	Partial bool `json:"partial,omitempty"`
	// Forecast means that the changes come from the templates, since no change set can show them yet.
	Forecast bool `json:"forecast,omitempty"`
	// GoingBack means that it undoes the work of a deploy that failed.
	GoingBack bool `json:"goingBack,omitempty"`
}

// Action is what a deploy does to one resource.
type Action string

// The actions.
const (
	Create     Action = "create"
	Modify     Action = "modify"
	Replace    Action = "replace"
	MayReplace Action = "may replace"
	Delete     Action = "delete"
	// Leave takes a resource out of its stack without deleting it.
	Leave Action = "leave behind"
	// Recheck is for a resource that CloudFormation lists although none of its values is known to change.
	Recheck Action = "recheck"
	// Adopt takes a resource that was set aside or left behind back into a stack.
	Adopt Action = "adopt"
)

// Change is what happens to one resource. It holds no value, since any may be secret.
type Change struct {
	Action     Action   `json:"action"`
	ID         string   `json:"logicalId"`
	Type       string   `json:"type"`
	Properties []string `json:"properties,omitempty"`
	Stateful   bool     `json:"stateful,omitempty"`
	// Own is set for a link or a marker, which is splitter's and not the template's.
	Own bool `json:"own,omitempty"`
}

// Leftover is a resource that still exists and no longer belongs to a stack.
type Leftover struct {
	Stack      string `json:"stack"`
	ID         string `json:"logicalId"`
	Type       string `json:"type"`
	PhysicalID string `json:"physicalId"`
	Why        string `json:"why"`
}

// shown puts a change in the words that the operator sees.
func shown(s *passes.Stack, c impact.Change) Change {
	change := Change{ID: c.LogicalID, Type: c.Type, Stateful: catalog.HoldsData(c.Type), Own: s.IsOwn(c.LogicalID)}
	switch {
	case c.Action == impact.Create && c.TakesBack != nil:
		change.Action = Adopt
	case c.Action == impact.Create:
		change.Action = Create
	case c.Action == impact.Remove && c.Retained:
		change.Action = Leave
	case c.Action == impact.Remove:
		change.Action = Delete
	case c.Action == impact.Replace:
		change.Action, change.Properties = Replace, c.Causes
	case c.Action == impact.MayReplace:
		change.Action, change.Properties = MayReplace, c.Causes
	case c.Action == impact.Update || len(c.Attributes) > 0:
		change.Action, change.Properties = Modify, slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Properties, c.Attributes))))
	default:
		change.Action = Recheck
	}
	return change
}

func shownAll(s *passes.Stack, changes []impact.Change) []Change {
	var all []Change
	for _, c := range changes {
		all = append(all, shown(s, c))
	}
	return all
}

// forecast gives the whole change of each stack that has work, as the templates show it.
func (d *deployment) forecast(p *passes.Plan) []Pass {
	var all []Pass
	for _, s := range d.world.Stacks {
		if !p.HasWork(s.Name) {
			continue
		}
		pass := Pass{Stack: s.Name, Operation: UpdateStack, Forecast: true}
		if s.Deployed == nil {
			pass.Operation = CreateStack
		} else if s.Wanted == nil {
			pass.Operation = DeleteStack
		}
		for _, c := range p.Impact.Changes {
			if c.Stack == s.Name && (c.Action != impact.Same || len(c.Attributes) > 0) {
				pass.Changes = append(pass.Changes, shown(s, c))
			}
		}
		all = append(all, pass)
	}
	return all
}
