package recovery

import (
	"errors"
	"maps"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/sandbox"
	"splitter/plan"
	"splitter/runbook"
	"splitter/state"
)

func TestLostStateIsFoundInTheBucket(t *testing.T) {
	for _, moment := range []string{"ExecuteChangeSet shop 1", "ExecuteChangeSet shop 2", "ExecuteChangeSet shop-data 2"} {
		t.Run(moment, func(t *testing.T) {
			bothWays(t, func(t *testing.T) *trial {
				tr := planned(t, sandbox.Options{}, tableAndReader)
				if (&killer{at: moment, after: true}).run(tr, apply) == nil {
					t.Fatal("the run was not killed")
				}
				tr.loseState()
				return tr
			})
		})
	}
}

func TestStateLostInARollback(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Orphan))
	if (&killer{at: "ExecuteChangeSet shop 1", after: true}).run(tr, rollback) == nil {
		t.Fatal("the rollback was not killed")
	}
	tr.loseState()
	tr.end(ending{"resume", resume, (*trial).notRestored})
}

func TestMachineThatFellBehindFollowsTheCopy(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	onlyThePlan := maps.Clone(tr.store.files)
	tr.Must(tr.until(apply, runbook.Orphan))
	midRun := tr.store.files

	tr.store.files = onlyThePlan
	tr.Must(tr.until(rollback, runbook.Orphan))
	tr.store.files = midRun
	tr.end(ending{"resume", resume, (*trial).notRestored})
}

func TestSamePlanMadeAgainAfterARollback(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.end(forwards)
	tr.end(backwards)
	tr.Must(tr.makePlan(plan.DefaultLayout()))
	tr.end(forwards)
}

func TestDamagedStateNamesTheWayOut(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Orphan))
	tr.store.files["journal.json"] = tr.store.files["journal.json"][:100]
	err := tr.do(resume)
	if rig.Contains(t, errorText(err), "copy from the bucket"); !errors.Is(err, state.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
