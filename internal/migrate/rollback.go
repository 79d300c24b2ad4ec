package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/session"
	"splitter/runbook"
	"splitter/runbook/route"
	"splitter/state"
)

// RollBack takes the stacks from wherever the plan has left them back to how it found them.
// Its steps are saved before the first is taken, so it resumes like any run.
func RollBack(ctx context.Context, s *session.Session, o Options) (*Outcome, error) {
	return withRun(ctx, s, "rollback", o, func(r *run) (*Outcome, error) {
		if r.Rollback == nil {
			r.makeExecutor()
			if err := r.planRollback(ctx); isRefusal(err) {
				return nil, err
			} else if err != nil {
				// The rollback has not begun unless it was saved, so go by the saved state.
				if r.Saved, _ = session.Load(context.WithoutCancel(ctx), r.Store); r.Saved == nil {
					return nil, err
				}
				r.makeExecutor()
				return nil, r.stop(ctx, err)
			}
			if r.Rollback == nil {
				return &Outcome{Plan: r.Plan, Digest: r.Digest, Already: true}, nil
			}
		}
		return r.runAndRecord(ctx, "rollback")
	})
}

// isRefusal reports whether a rollback was turned down for a reason that says all there is to say.
func isRefusal(err error) bool {
	return errors.As(err, new(*runbook.ForeignError)) || errors.As(err, new(*laterStacksError)) || errors.Is(err, ErrDeclined)
}

// planRollback leaves r.Rollback nil if the plan was never begun.
func (r *run) planRollback(ctx context.Context) error {
	observed, err := r.executor.Observe(ctx, r.Journal, true)
	if err != nil {
		return err
	}
	if !r.DryRun {
		// A change set that an interrupted run left might yet be executed, so look again after.
		if _, err := r.executor.DiscardLeftovers(ctx, observed); err != nil {
			return err
		}
		if observed, err = r.executor.Observe(ctx, r.Journal, true); err != nil {
			return err
		}
	}
	showsRun := func(s runbook.ObservedStack) bool { return s.Reached > 0 || s.NeverCreated }
	if !r.Journal.Has(runbook.Intent) && !slices.ContainsFunc(observed, showsRun) {
		return nil
	}
	if err := r.executor.Recorder.Learn(ctx, observed.Values()); err != nil {
		return err
	}
	if observed, err = r.leaveForeign(ctx, observed); err != nil {
		return err
	}
	if err := r.refuseLaterStacks(ctx, observed); err != nil {
		return err
	}
	policies := map[string]string{}
	for _, s := range observed {
		// There is no telling what a stuck stack owns (F23).
		if s.Stuck() != "" {
			return errors.New(s.Stuck())
		}
		if s.Description != nil && !s.NeverCreated {
			if policies[s.Name], err = r.Cloud.StackPolicy(ctx, s.Description.ID); err != nil {
				return err
			}
		}
	}
	redeployed := r.deployedSince(observed)
	if r.Rollback, err = route.Reverse(r.Plan, observed, policies, redeployed); err != nil {
		return err
	}
	r.makeExecutor()
	if redeployed {
		// The values that the run began with may be old ones by now, so these are proven anew.
		if err := r.askSecrets(r.Rollback.Steps, nil); err != nil {
			return err
		}
	}
	if err := r.askToBegin(ctx, r.Rollback.Steps); err != nil {
		return err
	}
	if err := r.retakeBaseline(ctx, observed); err != nil {
		return err
	}
	if !r.DryRun {
		if err := state.Save(ctx, r.Store, session.RollbackFile, runbook.PlanFormat, r.Rollback); err != nil {
			return err
		}
	}
	return r.record(ctx, runbook.Undoing, r.Rollback.Digest())
}

