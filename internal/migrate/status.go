package migrate

import (
	"context"
	"slices"

	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
	"splitter/runbook/execute"
	"splitter/state"
)

// Stage is how far a plan has got, in a word.
type Stage string

// The stages.
const (
	Planned     Stage = "planned"
	UnderWay    Stage = "under way"
	Unverified  Stage = "carried out but not verified"
	Split       Stage = "split"
	RollingBack Stage = "rolling back"
	RolledBack  Stage = "rolled back"
)

// Standing is where a run stands.
type Standing struct {
	Source string          `json:"source"`
	Digest string          `json:"digest"`
	Stage  Stage           `json:"stage"`
	Stacks []StackStanding `json:"stacks"`
	// Unowned are the resources that exist, retained, in no stack.
	Unowned []runbook.Resource `json:"unowned"`
	// Replaced names the resources that stay where they are, but no longer have their physical ids.
	Replaced []string `json:"replaced,omitempty"`
	// Missing names the resources that have been deleted, as the layout asks, and not yet made anew.
	Missing []string `json:"missing,omitempty"`
	// OtherRun is set if the stacks show a run that is not this plan's, so that what has no owner is not known.
	OtherRun bool `json:"otherRun,omitempty"`
	// Unsound is what is wrong with the stacks while no run is under way, such as one that is gone.
	Unsound plan.Problems `json:"unsound,omitempty"`
	// Unseen says why AWS could not be asked. The rest then comes from the journal.
	Unseen string `json:"unseen,omitempty"`
	// Next says what to do, and is empty when there is nothing to.
	Next    []string        `json:"next,omitempty"`
	Holder  *state.Holder   `json:"holder,omitempty"`
	Entries []runbook.Entry `json:"journal,omitempty"`
}

// StackStanding is one stack of a Standing.
type StackStanding struct {
	Name string `json:"name"`
	// Status is CloudFormation's, and empty for a stack that does not exist.
	Status stack.Status `json:"status,omitempty"`
	// Done and Steps count the stack's operations.
	Done    int    `json:"done"`
	Steps   int    `json:"steps"`
	Foreign string `json:"foreign,omitempty"`
}

// Status says where the stack's run stands. It changes nothing and takes no lock.
func Status(ctx context.Context, s *session.Session) (*Standing, error) {
	saved, _, err := s.LoadLatest(ctx)
	if err != nil {
		return nil, err
	}
	standing := findStanding(ctx, s, saved)
	standing.Holder, err = s.Holder(ctx)
	return standing, err
}

// StatusWithoutPlan is Status for stacks that no saved plan tells of, such as those of a new environment.
func StatusWithoutPlan(ctx context.Context, s *session.Session, system *session.System) (standing *Standing, err error) {
	standing = &Standing{Source: s.Source, Stage: Split, Unowned: []runbook.Resource{}}
	for _, d := range system.Stacks() {
		standing.Stacks = append(standing.Stacks, StackStanding{Name: d.Name, Status: d.Status})
	}
	standing.Holder, err = s.Holder(ctx)
	return standing, err
}

// IsAtRest reports whether AWS shows that no run is under way.
func (standing *Standing) IsAtRest() bool {
	return standing.Stage.isAtRest() && !standing.OtherRun && standing.Unseen == ""
}

// HasEnded reports whether a run has been taken to its end, in either direction.
func (stage Stage) HasEnded() bool { return stage == Split || stage == RolledBack }

// IsUnsplit reports whether the stacks are as the plan found them, so that it can be applied.
func (stage Stage) IsUnsplit() bool { return stage == Planned || stage == RolledBack }

func (stage Stage) isAtRest() bool { return stage == Planned || stage.HasEnded() }

// StageOf reads how far the plan has got from its journal.
func StageOf(s *session.Saved) Stage {
	switch j := s.Journal; {
	case j.Has(runbook.RolledBack):
		return RolledBack
	case s.Rollback != nil:
		return RollingBack
	case j.Has(runbook.Verified):
		return Split
	case j.Has(runbook.Finished):
		return Unverified
	case j.Has(runbook.Intent):
		return UnderWay
	}
	return Planned
}

func findStanding(ctx context.Context, s *session.Session, saved *session.Saved) *Standing {
	p := saved.Current()
	standing := &Standing{
		Source: s.Source, Digest: saved.Digest, Stage: StageOf(saved), Entries: saved.Journal.Entries, Unowned: []runbook.Resource{},
	}
	observed, err := execute.Observer{Cloud: s.Cloud, Plan: p}.Observe(ctx, saved.Journal, false)
	var owners map[string]owner
	if err == nil {
		owners, err = listOwners(ctx, s, observed)
	}
	if err != nil {
		standing.Unseen = err.Error()
		observed, owners = fromJournal(saved, saved.Journal.Gapped)
		if saved.Journal.Gapped && standing.Stage == Planned {
			standing.Stage = UnderWay
		}
	}
	pending := p.Pending(observed)
	for _, seen := range observed {
		row := StackStanding{Name: seen.Name, Foreign: seen.Foreign}
		if seen.Description != nil {
			row.Status = seen.Description.Status
		}
		ofStack := func(step runbook.Step) bool { return step.Stack != row.Name || !step.Advances() }
		row.Steps = len(slices.DeleteFunc(slices.Clone(p.Steps), ofStack))
		row.Done = row.Steps - len(slices.DeleteFunc(slices.Clone(pending), ofStack))
		if row.Status.InFlight() && row.Done > 0 {
			row.Done--
		}
		if standing.Stacks = append(standing.Stacks, row); standing.Stage == Planned && seen.Reached > 0 {
			standing.Stage = UnderWay
		}
	}
	standing.OtherRun = showsOtherRun(standing.Stage, observed)
	standing.findUnowned(saved, observed, owners)
	standing.Next = nextSteps(ctx, s, saved, standing, observed)
	return standing
}

// showsOtherRun reports whether a stack is in mid-run though the saved plan is not.
func showsOtherRun(stage Stage, observed runbook.Observation) bool {
	return stage.isAtRest() && slices.ContainsFunc(observed, func(s runbook.ObservedStack) bool { return s.InOtherRun })
}
