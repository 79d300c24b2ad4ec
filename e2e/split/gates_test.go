package split_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
	"splitter/runbook/execute"
)

// tamper changes the template of the first step that matches, and leaves its gate as planned.
func tamper(r *rig.Rig, p *runbook.Plan, matches func(runbook.Step) bool, edit func(resources *cfn.Node) *cfn.Node) {
	i := slices.IndexFunc(p.Steps, matches)
	t, err := p.Template(p.Steps[i].After.Template)
	r.Must(err)
	p.Steps[i].After = p.Keep(t.WithRoot(t.Root.With("Resources", edit(t.Section("Resources")))))
	r.Must(r.Session().Save(r.T.Context(), p))
}

func stepOf(phase runbook.Phase, stackName string, operation runbook.Operation) func(runbook.Step) bool {
	return func(s runbook.Step) bool { return s.Phase == phase && s.Stack == stackName && s.Operation == operation }
}

func withProperty(id, property string, value *cfn.Node) func(*cfn.Node) *cfn.Node {
	return func(resources *cfn.Node) *cfn.Node {
		return resources.With(id, resources.Get(id).With("Properties", resources.Get(id, "Properties").With(property, value)))
	}
}

func without(id string) func(*cfn.Node) *cfn.Node {
	return func(resources *cfn.Node) *cfn.Node { return resources.Without(id) }
}

func tableLink(p *runbook.Plan) plan.Link {
	return p.To.Links[slices.IndexFunc(p.To.Links, func(l plan.Link) bool { return l.Producer == "Table" })]
}

func TestEveryGateCanStopARun(t *testing.T) {
	for name, c := range map[string]struct {
		unknown string
		spoil   func(r *rig.Rig, p *runbook.Plan)
		want    string
		// orphaned is set where the gate comes after the resources have left the source.
		orphaned bool
	}{
		"preflight: the resource is gone": {
			spoil: func(r *rig.Rig, _ *runbook.Plan) { r.Must(r.Region.Destroy("shop", "Bucket")); r.Snapshot() },
			want:  "Bucket cannot be read by its import identifier",
		},
		"preflight: a link's name is taken": {
			spoil: func(r *rig.Rig, p *runbook.Plan) { r.Region.SetParameter(tableLink(p).Path, "other") },
			want:  "which a link needs",
		},
		"retain: Retain is silently not applied": {unknown: "policy-edit-not-stored", want: "Retain is missing from"},
		"retain: a property would change": {
			spoil: func(r *rig.Rig, p *runbook.Plan) {
				tamper(r, p, stepOf(runbook.Retain, "shop", runbook.OpUpdate),
					withProperty("Vpc", "CidrBlock", cfn.NewString("10.99.0.0/16")))
			},
			want: "Vpc would",
		},
		"create: a resource would be made": {
			spoil: func(r *rig.Rig, p *runbook.Plan) {
				tamper(r, p, stepOf(runbook.Retain, "shop-data", runbook.OpCreate), func(resources *cfn.Node) *cfn.Node {
					return resources.With("Extra", cfn.NewMap(cfn.Pair("Type", cfn.NewString("AWS::SQS::Queue"))))
				})
			},
			want: "Extra would be created",
		},
		"rehearsal: an identifier is wrong": {
			spoil: func(r *rig.Rig, p *runbook.Plan) {
				step := &p.Steps[slices.IndexFunc(p.Steps, stepOf(runbook.Retain, "shop-network", runbook.OpRehearse))]
				step.Imports[0].Identifier = []runbook.Key{{Name: step.Imports[0].Identifier[0].Name, Value: "vpc-0000"}}
				r.Must(r.Session().Save(r.T.Context(), p))
			},
			want: "CloudFormation refused the change set",
		},
		"orphan: a removal is not retained": {
			spoil: func(r *rig.Rig, p *runbook.Plan) {
				tamper(r, p, stepOf(runbook.Retain, "shop", runbook.OpUpdate), func(resources *cfn.Node) *cfn.Node {
					return resources.With("Table", resources.Get("Table").Without("DeletionPolicy"))
				})
			},
			want: "Table would be removed with the policy Delete, not Retain",
		},
		"orphan: a removal is not planned": {
			spoil: func(r *rig.Rig, p *runbook.Plan) {
				tamper(r, p, stepOf(runbook.Orphan, "shop", runbook.OpUpdate), without("Targets"))
			},
			want: "Targets would be removed",
		},
		"orphan: a link holds the wrong value": {
			spoil: func(r *rig.Rig, p *runbook.Plan) {
				r.Must(r.Apply(migrate.Options{Until: runbook.Retain}))
				r.Region.SetParameter(tableLink(p).Path, "another-table")
			},
			want: `holds "another-table"`,
		},
		"settle: a link would change its value": {
			spoil: func(r *rig.Rig, p *runbook.Plan) {
				tamper(r, p, stepOf(runbook.Import, "shop-data", runbook.OpUpdate),
					withProperty(plan.LinkPrefix+tableLink(p).Key(), "Value", cfn.NewString("other")))
			},
			want: "would get a different value for Value", orphaned: true,
		},
		"verify: a resource was replaced": {unknown: "equal-rewrite-replaces", want: "has been replaced", orphaned: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var options sandbox.Options
			if c.unknown != "" {
				if err := options.Unknowns.Set(c.unknown); err != nil {
					t.Fatal(err)
				}
			}
			r := rig.New(t, options).Deploy(gatedStack(t), nil)
			p := r.Plan()
			if c.spoil != nil {
				c.spoil(r, p)
			}
			err := r.Apply(migrate.Options{})
			if !errors.As(err, new(*migrate.StoppedError)) {
				t.Fatalf("the run did not stop: %v", err)
			}
			rig.Contains(t, err.Error(), c.want)
			r.Must(r.Loss())
			if owner := r.Owner("Table"); c.orphaned == (owner == "shop") {
				t.Errorf("the table is in %q", owner)
			}
		})
	}
}

