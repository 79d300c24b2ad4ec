package settings

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// derivedFrom lists live values that follow from something else in the template. Under each type and key,
// the sources are properties that the resource declares, or a Type.Property by which another resource names it.
// With no source, AWS works the value out from the resource's surroundings, or an update cannot take it away.
var derivedFrom = map[string]map[string]string{
	"ApiGateway::Method": {"Integration/CacheNamespace": ""},
	"ApiGateway::RestApi": {
		"ApiKeySourceType":          "Body BodyS3Location",
		"BinaryMediaTypes":          "Body BodyS3Location",
		"Description":               "Body BodyS3Location",
		"DisableExecuteApiEndpoint": "Body BodyS3Location",
		"EndpointConfiguration":     "Body BodyS3Location Parameters",
		"MinimumCompressionSize":    "Body BodyS3Location",
		"Policy":                    "Body BodyS3Location",
	},
	"ApiGateway::Stage": {"DeploymentId": "ApiGateway::Deployment.StageName"},
	"ApiGatewayV2::Api": {
		"CorsConfiguration":         "Body BodyS3Location",
		"Description":               "Body BodyS3Location",
		"DisableExecuteApiEndpoint": "Body BodyS3Location",
		"Tags":                      "Body BodyS3Location",
		"Version":                   "Body BodyS3Location",
	},
	"ApiGatewayV2::Stage": {"DeploymentId": "AutoDeploy ApiGatewayV2::Deployment.StageName"},
	"AutoScaling::AutoScalingGroup": {
		"LaunchTemplate/LaunchTemplateId":   "",
		"LaunchTemplate/LaunchTemplateName": "",
	},
	"CloudFront::Distribution": {"DistributionConfig/CNAMEs": ""},
	"Cognito::UserPool": {
		"AdminCreateUserConfig/UnusedAccountValidityDays": "Policies",
		"EmailVerificationMessage":                        "VerificationMessageTemplate",
		"EmailVerificationSubject":                        "VerificationMessageTemplate",
		"Schema":                                          "",
		"SmsConfiguration/SnsRegion":                      "SmsConfiguration",
		"SmsVerificationMessage":                          "VerificationMessageTemplate",
		"VerificationMessageTemplate/EmailMessage":        "EmailVerificationMessage",
		"VerificationMessageTemplate/EmailSubject":        "EmailVerificationSubject",
		"VerificationMessageTemplate/SmsMessage":          "SmsVerificationMessage",
	},
	"Cognito::UserPoolIdentityProvider": {
		"AttributeMapping/username": "",
		"ProviderDetails":           "",
	},
	"EC2::EIP": {
		"InstanceId": "EC2::EIPAssociation.AllocationId EC2::EIPAssociation.EIP",
	},
	"EC2::Instance": {
		"BlockDeviceMappings": "",
		"NetworkInterfaces":   "",
		"Volumes":             "",
	},
	"EC2::NetworkInterface": {
		"PrivateIpAddresses":             "",
		"SecondaryPrivateIpAddressCount": "PrivateIpAddresses",
	},
	"EC2::Route":  {"VpcEndpointId": "GatewayId"},
	"EC2::Subnet": {"Ipv6CidrBlock": "Ipv6IpamPoolId EC2::SubnetCidrBlock.SubnetId"},
	"EC2::Volume": {
		"Iops":     "",
		"KmsKeyId": "",
		"Size":     "SnapshotId",
	},
	"EC2::VPNConnection": {"VpnTunnelOptionsSpecifications": ""},
	"ECS::Cluster": {
		"CapacityProviders":               "ECS::ClusterCapacityProviderAssociations.Cluster",
		"DefaultCapacityProviderStrategy": "ECS::ClusterCapacityProviderAssociations.Cluster",
	},
	"EFS::FileSystem":  {"BackupPolicy": "AvailabilityZoneName"},
	"EKS::AccessEntry": {"Username": ""},
	"ElastiCache::ReplicationGroup": {
		"AutomaticFailoverEnabled": "NumNodeGroups",
		"CacheNodeType":            "GlobalReplicationGroupId PrimaryClusterId",
		"ClusterMode":              "",
		"Engine":                   "GlobalReplicationGroupId PrimaryClusterId",
		"NodeGroupConfiguration":   "NumNodeGroups NumCacheClusters ReplicasPerNodeGroup",
		"NumCacheClusters":         "NumNodeGroups NodeGroupConfiguration ReplicasPerNodeGroup",
		"NumNodeGroups":            "NumCacheClusters NodeGroupConfiguration",
		"ReplicasPerNodeGroup":     "NumCacheClusters NodeGroupConfiguration",
		"SnapshottingClusterId":    "",
		"TransitEncryptionMode":    "TransitEncryptionEnabled",
	},
	"ElasticBeanstalk::ConfigurationTemplate": {"OptionSettings": ""},
	"ElasticBeanstalk::Environment": {
		"OptionSettings": "",
		"PlatformArn":    "SolutionStackName TemplateName",
	},
	"ElasticLoadBalancing::LoadBalancer": {
		"Listeners/PolicyNames": "Listeners",
		"Policies":              "Listeners",
	},
	"ElasticLoadBalancingV2::Listener": {
		"Certificates":                 "ElasticLoadBalancingV2::ListenerCertificate.ListenerArn",
		"DefaultActions/ForwardConfig": "DefaultActions",
	},
	"ElasticLoadBalancingV2::ListenerRule": {"Conditions/Values": "Conditions", "Actions/ForwardConfig": "Actions"},
	"Events::EventBus":                     {"Policy": "Events::EventBusPolicy.EventBusName"},
	"GlobalAccelerator::Accelerator":       {"IpAddresses": ""},
	"GlobalAccelerator::EndpointGroup":     {"HealthCheckPort": ""},
	"Glue::Job": {
		"AllocatedCapacity": "",
		"MaxCapacity":       "",
	},
	"IAM::Group": {
		"ManagedPolicyArns": "IAM::ManagedPolicy.Groups",
		"Policies":          "IAM::Policy.Groups IAM::GroupPolicy.GroupName",
	},
	"IAM::ManagedPolicy": {
		"Groups": "IAM::Group.ManagedPolicyArns",
		"Roles":  "IAM::Role.ManagedPolicyArns",
		"Users":  "IAM::User.ManagedPolicyArns",
	},
	"IAM::User": {
		"Groups":            "IAM::UserToGroupAddition.Users",
		"ManagedPolicyArns": "IAM::ManagedPolicy.Users",
		"Policies":          "IAM::Policy.Users IAM::UserPolicy.UserName",
	},
	"Kinesis::Stream": {"ShardCount": "StreamModeDetails"},
	"KinesisFirehose::DeliveryStream": {
		"ExtendedS3DestinationConfiguration": "S3DestinationConfiguration",
		"S3DestinationConfiguration":         "ExtendedS3DestinationConfiguration",
	},
	"Lambda::EventSourceMapping": {
		"AmazonManagedKafkaEventSourceConfig/ConsumerGroupId": "",
		"SelfManagedKafkaEventSourceConfig/ConsumerGroupId":   "",
	},
	"RDS::DBCluster": {
		"Engine":                      "GlobalClusterIdentifier SnapshotIdentifier SourceDBClusterIdentifier",
		"GlobalClusterIdentifier":     "RDS::GlobalCluster.SourceDBClusterIdentifier",
		"MasterUserSecret":            "ManageMasterUserPassword",
		"MasterUsername":              "",
		"PerformanceInsightsKmsKeyId": "PerformanceInsightsEnabled RDS::DBInstance.DBClusterIdentifier",
	},
	"RDS::DBInstance": {"VPCSecurityGroups": "DBClusterIdentifier DBSecurityGroups SourceDBInstanceIdentifier"},
	"SecretsManager::RotationSchedule": {
		"RotationLambdaARN":                    "HostedRotationLambda",
		"RotationRules/AutomaticallyAfterDays": "RotationRules",
	},
	"StepFunctions::StateMachine": {"DefinitionString": "Definition DefinitionS3Location"},
	"Synthetics::Canary":          {"RunConfig/TimeoutInSeconds": "Schedule"},
	"WAFv2::RuleGroup": {
		"ByteMatchStatement/SearchString":       "Rules",
		"ByteMatchStatement/SearchStringBase64": "Rules",
	},
	"WAFv2::WebACL": {
		"ByteMatchStatement/SearchString":       "Rules",
		"ByteMatchStatement/SearchStringBase64": "Rules",
	},
}

