package awsclient

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"splitter/internal/cfn"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func withQueues(t *testing.T, n int) (*Client, *sandbox.Sandbox) {
	t.Helper()
	box := sandbox.New(sandbox.Options{Latency: sandbox.Latency{Drift: sandbox.Cost{Base: 2 * time.Millisecond}}})
	must(t, box.Default().Deploy("shop", queues(n, 1), nil, stack.Settings{}))
	return NewAt("http://127.0.0.1", sandbox.DefaultRegion, box.Transport(), Options{Poll: tinyPoll}), box
}

func TestWhatDetectionLeavesUncheckedIsTriedAgainF93(t *testing.T) {
	modified := stack.Drift{LogicalID: "Queue1", Type: "AWS::SQS::Queue", Status: "MODIFIED",
		Differences: []stack.Difference{{Path: "/DelaySeconds", Kind: "NOT_EQUAL", Expected: "1", Actual: "9"}}}
	const named = "Failed to detect drift on resources [Queue0]"
	for name, c := range map[string]struct {
		spoil func(*sandbox.Region) error
		// persists is the result if every detection is spoiled.
		persists []stack.Drift
	}{
		"unknown in a detection that completes": {
			func(r *sandbox.Region) error { return r.LeaveUnchecked("shop", "Queue0") },
			[]stack.Drift{modified, {LogicalID: "Queue0", Type: "AWS::SQS::Queue", Status: stack.DriftUnknown, Reason: "Rate exceeded"}},
		},
		"named by a detection that fails": {
			func(r *sandbox.Region) error { return r.FailDetection("shop", named, "Queue0") },
			[]stack.Drift{modified, {LogicalID: "Queue0", Status: stack.DriftUnknown, Reason: named}},
		},
		"not named at all": {
			func(r *sandbox.Region) error { return r.FailDetection("shop", "Rate exceeded") },
			[]stack.Drift{{Status: stack.DriftUnknown, Reason: "Rate exceeded"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, box := withQueues(t, 2)
			must(t, box.Default().Edit("shop", "Queue1", "DelaySeconds", cfn.NewString("9")))
			spoiled := 0
			box.Intercept(func(call sandbox.Call) sandbox.Fault {
				if call.Action == "DetectStackDrift" {
					if spoiled++; spoiled < 2*driftAttempts {
						must(t, c.spoil(box.Default()))
					}
				}
				return sandbox.NoFault
			})
			for _, want := range [][]stack.Drift{c.persists, {modified}} {
				drifts, err := client.DetectDrift(t.Context(), "shop")
				must(t, err)
				equal(t, drifts, want)
			}
		})
	}
}

func TestAnOldResultIsNotTakenForThisDetectionsF51(t *testing.T) {
	c, box := withQueues(t, 2)
	_, err := c.DetectDrift(t.Context(), "shop")
	must(t, err)
	must(t, box.Default().Edit("shop", "Queue1", "DelaySeconds", cfn.NewString("9")))
	must(t, box.Default().FailDetection("shop", "Failed to detect drift on resources [Queue1]", "Queue1"))
	drifts, err := c.DetectDrift(t.Context(), "shop")
	if err != nil || len(drifts) != 1 || drifts[0].Status != "MODIFIED" {
		t.Errorf("got %v, %v", drifts, err)
	}
}

func TestARepeatedDetectionReplacesAnOldResultF51(t *testing.T) {
	for delay, want := range map[string]int{"9": 1, "1": 0} {
		c, box := withQueues(t, 2)
		must(t, box.Default().Edit("shop", "Queue1", "DelaySeconds", cfn.NewString("9")))
		_, err := c.DetectDrift(t.Context(), "shop")
		must(t, err)
		must(t, box.Default().Edit("shop", "Queue1", "DelaySeconds", cfn.NewString(delay)))
		must(t, box.Default().FailDetection("shop", "Failed to detect drift on resources [Queue1]", "Queue1"))
		if drifts, err := c.DetectDrift(t.Context(), "shop"); err != nil || len(drifts) != want {
			t.Errorf("with a delay of %s: got %v, %v", delay, drifts, err)
		}
	}
}

func TestABusyResourceIsReadAgain(t *testing.T) {
	c, box := withQueues(t, 1)
	refused := 0
	box.Intercept(func(sandbox.Call) sandbox.Fault {
		if refused++; refused <= 2 {
			return sandbox.Busy
		}
		return sandbox.NoFault
	})
	queue, _ := box.Default().Resource("shop", "Queue0")
	_, err := c.ReadResource(t.Context(), queue.Type, queue.Identifier)
	must(t, err)
}

func TestOnlyStandardParametersCountF55(t *testing.T) {
	c, _ := withQueues(t, 1)
	before, err := c.ParameterCount(t.Context())
	must(t, err)
	for i, tier := range []types.ParameterTier{types.ParameterTierStandard, types.ParameterTierAdvanced} {
		_, err := c.ssm.PutParameter(t.Context(), &ssm.PutParameterInput{Name: new(fmt.Sprint("/p", i)), Value: new("v"), Tier: tier})
		must(t, err)
	}
	after, err := c.ParameterCount(t.Context())
	must(t, err)
	equal(t, after, before+1)
}

func TestAChangeSetBeingDeletedIsNoEmptyPreview(t *testing.T) {
	_, err := serve(t,
		result("CreateChangeSet", "<Id>id</Id>"),
		result("DescribeChangeSet", "<Status>DELETE_PENDING</Status>"),
	).client().CreateChangeSet(t.Context(), stack.ChangeSetRequest{Stack: "shop", Name: "preview", Template: "{}"})
	if err == nil || errors.Is(err, stack.ErrRejected) {
		t.Errorf("got %v, want a failure that is no refusal of the template", err)
	}
}
