package recovery

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

func TestFailedOperation(t *testing.T) {
	for name, c := range map[string]struct {
		after   runbook.Phase
		stack   string
		kind    sandbox.Kind
		unowned bool
	}{
		"retain": {runbook.Preflight, "shop", sandbox.Update, false},
		"create": {runbook.Preflight, "shop-data", sandbox.Create, false},
		"orphan": {runbook.Retain, "shop", sandbox.Update, false},
		"import": {runbook.Orphan, "shop-data", sandbox.Import, true},
		"settle": {runbook.Orphan, "shop-data", sandbox.Update, false},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T) *trial {
				tr := planned(t, sandbox.Options{}, tableAndReader)
				tr.Must(tr.until(apply, c.after))
				tr.Box.FailNext(c.stack, c.kind, "Table", plannedFailure)
				standing := tr.fails(resume, plannedFailure, "splitter resume --stack shop", "splitter rollback --stack shop")
				if len(standing.Unowned) > 0 != c.unowned {
					t.Errorf("unowned: %v", standing.Unowned)
				}
				return tr
			})
		})
	}
}

func TestRollbackRetriesAStackThatWouldNotBeDeleted(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Retain))
	tr.Box.FailNext("shop-data", sandbox.Delete, plan.LinkPrefix+tr.plan.To.Links[0].Key(), plannedFailure)
	tr.fails(rollback, plannedFailure)
	tr.end(backwards)
}

func TestStackThatCannotRollBackAnImport_F23(t *testing.T) {
	tr := planned(t, sandbox.Options{Unknowns: sandbox.Unknowns{ImportRollbackFails: true}}, tableAndReader)
	tr.Box.FailNext("shop-data", sandbox.Import, "Table", plannedFailure)
	tr.fails(apply, plannedFailure, "IMPORT_ROLLBACK_FAILED", "AWS Support")
	tr.fails(resume, "IMPORT_ROLLBACK_FAILED")
	tr.fails(rollback, "IMPORT_ROLLBACK_FAILED")
	tr.Must(tr.Loss())
}

func TestPause(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"expired credentials": sandbox.ExpiredToken, "Ctrl-C": sandbox.NoFault} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T) *trial {
				tr := planned(t, sandbox.Options{}, tableAndReader)
				tr.Must(tr.until(apply, runbook.Retain))
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var orphaned atomic.Bool
				tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
					if !orphaned.Load() {
						orphaned.Store(call.Action == "ExecuteChangeSet")
						return sandbox.NoFault
					} else if fault == sandbox.NoFault {
						cancel()
					}
					return fault
				})
				_, err := migrate.Resume(ctx, tr.session(), migrate.Options{})
				tr.Box.Intercept(nil)
				stopped, ok := errors.AsType[*migrate.StoppedError](err)
				if !ok || !stopped.Paused || len(stopped.Standing.Unowned) != 1 {
					t.Fatalf("got %v, want a pause with the table unowned", err)
				}
				rig.Contains(t, strings.Join(stopped.Standing.Next, "\n"), "splitter resume --stack shop")
				return tr
			})
		})
	}
}

// survivesUnknown requires that a split and its rollback each complete, or stop with a true account.
func survivesUnknown(t *testing.T, template string, unknown sandbox.Unknown, endings ...ending) {
	t.Helper()
	var options sandbox.Options
	if err := options.Unknowns.Set(unknown.Name); err != nil {
		t.Fatal(err)
	}
	tr := planned(t, options, template)
	if unknown.Fact == "F23" {
		// These show only when an import fails.
		tr.Box.FailNext("shop-data", sandbox.Import, "", plannedFailure)
	}
	for _, e := range endings {
		err := tr.do(e.run)
		stopped, ok := errors.AsType[*migrate.StoppedError](err)
		if err == nil {
			tr.Must(e.faults(tr))
			t.Logf("%s completed", e.name)
			continue
		} else if !ok {
			t.Fatal(err)
		}
		t.Logf("%s stopped: %.300v", e.name, err)
		tr.Must(tr.untruth(stopped.Standing))
		if loss := tr.Loss(); loss != nil {
			// Only AWS's breaking an assumption can do harm, and then the run must name what was harmed.
			for line := range strings.Lines(loss.Error()) {
				id, _, _ := strings.Cut(line, " ")
				rig.Contains(t, err.Error()+strings.Join(stopped.Standing.Replaced, " "), id)
			}
			return
		}
		if len(stopped.Standing.Replaced) > 0 {
			return
		}
	}
}

