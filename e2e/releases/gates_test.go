package releases_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func TestAnEditedNamePrefixIsGated(t *testing.T) {
	const rest = "\n  Vpc: {Type: 'AWS::EC2::VPC'}\n  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: !Ref Orders}}"
	const prefix = "Resources:\n  Prefix: {Type: 'AWS::SSM::Parameter', Properties: {Type: String, Value: blue}}"
	const stored = "Parameters: {Prefix: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /prefix}}\nResources:"
	for kind, orders := range map[string]string{
		"queue": "\n  Orders: {Type: 'AWS::SQS::Queue', Properties: {QueueName: !Sub '${Prefix.Value}-orders'}}",
		"table": "\n  Orders: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: !Sub '${Prefix.Value}-orders'}}",
	} {
		for _, layer := range []string{"data", "app"} {
			layout := "resources: {network: [Vpc], " + layer + ": [Orders]}"
			gated := func(e *env, next string) {
				e.refuses(next)
				e.deploy(next, allow("Orders"))
				e.wantProperty("Fn", "Description", e.live("Orders").PhysicalID)
				if !slices.Contains(e.happened(), "created Orders") {
					e.T.Errorf("with consent, the deploy did only %q", e.happened())
				}
			}
			t.Run(kind+" in "+layer+" named by a resource", func(t *testing.T) {
				first := scene{template: prefix + orders + rest, layout: layout}
				gated(first.split(t), replace(t, first.template, "blue", "green"))
			})
			t.Run(kind+" in "+layer+" named by a stored value", func(t *testing.T) {
				template := stored + replace(t, orders, "Prefix.Value", "Prefix") + rest
				e := scene{template: template, layout: layout, stored: map[string]string{"/prefix": "blue"}}.split(t)
				e.Region.SetParameter("/prefix", "green")
				gated(e, template)
			})
		}
	}
}

func TestANewPasswordIsGated(t *testing.T) {
	first := scene{template: `
Resources:
  Password: {Type: 'AWS::SecretsManager::Secret', Properties: {GenerateSecretString: {PasswordLength: 20}}}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: !Ref Password}}
`}
	e, longer := first.split(t), replace(t, first.template, "20", "32")
	e.refuses(longer)
	e.deploy(longer, allow("Password"))
	e.wantHappened(string(sandbox.SecretWritten)+" Password", "updated Password")
}

func TestATableRenamedWithItsReaderIsGated(t *testing.T) {
	first := scene{template: `
Resources:
  Vpc: {Type: 'AWS::EC2::VPC'}
  CartTable: {Type: 'AWS::DynamoDB::Table', Properties: {BillingMode: PAY_PER_REQUEST}}
  CartFn: {Type: 'AWS::Lambda::Function', Properties: {Description: !Ref CartTable}}
`}
	e, renamed := first.split(t), replace(t, first.template, "Cart", "Basket")
	e.refuses(renamed)
	e.deploy(renamed, allow("CartTable"))
	e.wantProperty("BasketFn", "Description", e.live("BasketTable").PhysicalID)
}

func TestARuleIsCheckedBeforeAnyStackChanges(t *testing.T) {
	first := scene{template: `
Parameters:
  Stage: {Type: String, Default: prod}
  Billing: {Type: String, Default: PROVISIONED}
Rules:
  ProdIsProvisioned:
    RuleCondition: !Equals [!Ref Stage, prod]
    Assertions: [{Assert: !Equals [!Ref Billing, PROVISIONED]}]
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table', Properties: {BillingMode: !Ref Billing}}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: !Sub '${Stage} ${Orders}'}}
`}
	first.bothWays(t, func(_ *testing.T, e *env) {
		e.refuses(first.template, given("Billing", "PAY_PER_REQUEST"))
		e.deploy(first.template, given("Billing", "PAY_PER_REQUEST"), given("Stage", "test"))
		e.wantProperty("Orders", "BillingMode", "PAY_PER_REQUEST")
	})
}