// gatedStack adds to the small stack a reader whose create-only property has to be rewritten.
func gatedStack(t *testing.T) string {
	t.Helper()
	small := cfntest.Parse(t, fixture.Small())
	targets := cfn.NewMap(cfn.Pair("Type", cfn.NewString("AWS::ElasticLoadBalancingV2::TargetGroup")),
		cfn.Pair("Properties", cfn.NewMap(cfn.Pair("VpcId", cfn.Reference{Name: "Vpc"}.Node()))))
	return small.WithRoot(small.Root.With("Resources", small.Section("Resources").Without("Record").With("Targets", targets))).Text()
}

// shortImports is a CloudFormation that leaves one resource out of every import.
type shortImports struct{ session.Cloud }

func (c shortImports) CreateChangeSet(ctx context.Context, request stack.ChangeSetRequest) (*stack.ChangeSet, error) {
	cs, err := c.Cloud.CreateChangeSet(ctx, request)
	if err == nil && request.Type == stack.Import && len(cs.Changes) > 0 {
		cs.Changes = cs.Changes[1:]
	}
	return cs, err
}

func TestImportGateWantsExactlyThePlannedResources(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	r.Plan()
	session := r.Session()
	session.Cloud = shortImports{session.Cloud}
	_, err := migrate.Apply(t.Context(), session, migrate.Options{})
	if !errors.As(err, new(*execute.GateError)) {
		t.Fatalf("the run did not stop at a gate: %v", err)
	}
	rig.Contains(t, err.Error(), "would not be imported")
	r.Must(r.Loss())
	r.Must(r.Apply(migrate.Options{}))
	r.Must(r.Harm())
}

// wrongProbe is a CloudFormation whose output for one link is not the producer's value.
type wrongProbe struct {
	session.Cloud
	output string
}

func (c wrongProbe) AwaitStack(ctx context.Context, name string, onEvent func(stack.Event)) (*stack.Description, error) {
	d, err := c.Cloud.AwaitStack(ctx, name, onEvent)
	if err == nil && d.Outputs[c.output].Value != "" {
		d.Outputs[c.output] = stack.Output{Value: "another-table"}
	}
	return d, err
}

func TestOrphanGateSeesAValueThatWasLearnedWrong(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	p, session := r.Plan(), r.Session()
	session.Cloud = wrongProbe{session.Cloud, runbook.ProbePrefix + tableLink(p).Key()}
	_, err := migrate.Apply(t.Context(), session, migrate.Options{})
	if !errors.As(err, new(*execute.GateError)) {
		t.Fatalf("the run did not stop at a gate: %v", err)
	}
	rig.Contains(t, err.Error(), "would get a different value")
	r.Must(r.Harm())
}
