package deploy_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/plan"
)

func TestNewEnvironmentTakesPassesTagsAndRole(t *testing.T) {
	const serviceRole = "arn:aws:iam::123456789012:role/deployer"
	e := empty(t, fixture.Small(), nil)
	e.deploy(fixture.Small(), func(o *deploy.Options) { o.Tags, o.RoleARN = map[string]string{"team": "shop"}, serviceRole })
	e.wantAsMonolith(fixture.Small(), nil)
	e.wantOrder("created Table", "created Function", "created Distribution", "created Record")
	for name, s := range e.Region.Stacks() {
		if s.Settings.Tags["team"] != "shop" || s.Settings.RoleARN != serviceRole ||
			s.Settings.TerminationProtection != (name == "shop-data") {
			t.Errorf("%s has the settings %+v", name, s.Settings)
		}
	}
	e.deploy(fixture.Small())
	e.wantNoChangeSet()
}

func TestTargetLearnsTheIDOfANewSource_F29(t *testing.T) {
	template := edit(t, fixture.Small(), "Resources.Vpc.Properties.Tags",
		`[{Key: id, Value: !Ref "AWS::StackId"}, {Key: name, Value: !Ref "AWS::StackName"}]`)
	e := empty(t, template, nil)
	e.deploy(template)
	e.wantAsMonolith(template, nil)
}

func TestLayoutOfLayersAlonePlacesByType(t *testing.T) {
	e := empty(t, fixture.Small(), nil)
	e.deploy(fixture.Small(), func(o *deploy.Options) { o.Layout = plan.DefaultLayout() })
	if _, ok := e.Region.Resource("shop-data", "Table"); !ok {
		t.Error("the table is not in data")
	}
}

func TestFailedCreationIsFinishedByRunningAgain(t *testing.T) {
	template := edit(t, fixture.Small(), "Resources.Table.Properties.TableName", "orders",
		"Resources.Logs", `{Type: "AWS::Logs::LogGroup", DeletionPolicy: Retain, Properties: {LogGroupName: shop}}`)
	for _, name := range []string{"shop-network", "shop-data", "shop", "shop-edge"} {
		t.Run(name, func(t *testing.T) {
			e := empty(t, template, nil)
			e.Box.FailNext(name, sandbox.Create, "", "the quota is used up")
			if _, err := e.try(template); err == nil {
				t.Fatal("the deploy did not fail")
			}
			e.deploy(template)
			e.wantAsMonolith(template, nil)
			e.wantNoStrays()
		})
	}
}

func (e *env) wantNoStrays() {
	e.T.Helper()
	for _, r := range e.Region.Resources() {
		if r.Owner == "" && !r.Deleted {
			e.T.Errorf("%s (%s) is in no stack", r.LogicalID, r.PhysicalID)
		}
	}
}

// Every call after the nth change fails, so the deploy cannot even clear up, as if it were killed.
func TestKilledAfterAnyChangeIsFinishedByRunningAgain(t *testing.T) {
	busy := edit(t, replacingVersion(t), "Resources.Distribution", "", "Resources.Record", "", "Outputs.Site", "")
	for name, versions := range map[string][]string{"new": {fixture.Small()}, "update": {fixture.Small(), busy}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			last := versions[len(versions)-1]
			for n, killed := int32(1), true; killed; n++ {
				e := empty(t, versions[0], nil)
				for _, earlier := range versions[:len(versions)-1] {
					e.deploy(earlier)
				}
				ctx, kill := context.WithCancel(t.Context())
				var changes atomic.Int32
				e.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
					if changes.Load() >= n {
						kill()
						return sandbox.AccessDenied
					}
					if call.Changing {
						changes.Add(1)
					}
					return sandbox.NoFault
				})
				_, err := e.tryWith(ctx, last)
				killed = err != nil
				kill()
				e.Box.Intercept(nil)
				e.deploy(last)
				e.wantAsMonolith(last, nil)
				e.wantNoStrays()
				if !e.Region.Stacks()["shop-data"].Settings.TerminationProtection || t.Failed() {
					t.Fatalf("killed after change %d, the environment did not end as it should", n)
				}
			}
		})
	}
}

func TestRandomTemplatesBuildAsTheirMonoliths(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			template, parameters := fixture.Random(seed)
			e := empty(t, template, parameters)
			layout, err := plan.ParseLayout("splitter.yaml", e.layout)
			if e.Must(err); layout.Tombstone == "" {
				e.refuses(template, []string{"leaves every resource"}, with(parameters))
				return
			}
			e.deploy(template, with(parameters))
			e.wantAsMonolith(template, parameters)
			e.deploy(template)
			e.wantRan()

			// Taking out the later half, which nothing earlier reads, exercises the order of removals.
			ordered, err := cfntest.Parse(t, template).Ordered()
			e.Must(err)
			edits, ids := []string{"Outputs", ""}, []string{}
			for _, r := range ordered[len(ordered)/2:] {
				edits, ids = append(edits, "Resources."+r.ID, ""), append(ids, r.ID)
			}
			half := edit(t, template, edits...)
			e.deploy(half, allow(ids...))
			e.wantAsMonolith(half, parameters)
			e.wantReadersGoneFirst(template, ids)
		})
	}
}

func (e *env) wantReadersGoneFirst(text string, removed []string) {
	e.T.Helper()
	template, effects := cfntest.Parse(e.T, text), e.happened()
	for _, id := range removed {
		reader, _ := template.Resource(id)
		reader.Node = reader.Node.Without("DependsOn")
		for _, producer := range template.Dependencies(reader) {
			if at := slices.Index(effects, "deleted "+producer); at >= 0 && at < slices.Index(effects, "deleted "+id) {
				e.T.Errorf("%s was deleted before its reader %s", producer, id)
			}
		}
	}
}
