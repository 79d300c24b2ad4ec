package recovery

import (
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/plan"
	"splitter/runbook"
)

const withPolicies = `Resources:
  Role: {Type: AWS::IAM::Role}
  Queue: {Type: AWS::SQS::Queue}
  Topic: {Type: AWS::SNS::Topic}
  RolePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: work
      Roles: [!Ref Role]
      PolicyDocument: {Statement: [{Effect: Allow, Action: sqs:ReceiveMessage, Resource: !GetAtt Queue.Arn}]}
  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument: {Statement: [{Effect: Allow, Action: sqs:SendMessage, Principal: {Service: sns.amazonaws.com}}]}
  TopicPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Topic]
      PolicyDocument: {Statement: [{Effect: Allow, Action: sns:Publish, Principal: {Service: events.amazonaws.com}}]}
  Worker: {Type: AWS::SNS::Topic, DependsOn: RolePolicy}
`

const (
	remadePolicies = "unlisted: source\nrecreate: [RolePolicy, QueuePolicy, TopicPolicy]\n"
	// policiesAlone makes a stack that holds nothing else.
	policiesAlone = remadePolicies + "resources: {edge: [RolePolicy, QueuePolicy, TopicPolicy]}\n"
	// policiesFollow sends two after what holds them, and one away from it.
	policiesFollow = remadePolicies + "resources: {data: [Role, RolePolicy, Queue, QueuePolicy], edge: [TopicPolicy, Worker]}\n"
)

func (tr *trial) planFor(layoutText string) {
	tr.T.Helper()
	layout, err := plan.ParseLayout("splitter.yaml", layoutText)
	tr.Must(err)
	tr.Must(tr.makePlan(layout))
}

func movingPolicies(tb testing.TB, unknowns sandbox.Unknowns, layout string) *trial {
	tb.Helper()
	tr := deploy(tb, sandbox.Options{Unknowns: unknowns}, withPolicies, nil)
	tr.planFor(layout)
	tr.Spare(tr.plan)
	tr.policies = tr.Region.Policies()
	if len(tr.policies) != 3 || len(tr.plan.Recreated()) != 3 {
		tb.Fatalf("of the policies %v, %d move", tr.policies, len(tr.plan.Recreated()))
	}
	return tr
}

// The sandbox looks for a lapse at each write, so one between two calls of the run is seen too.
// Just before a moment is much like just after the last, and is left to the soak test.
func TestNoPolicyLapsesKilledAtEveryMoment_F72_F74(t *testing.T) {
	interruptBothDirections(t, func(tb testing.TB) *trial {
		tr := movingPolicies(tb, sandbox.Unknowns{}, policiesAlone)
		tr.killedOnlyAfter = true
		return tr
	})
}

func TestNoPolicyLapsesWhicheverOperationFails(t *testing.T) { failEachOperation(t, policiesAlone) }

func failEachOperation(t *testing.T, layout string) {
	t.Helper()
	for _, c := range []struct {
		before, failing command
		then            ending
	}{{nil, apply, forwards}, {nil, apply, backwards}, {apply, rollback, backwards}} {
		for nth := 1; ; nth++ {
			tr := movingPolicies(t, sandbox.Unknowns{}, layout)
			if c.before != nil {
				tr.Must(tr.do(c.before))
			}
			tr.Box.FailOperation(nth, plannedFailure)
			if tr.do(c.failing) == nil {
				if nth < 6 {
					t.Errorf("the failure of operation %d went unnoticed", nth)
				}
				break
			}
			standing, err := migrate.Status(t.Context(), tr.session())
			if tr.Must(err); len(standing.Missing) > 0 {
				t.Errorf("after operation %d, %v are said to be missing", nth, standing.Missing)
			}
			tr.end(c.then)
		}
	}
}

func TestPoliciesFollowOnEitherSideOfTheUnknowns(t *testing.T) {
	for _, unknowns := range []sandbox.Unknowns{
		{InlinePolicyOverwrites: true, PolicyEditRunsHandler: true},
		{PolicyCheckedInStack: true, RetainedPolicyStillManaged: true, PolicyRenameDeletesFirst: true, PolicyEditIsNoChange: true},
	} {
		tr := movingPolicies(t, unknowns, policiesFollow)
		tr.end(forwards)
		tr.end(backwards)
	}
}

func TestPoliciesMoveOnWithTheStateLost(t *testing.T) {
	bothWays(t, func(t *testing.T) *trial {
		tr := movingPolicies(t, sandbox.Unknowns{}, policiesAlone)
		if k := (&killer{at: "ExecuteChangeSet shop 4", after: true}); k.run(tr, apply) == nil || len(tr.Region.Policies()) != 3 {
			t.Fatal("the run was not killed with only the stand-in in force")
		}
		tr.loseState()
		return tr
	})
}

func TestPoliciesStayWhereAWSWillNotHaveThemMove(t *testing.T) {
	for want, unknowns := range map[string]sandbox.Unknowns{
		"already managed by another stack":                {QueuePolicyChecked: true},
		"Retain is missing from QueuePolicy, TopicPolicy": {PolicyEditNotStored: true},
	} {
		tr := movingPolicies(t, unknowns, policiesAlone)
		tr.fails(apply, want)
		tr.end(backwards)
	}
}

