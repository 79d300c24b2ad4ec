package recovery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"splitter/awsclient"
	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

func TestMain(m *testing.M) {
	// Thousands of short runs make much garbage and keep little.
	debug.SetGCPercent(1600)
	debug.SetMemoryLimit(768 << 20)
	os.Exit(m.Run())
}

// command is Apply, Resume or RollBack.
type command func(context.Context, *session.Session, migrate.Options) (*migrate.Outcome, error)

var (
	apply    command = migrate.Apply
	resume   command = migrate.Resume
	rollback command = migrate.RollBack
)

// trial is a deployed stack with a saved plan. Its checks go by the sandbox's own record.
type trial struct {
	*rig.Rig
	store    *memory
	plan     *runbook.Plan
	original map[string]sandbox.Stack
	stored   map[string]string
	// policies, if set, are what roles, queues and topics must hold at the end, and have held all along.
	policies map[string]*cfn.Node
	// killedOnlyAfter halves the cases of interruptEverywhere.
	killedOnlyAfter bool
	// setup counts the operations that were there before the run.
	setup int
	// transport, if set, stands between sessions and the sandbox.
	transport http.RoundTripper
}

func deploy(tb testing.TB, options sandbox.Options, template string, parameters map[string]string) *trial {
	tb.Helper()
	box := sandbox.New(options)
	r := &rig.Rig{T: tb, Box: box, Region: box.Default(), Stack: "shop"}
	r.Deploy(template, parameters)
	tr := &trial{Rig: r, store: &memory{files: map[string][]byte{}}}
	tr.startHere()
	return tr
}

// startHere makes the account as it is now what a rollback must return to.
func (tr *trial) startHere() {
	tr.original, tr.stored, tr.setup = tr.Region.Stacks(), tr.Region.Parameters(), len(tr.Region.Operations())
}

func planned(tb testing.TB, options sandbox.Options, template string) *trial {
	tb.Helper()
	tr := deploy(tb, options, template, nil)
	tr.Must(tr.makePlan(plan.DefaultLayout()))
	return tr
}

func small(tb testing.TB) *trial { return planned(tb, sandbox.Options{}, fixture.Small()) }

// session stands for a new process: its client has learned nothing.
func (tr *trial) session() *session.Session {
	transport := tr.transport
	if transport == nil {
		transport = tr.Box.Transport()
	}
	client := awsclient.NewAt("http://127.0.0.1", fixture.Region, transport, awsclient.Options{Poll: 20 * time.Microsecond})
	caller := stack.Caller{Account: fixture.Account, Region: fixture.Region, Partition: "aws", ARN: "tester"}
	return &session.Session{Cloud: client, Store: tr.store, Caller: caller, Source: tr.Stack}
}

func (tr *trial) makePlan(layout *plan.Layout) error {
	ctx, session := tr.T.Context(), tr.session()
	survey, err := migrate.TakeSurvey(ctx, session, layout, migrate.Given{})
	if err != nil {
		return err
	}
	proposal, err := migrate.Propose(ctx, session, survey, layout)
	if tr.plan = proposal.Plan; err != nil || len(tr.plan.Steps) == 0 {
		return err
	}
	return session.Save(ctx, tr.plan)
}

func (tr *trial) until(run command, phase runbook.Phase) error {
	_, err := run(tr.T.Context(), tr.session(), migrate.Options{Until: phase})
	return err
}

func (tr *trial) do(run command) error { return tr.until(run, "") }

// loseState leaves nothing to show that a killed command is dead, so its lock has to be broken.
func (tr *trial) loseState() {
	tr.store.files = map[string][]byte{}
	tr.Must(tr.session().BreakLocks(tr.T.Context()))
}

// fails requires that a command stops with all of the phrases, and gives a true account.
func (tr *trial) fails(run command, phrases ...string) *migrate.Standing {
	tr.T.Helper()
	err := tr.do(run)
	stopped, ok := errors.AsType[*migrate.StoppedError](err)
	if !ok {
		tr.T.Fatalf("the command gave %v, want a stopped run", err)
	}
	rig.Contains(tr.T, err.Error()+"\n"+strings.Join(stopped.Standing.Next, "\n"), phrases...)
	tr.Must(tr.untruth(stopped.Standing))
	return stopped.Standing
}

// untruth holds what a standing says has no owner against what has none. A standing that AWS could not
// be asked for, or was taken in mid-operation, may name more.
func (tr *trial) untruth(standing *migrate.Standing) error {
	said := map[string]bool{}
	for _, r := range standing.Unowned {
		said[r.ID] = true
	}
	exact := standing.Unseen == "" &&
		!slices.ContainsFunc(standing.Stacks, func(s migrate.StackStanding) bool { return s.Status.InFlight() })
	owners := map[uint64]string{}
	for _, r := range tr.Region.Resources() {
		owners[r.Serial] = r.Owner
	}
	for _, r := range tr.Before {
		unowned := owners[r.Serial] == "" && !slices.Contains(standing.Replaced, r.LogicalID)
		if unowned && !said[r.LogicalID] || exact && !unowned && said[r.LogicalID] {
			return fmt.Errorf("%s is owned by %q, but the standing lists it as unowned: %t",
				r.LogicalID, owners[r.Serial], said[r.LogicalID])
		}
	}
	return nil
}