// oneItemEach lists the lists to which each such resource adds one item, so that an item beyond theirs stands out.
var oneItemEach = map[string]map[string]string{
	"AutoScaling::AutoScalingGroup": {"LifecycleHookSpecificationList": "AutoScaling::LifecycleHook.AutoScalingGroupName"},
	"EC2::SecurityGroup": {
		"SecurityGroupEgress":  "EC2::SecurityGroupEgress.GroupId",
		"SecurityGroupIngress": "EC2::SecurityGroupIngress.GroupId EC2::SecurityGroupIngress.GroupName",
	},
}

func (r Resource) derived(path Path) bool {
	sources, listed := derivedFrom[r.short()][path.Key()]
	declared := func(property string) bool { return r.Declared.Get(property) != nil }
	// There is no seeing what a nested stack attaches to a resource that it is given.
	attachable := strings.Contains(sources+oneItemEach[r.short()][path.Key()], "::")
	if attachable && len(r.referrers("CloudFormation::Stack.Parameters Serverless::Application.Parameters")) > 0 {
		return true
	}
	return listed && (sources == "" || slices.ContainsFunc(strings.Fields(sources), declared) || len(r.referrers(sources)) > 0)
}

// attachments are the items that other resources of the template add to the list at path.
func (r Resource) attachments(path Path) []*cfn.Node {
	return r.referrers(oneItemEach[r.short()][path.Key()])
}

// addedByHand reports whether u is an item of a list that AWS fills only where the template leaves it out.
func (r Resource) addedByHand(u Undeclared) bool {
	_, listed := oneItemEach[r.short()][u.Path.Key()]
	return listed && u.extraItem() && len(r.Declared.Get(u.Path[0]).Elements()) > 0
}

func (r Resource) referrers(sources string) []*cfn.Node {
	var found []*cfn.Node
	for _, other := range r.Referrers {
		if slices.Contains(strings.Fields(sources), strings.TrimPrefix(other.Type, "AWS::")+"."+other.Property) {
			found = append(found, other.Properties)
		}
	}
	return found
}
