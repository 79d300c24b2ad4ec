package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// Entries of a Resources section, to be put together.
const (
	spare     = "\n  Spare: {Type: 'AWS::CloudFormation::WaitConditionHandle'}"
	queue     = "\n  Queue: {Type: 'AWS::SQS::Queue'}"
	keptQueue = "\n  Queue: {Type: 'AWS::SQS::Queue', DeletionPolicy: Retain}"
	reader    = "\n  Reader: {Type: 'AWS::SNS::Topic', Properties: {DisplayName: !GetAtt Queue.QueueName}}"
	network   = `
  Vpc: {Type: 'AWS::EC2::VPC', Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: 'AWS::EC2::Subnet', Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}`
)

func TestF1F2PolicyEdit(t *testing.T) {
	before, after := "Resources:"+queue+reader, "Resources:"+keptQueue+reader
	for name, c := range map[string]struct {
		unknowns         sandbox.Unknowns
		entries, effects []string
		removal          string
	}{
		"benign":     {sandbox.Unknowns{}, []string{"Modify Queue False"}, nil, "Retain"},
		"no change":  {sandbox.Unknowns{PolicyEditIsNoChange: true}, nil, nil, "Delete"},
		"not stored": {sandbox.Unknowns{PolicyEditNotStored: true}, []string{"Modify Queue False"}, nil, "Delete"},
		"runs handler": {
			sandbox.Unknowns{PolicyEditRunsHandler: true}, []string{"Modify Queue False"}, []string{"Queue updated"}, "Retain",
		},
		"lists readers": {
			sandbox.Unknowns{PolicyEditListsReaders: true}, []string{"Modify Queue False", "Modify Reader False"}, nil, "Retain",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := shop(t, c.unknowns, before)
			set := w.propose(w.input("shop", after))
			equal(t, entries(set), c.entries)
			if c.entries != nil {
				equal(t, set.Changes[0].ResourceChange.Scope, []types.ResourceAttribute{"DeletionPolicy"})
				equal(t, w.effectsOf(func() { w.execute(set) }), c.effects)
			}
			equal(t, w.template("") == after, c.removal == "Retain")
			lines(t, entries(w.propose(w.input("shop", "Resources:"+spare)))[:1], "Remove Queue "+c.removal)
		})
	}
}

func TestF3F5RemovalFollowsTheDeployedPolicy(t *testing.T) {
	for resource, want := range map[string][]string{
		"{Type: 'AWS::SQS::Queue'}":                                            {"It deleted"},
		"{Type: 'AWS::SQS::Queue', UpdateReplacePolicy: Retain}":               {"It deleted"},
		"{Type: 'AWS::SQS::Queue', DeletionPolicy: Retain}":                    nil,
		"{Type: 'AWS::SQS::Queue', DeletionPolicy: RetainExceptOnCreate}":      nil,
		"{Type: 'AWS::SQS::Queue', DeletionPolicy: !If [T, Retain, Delete]}":   nil,
		"{Type: 'AWS::RDS::DBCluster'}":                                        {"It snapshotted", "It deleted"},
		"{Type: 'AWS::RDS::DBInstance', Properties: {DBClusterIdentifier: c}}": {"It deleted"},
	} {
		w := shop(t, sandbox.Unknowns{}, "Conditions: {T: !Equals [a, a]}\nResources:"+spare+"\n  It: "+resource)
		equal(t, w.effectsOfUpdate("Resources:"+spare), want)
		equal(t, len(w.Gaps()) == 1, want == nil)
	}
	w := shop(t, sandbox.Unknowns{}, "Resources:"+spare+queue)
	late := "Conditions: {F: !Equals [a, b]}\nResources:" + spare + edit(t, keptQueue, "Retain", "Retain, Condition: F")
	lines(t, w.effectsOfUpdate(late), "Queue deleted")
}

