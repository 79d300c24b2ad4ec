package catalog

import (
	"strings"
	"sync"
)

// Role says how a resource gives way when its references cannot follow the order of the layers.
type Role int

// The roles.
const (
	// Anchor keeps its layer.
	Anchor Role = iota
	// Member is an ordinary resource.
	Member
	// Attachment gives way by going to a later layer.
	Attachment
	// Helper gives way by coming to an earlier layer.
	Helper
)

const (
	networkLayer = "network"
	dataLayer    = "data"
	appLayer     = "app"
	edgeLayer    = "edge"
)

type preference struct {
	layer string
	role  Role
}

// preferred lists types, or whole services, by preference. A type's entry beats its service's.
// Stateful types need no entry to be anchors of the data layer.
var preferred = map[preference]string{
	{networkLayer, Anchor}: `EC2::VPC EC2::Subnet EC2::TransitGateway`,
	{networkLayer, Member}: `EC2::CarrierGateway EC2::ClientVpnEndpoint EC2::CustomerGateway EC2::DHCPOptions EC2::EIP
		EC2::EgressOnlyInternetGateway EC2::IPAM EC2::IPAMPool EC2::IPAMPoolCidr EC2::IPAMScope EC2::InternetGateway
		EC2::NatGateway EC2::NetworkAcl EC2::PrefixList EC2::RouteTable EC2::SecurityGroup EC2::SubnetCidrBlock
		EC2::TransitGatewayRouteTable EC2::VPCCidrBlock EC2::VPCPeeringConnection EC2::VPNConnection EC2::VPNGateway
		DirectConnect NetworkFirewall NetworkManager Route53Resolver`,
	{networkLayer, Attachment}: `EC2::ClientVpnAuthorizationRule EC2::ClientVpnRoute EC2::ClientVpnTargetNetworkAssociation
		EC2::FlowLog EC2::GatewayRouteTableAssociation EC2::NetworkAclEntry EC2::Route EC2::SecurityGroupEgress
		EC2::SecurityGroupIngress EC2::SecurityGroupVpcAssociation EC2::SubnetNetworkAclAssociation
		EC2::SubnetRouteTableAssociation EC2::TransitGatewayAttachment EC2::TransitGatewayPeeringAttachment
		EC2::TransitGatewayRoute EC2::TransitGatewayRouteTableAssociation EC2::TransitGatewayRouteTablePropagation
		EC2::TransitGatewayVpcAttachment EC2::VPCDHCPOptionsAssociation EC2::VPCEndpoint EC2::VPCGatewayAttachment
		EC2::VPNConnectionRoute EC2::VPNGatewayRoutePropagation Route53Resolver::ResolverRuleAssociation`,

	{dataLayer, Member}: `Backup Cassandra DAX DocDB DynamoDB EFS ElastiCache FSx MemoryDB Neptune OpenSearchServerless
		RDS Redshift RedshiftServerless S3Express S3Tables Timestream
		AmazonMQ::Configuration MSK::Configuration SecretsManager::SecretTargetAttachment`,
	{dataLayer, Attachment}: `Backup::BackupSelection Cognito EFS::AccessPoint KMS::Alias
		Kinesis::ResourcePolicy RDS::DBProxy RDS::DBProxyEndpoint RDS::DBProxyTargetGroup RDS::DBSecurityGroupIngress
		RDS::EventSubscription Redshift::EventSubscription Neptune::EventSubscription DocDB::EventSubscription
		S3::AccessPoint S3::BucketPolicy S3Express::BucketPolicy
		SecretsManager::ResourcePolicy SecretsManager::RotationSchedule`,

	{appLayer, Member}: `EMR::Cluster Events::Archive Organizations::Account`,
	{appLayer, Attachment}: `ApiGateway::BasePathMapping ApiGatewayV2::ApiMapping EC2::EIPAssociation
		EC2::NetworkInterfaceAttachment EC2::VolumeAttachment ElasticLoadBalancingV2::ListenerCertificate
		ElasticLoadBalancingV2::ListenerRule Events::EventBusPolicy IAM::GroupPolicy IAM::Policy IAM::RolePolicy
		IAM::UserPolicy IAM::UserToGroupAddition Lambda::EventInvokeConfig Lambda::EventSourceMapping Lambda::Permission
		Logs::MetricFilter Logs::ResourcePolicy Logs::SubscriptionFilter SNS::Subscription SNS::TopicInlinePolicy
		SNS::TopicPolicy SQS::QueueInlinePolicy SQS::QueuePolicy`,
	{appLayer, Helper}: `IAM::InstanceProfile IAM::ManagedPolicy IAM::Role IAM::ServiceLinkedRole Logs::LogGroup
		SNS::Topic SQS::Queue`,

	{edgeLayer, Anchor}: `CloudFront::Distribution WAF::WebACL WAFRegional::WebACL WAFv2::WebACL`,
	{edgeLayer, Member}: `CloudFront CloudFront::KeyValueStore GlobalAccelerator Route53 Shield WAF WAFRegional WAFv2`,
	{edgeLayer, Attachment}: `CloudFront::MonitoringSubscription Route53::RecordSet Route53::RecordSetGroup
		WAFRegional::WebACLAssociation WAFv2::LoggingConfiguration WAFv2::WebACLAssociation`,
	// A listener, a domain name or a bucket policy may read these, so they must be free to come earlier.
	{edgeLayer, Helper}: `CertificateManager CloudFront::CloudFrontOriginAccessIdentity Route53::HostedZone`,
}

var preferences = sync.OnceValue(func() map[string]preference {
	byName := map[string]preference{}
	for p, names := range preferred {
		for name := range strings.FieldsSeq(names) {
			byName[name] = p
		}
	}
	return byName
})

// Preference gives the layer that a type prefers (network, data, app or edge) and its role there.
func Preference(name string) (layer string, role Role) {
	if p, ok := preferences()[short(name)]; ok {
		return p.layer, p.role
	}
	if Lookup(name).Stateful {
		return dataLayer, Anchor
	}
	service, _, _ := strings.Cut(short(name), "::")
	if p, ok := preferences()[service]; ok {
		return p.layer, p.role
	}
	return appLayer, Member
}
