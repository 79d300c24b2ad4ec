package recovery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/canary"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/runbook"
)

// requireEmpty fails unless the account holds nothing at all.
func requireEmpty(r *rig.Rig) {
	r.T.Helper()
	for _, resource := range r.Region.Resources() {
		if !resource.Deleted {
			r.T.Errorf("%s (%s) is left", resource.LogicalID, resource.PhysicalID)
		}
	}
	if stacks, stored := r.Region.Stacks(), r.Region.Parameters(); len(stacks) > 0 || strings.Contains(fmt.Sprint(stored), "/splitter/") {
		r.T.Errorf("%d stacks and the parameters %v are left", len(stacks), stored)
	}
	bucket, err := r.Client.BucketName(r.T.Context())
	r.Must(err)
	if keys, err := r.Client.ListObjects(r.T.Context(), bucket, ""); !errors.Is(err, stack.ErrNotFound) {
		r.T.Errorf("the bucket is left, with %v: %v", keys, err)
	}
}

func withVerdict(report *canary.Report, verdict canary.Verdict) (names []string) {
	for _, f := range report.Findings {
		if f.Verdict == verdict {
			names = append(names, f.Name)
		}
	}
	return names
}

func TestCanaryCommand(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	rig.Contains(t, r.Splitter(1, "canary").Stderr, "--yes")
	if len(r.Region.Operations()) > 0 {
		t.Fatal("the canary ran without consent")
	}
	var report canary.Report
	r.Must(json.Unmarshal([]byte(r.Splitter(0, "canary", "--yes", "--json").Stdout), &report))
	if held := withVerdict(&report, canary.Held); len(held) != 8 {
		t.Errorf("only %v held", held)
	}
	requireEmpty(r)
}

func TestCanaryFailsOnTheBadSideOf_F12(t *testing.T) {
	r := rig.New(t, sandbox.Options{Unknowns: sandbox.Unknowns{EqualRewriteReplaces: true}})
	result := r.Splitter(1, "canary", "--yes")
	rig.Contains(t, result.Stdout, "equal-value rewrites  not held", "was replaced", "not reached", "has been removed")
	requireEmpty(r)
}

func TestCanaryNamesTheAssumptionThatFailed(t *testing.T) {
	const name = "canary"
	for _, c := range []struct {
		what     string
		unknowns sandbox.Unknowns
		arrange  func(*rig.Rig)
		want     []string
	}{
		{"policies are not stored", sandbox.Unknowns{PolicyEditNotStored: true}, func(*rig.Rig) {}, []string{"policy-only updates"}},
		{"a queue refuses a second policy", sandbox.Unknowns{QueuePolicyChecked: true}, func(*rig.Rig) {}, []string{"policies follow"}},
		{"the source is not created", sandbox.Unknowns{}, func(r *rig.Rig) {
			r.Box.FailNext(name, sandbox.Create, "Role", plannedFailure)
		}, nil},
		{"the import back fails", sandbox.Unknowns{}, func(r *rig.Rig) {
			r.Box.FailNext(name, sandbox.Import, "Role", plannedFailure)
		}, []string{"rollback"}},
	} {
		t.Run(c.what, func(t *testing.T) {
			r := rig.New(t, sandbox.Options{Unknowns: c.unknowns})
			c.arrange(r)
			report, err := canary.Run(t.Context(), r.Client, name, nil)
			if got := withVerdict(report, canary.NotHeld); err == nil || !slices.Equal(got, c.want) {
				t.Errorf("%v did not hold (%v), want %v", got, err, c.want)
			}
			requireEmpty(r)
		})
	}
}

func TestCanaryRemovesAllAfterCtrlC(t *testing.T) {
	for at := int64(1); ; at++ {
		r := rig.New(t, sandbox.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		var executed atomic.Int64
		r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
			if call.Action == "ExecuteChangeSet" && executed.Add(1) == at {
				cancel()
			}
			return sandbox.NoFault
		})
		report, err := canary.Run(ctx, r.Client, fmt.Sprint("canary", at), nil)
		cancel()
		if requireEmpty(r); len(withVerdict(report, canary.NotHeld)) > 0 {
			t.Errorf("interrupt %d was taken for evidence: %+v", at, report)
		}
		if executed.Load() < at {
			r.Must(err)
		}
		if err == nil {
			if at < 10 {
				t.Errorf("interrupt %d went unnoticed", at)
			}
			return
		}
	}
}

func TestCanarySaysWhatItCouldNotRemove(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "DeleteStack" && call.Stack == "canary" {
			return sandbox.AccessDenied
		}
		return sandbox.NoFault
	})
	report, err := canary.Run(t.Context(), r.Client, "canary", nil)
	if err == nil {
		t.Fatal("the canary passed, and left a stack")
	}
	rig.Contains(t, fmt.Sprint(report.Left), "the stack canary:", "not authorized")
}

func TestCanaryReportsStaleStatuses(t *testing.T) {
	t.Parallel()
	for _, stale := range []bool{false, true} {
		r := rig.New(t, sandbox.Options{Unknowns: sandbox.Unknowns{StaleStatus: stale}})
		report, err := canary.Run(t.Context(), r.Client, "canary", nil)
		if r.Must(err); report.StaleStatuses > 0 != stale {
			t.Errorf("with stale statuses %t, the count is %d", stale, report.StaleStatuses)
		}
		requireEmpty(r)
	}
}

// forgetful shows no policy on the queue for the wave after its old copy is let go.
type forgetful struct {
	canary.Cloud
	rig *rig.Rig
}

func (c forgetful) ReadResource(ctx context.Context, typeName string, id stack.Identifier) (string, error) {
	_, oldIsThere := c.rig.Region.Resource("canary", "QueuePolicy")
	if _, stoodIn := c.rig.Region.Resource("canary-data", runbook.StandInID("Policy")); stoodIn && !oldIsThere && strings.Contains(typeName, "SQS") {
		return "", stack.ErrNotFound
	}
	return c.Cloud.ReadResource(ctx, typeName, id)
}

func TestCanarySeesAPolicyLapseBetweenTwoSteps(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	report, err := canary.Run(t.Context(), forgetful{r.Client, r}, "canary", nil)
	rig.Contains(t, errorText(err), `"policies follow" did not hold`, `no policy under "recreate"`)
	rig.Contains(t, report.Findings[len(report.Findings)-1].Detail, "the queue", "had no policy after this step")
	requireEmpty(r)
}

// otherRefusal refuses the old monolith, but not for its tombstone.
type otherRefusal struct{ canary.Cloud }

func (c otherRefusal) CreateChangeSet(ctx context.Context, request stack.ChangeSetRequest) (*stack.ChangeSet, error) {
	if request.Type == stack.Update && strings.Contains(request.Name, "-canary-") {
		return nil, fmt.Errorf("%w: a hook says no", stack.ErrRejected)
	}
	return c.Cloud.CreateChangeSet(ctx, request)
}

func TestCanaryTakesNoOtherRefusalForTheTombstones(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	report, err := canary.Run(t.Context(), otherRefusal{r.Client}, "canary", nil)
	rig.Contains(t, errorText(err), "not refused for its tombstone", "a hook says no")
	if got := withVerdict(report, canary.NotReached); !slices.Equal(got, []string{"tombstone", "rollback", "policies follow"}) {
		t.Errorf("not reached: %v", got)
	}
	requireEmpty(r)
}
