package awsclient

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/stack"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestSparseReplies(t *testing.T) {
	ctx := t.Context()
	c := serve(t,
		result("DescribeStacks", ""),
		result("DescribeStacks", "<Stacks><member><Tags/><NotificationARNs/><RollbackConfiguration/></member></Stacks>"),
		result("DescribeStacks", "<Stacks><member><Tags/><NotificationARNs/><RollbackConfiguration/></member></Stacks>"),
		result("GetStackPolicy", ""),
		result("ListStackResources", "<NextToken>a</NextToken>"),
		result("ListStackResources", "<StackResourceSummaries><member/></StackResourceSummaries><NextToken/>"),
		result("ListStacks", "<NextToken>a</NextToken>"),
		result("ListStacks", "<NextToken>a</NextToken>"),
	).client()
	if _, err := c.Describe(ctx, "shop"); !errors.Is(err, stack.ErrNotFound) {
		t.Errorf("no stacks: %v", err)
	}
	described, err := c.Describe(ctx, "shop")
	must(t, err)
	equal(t, described, &stack.Description{})
	policy, err := c.StackPolicy(ctx, "shop")
	must(t, err)
	equal(t, policy, "")
	resources, err := c.Resources(ctx, "shop")
	must(t, err)
	equal(t, resources, []stack.Resource{{}})
	if _, err := c.ListStacks(ctx); err == nil {
		t.Error("a page that repeats for ever is no error")
	}
}

func TestImportKeysAndTypeSupportF25(t *testing.T) {
	s := serve(t,
		result("GetTemplateSummary", `<ResourceIdentifierSummaries>
			<member><ResourceType>Route</ResourceType><ResourceIdentifiers><member>RouteTableId,CidrBlock</member><member>Other</member></ResourceIdentifiers></member>
			<member><ResourceType>Policy</ResourceType></member></ResourceIdentifierSummaries>`),
		result("DescribeType", `<ProvisioningType>IMMUTABLE</ProvisioningType><Schema>{"primaryIdentifier":["/properties/B","/properties/A"]}</Schema>`),
		result("DescribeType", `<ProvisioningType>NON_PROVISIONABLE</ProvisioningType>`),
		refusal("DescribeType", 404, "TypeNotFoundException", "No such type"))
	keys, err := s.client().ImportKeys(t.Context(), "shop")
	must(t, err)
	equal(t, keys, map[string][]string{"Route": {"RouteTableId", "CidrBlock"}})
	pace := NewPace()
	for range 2 {
		c := NewAt(s.url, "eu-west-1", nil, Options{Pace: pace})
		for i, want := range []stack.TypeSupport{{Importable: true, Keys: []string{"B", "A"}}, {}, {}} {
			got, err := c.TypeSupport(t.Context(), fmt.Sprint("A::B::C", i))
			must(t, err)
			equal(t, got, want)
		}
	}
}

func TestParametersAreKeyedAsAsked(t *testing.T) {
	const shared = "arn:aws:ssm:eu-west-1:222222222222:parameter/shared"
	s := serve(t,
		exchange{action: "GetParameters", body: `{"Parameters": [
			{"Name": "/a", "Selector": ":2", "Value": "old"}, {"Name": "/a", "Value": "new"}], "InvalidParameters": ["/gone0"]}`},
		exchange{action: "GetParameters", body: `{"Parameters": [{"Name": "/shared", "ARN": "` + shared + `", "Value": "theirs"}]}`})
	names := []string{"/a", "/a:2", "/a", shared}
	for i := range 8 {
		names = append(names, fmt.Sprint("/gone", i))
	}
	values, err := s.client().Parameters(t.Context(), names)
	must(t, err)
	equal(t, values, map[string]string{"/a": "new", "/a:2": "old", shared: "theirs"})
	if !strings.Contains(s.sent[0].body, `"WithDecryption":false`) {
		t.Errorf("sent %s", s.sent[0].body)
	}
}

