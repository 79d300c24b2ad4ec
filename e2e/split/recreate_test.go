package split_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
	"splitter/plan"
	"splitter/runbook"
)

const recreatingLayout = "resources:\n  data: [Role, Policy]\nrecreate: [Policy, Record]\n"

// requireOneCopy checks that a resource exists once, with its slot filled, in the given stack.
func requireOneCopy(t *testing.T, r *rig.Rig, id, owner string) {
	t.Helper()
	copies := slices.DeleteFunc(r.Region.Resources(), func(c sandbox.Resource) bool {
		return c.LogicalID != id || c.Deleted || c.Type == plan.MarkerType
	})
	if len(copies) != 1 || copies[0].Owner != owner || copies[0].Emptied {
		t.Errorf("%s should be in %s once: %+v", id, owner, copies)
	}
}

func spare(r *rig.Rig, ids ...string) {
	r.Before = slices.DeleteFunc(r.Before, func(was sandbox.Resource) bool { return slices.Contains(ids, was.LogicalID) })
}

func TestRecreationComesLastAndRollsBackFromEveryWave(t *testing.T) {
	for failing := 0; ; failing++ {
		r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
		before := r.Region.Stacks()
		p, _, err := r.TryPlan(recreatingLayout, migrate.Given{})
		r.Must(err)
		r.Must(r.Apply(migrate.Options{Until: runbook.Import}))
		r.Must(r.Harm())
		spare(r, "Policy", "Record")

		executed := 0
		r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
			if call.Action == "ExecuteChangeSet" && call.Stack == "shop" {
				if executed++; executed > failing {
					return sandbox.AccessDenied
				}
			}
			return sandbox.NoFault
		})
		finished := r.Apply(migrate.Options{}) == nil
		r.Box.Intercept(func(sandbox.Call) sandbox.Fault { return sandbox.NoFault })
		if finished {
			requireOneCopy(t, r, "Policy", "shop-data")
			requireOneCopy(t, r, "Record", "shop-edge")
			rig.Contains(t, strings.Join(p.Risks, "\n"), "Record is deleted from shop before it is made anew")
		}
		r.Must(r.RollBack(migrate.Options{}))
		r.Must(r.Harm())
		requireOneCopy(t, r, "Policy", "shop")
		requireOneCopy(t, r, "Record", "shop")
		if requireSameStacks(t, before, r.Region.Stacks()); finished || failing > 5 {
			if !finished {
				t.Fatal("the run never finished")
			}
			return
		}
	}
}

func TestRecreationWaitsForVerify(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	p, _, err := r.TryPlan(recreatingLayout, migrate.Given{})
	r.Must(err)
	r.Must(r.Apply(migrate.Options{Until: runbook.Import}))
	r.Region.SetParameter(tableLink(p).Path, "another-table")
	if err := r.Apply(migrate.Options{}); err == nil || !strings.Contains(err.Error(), "verify found differences") {
		t.Errorf("the run went on: %v", err)
	}
	r.Must(r.Harm())
}

func TestRecreationAfterASplit(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	r.Split()
	_, _, err := r.TryPlan(rig.Read(t, r.Dir+"/splitter.yaml")+"recreate: [Record]\n", migrate.Given{})
	r.Must(err)
	r.Must(r.Apply(migrate.Options{}))
	spare(r, "Record")
	r.Must(r.Harm())
	requireOneCopy(t, r, "Record", "shop-edge")
}

func TestCopiesThatCanCoexistAreCreatedFirst(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy("Resources:\n  Queue: {Type: AWS::SQS::Queue}\n  Budget:\n    Type: AWS::Budgets::Budget\n"+
		"    Properties: {Budget: {BudgetType: COST, TimeUnit: MONTHLY}}\n", nil)
	_, _, err := r.TryPlan("resources: {edge: [Budget]}\nrecreate: [Budget]\n", migrate.Given{})
	r.Must(err)
	r.Must(r.Apply(migrate.Options{}))
	var order []sandbox.EffectKind
	for _, effect := range r.Region.Effects() {
		if effect.Type == "AWS::Budgets::Budget" {
			order = append(order, effect.Kind)
		}
	}
	if !slices.Equal(order, []sandbox.EffectKind{sandbox.Created, sandbox.Created, sandbox.Deleted}) {
		t.Errorf("the budget was %v", order)
	}
	r.Must(r.RollBack(migrate.Options{}))
	requireOneCopy(t, r, "Budget", "shop")
}

func TestRecreationIsRefusedWhereItCouldLoseSomething(t *testing.T) {
	for trap, refusals := range map[string]map[string]string{
		"auto-delete-bucket": {"Uploads": "it holds data", "PurgeUploads": "no telling"},
		"dns-records":        {"ApiRecord": "Api reads it"},
	} {
		r := rig.New(t, sandbox.Options{}).Deploy(rig.Read(t, testenv.Trap(trap)), nil)
		for id, want := range refusals {
			if _, _, err := r.TryPlan("recreate:\n  - "+id+"\n", migrate.Given{}); err == nil {
				t.Errorf("%s may be recreated", id)
			} else {
				rig.Contains(t, err.Error(), "splitter.yaml:2: "+id+" cannot be recreated", want)
			}
		}
	}
}

func TestRecreatingManyRecordsFitsTheChangeSetsDescription(t *testing.T) {
	template, layout := "Resources:\n  Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: shop.example}}\n", "recreate:\n"
	var ids []string
	for i := range 25 {
		ids = append(ids, fmt.Sprintf("StorefrontRegionalEndpointAliasRecord%dF1A2B3C4", i))
		template += fmt.Sprintf("  %s:\n    Type: AWS::Route53::RecordSet\n    Properties: "+
			"{HostedZoneId: !Ref Zone, Name: r%d.shop.example, Type: A, TTL: '60', ResourceRecords: [10.0.0.1]}\n", ids[i], i)
		layout += "  - " + ids[i] + "\n"
	}
	r := rig.New(t, sandbox.Options{}).Deploy(template, nil)
	_, _, err := r.TryPlan(layout, migrate.Given{})
	r.Must(err)
	r.Must(r.Apply(migrate.Options{}))
	for _, id := range ids {
		requireOneCopy(t, r, id, "shop-edge")
	}
}
