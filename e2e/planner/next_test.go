package planner_test

import (
	"encoding/json"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

func TestThePendingPlatformFits(t *testing.T) {
	r, next := platform(t), testenv.Corpus(t, "platform", "platform-prod-503.template.json")
	for _, where := range [][]string{{"--stack", r.Stack}, {"--offline", "--template", testenv.Platform(t)}} {
		var report struct{ Next migrate.Forecast }
		r.Must(json.Unmarshal([]byte(r.Splitter(0, append([]string{"plan", "--json", "--next", next}, where...)...).Stdout), &report))
		if f := report.Next; !f.Fits || f.Resources != 503 || len(f.Added) != 4 || f.Added[0].Layer != "app" || len(f.Stacks) != 5 {
			t.Errorf("%v: %+v", where, f)
		}
	}
}

func TestAPendingTemplateThatWillNotFit(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Write("now.json", fixture.Platform(100))
	r.Write("large.json", fixture.Platform(700))
	// A layout of format 1 does not grow.
	r.Write("splitter.yaml", "format: 1")
	result := r.Splitter(1, "plan", "--offline", "--template", "now.json", "--next", "large.json")
	rig.Contains(t, result.Stderr, "large.json will not fit", "resources; the limit is 500")

	r.Write("now.yaml", "Resources: {Vpc: {Type: AWS::EC2::VPC}, Table: {Type: AWS::DynamoDB::Table}}")
	r.Write("backwards.yaml",
		"Resources: {Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: !Ref Table}}, Table: {Type: AWS::DynamoDB::Table}}")
	r.Write("looped.yaml", looped)
	plan := []string{"plan", "--offline", "--template", "now.yaml", "--layout", "other.yaml", "--next"}
	r.Splitter(0, append(plan, "backwards.yaml")...)
	rig.Contains(t, r.Splitter(0, append(plan, "looped.yaml", "--next-parameter", "Names=A")...).Stdout,
		"BucketA", "Gone from it", "from data")
}