func TestDatabaseNamesWhatIsPendingF63(t *testing.T) {
	c := serve(t,
		result("DescribeDBInstances", `<DBInstances><DBInstance><DBInstanceStatus>available</DBInstanceStatus>
			<PendingModifiedValues><MasterUserPassword>hunter2</MasterUserPassword><MultiAZ>false</MultiAZ>
				<ProcessorFeatures/><PendingCloudwatchLogsExports><LogTypesToEnable/></PendingCloudwatchLogsExports></PendingModifiedValues>
			<DBParameterGroups><DBParameterGroup><DBParameterGroupName>tuned</DBParameterGroupName>
				<ParameterApplyStatus>pending-reboot</ParameterApplyStatus></DBParameterGroup></DBParameterGroups></DBInstance></DBInstances>`),
		result("DescribeDBClusters", `<DBClusters><DBCluster><Status>backing-up</Status><DBClusterMembers><DBClusterMember>
			<DBClusterParameterGroupStatus>in-sync</DBClusterParameterGroupStatus></DBClusterMember></DBClusterMembers></DBCluster></DBClusters>`),
		refusal("DescribeDBClusters", 404, "DBClusterNotFoundFault", "Gone"),
	).client()
	instance, err := c.Database(t.Context(), "AWS::RDS::DBInstance", "main")
	must(t, err)
	equal(t, instance, stack.Database{Status: "available", Pending: []string{"MasterUserPassword", "MultiAZ", "parameter group tuned (pending-reboot)"}})
	cluster, err := c.Database(t.Context(), "AWS::Neptune::DBCluster", "graph")
	must(t, err)
	equal(t, cluster, stack.Database{Status: "backing-up"})
	if _, err := c.Database(t.Context(), "AWS::RDS::DBCluster", "gone"); !errors.Is(err, stack.ErrNotFound) {
		t.Errorf("missing cluster: %v", err)
	}
}

func TestFailedDriftDetectionGivesPartialResultsF51(t *testing.T) {
	failure := []exchange{
		result("DetectStackDrift", "<StackDriftDetectionId>d</StackDriftDetectionId>"),
		result("DescribeStackDriftDetectionStatus", "<DetectionStatus>DETECTION_IN_PROGRESS</DetectionStatus>"),
		result("DescribeStackDriftDetectionStatus", "<DetectionStatus>DETECTION_FAILED</DetectionStatus>"),
		result("DescribeStackResourceDrifts", `<StackResourceDrifts>
			<member><StackResourceDriftStatus>IN_SYNC</StackResourceDriftStatus></member>
			<member><LogicalResourceId>Queue</LogicalResourceId><StackResourceDriftStatus>MODIFIED</StackResourceDriftStatus>
				<PropertyDifferences><member><PropertyPath>/Delay</PropertyPath><DifferenceType>ADD</DifferenceType></member></PropertyDifferences>
			</member></StackResourceDrifts>`),
	}
	busy := refusal("DetectStackDrift", 400, "ValidationError", "Drift detection is already in progress for stack shop")
	drifts, err := serve(t, append([]exchange{busy}, slices.Repeat(failure, driftAttempts)...)...).client().DetectDrift(t.Context(), "shop")
	must(t, err)
	equal(t, drifts, []stack.Drift{
		{LogicalID: "Queue", Status: "MODIFIED", Differences: []stack.Difference{{Path: "/Delay", Kind: "ADD"}}}, {Status: stack.DriftUnknown},
	})
}

func TestUnreadableEventsDoNotFailAWait(t *testing.T) {
	described, err := serve(t, stackIn("UPDATE_ROLLBACK_IN_PROGRESS"), stackIn("UPDATE_ROLLBACK_COMPLETE"),
		refusal("DescribeStackEvents", 403, "AccessDenied", "No"),
	).client().AwaitStack(t.Context(), "shop", func(e stack.Event) { t.Errorf("got %v", e) })
	if err != nil || described.Status != "UPDATE_ROLLBACK_COMPLETE" {
		t.Errorf("got %+v, %v", described, err)
	}
}

