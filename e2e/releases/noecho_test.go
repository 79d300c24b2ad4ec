package releases_test

import (
	"fmt"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/diff"
	"splitter/internal/stack"
	"splitter/plan"
)

const secret = "opensesame"

func TestARotatedValueReachesEveryStack(t *testing.T) {
	first := scene{parameters: map[string]string{"Token": secret}, template: `
Parameters: {Token: {Type: String, NoEcho: true}}
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table'}
  Hook: {Type: 'AWS::SNS::Topic', Properties: {DisplayName: !Ref Token}}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: plain}}
`, layout: "resources: {data: [Orders, Hook]}"}
	first.bothWays(t, func(t *testing.T, e *env) {
		e.deploy(first.template, given("Token", "rotated"))
		e.wantHappened("updated Hook")
		e.deploy(replace(t, first.template, "plain", "!Ref Token"))
		e.wantProperty("Fn", "Description", "rotated")
	})
}

func TestAConditionOnANoEchoValueTurnsOffAndOn(t *testing.T) {
	first := scene{parameters: map[string]string{"Token": secret}, template: `
Parameters: {Token: {Type: String, NoEcho: true, Default: ''}}
Conditions: {HasToken: !Not [!Equals [!Ref Token, '']]}
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table', Properties: {BillingMode: PROVISIONED}}
  Hook: {Type: 'AWS::SNS::Topic', Condition: HasToken, Properties: {DisplayName: !Ref Token}}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Code: {ZipFile: v1}, Description: !If [HasToken, !Ref Hook, none]}}
`, layout: "resources: {data: [Orders, Hook]}"}
	first.bothWays(t, func(t *testing.T, e *env) {
		e.deploy(first.template, given("Token", ""))
		e.wantHappened("updated Fn", "deleted Hook")
		e.deploy(first.template)
		e.wantRan()
		later := replace(t, first.template, "v1", "v2", "PROVISIONED", "PAY_PER_REQUEST")
		e.deploy(later)
		e.wantProperty("Fn", "Code.ZipFile", "v2")
		e.wantProperty("Orders", "BillingMode", "PAY_PER_REQUEST")
		e.deploy(later, given("Token", "another"))
		e.wantHappened("created Hook", "updated Fn")
		e.wantProperty("Fn", "Description", e.live("Hook").PhysicalID)
	})
}

// The value is deployed and not given again, so the program does not know what to look for.
func TestAPhysicalIDMadeFromANoEchoValueIsNeverShown(t *testing.T) {
	const bucket = `
  Logs:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties: {BucketName: !Sub '${Token}-logs'}`
	const template = `
Parameters: {Token: {Type: String, NoEcho: true}}
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table'}
  Events: {Type: 'AWS::SNS::Topic', Properties: {TopicName: !Sub '${Token}-events'}}
  Feed: {Type: 'AWS::SNS::Subscription', Properties: {TopicArn: !Ref Events, Protocol: sqs}}
  Role: {Type: 'AWS::IAM::Role', Properties: {RoleName: !Sub '${Token}-role', Path: /}}
  Alarm: {Type: 'AWS::CloudWatch::Alarm', Properties: {AlarmDescription: plain}}` + bucket
	first := scene{template: template, parameters: map[string]string{"Token": secret},
		layout: "unlisted: source\nresources: {data: [Orders], edge: [Alarm]}"}
	for name, c := range map[string]struct {
		edits     []string
		mayRefuse bool
	}{
		"it is left behind":                       {edits: []string{bucket, ""}},
		"it is replaced and retained":             {edits: []string{"-logs", "-audit"}},
		"it is replaced, and so is its reader":    {edits: []string{"-events", "-news"}},
		"AWS names it in a failure":               {edits: []string{"Path: /", "Path: /new/"}, mayRefuse: true},
		"another stack reads an id made from its": {edits: []string{"plain", "!Ref Feed"}, mayRefuse: true},
	} {
		t.Run(name, func(t *testing.T) {
			next := replace(t, template, c.edits...)
			e := first.split(t)
			args := []string{"deploy", "--stack", e.Stack, "--template", e.Write("next.yaml", next), "--allow-delete", "Logs"}
			for _, mode := range [][]string{{"--dry-run"}, {"--dry-run", "--json"}, {"--yes"}} {
				result := e.Run(e.Command(rig.Binary(t), append(args, mode...)...))
				if result.Code != 0 && !c.mayRefuse {
					t.Errorf("deploy %v exited with %d:\n%s", mode, result.Code, result.Output())
				}
				e.wantNoSecret("the output of deploy "+mode[0], result.Output())
			}
			for _, operation := range e.Region.Operations() {
				e.wantNoSecret("a template of "+operation.Stack, operation.Template)
			}
			for _, effect := range e.Region.Effects() {
				if effect.Type == "AWS::SSM::Parameter" {
					e.wantNoSecret("the link "+effect.LogicalID, effect.After.JSON())
				}
			}
			for _, s := range e.Region.Stacks() {
				for key, output := range s.Outputs {
					e.wantNoSecret("the output "+key, output.Value)
				}
			}
		})
	}
}

