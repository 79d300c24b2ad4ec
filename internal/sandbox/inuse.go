package sandbox

import (
	"fmt"
	"slices"

	"splitter/internal/cfn"
)

// inUseReasons are the types that cannot be deleted while they are in use, with the service's words (F101).
var inUseReasons = map[string]string{
	"AWS::EC2::SecurityGroup": "resource %s has a dependent object",
	"AWS::EC2::Subnet":        "The subnet '%s' has dependencies and cannot be deleted.",
	"AWS::EC2::VPC":           "The vpc '%s' has dependencies and cannot be deleted.",
	restDeploymentType:        "Active stages pointing to this deployment (%s) must be moved or deleted",
}

// holdingProperties are those by which a resource keeps one of these in use. Naming it elsewhere,
// as a launch template or an environment variable does, holds nothing.
var holdingProperties = map[string][]string{
	restStageType:                               {"DeploymentId"},
	functionType:                                {"VpcConfig"},
	dbClusterType:                               {"VpcSecurityGroupIds"},
	dbInstanceType:                              {"VPCSecurityGroups"},
	"AWS::EC2::Instance":                        {"SubnetId", "SecurityGroupIds", "NetworkInterfaces"},
	"AWS::EC2::NatGateway":                      {"SubnetId"},
	"AWS::EC2::NetworkInterface":                {"SubnetId", "GroupSet"},
	"AWS::EC2::RouteTable":                      {"VpcId"},
	"AWS::EC2::SecurityGroup":                   {"VpcId", "SecurityGroupIngress", "SecurityGroupEgress"},
	"AWS::EC2::Subnet":                          {"VpcId"},
	"AWS::EC2::VPCEndpoint":                     {"VpcId", "SubnetIds", "SecurityGroupIds"},
	"AWS::ECS::Service":                         {"NetworkConfiguration"},
	"AWS::EFS::MountTarget":                     {"SubnetId", "SecurityGroups"},
	"AWS::ElasticLoadBalancingV2::LoadBalancer": {"Subnets", "SubnetMappings", "SecurityGroups"},
}

// whyInUse gives the reason for which the service would refuse to delete the resource, or "".
func (r *Region) whyInUse(res *resource) string {
	if res.typ() == bucketType && !res.deleted && r.sandbox.storage.HasObjects(res.physicalID) {
		return "The bucket you tried to delete is not empty"
	}
	reason, guarded := inUseReasons[res.typ()]
	if guarded && !res.deleted && slices.ContainsFunc(r.resources, func(user *resource) bool { return user.holds(res) }) {
		return fmt.Sprintf(reason, res.ref)
	}
	return ""
}

func (res *resource) holds(other *resource) bool {
	if res.deleted || res == other {
		return false
	}
	return slices.ContainsFunc(holdingProperties[res.typ()], func(property string) bool {
		return res.live.Get(property).Contains(func(n *cfn.Node) bool { return n.Scalar() == other.ref })
	})
}
