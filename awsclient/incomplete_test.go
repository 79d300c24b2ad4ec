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

func TestAFailedDetectionIsNotTakenForNoDriftF51(t *testing.T) {
	c, box := withQueues(t, 2)
	detect := func() []stack.Drift {
		drifts, err := c.DetectDrift(t.Context(), "shop")
		must(t, err)
		return drifts
	}
	failed := stack.Drift{Status: stack.DriftUnknown, Reason: "Rate exceeded"}
	must(t, box.Default().FailDetection("shop", "Rate exceeded"))
	equal(t, detect(), []stack.Drift{failed})

	equal(t, detect(), nil)
	time.Sleep(2 * time.Millisecond) // timestamps are read to the millisecond
	must(t, box.Default().Edit("shop", "Queue1", "DelaySeconds", cfn.NewString("9")))
	must(t, box.Default().FailDetection("shop", "Rate exceeded", "Queue1"))
	equal(t, detect(), []stack.Drift{{LogicalID: "Queue1", Type: "AWS::SQS::Queue", Status: stack.DriftUnknown, Reason: "Rate exceeded"}, failed})
}

func TestAStackInSyncHasNoResultsWorthReading(t *testing.T) {
	c, box := withQueues(t, 2)
	_, err := c.DetectDrift(t.Context(), "shop")
	must(t, err)
	equal(t, box.Default().Calls().Served["cloudformation:DescribeStackResourceDrifts"], 0)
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