func TestARollbackGoesOnAfterAProtectedStackFailedToDelete(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.end(forwards)
	tr.Box.FailNext("shop-data", sandbox.Delete, plan.LinkPrefix+tr.plan.To.Links[0].Key(), plannedFailure)
	tr.fails(rollback, plannedFailure)
	tr.end(backwards)
}

func TestEachUnknown(t *testing.T) {
	for _, unknown := range sandbox.ListUnknowns() {
		t.Run(unknown.Name, func(t *testing.T) { survivesUnknown(t, fixture.Small(), unknown, forwards, backwards) })
	}
}

func TestLiftedStackPolicyComesBack(t *testing.T) {
	const policy = `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"},` +
		`{"Effect":"Deny","Action":"Update:*","Principal":"*","Resource":"LogicalResourceId/Table"}]}`
	bothWays(t, func(t *testing.T) *trial {
		tr := deploy(t, sandbox.Options{}, tableAndReader, nil)
		tr.Must(tr.session().Cloud.SetStackPolicy(t.Context(), "shop", policy))
		tr.startHere()
		layout := plan.DefaultLayout()
		layout.LiftStackPolicy = true
		tr.Must(tr.makePlan(layout))
		if k := (&killer{at: "SetStackPolicy shop 1", after: true}); k.run(tr, apply) == nil ||
			tr.Region.Stacks()["shop"].Settings.Policy == policy {
			t.Fatal("the run was not killed with the policy lifted")
		}
		return tr
	})
}

func TestPlanNeverOverwritesARunUnderWay(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Orphan))
	rig.Contains(t, errorText(tr.session().Save(t.Context(), tr.plan)), "under way")
	tr.loseState()
	rig.Contains(t, errorText(tr.makePlan(plan.DefaultLayout())), "under way")
	tr.end(forwards)
}

func errorText(err error) string {
	if err == nil {
		return "no error"
	}
	return err.Error()
}

func TestFinishedRunsDoNothing(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	for _, e := range []ending{forwards, backwards, {"apply", apply, (*trial).notSplit}, backwards} {
		tr.end(e)
		operations := len(tr.Region.Operations())
		outcome, err := e.run(t.Context(), tr.session(), migrate.Options{})
		if tr.Must(err); !outcome.Already || len(tr.Region.Operations()) != operations {
			t.Errorf("a second %s did something", e.name)
		}
	}
}

func TestExpectRunsOnlyThatPlan(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	_, err := migrate.Apply(t.Context(), tr.session(), migrate.Options{Expect: "0123"})
	if rig.Contains(t, errorText(err), tr.plan.Digest(), "Nothing was changed"); len(tr.succeeded()) > 0 {
		t.Fatal("the wrong plan ran")
	}
	_, err = migrate.Apply(t.Context(), tr.session(), migrate.Options{Expect: tr.plan.Digest()})
	tr.Must(errors.Join(err, tr.notSplit()))
	standing, err := migrate.Status(t.Context(), tr.session())
	tr.Must(err)
	for _, entry := range standing.Entries {
		if !strings.HasPrefix(entry.Who, "tester as ") || entry.Time.IsZero() {
			t.Errorf("the entry %+v does not say who and when", entry)
		}
	}
}

func TestRollbackIsRefusedAfterALaterDeploy(t *testing.T) {
	for _, name := range []string{"shop", "shop-data"} {
		t.Run(name, func(t *testing.T) {
			tr := planned(t, sandbox.Options{}, tableAndReader)
			tr.end(forwards)
			split := tr.Region.Stacks()[name].Template
			tr.Must(tr.Region.Deploy(name, withQueue(t, split), nil, stack.Settings{}))
			operations := len(tr.Region.Operations())
			rig.Contains(t, errorText(tr.do(rollback)), "the stack "+name+" has a template that this run did not deploy", "refused")
			if tr.Must(tr.stage(migrate.Split)); len(tr.Region.Operations()) != operations {
				t.Fatal("a refused rollback changed a stack")
			}
			tr.Must(tr.Region.Deploy(name, split, nil, stack.Settings{}))
			tr.end(backwards)
		})
	}
}
