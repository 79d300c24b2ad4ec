package stacks_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/testenv"
	"splitter/internal/ui/review"
)

// documentedPolicies gives the actions that splitter itself calls, for each policy in the page. A
// statement whose Sid starts with Indirect is for what AWS does with the caller's credentials.
func documentedPolicies(t *testing.T) [][]string {
	t.Helper()
	page := rig.Read(t, filepath.Join(testenv.Root(), "docs", "permissions.md"))
	var policies [][]string
	for _, block := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(page, -1) {
		var policy struct {
			Statement []struct {
				Sid    string
				Action []string
			}
		}
		if err := json.Unmarshal([]byte(block[1]), &policy); err != nil {
			t.Fatal(err)
		}
		var actions []string
		for _, statement := range policy.Statement {
			if !strings.HasPrefix(statement.Sid, "Indirect") {
				actions = append(actions, statement.Action...)
			}
		}
		policies = append(policies, actions)
	}
	return policies
}

// iamAction names the permission that a call needs, or "" if it needs none.
func iamAction(call string) string {
	if call == "sts:GetCallerIdentity" {
		return ""
	}
	return cmp.Or(map[string]string{
		"cloudcontrolapi:GetResource": "cloudformation:GetResource",
		"s3:HeadBucket":               "s3:ListBucket",
		"s3:ListObjectsV2":            "s3:ListBucket",
		"s3:HeadObject":               "s3:GetObject",
		"s3:PutPublicAccessBlock":     "s3:PutBucketPublicAccessBlock",
	}[call], call)
}

func (j *journey) actionsCalled() []string {
	actions := map[string]bool{}
	for call := range j.Region.Calls().Served {
		actions[iamAction(call)] = true
	}
	delete(actions, "")
	return slices.Sorted(maps.Keys(actions))
}

func (j *journey) requireSameActions(policy string, allowed []string) {
	j.T.Helper()
	called := j.actionsCalled()
	for _, action := range called {
		if !slices.Contains(allowed, action) {
			j.T.Errorf("%s is called, but the policy for %s lacks it", action, policy)
		}
	}
	for _, action := range allowed {
		if !slices.Contains(called, action) {
			j.T.Errorf("the policy for %s allows %s, which is never called", policy, action)
		}
	}
}

func TestDocumentedPoliciesAreExactlyTheCallsMade(t *testing.T) {
	policies := documentedPolicies(t)
	planning, applying := policies[0], slices.Concat(policies[0], policies[1])
	template := "Parameters: {Version: {Type: \"AWS::SSM::Parameter::Value<String>\", Default: /cdk-bootstrap/hnb659fds/version}}\n" +
		trapText(t, "generated-secret") + "  Orders: {Type: \"AWS::RDS::DBCluster\", Properties: {Engine: aurora-postgresql}}\n"
	j := withSettings(t, template, stack.Settings{Policy: protectOrders})
	j.Write("splitter.yaml", "lift-stack-policy: true\n")
	j.edit("Api", "Runtime", "python3.12")
	j.Snapshot()
	j.Splitter(0, "plan", "--stack", "shop", "--yes")
	j.requireSameActions("planning", planning)

	j.Box.FailNext("shop-data", sandbox.Import, "Database", "a failure, so that its events are read")
	if j.Apply(migrate.Options{}) == nil {
		t.Fatal("the import did not fail")
	}
	j.Must(j.Apply(migrate.Options{}))
	j.Must(j.RollBack(migrate.Options{}))
	j.Must(j.Harm())
	j.requireSameActions("applying", applying)
}

func TestReviewGivesThePolicyThatThePlanTakes(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/deployer"
	for name, settings := range map[string]stack.Settings{"as the caller": {}, "as a service role": {RoleARN: role}} {
		t.Run(name, func(t *testing.T) {
			j := withSettings(t, trapText(t, "generated-secret"), settings)
			j.Must(j.tryPlan("", migrate.Given{}))
			var policy review.Policy
			printed := j.Splitter(0, "review", "--policy").Stdout
			j.Must(json.Unmarshal([]byte(printed), &policy))
			rig.Contains(t, printed, "secretsmanager:GetSecretValue", "rds:DescribeDBInstance\"",
				"stack/shop-data/*", "splitter-123456789012-us-east-1")
			// The sandbox makes up a handler's actions from its type's name.
			const update = "rds:UpdateDBInstance"
			if strings.Contains(printed, update) != (settings.RoleARN == "") || strings.Contains(printed, "lambda:") {
				t.Errorf("the caller's policy is:\n%s", printed)
			}
			if settings.RoleARN != "" {
				rig.Contains(t, printed, "iam:PassRole", role)
				rig.Contains(t, j.Splitter(0, "review", "--role-policy").Stdout, update, "ssm:PutParameter")
			}
			j.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
				action := iamAction(call.Service + ":" + call.Action)
				if action != "" &&
					!slices.ContainsFunc(policy.Statement, func(s review.Statement) bool { return slices.Contains(s.Action, action) }) {
					t.Errorf("the policy lacks %s", action)
				}
				return sandbox.NoFault
			})
			j.Box.FailNext("shop-data", sandbox.Import, "Database", "a failure, so that its events are read")
			if j.Apply(migrate.Options{}) == nil {
				t.Fatal("the import did not fail")
			}
			j.Must(j.Apply(migrate.Options{}))
			j.Must(j.RollBack(migrate.Options{}))
		})
	}
}
