package stacks_test

import (
	"slices"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/sandbox/transform"
)

const loops = `Transform: AWS::LanguageExtensions
Parameters:
  Teams: {Type: CommaDelimitedList, Default: "red,blue"}
  Archived: {Type: String, Default: red}
Mappings:
  Kinds:
    all: {Names: [raw-files, clean-files]}
Conditions:
  Fn::ForEach::Archiving:
    - Team
    - !Ref Teams
    - Archives${Team}: !Equals [!Ref Archived, !Ref Team]
Resources:
  Fn::ForEach::Teams:
    - Team
    - !Ref Teams
    - Archive${Team}:
        Type: AWS::S3::Bucket
        Condition: !Sub Archives${Team}
      Fn::ForEach::Kinds:
        - Kind
        - !FindInMap [Kinds, all, Names]
        - ${Team}&{Kind}:
            Type: AWS::S3::Bucket
            Properties:
              BucketName: !Sub ${AWS::StackName}-${Team}-${Kind}
          Queue${Team}&{Kind}:
            Type: AWS::SQS::Queue
            DependsOn: !Sub ${Team}&{Kind}
            Properties:
              Tags:
                - {Key: arn, Value: !GetAtt [!Sub "${Team}&{Kind}", Arn]}
  Fn::ForEach::Topics:
    - Name
    - [Alerts, News]
    - ${Name}: {Type: "AWS::SNS::Topic"}
  Settings:
    Type: AWS::SecretsManager::Secret
    Properties:
      SecretString:
        Fn::ToJsonString: {teams: !Ref Archived}
Outputs:
  Fn::ForEach::Names:
    - Team
    - !Ref Teams
    - Raw${Team}:
        Value:
          Ref: !Sub ${Team}rawfiles
`

func TestResourcesOfLoopsMove(t *testing.T) {
	j := deployed(t, loops, map[string]string{"Teams": "red,green,gold", "Archived": "green"})
	j.split()
	j.owns("shop-data", "redrawfiles", "greencleanfiles", "goldrawfiles", "Archivegreen")
	j.owns("shop", "Queueredrawfiles", "Alerts")
	j.stays("Settings", "Fn::ToJsonString")
	j.equal(j.Region.Stacks()["shop"].Outputs["Rawgold"].Value, "shop-gold-raw-files")
	rig.Contains(t, j.final("shop").Text(), "Fn::ForEach::Topics")
	if j.final("shop-data").IsTransformed() {
		t.Error("a target has a transform")
	}
	j.rollBack()
}

// The transform writes a parameter's value into the name, which the import on the way back does not.
func TestRollbackGuardsWhatLanguageExtensionsRespells(t *testing.T) {
	j := deployed(t, `Transform: AWS::LanguageExtensions
Parameters: {Stage: {Type: String, Default: live}}
Resources:
  Files: {Type: "AWS::S3::Bucket", Properties: {BucketName: !Sub "files-${Stage}"}}`+worker+" {FILES: !Ref Files}\n", nil)
	j.split()
	j.rollBack()
	fromImport := j.sent()[slices.IndexFunc(j.sent(), func(o sandbox.Operation) bool {
		return o.Stack == "shop" && o.Kind == sandbox.Import
	}):]
	first := fromImport[slices.IndexFunc(fromImport, func(o sandbox.Operation) bool {
		return o.Stack == "shop" && o.Kind == sandbox.Update
	})]
	j.equal(j.parse(first.Template).Root.Get("Resources", "Files", "UpdateReplacePolicy").Scalar(), "Retain")
}

const serverless = `Transform: AWS::Serverless-2016-10-31
Globals:
  Function:
    Runtime: python3.13
    Handler: index.handler
    VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref Group]}
Resources:
  Vpc: {Type: "AWS::EC2::VPC", Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: "AWS::EC2::Subnet", Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}
  Group: {Type: "AWS::EC2::SecurityGroup", Properties: {VpcId: !Ref Vpc, GroupDescription: functions}}
  Uploads: {Type: "AWS::S3::Bucket"}
  Orders:` + table + `
  Audit:` + table + `
  Versioned:
    Type: AWS::Serverless::Function
    Properties:
      InlineCode: pass
      AutoPublishAlias: live
      Environment: {Variables: {TABLE: !Ref Audit}}
      Policies: [{DynamoDBReadPolicy: {TableName: !Ref Orders}}]
      Events:
        Get: {Type: Api, Properties: {Path: /orders, Method: get}}
  Resize:
    Type: AWS::Serverless::Function
    Properties:
      InlineCode: pass
      Environment: {Variables: {TABLE: !Ref Orders}}
      Events:
        Upload: {Type: S3, Properties: {Bucket: !Ref Uploads, Events: "s3:ObjectCreated:*"}}
  Site:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Enabled: true
        DefaultCacheBehavior: {TargetOriginId: api, ViewerProtocolPolicy: https-only}
        Origins: [{Id: api, DomainName: !Sub "${ServerlessRestApi}.execute-api.${AWS::Region}.amazonaws.com"}]
Outputs:
  Alias: {Value: !Ref Versioned.Alias}
`

func TestSAMKeepsWhatItEditsOrHashes(t *testing.T) {
	for name, unknowns := range map[string]sandbox.Unknowns{"kind": {}, "strict": {ImportRefusesTransform: true, PolicyEditListsReaders: true}} {
		t.Run(name, func(t *testing.T) {
			j := start(t, sandbox.Options{Unknowns: unknowns})
			j.Deploy(serverless, nil)
			j.split()
			j.owns("shop-network", "Vpc", "Subnet", "Group")
			j.owns("shop-data", "Orders")
			j.owns("shop-edge", "Site")
			j.stays("Uploads", "SAM edits it")
			j.stays("Audit", "would rename")
			j.rollBack()
		})
	}
}