func TestF7F49EditsMadeAlone(t *testing.T) {
	base := "Resources:" + spare + queue
	w := shop(t, sandbox.Unknowns{}, base)
	for _, same := range []string{base, "Description: new\n" + base, edit(t, base, "Queue'", "Queue', DependsOn: Spare")} {
		set := w.propose(w.input("shop", same))
		contains(t, aws.ToString(set.StatusReason), "didn't contain changes")
		_, err := w.cfn.ExecuteChangeSet(t.Context(), &cloudformation.ExecuteChangeSetInput{ChangeSetName: set.ChangeSetId})
		refused(t, err, "cannot be executed in its current status of [FAILED]")
	}
	_, err := w.cfn.UpdateStack(t.Context(), &cloudformation.UpdateStackInput{StackName: aws.String("shop"), TemplateBody: &base})
	refused(t, err, "No updates are to be performed.")
	lines(t, entries(w.propose(w.input("shop", edit(t, base, "Queue'", "Queue', Metadata: {a: b}")))), "Modify Queue False")

	set := w.propose(w.input("shop", base+"\nOutputs: {Url: {Value: !Ref Queue}}"))
	lines(t, entries(set))
	w.execute(set)
	equal(t, *w.describe("shop").Outputs[0].OutputValue, w.get("Queue").PhysicalID)
}

func TestF8RemovalWaitsForTheCleanup(t *testing.T) {
	w := newWorld(t, sandbox.Options{Latency: sandbox.Fixed(10 * time.Second)})
	w.deploy("shop", "Resources:"+spare+keptQueue+"\nOutputs: {A: {Value: a}}")
	start, kept := w.now, w.get("Queue")
	equal(t, w.update("Resources:"+spare+"\nOutputs: {A: {Value: a}}"), types.StackStatusUpdateInProgress)
	refused(t, w.try(w.input("shop", "Resources:"+queue)), "is in UPDATE_IN_PROGRESS state and can not be updated")
	equal(t, len(w.describe("shop").Outputs), 0)
	w.now = start.Add(9 * time.Second)
	equal(t, w.describe("shop").StackStatus, types.StackStatusUpdateCompleteCleanupInProgress)
	equal(t, w.latest(kept).Owner, "shop")
	w.now = start.Add(time.Hour)
	lines(t, w.history("shop"), "shop UPDATE_IN_PROGRESS",
		"shop UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "Queue DELETE_SKIPPED", "shop UPDATE_COMPLETE")
	equal(t, w.Gaps()[0].From, start.Add(10*time.Second))
	equal(t, w.Operations()[1].End, start.Add(10*time.Second))
}

func TestF9FailedCleanupDoesNotFailTheUpdate(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, "Resources:"+spare+queue)
	stuck := w.get("Queue")
	w.box.FailNext("shop", sandbox.Delete, "Queue", "in use")
	equal(t, w.update("Resources:"+spare), types.StackStatusUpdateComplete)
	contains(t, fmt.Sprint(w.history("shop")), "Queue DELETE_FAILED")
	equal(t, w.latest(stuck).Owner == "" && !w.latest(stuck).Deleted, true)
}

func TestF11F12EqualValueRewrite(t *testing.T) {
	for _, replaces := range []bool{false, true} {
		w := shop(t, sandbox.Unknowns{EqualRewriteReplaces: replaces}, "Resources:"+network)
		vpc := w.get("Vpc").PhysicalID
		set := w.propose(w.input("shop", "Parameters: {Id: {Type: String}}\nResources:"+edit(t, network, "!Ref Vpc", "!Ref Id"), "Id", vpc))
		lines(t, entries(set), "Modify Subnet True ReplaceAndDelete")
		var causes []string
		for _, d := range set.Changes[0].ResourceChange.Details {
			causes = append(causes, fmt.Sprint(d.ChangeSource, "/", d.Evaluation))
		}
		lines(t, causes, "ParameterReference/Static", "DirectModification/Dynamic")
		target := w.view(set.ChangeSetId, true).Changes[0].ResourceChange.Details[0].Target
		lines(t, []string{*target.Path, *target.BeforeValue, *target.AfterValue}, "/Properties/VpcId", vpc, vpc)
		if effects := w.effectsOf(func() { w.execute(set) }); replaces {
			lines(t, effects, "Subnet created", "Subnet replaced", "Subnet deleted")
		} else {
			lines(t, effects)
		}
	}
}

