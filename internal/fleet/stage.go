package fleet

import (
	"context"
	"errors"
	"slices"

	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/plan"
	"splitter/runbook"
	"splitter/state"
)

// loadStage learns where the member stands from its state. It gives nil if there is no plan.
func (m *member) loadStage(ctx context.Context) (*session.Saved, error) {
	saved, _, err := m.session.LoadLatest(ctx)
	if errors.Is(err, session.ErrNoPlan) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	m.stage, m.result.Digest, m.mayHaveUnowned = migrate.StageOf(saved), saved.Digest, mayHaveUnowned(saved)
	if m.stage != migrate.Split {
		m.footprint = footprintOf(saved.Plan)
	}
	return saved, nil
}

// discover asks AWS about a member that has no plan. One that was deployed as several stacks from
// the start, or whose state is gone, is split all the same.
func (m *member) discover(ctx context.Context) error {
	system, err := m.session.Discover(ctx, plan.DefaultLayout())
	if err == nil && system.Shape == session.Divided {
		m.stage = migrate.Split
	}
	return err
}

// mayHaveUnowned reports whether resources may have lost their owner, and not yet have a new one.
func mayHaveUnowned(saved *session.Saved) bool {
	return saved.Journal.UnderWay() && slices.ContainsFunc(saved.Journal.Entries, func(e runbook.Entry) bool {
		p := saved.Plan
		if e.Rollback {
			p = saved.Current()
		}
		return e.Kind == runbook.Intent && e.Step >= 1 && e.Step <= len(p.Steps) && p.Steps[e.Step-1].Phase == runbook.Orphan
	})
}

// isBusy reports whether a run has begun and not ended.
func (m *member) isBusy() bool {
	return m.stage == migrate.UnderWay || m.stage == migrate.Unverified || m.stage == migrate.RollingBack
}

// refusedState is the state of an environment that an error kept from being changed.
func refusedState(err error) State {
	if _, locked := errors.AsType[*state.LockedError](err); locked {
		return Locked
	}
	if errors.Is(err, session.ErrNoPlan) {
		return Unplanned
	}
	return Refused
}
