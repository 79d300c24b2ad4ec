package catalog

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

type keyRule func(subject) (Source, error)

// keyRules are the identifier keys that the general rules would get wrong (F27), by type and key.
var keyRules = map[string]keyRule{
	"ApiGateway::BasePathMapping BasePath":                    propertyOr("BasePath", "(none)"),
	"AppSync::GraphQLApi ApiId":                               lastSegment,
	"ApplicationAutoScaling::ScalingPolicy ScalableDimension": firstDeclared("ScalableDimension", "ScalingTargetId"),
	"Batch::JobDefinition JobDefinitionName":                  jobDefinitionName,
	"Cognito::IdentityPoolRoleAttachment Id":                  firstDeclared("IdentityPoolId"),
	"EC2::Route CidrBlock": firstDeclared("DestinationCidrBlock",
		"DestinationIpv6CidrBlock", "DestinationPrefixListId"),
	"EC2::SecurityGroup Id":                     physicalIDOr("sg-", "GroupId"),
	"EC2::SecurityGroupEgress Id":               securityGroupRule,
	"EC2::SecurityGroupIngress Id":              securityGroupRule,
	"EC2::VPCGatewayAttachment AttachmentType":  gatewayKind,
	"ECS::Service Cluster":                      serviceCluster,
	"Events::EventBusPolicy EventBusName":       propertyOr("EventBusName", "default"),
	"Events::Rule Arn":                          physicalIDOr("arn:", "Arn"),
	"SecretsManager::ResourcePolicy Id":         wholePhysicalID,
	"SecretsManager::RotationSchedule Id":       wholePhysicalID,
	"SecretsManager::SecretTargetAttachment Id": wholePhysicalID,
}

// Canonical turns the value found for a key into the form that import expects.
func Canonical(typeName, key, value string) string {
	switch short(typeName) + " " + key {
	case "EC2::Route CidrBlock":
		if prefix, err := netip.ParsePrefix(value); err == nil {
			return prefix.Masked().String()
		}
	case "ApplicationAutoScaling::ScalingPolicy ScalableDimension":
		// A ScalingTargetId is resource|dimension|namespace.
		if parts := strings.Split(value, "|"); len(parts) == 3 {
			return parts[1]
		}
	case "ApiGateway::BasePathMapping BasePath":
		if value == "" {
			return "(none)"
		}
	}
	return value
}

func wholePhysicalID(s subject) (Source, error) { return Source{Value: s.physicalID}, nil }

func lastSegment(s subject) (Source, error) {
	return Source{Value: s.physicalID[strings.LastIndex(s.physicalID, "/")+1:]}, nil
}

// jobDefinitionName reads the name from an ARN that ends in job-definition/name:revision.
func jobDefinitionName(s subject) (Source, error) {
	source, err := lastSegment(s)
	source.Value, _, _ = strings.Cut(source.Value, ":")
	return source, err
}

func physicalIDOr(prefix, attribute string) keyRule {
	return func(s subject) (Source, error) {
		if strings.HasPrefix(s.physicalID, prefix) {
			return wholePhysicalID(s)
		}
		return Source{Attribute: attribute}, nil
	}
}

func propertyOr(property, otherwise string) keyRule {
	return func(s subject) (Source, error) {
		if s.declares(property) {
			return Source{Property: property}, nil
		}
		return Source{Value: otherwise}, nil
	}
}

func firstDeclared(properties ...string) keyRule {
	return func(s subject) (Source, error) {
		for _, property := range properties {
			if s.declares(property) {
				return Source{Property: property}, nil
			}
		}
		return Source{}, fmt.Errorf("import needs its %s, which the template does not set", strings.Join(properties, " or "))
	}
}

func securityGroupRule(s subject) (Source, error) {
	if s.physicalID != "" && !strings.HasPrefix(s.physicalID, "sgr-") {
		return Source{}, errors.New("import needs the rule's sgr- id, and CloudFormation knows this rule by an older kind of id")
	}
	return wholePhysicalID(s)
}

func gatewayKind(s subject) (Source, error) {
	switch {
	case s.declares("InternetGatewayId") == s.declares("VpnGatewayId"):
		return Source{Attribute: "AttachmentType"}, nil
	case s.declares("VpnGatewayId"):
		return Source{Value: "VGW"}, nil
	}
	return Source{Value: "IGW"}, nil
}

// serviceCluster falls back on the cluster in the service's ARN; old ARNs name none.
func serviceCluster(s subject) (Source, error) {
	cluster := "default"
	if parts := strings.Split(s.physicalID, "/"); len(parts) == 3 {
		cluster = parts[1]
	}
	return propertyOr("Cluster", cluster)(s)
}
