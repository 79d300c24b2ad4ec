package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"splitter/internal/cfn"
	"splitter/internal/sandbox"
)

// detectDrift gives what drifted as "LogicalId STATUS" and then each difference's kind and path.
func (w *world) detectDrift(name string) []string {
	w.t.Helper()
	started, err := w.cfn.DetectStackDrift(w.t.Context(), &cloudformation.DetectStackDriftInput{StackName: &name})
	check(w.t, err)
	status, err := w.cfn.DescribeStackDriftDetectionStatus(w.t.Context(),
		&cloudformation.DescribeStackDriftDetectionStatusInput{StackDriftDetectionId: started.StackDriftDetectionId})
	check(w.t, err)
	equal(w.t, status.DetectionStatus, types.StackDriftDetectionStatusDetectionComplete)
	out, err := w.cfn.DescribeStackResourceDrifts(w.t.Context(), &cloudformation.DescribeStackResourceDriftsInput{
		StackName: &name, StackResourceDriftStatusFilters: []types.StackResourceDriftStatus{"MODIFIED", "DELETED"},
	})
	check(w.t, err)
	var drifted []string
	for _, d := range out.StackResourceDrifts {
		drifted = append(drifted, fmt.Sprint(*d.LogicalResourceId, " ", d.StackResourceDriftStatus))
		for _, difference := range d.PropertyDifferences {
			drifted = append(drifted, fmt.Sprint(difference.DifferenceType, " ", *difference.PropertyPath))
		}
	}
	return drifted
}

func (w *world) readLive(typ, identifier string) (*cfn.Node, error) {
	out, err := cloudcontrol.NewFromConfig(w.config).GetResource(w.t.Context(),
		&cloudcontrol.GetResourceInput{TypeName: &typ, Identifier: &identifier})
	if err != nil {
		return nil, err
	}
	return cfn.ParseDocument(*out.ResourceDescription.Properties)
}

func TestF51F52Drift(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, "Resources:"+network+queue+`
  Group: {Type: 'AWS::EC2::SecurityGroup', Properties: {GroupDescription: a, SecurityGroupIngress: [{IpProtocol: tcp}]}}
  Own: {Type: 'AWS::EC2::SecurityGroupIngress', Properties: {GroupId: !Ref Group, IpProtocol: udp}}`)
	check(t, w.Edit("shop", "Queue", "DelaySeconds", cfn.NewString("9")))
	lines(t, w.detectDrift("shop"))
	check(t, w.Edit("shop", "Vpc", "CidrBlock", cfn.NewString("10.9.0.0/16")))
	check(t, w.Destroy("shop", "Subnet"))
	w.deploy("other", "Resources: {Rule: {Type: 'AWS::EC2::SecurityGroupIngress', Properties: {IpProtocol: icmp, GroupId: "+
		w.get("Group").PhysicalID+"}}}")
	lines(t, w.detectDrift("shop"), "Group MODIFIED", "ADD /SecurityGroupIngress/1",
		"Subnet DELETED", "Vpc MODIFIED", "NOT_EQUAL /CidrBlock")
}

func TestF30F46CloudControl(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, `Resources:
  Worker: {Type: 'AWS::Lambda::Function', Properties: {FunctionName: worker, Handler: h, Code: {ZipFile: hidden}}}
  Route: {Type: 'AWS::EC2::Route', Properties: {RouteTableId: rtb-1, DestinationCidrBlock: 0.0.0.0/0}}`)
	live, err := w.readLive("AWS::Lambda::Function", "worker")
	check(t, err)
	lines(t, []string{
		live.Get("Handler").Scalar(), live.Get("Code", "ZipFile").Scalar(), live.Get("MemorySize").Scalar(), live.Get("Arn").Scalar(),
	},
		"h", "", "128", "arn:aws:lambda:us-east-1:123456789012:function:worker")
	_, err = w.readLive("AWS::EC2::Route", "rtb-1|0.0.0.0/0")
	check(t, err)
	_, err = w.readLive("AWS::EC2::Route", "0.0.0.0/0|rtb-1")
	refused(t, err, "ResourceNotFoundException")
	_, err = w.readLive("AWS::IAM::Policy", "x")
	refused(t, err, "UnsupportedActionException")
	listed, err := cloudcontrol.NewFromConfig(w.config).ListResources(t.Context(),
		&cloudcontrol.ListResourcesInput{TypeName: aws.String("AWS::EC2::Route")})
	check(t, err)
	equal(t, *listed.ResourceDescriptions[0].Identifier, "rtb-1|0.0.0.0/0")
}

