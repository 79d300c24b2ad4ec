package catalog

import (
	"slices"
	"strings"
)

// UnitRank says whether a person would call a resource a thing of its own.
type UnitRank int

// The ranks.
const (
	// Part belongs to another resource, if it exists only for that one.
	Part UnitRank = iota
	// Thing is never part of another resource, and has parts of its own.
	Thing
	// Hub is a Thing that many others use. Naming it does not make a resource a part of it.
	Hub
)

const (
	things = `ApiGateway::Resource ApiGateway::Stage ApiGatewayV2::Route ApiGatewayV2::Stage AppRunner::Service
		AppSync::DataSource AppSync::Resolver AutoScaling::AutoScalingGroup Batch::JobDefinition CloudFormation::Stack
		CloudFront::Distribution CodeBuild::Project CodePipeline::Pipeline EC2::Instance EC2::SecurityGroup EC2::Subnet
		ECS::Service Glue::Job KinesisFirehose::DeliveryStream Lambda::Function SNS::Topic StepFunctions::StateMachine WAFv2::WebACL`
	hubs = `ApiGateway::RestApi ApiGatewayV2::Api AppSync::GraphQLApi EC2::VPC ECS::Cluster EKS::Cluster
		ElasticLoadBalancingV2::LoadBalancer Events::EventBus Route53::HostedZone`
	// released are the types that a release of new code changes or adds.
	released = `ApiGateway::Deployment ApiGatewayV2::Deployment AppRunner::Service AppSync::FunctionConfiguration AppSync::Resolver
		ECS::Service ECS::TaskDefinition Lambda::Alias Lambda::Function Lambda::LayerVersion Lambda::Version Serverless::Function`
)

// attachedBy gives the properties in which a resource names what it is a part of. The first that names one counts.
var attachedBy = map[string]string{
	"ApiGateway::Method":                          "ResourceId",
	"ApiGatewayV2::IntegrationResponse":           "IntegrationId",
	"ApiGatewayV2::RouteResponse":                 "RouteId",
	"ApplicationAutoScaling::ScalableTarget":      "ResourceId",
	"ApplicationAutoScaling::ScalingPolicy":       "ScalingTargetId",
	"AutoScaling::ScalingPolicy":                  "AutoScalingGroupName",
	"CloudWatch::Alarm":                           "Dimensions Metrics",
	"EC2::NetworkAclEntry":                        "NetworkAclId",
	"EC2::Route":                                  "RouteTableId",
	"EC2::SecurityGroupEgress":                    "GroupId",
	"EC2::SecurityGroupIngress":                   "GroupId",
	"EC2::SubnetNetworkAclAssociation":            "SubnetId",
	"EC2::SubnetRouteTableAssociation":            "SubnetId",
	"EC2::VPCGatewayAttachment":                   "VpcId",
	"ElasticLoadBalancingV2::Listener":            "LoadBalancerArn",
	"ElasticLoadBalancingV2::ListenerCertificate": "ListenerArn",
	"ElasticLoadBalancingV2::ListenerRule":        "Actions",
	"Events::Rule":                                "Targets",
	"IAM::ManagedPolicy":                          "Roles",
	"IAM::Policy":                                 "Roles Users Groups",
	"IAM::RolePolicy":                             "RoleName",
	"KMS::Alias":                                  "TargetKeyId",
	"Lambda::Alias":                               "FunctionName",
	"Lambda::EventInvokeConfig":                   "FunctionName",
	"Lambda::EventSourceMapping":                  "FunctionName",
	"Lambda::Permission":                          "FunctionName",
	"Lambda::Url":                                 "TargetFunctionArn",
	"Lambda::Version":                             "FunctionName",
	"Logs::LogGroup":                              "LogGroupName",
	"Logs::MetricFilter":                          "LogGroupName",
	"Logs::SubscriptionFilter":                    "LogGroupName",
	"S3::BucketPolicy":                            "Bucket",
	"SNS::Subscription":                           "Endpoint TopicArn",
	"SNS::TopicInlinePolicy":                      "TopicArn",
	"SNS::TopicPolicy":                            "Topics",
	"SQS::QueueInlinePolicy":                      "Queue",
	"SQS::QueuePolicy":                            "Queues",
	"Scheduler::Schedule":                         "Target",
	"SecretsManager::ResourcePolicy":              "SecretId",
	"SecretsManager::RotationSchedule":            "SecretId",
	"SecretsManager::SecretTargetAttachment":      "TargetId",
}

var thingNames, hubNames, releasedNames = strings.Fields(things), strings.Fields(hubs), strings.Fields(released)

// UnitRankOf gives a type's rank. Whatever holds data is a thing, except a log group.
func UnitRankOf(name string) UnitRank {
	switch {
	case slices.Contains(hubNames, short(name)):
		return Hub
	case slices.Contains(thingNames, short(name)), strings.HasPrefix(name, "AWS::Serverless::"):
		return Thing
	case Lookup(name).Stateful && name != "AWS::Logs::LogGroup":
		return Thing
	}
	return Part
}

// AttachedBy lists the properties in which a resource of the type names what it is a part of.
func AttachedBy(name string) []string { return strings.Fields(attachedBy[short(name)]) }

// Released reports whether a release of new code changes or adds resources of the type.
func Released(name string) bool { return slices.Contains(releasedNames, short(name)) }
