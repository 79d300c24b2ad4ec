package sandbox_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/testenv"
)

func TestF31EditingAGeneratedSecret(t *testing.T) {
	template := readFile(t, testenv.Trap("generated-secret"))
	w := shop(t, sandbox.Unknowns{}, template)
	before := w.get("DbSecret")
	contains(t, before.SecretValue, `"host"`)
	equal(t, w.get("Database").Properties.Get("MasterUsername").Scalar(), "shop_owner")

	template = edit(t, template, "PasswordLength: 28", "PasswordLength: 29")
	lines(t, w.effectsOfUpdate(template), "DbSecret given a new secret version", "DbSecret updated GenerateSecretString")
	equal(t, strings.Contains(w.get("DbSecret").SecretValue, `"host"`), false)
	out, err := secretsmanager.NewFromConfig(w.config).DescribeSecret(t.Context(),
		&secretsmanager.DescribeSecretInput{SecretId: &before.PhysicalID})
	check(t, err)
	equal(t, out.VersionIdsToStages, map[string][]string{
		before.SecretVersion: {"AWSPREVIOUS"}, w.get("DbSecret").SecretVersion: {"AWSCURRENT"},
	})

	// The database reads the secret again at its next update, whatever that is for.
	lines(t, w.effectsOfUpdate(edit(t, template, "'20'", "'30'")), "Database updated AllocatedStorage MasterUserPassword")
}

func TestF64RotationFollowsAnyRunOfTheHandler(t *testing.T) {
	template := `Resources:
  Secret: {Type: 'AWS::SecretsManager::Secret', Properties: {GenerateSecretString: {}}}
  Schedule: {Type: 'AWS::SecretsManager::RotationSchedule', Properties: {SecretId: !Ref Secret}}`
	rotates := func(unknowns sandbox.Unknowns, old, replacement string) bool {
		return slices.Contains(shop(t, unknowns, template).effectsOfUpdate(edit(t, template, old, replacement)), "Secret rotated")
	}
	equal(t, rotates(sandbox.Unknowns{}, "SecretId", "RotationLambdaARN: x, SecretId"), true)
	equal(t, rotates(sandbox.Unknowns{}, "SecretId", "RotateImmediatelyOnUpdate: false, SecretId"), false)
	equal(t, rotates(sandbox.Unknowns{}, "Schedule',", "Schedule', DeletionPolicy: Retain,"), false)
	equal(t, rotates(sandbox.Unknowns{PolicyEditRunsHandler: true}, "Schedule',", "Schedule', DeletionPolicy: Retain,"), true)
}

func TestF33AutoDeleteEmptiesARetainedBucket(t *testing.T) {
	template := edit(t, readFile(t, testenv.Trap("auto-delete-bucket")), "S3::Bucket\n", "S3::Bucket\n    DeletionPolicy: Retain\n")
	retained := template + "    DeletionPolicy: Retain\n"
	emptied := func(unknowns sandbox.Unknowns, template string) bool {
		w := shop(t, unknowns, template)
		bucket := w.get("Uploads")
		check(t, w.remove("shop"))
		equal(t, w.latest(bucket).Deleted, false)
		return w.latest(bucket).Emptied
	}
	equal(t, emptied(sandbox.Unknowns{}, template), true)
	equal(t, emptied(sandbox.Unknowns{}, retained), false)
	equal(t, emptied(sandbox.Unknowns{RetainStillSendsDelete: true}, retained), true)

	w := shop(t, sandbox.Unknowns{}, template)
	equal(t, w.update(edit(t, template, "!GetAtt PurgeFunction.Arn", "other")), types.StackStatusUpdateRollbackComplete)
	contains(t, w.failure(), "Modifying service token is not allowed")
}

func TestSlotsHoldOneResource(t *testing.T) {
	for _, resource := range []string{
		"{Type: 'AWS::S3::BucketPolicy', Properties: {Bucket: b}}",
		"{Type: 'AWS::Route53::RecordSet', Properties: {HostedZoneId: Z1, Name: a.test., Type: A}}",
		"{Type: 'AWS::SQS::Queue', Properties: {QueueName: jobs}}",
	} {
		template := "Resources: {It: " + resource + "}"
		refused(t, shop(t, sandbox.Unknowns{}, template).Deploy("copy", template, nil, stack.Settings{}), "already exists")
	}
}

func TestF32NestedStacks(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.box.S3().Put("templates", "child", []byte("Parameters: {In: {Type: String}}\nResources:"+queue+"\nOutputs: {Out: {Value: !Ref In}}"))
	template := `Resources:
  Child: {Type: 'AWS::CloudFormation::Stack', Properties: {TemplateURL: 'https://templates.s3.amazonaws.com/child', Parameters: {In: one}}}
Outputs: {Out: {Value: !GetAtt Child.Outputs.Out}}`
	w.create(template)
	equal(t, *w.describe(w.get("Child").PhysicalID).ParentId, *w.describe("shop").StackId)
	equal(t, w.propose(w.input("shop", template)).Changes[0].ResourceChange.Details[0].ChangeSource, types.ChangeSourceAutomatic)
	w.update(edit(t, template, "one", "two"))
	equal(t, *w.describe("shop").Outputs[0].OutputValue, "two")
	lines(t, w.effectsOf(func() { check(t, w.remove("shop")) }), "Queue deleted", "Child deleted")
}

func TestF11F56ValuesFromOutside(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.SetParameter("/name", "one")
	template := "Resources:" + edit(t, reader, "!GetAtt Queue.QueueName", "'{{resolve:ssm:/name}}'")
	w.create(template)
	w.SetParameter("/name", "two")
	equal(t, w.propose(w.input("shop", template)).Status, types.ChangeSetStatusFailed)
	equal(t, w.get("Reader").Properties.Get("DisplayName").Scalar(), "one")

	importing := edit(t, template, "'{{resolve:ssm:/name}}'", "!ImportValue later")
	equal(t, w.update(importing), types.StackStatusUpdateRollbackComplete)
	contains(t, w.failure(), "No export named later found")
	w.AddExport("later", "three")
	w.update(importing)
	equal(t, w.get("Reader").Properties.Get("DisplayName").Scalar(), "three")
}
