package transform_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/sandbox/transform"
)

func input() transform.Input {
	return transform.Input{Environment: cfn.Environment{
		Account: "111111111111", Region: "us-east-1", Partition: "aws", StackName: "shop", Parameters: map[string]string{},
	}}
}

func fetchFrom(objects map[string]string) func(string) (string, bool) {
	return func(address string) (string, bool) {
		body, ok := objects[address]
		return body, ok
	}
}

func read(t *testing.T, path string) *cfn.Template {
	t.Helper()
	template, err := cfn.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

// mustApply also requires that the result has no dangling reference and no cycle.
func mustApply(t *testing.T, template *cfn.Template, in transform.Input) *cfn.Template {
	t.Helper()
	processed, err := transform.Apply(template, in)
	if err == nil {
		err = processed.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return processed
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// same compares a tree with one written in YAML.
func same(t *testing.T, got *cfn.Node, want string) {
	t.Helper()
	expected, err := cfn.ParseDocument(want)
	if err != nil {
		t.Fatal(err)
	}
	if !got.Equal(expected) {
		t.Errorf("got  %s\nwant %s", got.Canonical(), expected.Canonical())
	}
}

const queue = "Resources: {Queue: {Type: AWS::SQS::Queue}}\n"

func TestPlainTemplateIsItsOwnProcessedForm(t *testing.T) {
	template := cfntest.Parse(t, queue)
	equal(t, mustApply(t, template, input()) == template, true)
}

func TestLanguageExtensionsBakeParametersIn(t *testing.T) {
	template := cfntest.Parse(t, `
Transform: AWS::LanguageExtensions
Parameters:
  Names: {Type: CommaDelimitedList, Default: "A,B"}
  Env: {Type: String, Default: test}
Mappings: {Sizes: {test: {Days: 1}}}
Conditions:
  Prod: !Equals [!Ref Env, prod]
Resources:
  Fn::ForEach::Queues:
    - Name
    - !Ref Names
    - Queue${Name}: {Type: AWS::SQS::Queue}
  Note:
    Type: Custom::Note
    DeletionPolicy: !If [Prod, Retain, Delete]
    UpdateReplacePolicy: !If [Prod, !Ref AWS::NoValue, Delete]
    Properties:
      Count: {Fn::Length: !Ref Names}
      Days: !FindInMap [Sizes, !Ref Env, Days, {DefaultValue: 30}]
      Mixed: !Sub "${Env} ${!Env} ${QueueA.Arn}"
      Stack: !Ref AWS::StackName
      Static: {Fn::ToJsonString: {env: !Ref Env}}
      Live: {Fn::ToJsonString: {queue: !Ref QueueB, debug: !If [Prod, !Ref AWS::NoValue, x]}}
`)
	in := input()
	in.Environment.Parameters["Env"] = "prod"
	same(t, mustApply(t, template, in).Section("Resources"), `
QueueA: {Type: AWS::SQS::Queue}
QueueB: {Type: AWS::SQS::Queue}
Note:
  Type: Custom::Note
  DeletionPolicy: Retain
  Properties:
    Count: 2
    Days: 30
    Mixed: !Sub "prod ${!Env} ${QueueA.Arn}"
    Stack: !Ref AWS::StackName
    Static: '{"env":"prod"}'
    Live: !Join ["", ['{"queue":"', !Ref QueueB, '"}']]
`)
}

const including = `
Transform: [Stamp, AWS::LanguageExtensions]
Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      DelaySeconds: 1
      Fn::Transform: {Name: AWS::Include, Parameters: {Location: !Sub "s3://parts-${AWS::Region}/queue.yaml"}}
      Tags:
        Fn::Transform: {Name: Tagger}
`

func TestIncludesAndMacros(t *testing.T) {
	template, in := cfntest.Parse(t, including), input()
	macros, includes := transform.Needs(template, in.Environment)
	equal(t, macros, []string{"Stamp", "Tagger"})
	equal(t, includes, []string{"s3://parts-us-east-1/queue.yaml"})

	in.Fetch = fetchFrom(map[string]string{includes[0]: "FifoQueue: true"})
	in.Macros = map[string]transform.Macro{
		"Stamp":  func(n *cfn.Node) (*cfn.Node, error) { return n.With("Description", cfn.NewString("stamped")), nil },
		"Tagger": func(*cfn.Node) (*cfn.Node, error) { return cfn.NewList(), nil },
	}
	same(t, mustApply(t, template, in).Root, `
Description: stamped
Resources: {Queue: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 1, FifoQueue: true, Tags: []}}}
`)
}

const rotation = `
Resources:
  Secret: {Type: AWS::SecretsManager::Secret}
  Subnet: {Type: AWS::EC2::Subnet}
  Rotation:
    Type: AWS::SecretsManager::RotationSchedule
    Properties:
      SecretId: !Ref Secret
      HostedRotationLambda: {RotationType: MySQLSingleUser, VpcSubnetIds: !Ref Subnet}
`

func TestHostedRotationBecomesANestedStack(t *testing.T) {
	for _, version := range []string{"2020-07-23", "2024-09-16"} {
		resources := mustApply(t, cfntest.Parse(t, "Transform: AWS::SecretsManager-"+version+rotation), input()).Section("Resources")
		same(t, resources.Get("Rotation", "Properties"),
			"{SecretId: !Ref Secret, RotationLambdaARN: !GetAtt [RotationHostedRotationLambda, Outputs.RotationLambdaARN]}")
		same(t, resources.Get("RotationHostedRotationLambda", "Type"), "AWS::CloudFormation::Stack")
		same(t, resources.Get("RotationHostedRotationLambda", "Properties", "Parameters", "VpcSubnetIds"), "!Ref Subnet")
	}
}

func TestRefusals(t *testing.T) {
	const sam = "Transform: AWS::Serverless-2016-10-31\nParameters: {P: {Type: String}}\nResources:\n  "
	event := func(text string) string {
		return sam + "F: {Type: AWS::Serverless::Function, Properties: {Events: {E: " + text + "}}}"
	}
	included := func(address string) string {
		return queue + "Outputs: {Fn::Transform: {Name: AWS::Include, Parameters: {Location: '" + address + "'}}}"
	}
	in := input()
	in.Fetch = fetchFrom(map[string]string{"s3://b/broken": "{a: ["})
	in.Macros = map[string]transform.Macro{"Broken": func(*cfn.Node) (*cfn.Node, error) { return nil, errors.New("boom") }}
	for _, c := range []struct{ text, want string }{
		{"Transform: Missing\n" + queue, "No transform named 111111111111::Missing found."},
		{"Transform: Broken\n" + queue, "Transform Broken failed with: boom"},
		{included("s3://b/absent"), "Transform AWS::Include failed with: S3 object s3://b/absent does not exist."},
		{included("s3://b/broken"), "should be valid Yaml/JSON"},
		{"Transform: AWS::SecretsManager-2020-07-23" + rotation + "      RotationLambdaARN: x", "Can only specify either"},
		{event("{Type: S3, Properties: {Bucket: !Ref P}}"), "Event with id [E] is invalid. S3 events must reference an S3 bucket in the same template."},
		{event("{Type: Cognito, Properties: {UserPool: !Ref P}}"), "Cognito events must reference a Cognito UserPool in the same template."},
		{event("{Type: Api, Properties: {RestApiId: !Ref P}}"), "RestApiId must be a valid reference"},
		{event("{Type: Carrier}"), "does not model an event of the type Carrier"},
		{event("{Type: SNS, Properties: {SqsSubscription: true}}"), "pip install aws-sam-translator"},
		{event("{Type: SQS}") + "\n  FRole: {Type: AWS::IAM::Role}", `A resource with id "FRole" already exists`},
		{sam + "G: {Type: AWS::Serverless::GraphQLApi}", "does not model AWS::Serverless::GraphQLApi"},
	} {
		if _, err := transform.Apply(cfntest.Parse(t, c.text), in); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
