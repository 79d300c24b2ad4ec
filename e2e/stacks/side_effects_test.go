package stacks_test

import (
	"strings"
	"testing"

	"splitter/internal/migrate"
	"splitter/internal/sandbox"
)

const imageKey = "/aws/service/ami-amazon-linux-latest/al2023"

func TestF44ANestedStackWhoseStoredParameterHasMovedOnStopsTheRun(t *testing.T) {
	j := start(t, sandbox.Options{})
	j.Region.SetParameter(imageKey, "ami-00000001")
	nest := func(key string) string {
		return "  Child: {Type: 'AWS::CloudFormation::Stack', Properties: {TemplateURL: 'https://templates.s3.amazonaws.com/" +
			key + "'}}\n"
	}
	j.Box.S3().Put("templates", "outer", []byte("Resources:\n"+nest("inner")))
	j.Box.S3().Put("templates", "inner", []byte(`
Parameters: {Image: {Type: "AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>", Default: `+imageKey+`}}
Resources: {Host: {Type: "AWS::EC2::Instance", Properties: {ImageId: !Ref Image}}}`))
	j.Deploy(shop+nest("outer"), nil)

	j.Region.SetParameter(imageKey, "ami-00000002")
	j.refused(j.try(""), "nested stack Child", imageKey, "Child: [Image]")
	j.Region.SetParameter(imageKey, "ami-00000001")
	j.split()
}

const hostWithDynamicImage = shop + `
  Subnet: {Type: "AWS::EC2::Subnet", Properties: {VpcId: vpc-1, CidrBlock: 10.0.0.0/24}}
  Host: {Type: "AWS::EC2::Instance", Properties: {SubnetId: !Ref Subnet, ImageId: "{{resolve:ssm:` + imageKey + `}}"}}
  Pinned: {Type: "AWS::EC2::Instance", Properties: {SubnetId: !Ref Subnet, ImageId: "{{resolve:ssm:` + imageKey + `:1}}"}}
`

func TestF56ADynamicReferenceThatHasMovedOnStopsTheRun(t *testing.T) {
	j := start(t, sandbox.Options{Unknowns: sandbox.Unknowns{PolicyEditRunsHandler: true}})
	j.Region.SetParameter(imageKey, "ami-00000001")
	j.Deploy(hostWithDynamicImage, nil)

	j.Region.SetParameter(imageKey, "ami-00000002")
	err := j.try("")
	j.refused(err, "ImageId of Host", "Host: [ImageId]")
	if strings.Contains(err.Error(), "Pinned") {
		t.Errorf("a reference with a version was refused too: %v", err)
	}
	j.Region.SetParameter(imageKey, "ami-00000001")
	j.split()

	j.Region.SetParameter(imageKey, "ami-00000002")
	j.operations = len(j.Region.Operations())
	j.refused(j.RollBack(migrate.Options{}), "ImageId of Host")
	j.Must(j.Harm())
}

func TestF63ADatabaseThatStaysButIsEditedMustHaveNothingPending(t *testing.T) {
	j := start(t, sandbox.Options{Unknowns: sandbox.Unknowns{PolicyEditRunsHandler: true}})
	j.Deploy(`
Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Subnets: {Type: "AWS::RDS::DBSubnetGroup", Properties: {DBSubnetGroupDescription: all, SubnetIds: [subnet-1, subnet-2]}}
  Database:
    Type: AWS::RDS::DBInstance
    Properties: {Engine: postgres, MasterUsername: shop, MasterUserPassword: !Ref Password, DBSubnetGroupName: !Ref Subnets}
`, map[string]string{"Password": "correct-horse"})

	j.Must(j.Region.SetDatabase(j.Stack, "Database", sandbox.Database{PendingReboot: true}))
	j.refused(j.try(""), "the database Database has changes pending")
	j.Must(j.Region.SetDatabase(j.Stack, "Database", sandbox.Database{}))
	j.split()
	j.stays("Database", "NoEcho")
}

func TestANameMadeFromOneWithANoEchoValueGoesInNoLink(t *testing.T) {
	j := deployed(t, `
Parameters: {Tenant: {Type: String, NoEcho: true}}
Resources:
  Uploads: {Type: "AWS::S3::Bucket", Properties: {BucketName: !Sub "uploads-${Tenant}"}}
  Site: {Type: "AWS::S3::Bucket", Properties: {BucketName: !Sub "${Uploads}-site"}}
  Orders:`+table+`
  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Enabled: true
        Comment: !Ref Site
        DefaultCacheBehavior: {TargetOriginId: site, ViewerProtocolPolicy: allow-all}
`, map[string]string{"Tenant": "quietcustomer"})
	j.split()
	j.nowhere("quietcustomer")
}

func TestAParameterMayStartLikeTheRunsOutput(t *testing.T) {
	j := deployed(t, `
Parameters: {SplitterRuntime: {Type: String}}
Resources:
  Clips: {Type: "AWS::S3::Bucket", Properties: {Tags: [{Key: runtime, Value: !Ref SplitterRuntime}]}}
`, map[string]string{"SplitterRuntime": "python"})
	j.split()
	j.owns("shop-data", "Clips")
}

func TestANameResolvedFromASecretIsNeitherSavedNorLinked(t *testing.T) {
	j := deployed(t, `
Resources:
  Tenant: {Type: "AWS::SecretsManager::Secret", Properties: {SecretString: quietcustomer}}
  Jobs: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Sub "jobs-{{resolve:secretsmanager:${Tenant}}}"}}
  Orders:`+table+`
  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties: {DistributionConfig: {Enabled: true, Comment: !Ref Jobs}}
`, nil)
	j.split()
	j.nowhere("jobs-quietcustomer")
}