func TestAStoreNamedByADynamicReferenceIsGatedOnceTheValueHasChanged_F56(t *testing.T) {
	first := scene{stored: map[string]string{"/prefix": "prod"}, template: `
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: '{{resolve:ssm:/prefix}}-orders', BillingMode: PROVISIONED}}
  Jobs: {Type: 'AWS::SQS::Queue', Properties: {QueueName: '{{resolve:ssm:/prefix}}-jobs', DelaySeconds: 1}}
  Files: {Type: 'AWS::S3::Bucket'}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Code: {ZipFile: v1}, Description: !Ref Files}}`}
	e, next := first.split(t), replace(t, first.template, "DelaySeconds: 1", "DelaySeconds: 2")
	e.deploy(next)
	e.wantHappened("updated Jobs")

	e.Region.SetParameter("/prefix", "d")
	e.refuses(first.template)
	e.refuses(replace(t, next, "PROVISIONED", "PAY_PER_REQUEST"))
	e.deploy(replace(t, next, "v1", "v2"))
	e.wantHappened("updated Fn")
	e.deploy(first.template, allow("Jobs"))
	e.wantProperty("Jobs", "QueueName", "d-jobs")
}

func TestAChangedDynamicReferenceIsFollowedToTheStoresThatItReplaces_F56(t *testing.T) {
	first := scene{stored: map[string]string{"/prefix": "app"}, template: withEdge + `
  Subnets: {Type: 'AWS::RDS::DBSubnetGroup', Properties: {DBSubnetGroupName: '{{resolve:ssm:/prefix}}', DBSubnetGroupDescription: one}}
  Db: {Type: 'AWS::RDS::DBInstance', Properties: {DBSubnetGroupName: !Ref Subnets}}`}
	e := first.split(t)
	e.Region.SetParameter("/prefix", "app-2")
	e.refuses(replace(t, first.template, "Description: one", "Description: two"))
}

func TestADeployThatReplacedADynamicallyNamedResourceGoesOnAndNotBack(t *testing.T) {
	const named = `
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table'}
  Carts: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: '{{resolve:ssm:/prefix}}-one', BillingMode: PROVISIONED}}
  Alarm: {Type: 'AWS::CloudWatch::Alarm', Properties: {AlarmDescription: !Ref Carts}}`
	for name, c := range map[string]struct{ prefix, old, now, want string }{
		"by its text":         {"app", "-one", "-two", "app-two"},
		"by the stored value": {"new", "PROVISIONED", "PAY_PER_REQUEST", "new-one"},
	} {
		t.Run(name, func(t *testing.T) {
			e := scene{stored: map[string]string{"/prefix": "app"}, template: named, layout: edgeLayout}.split(t)
			e.Region.SetParameter("/prefix", c.prefix)
			e.Box.FailNext("shop-edge", sandbox.Update, "Alarm", "no capacity")
			next := replace(t, named, c.old, c.now)
			if err := e.try(next, allow("Carts")); err == nil || !strings.Contains(err.Error(), "did not go back") {
				t.Errorf("got %v", err)
			}
			e.deploy(next, allow("Carts"))
			e.wantProperty("Alarm", "AlarmDescription", c.want)
			e.wantSound()
		})
	}
}

func TestAnSSMParametersValueCrossesStacksUnlessItMayBeSecret(t *testing.T) {
	const settings = `
  Key: {Type: 'AWS::IAM::AccessKey'}
  Plain: {Type: 'AWS::SSM::Parameter', Properties: {Type: String, Value: !Sub 'one ${Orders}'}}
  Private: {Type: 'AWS::SSM::Parameter', Properties: {Type: String, Value: !GetAtt Key.SecretAccessKey}}`
	e := scene{template: withEdge + settings, layout: edgeLayout}.split(t)
	e.refuses(replace(t, withEdge, "v1 ${Fn}", "${Private.Value}") + settings)
	for _, word := range []string{"one", "two"} {
		e.deploy(replace(t, withEdge+settings, "v1 ${Fn}", "${Plain.Value}", "'one ", "'"+word+" "))
		e.wantProperty("Alarm", "AlarmDescription", word+" "+e.live("Orders").PhysicalID)
		e.wantSound()
	}
}

// nestedData has a table in a nested stack, at any depth, and a change in an earlier stack that must wait for the gate.
func nestedData(t *testing.T, unknowns sandbox.Unknowns) scene {
	const table = "\n  Archive: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: !Ref Name, BillingMode: PROVISIONED}}"
	const child = "Parameters: {Name: {Type: String}}\nResources:\n  Topic: {Type: 'AWS::SNS::Topic'}"
	const inner = `
  Inner:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: 'https://artifacts.s3.amazonaws.com/with-table', Parameters: {Name: !Ref Name}}`
	return scene{unknowns: unknowns, template: `
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table', Properties: {BillingMode: PROVISIONED}}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Code: {ZipFile: v1}, Description: !Ref Orders}}` + nestedEntry,
		children: map[string]string{
			"with-table":         child + table,
			"without-table":      child,
			"with-table-edited":  child + replace(t, table, "PROVISIONED", "PAY_PER_REQUEST"),
			"deep/with-table":    child + inner,
			"deep/without-table": child + replace(t, inner, "with-table", "without-table"),
		}}
}

