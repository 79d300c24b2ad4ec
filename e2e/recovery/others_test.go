package recovery

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

const queueOnly = `{"Resources": {"Table": {"Type": "AWS::SQS::Queue"}}}`

func withQueue(tb testing.TB, text string) string {
	tb.Helper()
	t := cfntest.Parse(tb, text)
	queue := cfn.NewMap(cfn.Pair("Type", cfn.NewString("AWS::SQS::Queue")))
	return t.WithRoot(t.Root.With("Resources", t.Section("Resources").With("Theirs", queue))).Text()
}

// redeploy sends the source a template with the parameters that it has, and those given.
func (tr *trial) redeploy(template string, given map[string]string) error {
	t, err := cfn.Parse(template)
	if err != nil {
		return err
	}
	parameters := map[string]string{}
	for name, deployed := range tr.Region.Stacks()["shop"].Parameters {
		if _, declared := t.Parameter(name); declared {
			parameters[name] = deployed.Value
		}
	}
	for name, value := range given {
		parameters[name] = value
	}
	return tr.Region.Deploy("shop", template, parameters, stack.Settings{})
}

// applyThrough runs the plan, and calls between as the last step of a wave is reported done.
func (tr *trial) applyThrough(wave int, between func()) error {
	var mu sync.Mutex
	left := len(slices.DeleteFunc(slices.Clone(tr.plan.Steps), func(step runbook.Step) bool { return step.Wave > wave }))
	if left == 0 {
		between()
	}
	session := tr.session()
	session.Report = func(p runbook.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if p.Kind == runbook.StepDone {
			if left--; left == 0 {
				between()
			}
		}
	}
	_, err := migrate.Apply(tr.T.Context(), session, migrate.Options{})
	return err
}

func TestDeployBySomeoneElseIsNoticedBeforeTheNextChange(t *testing.T) {
	const orphanWave, lastWave = 3, 5
	deploys := map[string]func(tr *trial, now string) error{
		"template":  func(tr *trial, now string) error { return tr.redeploy(withQueue(tr.T, now), nil) },
		"parameter": func(tr *trial, now string) error { return tr.redeploy(now, map[string]string{"Stage": "dev"}) },
		"monolith":  func(tr *trial, _ string) error { return tr.redeploy(tableAndReader, nil) },
	}
	for kind, theirs := range deploys {
		for wave := range lastWave {
			if kind == "monolith" && (wave == 0 || wave > orphanWave) {
				// Before the run it is no change, and after the tombstone CloudFormation refuses it.
				continue
			}
			t.Run(fmt.Sprint(kind, " after wave ", wave), func(t *testing.T) {
				bothWays(t, func(t *testing.T) *trial {
					tr := planned(t, sandbox.Options{}, tableAndReader)
					var ours string
					var operations int
					err := tr.applyThrough(wave, func() {
						ours = tr.Region.Stacks()["shop"].Template
						if err := theirs(tr, ours); err != nil {
							t.Error(err)
						}
						operations = len(tr.Region.Operations())
					})
					stopped, ok := errors.AsType[*migrate.StoppedError](err)
					if rig.Contains(t, errorText(err), "the stack shop has"); !ok || len(tr.Region.Operations()) != operations {
						t.Fatalf("the run went on over their deploy: %v", err)
					}
					tr.Must(tr.untruth(stopped.Standing))
					if wave == orphanWave {
						tr.fails(resume, "the stack shop has")
						if owner := tr.Owner("Table"); owner != "shop-data" {
							t.Errorf("after a second resume the table belongs to %q", owner)
						}
						rig.Contains(t, errorText(tr.do(rollback)), "refused")
					}
					if expected := string(tr.store.files["expected/shop.template"]); wave >= orphanWave && expected != ours {
						t.Fatalf("the template to put back is not the one that the run left:\n%s", expected)
					}
					if kind != "monolith" || wave == orphanWave {
						tr.Must(tr.redeploy(ours, map[string]string{"Stage": "prod"}))
					}
					return tr
				})
			})
		}
	}
}

func TestMonolithAfterAnOrphanThatNoJournalRecords(t *testing.T) {
	bothWays(t, func(t *testing.T) *trial {
		tr := planned(t, sandbox.Options{}, tableAndReader)
		if err := (&killer{at: "ExecuteChangeSet shop 2", after: true}).run(tr, apply); err == nil {
			t.Fatal("the run was not killed")
		}
		tr.loseState()
		tr.Must(tr.redeploy(tableAndReader, nil))
		if standing := tr.fails(resume, "put back to an earlier template"); len(standing.Unowned) != len(tr.plan.Moving()) {
			t.Errorf("%d resources are said to have no owner", len(standing.Unowned))
		}
		tr.Must(tr.redeploy(string(tr.store.files["expected/shop.template"]), nil))
		return tr
	})
}

