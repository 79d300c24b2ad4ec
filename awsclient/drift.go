package awsclient

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

const (
	// driftQueueTimeout is how long to wait for a detection that is already running on the stack.
	driftQueueTimeout = 15 * time.Minute
	driftAttempts     = 3
	// mostDriftIDs is how many resources one detection can be limited to.
	mostDriftIDs = 200
)

// failedResources finds the list in "Failed to detect drift on resources [A, B]".
var failedResources = regexp.MustCompile(`\[([A-Za-z0-9]+(?:, ?[A-Za-z0-9]+)*)\]`)

// DetectDrift runs drift detection, and gives the resources that are not IN_SYNC. What a detection leaves unchecked
// is tried again (F51, F93), and is then stack.DriftUnknown. If AWS does not name those resources, that entry has no logical id.
// With logical ids, it checks only those.
func (c *Client) DetectDrift(ctx context.Context, stackName string, only ...string) ([]stack.Drift, error) {
	if len(only) > mostDriftIDs {
		first, err := c.DetectDrift(ctx, stackName, only[:mostDriftIDs]...)
		if err != nil {
			return nil, err
		}
		rest, err := c.DetectDrift(ctx, stackName, only[mostDriftIDs:]...)
		return append(first, rest...), err
	}
	var checked []stack.Drift
	for attempt := 1; ; attempt++ {
		drifts, err := c.detectOnce(ctx, stackName, only)
		if err != nil {
			return nil, err
		}
		var unchecked []string
		for _, drift := range drifts {
			if drift.Status == stack.DriftUnknown {
				unchecked = append(unchecked, drift.LogicalID)
			}
		}
		if len(unchecked) == 0 || attempt == driftAttempts {
			return append(checked, drifts...), nil
		}
		if !slices.Contains(unchecked, "") && len(unchecked) <= mostDriftIDs {
			only = unchecked
			// An unchecked resource can be listed with an older detection's result too, which the next attempt replaces.
			isUnchecked := func(d stack.Drift) bool { return slices.Contains(unchecked, d.LogicalID) }
			checked = append(checked, slices.DeleteFunc(drifts, isUnchecked)...)
		}
		// The usual cause is a service's rate limit, so wait as after several failures.
		if err := c.backOff(ctx, 4+attempt); err != nil {
			return nil, explain("detect drift on stack "+stackName, err)
		}
	}
}

// detectOnce runs one detection, of the given resources or else of all.
func (c *Client) detectOnce(ctx context.Context, stackName string, only []string) ([]stack.Drift, error) {
	r := request{action: "detect drift on stack " + stackName}
	detection, err := c.runDetection(ctx, r, &cloudformation.DetectStackDriftInput{StackName: &stackName, LogicalResourceIds: only})
	if err != nil {
		return nil, err
	}
	failed := detection.DetectionStatus != types.StackDriftDetectionStatusDetectionComplete
	in := cloudformation.DescribeStackResourceDriftsInput{StackName: &stackName}
	if !failed {
		// Even a stack that is called in sync may have resources that were not checked.
		in.StackResourceDriftStatusFilters = []types.StackResourceDriftStatus{"MODIFIED", "DELETED", stack.DriftUnknown}
	}
	reason := aws.ToString(detection.DetectionStatusReason)
	var drifts []stack.Drift
	err = pages(r.action, func(token *string) (*string, error) {
		in.NextToken = token
		out, err := call(ctx, c, r, c.cfn.DescribeStackResourceDrifts, &in)
		if err != nil {
			return nil, err
		}
		for _, d := range out.StackResourceDrifts {
			// The list holds each resource's latest result, which after a failure can be an old one.
			old := failed && d.Timestamp != nil && d.Timestamp.Before(aws.ToTime(detection.Timestamp))
			if old && d.StackResourceDriftStatus == types.StackResourceDriftStatusInSync {
				d.StackResourceDriftStatus, d.DriftStatusReason = stack.DriftUnknown, &reason
			}
			asked := only == nil || slices.Contains(only, aws.ToString(d.LogicalResourceId))
			if asked && d.StackResourceDriftStatus != types.StackResourceDriftStatusInSync {
				drifts = append(drifts, toDrift(d))
			}
		}
		return out.NextToken, nil
	})
	if failed {
		drifts = withUnchecked(drifts, reason, only)
	}
	return drifts, err
}

// withUnchecked adds what a failed detection left out: what its reason names, or else all that it was asked for.
func withUnchecked(drifts []stack.Drift, reason string, asked []string) []stack.Drift {
	ids := asked
	if named := failedResources.FindStringSubmatch(reason); named != nil {
		ids = strings.Fields(strings.ReplaceAll(named[1], ",", " "))
	} else if asked == nil {
		ids = []string{""}
	}
	for _, id := range ids {
		if !slices.ContainsFunc(drifts, func(d stack.Drift) bool { return d.LogicalID == id && d.Status == stack.DriftUnknown }) {
			drifts = append(drifts, stack.Drift{LogicalID: id, Status: stack.DriftUnknown, Reason: reason})
		}
	}
	return drifts
}

func (c *Client) runDetection(ctx context.Context, r request, in *cloudformation.DetectStackDriftInput,
) (status *cloudformation.DescribeStackDriftDetectionStatusOutput, err error) {
	var id *string
	err = c.poll(ctx, r.action, job{}, func(waited time.Duration) (bool, error) {
		out, err := call(ctx, c, r, c.cfn.DetectStackDrift, in)
		// The call takes no token, so the detection in the way may be our own, after a lost reply.
		if says(err, "already in progress") && waited < driftQueueTimeout {
			return false, nil
		}
		if err == nil {
			id = out.StackDriftDetectionId
		}
		return true, err
	})
	if err != nil {
		return nil, err
	}
	r.poll = true
	var detection job
	if in.LogicalResourceIds == nil {
		detection = job{kind: &c.options.Pace.detections, size: c.history.of(*in.StackName).size}
	}
	err = c.poll(ctx, r.action, detection, func(time.Duration) (done bool, err error) {
		status, err = call(ctx, c, r, c.cfn.DescribeStackDriftDetectionStatus,
			&cloudformation.DescribeStackDriftDetectionStatusInput{StackDriftDetectionId: id})
		return err == nil && status.DetectionStatus != types.StackDriftDetectionStatusDetectionInProgress, err
	})
	return status, err
}

func toDrift(d types.StackResourceDrift) stack.Drift {
	drift := stack.Drift{
		LogicalID: aws.ToString(d.LogicalResourceId),
		Type:      aws.ToString(d.ResourceType),
		Status:    string(d.StackResourceDriftStatus),
		Reason:    aws.ToString(d.DriftStatusReason),
	}
	for _, p := range d.PropertyDifferences {
		drift.Differences = append(drift.Differences, stack.Difference{
			Path:     aws.ToString(p.PropertyPath),
			Kind:     string(p.DifferenceType),
			Expected: aws.ToString(p.ExpectedValue),
			Actual:   aws.ToString(p.ActualValue),
		})
	}
	return drift
}
