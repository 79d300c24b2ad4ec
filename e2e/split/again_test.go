package split_test

import (
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

func TestPlatformMovesAgainByEditingTheLayout(t *testing.T) {
	t.Parallel()
	r := rig.New(t, sandbox.Options{})
	r.Stack = "platform-prod"
	r.Deploy(rig.Read(t, testenv.Platform(t)), nil).Split()
	split := r.Region.Stacks()
	r.Write("splitter.yaml", strings.NewReplacer(
		"  - name: edge\n", "  - name: edge\n  - name: monitoring\n",
		"\nrules:\n", "\nrules:\n  - layer: monitoring\n    type: AWS::CloudWatch::*\n",
		"[Customers, Orders, Sessions]", "[Customers, Orders]", "\n  app:\n", "\n  app:\n    - SessionsTable\n",
	).Replace(rig.Read(t, r.Dir+"/splitter.yaml")))
	operations := len(r.Region.Operations())
	rig.Contains(t, r.Splitter(0, "plan", "--stack", r.Stack, "--yes").Stdout, "also matches 2 listed under another layer")
	r.Splitter(0, "apply", "--stack", r.Stack, "--yes")
	r.Must(r.Harm())
	if got := len(r.Region.Stacks()["platform-prod-monitoring"].Resources); got != 48 || r.Owner("SessionsTable7C302024") != r.Stack {
		t.Errorf("monitoring has %d resources, and the table is in %s", got, r.Owner("SessionsTable7C302024"))
	}
	for _, operation := range r.Region.Operations()[operations:] {
		if operation.Stack == "platform-prod-network" {
			t.Error("a stack that the move does not concern was changed")
		}
	}
	r.Splitter(0, "rollback", "--stack", r.Stack, "--yes")
	r.Must(r.Harm())
	requireSameStacks(t, split, r.Region.Stacks())
}

func TestMovingEverythingBackSaysSo(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	r.Split()
	r.Write("splitter.yaml", "layers: [app]\nmax: 500\n")
	planned := r.Splitter(0, "plan", "--stack", "shop", "--yes").Stdout
	rig.Contains(t, planned, "shop-data", "Every resource moves back to shop", "as you did before")
	rig.Contains(t, r.Splitter(0, "apply", "--stack", "shop", "--yes").Stdout, "shop is one stack again", "Next: change the pipeline")
	r.Must(r.Harm())
	if stacks := len(r.Region.Stacks()); stacks != 1 {
		t.Errorf("%d stacks are left", stacks)
	}
}

func TestAPlanThatMovesARuleRunsAgainAfterItsRollback_F27(t *testing.T) {
	const withRule = `Resources:
  Alerts: {Type: AWS::SNS::Topic}
  Nightly: {Type: AWS::Events::Rule, Properties: {Name: nightly, ScheduleExpression: rate(1 day)}}
`
	const layout = "layers: [jobs, app]\nrules:\n  - {layer: jobs, type: AWS::Events::Rule}\n"
	r := rig.New(t, sandbox.Options{}).Deploy(withRule, nil)
	_, _, err := r.TryPlan(layout, migrate.Given{})
	r.Must(err)
	r.Must(r.Apply(migrate.Options{}))
	r.Must(r.RollBack(migrate.Options{}))
	r.Must(r.Apply(migrate.Options{}))
	if r.Must(r.Harm()); r.Owner("Nightly") != "shop-jobs" {
		t.Errorf("the rule is in %s", r.Owner("Nightly"))
	}
}

func TestRenamingALayerMovesItsResources(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	r.Split()
	split := r.Region.Stacks()
	_, _, err := r.TryPlan("layers: [network, {name: storage, holds: data}, app, edge]", migrate.Given{})
	r.Must(err)
	r.Must(r.Apply(migrate.Options{}))
	r.Must(r.Harm())
	if _, kept := r.Region.Stacks()["shop-data"]; kept || r.Owner("Table") != "shop-storage" {
		t.Errorf("the table is in %s", r.Owner("Table"))
	}
	r.Must(r.RollBack(migrate.Options{}))
	r.Must(r.Harm())
	requireSameStacks(t, split, r.Region.Stacks())
}

func TestMovingAgainTakesTheTrueTextOfTheWhole(t *testing.T) {
	text := rig.Read(t, testenv.Trap("non-ascii-text"))
	r := rig.New(t, sandbox.Options{}).Deploy(text, nil)
	whole, err := cfn.Parse(text)
	r.Must(err)
	for _, layout := range []string{"", "resources: {data: [MenuReaders]}"} {
		_, _, err := r.TryPlan(layout, migrate.Given{Template: whole})
		r.Must(err)
		r.Must(r.Apply(migrate.Options{}))
		r.Must(r.Harm())
	}
	if r.Owner("MenuReaders") != "shop-data" {
		t.Errorf("the policy is in %s", r.Owner("MenuReaders"))
	}
}
