package sandbox_test

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/cfn"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// orphan makes a world in which the resource, called It, has been let go by shop.
func orphan(t *testing.T, unknowns sandbox.Unknowns, resource string) (w *world, it sandbox.Resource, template string) {
	t.Helper()
	template = "Resources:" + spare + "\n  It: {DeletionPolicy: Retain, " + resource + "}"
	w = shop(t, unknowns, template)
	it = w.get("It")
	w.deploy("shop", "Resources:"+spare)
	return w, it, template
}

func TestF16ImportsRefusedAtOnce(t *testing.T) {
	type input = cloudformation.CreateChangeSetInput
	w, it, template := orphan(t, sandbox.Unknowns{}, "Type: 'AWS::SQS::Queue'")
	body := func(text string) func(*input) { return func(in *input) { in.TemplateBody = &text } }
	for want, spoil := range map[string]func(*input){
		"[It] must have DeletionPolicy":         body(edit(t, template, "DeletionPolicy: Retain, ", "")),
		"[Queue] is missing from":               body(template + queue),
		"You have modified resources [Spare]":   body(edit(t, template, "Handle'", "Handle', DependsOn: It")),
		"modified resources [Spare] in your":    body(edit(t, template, spare, "")),
		"ids [It] provided in ResourceToImport": body("Resources:" + spare + keptQueue),
		"at least one new resource":             body("Resources:" + spare),
		"cannot modify or add [Outputs]":        body(template + "\nOutputs: {A: {Value: a}}"),
		"Expected [QueueUrl]":                   func(in *input) { in.ResourcesToImport[0].ResourceIdentifier["QueueName"] = "q" },
		"Must Provide at least one":             func(in *input) { in.ResourcesToImport = nil },
		"[AWS::IAM::Policy] are not supported":  func(in *input) { in.ResourcesToImport[0].ResourceType = aws.String("AWS::IAM::Policy") },
		"IncludeNestedStacks is not supported":  func(in *input) { in.IncludeNestedStacks = aws.Bool(true) },
		"less than or equal to 200":             func(in *input) { in.ResourcesToImport = slices.Repeat(in.ResourcesToImport, 201) },
		"[RoleArn, Tags]": func(in *input) {
			in.StackName, in.TemplateBody = aws.String("new"), aws.String(edit(t, template, spare, ""))
			in.RoleARN, in.Tags = aws.String("arn:aws:iam::123456789012:role/r"), []types.Tag{{Key: aws.String("a"), Value: aws.String("b")}}
		},
	} {
		in := w.importInput("shop", template, it)
		spoil(in)
		refused(t, w.try(in), want)
	}
	equal(t, len(w.Stacks()), 1)
	lines(t, w.Stacks()["shop"].ChangeSets)
}

func TestF17F18RehearsalLeavesAShell(t *testing.T) {
	template := "Resources:" + keptQueue
	w := shop(t, sandbox.Unknowns{}, template)
	owned := w.get("Queue")
	set := w.propose(w.importInput("data", template, owned))
	equal(t, *set.StatusReason, owned.PhysicalID+" already exists in stack "+*w.describe("shop").StackId)
	equal(t, w.describe("data").StackStatus, types.StackStatusReviewInProgress)
	_, err := w.cfn.GetTemplateSummary(t.Context(), &cloudformation.GetTemplateSummaryInput{StackName: aws.String("data")})
	refused(t, err, "cannot be called on REVIEW_IN_PROGRESS stacks")

	missing := sandbox.Resource{LogicalID: "Zed", Type: owned.Type, Identifier: stack.Identifier{{Key: "QueueUrl", Value: "nowhere"}}}
	set = w.propose(w.importInput("data", template+edit(t, keptQueue, "Queue:", "Zed:"), owned, missing))
	contains(t, *set.StatusReason, "'nowhere' was not found")
	check(t, w.remove("data"))
	_, err = w.cfn.DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: aws.String("data")})
	refused(t, err, "Stack with id data does not exist")
}

func TestF15F21F24F50ImportAdoptsWithoutComparing(t *testing.T) {
	kept := "Resources:" + edit(t, network, "', Properties", "', DeletionPolicy: Retain, Properties")
	w := shop(t, sandbox.Unknowns{}, kept)
	vpc, subnet := w.get("Vpc"), w.get("Subnet")
	check(t, w.remove("shop"))
	w.now = w.now.Add(time.Minute)
	wrong := edit(t, kept, "/16", "/20")
	set := w.propose(w.importInput("network", wrong, vpc, subnet))
	lines(t, entries(set), "Import Vpc", "Import Subnet")
	lines(t, w.effectsOf(func() { equal(t, w.execute(set), types.StackStatusImportComplete) }), "Vpc imported", "Subnet imported")
	lines(t, w.history("network")[1:5], "Vpc IMPORT_IN_PROGRESS", "Vpc IMPORT_COMPLETE", "Vpc UPDATE_IN_PROGRESS", "Vpc UPDATE_COMPLETE")
	equal(t, w.latest(vpc).Owner, "network")
	equal(t, w.Gaps()[0].To.Sub(w.Gaps()[0].From), time.Minute)
	equal(t, w.propose(w.input("network", wrong)).Status, types.ChangeSetStatusFailed)
	lines(t, w.detectDrift("network"), "Vpc MODIFIED", "NOT_EQUAL /CidrBlock")
	refused(t, w.try(w.importInput("network", wrong+keptQueue, vpc)), "[Vpc] passed in ResourceToImport are already in a stack")
}

