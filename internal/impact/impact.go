// Package impact says what a version would do to each resource. It compares values, where a change
// set compares text (F11), and follows them from stack to stack. What it cannot know counts as "may".
//
// It is pure: the callers read AWS, and hand in what they found.
package impact

import (
	"cmp"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// Action is what becomes of a resource.
type Action string

// The actions.
const (
	Same       Action = "same"
	Update     Action = "update"
	MayReplace Action = "may replace"
	Replace    Action = "replace"
	Create     Action = "create"
	Remove     Action = "remove"
)

// Place is where a resource or an output is declared.
type Place struct {
	Stack     string `json:"stack"`
	LogicalID string `json:"logicalId"`
}

func (p Place) String() string { return p.Stack + "/" + p.LogicalID }

// Physical is one resource that is, or was, at a place.
type Physical struct {
	Place
	ID string
}

// Change is what happens to one resource. It holds no value, since any may be secret.
type Change struct {
	Place
	Action Action
	// Type is the deployed one, if there is one. NewType is set if the version gives another.
	Type, NewType string
	// Properties are those whose values differ, or may. Causes are those of them that replace it, or may.
	Properties, Causes []string
	// Attributes are the other parts that differ, such as Metadata and DeletionPolicy.
	Attributes []string

	// Retained says that a removed resource goes on existing.
	Retained bool
	// InPlace says that a replacement keeps the resource and overwrites what it holds.
	InPlace bool
	// MayVanish says that its condition cannot be worked out, and may have become false.
	MayVanish bool
	// Undecided says that every cause is a link whose value is not known yet, and may well be the same.
	Undecided bool
	// TakesBack is the original that is put in place of a new resource.
	TakesBack *Original
}

// Renews reports whether another resource may take this one's place.
func (c Change) Renews() bool { return (c.Action == Replace || c.Action == MayReplace) && !c.InPlace }

func (c Change) goesFurtherThan(other Change) bool {
	order := []Action{Same, Update, MayReplace, Replace, Create, Remove}
	further := slices.Index(order, c.Action) - slices.Index(order, cmp.Or(other.Action, Same))
	return further > 0 || further == 0 && len(c.Properties) > len(other.Properties)
}

// Question is two sets of stacks, and what else is known.
type Question struct {
	Caller        stack.Caller
	Before, After []Stack
	// Store is what Parameter Store holds. A link that BrokenLinks names must be left out.
	Store map[string]string
	// Secrets gives the true values behind the tokens that Secret made. Only conditions see them.
	Secrets map[string]string
	// Truths settles conditions on hidden values, by token.
	Truths map[string]*cfn.Node
	// Originals are the resources in no stack that can be taken back, the latest last.
	Originals []Original

	// Found gives, while a failed deploy goes back, the physical id that each place had.
	Found map[Place]string
	// Live holds the live properties that Unread asked for. One that could not be read is nil.
	Live map[Place]*cfn.Node
	// Moved gives, by physical resource, the replacing properties whose dynamic references now resolve to other values.
	Moved map[Physical][]string
	// StandsFor, if not nil, asks for first causes only: each deployed resource is taken to last,
	// and each new one listed here is taken for the deployed one.
	StandsFor map[Place]Place
}

// Report is the answer to a Question. It is not safe for concurrent use.
type Report struct {
	Before, After *Side
	// Changes has every resource that exists on either side, in the order of the templates.
	Changes []Change

	question Question
	// changes holds nil while a place is being compared. cyclic are those that were asked about meanwhile, and assumed the answers.
	changes map[Place]*Change
	cyclic  map[Place]bool
	assumed map[Place]Change
	// known holds the values of attributes that links and outputs have shown, by token.
	known map[string]*cfn.Node
	// truths holds the conditions on hidden values that the deployed resources have shown, by token.
	truths map[string]*cfn.Node
}

// Of works out what taking the stacks from before to after does.
func Of(q Question) *Report {
	// A cycle, through SAM's resources or a branch that may be taken, leads back to a resource that is
	// still being compared. That counts as unchanged at first, and then as what it came to, until nothing moves.
	assumed := map[Place]Change{}
	for {
		r, isSettled := ofAssuming(q, assumed), true
		for place := range r.cyclic {
			if now := r.Change(place); now.goesFurtherThan(assumed[place]) {
				assumed[place], isSettled = now, false
			}
		}
		if isSettled {
			return r
		}
	}
}

func ofAssuming(q Question, assumed map[Place]Change) *Report {
	r := &Report{
		question: q, changes: map[Place]*Change{}, assumed: assumed, cyclic: map[Place]bool{},
		known: map[string]*cfn.Node{}, truths: map[string]*cfn.Node{},
	}
	maps.Copy(r.truths, q.Truths)
	r.Before = newSide(r, q.Before, r.readBefore)
	r.After = newSide(r, q.After, r.readAfter)
	r.learn()
	listed := map[Place]bool{}
	for _, side := range []*Side{r.After, r.Before} {
		for _, place := range side.Places() {
			if !listed[place] {
				listed[place] = true
				r.Changes = append(r.Changes, r.Change(place))
			}
		}
	}
	return r
}

// Change says what happens at one place. It is Same where no resource exists on either side.
func (r *Report) Change(place Place) Change {
	change, seen := r.changes[place]
	switch {
	case !seen:
		r.changes[place] = nil
		compared := r.compare(place)
		r.changes[place] = &compared
		return compared
	case change == nil:
		r.cyclic[place] = true
		assumed := r.assumed[place]
		assumed.Place, assumed.Action = place, cmp.Or(assumed.Action, Same)
		return assumed
	}
	return *change
}

// OutputChanges reports whether an output is added or removed, or may get another value or export name.
func (r *Report) OutputChanges(place Place) bool {
	return !sameValue(r.Before.output(place), r.After.output(place))
}
