package releases_test

import (
	"fmt"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/deploy"
	"splitter/internal/health"
	"splitter/internal/sandbox"
	"splitter/runbook"
)

func noRollback(o *deploy.Options) { o.NoRollback = true }

func (e *env) wantSound() {
	e.T.Helper()
	_, err := health.Verify(e.T.Context(), e.Session())
	e.Must(err)
}

// A version or a deployment holds more than its own properties say, so one from a failed deploy is not the next deploy's.
func TestWhatAFailedDeployRetainedIsMadeAnewUnlessItHasANameOrData(t *testing.T) {
	const first = withEdge
	const added = `
  Version: {Type: 'AWS::Lambda::Version', DeletionPolicy: Retain, Properties: {FunctionName: !Ref Fn}}
  Role: {Type: 'AWS::IAM::Role', DeletionPolicy: Retain, Properties: {RoleName: worker}}
  Logs: {Type: 'AWS::Logs::LogGroup', DeletionPolicy: Retain}`
	e := scene{template: first, layout: edgeLayout}.split(t)
	e.Box.FailNext("shop-edge", sandbox.Update, "Alarm", "no capacity")
	e.fails(replace(t, first, "v1", "broken") + added)
	e.deploy(replace(t, first, "v1", "mended") + added)
	happened := strings.Join(e.happened(), ", ")
	if !strings.Contains(happened, "created Version") || strings.Contains(happened, "created Role") || strings.Contains(happened, "created Logs") {
		t.Errorf("the mended version did: %s", happened)
	}
}

const optionalDatabase = `
Parameters: {WithDb: {Type: String, Default: 'yes'}}
Conditions: {HasDb: !Equals [!Ref WithDb, 'yes']}
Resources:
  Subnets: {Type: 'AWS::RDS::DBSubnetGroup', Condition: HasDb, Properties: {SubnetIds: [subnet-1, subnet-2]}}
  Db: {Type: 'AWS::RDS::DBInstance', Condition: HasDb, Properties: {Engine: postgres, DBSubnetGroupName: !Ref Subnets}}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Description: !If [HasDb, !GetAtt Db.Endpoint.Address, none]}}`

func TestAStoreThatCannotBeTakenBackDoesNotComeBackEmptyUnasked(t *testing.T) {
	off, on := given("WithDb", "no"), given("WithDb", "yes")
	t.Run("while it exists", func(t *testing.T) {
		e := scene{template: optionalDatabase}.split(t)
		original := e.live("Db")
		e.deploy(optionalDatabase, off)
		e.refuses(optionalDatabase, on)
		rig.Contains(t, fmt.Sprint(e.try(optionalDatabase, on)), original.PhysicalID, "DBSubnetGroupName", "--allow-delete Db")
		e.deploy(optionalDatabase, on, allow("Db"))
		e.deploy(optionalDatabase)
		e.wantRan()
	})
	t.Run("once its owners have deleted it", func(t *testing.T) {
		e := scene{template: optionalDatabase}.split(t)
		e.Must(e.Region.Destroy("shop-data", "Db"))
		e.deploy(optionalDatabase, off)
		e.deploy(optionalDatabase, on)
	})
}

func TestANameThatARetainedStoreHoldsIsExplained(t *testing.T) {
	const sessions = "\n  Sessions: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: sessions}}"
	e := scene{template: withEdge + sessions}.split(t)
	e.deploy(withEdge)
	renamed := withEdge + replace(t, sessions, "Sessions", "Logins")
	e.refuses(renamed, allow("*"))
	rig.Contains(t, fmt.Sprint(e.try(renamed)), "Logins cannot be created", "a deploy retained it", "delete it yourself")
	e.deploy(withEdge + sessions)
	e.wantAsAtFirst()
}

func TestTheOnlyTargetsLastStoreCanBeRemovedAndTakenBack(t *testing.T) {
	const without = "Resources:\n  Fn: {Type: 'AWS::Lambda::Function'}"
	const with = without + "\n  Orders: {Type: 'AWS::DynamoDB::Table'}"
	e := scene{template: with}.split(t)
	e.deploy(without)
	e.deploy(without)
	e.deploy(with)
	e.wantAsAtFirst()
	e.wantSound()
}

func TestAfterAnUnfinishedRotationAnyValueCanBeDeployed(t *testing.T) {
	first := scene{template: `
Parameters: {Key: {Type: String, NoEcho: true}}
Resources:
  Task: {Type: 'AWS::ECS::TaskDefinition', Properties: {Family: web, TaskRoleArn: !Ref Key}}
  Web: {Type: 'AWS::ECS::Service', Properties: {TaskDefinition: !Ref Task}}`,
		layout: "format: 2\nlayers: [tasks, {name: app, source: true}]\nresources: {tasks: [Task]}", parameters: map[string]string{"Key": "first-key"}}
	for _, value := range []string{"first-key", "second-key", "third-key"} {
		t.Run(value, func(t *testing.T) {
			e := first.split(t)
			e.Box.FailNext(e.Stack, sandbox.Update, "Web", "no capacity")
			e.fails(first.template, given("Key", "second-key"), noRollback)
			e.deploy(first.template, given("Key", value))
			e.wantProperty("Task", "TaskRoleArn", value)
			e.wantProperty("Web", "TaskDefinition", e.live("Task").PhysicalID)
			e.wantSound()
		})
	}
}

func TestAFurtherStackThatFailedToBeDeletedGoesWithTheNextDeploy(t *testing.T) {
	first := withEdge + repeated("Old%d: {Type: 'AWS::SNS::Topic'}", 7)
	e := scene{template: first, layout: "format: 2\nmax: 10\nresources: {data: [Orders], edge: [Alarm]}"}.split(t)
	e.deploy(first + "\n  Cluster: {Type: 'AWS::ECS::Cluster'}")
	further := e.live("Cluster").Owner
	e.Box.FailNext(further, sandbox.Delete, runbook.Placeholder, "try later")
	e.fails(first)
	e.deploy(first)
	if _, isLeft := e.Region.Stacks()[further]; isLeft || further == e.Stack {
		t.Errorf("%s is still there", further)
	}
	e.wantSound()
}
