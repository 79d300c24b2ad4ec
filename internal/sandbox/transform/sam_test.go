package transform_test

import (
	"regexp"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/sandbox/transform"
)

var hash = regexp.MustCompile(`[0-9a-f]{10}\b`)

func everything(t *testing.T) *cfn.Template { return read(t, "testdata/everything.yaml") }

// changed lists, hashes apart, the resources of one template that the other lacks or has otherwise.
func changed(before, after *cfn.Template, byIDOnly bool) string {
	var ids []string
	for _, r := range before.Resources() {
		if other, ok := after.Resource(r.ID); !ok || !byIDOnly && !other.Node.Equal(r.Node) {
			ids = append(ids, hash.ReplaceAllString(r.ID, ""))
		}
	}
	return strings.Join(ids, " ")
}

func TestF65RewritingAReferenceRenamesHashedResources(t *testing.T) {
	original := everything(t)
	before := mustApply(t, original, input())
	for _, c := range []struct{ old, replacement, renamed string }{
		{"TABLE: !Ref Sessions", "TABLE: !Ref Stage", "WorkerVersion"},
		{"{Bucket: !Ref Bucket, Key", "{Bucket: !Ref Stage, Key", "Shared"},
		{"UserPoolArn: !GetAtt Pool.Arn", "UserPoolArn: !Ref Stage", "RestDeployment"},
		{"{Queue: !GetAtt Queue.Arn,", "{Queue: !Ref Stage,", ""},
		{"DeletionPolicy: Delete", "DeletionPolicy: Retain", ""},
	} {
		after := mustApply(t, cfntest.Parse(t, strings.Replace(original.Text(), c.old, c.replacement, 1)), input())
		equal(t, changed(before, after, true), c.renamed)
		equal(t, after.Text() == before.Text(), false)
	}
}

func TestF66OnlyTheApplicationVariesWithTheSerial(t *testing.T) {
	later := input()
	later.Serial++
	equal(t, changed(mustApply(t, everything(t), input()), mustApply(t, everything(t), later), false), "Rotation")
}

func TestGeneratedResourcesAreWiredUp(t *testing.T) {
	processed := mustApply(t, everything(t), input())
	root := cfntest.Parse(t, hash.ReplaceAllString(processed.Text(), "")).Root
	for path, want := range map[string]string{
		"Outputs.Alias.Value":   "!Ref WorkerAliaslive",
		"Outputs.Version.Value": "!GetAtt [WorkerVersion, Version]",
		"Outputs.Text.Value":    `!Sub "${RestprodStage} ${RestDeployment} ${HttpStage} ${Shared} ${!Shared} ${WorkerVersion.Version}"`,

		"Resources.Hook.Properties.Environment":            "{Variables: {TABLE: !Ref Sessions}}",
		"Resources.Pool.Properties.LambdaConfig.PreSignUp": "!GetAtt [Hook, Arn]",
		"Resources.Bucket.DependsOn":                       "- HookUploadPermission",
		"Resources.Worker.DependsOn":                       "Logs",
		"Resources.WorkerRole.UpdateReplacePolicy":         "Retain",
		"Resources.OptionalRole.Condition":                 "Enabled",
		"Resources.WorkerJobs.Properties":                  "{BatchSize: 5, EventSourceArn: !GetAtt [Queue, Arn], FunctionName: !Ref WorkerAliaslive}",
	} {
		same(t, root.Get(strings.Split(path, ".")...), want)
	}
}

// Whatever value is missing or of the wrong shape, the transform answers or refuses; its answer is a template.
func TestMalformedServerlessInputNeverPanics(t *testing.T) {
	template := everything(t)
	refused := 0
	for _, resource := range template.Resources() {
		for _, property := range resource.Properties().Entries() {
			for _, wrong := range []*cfn.Node{{Kind: cfn.Null}, cfn.NewString(""), cfn.NewList(cfn.NewMap()), cfn.NewMap(cfn.Pair("X", cfn.NewMap()))} {
				broken := resource.Node.With("Properties", resource.Properties().With(property.Key, wrong))
				root := template.Root.With("Resources", cfn.NewMap(cfn.Pair(resource.ID, broken)))
				if _, err := transform.Apply(template.WithRoot(root), input()); err != nil {
					refused++
				}
			}
		}
	}
	equal(t, refused > 0, true)
}
