package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/plan"
	"splitter/runbook"
)

// Command is one of the single-stack commands that carry out a saved plan.
type Command string

// The commands.
const (
	Apply    Command = "apply"
	Resume   Command = "resume"
	RollBack Command = "rollback"
)

// Options adjust a run.
type Options struct {
	Until  runbook.Phase
	DryRun bool
	// Layout, if set, is what a plan that has not begun must agree with.
	Layout *plan.Layout
	// Confirm, if set, is asked once, before anything changes, with the environments that are to.
	Confirm func(names []string) error
}

// running is one call of Run.
type running struct {
	rollout
	Options
	command Command
}

// Run takes every selected environment through a command, group by group; a rollback starts with the
// last. One that is refused holds back only later groups. After a failure nothing new starts, those
// that are running pause before their orphan phase, and those past it are carried through.
func (f *Fleet) Run(ctx context.Context, command Command, o Options) (*Report, error) {
	r := &running{Options: o, command: command}
	r.Fleet, r.work, r.gated, r.continueCommand = f, r.carryOut, command != RollBack && !o.DryRun, "splitter fleet "+string(command)
	all := f.members()
	concerned := all.where(isOurs)
	if command != RollBack {
		concerned = f.withRelated(all)
	}
	f.connect(ctx, concerned)
	concerned.shareAccountCounts()
	f.each(ctx, concerned, func(m *member) error { return r.checkState(ctx, m) })
	findings, groups := &Report{}, all.groups()
	if command == RollBack {
		slices.Reverse(groups)
	} else if len(all.where(isPending)) > 0 {
		r.checkWholeRun(ctx, concerned, findings)
	}
	mayStart := func(m *member) bool { return m.mayHaveUnowned || r.halt.Load() == nil }
	pending := all.where(isPending).where(mayStart)
	if len(pending) > 0 && o.Confirm != nil && !o.DryRun {
		if err := o.Confirm(pending.names()); err != nil {
			return nil, err
		}
	}
	r.run(ctx, groups)
	findings.Environments = all.report().Environments
	return findings, nil
}

// withRelated gives this process's members, and the others whose state bears on them.
func (f *Fleet) withRelated(all members) members {
	var concerned members
	later := false
	for _, group := range slices.Backward(all.groups()) {
		here := slices.ContainsFunc(group, isOurs)
		// We wait for a group that comes before one of ours, and a failure beside ours stops us.
		wholeGroup := later || (here && f.hasPeers())
		concerned = append(group.where(func(m *member) bool { return m.selected || wholeGroup }), concerned...)
		later = later || here
	}
	return concerned
}

// checkState reads a member's state, and gives one that has nothing to do its result at once.
func (r *running) checkState(ctx context.Context, m *member) error {
	saved, err := m.loadStage(ctx)
	if err == nil && saved == nil {
		err = m.discover(ctx)
	}
	switch {
	case err != nil:
		return err
	case r.command == RollBack && saved == nil && m.stage == migrate.Split:
		return errors.New("it is split, but the state holds no plan to undo\nName the state that the split used, with --state")
	case r.command == RollBack && saved == nil:
		m.result.State, m.result.Detail = Unplanned, "nothing to undo"
	case r.command == RollBack && m.stage == migrate.RolledBack, r.command != RollBack && m.stage == migrate.Split:
		m.result.State, m.result.Detail, m.finished = State(m.stage), "already", true
	case saved == nil:
		return fmt.Errorf("%w\nRun: splitter fleet plan", session.ErrNoPlan)
	case r.command == Resume && m.stage == migrate.RolledBack:
		m.result.State, m.result.Detail = State(m.stage), "already"
	case r.command != RollBack && m.stage.IsUnsplit():
		return r.checkLayout(saved.Plan)
	}
	return nil
}

// checkLayout refuses a plan left from an earlier layout, as when a later fleet plan was blocked.
func (r *running) checkLayout(p *runbook.Plan) error {
	if r.Layout == nil {
		return nil
	}
	var outlines []cfn.Resource
	for _, resource := range p.Resources {
		outlines = append(outlines, plan.Outline(resource.ID, resource.Type, resource.Path))
	}
	named := r.Layout.Named(p.Source, outlines)
	for _, resource := range p.Resources {
		if layer := named[resource.ID]; layer != "" && layer != resource.Layer && !r.Layout.IsFurther(resource.Layer) {
			return fmt.Errorf("the saved plan puts %s in %s, and the layout in %s\n"+
				"Run: splitter fleet plan", resource.ID, resource.Layer, layer)
		}
	}
	return nil
}