func TestF5CreateOnlyChangeReplacesTheResourceAndItsReaders(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, "Resources:"+network)
	next := "Resources:" + edit(t, network, "/16}", "/17}, UpdateReplacePolicy: Retain, DeletionPolicy: Delete")
	set := w.propose(w.input("shop", next))
	lines(t, entries(set), "Modify Subnet True ReplaceAndDelete", "Modify Vpc True ReplaceAndRetain")
	equal(t, *w.view(set.ChangeSetId, true).Changes[0].ResourceChange.Details[0].Target.AfterValue, "{{changeSet:KNOWN_AFTER_APPLY}}")
	lines(t, w.effectsOf(func() { w.execute(set) }),
		"Vpc created", "Vpc replaced CidrBlock", "Subnet created", "Subnet replaced VpcId", "Subnet deleted")
}

func TestF13NeitherViewIsComplete(t *testing.T) {
	template := `Resources:
  Setting: {Type: 'AWS::SSM::Parameter', Properties: {Type: String, Value: one}}
  Reader: {Type: 'AWS::SNS::Topic', Properties: {DisplayName: !GetAtt Setting.Value}}`
	w := shop(t, sandbox.Unknowns{}, template)
	set := w.propose(w.input("shop", edit(t, template, "one", "two")))
	lines(t, entries(set), "Modify Reader False", "Modify Setting False")
	lines(t, entries(w.view(set.ChangeSetId, true)), "Modify Setting False")
	lines(t, w.effectsOf(func() { w.execute(set) }), "Setting updated Value", "Reader updated DisplayName")

	w = shop(t, sandbox.Unknowns{ValuedViewIncomplete: true}, template)
	valued := w.view(w.propose(w.input("shop", edit(t, template, "one", "two"))).ChangeSetId, true)
	lines(t, entries(valued))
	contains(t, *valued.StatusReason, "[WARN] --include-property-values")
}

func TestF14ExportsInUse(t *testing.T) {
	template := "Resources:" + queue + "\nOutputs: {Out: {Value: one, Export: {Name: shared}}}"
	rewritten := edit(t, template, "one", "!Join ['', [o, ne]]")
	w := shop(t, sandbox.Unknowns{}, template)
	_, err := w.cfn.ListImports(t.Context(), &cloudformation.ListImportsInput{ExportName: aws.String("shared")})
	refused(t, err, "Export 'shared' is not imported by any stack.")
	user := "Resources:" + edit(t, reader, "!GetAtt Queue.QueueName", "!ImportValue shared")
	w.deploy("user", user)
	imports, err := w.cfn.ListImports(t.Context(), &cloudformation.ListImportsInput{ExportName: aws.String("shared")})
	check(t, err)
	lines(t, imports.Imports, "user")

	equal(t, w.update("Resources:"+queue), types.StackStatusUpdateRollbackComplete)
	contains(t, w.failure(), "Export shared cannot be deleted as it is in use by user")
	equal(t, w.update(edit(t, template, "one", "two")), types.StackStatusUpdateRollbackComplete)
	equal(t, w.update(rewritten), types.StackStatusUpdateComplete)
	check(t, w.remove("shop"))
	equal(t, w.describe("shop").StackStatus, types.StackStatusUpdateComplete)
	refused(t, w.Deploy("rival", template, nil, stack.Settings{}), "Export with name shared is already exported by stack shop")

	w = shop(t, sandbox.Unknowns{ExportRewriteIsChange: true}, template)
	w.deploy("user", user)
	equal(t, w.update(rewritten), types.StackStatusUpdateRollbackComplete)
}

func TestF28CustomNameCannotBeReplaced(t *testing.T) {
	template := "Resources: {Role: {Type: 'AWS::IAM::Role', Properties: {RoleName: worker, Path: /a/}}}"
	w := shop(t, sandbox.Unknowns{}, template)
	equal(t, w.update(edit(t, template, "/a/", "/b/")), types.StackStatusUpdateRollbackComplete)
	contains(t, w.failure(), "custom-named resource requires replacing")
}