const nestedEntry = `
  Child:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: 'https://artifacts.s3.amazonaws.com/with-table', Parameters: {Name: !Sub '${Orders}-archive'}}`

func TestANestedStackIsGatedLikeTheDataInIt(t *testing.T) {
	for name, c := range map[string]struct{ key, old, now string }{
		"the table is removed":        {"with-table", "with-table", "without-table"},
		"the table is replaced":       {"with-table", "-archive", "-history"},
		"the nested stack is removed": {"with-table", nestedEntry, ""},
		"a deeper table is removed":   {"deep/with-table", "with-table", "without-table"},
	} {
		t.Run(name, func(t *testing.T) {
			first := nestedData(t, sandbox.Unknowns{})
			first.template = replace(t, first.template, "with-table", c.key)
			e, next := first.split(t), replace(t, first.template, c.old, c.now, "PROVISIONED", "PAY_PER_REQUEST")
			e.refuses(next)
			e.deploy(next, allow("Child", "Archive"))
			if !slices.Contains(e.happened(), "deleted Archive") {
				t.Errorf("with consent, the deploy did only %q", e.happened())
			}
		})
	}
}

func TestANestedStackThatKeepsItsDataNeedsNoConsent(t *testing.T) {
	first := nestedData(t, sandbox.Unknowns{})
	first.bothWays(t, func(t *testing.T, e *env) {
		e.deploy(replace(t, first.template, "with-table", "with-table-edited"))
		e.wantHappened("updated Archive", "updated Child")
	})
}

func TestAPolicyInANestedStackIsEvaluated_F6(t *testing.T) {
	for condition, isRetained := range map[string]bool{"!Not [!Equals [!Ref Name, '']]": true, "!Equals [!Ref Name, '']": false} {
		first := nestedData(t, sandbox.Unknowns{})
		first.children["with-table"] = replace(t, first.children["with-table"], "\nResources:", "\nConditions: {Keep: "+condition+"}\nResources:",
			"Archive: {", "Archive: {DeletionPolicy: !If [Keep, Retain, Delete], ")
		e, next := first.split(t), replace(t, first.template, nestedEntry, "")
		if !isRetained {
			e.refuses(next)
			continue
		}
		if e.deploy(next); slices.Contains(e.happened(), "deleted Archive") {
			t.Errorf("the table was deleted: %q", e.happened())
		}
	}
}

func TestAnUntouchedNestedStackNeedsNoConsentWhateverItsPreviewSays_F102(t *testing.T) {
	for _, unknowns := range []sandbox.Unknowns{{NestedInputsUnknown: true}, {NestedPreviewFails: true}} {
		first := nestedData(t, unknowns)
		e := first.split(t)
		e.deploy(replace(t, first.template, "v1", "v2"))
		e.wantHappened("updated Fn")
	}
}

func TestAStackIsListedAgainBeforeItIsDeleted(t *testing.T) {
	const alerts = "\n  Alerts: {Type: 'AWS::SNS::Topic'}"
	first := scene{template: `
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table'}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: !Ref Alerts}}` + alerts,
		layout: "resources: {network: [Alerts], data: [Orders]}"}
	e := first.split(t)
	var once sync.Once
	var added error
	e.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "ExecuteChangeSet" && call.Stack == e.Stack {
			once.Do(func() {
				const theirs = "\nResources:\n  Theirs: {Type: 'AWS::S3::Bucket'}"
				template := replace(t, e.Region.Stacks()["shop-network"].Template, "\nResources:", theirs)
				added = e.Region.Deploy("shop-network", template, nil, stack.Settings{})
			})
		}
		return sandbox.NoFault
	})
	// The deploy may stop, or finish without that stack.
	_ = e.try(replace(t, first.template, alerts, "", "!Ref Alerts", "none"))
	e.Must(added)
	if !slices.Contains(e.happened(), "created Theirs") || slices.Contains(e.happened(), "deleted Theirs") {
		t.Errorf("a bucket that someone added to the stack meanwhile did not outlive the deploy: %q", e.happened())
	}
}