func TestAPolicyThatCannotBeDeletedLeavesNoGap_F9(t *testing.T) {
	tr := movingPolicies(t, sandbox.Unknowns{}, policiesAlone)
	tr.Box.FailNext("shop", sandbox.Delete, "RolePolicy", plannedFailure)
	tr.fails(apply, "The policy work already exists")
	tr.Must(tr.Lapses())

	tr = movingPolicies(t, sandbox.Unknowns{}, policiesAlone)
	tr.Box.FailNext("shop-edge", sandbox.Delete, runbook.StandInID("RolePolicy"), plannedFailure)
	rig.Contains(t, errorText(tr.do(apply)), "the role of RolePolicy still has its stand-in, splitter-stand-in-")
}

func TestAPolicyThatWasEditedByHandIsNotUndone(t *testing.T) {
	edited := cfntest.Parse(t, strings.NewReplacer("sqs:ReceiveMessage", "[sqs:ReceiveMessage, sqs:DeleteMessage]",
		"!GetAtt Queue.Arn", "arn", "sns.amazonaws.com", "[sns.amazonaws.com, s3.amazonaws.com]").Replace(withPolicies))
	edit := func(tr *trial, stackName, id string) {
		tr.Must(tr.Region.Edit(stackName, id, "PolicyDocument", edited.Root.Get("Resources", id, "Properties", "PolicyDocument")))
	}
	tr := movingPolicies(t, sandbox.Unknowns{}, policiesAlone)
	edit(tr, "shop", "RolePolicy")
	edit(tr, "shop", "QueuePolicy")
	rig.Contains(t, errorText(tr.do(apply)), "the role of RolePolicy holds other statements",
		"the queue of QueuePolicy holds other statements")
	if len(tr.succeeded()) > 0 {
		t.Error("the run began")
	}
	tr.planFor(policiesFollow + "acknowledge: {RolePolicy: [PolicyDocument], QueuePolicy: [PolicyDocument]}\n")
	tr.Must(tr.do(apply))
	edit(tr, "shop-data", "RolePolicy")
	tr.Must(tr.do(rollback))

	tr = movingPolicies(t, sandbox.Unknowns{}, policiesFollow)
	tr.Must(tr.until(apply, runbook.Import))
	edit(tr, "shop", "QueuePolicy")
	rig.Contains(t, errorText(tr.do(resume)), "what the queue of QueuePolicy holds has changed")

	tr = movingPolicies(t, sandbox.Unknowns{}, policiesAlone)
	tr.end(forwards)
	edit(tr, "shop-edge", "RolePolicy")
	rig.Contains(t, errorText(tr.do(rollback)), "the role of RolePolicy holds other statements")
}

func TestARoleWithNoRoomForAStandInStopsTheRunBeforeItBegins_F72(t *testing.T) {
	tr := movingPolicies(t, sandbox.Unknowns{}, policiesFollow)
	large := cfn.NewMap(cfn.Pair("PolicyName", cfn.NewString("by-hand")),
		cfn.Pair("PolicyDocument", cfn.NewStrings(strings.Repeat("x", 10000))))
	tr.Must(tr.Region.Edit("shop", "Role", "Policies", cfn.NewList(large)))
	rig.Contains(t, errorText(tr.do(apply)), "the role of RolePolicy has no room for a stand-in")
	if len(tr.succeeded()) > 0 {
		t.Error("the run began")
	}
}

func TestAPolicyThatAnotherResourceWritesTooIsRefusedByThePlan_F74(t *testing.T) {
	const second = "  Second: {Type: AWS::SQS::QueuePolicy, Properties: {Queues: [!Ref Queue], PolicyDocument: {Statement: []}}}\n"
	r := rig.New(t, sandbox.Options{})
	r.Deploy(withPolicies+second, nil)
	_, _, err := r.TryPlan(policiesFollow, migrate.Given{})
	rig.Contains(t, errorText(err), "QueuePolicy cannot change stacks safely: Second writes the same policy")
}

// Rolling back only the other stack would delete the one copy that there is.
func TestMovedPoliciesAreNotRolledBackPastALaterDeploy(t *testing.T) {
	tr := deploy(t, sandbox.Options{}, withPolicies, nil)
	tr.planFor("unlisted: source\nresources: {data: [Role, Queue, Topic]}\n")
	tr.end(forwards)
	tr.planFor(remadePolicies + "resources: {data: [Role, Queue, Topic, RolePolicy, QueuePolicy, TopicPolicy]}\n")
	tr.Must(tr.do(apply))
	source := tr.Region.Stacks()["shop"].Template
	tr.Deploy(strings.Replace(source, "Resources:\n", "Resources:\n  Later: {Type: AWS::SNS::Topic}\n", 1), nil)
	rig.Contains(t, errorText(tr.do(rollback)), "A rollback would undo that change")
	tr.Must(tr.Lapses())
}
