//go:build integration

package sam_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/inventory"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

// The counts are those of aws-sam-translator, called directly. The journeys in e2e/deploy hold the two other full templates to theirs.
func TestIntegrationCheckCountsAsTheTranslatorDoes(t *testing.T) {
	for path, want := range map[string]struct{ count, code int }{
		"full/sam/v2.yaml":                     {563, 1},
		"public/auth-at-edge--template.yaml":   {50, 0},
		"public/rodon-appsync--graphqlapi.yml": {56, 0},
		"platform/platform-prod.template.json": {499, 0},
		"releases/sam-canary-alarm/v2.yaml":    {15, 0},
		// A macro runs after SAM, so the count is not the last word.
		"public/slic--template.yaml": {36, 1},
	} {
		r := rig.New(t, sandbox.Options{})
		absolute, err := filepath.Abs(testenv.Corpus(t, path))
		r.Must(err)
		var verdict inventory.Verdict
		r.Must(json.Unmarshal([]byte(r.Splitter(want.code, "check", "--json", "--template", absolute).Stdout), &verdict))
		if got := verdict.Stacks[0].Resources; got != want.count {
			t.Errorf("%s has %d resources, want %d", path, got, want.count)
		}
	}
}

func TestIntegrationEveryCommandTakesTheExpandedForm(t *testing.T) {
	e := env{rig.WithTranslator(t)}
	e.Deploy(shop(6), nil)
	e.Stack = "small"
	e.Deploy(shop(1), nil)
	e.Write("fleet.yaml", "groups: [{name: all, environments: [small, shop]}]\n")
	e.Write("shop.yaml", shop(7))
	e.Splitter(0, "fleet", "plan", "--yes", "--max", "30")
	rig.Contains(t, e.layoutText(), "sam: expanded")
	e.Splitter(0, "fleet", "apply", "--yes")
	e.Splitter(0, "fleet", "deploy", "--template", "shop.yaml", "--yes")
	e.Splitter(0, "render", "--stack", "shop", "--template", "shop.yaml", "--out", "rendered")
	for name, s := range e.Region.Stacks() {
		if cfntest.Parse(t, s.Template).IsTransformed() {
			t.Errorf("%s has a transform", name)
		}
		if !strings.HasPrefix(name, "shop") {
			continue
		}
		rendered := cfntest.Parse(t, rig.Read(t, filepath.Join(e.Dir, "rendered", name+".json")))
		if !rendered.Section("Resources").Equal(cfntest.Parse(t, s.Template).Section("Resources")) {
			t.Errorf("render gives other resources for %s than it has", name)
		}
	}
}

func TestIntegrationASplitThatWouldReplaceTheAPIsDeploymentIsFoundOutFirst_F109(t *testing.T) {
	template := "Transform: AWS::Serverless-2016-10-31\nResources:\n"
	for _, name := range []string{"Cart", "List", "Order", "Ship"} {
		template += fmt.Sprintf("  %s: {Type: AWS::Serverless::Function, Properties: {Runtime: python3.13, Handler: a.h, InlineCode: pass, "+
			"Events: {Get: {Type: Api, Properties: {Path: /%s, Method: get}}}}}\n", name, strings.ToLower(name))
	}
	e := env{rig.WithTranslator(t)}
	e.Deploy(template+"  Files: {Type: AWS::S3::Bucket}\n  Images: {Type: AWS::S3::Bucket}\n", nil)
	_, _, err := e.TryPlan("sam: as-written\n", migrate.Given{})
	wantError(t, err, "would replace ServerlessRestApiDeployment", "sam: expanded")
	rig.Contains(t, e.split("").layoutText(), "sam: expanded")
}
