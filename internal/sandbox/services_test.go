package sandbox_test

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/sandbox"
)

const (
	restAPI = `
  Api: {Type: 'AWS::ApiGateway::RestApi', Properties: {Name: shop}}
  Cart: {Type: 'AWS::ApiGateway::Resource', Properties: {RestApiId: !Ref Api, ParentId: !GetAtt Api.RootResourceId, PathPart: cart}}`
	method = `
  Get:
    Type: AWS::ApiGateway::Method
    Properties: {RestApiId: !Ref Api, ResourceId: !Ref Cart, HttpMethod: GET, AuthorizationType: NONE}`
	stage = `
  Deploy1: {Type: 'AWS::ApiGateway::Deployment', Properties: {RestApiId: !Ref Api}}
  Stage: {Type: 'AWS::ApiGateway::Stage', Properties: {RestApiId: !Ref Api, DeploymentId: !Ref Deploy1, StageName: live}}`
)

func TestF79SnapshotsChangeOnlyWhenMadeAnew(t *testing.T) {
	for name, c := range map[string]struct {
		template, snapshot string
		path               []string
	}{
		"REST API": {restAPI + method + stage, "Deploy", []string{"GET /cart", "AuthorizationType"}},
		"HTTP API": {`
  Api: {Type: 'AWS::ApiGatewayV2::Api'}
  Route: {Type: 'AWS::ApiGatewayV2::Route', Properties: {ApiId: !Ref Api, RouteKey: GET /cart, AuthorizationType: NONE}}
  Deploy1: {Type: 'AWS::ApiGatewayV2::Deployment', DependsOn: Route, Properties: {ApiId: !Ref Api}}
  Stage: {Type: 'AWS::ApiGatewayV2::Stage', Properties: {ApiId: !Ref Api, DeploymentId: !Ref Deploy1}}`,
			"Deploy", []string{"GET /cart", "AuthorizationType"}},
		"function": {`
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: NONE}}
  Version1: {Type: 'AWS::Lambda::Version', Properties: {FunctionName: !GetAtt Fn.Arn}}
  Stage: {Type: 'AWS::Lambda::Alias', Properties: {FunctionName: !Ref Fn, FunctionVersion: !GetAtt Version1.Version, Name: live}}`,
			"Version", []string{"Description"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := shop(t, sandbox.Unknowns{}, "Resources:"+c.template)
			locked := edit(t, "Resources:"+c.template, "NONE", "AWS_IAM")
			w.update(locked)
			equal(t, w.get("Stage").Serves.Get(c.path...).Scalar(), "NONE")
			w.update(edit(t, locked, c.snapshot+"1", c.snapshot+"2"))
			equal(t, w.get("Stage").Serves.Get(c.path...).Scalar(), "AWS_IAM")
		})
	}
}

func TestF79ADeploymentNeedsMethods(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, "Resources:"+restAPI)
	equal(t, w.update("Resources:"+restAPI+stage), types.StackStatusUpdateRollbackComplete)
	contains(t, w.failure(), "doesn't contain any methods")
	equal(t, w.update("Resources:"+edit(t, restAPI, "Name: shop", "Body: {openapi: 3.0.1}")+stage), types.StackStatusUpdateComplete)
}

func TestF98F99AttributesComeChangeAndGo(t *testing.T) {
	const stream = ", StreamSpecification: {StreamViewType: KEYS_ONLY}"
	template := "Resources:\n  Table: {Type: 'AWS::DynamoDB::Table', Properties: {BillingMode: PAY_PER_REQUEST" + stream + "}}"
	reading := template + edit(t, reader, "Queue.QueueName", "Table.StreamArn")
	w := shop(t, sandbox.Unknowns{}, edit(t, template, stream, ""))
	read := func() string { return w.get("Reader").Properties.Get("DisplayName").Scalar() }

	equal(t, w.update(reading), types.StackStatusUpdateComplete)
	first := read()
	equal(t, w.update(edit(t, reading, stream, "")), types.StackStatusUpdateRollbackComplete)
	contains(t, w.failure(), "Attribute 'StreamArn' does not exist")
	lines(t, w.effectsOfUpdate(edit(t, reading, "PAY_PER_REQUEST", "PROVISIONED")), "Table updated BillingMode")
	w.update(edit(t, reading, "KEYS_ONLY", "NEW_IMAGE"))
	if now, err := w.Value("shop", "Table", "StreamArn"); err != nil || read() == first || read() != now.Scalar() {
		t.Errorf("the reader went from %s to %s, and the table has %s (%v)", first, read(), now.Scalar(), err)
	}
}

func TestF99ValuesThatFollowAnUpdateInPlace(t *testing.T) {
	for attribute, c := range map[string]struct{ producer, want string }{
		"LatestVersionNumber":  {"{Type: 'AWS::EC2::LaunchTemplate', Properties: {LaunchTemplateData: {ImageId: old}}}", "2"},
		"DefaultVersionNumber": {"{Type: 'AWS::EC2::LaunchTemplate', Properties: {LaunchTemplateData: {ImageId: old}}}", "1"},
		"Value":                {"{Type: 'AWS::SSM::Parameter', Properties: {Type: String, Value: old}}", "new"},
	} {
		template := "Resources:\n  Producer: " + c.producer + edit(t, reader, "Queue.QueueName", "Producer."+attribute)
		w := shop(t, sandbox.Unknowns{}, template)
		w.update(edit(t, template, "old", "new"))
		equal(t, w.get("Reader").Properties.Get("DisplayName").Scalar(), c.want)
	}
}

