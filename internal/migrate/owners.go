package migrate

import (
	"context"
	"slices"

	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/runbook"
)

type owner struct {
	stack    string
	physical string
}

// listOwners gives the stack that AWS lists each resource in.
func listOwners(ctx context.Context, s *session.Session, observed runbook.Observation) (map[string]owner, error) {
	owners := map[string]owner{}
	for _, seen := range observed {
		if seen.Description == nil || seen.Description.Status == stack.ReviewInProgress {
			continue
		}
		resources, err := s.Cloud.Resources(ctx, seen.Description.ID)
		if err != nil {
			return nil, err
		}
		for _, resource := range resources {
			// A stranger's stack, or one that was put back, can have other resources under the same ids.
			_, taken := owners[resource.LogicalID]
			onceOurs := seen.Expected.Template != "" && !taken
			ours := seen.Foreign == "" || onceOurs
			if ours && !runbook.IsMarker(resource) {
				owners[resource.LogicalID] = owner{stack: seen.Name, physical: resource.PhysicalID}
			}
		}
	}
	return owners, nil
}

// findUnowned finds which resources have no owner, and which are no longer the ones that they were.
func (standing *Standing) findUnowned(saved *session.Saved, observed runbook.Observation, owners map[string]owner) {
	if standing.Stage.isAtRest() {
		return
	}
	_, worst := fromJournal(saved, false)
	busy := func(name string) bool { d := observed.Of(name).Description; return d != nil && d.Status.InFlight() }
	for _, r := range saved.Current().Resources {
		owner, identity := owners[r.ID], saved.Journal.Baseline.Identities[r.ID]
		switch {
		case r.Moves():
			// A stack that lists what it has let go has made another under the same logical id.
			remade := owner.stack == r.From && observed.Of(r.From).Released
			// A listing taken during an operation is not yet to be trusted, so the journal decides.
			unsure := busy(owner.stack) && worst[r.ID].stack == ""
			if owner.stack == "" || remade || unsure {
				standing.Unowned = append(standing.Unowned, r)
			}
		case r.Recreate != "":
			isInForce := owner.stack != "" || owners[runbook.StandInID(r.ID)].stack != ""
			if !r.Absent && !isInForce && standing.Unseen == "" {
				standing.Missing = append(standing.Missing, r.ID)
			}
		case owner.physical != "" && identity != "" && identity != (&run{Saved: saved}).hash(owner.physical):
			standing.Replaced = append(standing.Replaced, r.ID)
		}
	}
}

// fromJournal takes the worst case: a resource has no owner from the moment that its orphan step
// was intended until its import was seen to be done. With gapped, any step may have been intended.
func fromJournal(saved *session.Saved, gapped bool) (runbook.Observation, map[string]owner) {
	p := saved.Current()
	owners, reached := map[string]owner{}, map[string]int{}
	for _, moving := range p.Moving() {
		if moving.From != "" {
			owners[moving.ID] = owner{stack: moving.From}
		}
	}
	for _, step := range p.Steps {
		if gapped || p.Journaled(saved.Journal, runbook.Intent, step) {
			for _, id := range step.Allow.Orphan {
				delete(owners, id)
			}
		}
		if step.Advances() && slices.ContainsFunc(p.Steps[step.Number-1:], func(later runbook.Step) bool {
			return later.Stack == step.Stack && p.Journaled(saved.Journal, runbook.Done, later)
		}) {
			reached[step.Stack] = step.Number
			for _, planned := range step.Imports {
				owners[planned.ID] = owner{stack: step.Stack}
			}
		}
	}
	var observed runbook.Observation
	for _, name := range p.StackNames() {
		observed = append(observed, runbook.ObservedStack{
			Name: name, Reached: reached[name], Description: &stack.Description{Status: "UNKNOWN"},
		})
	}
	return observed, owners
}