// succeeded lists the run's operations that took effect.
func (tr *trial) succeeded() []sandbox.Operation {
	return slices.DeleteFunc(tr.Region.Operations()[tr.setup:], func(op sandbox.Operation) bool {
		return !op.Status.Succeeded() || !slices.Contains(tr.plan.StackNames(), op.Stack)
	})
}

// repeats finds a change that was made more often than the plan and its rollback have it.
func (tr *trial) repeats() error {
	saved, err := session.Load(tr.T.Context(), tr.store)
	if err != nil {
		return err
	}
	type change struct{ stack, template string }
	intended, made := map[change]int{}, map[change]int{}
	for _, p := range []*runbook.Plan{saved.Plan, saved.Rollback} {
		for i := 0; p != nil && i < len(p.Steps); i++ {
			if step := p.Steps[i]; step.Advances() {
				intended[change{step.Stack, p.Templates[step.After.Template]}]++
			}
		}
	}
	for _, op := range tr.succeeded() {
		// An import into a transformed stack sends a template that is made on the spot (F66).
		c := change{op.Stack, op.Template}
		if made[c]++; made[c] > max(1, intended[c]) {
			return fmt.Errorf("%s of %s was done %d times with one template", op.Kind, op.Stack, made[c])
		}
	}
	return nil
}

// litter finds change sets that were left, and resources that are unowned or should not exist.
func (tr *trial) litter() error {
	for name, s := range tr.Region.Stacks() {
		if len(s.ChangeSets) > 0 && slices.Contains(tr.plan.StackNames(), name) {
			return fmt.Errorf("%s still has the change sets %v", name, s.ChangeSets)
		}
	}
	copies := map[string]int{}
	for _, r := range tr.plan.Resources {
		if r.Recreate != "" {
			copies[r.ID] = 0
		}
	}
	for _, r := range tr.Region.Resources() {
		if _, recreated := copies[r.LogicalID]; recreated && !r.Deleted && r.Owner != "" && r.Type != plan.MarkerType {
			copies[r.LogicalID]++
			continue
		}
		known := slices.ContainsFunc(tr.Before, func(was sandbox.Resource) bool { return was.Serial == r.Serial })
		if !r.Deleted && !known && (r.Owner == "" || !plan.IsLink(r.LogicalID) && r.Type != plan.MarkerType) {
			return fmt.Errorf("%s (%s) was made and left in %q", r.LogicalID, r.Type, r.Owner)
		}
	}
	for id, n := range copies {
		if n != 1 {
			return fmt.Errorf("there are %d copies of %s", n, id)
		}
	}
	return nil
}

func (tr *trial) stage(want migrate.Stage) error {
	saved, err := session.Load(tr.T.Context(), tr.store)
	if err == nil && migrate.StageOf(saved) != want && (want != migrate.RolledBack || migrate.StageOf(saved) != migrate.Planned) {
		return fmt.Errorf("the run is %s, want %s", migrate.StageOf(saved), want)
	}
	return err
}

// notSplit says how the account differs from a verified split.
func (tr *trial) notSplit() error {
	faults := []error{tr.Harm(), tr.litter(), tr.stage(migrate.Split)}
	stacks := tr.Region.Stacks()
	for _, want := range tr.plan.To.Stacks {
		if is := stacks[want.Name]; is.Template != tr.plan.Templates[want.State.Template] || is.Settings.TerminationProtection != want.Settings.TerminationProtection {
			faults = append(faults, fmt.Errorf("%s does not have its final template and protection", want.Name))
		}
	}
	return errors.Join(faults...)
}

// notRestored says how the account differs from how the plan found it.
func (tr *trial) notRestored() error {
	faults := []error{tr.Harm(), tr.litter(), tr.stage(migrate.RolledBack)}
	stacks := tr.Region.Stacks()
	for name, was := range tr.original {
		if is := stacks[name]; is.Template != was.Template || !maps.Equal(is.Parameters, was.Parameters) ||
			!maps.Equal(is.Outputs, was.Outputs) || len(is.Resources) != len(was.Resources) ||
			is.Settings.Policy != was.Settings.Policy || is.Settings.TerminationProtection != was.Settings.TerminationProtection {
			faults = append(faults, fmt.Errorf("%s does not have its original template, parameters, outputs, resources and settings", name))
		}
	}
	if len(stacks) != len(tr.original) {
		faults = append(faults, fmt.Errorf("the stacks are now %v", slices.Sorted(maps.Keys(stacks))))
	}
	if stored := tr.Region.Parameters(); !maps.Equal(stored, tr.stored) {
		faults = append(faults, fmt.Errorf("the parameters %v are left", stored))
	}
	return errors.Join(faults...)
}

// ending is one of the two ways out of a stopped run.
type ending struct {
	name   string
	run    command
	faults func(*trial) error
}

var (
	forwards  = ending{"resume", resume, (*trial).notSplit}
	backwards = ending{"rollback", rollback, (*trial).notRestored}
)

func (tr *trial) end(e ending) {
	tr.T.Helper()
	tr.Must(tr.do(e.run))
	tr.Must(e.faults(tr))
	if tr.policies != nil {
		tr.Must(errors.Join(tr.Lapses(), tr.PoliciesDiffer(tr.policies)))
	}
}

// bothWays stops a run twice, to resume it once and to roll it back once.
func bothWays(t *testing.T, stop func(t *testing.T) *trial) {
	t.Helper()
	for _, e := range []ending{forwards, backwards} {
		t.Run(e.name, func(t *testing.T) { stop(t).end(e) })
	}
}
