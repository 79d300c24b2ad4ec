//go:build integration

package deploy_test

import (
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
)

func TestIntegrationAWSCLICannotDeployTheMonolithAgain_F62(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	e.mark()
	result := e.Run(e.Command("aws", "cloudformation", "update-stack", "--stack-name", e.Stack,
		"--template-body", "file://"+e.Write("monolith.json", fixture.Small()), "--capabilities", "CAPABILITY_NAMED_IAM"))
	rig.Contains(t, result.Stderr, "Update of resource type is not permitted")
	if e.wantRan(); result.Code == 0 || len(e.happened()) > 0 {
		t.Errorf("the CLI exited with %d, and this happened: %v", result.Code, e.happened())
	}
}
