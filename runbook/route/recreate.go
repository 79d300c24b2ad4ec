package route

import (
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/draft"
	"splitter/internal/phrase"
	"splitter/plan"
	"splitter/runbook"
)

// recreate leads to a world that differs only in where the recreated resources are, in four waves
// from the given one. The first publishes links. The others go by each resource's order:
//
//	              first turn             second turn          settle
//	create-first  create                 delete the old
//	delete-first  delete the old         create
//	stand-in      create a stand-in      delete the old       create, then delete the stand-in (F72)
//	overwrite     create; retain both    let go of the old    drop Retain (F74)
//
// A rollback may begin between any two of them, so each turn goes by what the stacks hold.
func (r *route) recreate(to runbook.World, wave int) error {
	if err := r.findMoves(to); err != nil {
		return err
	}
	for _, s := range r.stacks {
		r.publishForRecreation(s, wave)
	}
	for _, s := range r.stacks {
		r.takeTurn(s, wave+1, "recreate 1", r.firstTurn(s))
	}
	for _, s := range r.stacks {
		r.takeTurn(s, wave+2, "recreate 2", r.secondTurn(s))
	}
	for _, s := range r.stacks {
		switch {
		case s.final == nil:
			r.remove(s, wave+4)
		case s.state.Template != s.want.State.Template:
			r.settleRecreated(s, wave+3)
		}
	}
	return nil
}

// publishForRecreation adds the links that new copies will read, and frees any id that a tombstone holds.
func (r *route) publishForRecreation(s *stackRoute, wave int) {
	if s.now == nil || s.final == nil {
		return
	}
	d, changed := draft.New(s.now), false
	for _, resource := range s.final.Resources() {
		if old, _ := s.now.Resource(resource.ID); plan.IsLink(resource.ID) && old.Node == nil {
			d.Set(resource.ID, resource.Node)
			changed = true
		} else if plan.IsTombstone(old) && !plan.IsTombstone(resource) {
			d.Set(resource.ID, nil)
			changed = true
		}
	}
	if changed {
		d.Mark(r.label("recreate 0"))
		r.update(s, wave, "Get ready for what is to be made anew", d.Finish(s.final))
	}
}

// action is what a turn does to one resource. Its text, with the ids in place of %s, goes into the step's purpose.
type action string

const (
	create        action = "create %s anew"
	createStandIn action = "create a stand-in for %s"
	// createOver retains the new copy, or a failure of the step would delete it, and wipe the one policy.
	createOver    action = "create %s anew, overwriting the old"
	retainOld     action = "set Retain on %s"
	deleteOld     action = "delete the old copy of %s"
	deleteWithGap action = "delete %s, leaving a gap until the next wave"
	deleteStandIn action = "delete the stand-in for %s"
	letGo         action = "let go of the old copy of %s, leaving the new one in force"
)

// turn lists the resources for each action of one step.
type turn map[action][]string

func (s *stackRoute) holds(id string) bool { return s.now != nil && plan.Holds(s.now, id) }

func (r *route) firstTurn(s *stackRoute) turn {
	t := turn{}
	for _, resource := range r.Recreated() {
		id, order, belongs := resource.ID, resource.Recreate, r.nextHolder[resource.ID] == s
		arrives, leaves := belongs && !s.holds(id), !belongs && s.holds(id)
		switch oldExists := r.holder[id] != nil; {
		case arrives && order == plan.Overwrite:
			t[createOver] = append(t[createOver], id)
		case arrives && order == plan.StandIn && oldExists:
			t[createStandIn] = append(t[createStandIn], id)
		case arrives && order != plan.DeleteFirst:
			t[create] = append(t[create], id)
		case leaves && order == plan.DeleteFirst:
			t[deleteWithGap] = append(t[deleteWithGap], id)
		case leaves && order == plan.Overwrite && s.now.Root.Get("Resources", id, "DeletionPolicy").Scalar() != "Retain":
			t[retainOld] = append(t[retainOld], id)
		}
	}
	return t
}

func (r *route) secondTurn(s *stackRoute) turn {
	t := turn{}
	for _, resource := range r.Recreated() {
		id, order, belongs := resource.ID, resource.Recreate, r.nextHolder[resource.ID] == s
		arrives, leaves := belongs && !s.holds(id), !belongs && s.holds(id)
		switch {
		case arrives && order == plan.DeleteFirst:
			t[create] = append(t[create], id)
		case leaves && order == plan.Overwrite:
			t[letGo] = append(t[letGo], id)
		case leaves:
			t[deleteOld] = append(t[deleteOld], id)
		case !belongs && s.holds(runbook.StandInID(id)):
			t[deleteStandIn] = append(t[deleteStandIn], id)
		}
	}
	return t
}

func (r *route) takeTurn(s *stackRoute, wave int, label string, t turn) {
	if len(t) == 0 {
		return
	}
	d := draft.New(s.base())
	var purposes []string
	for _, what := range []action{create, createStandIn, createOver, retainOld, deleteOld, deleteStandIn, letGo, deleteWithGap} {
		for _, id := range t[what] {
			r.act(s, d, what, id)
		}
		if len(t[what]) > 0 {
			purposes = append(purposes, what.of(t[what]))
		}
	}
	gone := func(id string) bool { return r.resources[id].ID != "" && d.Get(id) == nil }
	for _, f := range d.Resources {
		if f.Value != nil {
			d.Set(f.Key, plan.WithoutDependencies(f.Value, gone))
		}
	}
	purpose := strings.Join(purposes, "; ")
	d.Mark(r.label(label))
	r.update(s, wave, strings.ToUpper(purpose[:1])+purpose[1:], d.Finish(r.donors(s)...))
}

func (a action) of(ids []string) string {
	named := strings.Join(ids, " and ")
	if len(ids) > 2 {
		named = phrase.Count(len(ids), "resource")
	}
	return strings.Replace(string(a), "%s", named, 1)
}

func (r *route) act(s *stackRoute, d *draft.Draft, what action, id string) {
	final := func() *cfn.Node { return s.final.Root.Get("Resources", id) }
	switch what {
	case create:
		d.Set(id, final())
	case createStandIn:
		renamed := final().Get("Properties").With("PolicyName", cfn.NewString(r.StandInName(id)))
		d.Set(runbook.StandInID(id), final().With("Properties", renamed))
	case createOver:
		d.Set(id, plan.Retained(final(), plan.Policies()...))
	case retainOld:
		d.Retain([]string{id}, plan.Policies()...)
	case deleteOld, deleteWithGap, letGo:
		d.Set(id, nil)
	case deleteStandIn:
		d.Set(runbook.StandInID(id), nil)
	}
}

// settleRecreated swaps each stand-in for its policy in one update, which creates before it deletes (F8).
// So no template has both, and a stack needs no room for them beyond that for its own resources.
func (r *route) settleRecreated(s *stackRoute, wave int) {
	var stoodIn []string
	for _, resource := range r.Recreated() {
		if s.holds(runbook.StandInID(resource.ID)) {
			stoodIn = append(stoodIn, resource.ID)
		}
	}
	first := len(r.steps)
	if r.takeFinalTemplate(s, wave); len(stoodIn) > 0 {
		r.steps[first].Purpose += "; " + create.of(stoodIn) + ", then delete each stand-in"
	}
}

// base is the template to edit: the stack's own, or for a new stack the heading of its final one.
func (s *stackRoute) base() *cfn.Template {
	if s.now != nil {
		return s.now
	}
	return s.final.Sibling(s.final.Root.Filter(func(f cfn.Field) bool { return f.Value.IsScalar() }))
}