func TestF19F24ImportUnknowns(t *testing.T) {
	for want, c := range map[string]struct {
		unknowns      sandbox.Unknowns
		before, after string
	}{
		"[Tags]":           {sandbox.Unknowns{ImportNeedsTagsResent: true}, "", ""},
		"with a Transform": {sandbox.Unknowns{ImportRefusesTransform: true}, "Transform: AWS::LanguageExtensions\n", ""},
		"[Absent] is missing": {
			sandbox.Unknowns{ImportRefusesFalseCondition: true}, "Conditions: {F: !Equals [a, b]}\n",
			"\n  Absent: {Type: 'AWS::SQS::Queue', Condition: F}",
		},
	} {
		try := func(unknowns sandbox.Unknowns) error {
			w, it, template := orphan(t, unknowns, "Type: 'AWS::SQS::Queue'")
			check(t, w.Deploy("shop", "Resources:"+spare, nil, stack.Settings{Tags: map[string]string{"a": "b"}}))
			return w.try(w.importInput("shop", c.before+template+c.after, it))
		}
		check(t, try(sandbox.Unknowns{}))
		refused(t, try(c.unknowns), want)
	}
}

func TestF20RespellingIsAModification(t *testing.T) {
	w, it, template := orphan(t, sandbox.Unknowns{}, "Type: 'AWS::S3::Bucket'")
	w.deploy("shop", "Resources:"+spare+queue+reader)
	respelled := edit(t, reader, "!GetAtt Queue.QueueName", "{'Fn::GetAtt': [Queue, QueueName]}")
	refused(t, w.try(w.importInput("shop", template+queue+respelled, it)), "You have modified resources [Reader]")
	check(t, w.try(w.importInput("shop", template+queue+reader, it)))
}

func TestF21ImportErasesAnUndeclaredRepositoryPolicy(t *testing.T) {
	template := "Resources:" + spare + "\n  It: {DeletionPolicy: Retain, Type: 'AWS::ECR::Repository'}"
	w := shop(t, sandbox.Unknowns{}, template)
	check(t, w.Edit("shop", "It", "RepositoryPolicyText", cfn.NewString("{}")))
	it := w.get("It")
	w.deploy("shop", "Resources:"+spare)
	w.box.FailNext("shop", sandbox.Import, "", "denied")
	equal(t, w.execute(w.propose(w.importInput("shop", template, it))), types.StackStatusImportRollbackComplete)
	equal(t, w.latest(it).Properties.JSON(), "{}")
}

func TestF23FailedImport(t *testing.T) {
	for _, c := range []struct {
		unknowns sandbox.Unknowns
		status   types.StackStatus
		deleted  bool
	}{
		{sandbox.Unknowns{}, "IMPORT_ROLLBACK_COMPLETE", false},
		{sandbox.Unknowns{FailedImportEndsNewStack: true}, "ROLLBACK_COMPLETE", false},
		{sandbox.Unknowns{ImportRollbackFails: true}, "IMPORT_ROLLBACK_FAILED", false},
		{sandbox.Unknowns{ImportRollbackDeletes: true}, "IMPORT_ROLLBACK_COMPLETE", true},
	} {
		w, it, template := orphan(t, c.unknowns, "Type: 'AWS::SQS::Queue'")
		template = edit(t, template, spare, "", "Retain", "Delete")
		w.box.FailNext("data", sandbox.Import, "", "denied")
		equal(t, w.execute(w.propose(w.importInput("data", template, it))), c.status)
		equal(t, w.latest(it).Deleted, c.deleted)
		if c.unknowns == (sandbox.Unknowns{}) {
			equal(t, w.execute(w.propose(w.importInput("data", template, it))), types.StackStatusImportComplete)
		}
	}
}

func TestF27RuleChangesItsPhysicalID(t *testing.T) {
	for _, changes := range []bool{false, true} {
		w, it, template := orphan(t, sandbox.Unknowns{RefChangesAfterImport: changes}, "Type: 'AWS::Events::Rule'")
		w.execute(w.propose(w.importInput("shop", template, it)))
		equal(t, w.get("It").PhysicalID, it.Identifier.String())
		w.update(template + "\nOutputs: {Ref: {Value: !Ref It}}")
		equal(t, *w.describe("shop").Outputs[0].OutputValue != it.PhysicalID, changes)
	}
}

func TestF28GeneratedNameAddedThenDropped(t *testing.T) {
	w, it, template := orphan(t, sandbox.Unknowns{}, "Type: 'AWS::S3::Bucket'")
	named := func(name string) string {
		return edit(t, template, "Bucket'", "Bucket', Properties: {BucketName: "+name+"}")
	}
	refused(t, w.try(w.importInput("shop", named("other"), it)), "does not match the identifier value")
	w.execute(w.propose(w.importInput("shop", named(it.PhysicalID), it)))
	lines(t, w.effectsOfUpdate(template), "It created", "It replaced BucketName", "It deleted")
}

func TestF31ImportAndSecrets(t *testing.T) {
	for _, bad := range []bool{false, true} {
		unknowns := sandbox.Unknowns{ImportRegeneratesSecret: bad, ImportResetsPassword: bad}
		w, it, template := orphan(t, unknowns, "Type: 'AWS::SecretsManager::Secret', Properties: {GenerateSecretString: {}}")
		w.execute(w.propose(w.importInput("shop", template, it)))
		equal(t, w.get("It").SecretVersion != it.SecretVersion, bad)

		w, it, template = orphan(t, unknowns, "Type: 'AWS::RDS::DBCluster', Properties: {MasterUserPassword: old}")
		w.execute(w.propose(w.importInput("shop", edit(t, template, "old", "new"), it)))
		equal(t, w.get("It").Properties.Get("MasterUserPassword").Scalar() == "new", bad)
	}
}