func TestF46ListOrder(t *testing.T) {
	for _, reorders := range []bool{false, true} {
		w := shop(t, sandbox.Unknowns{ReadReordersLists: reorders}, `Resources: {Zone: {Type: 'AWS::Route53::HostedZone', Properties: {Name: shop.test}}}
Outputs: {Servers: {Value: !Join [',', !GetAtt Zone.NameServers]}}`)
		live, err := w.readLive("AWS::Route53::HostedZone", w.get("Zone").PhysicalID)
		check(t, err)
		equal(t, strings.Join(live.Get("NameServers").Strings(), ",") != *w.describe("shop").Outputs[0].OutputValue, reorders)
	}
}

func TestF25TypesAndIdentifiers(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	for typ, want := range map[string]types.ProvisioningType{
		"AWS::S3::Bucket": "FULLY_MUTABLE", "AWS::Lambda::Permission": "IMMUTABLE", "AWS::IAM::Policy": "NON_PROVISIONABLE",
	} {
		out, err := w.cfn.DescribeType(t.Context(), &cloudformation.DescribeTypeInput{Type: types.RegistryTypeResource, TypeName: &typ})
		check(t, err)
		equal(t, out.ProvisioningType, want)
	}
	out, err := w.cfn.GetTemplateSummary(t.Context(), &cloudformation.GetTemplateSummaryInput{
		TemplateBody: aws.String("Resources: {A: {Type: 'AWS::EC2::Route'}, B: {Type: 'AWS::IAM::Policy'}}"),
	})
	check(t, err)
	equal(t, len(out.ResourceIdentifierSummaries), 1)
	lines(t, out.ResourceIdentifierSummaries[0].ResourceIdentifiers, "RouteTableId,CidrBlock")
}

func TestF40F41TemplatesComeBackMangled(t *testing.T) {
	yaml := "Resources: {Topic: {Type: 'AWS::SNS::Topic', Properties: {DisplayName: café}}}\nOutputs: {A: {Value: café}}"
	w := shop(t, sandbox.Unknowns{}, yaml)
	equal(t, w.template(""), strings.ReplaceAll(yaml, "é", "?"))
	equal(t, *w.describe("shop").Outputs[0].OutputValue, "caf?")
	lines(t, w.effectsOfUpdate(w.template("")), "Topic updated DisplayName")

	escaped := `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": "caf\u00e9 \\u00e9"}}}}`
	equal(t, shop(t, sandbox.Unknowns{}, escaped).template(""), escaped)
	contains(t, shop(t, sandbox.Unknowns{JSONEscapesMangled: true}, escaped).template(""), `"caf? \\u00e9"`)

	sam := "Transform: AWS::Serverless-2016-10-31\nResources: {Table: {Type: 'AWS::Serverless::SimpleTable'}}"
	w = shop(t, sandbox.Unknowns{}, sam)
	equal(t, w.template(types.TemplateStageOriginal), sam)
	contains(t, w.template(""), "AWS::DynamoDB::Table")
	contains(t, *w.propose(w.input("shop", sam)).StatusReason, "No updates are to be performed.")
}

func TestF42F43Parameters(t *testing.T) {
	template := `Parameters: {Key: {Type: String, NoEcho: true}, Size: {Type: Number, Default: 1}}
Resources: {Topic: {Type: 'AWS::SNS::Topic', Properties: {DisplayName: !Sub '${Key}-${Size}'}}}
Outputs: {Leak: {Value: !Ref Key}}`
	w := shop(t, sandbox.Unknowns{}, template, "Key", "hunter2", "Size", "5")
	equal(t, *w.describe("shop").Parameters[0].ParameterValue, "****")
	equal(t, *w.describe("shop").Outputs[0].OutputValue, "hunter2")
	in := w.input("shop", template)
	in.Parameters = []types.Parameter{{ParameterKey: aws.String("Key"), UsePreviousValue: aws.Bool(true)}}
	set := w.propose(in)
	valued := w.view(set.ChangeSetId, true).Changes[0].ResourceChange
	equal(t, *valued.Details[0].Target.AfterValue, "****")
	equal(t, strings.Contains(*valued.BeforeContext+*valued.AfterContext, "hunter2"), false)
	w.execute(set)
	equal(t, w.get("Topic").Properties.Get("DisplayName").Scalar(), "hunter2-1")
}

func TestF44LatestParameterMovesOn(t *testing.T) {
	const key = "/aws/service/ami-amazon-linux-latest/al2023"
	template := "Parameters: {Image: {Type: 'AWS::SSM::Parameter::Value<String>', Default: " + key + "}}" +
		"\nResources: {Host: {Type: 'AWS::EC2::Instance', Properties: {ImageId: !Ref Image}}}"
	w := shop(t, sandbox.Unknowns{}, template)
	w.SetParameter(key, "ami-newer")
	in := w.input("shop", template)
	in.Parameters = []types.Parameter{{ParameterKey: aws.String("Image"), UsePreviousValue: aws.Bool(true)}}
	set := w.propose(in)
	equal(t, *set.Parameters[0].ResolvedValue, "ami-newer")
	lines(t, entries(set), "Modify Host True ReplaceAndDelete")
	w.SetParameter(key, "ami-newest")
	w.execute(set)
	equal(t, w.get("Host").Properties.Get("ImageId").Scalar(), "ami-newer")
}

