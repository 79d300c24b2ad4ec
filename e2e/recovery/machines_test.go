package recovery

import (
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

const tableAndBucket = tableAndReader + "  Files: {Type: AWS::S3::Bucket}\n"

func (tr *trial) planWith(layoutText string) {
	tr.T.Helper()
	layout, err := plan.ParseLayout("splitter.yaml", layoutText)
	tr.Must(err)
	tr.Must(tr.makePlan(layout))
}

func (tr *trial) status() string {
	tr.T.Helper()
	standing, err := migrate.Status(tr.T.Context(), tr.session())
	tr.Must(err)
	var text strings.Builder
	ui.Standing(&text, standing)
	return text.String()
}

// overtaken is a machine whose split has finished, while another's later move has orphaned the bucket.
func overtaken(t *testing.T) *trial {
	tr := planned(t, sandbox.Options{}, tableAndBucket)
	tr.end(forwards)
	first := maps.Clone(tr.store.files)
	tr.loseState()
	tr.startHere()
	tr.planWith("resources: {edge: [Files]}")
	tr.Must(tr.until(apply, runbook.Orphan))
	tr.store.files = first
	return tr
}

func TestAFinishedPlanGivesWayToAnotherMachinesRun(t *testing.T) {
	bothWays(t, func(t *testing.T) *trial {
		tr := overtaken(t)
		rig.Contains(t, tr.status(), "under way", "In no stack", "Files")
		rig.Contains(t, errorText(tr.do(apply)), "another machine has begun plan "+tr.plan.Digest())
		return tr
	})
}

func TestAnotherRunIsSeenOnTheStacksWhereTheBucketDoesNotHaveIt(t *testing.T) {
	tr := overtaken(t)
	tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Service == "s3" {
			return sandbox.AccessDenied
		}
		return sandbox.NoFault
	})
	if status := tr.status(); strings.Contains(status, "Every resource has an owner") || !strings.Contains(status, "run under way") {
		t.Errorf("the status is:\n%s", status)
	}
	rig.Contains(t, errorText(tr.do(resume)), "another run under way")
}

func TestAPlanThatWasNeverBegunGivesWayOnlyToARunThatIsUnderWay(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndBucket)
	waiting, own := maps.Clone(tr.store.files), tr.plan.Digest()
	tr.planWith("resources: {app: [Files]}")
	tr.Must(tr.until(apply, runbook.Orphan))
	running := tr.store.files
	tr.store.files = maps.Clone(waiting)
	rig.Contains(t, tr.status(), tr.plan.Digest(), "In no stack")
	tr.store.files = running
	tr.end(backwards)
	tr.store.files = waiting
	rig.Contains(t, tr.status(), own, "planned")
}

func TestARunThatAnotherMachineFinishedIsNoLongerUnderWay(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndBucket)
	tr.Must(tr.until(apply, runbook.Orphan))
	halfway := maps.Clone(tr.store.files)
	tr.loseState()
	tr.end(forwards)
	tr.store.files = halfway
	tr.planWith("resources: {edge: [Files]}")
	tr.end(forwards)
}

func TestAStackThatSomeoneDeletedHasNotTakenItsSteps(t *testing.T) {
	const emptiesData = "layers: [network, {name: storage, holds: data}, app, edge]"
	prepare := func(t *testing.T) (*trial, func()) {
		tr := planned(t, sandbox.Options{}, tableAndBucket)
		tr.end(forwards)
		tr.planWith(emptiesData)
		return tr, func() {
			everything := stackop.DeleteOptions{MayHold: func(stack.Resource) bool { return true }, LiftProtection: true}
			tr.Must(stackop.Delete(t.Context(), tr.session().Cloud, "shop-data", everything))
		}
	}
	t.Run("before the run", func(t *testing.T) {
		tr, deleteData := prepare(t)
		deleteData()
		operations := len(tr.Region.Operations())
		rig.Contains(t, errorText(tr.do(apply)), "the stack shop-data has been deleted")
		rig.Contains(t, tr.status(), "planned", "Plan again")
		if tr.Must(tr.do(rollback)); len(tr.Region.Operations()) > operations {
			t.Error("a stack was changed")
		}
	})
	t.Run("after the run's first call", func(t *testing.T) {
		tr, deleteData := prepare(t)
		if (&killer{at: "CreateChangeSet shop-data 2"}).run(tr, apply) == nil {
			t.Fatal("the run was not killed")
		}
		deleteData()
		rig.Contains(t, errorText(tr.do(resume)), "the stack shop-data has been deleted")
		// What was in that stack is gone, which verify says. The run has ended all the same.
		_ = tr.do(rollback)
		tr.Must(tr.session().RefuseUnderWay(t.Context()))
	})
}

func TestRollbackRefusesToStrandAStackThatADeployMade(t *testing.T) {
	t.Parallel()
	r := rig.New(t, sandbox.Options{}).Deploy(tableAndReader, nil)
	r.Split()
	r.Write("v1.yaml", tableAndReader)
	r.Write("v2.yaml", tableAndReader+"  Blocked: {Type: AWS::WAFv2::IPSet, Properties: {Scope: REGIONAL, Addresses: []}}\n")
	r.Write("splitter.yaml", "resources: {data: [Table], edge: [Blocked]}")
	r.Splitter(0, "deploy", "--stack", "shop", "--template", "v2.yaml", "--yes")
	operations := len(r.Region.Operations())
	rig.Contains(t, errorText(r.RollBack(migrate.Options{})), "a deploy has made shop-edge since the split")
	if len(r.Region.Operations()) > operations {
		t.Error("a stack was changed")
	}
	r.Splitter(0, "deploy", "--stack", "shop", "--template", "v1.yaml", "--yes")
	r.Must(r.RollBack(migrate.Options{}))
	if stacks := r.Region.Stacks(); len(stacks) != 1 {
		t.Errorf("%d stacks are left", len(stacks))
	}
}

func TestTheLockNeedsNoPermissionToDelete(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "DeleteObject" {
			return sandbox.AccessDenied
		}
		return sandbox.NoFault
	})
	tr.Must(tr.until(apply, runbook.Orphan))
	tr.store.files = map[string][]byte{}
	tr.end(forwards)
}

func TestALockWhoseReplyWasLostBeforeADenialIsTakenOver(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Retain))
	var isWritten atomic.Bool
	tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if isWritten.Load() {
			return sandbox.AccessDenied
		} else if call.Action == "PutObject" {
			isWritten.Store(true)
			return sandbox.DropReply
		}
		return sandbox.NoFault
	})
	tr.Must(tr.session().WithBothLocks(t.Context(), "resume", func() error { return nil }))
	tr.Box.Intercept(nil)
	tr.end(forwards)
}

func TestADeployTakesTheBucketsLockWhereItMay(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.end(forwards)
	other := tr.session()
	other.Store = &memory{files: map[string][]byte{}}
	deploy := func() error { return other.WhileIdle(t.Context(), "deploy", func() error { return nil }) }
	tr.Must(tr.session().WithBothLocks(t.Context(), "rollback", func() error {
		rig.Contains(t, errorText(deploy()), "locked by", "rollback")
		return nil
	}))
	tr.Must(other.WhileIdle(t.Context(), "deploy", func() error {
		holder, err := tr.session().Holder(t.Context())
		if holder == nil || holder.Until.IsZero() {
			t.Errorf("the holder is %+v", holder)
		}
		return err
	}))
	tr.Box.Intercept(func(sandbox.Call) sandbox.Fault { return sandbox.AccessDenied })
	tr.Must(deploy())
}