func TestF47StackPolicyDeniesAtExecution(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, "Resources:"+spare+keptQueue)
	const allow = `{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"}`
	policy := `{"Statement":[` + allow + `,{"Effect":"Deny","Action":["Update:Delete"],"Principal":"*","Resource":"LogicalResourceId/Q*"}]}`
	_, err := w.cfn.SetStackPolicy(t.Context(),
		&cloudformation.SetStackPolicyInput{StackName: aws.String("shop"), StackPolicyBody: &policy})
	check(t, err)
	stored, err := w.cfn.GetStackPolicy(t.Context(), &cloudformation.GetStackPolicyInput{StackName: aws.String("shop")})
	check(t, err)
	equal(t, *stored.StackPolicyBody, policy)
	equal(t, w.update("Resources:"+spare), types.StackStatusUpdateRollbackComplete)
	contains(t, w.failure(), "Action denied by stack policy")
	_, err = w.cfn.UpdateStack(t.Context(), &cloudformation.UpdateStackInput{
		StackName: aws.String("shop"), TemplateBody: aws.String("Resources:" + spare),
		StackPolicyDuringUpdateBody: aws.String(`{"Statement":[` + allow + `]}`),
	})
	check(t, err)
	equal(t, w.describe("shop").StackStatus, types.StackStatusUpdateComplete)
}

func TestF47SettingsAndProtection(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	settings := stack.Settings{
		Tags: map[string]string{"team": "a"}, RoleARN: "arn:aws:iam::123456789012:role/deploy", TerminationProtection: true,
	}
	check(t, w.Deploy("shop", "Resources:"+spare+queue, nil, settings))
	refused(t, w.remove("shop"), "TerminationProtection")
	lines(t, w.effectsOfUpdate("Resources:"+spare), "Queue deleted")
	equal(t, len(w.describe("shop").Tags), 1)
	in := w.input("shop", "Resources:"+spare)
	in.Tags = []types.Tag{}
	w.execute(w.propose(in))
	equal(t, len(w.describe("shop").Tags), 0)
	equal(t, *w.describe("shop").RoleARN, settings.RoleARN)
}

func TestFailedUpdateUndoesItsWork(t *testing.T) {
	before := "Resources:" + network + queue
	w := shop(t, sandbox.Unknowns{}, before)
	subnet := w.get("Subnet")
	w.box.FailNext("shop", sandbox.Update, "Spare", "out of luck")
	next := edit(t, before, "/24", "/25", "Queue'}", "Queue', Properties: {DelaySeconds: 5}}") + spare
	lines(t, w.effectsOfUpdate(next),
		"Subnet created", "Subnet replaced CidrBlock", "Queue updated DelaySeconds", "Queue updated DelaySeconds", "Subnet deleted")
	equal(t, w.describe("shop").StackStatus, types.StackStatusUpdateRollbackComplete)
	equal(t, w.get("Subnet").Serial, subnet.Serial)
	equal(t, w.get("Queue").Properties.JSON(), "{}")
	equal(t, w.template(""), before)
	out, err := w.cfn.DescribeEvents(t.Context(),
		&cloudformation.DescribeEventsInput{StackName: aws.String("shop"), Filters: &types.EventFilter{FailedEvents: aws.Bool(true)}})
	check(t, err)
	equal(t, *out.OperationEvents[0].LogicalResourceId+": "+*out.OperationEvents[0].ResourceStatusReason, "Spare: out of luck")
}

func TestF5FailedCreationKeepsWhatIsRetained(t *testing.T) {
	for policy, kept := range map[string]bool{"Retain": true, "RetainExceptOnCreate": false} {
		w := newWorld(t, sandbox.Options{})
		w.box.FailNext("shop", sandbox.Create, "Spare", "no")
		_, err := w.cfn.CreateStack(t.Context(), &cloudformation.CreateStackInput{
			StackName: aws.String("shop"), TemplateBody: aws.String("Resources:" + edit(t, keptQueue, "Retain", policy) + spare),
		})
		check(t, err)
		equal(t, w.Resources()[0].Deleted, !kept)
		refused(t, w.try(w.input("shop", "Resources:"+spare)), "is in ROLLBACK_COMPLETE state")
	}
}
