package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// attachedElsewhere are properties that other resources, perhaps of other stacks, add to.
var attachedElsewhere = map[string]string{
	"AutoScaling::AutoScalingGroup":       "LifecycleHookSpecificationList",
	"EC2::Instance":                       "Volumes NetworkInterfaces BlockDeviceMappings",
	"EC2::SecurityGroup":                  "SecurityGroupIngress SecurityGroupEgress",
	"ECS::Cluster":                        "CapacityProviders DefaultCapacityProviderStrategy",
	"ElasticLoadBalancingV2::Listener":    "Certificates",
	"ElasticLoadBalancingV2::TargetGroup": "Targets",
	"Events::EventBus":                    "Policy",
	"IAM::Group":                          "Policies ManagedPolicyArns",
	"IAM::ManagedPolicy":                  "Roles Users Groups",
	"IAM::Role":                           "Policies ManagedPolicyArns",
	"IAM::User":                           "Policies ManagedPolicyArns Groups",
	"RDS::DBSecurityGroup":                "DBSecurityGroupIngress",
	"S3::Bucket":                          "NotificationConfiguration",
	"SNS::Topic":                          "Subscription",
}

// defaultsInArrays are lists of settings that the service fills up with those the template omits.
var defaultsInArrays = map[string]string{
	"Cognito::UserPool":                    "Schema",
	"ElasticLoadBalancingV2::Listener":     "ListenerAttributes",
	"ElasticLoadBalancingV2::LoadBalancer": "LoadBalancerAttributes",
	"ElasticLoadBalancingV2::TargetGroup":  "TargetGroupAttributes",
}

// caseless are properties whose case the service changes. Elsewhere, case is a real difference.
const caseless = `CacheParameterGroupName CacheSubnetGroupName ClusterIdentifier ClusterName ClusterSubnetGroupName
	CidrIpv6 DBClusterIdentifier DBClusterParameterGroupName DBInstanceIdentifier DBParameterGroupName DBSubnetGroupName
	DestinationIpv6CidrBlock DomainName Engine Family IpProtocol Ipv6CidrBlock OptionGroupName PreferredMaintenanceWindow
	Protocol ReplicationGroupId`

// FalseDrift reports whether one property difference from drift detection is a known false alarm
// (F52). The path is a JSON pointer, and the kind is ADD, REMOVE or NOT_EQUAL.
func FalseDrift(typeName, path, kind, expected, actual string) bool {
	steps := strings.Split(strings.TrimPrefix(path, "/"), "/")
	if strings.Contains(expected, "{{resolve:") && kind == "NOT_EQUAL" {
		return true
	}
	// Autoscaling moves a table's capacity, and its import writes nothing (F21, F95).
	if strings.HasPrefix(typeName, "AWS::DynamoDB::") && SelfChanging(typeName, steps...) {
		return true
	}
	property, last := steps[0], steps[len(steps)-1]
	othersAddToIt, serviceFillsIt := attached(typeName, property), listed(defaultsInArrays[short(typeName)], property)
	switch kind {
	case "ADD":
		isAttachment := othersAddToIt && !insideItem(steps)
		isSystemTag := strings.HasSuffix(property, "Tags") && onlySystemTags(last, actual)
		isItemsDefault := insideItem(steps) && listed("false 0", actual)
		return isAttachment || serviceFillsIt || isSystemTag || blank(actual) || isItemsDefault
	case "REMOVE":
		return blank(expected)
	case "NOT_EQUAL":
		// A template that names only the major version leaves the rest to the service.
		isMinorVersion := last == "EngineVersion" && strings.HasPrefix(strings.Trim(actual, `"`), strings.Trim(expected, `"`)+".")
		onlyGainedItems := len(steps) == 1 && (othersAddToIt || serviceFillsIt) && among(last, expected, actual)
		return spelling(last, expected) == spelling(last, actual) || isMinorVersion || onlyGainedItems
	}
	return false
}

// attached reports whether other resources, perhaps of other stacks, add to this top-level property.
func attached(typeName, property string) bool {
	return listed(attachedElsewhere[short(typeName)], property)
}

// among reports whether both texts are lists, and the second has every item of the first.
func among(property, expected, actual string) bool {
	var wanted, found []json.RawMessage
	if json.Unmarshal([]byte(expected), &wanted) != nil || json.Unmarshal([]byte(actual), &found) != nil {
		return false
	}
	return !slices.ContainsFunc(wanted, func(item json.RawMessage) bool {
		return !slices.ContainsFunc(found, func(other json.RawMessage) bool {
			return spelling(property, string(item)) == spelling(property, string(other))
		})
	})
}

// insideItem reports whether the path goes on past the index of a list. An addition there, such as
// a statement added by hand to an inline policy, is no attachment.
func insideItem(steps []string) bool {
	return slices.ContainsFunc(steps[:len(steps)-1], func(step string) bool { return strings.Trim(step, "0123456789") == "" })
}

func blank(value string) bool { return value == "" || listed(`null [] {} ""`, value) }

// onlySystemTags takes tags as a map's key or as a list's items.
func onlySystemTags(key, value string) bool {
	var tags []struct{ Key string }
	if json.Unmarshal([]byte("["+strings.Trim(value, "[]")+"]"), &tags) != nil || len(tags) == 0 {
		tags = []struct{ Key string }{{key}}
	}
	return !slices.ContainsFunc(tags, func(tag struct{ Key string }) bool { return !SystemTag(tag.Key) })
}

// SystemTag reports whether a tag of that key is put on resources by AWS, or by CDK's custom resources.
func SystemTag(key string) bool {
	return strings.HasPrefix(key, "aws:") || strings.HasPrefix(key, "aws-cdk:cr-owned") || key == "AmazonECSManaged"
}

// spelling gives equivalent values the same text: "1" and 1, a list of one and its item, and
// lists and objects whatever their order.
func spelling(property, text string) string {
	var value any = text
	if json.Valid([]byte(text)) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&value) != nil {
			return text
		}
	}
	return spell(property, value)
}

func spell(property string, value any) string {
	var parts []string
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, spell(property, item))
		}
		if len(parts) == 1 {
			return parts[0]
		}
		slices.Sort(parts)
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		for key, item := range v {
			parts = append(parts, strconv.Quote(key)+":"+spell(key, item))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	}
	text := fmt.Sprint(value)
	lower := strings.ToLower(text)
	if number, ok := protocolNumbers[lower]; ok && property == "IpProtocol" {
		lower = number
	}
	if listed(caseless, property) || listed("true false", lower) {
		text = lower
	}
	return strconv.Quote(text)
}

var protocolNumbers = map[string]string{"all": "-1", "icmp": "1", "tcp": "6", "udp": "17", "icmpv6": "58"}
