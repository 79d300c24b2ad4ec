package catalog

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"splitter/internal/testenv"
)

// describe writes Key=value, Key<Property or Key<.Attribute for each source.
func describe(sources []Source, err error) string {
	if err != nil {
		return "error"
	}
	var parts []string
	for _, s := range sources {
		switch {
		case s.Property != "":
			parts = append(parts, s.Key+"<"+s.Property)
		case s.Attribute != "":
			parts = append(parts, s.Key+"<."+s.Attribute)
		default:
			parts = append(parts, s.Key+"="+s.Value)
		}
	}
	return strings.Join(parts, " ")
}

func TestIdentifyF27(t *testing.T) {
	for _, c := range []struct{ typeName, keys, id, declared, want string }{
		{"RDS::DBCluster", "", "db", "DBClusterIdentifier", "DBClusterIdentifier=db"},
		{"SQS::Queue", "", "https://q", "QueueName", "QueueUrl=https://q"},
		{"EC2::Route", "", "shop-Route-1", "RouteTableId DestinationPrefixListId", "RouteTableId<RouteTableId CidrBlock<DestinationPrefixListId"},
		{"EC2::Route", "", "rtb-1|::/0", "", "RouteTableId=rtb-1 CidrBlock=::/0"},
		{"EC2::VPCGatewayAttachment", "", "x", "VpcId VpnGatewayId", "AttachmentType=VGW VpcId<VpcId"},
		{"EC2::VPCGatewayAttachment", "", "x", "VpcId InternetGatewayId", "AttachmentType=IGW VpcId<VpcId"},
		{"EC2::EIP", "", "192.0.2.1", "", "PublicIp=192.0.2.1 AllocationId<.AllocationId"},
		{"EC2::EIP", "AllocationId PublicIp", "192.0.2.1|eipalloc-1", "", "AllocationId=eipalloc-1 PublicIp=192.0.2.1"},
		{"EC2::VPCCidrBlock", "", "assoc-1", "VpcId", "Id=assoc-1 VpcId<VpcId"},
		{"EC2::SecurityGroup", "", "sg-1", "", "Id=sg-1"},
		{"EC2::SecurityGroup", "", "named-in-default-vpc", "", "Id<.GroupId"},
		{"EC2::SecurityGroupIngress", "", "sgr-1", "", "Id=sgr-1"},
		{"EC2::SecurityGroupIngress", "", "DbIngress", "", "error"},
		{"Events::Rule", "", "bus|rule", "", "Arn<.Arn"},
		{"Events::Rule", "", "arn:rule", "", "Arn=arn:rule"},
		{"Lambda::Permission", "", "sid", "FunctionName", "FunctionName<FunctionName Id=sid"},
		{"ApiGateway::Method", "", "x", "RestApiId ResourceId HttpMethod", "RestApiId<RestApiId ResourceId<ResourceId HttpMethod<HttpMethod"},
		{"ApiGateway::Model", "", "Order", "RestApiId", "RestApiId<RestApiId Name=Order"},
		{"ApiGateway::BasePathMapping", "", "x", "DomainName", "DomainName<DomainName BasePath=(none)"},
		{"S3::BucketPolicy", "", "shop-Policy-1", "Bucket", "Bucket<Bucket"},
		{"SecretsManager::SecretTargetAttachment", "", "arn:secret", "SecretId", "Id=arn:secret"},
		{"ECS::Service", "", "arn:service/web", "", "ServiceArn=arn:service/web Cluster=default"},
		{"ECS::Service", "", "arn:service/c/web", "Cluster", "ServiceArn=arn:service/c/web Cluster<Cluster"},
		{"WAFv2::WebACL", "", "acl|1|REGIONAL", "Scope", "Name=acl Id=1 Scope=REGIONAL"},
		{"WAFv2::WebACL", "", "opaque", "Scope", "error"},
		{"IAM::RolePolicy", "", "policy|role", "", "PolicyName=policy RoleName=role"},
		{"Logs::MetricFilter", "", "errors", "LogGroupName", "LogGroupName<LogGroupName FilterName=errors"},
		{"ApplicationAutoScaling::ScalingPolicy", "", "arn:p", "ScalingTargetId", "Arn=arn:p ScalableDimension<ScalingTargetId"},
		{"AppSync::GraphQLApi", "", "arn:apis/abc", "", "ApiId=abc"},
		{"Backup::BackupSelection", "", "selection", "", "Id<.Id"},
		{"CertificateManager::Certificate", "Id", "arn:cert", "", "Id=arn:cert"},
		{"IAM::Policy", "", "x", "", "error"},
		{"New::Thing", "Name", "x", "", "Name=x"},
		{"New::Thing", "Parent Id", "x", "Parent", "error"},
	} {
		got := describe(Identify("AWS::"+c.typeName, strings.Fields(c.keys), c.id, func(p string) bool { return listed(c.declared, p) }))
		if got != c.want {
			t.Errorf("%s %q:\n got %s\nwant %s", c.typeName, c.id, got, c.want)
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range [][4]string{
		{"EC2::Route", "CidrBlock", "10.1.2.3/16", "10.1.0.0/16"},
		{"EC2::Route", "CidrBlock", "2001:DB8:0::/32", "2001:db8::/32"},
		{"EC2::Route", "CidrBlock", "pl-1", "pl-1"},
		{"ApplicationAutoScaling::ScalingPolicy", "ScalableDimension", "service/c/web|ecs:service:DesiredCount|ecs", "ecs:service:DesiredCount"},
	} {
		if got := Canonical("AWS::"+c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

// identifiable asks with every property declared, both offline and with a physical id of Ref's form.
func identifiable(t Type) error {
	declares := func(p string) bool { return slices.Contains(t.Properties, p) }
	for _, id := range []string{"", "sgr-1" + strings.Repeat("|x", max(len(t.RefKeys)-1, 0))} {
		if _, err := Identify(t.Name, nil, id, declares); err != nil {
			return err
		}
	}
	return nil
}

func TestIdentifyCoversCommonServices(t *testing.T) {
	const common = `ApiGateway ApiGatewayV2 AppSync ApplicationAutoScaling AutoScaling Backup CertificateManager CloudFront
		CloudWatch Cognito DocDB DynamoDB EC2 ECR ECS EFS EKS ElastiCache ElasticLoadBalancing ElasticLoadBalancingV2 Events
		IAM KMS Kinesis Lambda Logs Neptune OpenSearchService RDS Redshift Route53 Route53Resolver S3 SNS SQS SSM Scheduler
		SecretsManager StepFunctions WAFv2`
	var importable, covered int
	for _, e := range entries() {
		if !e.get().Importable {
			continue
		}
		importable++
		service, _, _ := strings.Cut(short(e.name), "::")
		if err := identifiable(e.get()); err == nil {
			covered++
		} else if listed(common, service) {
			t.Errorf("%s: %v", e.name, err)
		}
	}
	t.Logf("an identifier can be worked out for %d of %d importable types", covered, importable)
}

func TestIdentifyCoversTheCorpus(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Corpus(t), "*", "*.*"))
	if len(files) == 0 {
		t.Fatal("the corpus is empty")
	}
	typeName := regexp.MustCompile(`AWS::\w+::\w+`)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range typeName.FindAllString(string(text), -1) {
			if err := identifiable(Lookup(name)); err != nil && Lookup(name).Importable {
				t.Errorf("%s in %s: %v", name, filepath.Base(file), err)
			}
		}
	}
}
