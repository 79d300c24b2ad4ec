package stacks_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"splitter/awsclient"
	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func withSettings(t *testing.T, template string, settings stack.Settings) *journey {
	t.Helper()
	j := start(t, sandbox.Options{Unknowns: sandbox.Unknowns{ImportNeedsTagsResent: true}})
	j.Must(j.Region.Deploy("shop", template, nil, settings))
	return j
}

func (j *journey) settings(name string) stack.Settings {
	j.T.Helper()
	settings := j.Region.Stacks()[name].Settings
	policy, err := j.Client.StackPolicy(j.T.Context(), name)
	j.Must(err)
	settings.Capabilities, settings.Policy = nil, policy
	return settings
}

func TestTargetsInheritTheSourcesSettings(t *testing.T) {
	const stricter = "arn:aws:iam::123456789012:role/data-only"
	want := stack.Settings{
		Tags: map[string]string{"team": "shop", "cost centre": "7"}, RoleARN: "arn:aws:iam::123456789012:role/deploy",
		NotificationARNs: []string{"arn:aws:sns:us-east-1:123456789012:deploys"}, TerminationProtection: true,
		Rollback: &stack.RollbackTriggers{
			Alarms: []stack.Trigger{{ARN: "arn:aws:cloudwatch:us-east-1:123456789012:alarm:errors", Type: "AWS::CloudWatch::Alarm"}},
		},
		Policy: `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"},{"Effect":"Deny","Action":"Update:Replace","Principal":"*","Resource":"*"}]}`,
	}
	j := withSettings(t, trapText(t, "security-group-cycle")+`  Named:
    Type: AWS::IAM::Role
    Properties:
      RoleName: named
      AssumeRolePolicyDocument: {Statement: []}
      Description: !Join [",", !Ref "AWS::NotificationARNs"]
`, want)
	j.splitWith("layers: [network, {name: data, role: \""+stricter+"\"}, app]\nresources: {data: [Named]}", migrate.Given{})
	j.owns("shop-data", "Named")
	for name, role := range map[string]string{"shop": want.RoleARN, "shop-network": want.RoleARN, "shop-data": stricter} {
		want := want
		want.RoleARN = role
		if diff := cmp.Diff(want, j.settings(name)); diff != "" {
			t.Errorf("the settings of %s (-want +got):\n%s", name, diff)
		}
	}
	j.rollBack()
	if diff := cmp.Diff(want, j.settings("shop")); diff != "" {
		t.Errorf("the settings after a rollback (-want +got):\n%s", diff)
	}
}

const protectOrders = `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"},` +
	`{"Effect":"Deny","Action":["Update:Replace","Update:Delete"],"Principal":"*","Resource":"LogicalResourceId/Orders"}]}`

func TestStackPolicyIsLiftedOnlyWhenTheLayoutSaysSo(t *testing.T) {
	j := withSettings(t, shop, stack.Settings{Policy: protectOrders})
	j.refused(j.try(""), "the stack policy of shop would deny", "Orders", "lift-stack-policy: true")
	j.splitWith("lift-stack-policy: true", migrate.Given{})
	j.equal(j.settings("shop-data").Policy, protectOrders)
	if policy := j.settings("shop").Policy; strings.Contains(policy, "Orders") {
		t.Errorf("the source's policy names what has left: %s", policy)
	}
	j.rollBack()
	j.equal(j.settings("shop").Policy, protectOrders)
}

func TestStackPolicyByTypeGoesToEveryStack(t *testing.T) {
	const frozenTables = `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"},` +
		`{"Effect":"Deny","Action":"Update:*","Principal":"*","Resource":"*","Condition":{"StringLike":{"ResourceType":["AWS::DynamoDB::*"]}}}]}`
	j := withSettings(t, trapText(t, "sam-transform"), stack.Settings{Policy: frozenTables})
	j.refused(j.try(""), "lift-stack-policy")
	j.splitWith("lift-stack-policy: true", migrate.Given{})
	j.equal(j.settings("shop").Policy, frozenTables)
	j.equal(j.settings("shop-data").Policy, frozenTables)
}

func TestStackPolicyOnWhatSAMMakesIsSeen(t *testing.T) {
	j := withSettings(t, trapText(t, "sam-transform"),
		stack.Settings{Policy: `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"},` +
			`{"Effect":"Deny","Action":"Update:*","Principal":"*","Resource":"*","Condition":{"StringEquals":{"ResourceType":["AWS::Lambda::Function"]}}}]}`})
	j.refused(j.try(""), "would deny the run's updates to Worker")
}

func TestSettingsChangedSinceThePlanStopTheRun(t *testing.T) {
	j := deployed(t, shop, nil)
	j.Must(j.tryPlan("", migrate.Given{}))
	j.Must(j.Client.SetStackPolicy(t.Context(), "shop", protectOrders))
	j.refused(j.Apply(migrate.Options{}), "have changed since the plan was made")
}

func TestOtherPartitions(t *testing.T) {
	for region, partition := range map[string]string{"us-gov-west-1": "aws-us-gov", "cn-north-1": "aws-cn"} {
		t.Run(region, func(t *testing.T) {
			j := start(t, sandbox.Options{})
			j.Region = j.Box.Region(sandbox.DefaultAccount, region)
			j.Client = awsclient.NewAt("http://127.0.0.1", region, j.Box.Transport(), awsclient.Options{Poll: time.Millisecond})
			// The padding takes the template through the bucket.
			j.Deploy(trapText(t, "generated-secret")+`  Nightly:
    Type: AWS::Events::Rule
    Properties: {ScheduleExpression: rate(1 day), Description: !Sub "${AWS::Partition} ${AWS::URLSuffix} ${AWS::StackId}"}
Metadata: {Padding: `+strings.Repeat("x", 52_000)+"}\n", nil)
			j.splitWith("resources: {data: [Nightly]}", migrate.Given{})
			j.owns("shop-data", "Database", "Nightly")
			rig.Contains(t, j.variable("Api", "SECRET_ARN"), "arn:"+partition+":")
			j.rollBack()
		})
	}
}
