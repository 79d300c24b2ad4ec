package sandbox_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"splitter/internal/sandbox"
)

const clusterAndLogs = `Resources:
  Cluster: {Type: 'AWS::RDS::DBCluster', DeletionPolicy: Retain, Properties: {Engine: aurora-mysql}}
  Logs: {Type: 'AWS::Logs::LogGroup', DeletionPolicy: Retain}
`

func TestAnImportResetsWhatTheTemplateOmitsUnlessItsHandlerWritesDifferences(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, clusterAndLogs)
	cluster, logs := w.get("Cluster"), w.get("Logs")
	for property, res := range map[string]sandbox.Resource{"BackupRetentionPeriod": cluster, "RetentionInDays": logs} {
		_, err := cloudcontrol.NewFromConfig(w.config).UpdateResource(t.Context(), &cloudcontrol.UpdateResourceInput{
			TypeName: &res.Type, Identifier: &res.PhysicalID,
			PatchDocument: new(`[{"op": "add", "path": "/` + property + `", "value": 30}]`),
		})
		check(t, err)
	}
	equal(t, w.latest(cluster).Properties.Get("BackupRetentionPeriod").Scalar(), "30")
	check(t, w.remove("shop"))
	w.execute(w.propose(w.importInput("data", clusterAndLogs, cluster, logs)))
	equal(t, w.latest(cluster).Properties.Get("BackupRetentionPeriod").Scalar(), "")
	equal(t, w.latest(logs).Properties.Get("RetentionInDays").Scalar(), "30")
}

func TestAStaleReplyShowsTheStackBeforeItsLatestOperation(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, clusterAndLogs)
	w.update(clusterAndLogs + "Outputs: {Name: {Value: new}}")
	check(t, w.ServeStale("shop", 1))
	stale, fresh := w.describe("shop"), w.describe("shop")
	equal(t, stale.StackStatus, types.StackStatusCreateComplete)
	equal(t, len(stale.Outputs), 0)
	equal(t, fresh.StackStatus, types.StackStatusUpdateComplete)
}

func TestDetectionCanCompleteWithResourcesUnchecked(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, clusterAndLogs)
	check(t, w.LeaveUnchecked("shop", "Cluster"))
	run, err := w.cfn.DetectStackDrift(t.Context(), &cloudformation.DetectStackDriftInput{StackName: new("shop")})
	check(t, err)
	status, err := w.cfn.DescribeStackDriftDetectionStatus(t.Context(),
		&cloudformation.DescribeStackDriftDetectionStatusInput{StackDriftDetectionId: run.StackDriftDetectionId})
	check(t, err)
	equal(t, status.DetectionStatus, types.StackDriftDetectionStatusDetectionComplete)
	results, err := w.cfn.DescribeStackResourceDrifts(t.Context(), &cloudformation.DescribeStackResourceDriftsInput{StackName: new("shop")})
	check(t, err)
	var got []string
	for _, d := range results.StackResourceDrifts {
		got = append(got, *d.LogicalResourceId+" "+string(d.StackResourceDriftStatus)+" "+aws.ToString(d.DriftStatusReason))
	}
	lines(t, got, "Cluster UNKNOWN Rate exceeded", "Logs IN_SYNC ")
}

func TestRequestsAreHeldToTheAPIModel(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, clusterAndLogs)
	type input = cloudformation.CreateChangeSetInput
	for want, spoil := range map[string]func(*input){
		"'description' failed to satisfy constraint: Member must have length less than or equal to 1024": func(in *input) {
			in.Description = new(strings.Repeat("é", 1025))
		},
		"'changeSetName' failed to satisfy constraint: Member must satisfy regular expression": func(in *input) {
			in.ChangeSetName = new("a_b")
		},
		"'tags.*.Value'": func(in *input) { in.Tags = []types.Tag{{Key: new("team"), Value: new("")}} },
		"value less than or equal to 180": func(in *input) {
			in.RollbackConfiguration = &types.RollbackConfiguration{MonitoringTimeInMinutes: aws.Int32(181)}
		},
		"'resourcesToImport.*.ResourceIdentifier.*'": func(in *input) {
			in.ResourcesToImport = []types.ResourceToImport{{
				LogicalResourceId: new("A"), ResourceType: new("AWS::S3::Bucket"), ResourceIdentifier: map[string]string{"BucketName": ""},
			}}
		},
	} {
		in := w.input("shop", clusterAndLogs)
		spoil(in)
		refused(t, w.try(in), want)
	}
	longest := w.input("shop", clusterAndLogs)
	longest.Description = new(strings.Repeat("é", 1024))
	check(t, w.try(longest))
	_, err := ssm.NewFromConfig(w.config).GetParameters(t.Context(),
		&ssm.GetParametersInput{Names: strings.Fields("a b c d e f g h i j k")})
	refused(t, err, "ValidationException")
}