func TestF100S3TestsItsDestinations(t *testing.T) {
	const allow = "{Statement: {Effect: Allow, Principal: {Service: s3.amazonaws.com}, Condition: {ArnLike: {'aws:SourceArn': 'arn:*:::up*'}}}}"
	const topic = "\n  Topic: {Type: 'AWS::SNS::Topic'}"
	const toQueue, toTopic = "{QueueConfigurations: [{Queue: !GetAtt Queue.Arn}]}", "{TopicConfigurations: [{Topic: !Ref Topic}]}"
	policy := func(typ, target string) string {
		return "\n  Policy: {Type: 'AWS::" + typ + "', Properties: {" + target + ", PolicyDocument: " + allow + "}}"
	}
	queuePolicy, topicPolicy := policy("SQS::QueuePolicy", "Queues: [!Ref Queue]"), policy("SNS::TopicPolicy", "Topics: [!Ref Topic]")
	for name, c := range map[string]struct {
		destination, notification string
		accepted                  bool
	}{
		"a queue with no policy":     {queue, toQueue, false},
		"a queue that admits it":     {queue + queuePolicy, toQueue, true},
		"an inline policy":           {queue + policy("SQS::QueueInlinePolicy", "Queue: !Ref Queue"), toQueue, true},
		"a queue for another bucket": {queue + edit(t, queuePolicy, "up*", "down*"), toQueue, false},
		"a queue for another sender": {queue + edit(t, queuePolicy, "s3.", "sns."), toQueue, false},
		"a queue from elsewhere":     {queue, "{QueueConfigurations: [{Queue: 'arn:aws:sqs:us-east-1:1:other'}]}", true},
		"a topic's default policy":   {topic, toTopic, true},
		"a topic that admits it":     {topic + topicPolicy, toTopic, true},
		"a topic for another bucket": {topic + edit(t, topicPolicy, "up*", "down*"), toTopic, false},
	} {
		t.Run(name, func(t *testing.T) {
			const bucket = "\n  Bucket: {Type: 'AWS::S3::Bucket', Properties: {BucketName: uploads}}"
			notifying := "Resources:" + c.destination + edit(t, bucket, "uploads", "uploads, NotificationConfiguration: "+c.notification)
			for _, before := range []string{c.destination, c.destination + bucket} {
				w := shop(t, sandbox.Unknowns{}, "Resources:"+before)
				if equal(t, w.update(notifying) == types.StackStatusUpdateComplete, c.accepted); !c.accepted {
					contains(t, w.failure(), "Unable to validate the following destination configurations")
				}
			}
		})
	}
}

func TestF9F101WhatIsInUseIsNotDeleted(t *testing.T) {
	const group = "\n  Group: {Type: 'AWS::EC2::SecurityGroup'}"
	const user = "Parameters: {Id: {Type: String}}\nResources:\n  User: "
	for name, c := range map[string]struct{ used, id, user, effect string }{
		"a group": {
			group, "Group", "{Type: 'AWS::Lambda::Function', Properties: {VpcConfig: {SecurityGroupIds: [!Ref Id]}}}", "not deleted",
		},
		"a subnet": {network, "Subnet", "{Type: 'AWS::EC2::Instance', Properties: {SubnetId: !Ref Id}}", "not deleted"},
		"a snapshot": {
			restAPI + method + stage, "Deploy1", "{Type: 'AWS::ApiGateway::Stage', Properties: {DeploymentId: !Ref Id}}", "not deleted",
		},
		"only named": {group, "Group", "{Type: 'AWS::Lambda::Function', Properties: {Description: !Ref Id}}", "deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			w := shop(t, sandbox.Unknowns{}, "Resources:"+c.used)
			used := w.get(c.id)
			w.deploy("other", user+c.user, "Id", used.PhysicalID)
			effects := w.effectsOfUpdate("Resources:" + spare)
			equal(t, w.describe("shop").StackStatus, types.StackStatusUpdateComplete)
			equal(t, slices.Contains(effects, c.id+" "+c.effect), true)
			equal(t, w.latest(used).Deleted, c.effect == "deleted")
			equal(t, w.latest(used).Owner, "")
		})
	}
}

func TestF8ACleanupTakesReplacedReadersBeforeWhatTheyRead(t *testing.T) {
	const host = "\n  Host: {Type: 'AWS::EC2::Instance', Properties: {SubnetId: !Ref Subnet}}"
	w := shop(t, sandbox.Unknowns{}, "Resources:"+network+host)
	lines(t, w.effectsOfUpdate("Resources:"+edit(t, host, "!Ref Subnet", "subnet-1")),
		"Host created", "Host replaced SubnetId", "Host deleted", "Subnet deleted", "Vpc deleted")
}