func TestExecuteOutwaitsAStaleStatus(t *testing.T) {
	execution := func(status string) exchange {
		return result("DescribeChangeSet", "<ExecutionStatus>"+status+"</ExecutionStatus>")
	}
	// This endpoint gives no times and no change set ids, so only the change set can tell.
	s := serve(t, result("ExecuteChangeSet", ""),
		stackIn("UPDATE_COMPLETE"), execution("AVAILABLE"),
		stackIn("UPDATE_IN_PROGRESS"),
		stackIn("UPDATE_COMPLETE"), execution("EXECUTE_IN_PROGRESS"),
		stackIn("UPDATE_COMPLETE"), execution("EXECUTE_FAILED"),
		stackIn("UPDATE_ROLLBACK_COMPLETE"), execution("EXECUTE_FAILED"))
	c := s.client()
	must(t, c.ExecuteChangeSet(t.Context(), &stack.ChangeSet{ID: "id", Name: "orphan", StackID: "shop"}))
	described, err := c.AwaitStack(t.Context(), "shop", nil)
	must(t, err)
	equal(t, described.Status, "UPDATE_ROLLBACK_COMPLETE")
	if form := s.sent[0].form; form.Get("DisableRollback") != "false" || form.Has("RetainExceptOnCreate") ||
		!strings.HasPrefix(form.Get("ClientRequestToken"), "orphan-") {
		t.Errorf("sent %v", form)
	}
}

func TestExecuteFindsItsTokenWhenTheChangeSetIsGone(t *testing.T) {
	cs := &stack.ChangeSet{ID: "id", Name: "orphan", StackID: "shop"}
	gone := refusal("DescribeChangeSet", 404, "ChangeSetNotFound", "ChangeSet [id] does not exist")
	events := func(token string) exchange {
		return result("DescribeStackEvents", "<StackEvents><member><ClientRequestToken>"+token+"</ClientRequestToken></member></StackEvents>")
	}
	c := serve(t,
		refusal("ExecuteChangeSet", 500, "InternalFailure", ""), gone, events(executionToken(cs)),
		refusal("ExecuteChangeSet", 404, "ChangeSetNotFound", "ChangeSet [id] does not exist"), gone, events("another"),
	).client()
	must(t, c.ExecuteChangeSet(t.Context(), cs))
	if err := c.ExecuteChangeSet(t.Context(), cs); !errors.Is(err, stack.ErrNotFound) {
		t.Errorf("a change set that somebody deleted: %v", err)
	}
}

func TestEmptySettingsAreLeftOutF47(t *testing.T) {
	s := serve(t, refusal("CreateChangeSet", 400, "ValidationError", "No"))
	_, err := s.client().CreateChangeSet(t.Context(), stack.ChangeSetRequest{
		Stack: "shop", Name: "n", Type: stack.Update, Template: "{}",
		Parameters: map[string]string{"Empty": ""}, KeepParameters: []string{"Kept", "Empty"},
		Settings: stack.Settings{Tags: map[string]string{}, NotificationARNs: []string{}, Capabilities: []string{}},
	})
	if !errors.Is(err, stack.ErrRejected) {
		t.Errorf("error is %v", err)
	}
	equal(t, s.sent[0].form.Encode(), "Action=CreateChangeSet&ChangeSetName=n&ChangeSetType=UPDATE&ClientToken=n"+
		"&Parameters.member.1.ParameterKey=Empty&Parameters.member.1.ParameterValue="+
		"&Parameters.member.2.ParameterKey=Kept&Parameters.member.2.UsePreviousValue=true"+
		"&StackName=shop&TemplateBody=%7B%7D&Version=2010-05-15")
}
