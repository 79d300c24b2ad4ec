package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/plan"
)

func TestPoliciesThatCannotMoveWithNoGap(t *testing.T) {
	inline := func(id, name, holders string, size int) string {
		return fmt.Sprintf("  %s: {Type: AWS::IAM::Policy, Properties: {PolicyName: %s, %s, PolicyDocument: {Statement: %s}}}\n",
			id, name, holders, strings.Repeat("x", size))
	}
	const (
		ofRole = "Roles: [!Ref Role]"
		queued = "  It: {Type: AWS::SQS::QueuePolicy, Properties: {Queues: [!Ref Queue]}}\n"
		base   = "Conditions: {Never: !Equals [a, b]}\nResources:\n  Queue: {Type: AWS::SQS::Queue}\n" +
			"  Role: {Type: AWS::IAM::Role, Properties: {Policies: [{PolicyName: own, PolicyDocument: {Statement: []}}]}}\n"
	)
	for name, c := range map[string]struct{ resources, want string }{
		"half of a role's room": {inline("It", "p", ofRole, 5000), ""},
		"more than half":        {inline("It", "p", ofRole, 5200), "its role would have about 104"},
		"beside one that stays": {inline("It", "p", ofRole, 2000) + inline("Other", "q", ofRole, 7000), "IAM allows 10240"},
		"beside another role's": {inline("It", "p", ofRole, 2000) + inline("Other", "p", "Roles: [other]", 7000), ""},
		"a user has less room":  {inline("It", "p", "Users: [u]", 1100), "IAM allows 2048"},
		"two of one name": {
			inline("It", "p", ofRole, 1) + inline("Other", "p", ofRole, 1), "Other writes the same policy of its role",
		},
		"the role declares it too":  {inline("It", "own", ofRole, 1), "Role writes the same policy"},
		"a queue's only policy":     {queued, ""},
		"a second that is not made": {queued + strings.Replace(queued, "It: {", "Other: {Condition: Never, ", 1), ""},
		"a second, spelled otherwise": {
			queued + "  Other: {Type: AWS::SQS::QueueInlinePolicy, Properties: {Queue: !GetAtt Queue.QueueUrl}}\n",
			"Other writes the same policy of its queue",
		},
	} {
		err := monolithOf(t, cfntest.Parse(t, base+c.resources)).CheckPolicyMoves([]string{"It"}).Err()
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestNoPolicyIsProposedWhoseStandInWouldNotFit(t *testing.T) {
	text := fixture.App{Kind: fixture.HTTPAPI, Resources: 130}.Template()
	for action, remakes := range map[string]bool{"dynamodb:*Item": true, strings.Repeat("x", 5200): false} {
		m := monolithOf(t, cfntest.Parse(t, strings.ReplaceAll(text, "dynamodb:*Item", action)))
		if remade := proposed(t, m, plan.DefaultLayout(), nil, 20).Layout.Recreate; remakes != (len(remade) > 0) {
			t.Errorf("with an action of %d characters, %v are made anew", len(action), remade)
		}
	}
}
