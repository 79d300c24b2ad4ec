package catalog

import "slices"

// alsoNaming are the properties, besides its name and keys, whose values end up in a resource's physical id or ARN.
var alsoNaming = map[string]string{
	"ECS::Service":                         "Cluster",
	"ECS::TaskDefinition":                  "Family",
	"ElasticLoadBalancingV2::Listener":     "LoadBalancerArn",
	"ElasticLoadBalancingV2::ListenerRule": "ListenerArn",
	"Events::Rule":                         "EventBusName",
	"IAM::Group":                           "Path",
	"IAM::InstanceProfile":                 "Path",
	"IAM::ManagedPolicy":                   "Path ManagedPolicyName",
	"IAM::Role":                            "Path",
	"IAM::User":                            "Path",
	"Kinesis::StreamConsumer":              "StreamARN ConsumerName",
	"Lambda::Alias":                        "FunctionName",
	"Lambda::LayerVersion":                 "LayerName",
	"Lambda::Url":                          "TargetFunctionArn",
	"Lambda::Version":                      "FunctionName",
	"SNS::Subscription":                    "TopicArn",
	"StepFunctions::StateMachineVersion":   "StateMachineArn",
}

// IsNamedBy reports whether a top-level property's value may be part of the resource's physical id or ARN.
func (t Type) IsNamedBy(property string) bool {
	return property == t.NameProperty || property == "Name" ||
		slices.Contains(t.Keys, property) || listed(alsoNaming[short(t.Name)], property)
}