func TestHostedRotationDoesNotRotate(t *testing.T) {
	j := deployed(t, "Transform: AWS::SecretsManager-2024-09-16\n"+trapText(t, "generated-secret")+`  Rotation:
    Type: AWS::SecretsManager::RotationSchedule
    DependsOn: DbSecretLink
    Properties:
      SecretId: !Ref DbSecret
      RotationRules: {AutomaticallyAfterDays: 30}
      HostedRotationLambda:
        RotationType: PostgreSQLSingleUser
        VpcSubnetIds: !Join [",", [!Ref SubnetA, !Ref SubnetB]]
`, nil)
	j.split()
	j.owns("shop-data", "Database", "DbSecret")
	j.owns("shop", "Rotation")
	j.rollBack()
}

// houseRules is a macro that edits a resource, its policy or a mapping, and makes readers of others.
func houseRules(root *cfn.Node) (*cfn.Node, error) {
	made, err := cfn.ParseDocument(`
Alarm: {Type: "AWS::SNS::Topic", Properties: {DisplayName: !Ref Watched}}
Later: {Type: "AWS::SNS::Topic", DependsOn: Awaited}
Edited: {Type: "AWS::S3::Bucket", Properties: {VersioningConfiguration: {Status: Enabled}}}
Guarded: {Type: "AWS::S3::Bucket", DeletionPolicy: Retain}
Name: {Value: !Ref Published}
Tiers: {all: {Name: gold}}`)
	resources := root.Get("Resources")
	for _, id := range []string{"Alarm", "Later", "Edited", "Guarded"} {
		resources = resources.With(id, made.Get(id))
	}
	return root.With("Resources", resources).With("Outputs", root.Get("Outputs").With("Name", made.Get("Name"))).
		With("Mappings", root.Get("Mappings").With("Tiers", made.Get("Tiers"))), err
}

func TestWhatAnUnknownMacroLeavesAloneMoves(t *testing.T) {
	j := start(t, sandbox.Options{Macros: map[string]transform.Macro{"HouseRules": houseRules}})
	j.Deploy("Transform: HouseRules\nMappings:\n  Tiers: {all: {Name: unset}}\n"+shop+`
  Edited: {Type: "AWS::S3::Bucket"}
  Guarded: {Type: "AWS::S3::Bucket"}
  Watched: {Type: "AWS::S3::Bucket"}
  Awaited: {Type: "AWS::S3::Bucket"}
  Published: {Type: "AWS::S3::Bucket"}
  Mapped: {Type: "AWS::S3::Bucket", Properties: {Tags: [{Key: tier, Value: !FindInMap [Tiers, all, Name]}]}}
`, nil)
	j.split()
	j.owns("shop-data", "Orders")
	for id, why := range map[string]string{
		"Edited": "HouseRules edits it", "Guarded": "HouseRules edits it", "Mapped": "HouseRules edits it",
		"Watched": "makes Alarm read it", "Awaited": "makes Later depend on it", "Published": "makes the output Name read it",
	} {
		j.stays(id, why)
	}
	j.rollBack()
}

const including = `Mappings:
  Fn::Transform: {Name: "AWS::Include", Parameters: {Location: "s3://parts/mappings.yaml"}}
` + shop + `
  Fn::Transform: {Name: "AWS::Include", Parameters: {Location: "s3://parts/resources.yaml"}}
  Watched: {Type: "AWS::S3::Bucket"}
  Mapped: {Type: "AWS::S3::Bucket", Properties: {Tags: [{Key: tier, Value: !FindInMap [Tiers, all, Name]}]}}
  Filled:
    Type: AWS::S3::Bucket
    Properties:
      Fn::Transform: {Name: "AWS::Include", Parameters: {Location: "s3://parts/properties.yaml"}}
`

func TestIncludedPartsKeepWhatTheyTouch(t *testing.T) {
	j := start(t, sandbox.Options{})
	j.Box.S3().Put("parts", "mappings.yaml", []byte("Tiers: {all: {Name: gold}}"))
	j.Box.S3().Put("parts", "resources.yaml", []byte(`Alarm: {Type: "AWS::SNS::Topic", Properties: {DisplayName: {Ref: Watched}}}`))
	j.Box.S3().Put("parts", "properties.yaml", []byte("VersioningConfiguration: {Status: Enabled}"))
	j.Deploy(including, nil)
	j.split()
	j.owns("shop-data", "Orders")
	j.stays("Watched", "makes Alarm read it")
	j.stays("Mapped", "a macro writes a mapping")
	j.stays("Filled", "Fn::Transform")
	j.rollBack()
}

func TestWhatIsFoundByItsStackStays(t *testing.T) {
	j := deployed(t, shop+`
  ServerlessDeploymentBucket: {Type: "AWS::S3::Bucket"}
  Config: {Type: "AWS::S3::Bucket", Metadata: {Version: "3"}}
  Host:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: ami-0123456789abcdef0
      UserData:
        Fn::Base64: !Sub cfn-get-metadata --stack ${AWS::StackName} --resource Config
`, nil)
	j.splitWith("", migrate.Given{})
	j.owns("shop-data", "Orders")
	j.stays("ServerlessDeploymentBucket", "Serverless Framework")
	j.stays("Config", "Host signals it, or reads its metadata")
}
