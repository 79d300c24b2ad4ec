package physical_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox/physical"
	"splitter/internal/testenv"
)

func document(t *testing.T, text string) *cfn.Node {
	t.Helper()
	n, err := cfn.ParseDocument("{" + text + "}")
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func create(resourceType string, serial uint64, properties *cfn.Node) physical.Identity {
	if strings.Count(resourceType, "::") == 1 && !strings.HasPrefix(resourceType, "Custom") {
		resourceType = "AWS::" + resourceType
	}
	return physical.New(physical.Spec{
		Type: resourceType, StackName: "shop", LogicalID: "Thing", Account: "111111111111", Region: "eu-west-1", Partition: "aws",
		Serial: serial, Properties: properties,
	})
}

// like matches text against a pattern in which * is any run of letters and digits, and @ the region and account.
func like(t *testing.T, what, got, pattern string) {
	t.Helper()
	expression := strings.NewReplacer(`\*`, `[A-Za-z0-9]+`, "@", "eu-west-1:111111111111").Replace(regexp.QuoteMeta(pattern))
	if !regexp.MustCompile("^" + expression + "$").MatchString(got) {
		t.Errorf("%s is %q, want %q", what, got, pattern)
	}
}

func TestF27PhysicalIDsAndIdentifiers(t *testing.T) {
	const opaque = "shop-Thing-*"
	for _, c := range []struct{ kind, properties, id, identifier string }{
		{"EC2::EIP", "", "198.18.0.7", "198.18.0.7|eipalloc-*"},
		{"EC2::Route", "RouteTableId: rtb-1, DestinationCidrBlock: 10.1.2.3/16", opaque, "rtb-1|10.1.0.0/16"},
		{"EC2::Route", "RouteTableId: rtb-1, DestinationIpv6CidrBlock: '::0/0'", opaque, "rtb-1|::/0"},
		{"EC2::Route", "RouteTableId: rtb-1, DestinationPrefixListId: pl-1", opaque, "rtb-1|pl-1"},
		{"EC2::VPCGatewayAttachment", "VpcId: vpc-1, InternetGatewayId: igw-1", opaque, "IGW|vpc-1"},
		{"EC2::VPCGatewayAttachment", "VpcId: vpc-1, VpnGatewayId: vgw-1", opaque, "VGW|vpc-1"},
		{"EC2::VPCCidrBlock", "VpcId: vpc-1", "vpc-cidr-assoc-*", "vpc-cidr-assoc-*|vpc-1"},
		{"EC2::SecurityGroupIngress", "GroupId: sg-1", "sgr-*", "sgr-*"},
		{"Lambda::Permission", "FunctionName: f", opaque, "f|" + opaque},
		{"Lambda::Version", "FunctionName: 'arn:aws:lambda:r:1:function:f'", "arn:aws:lambda:@:function:f:7", "arn:aws:lambda:@:function:f:7"},
		{"Lambda::EventInvokeConfig", "FunctionName: f, Qualifier: live", opaque, "f|live"},
		{"ApiGateway::Resource", "RestApiId: api", "*", "api|*"},
		{"ApiGateway::Deployment", "RestApiId: api", "*", "*|api"},
		{"ApiGateway::Stage", "RestApiId: api, StageName: prod", "prod", "api|prod"},
		{"ApiGateway::Method", "RestApiId: api, ResourceId: r, HttpMethod: GET", opaque, "api|r|GET"},
		{"ApiGatewayV2::Stage", "ApiId: api, StageName: prod", "prod", "api|prod"},
		{"Events::Rule", "Name: n", "n", "arn:aws:events:@:rule/n"},
		{"Events::Rule", "Name: n, EventBusName: 'arn:aws:events:r:1:event-bus/bus'", "bus|n", "arn:aws:events:@:rule/bus/n"},
		{"SQS::Queue", "FifoQueue: true", "https://sqs.eu-west-1.amazonaws.com/*/shop-Thing-*.fifo", "https://sqs.eu-west-1.amazonaws.com/*/shop-Thing-*.fifo"},
		{"ECS::Service", "Cluster: c, ServiceName: s", "arn:aws:ecs:@:service/c/s", "arn:aws:ecs:@:service/c/s|c"},
		{"WAFv2::WebACL", "Name: n, Scope: REGIONAL", "n|*-*-*-*-*|REGIONAL", "n|*-*-*-*-*|REGIONAL"},
		{"Logs::MetricFilter", "LogGroupName: g, FilterName: f", "f", "g|f"},
		{"Logs::SubscriptionFilter", "LogGroupName: g, FilterName: f", "f", "f|g"},
		{"SecretsManager::SecretTargetAttachment", "SecretId: 'arn:secret'", "arn:secret", "arn:secret"},
		{"S3::Bucket", "", "shop-thing-*", "shop-thing-*"},
		{"S3::BucketPolicy", "Bucket: b", opaque, "b"},
		{"IAM::RolePolicy", "PolicyName: p, RoleName: r", "p|r", "p|r"},
		{"Cognito::UserPoolClient", "UserPoolId: pool", "*", "pool|*"},
		{"ApplicationAutoScaling::ScalableTarget", "ResourceId: r, ScalableDimension: d, ServiceNamespace: s", "r|d|s", "r|d|s"},
		{
			"ApplicationAutoScaling::ScalingPolicy", "PolicyName: p, ScalingTargetId: r|d|s",
			"arn:aws:autoscaling:@:scalingPolicy:*-*-*-*-*:resource/s/r:policyName/p",
			"arn:aws:autoscaling:@:scalingPolicy:*-*-*-*-*:resource/s/r:policyName/p|d",
		},
		{"Athena::WorkGroup", "Name: n", "n", "n"},
		{"Custom::Thing", "", opaque, ""},
	} {
		identity := create(c.kind, 7, document(t, c.properties))
		like(t, c.kind+" id", identity.PhysicalID, c.id)
		like(t, c.kind+" identifier", identity.Identifier.String(), c.identifier)
		imported := identity.PhysicalID
		if c.kind == "Events::Rule" {
			imported = c.identifier
		}
		like(t, c.kind+" imported id", identity.ImportedID, imported)
	}
}

func TestSlots(t *testing.T) {
	for _, c := range []struct{ kind, properties, slot string }{
		{"S3::Bucket", "BucketName: b", "b"},
		{"S3::Bucket", "", ""},
		{"S3::BucketPolicy", "Bucket: b", "b"},
		{"Route53::RecordSet", "HostedZoneId: Z, Name: WWW.example.com., Type: A", "Z|www.example.com|A|"},
		{"EC2::Route", "RouteTableId: rtb-1, DestinationCidrBlock: 0.0.0.0/0", "rtb-1|0.0.0.0/0"},
		{"SecretsManager::Secret", "Name: n", "n"},
		{"SecretsManager::Secret", "", ""},
		{"ApiGateway::RestApi", "Name: shared", ""},
		{"ECS::TaskDefinition", "Family: shared", ""},
		{"EC2::VPC", "CidrBlock: 10.0.0.0/16", ""},
	} {
		like(t, c.kind+" slot", create(c.kind, 7, document(t, c.properties)).Slot, c.slot)
	}
}

func TestAttributes(t *testing.T) {
	for _, c := range []struct{ kind, properties, attribute, want string }{
		{"IAM::Role", "RoleName: r, Path: /team/", "Arn", `"arn:aws:iam::111111111111:role/team/r"`},
		{"RDS::DBCluster", "Engine: aurora-postgresql", "Endpoint.Port", `"5432"`},
		{"RDS::DBInstance", "Port: 3307", "Endpoint.Port", `"3307"`},
		{"RDS::DBInstance", "", "Endpoint.Address", `"shop-thing-*.*.eu-west-1.rds.amazonaws.com"`},
		{"EC2::VPC", "", "Ipv6CidrBlocks", `[]`},
		{"EC2::VPC", "CidrBlock: 10.9.0.0/16", "CidrBlock", `"10.9.0.0/16"`},
		{"Route53::HostedZone", "", "NameServers", `["ns-*.awsdns-01.com","ns-*.awsdns-02.net","ns-*.awsdns-03.org","ns-*.awsdns-04.co.uk"]`},
		{"SSM::Parameter", "Value: 'a,{name}'", "Value", `"a,{name}"`},
		{"SQS::Queue", "QueueName: q", "QueueName", `"q"`},
		{"Custom::Thing", "", "Any.Thing", `"thing-*"`},
		{"CloudFormation::Stack", "", "Outputs.VpcId", `"stack-*"`},
		{"CloudFormation::Stack", "", "VpcId", ""},
		{"SQS::Queue", "", "Colour", ""},
		{"CloudFormation::WaitCondition", "", "Data", `"{\"Signal1\":\"Complete\"}"`},
		{"ECS::Service", "", "Cluster", ""},
	} {
		got := ""
		if value, ok := create(c.kind, 7, document(t, c.properties)).Attribute(c.attribute, nil); ok {
			got = value.JSON()
		}
		like(t, c.kind+"."+c.attribute, got, c.want)
	}
}

func TestAttributesFollowUpdatesButNamesDoNot(t *testing.T) {
	parameter := create("SSM::Parameter", 7, document(t, "Value: old"))
	value, _ := parameter.Attribute("Value", document(t, "Value: new"))
	like(t, "the value", value.Scalar(), "new")
	name, _ := create("SQS::Queue", 7, nil).Attribute("QueueName", document(t, "QueueName: other"))
	like(t, "the name", name.Scalar(), "shop-Thing-*")
}

func TestIDsAreUniquePerSerial(t *testing.T) {
	for _, kind := range []string{"EC2::EIP", "ApiGateway::Resource", "KMS::Key", "ElasticLoadBalancingV2::TargetGroup"} {
		seen := map[string]bool{}
		for serial := range uint64(1000) {
			seen[create(kind, serial, nil).PhysicalID] = true
		}
		if len(seen) != 1000 {
			t.Errorf("%s: %d different ids in 1000", kind, len(seen))
		}
	}
}

func TestEveryCataloguedTypeHasAnIdentity(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(testenv.Root(), "internal", "catalog", "types.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	names := regexp.MustCompile(`(?m)^(AWS::)?\w+::\w+`).FindAllString(string(table), -1)
	if len(names) < 1000 {
		t.Fatalf("found only %d types", len(names))
	}
	for _, name := range names {
		identity, facts := create(name, 7, nil), catalog.Lookup("AWS::"+strings.TrimPrefix(name, "AWS::"))
		if identity.PhysicalID == "" || len(identity.Identifier) != len(facts.Keys) && !catalog.IsCustom(facts.Name) {
			t.Errorf("%s: id %q, identifier %v", name, identity.PhysicalID, identity.Identifier)
		}
		for _, attribute := range facts.Attributes {
			if value, ok := identity.Attribute(attribute.Name, nil); !ok || value.Is(cfn.List) != (attribute.Kind == catalog.List) {
				t.Errorf("%s.%s is %v", name, attribute.Name, value)
			}
		}
	}
}

func TestEveryAttributeReadInTheCorpusIsAnswered(t *testing.T) {
	for _, path := range append(testenv.Public(t), testenv.Platform(t)) {
		template, err := cfn.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, read := range cfn.References(template.Root) {
			resource, ok := template.Resource(read.Name)
			if !ok || read.Attribute == "" || read.Attribute == cfn.Computed {
				continue
			}
			if _, ok := create(resource.Type, 7, nil).Attribute(read.Attribute, nil); !ok {
				t.Errorf("%s: %s has no %s", filepath.Base(path), resource.Type, read.Attribute)
			}
		}
	}
}
