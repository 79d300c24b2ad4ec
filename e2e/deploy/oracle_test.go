package deploy_test

import (
	"fmt"
	"maps"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/sandbox/physical"
	"splitter/plan"
)

// wantAsMonolith requires that the stacks hold exactly the template's resources, each with the
// properties that the unsplit template gives it. References are answered by the live resources
// themselves, so no link, placement or forecast has a part in the expected values.
func (e *env) wantAsMonolith(text string, parameters map[string]string) {
	e.T.Helper()
	stacks, live, bornIn := e.Region.Stacks(), map[string]sandbox.Resource{}, map[uint64]string{}
	tombstone := ""
	for _, r := range cfntest.Parse(e.T, stacks[e.Stack].Template).Resources() {
		if plan.IsTombstone(r) {
			tombstone = r.ID
		}
	}
	for _, effect := range e.Region.Effects() {
		if effect.Kind == sandbox.Created {
			bornIn[effect.Serial] = effect.Stack
		}
	}
	for _, r := range e.Region.Resources() {
		if r.Owner != "" && !r.Deleted && !plan.IsLink(r.LogicalID) &&
			r.LogicalID+r.Owner != tombstone+e.Stack && stacks[r.Owner].ParentID == "" {
			if _, twice := live[r.LogicalID]; twice {
				e.T.Errorf("%s exists twice", r.LogicalID)
			}
			live[r.LogicalID] = r
		}
	}
	template, surplus := cfntest.Parse(e.T, text), maps.Clone(live)
	eval := cfn.NewEvaluator(template, cfn.Environment{
		Account: fixture.Account, Region: fixture.Region, Partition: "aws",
		StackName: e.Stack, StackID: stacks[e.Stack].ID, Parameters: parameters,
		Zones: func(region string) []string { return []string{region + "a", region + "b", region + "c"} },
		Resolve: func(id, attribute string) (*cfn.Node, error) {
			r := live[id]
			if attribute == "" {
				return cfn.NewString(r.PhysicalID), nil
			}
			value, ok := physical.New(physical.Spec{
				Type: r.Type, StackName: bornIn[r.Serial], LogicalID: id, Serial: r.Serial, Properties: r.Properties,
				Account: fixture.Account, Region: fixture.Region, Partition: "aws",
			}).Attribute(attribute, nil)
			if !ok {
				return nil, fmt.Errorf("%s has no attribute %s", id, attribute)
			}
			return value, nil
		},
	})
	for _, r := range template.Resources() {
		if eval.IsFalse(r.Condition) {
			continue
		}
		got, exists := live[r.ID]
		if delete(surplus, r.ID); !exists {
			e.T.Errorf("%s does not exist", r.ID)
			continue
		}
		if plan.IsServerless(r.Type) {
			// Its properties are those of what the transform makes from it.
			continue
		}
		want, err := eval.Eval(r.Properties())
		e.Must(err)
		for _, property := range want.Entries() {
			// The sandbox holds what a dynamic reference resolves to.
			if cfn.CountDynamicReferences(property.Value) == 0 && !property.Value.Equal(got.Properties.Get(property.Key)) {
				e.T.Errorf("%s.%s is %s, want %s", r.ID, property.Key, got.Properties.Get(property.Key).JSON(), property.Value.JSON())
			}
		}
		if len(want.Entries()) != len(got.Properties.Entries()) {
			e.T.Errorf("%s has the properties %s, want %s", r.ID, got.Properties.JSON(), want.JSON())
		}
	}
	for id := range surplus {
		e.T.Errorf("%s exists, and is not in the template", id)
	}
	for _, output := range template.Section("Outputs").Entries() {
		if eval.IsFalse(output.Value.Get("Condition").Scalar()) {
			continue
		}
		want, err := eval.Eval(output.Value.Get("Value"))
		e.Must(err)
		if got := stacks[e.Stack].Outputs[output.Key].Value; got != want.Scalar() {
			e.T.Errorf("the output %s is %q, want %q", output.Key, got, want.Scalar())
		}
	}
}
