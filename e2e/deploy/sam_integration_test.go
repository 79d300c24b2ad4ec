//go:build integration

package deploy_test

import (
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/testenv"
	"splitter/plan"
)

func fullSAM(t *testing.T, name string) string {
	return rig.Read(t, testenv.Corpus(t, "full", "sam", name))
}

// expandedAndBack splits a full SAM stack, deploys its own version, rolls it back and splits it again.
func expandedAndBack(t *testing.T, template string) *env {
	e := &env{Rig: rig.WithTranslator(t)}
	e.Deploy(template, nil).Split()
	e.layout = rig.Read(t, filepath.Join(e.Dir, "splitter.yaml"))
	for name, s := range e.Region.Stacks() {
		if len(s.Resources) > plan.DefaultMax {
			t.Errorf("%s has %d resources", name, len(s.Resources))
		}
	}
	e.deploy(template)
	e.wantRan()

	e.Must(e.RollBack(migrate.Options{}))
	e.Must(e.Harm())
	if stacks := e.Region.Stacks(); len(stacks) != 1 || stacks[e.Stack].Template != template {
		t.Fatalf("the rollback left %d stacks, or another text than the original", len(stacks))
	}
	e.Split()
	return e
}

// translation is what AWS's translator makes of a whole template, with none of the steps that a deploy adds.
func (e *env) translation(template string) string {
	job := sam.Job{
		Template: cfntest.Parse(e.T, template).Root, Region: fixture.Region,
		Parameters: cfn.NewMap(cfn.Pair("Stage", cfn.NewString("prod"))),
	}
	translation, err := e.SAM(e.T.Context(), job)
	e.Must(err)
	return translation.Text
}

func TestIntegrationAFullSAMStackGrowsPastTheLimit(t *testing.T) {
	e, next := expandedAndBack(t, fullSAM(t, "v1.yaml")), fullSAM(t, "v2.yaml")
	e.deploy(next)
	e.wantAsMonolith(e.translation(next), nil)
}

func TestIntegrationEachSAMAliasFollowsItsNewCode(t *testing.T) {
	template := fullSAM(t, "aliases.yaml")
	e := expandedAndBack(t, template)
	next := strings.ReplaceAll(template, "s3://artifacts/", "s3://artifacts/next-")
	if outcome := e.deploy(next); len(outcome.LeftBehind) > 0 {
		t.Errorf("%d old versions are listed as left behind", len(outcome.LeftBehind))
	}
	e.wantAsMonolith(e.translation(next), nil)
	aliases := 0
	for _, r := range e.Region.Resources() {
		if r.Type != "AWS::Lambda::Alias" {
			continue
		}
		function := strings.TrimSuffix(r.LogicalID, "Aliaslive")
		e.wantOrder("updated "+function, "created "+function+"Version", "updated "+r.LogicalID)
		if aliases++; !strings.HasPrefix(r.Serves.Get("Code", "S3Key").Scalar(), "next-") {
			t.Errorf("%s serves %s", r.LogicalID, r.Serves.Get("Code").JSON())
		}
	}
	if want := strings.Count(template, "AWS::Serverless::Function"); aliases != want {
		t.Errorf("there are %d aliases, want %d", aliases, want)
	}
}