func TestF48F55ParameterStore(t *testing.T) {
	template := "Resources: {Link: {Type: 'AWS::SSM::Parameter', Properties: {Name: /shop/a, Type: String, Value: one}}}"
	w := shop(t, sandbox.Unknowns{}, template)
	client := ssm.NewFromConfig(w.config)
	put := func(name, value string) error {
		_, err := client.PutParameter(t.Context(), &ssm.PutParameterInput{Name: &name, Value: &value, Type: "String"})
		return err
	}
	got, err := client.GetParameter(t.Context(), &ssm.GetParameterInput{Name: aws.String("/shop/a")})
	check(t, err)
	equal(t, *got.Parameter.Value, "one")
	refused(t, put("/shop/a", "x"), "ParameterAlreadyExists")
	refused(t, put("/AWSome", "x"), "can't be prefixed")
	refused(t, put("/b", "{{x}}"), "can't nest")
	refused(t, put("/b", strings.Repeat("x", 4097)), "4096")
	refused(t, put(strings.Repeat("/b", 16), "x"), "15 levels")
	_, err = client.GetParameters(t.Context(), &ssm.GetParametersInput{Names: make([]string, 11)})
	refused(t, err, "ValidationException")
	equal(t, w.update(edit(t, template, "one", "''")), types.StackStatusUpdateRollbackComplete)

	for i := range 11 {
		check(t, put(fmt.Sprint("/shop/n", i), "x"))
	}
	page, err := client.GetParametersByPath(t.Context(), &ssm.GetParametersByPathInput{Path: aws.String("/shop")})
	check(t, err)
	equal(t, len(page.Parameters) == 10 && page.NextToken != nil, true)

	set := w.propose(w.input("shop", edit(t, template, "Link", "Other", "/shop/a", "/shop/n1")))
	events, err := w.cfn.DescribeEvents(t.Context(), &cloudformation.DescribeEventsInput{ChangeSetName: set.ChangeSetId})
	check(t, err)
	equal(t, set.Status, types.ChangeSetStatusFailed)
	equal(t, *events.OperationEvents[0].ValidationStatusReason,
		"Resource of type 'AWS::SSM::Parameter' with identifier '/shop/n1' already exists.")

	check(t, w.remove("shop"))
	_, err = client.GetParameter(t.Context(), &ssm.GetParameterInput{Name: aws.String("/shop/a")})
	refused(t, err, "ParameterNotFound")
}

func TestF63OnlyRDSShowsWhatIsPending(t *testing.T) {
	template := `Resources:
  Cluster: {Type: 'AWS::RDS::DBCluster', Properties: {DBClusterIdentifier: main}}
  Writer: {Type: 'AWS::RDS::DBInstance', Properties: {DBClusterIdentifier: !Ref Cluster, DBInstanceClass: small}}`
	w := shop(t, sandbox.Unknowns{}, template)
	check(t, w.SetDatabase("shop", "Writer", sandbox.Database{PendingReboot: true}))
	check(t, w.SetDatabase("shop", "Cluster", sandbox.Database{Status: "stopped", PendingChange: true}))
	client := rds.NewFromConfig(w.config)
	instances, err := client.DescribeDBInstances(t.Context(), &rds.DescribeDBInstancesInput{
		DBInstanceIdentifier: aws.String(w.get("Writer").PhysicalID),
	})
	check(t, err)
	equal(t, *instances.DBInstances[0].DBParameterGroups[0].ParameterApplyStatus, "pending-reboot")
	clusters, err := client.DescribeDBClusters(t.Context(), &rds.DescribeDBClustersInput{DBClusterIdentifier: aws.String("main")})
	check(t, err)
	cluster := clusters.DBClusters[0]
	equal(t, *cluster.Status == "stopped" && cluster.PendingModifiedValues.EngineVersion != nil && len(cluster.DBClusterMembers) == 1, true)
	_, err = client.DescribeDBClusters(t.Context(), &rds.DescribeDBClustersInput{DBClusterIdentifier: aws.String("none")})
	refused(t, err, "DBClusterNotFoundFault")
	lines(t, w.effectsOfUpdate(edit(t, template, "small", "large")), "Writer given its pending changes", "Writer updated DBInstanceClass")
}
