package plan_test

import (
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/plan"
)

func TestSecretsAreTracedThroughResources(t *testing.T) {
	template := cfntest.Parse(t, `
Parameters: {Word: {Type: String, NoEcho: true}, Stage: {Type: String}}
Conditions: {Never: !Equals [a, b]}
Resources:
  Second: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Sub "${First.QueueName}-2"}}
  First: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Ref Word}}
  Tagged: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Ref Stage, Tags: [{Key: word, Value: !Ref Word}]}}
  Lookup: {Type: "Custom::Lookup", Properties: {Input: !Ref Word}}
  Child: {Type: "AWS::CloudFormation::Stack", Properties: {Parameters: {Word: !Ref Word}}}
  FromProvider: {Type: "AWS::SQS::Queue", Properties: {QueueName: !GetAtt Lookup.Name}}
  Resolved: {Type: "AWS::SQS::Queue", Properties: {QueueName: "{{resolve:secretsmanager:name}}"}}
  Both: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Sub "{{resolve:secretsmanager:name}}-${Word}"}}
  Untaken: {Type: "AWS::SQS::Queue", Properties: {QueueName: !If [Never, !Ref Word, plain]}}
  Ping: {Type: "AWS::SQS::Queue", Properties: {QueueName: !If [Never, !Ref Pong, !Ref Word]}}
  Pong: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Sub "${Ping.QueueName}-pong"}}
  Access: {Type: "AWS::IAM::AccessKey"}
  Plain: {Type: "AWS::SSM::Parameter", Properties: {Value: !Ref Stage}}
  Copied: {Type: "AWS::SSM::Parameter", Properties: {Value: !GetAtt Access.SecretAccessKey}}
  Table: {Type: "AWS::Serverless::SimpleTable", Properties: {TableName: !Ref Word}}
`)
	sure := plan.TraceSecrets(template)
	perhaps := plan.TraceMayBeSecret(template, func(p cfn.Parameter) bool { return p.NoEcho },
		cfn.NewEvaluator(template, cfn.Environment{}).Taken)
	for _, c := range []struct {
		name, attribute string
		isSure, mayBe   bool
	}{
		{"Word", "", true, true},
		{"Stage", "", false, false},
		{"First", "Arn", true, true},
		{"Second", "", true, true},
		{"Tagged", "", false, false},
		{"Tagged", "Tags", true, true},
		{"Lookup", "", false, true},
		{"Child", "Outputs.Name", false, true},
		{"Child", "", false, false},
		{"FromProvider", "", false, true},
		{"Resolved", "", true, true},
		{"Untaken", "", true, false},
		{"Pong", "", true, true},
		{"Access", "SecretAccessKey", false, true},
		{"Plain", "Value", false, false},
		{"Copied", "Value", false, true},
		{"Table", "", true, true},
	} {
		read := cfn.Reference{Name: c.name, Attribute: c.attribute}
		if isSure, mayBe := sure.InRead(read) != "", perhaps.InRead(read) != ""; isSure != c.isSure || mayBe != c.mayBe {
			t.Errorf("%s: is secret: %v, may be secret: %v; want %v and %v", read, isSure, mayBe, c.isSure, c.mayBe)
		}
	}
	if got := sure.InProperty("Both", "QueueName"); got != "Word" {
		t.Errorf("a name made from a parameter and a dynamic reference holds %q, want Word", got)
	}
}
