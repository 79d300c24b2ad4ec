package canary

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"splitter/internal/migrate"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/plan"
	"splitter/runbook"
)

// monolith has two resources that move, and two that stay and read them: the filter through a
// create-only property (F12), and the policy by living inside the role (F21).
//
//go:embed canary.yaml
var monolith string

const (
	logs   = "Logs"
	filter = "Filter"
	role   = "Role"
	// inlinePolicy is the policy's name in the role.
	inlinePolicy = "canary-inline"
)

type assumption struct {
	name, text string
	test       func(context.Context) error
}

// assumptions are in the order of the run: each test takes it a little further.
func (c *canary) assumptions() []assumption {
	return []assumption{
		{"policy-only updates", "an update that edits only a resource's policies is stored", c.until(runbook.Retain)},
		{"retain", "a retained resource survives leaving its stack", c.testOrphan},
		{"equal-value rewrites", "a create-only property rewritten to the same value replaces nothing", c.testRewrite},
		{"inline policies", "importing a role keeps the inline policies that another stack put there", c.testInlinePolicy},
		{"import", "imported resources keep their identity and their live properties", c.until("")},
		{"tombstone", "the old monolith is refused once the stack is split", c.testTombstone},
		{"rollback", "a finished split can be undone", c.testRollback},
		{"policies follow", "a role, a queue and a topic keep their policies while those change stacks", c.testPolicies},
	}
}

// prepare deploys the monolith and plans its split.
func (c *canary) prepare(ctx context.Context) error {
	s := c.session
	s.Note(runbook.Preflight, "Creating %s", s.Source)
	if err := c.deploy(ctx, request(s.Source, stack.Create, monolith)); err != nil {
		return fmt.Errorf("create the canary's stack: %w", err)
	}
	layout := plan.DefaultLayout()
	layout.Complete, layout.Pins = true, map[string]plan.Pin{logs: {Layer: "data"}, role: {Layer: "data"}}
	if err := c.plan(ctx, layout); err != nil {
		return err
	}
	present, err := c.hasInlinePolicy(ctx)
	if err == nil && !present {
		return errors.New("the canary's role does not show its inline policy even before the split")
	}
	return err
}

// plan saves the plan for a layout, and notes the physical ids as they are before it.
func (c *canary) plan(ctx context.Context, layout *plan.Layout) error {
	survey, err := migrate.TakeSurvey(ctx, c.session, layout, migrate.Given{})
	if err != nil {
		return err
	}
	for id, resource := range survey.Stacks[0].Resources {
		c.physical[id] = resource.PhysicalID
	}
	proposal, err := migrate.Propose(ctx, c.session, survey, layout)
	if err != nil {
		return err
	}
	return migrate.SavePlan(ctx, c.session, proposal.Plan, nil)
}

func request(name string, kind stack.ChangeSetType, template string) stack.ChangeSetRequest {
	return stack.ChangeSetRequest{
		Stack: name, Type: kind, Template: template,
		Settings: stack.Settings{Capabilities: []string{"CAPABILITY_IAM", "CAPABILITY_NAMED_IAM"}},
	}
}

// deploy makes one of the canary's own stacks, or adds to it, and so has nothing to gate.
func (c *canary) deploy(ctx context.Context, request stack.ChangeSetRequest) error {
	cs, err := stackop.Create(ctx, c.cloud, "canary", request)
	if err != nil {
		return err
	}
	if cs.Failed() {
		return errors.New(cs.Reason)
	}
	_, err = stackop.Execute(ctx, c.cloud, cs, nil)
	return err
}

func (c *canary) until(phase runbook.Phase) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := migrate.Apply(ctx, c.session, migrate.Options{Until: phase})
		return asEvidence(err)
	}
}

func (c *canary) testOrphan(ctx context.Context) error {
	if err := c.until(runbook.Orphan)(ctx); err != nil {
		return err
	}
	for _, id := range []string{logs, role} {
		if _, err := c.read(ctx, c.identify(id)); errors.Is(err, stack.ErrNotFound) {
			return refutef("%s was deleted", c.physical[id])
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *canary) testRewrite(ctx context.Context) error {
	resources, err := c.cloud.Resources(ctx, c.session.Source)
	for _, r := range resources {
		if r.LogicalID == filter && r.PhysicalID != c.physical[filter] {
			return refutef("the metric filter %s was replaced by %s", c.physical[filter], r.PhysicalID)
		}
	}
	return err
}

func (c *canary) testInlinePolicy(ctx context.Context) error {
	if err := c.until(runbook.Import)(ctx); err != nil {
		return err
	}
	present, err := c.hasInlinePolicy(ctx)
	if err == nil && !present {
		return refutef("the role %s has lost the policy %s", c.physical[role], inlinePolicy)
	}
	return err
}

func (c *canary) hasInlinePolicy(ctx context.Context) (bool, error) {
	return c.hasPolicy(ctx, policyHolders()[0])
}

// testTombstone asks for the monolith's change set, and never executes it.
func (c *canary) testTombstone(ctx context.Context) error {
	cs, err := stackop.Create(ctx, c.cloud, "canary", request(c.session.Source, stack.Update, monolith))
	if err == nil {
		err = stackop.Discard(ctx, c.cloud, cs)
		if !cs.Failed() {
			return refutef("CloudFormation accepted a change set for the old monolith")
		}
		err = cmp.Or(err, errors.New(cs.Reason))
	}
	// Any other refusal says nothing of the tombstone (F91).
	if strings.Contains(err.Error(), "Update of resource type is not permitted") {
		return nil
	}
	return fmt.Errorf("the old monolith was not refused for its tombstone, so that was not tested: %w", err)
}

func (c *canary) testRollback(ctx context.Context) error {
	_, err := migrate.RollBack(ctx, c.session, migrate.Options{})
	return asEvidence(err)
}

// identify gives the import of one of the resources that a run can leave retained.
func (c *canary) identify(id string) stack.ResourceImport {
	group := stack.IdentifierPart{Key: "LogGroupName", Value: c.physical[logs]}
	switch id {
	case logs:
		return stack.ResourceImport{LogicalID: id, Type: "AWS::Logs::LogGroup", Identifier: stack.Identifier{group}}
	case filter:
		return stack.ResourceImport{
			LogicalID: id, Type: "AWS::Logs::MetricFilter", Identifier: stack.Identifier{group, {Key: "FilterName", Value: c.physical[id]}},
		}
	}
	return stack.ResourceImport{
		LogicalID: id, Type: "AWS::IAM::Role", Identifier: stack.Identifier{{Key: "RoleName", Value: c.physical[id]}},
	}
}

func (c *canary) read(ctx context.Context, r stack.ResourceImport) (string, error) {
	return c.cloud.ReadResource(ctx, r.Type, r.Identifier)
}
