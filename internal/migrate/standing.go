package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"splitter/internal/stack"
	"splitter/runbook"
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
func (s *Session) Status(ctx context.Context) (*Standing, error) {
	saved, _, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	standing := s.standing(ctx, saved)
	standing.Holder, err = s.Store.Holder(ctx)
	return standing, err
}

// Stage reads how far the plan has got from its journal.
func (s *Saved) Stage() Stage {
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

func (s *Session) standing(ctx context.Context, saved *Saved) *Standing {
	p := saved.Current()
	standing := &Standing{Source: s.Source, Digest: saved.Digest, Stage: saved.Stage(), Entries: saved.Journal.Entries, Unowned: []runbook.Resource{}}
	sightings, err := runbook.Observer{Cloud: s.Cloud, Plan: p}.Observe(ctx, saved.Journal, false)
	var owners map[string]string
	if err == nil {
		p.MarkRegressions(saved.Journal, sightings)
		owners, err = s.owners(ctx, sightings)
	}
	if err != nil {
		standing.Unseen = err.Error()
		sightings, owners = fromJournal(saved)
	}
	pending := p.Pending(sightings)
	for _, sighting := range sightings {
		row := StackStanding{Name: sighting.Name, Foreign: sighting.Foreign}
		if sighting.Description != nil {
			row.Status = sighting.Description.Status
		}
		ofStack := func(step runbook.Step) bool { return step.Stack != row.Name || !step.Advances() }
		row.Steps = len(slices.DeleteFunc(slices.Clone(p.Steps), ofStack))
		row.Done = row.Steps - len(slices.DeleteFunc(slices.Clone(pending), ofStack))
		if row.Status.InFlight() && row.Done > 0 {
			row.Done--
		}
		if standing.Stacks = append(standing.Stacks, row); standing.Stage == Planned && sighting.Reached > 0 {
			standing.Stage = UnderWay
		}
	}
	for _, moving := range p.Moving() {
		// A stack that someone put back has a new resource under the same logical id.
		redone := owners[moving.ID] == moving.From && sightings.Of(moving.From).Foreign != "" && orphanDone(saved, moving.From)
		if (owners[moving.ID] == "" || redone) && standing.Stage != Split && standing.Stage != RolledBack && standing.Stage != Planned {
			standing.Unowned = append(standing.Unowned, moving)
		}
	}
	standing.Next = s.next(ctx, saved, standing, sightings)
	return standing
}

func journaled(saved *Saved, kind runbook.EntryKind, step runbook.Step) bool {
	return slices.ContainsFunc(saved.Journal.Entries, func(e runbook.Entry) bool {
		return e.Kind == kind && e.Step == step.Number && e.Rollback == (saved.Rollback != nil)
	})
}

func orphanDone(saved *Saved, stackName string) bool {
	return slices.ContainsFunc(saved.Current().Steps, func(step runbook.Step) bool {
		return step.Stack == stackName && step.Phase == runbook.Orphan && journaled(saved, runbook.Done, step)
	})
}

// fromJournal takes the worst case: a resource has no owner from the moment that its orphan step
// was intended until its import was seen to be done.
func fromJournal(saved *Saved) (runbook.Sightings, map[string]string) {
	p := saved.Current()
	owners, reached := map[string]string{}, map[string]int{}
	for _, moving := range p.Moving() {
		owners[moving.ID] = moving.From
	}
	for _, step := range p.Steps {
		if journaled(saved, runbook.Intent, step) {
			for _, id := range step.Allow.Orphan {
				delete(owners, id)
			}
		}
		if journaled(saved, runbook.Done, step) && step.Advances() {
			reached[step.Stack] = step.Number
			for _, adoption := range step.Imports {
				owners[adoption.ID] = step.Stack
			}
		}
	}
	var sightings runbook.Sightings
	for _, name := range p.StackNames() {
		sightings = append(sightings, runbook.Sighting{Name: name, Reached: reached[name], Description: &stack.Description{Status: "UNKNOWN"}})
	}
	return sightings, owners
}

func (s *Session) next(ctx context.Context, saved *Saved, standing *Standing, sightings runbook.Sightings) []string {
	switch foreign := sightings.Foreign() != nil; {
	case standing.Stage == Split || standing.Stage == RolledBack:
		return nil
	case standing.Stage == Planned && foreign:
		return []string{"Plan again: " + s.Command("plan")}
	case standing.Stage == Planned:
		return []string{"Begin: " + s.Command("apply")}
	case standing.Stage == Unverified:
		return []string{"Verify again: " + s.Command("resume"), "Or undo the split: " + s.Command("rollback")}
	case foreign && len(standing.Unowned) > 0:
		return []string{"First give the resources an owner. This imports them, and leaves the changed stack alone: " + s.Command("resume"), s.foreignRemedy(ctx, saved, sightings)}
	case foreign && saved.Rollback == nil && !slices.ContainsFunc(standing.Stacks, func(row StackStanding) bool { return orphanDone(saved, row.Name) }):
		return []string{"Remove what this run has made, leaving that stack as it is, and then plan again: " + s.Command("rollback")}
	case foreign:
		return []string{s.foreignRemedy(ctx, saved, sightings)}
	case standing.Stage == RollingBack:
		return []string{"Continue the rollback: " + s.Command("resume")}
	}
	return []string{"Continue: " + s.Command("resume"), "Or undo: " + s.Command("rollback")}
}

// foreignRemedy saves the template that the run last left on each changed stack, and says where.
func (s *Session) foreignRemedy(ctx context.Context, saved *Saved, sightings runbook.Sightings) string {
	p := saved.Current()
	var files []string
	for _, sighting := range sightings {
		last, _ := p.From.Stack(sighting.Name)
		for _, step := range p.Steps {
			if step.Stack == sighting.Name && step.Advances() && journaled(saved, runbook.Done, step) {
				last.State = step.After
			}
		}
		name := "expected/" + sighting.Name + ".template"
		if sighting.Foreign != "" && last.State.Template != "" && s.Store.Write(ctx, name, []byte(p.Templates[last.State.Template])) == nil {
			files = append(files, s.Store.Location()+"/"+name)
		}
	}
	if len(files) == 0 {
		return "To go on, put the stack back as this run left it, and run the command again."
	}
	return "To go on, deploy " + strings.Join(files, " and ") + " with the parameters as they were, and run the command again."
}

// StoppedError is a run that ended early, with where that leaves the stacks.
type StoppedError struct {
	Cause error
	// Paused is set if nothing went wrong: the run was interrupted, declined, or its credentials ran out.
	Paused   bool
	Standing *Standing
}

func (e *StoppedError) Unwrap() error { return e.Cause }

func (e *StoppedError) Error() string {
	switch {
	case errors.Is(e.Cause, context.Canceled):
		return "paused by an interrupt. Any operation that CloudFormation has begun goes on"
	case errors.Is(e.Cause, stack.ErrCredentials):
		return fmt.Sprintf("paused: %v", e.Cause)
	}
	return e.Cause.Error()
}

// ErrDeclined is what Options.Confirm returns when the operator says no.
var ErrDeclined = errors.New("paused before the orphan phase, as you asked")

// stop records why the run ended, and looks at what that leaves, even after Ctrl-C.
func (r *run) stop(ctx context.Context, cause error) error {
	stopped := &StoppedError{Cause: r.redactor.error(cause)}
	stopped.Paused = errors.Is(cause, context.Canceled) || errors.Is(cause, stack.ErrCredentials) || errors.Is(cause, ErrDeclined)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	// The cause matters more than a failure to write it down.
	_ = r.record(ctx, runbook.Stopped, stopped.Error())
	stopped.Standing = r.standing(ctx, r.Saved)
	return stopped
}