func TestImportsGoAheadThoughTheMonolithHasRemovedTheLinks(t *testing.T) {
	tr := small(t)
	tr.Must(tr.until(apply, runbook.Orphan))
	tr.Must(tr.redeploy(fixture.Small(), nil))
	for range 2 {
		rig.Contains(t, errorText(tr.do(resume)), "put back to an earlier template")
	}
	for _, moving := range tr.plan.Moving() {
		if owner := tr.Owner(moving.ID); owner != moving.To {
			t.Errorf("%s belongs to %q", moving.ID, owner)
		}
	}
}

func TestDeployWhileOurChangeSetIsMade(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Retain))
	// No change set lists an output, so no gate would see this one being dropped.
	theirs := tr.Region.Stacks()["shop"].Template + "  Theirs:\n    Value: x\n"
	var once sync.Once
	tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "CreateChangeSet" {
			once.Do(func() { _ = tr.redeploy(theirs, nil) })
		}
		return sandbox.NoFault
	})
	tr.fails(resume, "has a template that this run did not deploy")
	if source := tr.Region.Stacks()["shop"]; source.Outputs["Theirs"].Value != "x" || len(source.ChangeSets) > 0 {
		t.Errorf("their deploy was overwritten, or our change set left: %+v", source)
	}
}

func TestUpdateThatKeepsOurTemplateStopsTheRunOnce(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Retain))
	tr.Must(tr.Region.Deploy("shop", tr.Region.Stacks()["shop"].Template, nil, stack.Settings{Tags: map[string]string{"team": "theirs"}}))
	tr.fails(resume, "updated by someone else")
	tr.Must(tr.until(resume, runbook.Import))
}

func TestRollbackBeforeOrphanKeepsTheirDeploy(t *testing.T) {
	tr := planned(t, sandbox.Options{}, tableAndReader)
	tr.Must(tr.until(apply, runbook.Retain))
	theirs := withQueue(t, tableAndReader)
	tr.Must(tr.redeploy(theirs, nil))
	tr.fails(resume, "splitter rollback --stack shop")
	tr.Must(tr.do(rollback))
	if stacks := tr.Region.Stacks(); len(stacks) != 1 || stacks["shop"].Template != theirs {
		t.Fatal("the rollback did not leave just their deploy")
	}
	tr.Snapshot()
	tr.Must(tr.makePlan(plan.DefaultLayout()))
	tr.end(forwards)
}

func TestTargetDeletedBeforeItsImportIsMadeAgain(t *testing.T) {
	bothWays(t, func(t *testing.T) *trial {
		tr := planned(t, sandbox.Options{}, tableAndReader)
		tr.Must(tr.until(apply, runbook.Orphan))
		tr.Must(tr.session().Cloud.DeleteStack(t.Context(), "shop-data"))
		tr.fails(resume, "shop-data has had this run's work undone")
		return tr
	})
}

func TestStrangerUnderATargetsNameIsNeverTouched(t *testing.T) {
	strangers := map[string]func(*trial) error{
		"stack": func(tr *trial) error { return tr.Region.Deploy("shop-data", queueOnly, nil, stack.Settings{}) },
		"shell": func(tr *trial) error {
			_, err := tr.session().Cloud.CreateChangeSet(tr.T.Context(), stack.ChangeSetRequest{
				Stack: "shop-data", Name: "theirs", Type: stack.Create, Template: queueOnly,
			})
			return err
		},
	}
	for kind, arrive := range strangers {
		for _, killedAt := range []string{"", "CreateChangeSet shop-data 1"} {
			t.Run(kind+" "+killedAt, func(t *testing.T) {
				tr := small(t)
				if killedAt != "" && (&killer{at: killedAt}).run(tr, apply) == nil {
					t.Fatal("the run was not killed")
				}
				tr.Must(arrive(tr))
				tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
					if call.Changing && call.Stack == "shop-data" {
						t.Errorf("%s was called on their stack", call.Action)
					}
					return sandbox.NoFault
				})
				tr.fails(resume, "shop-data exists already")
				tr.Must(tr.do(rollback))
				if stacks := tr.Region.Stacks(); len(stacks) != 2 || stacks["shop"].Template != fixture.Small() {
					t.Errorf("the rollback left %d stacks, want the source as it was and theirs", len(stacks))
				}
				tr.Must(tr.Harm())
			})
		}
	}
}
