package settings

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

func parse(t *testing.T, text string) *cfn.Node {
	t.Helper()
	n, err := cfn.ParseDocument(strings.ReplaceAll(text, "UNKNOWN", cfn.Unknown("x").Text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func resource(t *testing.T, typeName, declared, live string) Resource {
	t.Helper()
	return Resource{
		Type: catalog.Lookup("AWS::" + typeName), PhysicalID: "shop-thing-1a2b3c4d", Declared: parse(t, declared), Live: parse(t, live),
		StackTags: map[string]string{"team": "shop"},
	}
}

func paths(settings []Setting) string {
	var found []string
	for _, s := range settings {
		for _, leaf := range s.Leaves {
			found = append(found, leaf.Path.String())
		}
	}
	return strings.Join(found, " ")
}

const function = "'arn:aws:lambda:eu-west-1:111122223333:function:check'"

func TestJudge(t *testing.T) {
	for _, c := range []struct{ name, typeName, declared, live, reset, unsure string }{
		{name: "a raised retention", typeName: "RDS::DBCluster", declared: "Engine: aurora-postgresql",
			live: "{Engine: aurora-postgresql, BackupRetentionPeriod: 35}", reset: "BackupRetentionPeriod"},
		{name: "a declared retention, whatever its live value", typeName: "RDS::DBCluster", declared: "BackupRetentionPeriod: 7",
			live: "BackupRetentionPeriod: 35"},
		{name: "defaults, and what AWS picks", typeName: "RDS::DBCluster", declared: "Engine: aurora-postgresql",
			live: `{BackupRetentionPeriod: '1', Port: 5432, DeletionProtection: false, EngineVersion: '15.4', AssociatedRoles: [],
 PreferredBackupWindow: '01:02-01:32', DBClusterParameterGroupName: default.aurora-postgresql15, DBClusterIdentifier: made-up,
 VpcSecurityGroupIds: [sg-0123456789abcdef0], DBClusterArn: 'arn:aws:rds:eu-west-1:111122223333:cluster:x', StorageEncrypted: true}`},
		{name: "more groups than AWS would pick", typeName: "RDS::DBCluster", declared: "{}",
			live: "VpcSecurityGroupIds: [sg-0123456789abcdef0, sg-0123456789abcdef1]", reset: "VpcSecurityGroupIds"},
		{name: "a default that is on, turned off", typeName: "CloudWatch::Alarm", declared: "{}", live: "ActionsEnabled: false",
			reset: "ActionsEnabled"},
		{name: "a trigger, though another has the same function", typeName: "Cognito::UserPool",
			declared: "LambdaConfig: {PreSignUp: " + function + "}",
			live:     "LambdaConfig: {PreSignUp: " + function + ", PostConfirmation: " + function + "}",
			reset:    "LambdaConfig.PostConfirmation"},
		{name: "one value in a block of defaults", typeName: "Cognito::UserPool", declared: "{}",
			live: "Policies: {PasswordPolicy: {MinimumLength: 14, RequireNumbers: true}}", reset: "Policies.PasswordPolicy.MinimumLength"},
		{name: "a block that cannot be evaluated", typeName: "Cognito::UserPool", declared: "LambdaConfig: 'UNKNOWN'",
			live: "LambdaConfig: {PreSignUp: " + function + "}"},
		{name: "a rule more, in another order", typeName: "WAFv2::WebACL",
			declared: "Rules: [{Name: a, Priority: '1'}, {Name: b, Priority: 2}]",
			live:     "Rules: [{Name: new, Priority: 0}, {Name: b, Priority: 2}, {Name: a, Priority: 1}]", reset: "Rules[].Name"},
		{name: "addresses", typeName: "WAFv2::IPSet", declared: "Addresses: []", live: "Addresses: [203.0.113.0/24]", reset: "Addresses[]"},
		{name: "a value inside a declared item", typeName: "CloudFront::Distribution",
			declared: "DistributionConfig: {Origins: [{Id: a}, {Id: b, OriginPath: /b}]}",
			live:     "DistributionConfig: {Origins: [{Id: b, OriginPath: /b, ConnectionAttempts: 3}, {Id: a, OriginPath: /v2}]}",
			reset:    "DistributionConfig.Origins[].OriginPath"},
		{name: "one attribute among defaults", typeName: "ElasticLoadBalancingV2::LoadBalancer", declared: "{}",
			live:  "LoadBalancerAttributes: [{Key: routing.http2.enabled, Value: 'true'}, {Key: deletion_protection.enabled, Value: 'true'}]",
			reset: "LoadBalancerAttributes[].deletion_protection.enabled"},
		{name: "a policy in another spelling", typeName: "ECR::Repository",
			declared: "RepositoryPolicyText: {Statement: {Action: [a], Principal: {AWS: '111122223333'}}}",
			live:     "RepositoryPolicyText: {Version: '2008-10-17', Statement: [{Sid: x, Action: a, Principal: {AWS: 'arn:aws:iam::1:root'}}]}"},
		{name: "a statement more", typeName: "ECR::Repository", declared: "RepositoryPolicyText: {Statement: [{Action: a}]}",
			live:  `RepositoryPolicyText: '{"Statement": [{"Action": "b"}, {"Action": "a"}]}'`,
			reset: "RepositoryPolicyText.Statement[].Action"},
		{name: "an object declared as text", typeName: "SQS::Queue", declared: `RedrivePolicy: '{"maxReceiveCount": 3}'`,
			live: "RedrivePolicy: {maxReceiveCount: 3}"},
		{name: "tags of AWS, the stack and the template", typeName: "ECR::Repository", declared: "Tags: [{Key: own, Value: 'UNKNOWN'}]",
			live: "Tags: [{Key: 'aws:cloudformation:stack-name', Value: shop}, {Key: team, Value: shop}, {Key: own, Value: x}]"},
		{name: "another tag", typeName: "Cognito::UserPool", declared: "{}", live: "UserPoolTags: {team: shop, backup: daily}",
			reset: "UserPoolTags.backup"},
		{name: "a handler that writes differences", typeName: "Logs::LogGroup", declared: "{}", live: "RetentionInDays: 400"},
		{name: "no update handler", typeName: "Lambda::Permission", declared: "{}", live: "SourceArn: " + function},
		{name: "what an API's body makes", typeName: "ApiGateway::RestApi", declared: "Body: {}", live: "BinaryMediaTypes: [image/png]"},
		{name: "the same with no body", typeName: "ApiGateway::RestApi", declared: "{}", live: "BinaryMediaTypes: [image/png]",
			reset: "BinaryMediaTypes"},
		{name: "a queue's defaults of years ago", typeName: "SQS::Queue", declared: "{}",
			live: "{MaximumMessageSize: 262144, SqsManagedSseEnabled: false}"},
		{name: "the outbound rule that AWS gives a group with none", typeName: "EC2::SecurityGroup", declared: "{}",
			live: "SecurityGroupEgress: [{CidrIp: 0.0.0.0/0, IpProtocol: '-1', FromPort: -1, ToPort: -1}]"},
		{name: "another outbound rule in its place", typeName: "EC2::SecurityGroup", declared: "{}",
			live: "SecurityGroupEgress: [{CidrIp: 10.0.0.0/8, IpProtocol: '-1'}]", reset: "SecurityGroupEgress[].CidrIp"},
		{name: "that rule, added beside a declared one", typeName: "EC2::SecurityGroup",
			declared: "SecurityGroupEgress: [{CidrIp: 10.0.0.0/8, IpProtocol: tcp}]",
			live:     "SecurityGroupEgress: [{CidrIp: 10.0.0.0/8, IpProtocol: tcp}, {CidrIp: 0.0.0.0/0, IpProtocol: '-1'}]",
			reset:    "SecurityGroupEgress[].CidrIp SecurityGroupEgress[].IpProtocol"},
		{name: "a property newer than the catalogue", typeName: "SQS::Queue", declared: "{}", live: "Colour: BLUE", unsure: "Colour"},
		{name: "a block that every recording declares", typeName: "ApiGateway::UsagePlan", declared: "{}",
			live: "Throttle: {RateLimit: 10}", reset: "Throttle.RateLimit"},
		{name: "a role attached by hand", typeName: "IAM::ManagedPolicy", declared: "{}", live: "Roles: [reports]", reset: "Roles"},
		{name: "a default that no recording shows", typeName: "IAM::User", declared: "{}", live: "Path: /"},
		{name: "what AWS fills in with values that are not known", typeName: "ECS::Service", declared: "{}", live: "LaunchType: EC2",
			unsure: "LaunchType"},
		{name: "a method of a sort that was not recorded", typeName: "ApiGateway::Method",
			declared: "{AuthorizationType: AWS_IAM, Integration: {Type: AWS_PROXY}}",
			live: `{ApiKeyRequired: true, RequestValidatorId: k3x9ab,
 Integration: {TimeoutInMillis: 5000, PassthroughBehavior: WHEN_NO_MATCH, CacheNamespace: ab12cd, CacheKeyParameters: []}}`,
			reset: "ApiKeyRequired RequestValidatorId Integration.TimeoutInMillis"},
		{name: "a data store of a sort that was not recorded", typeName: "RDS::DBCluster",
			declared: "{Engine: aurora-postgresql, StorageType: aurora-iopt1}", live: "EnableCloudwatchLogsExports: [postgresql]",
			reset: "EnableCloudwatchLogsExports"},
		{name: "a cluster made from a snapshot", typeName: "RDS::DBCluster", declared: "SnapshotIdentifier: last",
			live: "{Engine: aurora-mysql, MasterUsername: admin}"},
		{name: "a type with no recording", typeName: "Connect::Queue", declared: "{}", live: "{Description: ours, MaxContacts: 7}",
			reset: "Description", unsure: "MaxContacts"},
	} {
		t.Run(c.name, func(t *testing.T) {
			j := Judge(resource(t, c.typeName, c.declared, c.live))
			if paths(j.Reset) != c.reset || paths(j.Unsure) != c.unsure {
				t.Errorf("reset %q, unsure %q", paths(j.Reset), paths(j.Unsure))
			}
		})
	}
}

func TestEachAttachmentAccountsForOneRule(t *testing.T) {
	group := resource(t, "EC2::SecurityGroup", "{}", `
SecurityGroupEgress: [{CidrIp: 0.0.0.0/0, IpProtocol: '-1', FromPort: -1, ToPort: -1}]
SecurityGroupIngress: [{FromPort: 22, CidrIp: 10.0.0.0/8}, {FromPort: 5432, SourceSecurityGroupId: sg-0123456789abcdef0}]`)
	group.Referrers = []Referrer{
		{Type: "AWS::EC2::SecurityGroupIngress", Property: "GroupId",
			Properties: parse(t, "{FromPort: 'UNKNOWN', SourceSecurityGroupId: 'UNKNOWN'}")},
		{Type: "AWS::EC2::SecurityGroupIngress", Property: "SourceSecurityGroupId", Properties: parse(t, "FromPort: 22")},
	}
	if j := Judge(group); len(j.Reset) != 1 || j.Reset[0].Value.Get("FromPort").Scalar() != "22" {
		t.Errorf("got %q", paths(j.Reset))
	}
	group.Referrers = []Referrer{{Type: "AWS::CloudFormation::Stack", Property: "Parameters"}}
	if j := Judge(group); len(j.Reset) > 0 {
		t.Errorf("a nested stack is given the group, yet got %q", paths(j.Reset))
	}
}

func TestDeclarationPutsEachSettingInItsPlace(t *testing.T) {
	r := resource(t, "CloudFront::Distribution", "DistributionConfig: {Origins: [{Id: site}]}", `
DistributionConfig:
  Aliases: [shop.example.com]
  Origins: [{Id: site, OriginCustomHeaders: [{HeaderName: x-verify, HeaderValue: sesame}]}]
  Logging: {Bucket: logs, Prefix: '', IncludeCookies: false}
Tags: [{Key: cost, Value: '042'}]`)
	const want = `DistributionConfig:
  Aliases:
  - shop.example.com
  Origins:
  - Id: site
    OriginCustomHeaders:
    - HeaderName: "****"
      HeaderValue: "****"
  Logging:
    Bucket: logs
    IncludeCookies: false
Tags:
- Key: cost
  Value: "042"`
	if got := YAML(r.Declaration(Judge(r).Reset)); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestShownHidesWhatMayBeSecret(t *testing.T) {
	for _, c := range []struct {
		properties, secret string
		shown              bool
	}{
		{properties: "{RefreshTokenValidity: 30, Policies: {PasswordPolicy: {RequireSymbols: true}}}", shown: true},
		{properties: "{LambdaConfig: {PreSignUp: " + function + "}, Mode: PAY_PER_REQUEST, Window: 'sun:01:00-sun:02:00'}", shown: true},
		{properties: "{Description: 'Orders, since 2019', Statement: [{Action: 'ecr:BatchGetImage'}]}", shown: true},
		{properties: "LoadBalancerAttributes: [{Key: idle_timeout.timeout_seconds, Value: '120'}]", shown: true},
		{properties: "ClientSecret: sesame"},
		{properties: "AuthToken: '123456'"},
		{properties: "Environment: {Variables: {DB: sesame}}"},
		{properties: "Environment: [{Name: DB, Value: sesame}]"},
		{properties: "ByteMatchStatement: {SearchString: sesame}"},
		{properties: "Endpoint: 'https://hooks.example.com/sesame'"},
		{properties: "Description: 'use k3Jd9sL2mQ0x'"},
		{properties: "Tags: [{Key: db_password, Value: sesame}]"},
		{properties: "Port: 5432", secret: "Port"},
		{properties: "{Owner: sesame, Description: for sesame}", secret: "Owner"},
	} {
		n := parse(t, c.properties)
		got := Resource{Live: n, Secret: strings.Fields(c.secret)}.Shown(nil, n).JSON()
		if leaked := strings.Contains(got, "sesame"); (got == n.JSON()) != c.shown || leaked {
			t.Errorf("%s is shown as %s", c.properties, got)
		}
	}
}

func TestOnlyFlagsAndNumbersAreSavableBesideASecret(t *testing.T) {
	value := parse(t, "{Days: 35, Copy: sesame, Rules: [{Port: 4711}]}")
	const want = "{Days: 35, Copy: '****', Rules: [{Port: '****'}]}"
	for _, r := range []Resource{{Secret: []string{"Password"}}, {Referrers: []Referrer{{ReadsSecret: true}}}} {
		if got := r.Savable("Backup", value); !got.Equal(parse(t, want)) {
			t.Errorf("got %s", got.JSON())
		}
	}
}

// A misspelt entry in a table would silently do nothing.
func TestTablesNameWhatExists(t *testing.T) {
	has := func(typeName, property string) {
		if !slices.Contains(catalog.Lookup("AWS::"+typeName).Properties, property) {
			t.Errorf("%s has no %s", typeName, property)
		}
	}
	for _, byType := range []map[string]map[string]string{derivedFrom, oneItemEach, alsoDefault} {
		for typeName, entries := range byType {
			for key := range maps.Keys(entries) {
				if !strings.Contains(key, "/") {
					has(typeName, key)
				}
			}
		}
	}
	for _, byType := range []map[string]map[string]string{derivedFrom, oneItemEach} {
		for typeName, entries := range byType {
			for _, source := range strings.Fields(strings.Join(slices.Collect(maps.Values(entries)), " ")) {
				if other, property, ok := strings.Cut(source, "."); ok {
					has(other, property)
				} else {
					has(typeName, source)
				}
			}
		}
	}
	for typeName, properties := range filledIn {
		for property := range strings.FieldsSeq(properties) {
			has(typeName, property)
		}
	}
	for typeName := range writesDifferences {
		if !catalog.Lookup("AWS::" + typeName).Importable {
			t.Errorf("%s is no importable type", typeName)
		}
	}
}