// leaveForeign takes out of the rollback the stacks that someone else has changed, if the run has
// taken nothing from them and given them nothing. Otherwise going back would undo that person's work.
func (r *run) leaveForeign(ctx context.Context, observed runbook.Observation) (runbook.Observation, error) {
	if observed.Foreign() == nil {
		return observed, nil
	}
	owners, err := listOwners(ctx, r.Session, observed)
	if err != nil {
		return nil, err
	}
	moved := slices.ContainsFunc(r.Plan.Moving(), func(m runbook.Resource) bool {
		wentWithItsStack := observed.Of(m.From).Description == nil && !observed.Of(m.From).Released
		return owners[m.ID].stack != m.From && !wentWithItsStack
	})
	moved = moved || r.hasBegunRecreation()
	for _, s := range observed {
		firstSplit := len(r.Plan.From.Links) == 0
		readsLinks := firstSplit && s.Description != nil &&
			slices.ContainsFunc(slices.Collect(maps.Keys(s.Description.Parameters)), runbook.IsReserved)
		pastRetain := moved || readsLinks || anyReleased(observed)
		if s.Foreign != "" && pastRetain {
			return nil, fmt.Errorf("%w\n  A rollback would undo that change, so it is refused. %s",
				observed.Foreign(), r.rollbackRemedy(ctx, observed))
		}
		if s.Foreign != "" {
			r.Note(runbook.Preflight, "The stack %s %s. It is left as it is", s.Name, s.Foreign)
		}
		if s.Foreign != "" && s.Description != nil && s.Description.Outputs[runbook.RunOutput].Value != "" {
			r.Note(runbook.Preflight, "%s still has the run's policies and outputs. Deploy your own template to it before you plan again",
				s.Name)
		}
	}
	return slices.DeleteFunc(observed, func(s runbook.ObservedStack) bool { return s.Foreign != "" }), nil
}

func (r *run) rollbackRemedy(ctx context.Context, observed runbook.Observation) string {
	remedy := foreignRemedy(ctx, r.Session, r.Saved, observed)
	if r.Journal.Has(runbook.Finished) {
		return "Nothing was changed.\n  " + r.safeWayBack() + "\n  To roll back all the same, " + strings.TrimPrefix(remedy, toGoOn)
	}
	return remedy + "\n  See what has no owner with: " + r.Command("status")
}

// safeWayBack is how to undo a split once later versions have been deployed.
func (r *run) safeWayBack() string {
	return "The safe way keeps all that has been deployed since. " +
		"Edit the layout: take out each layer that is to go, with what it lists.\n" +
		"  Then move the resources back with: " + r.Command("plan") + ", and " + r.Command("apply")
}

func anyReleased(observed runbook.Observation) bool {
	return slices.ContainsFunc(observed, func(s runbook.ObservedStack) bool { return s.Released })
}

// retakeBaseline takes the baseline anew: a rollback must change nothing from how things are now, which
// may be long after the split. What has no owner keeps the baseline that it had.
func (r *run) retakeBaseline(ctx context.Context, observed runbook.Observation) error {
	f, old := newCheckResults(), r.Journal.Baseline
	for _, id := range r.Rollback.From.Unowned {
		if identity, ok := old.Identities[id]; ok {
			f.baseline.Identities[id] = identity
		}
		if properties, ok := old.Properties[id]; ok {
			f.baseline.Properties[id], f.baseline.Values[id] = properties, old.Values[id]
		}
	}
	f.baseline.Drift, f.baseline.Secrets = slices.Clone(old.Drift), old.Secrets
	if len(r.secrets) > 0 {
		f.baseline.Secrets = r.secretHashes()
	}
	var checks []func(context.Context) error
	if r.Journal.Has(runbook.Finished) {
		checks = append(checks, func(ctx context.Context) error { return r.checkPolicies(ctx, observed, f) })
	} else if r.hasBegunRecreation() {
		// Midway a holder has both copies of a policy or either, so only the old baseline says what it should end with.
		for id := range r.movesWithNoGap() {
			f.baseline.Properties[id] = old.Properties[id]
		}
	}
	for _, s := range observed {
		if s.Description == nil || s.NeverCreated {
			continue
		}
		listed := r.listOnce(ctx, s)
		checks = append(checks, func(context.Context) error { return r.noteIdentities(s, listed, f) })
		if len(r.secrets) > 0 {
			checks = append(checks, func(ctx context.Context) error { return r.checkPreview(ctx, s, f) })
		}
		if _, stays := r.Rollback.To.Stack(s.Name); stays && r.Journal.Has(runbook.Finished) {
			checks = append(checks,
				func(ctx context.Context) error { return r.checkSideEffects(ctx, s, listed, f) },
				func(ctx context.Context) error { return r.checkDrift(ctx, s, f) })
		}
	}
	if err := errors.Join(f.gather(ctx, checks...), f.problems.Err()); err != nil {
		return err
	}
	// This is saved with the entry that begins the rollback, or not at all.
	r.Journal.Baseline = f.baseline
	return nil
}
