// Package migrate is the split: it proposes a plan, checks, runs, verifies and rolls it back, and
// returns values for the commands to show.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"splitter/internal/session"
	"splitter/runbook"
	"splitter/runbook/execute"
	"splitter/state"
)

// Options adjust a run. No option turns a gate off.
type Options struct {
	// Until is the last phase to run. Empty means all.
	Until runbook.Phase
	// Expect, if set, is the only digest that may run.
	Expect string
	// DryRun stops after preflight, and saves nothing.
	DryRun bool
	// Secrets gives the values of NoEcho parameters. It is asked only for those still needed.
	Secrets func(names []string) (map[string]string, error)
	// Begin, if set, is asked once before the command's first change, with the steps that it will take.
	Begin func(ctx context.Context, p *runbook.Plan, steps []runbook.Step) error
	// Confirm, if set, is asked just before resources lose their owner. An error stops the run.
	Confirm func(ctx context.Context, p *runbook.Plan) error
	// Acknowledge adds to the plan's acknowledgements, for a rollback.
	Acknowledge map[string][]string
}

// Outcome is how a run ended, when it did not fail.
type Outcome struct {
	Plan   *runbook.Plan `json:"-"`
	Digest string        `json:"digest"`
	// Already is set if the run had been finished before, so nothing was done.
	Already bool `json:"already,omitempty"`
	// Pending are the steps that a dry run would take.
	Pending []runbook.Step `json:"pending,omitempty"`
	// Standing is set when the run stopped on purpose, and Verification when it finished.
	Standing     *Standing     `json:"standing,omitempty"`
	Verification *Verification `json:"verification,omitempty"`
}

// run is one command's work on a saved plan, in either direction.
type run struct {
	*session.Session
	*session.Saved
	Options
	executor *execute.Executor
	redactor session.Redactor
	// checked holds the resources whose live state this command has looked at.
	checked map[string]bool
	copied  bool
	// secrets are the NoEcho values that the operator has given.
	secrets map[string]string
	// declarations are those of the current plan, read when first needed.
	declarations func() (*declarations, error)
	told         []string
}

// Apply carries out the saved plan from wherever it stands, so it is also how a run is resumed.
func Apply(ctx context.Context, s *session.Session, o Options) (*Outcome, error) {
	return withRun(ctx, s, "apply", o, func(r *run) (*Outcome, error) {
		switch {
		case r.Journal.Has(runbook.RolledBack):
			// The stacks are as the plan found them, so it can run again, with a journal of its own.
			r.Saved = &session.Saved{Plan: r.Plan, Digest: r.Digest, Journal: &runbook.Journal{Plan: r.Digest}}
			if !o.DryRun {
				if err := s.Archive(ctx); err != nil {
					return nil, err
				}
			}
		case r.Rollback != nil:
			return nil, fmt.Errorf("a rollback of %s is under way\n  Finish it with: %s", s.Source, s.Command("rollback"))
		}
		return r.runAndRecord(ctx, "apply")
	})
}

// Resume continues whichever is under way: the plan, or its rollback.
func Resume(ctx context.Context, s *session.Session, o Options) (*Outcome, error) {
	return withRun(ctx, s, "resume", o, func(r *run) (*Outcome, error) { return r.runAndRecord(ctx, "resume") })
}

func withRun(ctx context.Context, s *session.Session, command string, o Options, work func(*run) (*Outcome, error)) (*Outcome, error) {
	// Taking the lock makes the state folder, which a mistyped name should not.
	if _, err := s.Store.Read(ctx, session.PlanFile); err != nil {
		if _, _, err := s.LoadLatest(ctx); err != nil {
			return nil, err
		}
	}
	var outcome *Outcome
	withLock := s.WithBothLocks
	if o.DryRun {
		withLock = s.WithLock
	}
	err := withLock(ctx, command, func() error {
		saved, fromCopy, err := s.LoadLatest(ctx)
		if err != nil {
			return err
		}
		if o.Expect != "" && o.Expect != saved.Digest {
			return fmt.Errorf("the saved plan has the digest %s, not %s\n"+
				"  Nothing was changed. See what it is with: %s", saved.Digest, o.Expect, s.Command("review"))
		}
		r := &run{Session: s, Saved: saved, Options: o, checked: map[string]bool{}, secrets: map[string]string{}}
		if fromCopy {
			if err := r.adoptCopy(ctx, command); err != nil {
				return err
			}
		}
		outcome, err = work(r)
		return r.redactor.Err(err)
	})
	return outcome, err
}

// makeExecutor readies the executor for the current plan.
func (r *run) makeExecutor() {
	save := func(ctx context.Context, journal *runbook.Journal) error {
		if r.DryRun {
			return nil
		}
		return state.Save(ctx, r.Store, session.JournalFile, runbook.JournalFormat, journal)
	}
	r.executor = &execute.Executor{
		Observer: execute.Observer{Cloud: r.Cloud, Plan: r.Current(), Memory: &execute.Memory{}},
		Recorder: runbook.NewRecorder(r.Journal, r.Caller.ARN+" as "+state.NewHolder("").User, save),
		Secrets:  r.secrets, BeforeWave: r.beforeWave, Events: r.Events,
	}
	r.declarations = sync.OnceValues(func() (*declarations, error) { return readDeclarations(r.Current()) })
	if r.Report != nil {
		r.executor.Report = func(p runbook.Progress) {
			p.Text, p.Event.Reason = r.redactor.Text(p.Text), r.redactor.Text(p.Event.Reason)
			r.Report(p)
		}
	}
}

