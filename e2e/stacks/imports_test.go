package stacks_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/runbook"
)

const repositoryPolicy = `{"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "ecr:BatchGetImage"}]}`

func TestUndeclaredRepositoryPolicyStopsTheRun(t *testing.T) {
	for name, template := range map[string]string{
		"left out": trapText(t, "generated-names"),
		"switched off": `Conditions: {Shared: !Equals [a, b]}
Resources:
  Images:
    Type: AWS::ECR::Repository
    Properties:
      RepositoryPolicyText: !If [Shared, ` + repositoryPolicy + `, !Ref AWS::NoValue]`,
	} {
		t.Run(name, func(t *testing.T) {
			j := deployed(t, template, nil)
			j.edit("Images", "RepositoryPolicyText", repositoryPolicy)
			j.refused(j.try(""), "Images has a live RepositoryPolicyText", `"Images: [RepositoryPolicyText]" under "acknowledge"`)
			j.refused(j.try("acknowledge:\n  Images: [LifecyclePolicy]"), "RepositoryPolicyText")
			j.Must(j.try("acknowledge:\n  Images: [RepositoryPolicyText]"))
			j.owns("shop-data", "Images")
		})
	}
}

func TestPolicyAddedInMidRunStopsItBeforeOrphan(t *testing.T) {
	j := deployed(t, trapText(t, "generated-names"), nil)
	j.Must(j.tryPlan("", migrate.Given{}))
	j.Must(j.Apply(migrate.Options{Until: "retain"}))
	j.edit("Images", "RepositoryPolicyText", repositoryPolicy)
	j.stoppedBeforeOrphan(j.Apply(migrate.Options{}), "Images has a live RepositoryPolicyText")
}

func (j *journey) stoppedBeforeOrphan(err error, phrases ...string) {
	j.T.Helper()
	if err == nil {
		j.T.Fatal("the run did not stop")
	}
	rig.Contains(j.T, err.Error(), phrases...)
	if gaps := j.Region.Gaps(); len(gaps) > 0 {
		j.T.Errorf("%s lost its owner", gaps[0].LogicalID)
	}
}

func TestEveryProblemIsListedAtOnce(t *testing.T) {
	j := deployed(t, trapText(t, "generated-secret")+"  Gone: {Type: \"AWS::S3::Bucket\"}\n", nil)
	j.edit("Database", "DBInstanceClass", "db.r6g.large")
	j.Must(j.Region.SetDatabase("shop", "Database", sandbox.Database{Status: "stopped", PendingReboot: true}))
	j.Must(j.Region.Destroy("shop", "Gone"))
	j.Region.SetParameter("/splitter/shop/SubnetA/Ref", "taken")
	j.refused(j.try(""), "Database has drifted: its live DBInstanceClass", "Database is stopped", "Database has changes pending",
		"Gone has been deleted", "Parameter Store already has /splitter/shop/SubnetA/Ref")
}

func TestAcknowledgedDriftAndPendingChangesGoAhead(t *testing.T) {
	j := deployed(t, trapText(t, "generated-secret"), nil)
	j.edit("Database", "DBInstanceClass", "db.r6g.large")
	j.Must(j.Region.SetDatabase("shop", "Database", sandbox.Database{PendingChange: true}))
	j.refused(j.try("acknowledge: {Database: [DBInstanceClass]}"), "Database has changes pending (EngineVersion)")
	j.Must(j.try("acknowledge: {Database: [DBInstanceClass, PendingModifications]}"))
	j.owns("shop-data", "Database")
	j.Must(j.Harm())
}

func TestNeptuneIsAskedAboutPendingChanges(t *testing.T) {
	j := deployed(t, `Resources: {Graph: {Type: "AWS::Neptune::DBCluster"}}`, nil)
	j.Must(j.Region.SetDatabase("shop", "Graph", sandbox.Database{PendingChange: true}))
	j.refused(j.try(""), "Graph has changes pending")
}

