// Package health says whether an environment's stacks are sound. It goes by what AWS reports, so it
// needs no saved plan, template or layout, and it changes no stack.
package health

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"splitter/internal/deploy"
	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// Report counts what was checked. Its Differences list all that is wrong.
type Report struct {
	migrate.Verification
	// Proved says that the stacks are as a run left them, and have been compared with what it saw before.
	Proved bool `json:"proved"`
	// Tombstone is empty for a stack that a rollback has made whole again.
	Tombstone string `json:"tombstone,omitempty"`
	// Retained counts the resources whose Retain is the split's, and Protected the stacks with termination protection.
	Retained  int `json:"retained"`
	Protected int `json:"protected"`
	// LeftBehind are those that deploys have retained and still remember. They are no fault.
	LeftBehind []deploy.Leftover `json:"leftBehind,omitempty"`
	Notes      []string          `json:"notes,omitempty"`
}

// Verify checks the stacks and, if none has been updated since a run, proves that run again.
// The report is nil if there was nothing to check. With a report, the error lists what is wrong.
func Verify(ctx context.Context, s *session.Session) (*Report, error) {
	s = s.ReadingOnce()
	system, err := discover(ctx, s)
	switch {
	case err != nil:
		return nil, err
	case system.Shape == session.OneStack || system.Shape == session.MidRun:
		return verifyUndivided(ctx, s, system.Shape)
	}
	c, err := check(ctx, s, system, true)
	if err != nil {
		return nil, err
	}
	if len(c.problems) > 0 {
		// A run that has stopped can leave stacks that bear no mark of it.
		if err := s.RefuseUnderWay(ctx); err != nil {
			return nil, err
		}
		return c.report.failing(c.problems)
	}
	proof, err := migrate.Verify(ctx, s)
	switch {
	case errors.Is(err, session.ErrNoPlan) || errors.Is(err, migrate.ErrNothingToProve):
		return &c.report, nil
	case errors.Is(err, stack.ErrDenied):
		c.report.Notes = append(c.report.Notes, "The last run was not proved again: "+err.Error())
		return &c.report, nil
	}
	return c.report.withProof(proof, err)
}

// discover also finds the targets of a source that has been overwritten with the whole template.
func discover(ctx context.Context, s *session.Session) (*session.System, error) {
	system, err := s.Discover(ctx, plan.DefaultLayout())
	if err == nil {
		err = session.CheckSource(system.Source)
	}
	if err != nil || system.Shape != session.OneStack {
		return system, err
	}
	if system.Targets, err = s.FindTargets(ctx, plan.DefaultLayout()); len(system.Targets) > 0 {
		system.Shape = session.Divided
	}
	return system, err
}

// verifyUndivided proves a rollback, or says why there is nothing to verify.
func verifyUndivided(ctx context.Context, s *session.Session, shape session.Shape) (*Report, error) {
	proof, err := migrate.Verify(ctx, s)
	switch hasNoRun := errors.Is(err, session.ErrNoPlan) || errors.Is(err, migrate.ErrNothingToProve); {
	case hasNoRun && shape == session.MidRun:
		return nil, s.UnderWayError()
	case hasNoRun:
		return nil, fmt.Errorf("%s is one stack, so there is no split to verify\n  Split it with: %s", s.Source, s.Command("plan"))
	}
	return new(Report).withProof(proof, err)
}

func (r *Report) withProof(proof *migrate.Verification, err error) (*Report, error) {
	if proof == nil {
		return nil, err
	}
	r.Verification, r.Proved = *proof, true
	var problems plan.Problems
	for _, difference := range proof.Differences {
		problems.Add("That is not as the run found it. If it was not meant, put it back.", "%s", difference)
	}
	return r.failing(problems)
}

func (r *Report) failing(problems plan.Problems) (*Report, error) {
	err := problems.Err()
	sorted, _ := errors.AsType[plan.Problems](err)
	r.Differences = nil
	for _, problem := range sorted {
		r.Differences = append(r.Differences, problem.What)
	}
	return r, err
}

// Status says where the saved plan stands and, while no run is under way, what is wrong with the stacks.
// It runs no drift detection, so it knows less of the links than Verify does.
func Status(ctx context.Context, s *session.Session) (*migrate.Standing, error) {
	s = s.ReadingOnce()
	standing, noPlan := migrate.Status(ctx, s)
	switch {
	case errors.Is(noPlan, session.ErrNoPlan) || errors.Is(noPlan, stack.ErrNotFound):
	case noPlan != nil || !standing.IsAtRest():
		return standing, noPlan
	}
	system, err := discover(ctx, s)
	if err != nil {
		return nil, err
	}
	isUnknownName := noPlan != nil && len(system.Stacks()) == 0
	if system.Shape == session.OneStack || system.Shape == session.MidRun || isUnknownName {
		return standing, noPlan
	}
	if noPlan != nil {
		if standing, err = migrate.StatusWithoutPlan(ctx, s, system); err != nil {
			return nil, err
		}
	}
	for _, d := range system.Stacks() {
		if !slices.ContainsFunc(standing.Stacks, func(row migrate.StackStanding) bool { return row.Name == d.Name }) {
			standing.Stacks = append(standing.Stacks, migrate.StackStanding{
				Name: d.Name, Status: d.Status, Foreign: "is no part of this run",
			})
		}
	}
	c, err := check(ctx, s, system, false)
	if err != nil {
		return nil, err
	}
	standing.Unsound, _ = errors.AsType[plan.Problems](c.problems.Err())
	return standing, nil
}
