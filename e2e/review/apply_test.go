package review_test

import (
	"encoding/json"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/ui/review"
)

type account struct {
	Result, Error, Digest string
	Pending               []review.Step
	Standing              *migrate.Standing
}

func accountOf(r *rig.Rig, code int, args ...string) account {
	r.T.Helper()
	var got account
	r.Must(json.Unmarshal([]byte(r.Splitter(code, append(args, "--stack", "shop", "--json")...).Stdout), &got))
	return got
}

func TestDryRunChangesNothing(t *testing.T) {
	r, p := small(t, sandbox.Options{})
	rig.Contains(t, r.Splitter(0, "apply", "--stack", "shop", "--dry-run").Stdout, "nothing was changed", "Let go of", "--expect "+p.Digest())
	if got := accountOf(r, 0, "apply", "--dry-run"); got.Result != "dry-run" || len(got.Pending) != len(p.Steps) {
		t.Errorf("got %+v, want all %d steps", got, len(p.Steps))
	}
	if r.Region.Calls().Served["cloudformation:CreateChangeSet"] == 0 {
		t.Error("the dry run made no preview")
	}
	untouched(r)

	r.Must(r.Region.Destroy("shop", "Table"))
	if got := accountOf(r, 1, "apply", "--dry-run"); got.Result != "failed" || !strings.Contains(got.Error, "Table") {
		t.Errorf("a missing table gave %+v", got)
	}
	untouched(r)
}

func TestDryRunOfARollbackLeavesTheSplit(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	r.Split()
	before := len(r.Region.Operations())
	rig.Contains(t, r.Splitter(0, "rollback", "--stack", "shop", "--dry-run").Stdout, "Delete the stack", "Run it: splitter rollback")
	if got := accountOf(r, 0, "apply", "--yes"); got.Result != "already-split" || len(r.Region.Operations()) != before {
		t.Errorf("got %+v, and %d more operations", got, len(r.Region.Operations())-before)
	}
}

func TestOutcomesSayWhatIsTrue(t *testing.T) {
	r, _ := small(t, sandbox.Options{})
	for _, c := range []struct{ command, want string }{
		{"rollback", "was never begun"},
		{"apply --until retain", "Paused, as --until asked"},
		{"resume", "shop is split into shop-network, shop-data, shop, shop-edge"},
		{"apply", "shop is already split"},
		{"rollback", "shop is rolled back"},
		{"rollback", "is already rolled back"},
	} {
		result := r.Splitter(0, append(strings.Fields(c.command), "--stack", "shop", "--yes")...)
		rig.Contains(t, result.Stdout, c.want, ": splitter ")
		if strings.Contains(result.Output(), "\x1b") {
			t.Errorf("%s wrote an escape to a pipe", c.command)
		}
	}
}

func TestAFailureIsAccountedFor(t *testing.T) {
	r, p := small(t, sandbox.Options{})
	if got := accountOf(r, 1, "apply", "--yes", "--expect", "0123"); got.Result != "failed" || !strings.Contains(got.Error, p.Digest()) {
		t.Errorf("another digest gave %+v", got)
	}
	untouched(r)
	r.Box.FailNext("shop-data", sandbox.Import, "Table", "the table is busy")
	result := r.Splitter(1, "apply", "--stack", "shop", "--yes", "--json")
	rig.Contains(t, result.Stderr, "shop-data: Table IMPORT_FAILED: the table is busy", "shop-data: stopped after")
	var got account
	r.Must(json.Unmarshal([]byte(result.Stdout), &got))
	if got.Result != "failed" || got.Digest != p.Digest() || got.Standing == nil || len(got.Standing.Unowned) == 0 || len(got.Standing.Next) == 0 {
		t.Errorf("got %s", result.Stdout)
	}
}