func (e *env) wantNoSecret(where, text string) {
	e.T.Helper()
	if strings.Contains(text, secret) {
		e.T.Errorf("the NoEcho value is in %s:\n%s", where, text)
	}
}

func TestDiffFindsOutWhetherAGivenValueIsNew(t *testing.T) {
	const template = `
Parameters: {Token: {Type: String, NoEcho: true}}
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: !Ref Token}}`
	e := scene{template: template, parameters: map[string]string{"Token": secret}}.oneStack(t)
	layout, err := plan.ParseLayout("splitter.yaml", "")
	e.Must(err)
	for value, harmed := range map[string]int{secret: 0, "another": 1} {
		report, err := diff.Compare(t.Context(), e.Session(), layout, diff.Proposal{
			Templates: map[string]*cfn.Template{e.Stack: cfntest.Parse(t, template)}, Parameters: map[string]string{"Token": value},
		})
		e.Must(err)
		if report.Harmed() != harmed {
			t.Errorf("with the value %s: got %+v, want %d harmed", value, report, harmed)
		}
		e.wantNoSecret("the report", fmt.Sprintf("%+v", report))
	}
	if sets, err := e.Client.ChangeSets(t.Context(), e.Stack); err != nil || len(sets) > 0 {
		t.Errorf("change sets were left: %v, %v", sets, err)
	}
}

const rotating = `
Parameters: {Token: {Type: String, NoEcho: true}}
Resources:
  Vault: {Type: 'AWS::SecretsManager::Secret', Properties: {SecretString: !Ref Token}}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: plain}}`

// Each stack but the last keeps the old value until the end, and the one that uses it should be spared that.
func TestRotatingAValueTakesOneOperationWhereItIsUsed(t *testing.T) {
	e := scene{template: rotating, parameters: map[string]string{"Token": secret}}.split(t)
	e.deploy(rotating, given("Token", "rotated"))
	e.wantRan("shop", "shop-data", "shop")
}

func TestARotatedValueReachesAStackWithNoRoomForAnotherOutput(t *testing.T) {
	e := scene{template: rotating, parameters: map[string]string{"Token": secret}}.split(t)
	full := rotating + "\nOutputs:" + repeated("Out%d: {Value: a}", plan.MaxOutputs)
	e.deploy(full)
	e.deploy(full, given("Token", "rotated"))
	e.deploy(replace(t, full, "plain", "!Ref Token"))
	e.wantProperty("Fn", "Description", "rotated")
}

func TestAFailureNeverQuotesANameMadeFromADeployedValue(t *testing.T) {
	const queue = "\n  Jobs: {Type: 'AWS::SQS::Queue', Properties: {QueueName: !Sub 'jobs-${Token}'}}"
	e := scene{
		template: rotating, parameters: map[string]string{"Token": secret}, layout: "unlisted: source\nresources: {data: [Vault]}",
	}.split(t)
	again := replace(t, queue, "Jobs", "Again")
	check := func(err error) {
		t.Helper()
		if err == nil || strings.Contains(err.Error(), secret) || !strings.Contains(err.Error(), "NoEcho") {
			t.Errorf("got %v", err)
		}
	}
	check(e.try(rotating + queue + again))
	e.Must(e.Region.Deploy("other", "Resources:"+replace(t, queue, "${Token}", secret), nil, stack.Settings{}))
	check(e.try(rotating + queue))
}
