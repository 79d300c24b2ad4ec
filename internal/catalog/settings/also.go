package settings

// alsoDefault are defaults that the generator cannot find: those of resources made years ago, of properties that every
// recording declares, and those that the reference states in a way that it cannot read. They are written as Spelling gives them.
var alsoDefault = map[string]map[string]string{
	"ApiGateway::RestApi":      {"EndpointConfiguration/IpAddressType": "ipv4 dualstack", "SecurityPolicy": "tls_1_0 tls_1_2"},
	"CloudFront::Distribution": {"DistributionConfig/IPV6Enabled": "true false", "ViewerCertificate/SslSupportMethod": "vip"},
	"Cognito::IdentityPool":    {"AllowClassicFlow": "false"},
	"Cognito::UserPool": {
		"AdminCreateUserConfig/AllowAdminCreateUserOnly": "false",
		"IssuerConfiguration/Type":                       "original",
		"RecoveryMechanisms/Name":                        "verified_email verified_phone_number",
		"RecoveryMechanisms/Priority":                    "1 2",
		"UserPoolTier":                                   "essentials lite",
		"VerificationMessageTemplate/DefaultEmailOption": "confirm_with_code",
	},
	"Cognito::UserPoolClient": {
		"AllowedOAuthFlows":               "none",
		"AllowedOAuthFlowsUserPoolClient": "false",
		"AllowedOAuthScopes":              "none",
		"ExplicitAuthFlows":               "allow_custom_auth,allow_refresh_token_auth,allow_user_srp_auth",
		"SupportedIdentityProviders":      "none",
	},
	"Cognito::UserPoolGroup": {"Precedence": "none"},
	"EC2::EIP":               {"PublicIpv4Pool": "amazon"},
	"EC2::SecurityGroup": {
		"SecurityGroupEgress/CidrIp":     "0.0.0.0/0",
		"SecurityGroupEgress/CidrIpv6":   "::/0",
		"SecurityGroupEgress/IpProtocol": "-1",
	},
	"EC2::VPC":         {"EnableDnsHostnames": "false", "EnableDnsSupport": "true"},
	"EC2::VPCEndpoint": {"Statement/Action": "*", "Statement/Effect": "allow", "Statement/Principal": "*", "Statement/Resource": "*"},
	"Glue::Job":        {"NumberOfWorkers": "10", "Timeout": "480 2880", "WorkerType": "g.1x"},
	"Kinesis::Stream":  {"StreamEncryption/EncryptionType": "none"},
	"RDS::DBCluster": {
		"Port": "3306 5432",
		"ServerlessV2ScalingConfiguration/MaxCapacity": "none",
		"ServerlessV2ScalingConfiguration/MinCapacity": "none",
	},
	"RDS::DBProxy":           {"IdleClientTimeout": "1800", "RequireTLS": "false"},
	"RDS::EventSubscription": {"EventCategories": "none", "SourceType": "none"},
	"SQS::Queue": {
		"DeduplicationScope":                   "queue",
		"FifoThroughputLimit":                  "perqueue",
		"MaximumMessageSize":                   "262144 1048576",
		"RedriveAllowPolicy/redrivePermission": "allowall",
		"SqsManagedSseEnabled":                 "true false",
	},
}
