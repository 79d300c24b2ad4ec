package canary

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// morePolicies goes on the end of the monolith once the rest has been tested, so that an account which
// allows no queue or topic still gets the other verdicts.
//
//go:embed policies.yaml
var morePolicies string

// policyLayout puts the target last, so that the policies draw nothing along.
const policyLayout = `
layers: [app, data]
unlisted: source
resources: {data: [Policy, QueuePolicy, TopicPolicy]}
recreate: [Policy, QueuePolicy, TopicPolicy]
`

// policyHolder is a resource of the canary's whose policy changes stacks.
type policyHolder struct {
	catalog.PolicyHolder
	id string
}

func policyHolders() []policyHolder {
	holder := func(id, policyType, property string) policyHolder {
		kind, _ := catalog.HolderIn(policyType, property)
		return policyHolder{kind, id}
	}
	return []policyHolder{
		holder(role, catalog.InlinePolicy, "Roles"),
		holder("Queue", "AWS::SQS::QueuePolicy", "Queues"),
		holder("Topic", "AWS::SNS::TopicPolicy", "Topics"),
	}
}

// testPolicies makes a policy of each type anew in another stack, and rolls that back.
// It looks at their holders after every step (F72, F74).
func (c *canary) testPolicies(ctx context.Context) error {
	if err := c.planPolicies(ctx); err != nil {
		return err
	}
	var watched []policyHolder
	var unseen []string
	for _, holder := range policyHolders() {
		switch present, err := c.hasPolicy(ctx, holder); {
		case present:
			watched = append(watched, holder)
		case err == nil || errors.Is(err, stack.ErrRejected) || errors.Is(err, stack.ErrUnsupported):
			unseen = append(unseen, holder.Kind)
		default:
			return err
		}
	}
	if len(unseen) > 0 {
		c.remark = "The policy of the " + strings.Join(unseen, " and the ") + " cannot be read here, so it moved unwatched"
	}
	var mu sync.Mutex
	var lapse error
	report := c.session.Report
	defer func() { c.session.Report = report }()
	c.session.Report = func(p runbook.Progress) {
		if report != nil {
			report(p)
		}
		mu.Lock()
		defer mu.Unlock()
		if p.Kind == runbook.StepDone && lapse == nil {
			lapse = c.findLapse(ctx, watched, p.Step)
		}
	}
	err := c.until("")(ctx)
	if err == nil && lapse == nil {
		err = c.testRollback(ctx)
	}
	if errors.As(lapse, new(refutation)) || err == nil {
		return lapse
	}
	return err
}

func (c *canary) planPolicies(ctx context.Context) error {
	c.session.Note(runbook.Preflight, "Adding a queue and a topic, each with a policy")
	if err := c.deploy(ctx, request(c.session.Source, stack.Update, monolith+morePolicies)); err != nil {
		return fmt.Errorf("add a queue and a topic to the canary's stack: %w", err)
	}
	c.movesPolicies = true
	layout, err := plan.ParseLayout("the canary's layout", policyLayout)
	if err != nil {
		return err
	}
	return c.plan(ctx, layout)
}

func (c *canary) findLapse(ctx context.Context, watched []policyHolder, step *runbook.Step) error {
	for _, holder := range watched {
		if present, err := c.hasPolicy(ctx, holder); err != nil {
			return err
		} else if !present {
			return refutef("the %s %s had no policy after this step: %s", holder.Kind, c.physical[holder.id], step.Purpose)
		}
	}
	return nil
}

// hasPolicy reports whether the holder has a policy in force, under any name.
func (c *canary) hasPolicy(ctx context.Context, holder policyHolder) (bool, error) {
	live, err := c.session.ReadLive(ctx, holder.ReadAs, stack.Identifier{{Key: holder.Key, Value: c.physical[holder.id]}})
	if errors.Is(err, stack.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	// A topic whose policy is deleted gets AWS's default one, which denies nothing.
	denies := func(policy *cfn.Node) bool { return cfn.Mentions(policy.Get("PolicyDocument"), "Deny") }
	return denies(live) || slices.ContainsFunc(live.Get("Policies").Elements(), denies), nil
}
