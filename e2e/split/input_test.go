package split_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	r.Write("broken.json", "{\n \"Resources\": {\n  \"A\": {\"Type\": }\n }\n}")
	r.Write("dangling.yaml", "Resources:\n  A:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: !Ref Nmae\n")
	r.Write("misspelt.yaml", "layers: [network, app]\nrule: []\n")
	r.Write("pinned.yaml", "resources:\n  edge:\n    - Record\n")
	for _, c := range []struct {
		args string
		code int
		want []string
	}{
		{"plan --stack shpo --yes", 1, []string{"shpo", "us-east-1", "Check the name"}},
		{"apply --stack shpo --yes", 1, []string{"shpo", "Check the name"}},
		{"apply --stack shop --yes", 1, []string{"no saved plan", "splitter plan --stack shop"}},
		{"plan --offline --template broken.json", 1, []string{"broken.json:3: invalid JSON"}},
		{"plan --offline --template dangling.yaml", 1, []string{"dangling.yaml:5:", "Nmae"}},
		{"plan --stack shop --layout misspelt.yaml", 1, []string{"misspelt.yaml:2:", `"rule"`, "The keys are"}},
		{"plan --stack shop --layout pinned.yaml", 1, []string{
			"pinned.yaml:3: Record cannot be in edge: AWS::Route53::RecordSet cannot be imported",
		}},
		{"apply --yes shop --dry-run", 2, []string{"takes only flags"}},
		{"aply", 2, []string{`no command "aply"`}},
		{"plan --stak shop", 2, []string{"stak"}},
	} {
		rig.Contains(t, r.Splitter(c.code, strings.Fields(c.args)...).Stderr, c.want...)
	}
	anonymous := r.Command(rig.Binary(t), "plan", "--stack", "shop", "--yes")
	anonymous.Env = slices.DeleteFunc(anonymous.Env, func(entry string) bool { return strings.Contains(entry, "ACCESS_KEY") })
	if result := r.Run(anonymous); result.Code != 1 || !strings.Contains(result.Stderr, "credentials") {
		t.Errorf("without credentials: %+v", result)
	}
	for _, name := range []string{"splitter.yaml", ".splitter"} {
		if _, err := os.Stat(filepath.Join(r.Dir, name)); err == nil {
			t.Errorf("%s was written", name)
		}
	}
	if len(r.Region.Operations()) > 1 {
		t.Error("a stack was changed")
	}
}

func TestDemoNeedsNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t, sandbox.Options{})
	rig.Contains(t, r.Splitter(0, "demo", "--latency", "0s").Stdout, "5 waves (simulated)", "499 resources", "0 deleted")
	if left, _ := os.ReadDir(r.Dir); len(left) > 0 || len(r.Region.Calls().Served) > 0 {
		t.Error("the demo wrote a file, or used the endpoint of the environment")
	}
}
