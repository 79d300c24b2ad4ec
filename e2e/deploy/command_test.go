package deploy_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/deploy"
	"splitter/internal/fixture"
	"splitter/internal/stack"
	"splitter/internal/testenv"
)

func TestCommand(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	e.Write("next.json", replacingVersion(t))
	command := []string{"deploy", "--stack", "shop", "--template", "next.json"}
	e.mark()
	rig.Contains(t, e.Splitter(2, "deploy", "--stack", "shop").Stderr, "needs --template")
	rig.Contains(t, e.Splitter(1, command...).Stderr, "Add --yes")
	rig.Contains(t, e.Splitter(0, append(command, "--dry-run")...).Stdout,
		"Nothing was changed", "replace", "SecurityGroup", "GroupDescription")
	rig.Contains(t, e.Splitter(0, "deploy", "--stack", "shpo", "--template", "next.json", "--dry-run").Stderr,
		"no stack called shpo", "NEW ENVIRONMENT")
	e.wantRan()

	result := e.Splitter(0, append(command, "--yes", "--json")...)
	rig.Contains(t, result.Stderr, "shop-network: update the stack", "modify", "VpcConfig")
	var outcome deploy.Outcome
	if e.Must(json.Unmarshal([]byte(result.Stdout), &outcome)); len(outcome.Passes) != len(e.ran()) {
		t.Errorf("the outcome has %d passes, and the sandbox saw %v", len(outcome.Passes), e.ran())
	}
	rig.Contains(t, e.Splitter(0, append(command, "--yes")...).Stdout, "Nothing to deploy")
}

func TestPlatformTakesItsFiveHundredAndThirdResource(t *testing.T) {
	t.Parallel()
	monolith := rig.Read(t, testenv.Platform(t))
	next := rig.Read(t, testenv.Corpus(t, "platform", "platform-prod-503.template.json"))
	setUp := func(r *rig.Rig) {
		r.Stack = "platform-prod"
		r.Invent(monolith)
	}
	e := divided(t, monolith, nil, setUp)
	e.deploy(next)
	e.wantRan("platform-prod")
	// Each transform signs a new URL for the template of the database's rotation, a nested stack (F66).
	got := slices.DeleteFunc(e.happened(), func(effect string) bool { return strings.HasPrefix(effect, "updated DatabaseRotation") })
	if len(got) != 4 || slices.ContainsFunc(got, func(effect string) bool { return !strings.HasPrefix(effect, "created ") }) {
		t.Errorf("the deploy did this: %v", got)
	}
	e.Must(e.Harm())
	e.deploy(next)
	e.wantNoChangeSet()
	if err := e.Region.Deploy(e.Stack, monolith, nil, stack.Settings{}); err == nil || len(e.happened()) > 0 {
		t.Errorf("the old monolith gave %v, and did this: %v", err, e.happened())
	}

	fresh := empty(t, fixture.Small(), nil)
	setUp(fresh.Rig)
	fresh.layout = e.layout
	fresh.deploy(next)
	fresh.wantAsMonolith(next, nil)
}
