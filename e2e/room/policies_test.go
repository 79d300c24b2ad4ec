package room_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/plan"
)

const queueAndTopic = `
  Jobs: {Type: AWS::SQS::Queue}
  JobsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties: {Queues: [!Ref Jobs], PolicyDocument: {Statement: [{Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt Jobs.Arn}]}}
  News: {Type: AWS::SNS::Topic}
  NewsPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties: {Topics: [!Ref News], PolicyDocument: {Statement: [{Effect: Allow, Action: sns:Publish, Resource: !Ref News}]}}
`

func TestMovedPoliciesDeployAsInOneStack(t *testing.T) {
	t.Parallel()
	app := cfntest.Parse(t, fixture.App{Kind: fixture.HTTPAPI, Resources: 130}.Template())
	resources := slices.Concat(app.Section("Resources").Entries(),
		cfntest.Parse(t, "Resources:"+queueAndTopic).Section("Resources").Entries())
	first := app.Root.With("Resources", cfn.NewMap(resources...)).JSON()
	tw := splitTwins(t, "shop", first,
		"format: 2\nmax: 20\nresources: {data: [Jobs, JobsPolicy, News, NewsPolicy]}\nrecreate: [JobsPolicy, NewsPolicy]\n")
	tw.Must(tw.Lapses())
	layout, err := plan.ParseLayout("splitter.yaml", tw.layout())
	if tw.Must(err); len(layout.Recreate) < 4 {
		t.Fatalf("only %v are made anew", layout.Recreate)
	}
	if outcome := tw.release(first); len(outcome.Passes) > 0 {
		t.Errorf("the version that was split takes %d operations", len(outcome.Passes))
	}
	moved := slices.DeleteFunc(slices.Clone(layout.Recreate), func(id string) bool { return !app.Has(id) })
	edited := strings.NewReplacer("dynamodb:*Item", "dynamodb:GetItem", "sqs:SendMessage", "sqs:*", "sns:Publish", "sns:*").Replace(first)
	renamed := regexp.MustCompile(`("PolicyName": ?")`+moved[0]).ReplaceAllString(edited, "${1}Renamed")
	underNewID := strings.ReplaceAll(renamed, moved[1], "Another")
	last := cfntest.Parse(t, underNewID)
	removed := last.Root.With("Resources", last.Section("Resources").Without(moved[0], "JobsPolicy", "NewsPolicy").MapChildren(
		func(r *cfn.Node) *cfn.Node {
			return plan.WithoutDependencies(r, func(id string) bool { return id == moved[0] })
		})).JSON()
	for i, version := range []string{edited, renamed, underNewID, removed, first} {
		if len(tw.release(version).Passes) == 0 {
			t.Errorf("version %d changed nothing", i+2)
		}
	}

	fresh := newTwins(t, "staging", first)
	fresh.Write("splitter.yaml", tw.layout())
	fresh.release(first)
	for _, id := range layout.Recreate {
		if owner := fresh.owners()[id]; owner != strings.Replace(tw.owners()[id], "shop", "staging", 1) {
			t.Errorf("in a new environment, %s is in %s", id, owner)
		}
	}
}

func TestWhatPlanAndReviewSayOfPolicies(t *testing.T) {
	s := deployed(t, "Resources:\n  Role: {Type: AWS::IAM::Role}\n  Grant:\n    Type: AWS::IAM::Policy\n"+
		"    Properties: {PolicyName: grant, Roles: [!Ref Role], PolicyDocument: {Statement: []}}"+queueAndTopic)
	s.Write("splitter.yaml", "resources: {data: [Role, Grant, Jobs, JobsPolicy]}\nrecreate: [Grant, JobsPolicy]\n")
	words := func(line string) string { return strings.Join(strings.Fields(s.run(line).Stdout), " ") }
	rig.Contains(t, words("plan --yes"), "no gap: Grant", "splitter-stand-in-", "no gap: JobsPolicy")
	rig.Contains(t, words("review --all"), "made anew while a stand-in is in force: no gap", "made anew over the old one: no gap")
	policy := words("review --policy")
	rig.Contains(t, policy, "iam:PutRolePolicy", "iam:DeleteRolePolicy",
		"iam:ListRolePolicies", "sqs:SetQueueAttributes", "sqs:GetQueueAttributes")
	if strings.Contains(policy, "sns:") || strings.Contains(policy, "iam:PutUserPolicy") {
		t.Errorf("the policy allows too much: %s", policy)
	}
}
