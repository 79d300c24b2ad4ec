package fleet_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
	"splitter/state"
)

func TestRefusedAndLockedEnvironmentsHarmNoOther(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 3, 1)
	w.expect(0, "4 planned", "plan", "--yes")
	w.Must(w.Region.Edit(name(1), "Vpc", "CidrBlock", cfn.NewString("10.9.0.0/16")))
	w.Snapshot()
	w.Stack = name(2)
	release, err := w.Session().Store.Lock(t.Context(), state.NewHolder("apply"))
	w.Must(err)
	report := w.expect(1, "refused, locked, split, held", "apply", "--yes", "--parallelism", "1")
	rig.Contains(t, report.Environments[0].Problems.Error(), "Vpc has drifted")
	if counts := w.operations(); counts[name(1)]+counts[name(2)]+counts[name(4)] != 3 {
		t.Errorf("stacks that should have been left alone had operations: %v", counts)
	}
	w.Must(w.Harm())
	w.Must(release())
	w.Must(w.Region.Edit(name(1), "Vpc", "CidrBlock", cfn.NewString("10.0.0.0/16")))
	w.Snapshot()
	w.expect(0, "4 split", "apply", "--yes")
	w.importedOnce(4)
}

// until waits for something that another process is about to bring about.
func until(tb testing.TB, happened func() bool) {
	if !testenv.Await(happened) {
		tb.Error("what the test waited for did not happen")
	}
}

func TestAfterAFailureOnlyWhatIsPastOrphanGoesOn(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 4)
	w.expect(0, "4 planned", "plan", "--yes")
	w.Box.FailNext(name(1), sandbox.Update, "", "a hook said no")
	orphaned := func() bool { _, owned := w.Region.Resource(name(2), "Vpc"); return !owned }
	failed := func() bool { return w.HasPrinted(name(1) + ": failed") }
	// The first fails once the second has orphaned, and the second and third go on only after that.
	w.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		switch {
		case call.Action != "ExecuteChangeSet":
		case call.Stack == name(1):
			until(t, orphaned)
		case call.Stack == name(3), call.Stack == name(2)+"-data" && orphaned():
			until(t, failed)
		}
		return sandbox.NoFault
	})
	w.expect(1, "failed, split, paused, held", "apply", "--yes", "--parallelism", "3")
	w.Must(w.Harm())
	w.Box.Intercept(nil)
	w.expect(0, "under way, split, under way, planned", "plan")
	w.expect(0, "4 split", "resume", "--yes")
	w.Must(w.Harm())
}

func TestResumeStartsNoSplitAfterARollback(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 2)
	w.expect(0, "2 planned", "plan", "--yes")
	w.expect(0, "split", "apply", "--yes", "--only", name(1))
	w.expect(0, "paused, planned", "rollback", "--yes", "--until", "retain")
	w.expect(1, "rolled back, held", "resume", "--yes")
	w.Must(w.Harm())
}

// killDuring runs a fleet command, and kills it when a stack is about to execute its import.
func (w world) killDuring(stackName string, args ...string) {
	command := w.command(args...)
	var executions atomic.Int32
	started := make(chan struct{})
	w.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "ExecuteChangeSet" && call.Stack == stackName+"-data" && executions.Add(1) == 2 {
			<-started
			_ = command.Process.Kill()
			return sandbox.DropRequest
		}
		return sandbox.NoFault
	})
	w.Must(command.Start())
	close(started)
	if err := command.Wait(); err == nil || command.ProcessState.Exited() && command.ProcessState.ExitCode() != 1 {
		w.T.Fatalf("the command was not killed: %v", err)
	}
	w.Box.Intercept(nil)
	if w.Must(w.Loss()); w.Harm() == nil {
		w.T.Fatal("the kill left no resource without an owner")
	}
}

func TestKilledThenResumed(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 1, 4)
	w.expect(0, "5 planned", "plan", "--yes")
	w.killDuring(name(3), "apply", "--yes", "--parallelism", "2")
	rig.Contains(t, w.text(0, "status"), "have no owner")
	w.expect(0, "5 split", "resume", "--yes")
	w.expect(0, "5 verified", "verify")
	w.importedOnce(5)
}

// shared gives the flags for state in S3.
func (w world) shared(args ...string) []string {
	bucket, err := w.Client.Bucket(w.T.Context())
	w.Must(err)
	return append(args, "--state", "s3://"+bucket+"/state")
}

func TestLocksInS3OutliveAKillUntilUnlocked(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 1)
	w.expect(0, "planned", w.shared("plan", "--yes")...)
	w.killDuring(name(1), w.shared("apply", "--yes")...)
	w.expect(1, "locked", w.shared("resume", "--yes")...)
	rig.Contains(t, w.text(1, w.shared("unlock")...), "shop-01 is locked by", "Add --yes")
	w.expect(0, "unlocked", w.shared("unlock", "--yes")...)
	w.expect(0, "split", w.shared("resume", "--yes")...)
	w.importedOnce(1)
}

// inShards runs a command as two shards at once.
func (w world) inShards(args ...string) (results [2]rig.Result) {
	var group sync.WaitGroup
	for i, shard := range []string{"1/2", "2/2"} {
		command := w.command(append(w.shared(args...), "--shard", shard)...)
		group.Go(func() { results[i] = w.Run(command) })
	}
	group.Wait()
	return results
}

func TestTwoShardsSplitEachEnvironmentOnceAndKeepTheOrder(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 1, 4)
	w.expect(0, "5 planned", w.shared("plan", "--yes")...)
	deploys := len(w.Region.Operations())
	for i, result := range w.inShards("apply", "--yes") {
		rig.Contains(t, result.Stdout, []string{"3 environments: 3 split", "2 environments: 2 split"}[i])
	}
	w.importedOnce(5)
	laterBegan := false
	for _, operation := range w.Region.Operations()[deploys:] {
		first := strings.HasPrefix(operation.Stack, name(1))
		if laterBegan = laterBegan || !first; first && laterBegan {
			t.Errorf("the second group began before %s had finished", operation.Stack)
		}
	}
}

func TestAFailureInOneShardHoldsTheOther(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 1, 1)
	w.expect(0, "2 planned", w.shared("plan", "--yes")...)
	w.Box.FailNext(name(1), sandbox.Update, "", "a hook said no")
	// The failure comes after the second shard has first looked.
	w.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "ExecuteChangeSet" {
			until(t, func() bool { return w.HasPrinted(name(2) + ": waiting, for " + name(1)) })
		}
		return sandbox.NoFault
	})
	results := w.inShards("apply", "--yes", "--wait", "1m")
	rig.Contains(t, results[0].Stdout, "a hook said no", "1 failed")
	rig.Contains(t, results[1].Stdout, "in another process", "1 held")
}
