package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"splitter/internal/cfn/cfntest"
	"splitter/plan"
)

// deployedAs is what AWS would report once a result is deployed.
func deployedAs(result *plan.Result) []plan.DeployedStack {
	var stacks []plan.DeployedStack
	for _, s := range result.Stacks {
		d := plan.DeployedAs(s.Layer.Name, s.Template, nil)
		d.Existing = d.Declared
		stacks = append(stacks, d)
	}
	return stacks
}

// outsideSource gives the layer of each resource that a result has moved.
func outsideSource(result *plan.Result) map[string]string {
	current := map[string]string{}
	for id, spot := range result.Spots {
		if result.Leaves(id) {
			current[id] = spot.Layer
		}
	}
	return current
}

const (
	firstVersion = `
Parameters: {Token: {Type: String, NoEcho: true}}
Resources:
  Vpc: {Type: AWS::EC2::VPC}
  Bucket: {Type: AWS::S3::Bucket}
  Database: {Type: AWS::RDS::DBInstance}
  Cleaner: {Type: AWS::Lambda::Function}
  Secret: {Type: AWS::SecretsManager::Secret}
  Queue: {Type: AWS::SQS::Queue}
  Key: {Type: AWS::IAM::AccessKey}
`
	firstLayout = `
format: 1
unlisted: source
resources: {network: [Vpc], data: [Bucket, Database, Cleaner], app: [Secret], edge: [Pinned]}
`
)

// withResource replaces or adds one line of firstVersion.
func withResource(template, id, definition string) string {
	var lines []string
	for line := range strings.Lines(template) {
		if !strings.HasPrefix(line, "  "+id+":") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "") + "  " + id + ": " + definition + "\n"
}

func TestALaterVersionIsRefusedOnlyForWhatCannotCrossStacks(t *testing.T) {
	bucketReading := func(value string) string {
		return "{Type: AWS::S3::Bucket, Properties: {Tags: [{Key: k, Value: " + value + "}]}}"
	}
	for name, c := range map[string]struct {
		edits     map[string]string
		new       map[string]string
		backLinks int
		refusal   string
	}{
		"an earlier stack reads the source": {edits: map[string]string{"Bucket": bucketReading("!Ref Queue")}, backLinks: 1},
		"two targets read each other": {backLinks: 1, edits: map[string]string{
			"Vpc":    "{Type: AWS::EC2::VPC, Properties: {CidrBlock: !Ref Database}}",
			"Bucket": bucketReading("!Ref Vpc"),
		}},
		"a database takes up a secret of the source": {backLinks: 1, edits: map[string]string{
			"Database": "{Type: AWS::RDS::DBInstance, Properties: {MasterUserPassword: !Sub '{{resolve:secretsmanager:${Secret}}}'}}",
		}},
		"a moved function becomes a provider": {new: map[string]string{"Wipe": "app"}, edits: map[string]string{
			"Wipe": "{Type: Custom::Wipe, Properties: {ServiceToken: !GetAtt Cleaner.Arn}}",
		}},
		"a new resource goes where it needs no back link": {new: map[string]string{"Topic": "data"}, edits: map[string]string{
			"Topic": "{Type: AWS::SNS::Topic}", "Bucket": bucketReading("!Ref Topic"),
		}},
		"a new resource needs one anywhere": {new: map[string]string{"Topic": "app"}, backLinks: 1, edits: map[string]string{
			"Topic": "{Type: AWS::SNS::Topic, Properties: {DisplayName: !Ref Queue}}", "Bucket": bucketReading("!Ref Topic"),
		}},
		"a listed resource goes where it is listed": {new: map[string]string{"Pinned": "edge"}, backLinks: 1, edits: map[string]string{
			"Pinned": "{Type: AWS::SNS::Topic}", "Bucket": bucketReading("!Ref Pinned"),
		}},
		"a secret would cross": {
			edits: map[string]string{"Bucket": bucketReading("!GetAtt Key.SecretAccessKey")}, refusal: "may be secret",
		},
		"a name from a NoEcho value would cross": {refusal: "holds a NoEcho or secret value", edits: map[string]string{
			"Topic":  "{Type: AWS::SNS::Topic, Properties: {TopicName: !Ref Token}}",
			"Queue":  "{Type: AWS::SQS::Queue, Properties: {QueueName: !GetAtt Topic.TopicName}}",
			"Bucket": bucketReading("!GetAtt Queue.Arn"),
		}},
		"a moved resource signals its stack": {refusal: "Cleaner belongs to data", edits: map[string]string{
			"Cleaner": "{Type: AWS::Lambda::Function, CreationPolicy: {ResourceSignal: {Count: 1}}}",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			layout, text := mustParseLayout(t, firstLayout), firstVersion
			first := proved(t, monolithOf(t, cfntest.Parse(t, text)), layout)
			for id, definition := range c.edits {
				text = withResource(text, id, definition)
			}
			next := monolithOf(t, cfntest.Parse(t, text))
			result, err := plan.Divide(next, layout, deployedAs(first))
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Fatalf("got %v", err)
				}
				return
			} else if err != nil {
				t.Fatal(err)
			}
			arrivals := map[string]string{}
			for _, arrival := range result.New {
				arrivals[arrival.ID] = arrival.Layer
			}
			if fmt.Sprint(arrivals) != fmt.Sprint(c.new) || backLinks(result) != c.backLinks {
				t.Errorf("new: %v; %d back links", result.New, backLinks(result))
			}
			requireOwnersKept(t, first, result)
			again, err := plan.Place(next, layout, outsideSource(result))
			if err != nil {
				t.Fatal(err)
			}
			requireOwnersKept(t, result, plan.Split(again))
		})
	}
}

func backLinks(result *plan.Result) int {
	count := 0
	for _, link := range result.Links {
		if link.Back {
			count++
		}
	}
	return count
}

func requireOwnersKept(t *testing.T, before, after *plan.Result) {
	t.Helper()
	for id, spot := range before.Spots {
		if after.Monolith.Template.Has(id) && after.Layer(id) != spot.Layer {
			t.Errorf("%s went from %s to %s: %s", id, spot.Layer, after.Layer(id), after.Spots[id].Why)
		}
	}
}

func TestTheTombstonePassesToAResourceThatIsDeployed(t *testing.T) {
	layout := mustParseLayout(t, "unlisted: source\nresources: {data: [Old, Bucket, Database]}\ntombstone: Old")
	first := proved(t,
		monolithOf(t, cfntest.Parse(t, "Resources: {Old: {Type: AWS::S3::Bucket}, Bucket: {Type: AWS::S3::Bucket}}")), layout)
	next := cfntest.Parse(t, "Resources: {Bucket: {Type: AWS::S3::Bucket}, Database: {Type: AWS::RDS::DBCluster}}")
	result, err := plan.Divide(monolithOf(t, next), layout, deployedAs(first))
	if err != nil || result.Tombstone != "Bucket" {
		t.Errorf("got %+v, %v", result, err)
	}
}