func (r *run) record(ctx context.Context, kind runbook.EntryKind, detail string) error {
	return r.executor.Recorder.Record(ctx, runbook.Entry{Kind: kind, Rollback: r.Rollback != nil, Detail: r.redactor.Text(detail)})
}

// finalEntry is the entry that ends the journal of a run that went well.
func (r *run) finalEntry() runbook.EntryKind {
	if r.Rollback != nil {
		return runbook.RolledBack
	}
	return runbook.Verified
}

func (r *run) runAndRecord(ctx context.Context, command string) (*Outcome, error) {
	outcome := &Outcome{Plan: r.Current(), Digest: r.Digest, Already: r.Journal.Has(r.finalEntry())}
	if outcome.Already {
		return outcome, r.refuseOtherRun(ctx)
	}
	r.makeExecutor()
	if err := r.record(ctx, runbook.Began, command); err != nil {
		return nil, err
	}
	if err := r.takeSteps(ctx, outcome); err != nil {
		return nil, r.stop(ctx, err)
	}
	return outcome, nil
}

// refuseOtherRun keeps a journal that has ended from being taken for the last word.
func (r *run) refuseOtherRun(ctx context.Context) error {
	if r.ShowsRun(ctx, r.Plan) {
		return fmt.Errorf("plan %s has ended, but the stacks show another run under way\n"+
			"  Go on where that was begun, or here with its --state or --bucket", r.Digest)
	}
	return nil
}

func (r *run) takeSteps(ctx context.Context, outcome *Outcome) error {
	p := r.Current()
	observed, err := r.executor.Observe(ctx, r.Journal, true)
	if err != nil {
		return err
	}
	pending := p.Pending(observed)
	var seen map[string]string
	if r.Journal.Has(runbook.Intent) {
		seen = r.Journal.Baseline.Secrets
	}
	if err := r.askSecrets(pending, seen); err != nil {
		return err
	}
	// A stack that someone else has changed hides how far it had got, so the journal has to say.
	untouched := !slices.ContainsFunc(observed, func(s runbook.ObservedStack) bool {
		if s.Reached > 0 {
			return true
		}
		begun := r.Journal.Has(runbook.Intent) || s.Released
		return s.Foreign != "" && begun
	})
	if untouched && r.Rollback == nil {
		if err := r.preflight(ctx, observed); err != nil {
			return err
		}
	}
	if r.DryRun {
		outcome.Pending = r.upToLastPhase(pending)
		return observed.Foreign()
	}
	if err := r.askToBegin(ctx, pending); err != nil {
		return err
	}
	if observed, err = r.executor.Run(ctx, r.Until); err != nil {
		return err
	}
	if runbook.Verify.After(r.Until) {
		outcome.Standing = findStanding(ctx, r.Session, r.Saved)
		defer r.refreshCopy(ctx)
		return r.record(ctx, runbook.Stopped, "after the "+string(r.Until)+" phase, as asked")
	}
	if err := r.record(ctx, runbook.Finished, ""); err != nil {
		return err
	}
	if outcome.Verification, err = r.compare(ctx, observed); err != nil {
		return err
	}
	if err := r.executor.RetryDiscards(ctx); err != nil {
		return err
	}
	if err := r.record(ctx, r.finalEntry(), ""); err != nil {
		return err
	}
	r.refreshCopy(ctx)
	return nil
}

// askToBegin asks for the operator's consent, unless it has been given or there is nothing to consent to.
func (r *run) askToBegin(ctx context.Context, steps []runbook.Step) error {
	ask := r.Begin
	if steps = r.upToLastPhase(steps); ask == nil || r.DryRun || len(steps) == 0 {
		return nil
	}
	r.Begin = nil
	return ask(ctx, r.Current(), steps)
}

func (r *run) upToLastPhase(steps []runbook.Step) []runbook.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(step runbook.Step) bool { return step.Phase.After(r.Until) })
}

func (r *run) beforeWave(ctx context.Context, observed runbook.Observation, steps []runbook.Step) error {
	if err := r.CheckLock(ctx); err != nil {
		return err
	}
	if err := r.verifyBeforeRecreation(ctx, steps); err != nil {
		return err
	}
	if steps[0].Phase == runbook.Orphan {
		if err := r.checkLive(ctx, observed); err != nil {
			return err
		}
	}
	// While resources have no owner, no check or failed copy may hold up their import.
	if steps[0].Phase.After(runbook.Orphan) {
		if r.Rollback != nil && !r.copied {
			r.refreshCopy(ctx)
		}
		return nil
	}
	if err := r.checkLinkValues(); err != nil {
		return err
	}
	if err := r.copyToBucket(ctx); err != nil {
		return err
	}
	if steps[0].Phase != runbook.Orphan || r.Confirm == nil {
		return nil
	}
	if err := r.Confirm(ctx, r.Current()); err != nil {
		return err
	}
	// The operator may have thought for hours.
	clear(r.checked)
	r.executor.Memory = &execute.Memory{}
	observed, err := r.executor.Observe(ctx, r.Journal, true)
	if err == nil {
		err = r.checkLive(ctx, observed)
	}
	return errors.Join(err, r.CheckLock(ctx))
}