// checkWholeRun looks for what should keep the whole run from starting anything.
func (r *running) checkWholeRun(ctx context.Context, concerned members, findings *Report) {
	undone := concerned.where(func(m *member) bool {
		undoing := m.stage == migrate.RollingBack || m.stage == migrate.RolledBack
		return m.selected && undoing
	})
	if r.command == Resume && len(undone) > 0 {
		r.stop("a rollback was made or begun in " + phrase.ShortList(undone.names()))
		r.continueCommand = "splitter fleet rollback to go on undoing, or splitter fleet apply to split"
		for _, m := range undone {
			// A rollback that has begun goes on, though nothing else starts.
			m.mayHaveUnowned = m.stage == migrate.RollingBack
		}
		return
	}
	r.checkQuotas(ctx, concerned.where(hasNoProblem), findings)
	if len(findings.Blockers) > 0 {
		r.stop("the whole run is blocked")
	}
	r.peers = r.followPeers(ctx, concerned.where(func(m *member) bool { return !m.ours }), readJournal)
	r.peers.watching = r.peers.watching && r.Until == "" && !r.DryRun
}

func readJournal(ctx context.Context, m *member) (peerStatus, error) {
	journal, err := m.session.ReadJournal(ctx)
	if err != nil || len(journal.Entries) == 0 {
		return peerStatus{}, err
	}
	last := journal.Entries[len(journal.Entries)-1]
	return peerStatus{
		version: fmt.Sprint(len(journal.Entries), last.Time.UnixNano()), stopped: last.Kind == runbook.Stopped,
		finished: journal.Has(runbook.Verified) && !journal.Has(runbook.Undoing), changed: journal.Has(runbook.Intent),
	}, nil
}

// pausedError is why a run was not let into its orphan phase.
type pausedError struct{ why string }

func (e pausedError) Error() string { return "paused before the orphan phase, because " + e.why }
func (e pausedError) Unwrap() error { return migrate.ErrDeclined }

func (r *running) carryOut(ctx context.Context, m *member) error {
	// The digest holds the run to the plan that was counted and confirmed.
	options := migrate.Options{Until: r.Until, DryRun: r.DryRun, Expect: m.result.Digest, Secrets: m.values}
	if r.Layout != nil {
		options.Acknowledge = r.Layout.Acknowledge
	}
	options.Confirm = func(ctx context.Context, _ *runbook.Plan) error {
		if why := r.halted(ctx); why != "" && !m.mayHaveUnowned {
			return pausedError{why}
		}
		m.mayHaveUnowned = true
		return nil
	}
	var stepped atomic.Bool
	show := m.session.Report
	m.session.Report = func(p runbook.Progress) {
		if show(p); p.Kind == runbook.StepStarted {
			stepped.Store(true)
		}
	}
	outcome, err := map[Command]func(context.Context, *session.Session, migrate.Options) (*migrate.Outcome, error){
		Apply: migrate.Apply, Resume: migrate.Resume, RollBack: migrate.RollBack,
	}[r.command](ctx, m.session, options)
	if err == nil {
		r.conclude(m, outcome)
		return nil
	}
	stopped, isStopped := errors.AsType[*migrate.StoppedError](err)
	if isStopped {
		m.result.Standing = withoutJournal(stopped.Standing)
	}
	stoppedMidRun := isStopped && m.isBusy() && !r.DryRun
	switch untouched := !stepped.Load() && !stoppedMidRun; {
	case untouched:
		return err
	case errors.Is(err, context.Canceled), errors.Is(err, migrate.ErrDeclined):
		m.result.fail(Paused, err)
	default:
		m.result.fail(Failed, err)
	}
	return nil
}

func (r *running) conclude(m *member, outcome *migrate.Outcome) {
	m.result.State, m.result.Verification = State(migrate.Split), outcome.Verification
	if r.command == RollBack || m.stage == migrate.RollingBack {
		m.result.State = State(migrate.RolledBack)
	}
	switch {
	case outcome.Already && r.command == RollBack && m.stage == migrate.Planned:
		m.result.State, m.result.Detail = State(m.stage), "nothing to undo"
	case outcome.Already:
		m.result.Detail = "already"
	case r.DryRun:
		m.result.State, m.result.Detail = Ready, fmt.Sprintf("steps to take: %d", len(outcome.Pending))
	case outcome.Standing != nil:
		m.result.Standing = withoutJournal(outcome.Standing)
		m.result.State, m.result.Detail = Paused, "after the "+string(r.Until)+" phase, as asked"
	default:
		m.result.Detail = describeVerification(outcome.Verification)
	}
	m.finished = m.result.State == State(migrate.Split)
}

// withoutJournal leaves out the journal, which status gives for one stack.
func withoutJournal(standing *migrate.Standing) *migrate.Standing {
	standing.Entries = nil
	return standing
}