func TestHarmlessDifferencesDoNotStopTheRun(t *testing.T) {
	j := deployed(t, strings.Replace(trapText(t, "generated-secret"), "Engine: postgres", "Engine: postgres\n      EngineVersion: '16'", 1)+`
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      VpcId: !Ref Vpc
      GroupDescription: database
      SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8}]
  Rule:
    Type: AWS::EC2::SecurityGroupIngress
    Properties: {GroupId: !Ref Group, IpProtocol: tcp, CidrIp: 10.0.0.0/8, FromPort: !GetAtt Database.Endpoint.Port, ToPort: 9999}
`, nil)
	j.edit("Database", "EngineVersion", `"16.4"`)
	j.edit("Database", "BackupRetentionPeriod", "1")
	j.edit("Api", "Runtime", "python3.12")
	j.split()
	j.owns("shop-network", "Group")
	if j.Owner("Rule") == "shop-network" {
		t.Error("the rule is with its group, so the split made no false drift")
	}
}

func TestVerifyNoticesWhatChangedAfterTheSplit(t *testing.T) {
	j := deployed(t, shop, nil)
	j.split()
	j.edit("Worker", "Runtime", "python3.12")
	j.Must(j.Region.Edit("shop-data", "Orders", "BillingMode", nil))
	j.Region.SetParameter("/splitter/shop/Orders/Arn", "another")
	_, err := migrate.Verify(t.Context(), j.Session())
	if err == nil {
		t.Fatal("verify found nothing")
	}
	rig.Contains(t, err.Error(), "Worker has new drift in /Runtime",
		"the live BillingMode of Orders has changed", `the link /splitter/shop/Orders/Arn holds "another"`)
}

func TestFailedDetectionIsToldAndRaisesNoAlarmLater(t *testing.T) {
	j := deployed(t, shop, nil)
	j.edit("Worker", "Runtime", "python3.12")
	j.Must(j.tryPlan("", migrate.Given{}))
	j.onDetection(3, func() error {
		return j.Region.FailDetection("shop", "Failed to detect drift on resources [Worker]", "Worker")
	})
	var notes []string
	session := j.Session()
	session.Report = func(p runbook.Progress) {
		if p.Kind == runbook.Note {
			notes = append(notes, p.Text)
		}
	}
	_, err := migrate.Apply(t.Context(), session, migrate.Options{})
	j.Must(err)
	rig.Contains(t, strings.Join(notes, "\n"), "Drift was not checked", "[Worker]")
}

// onDetection spoils as many of the next drift detections as given.
func (j *journey) onDetection(times int64, spoil func() error) {
	var detections atomic.Int64
	j.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "DetectStackDrift" && detections.Add(1) <= times {
			j.Must(spoil())
		}
		return sandbox.NoFault
	})
}

func TestUncheckedDriftOfWhatMoves(t *testing.T) {
	for name, spoil := range map[string]func(*sandbox.Region) error{
		"listed as unknown": func(r *sandbox.Region) error { return r.LeaveUnchecked("shop", "Orders") },
		"not named":         func(r *sandbox.Region) error { return r.FailDetection("shop", "Rate exceeded") },
	} {
		t.Run(name, func(t *testing.T) {
			j := deployed(t, shop, nil)
			j.onDetection(3, func() error { return spoil(j.Region) })
			j.refused(j.try(""), "Orders", "could not be checked, though it was tried again: Rate exceeded", "[UncheckedDrift]")
			j.edit("Orders", "BillingMode", "PROVISIONED")
			j.onDetection(2, func() error { return spoil(j.Region) })
			j.refused(j.try(""), "Orders has drifted")
		})
	}
	j := deployed(t, shop, nil)
	j.onDetection(3, func() error { return j.Region.LeaveUnchecked("shop", "Orders") })
	j.Must(j.try("acknowledge: {Orders: [UncheckedDrift]}"))
}
