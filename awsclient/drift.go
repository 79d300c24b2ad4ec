package awsclient

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

// driftQueueTimeout is how long to wait for a detection that is already running on the stack.
const driftQueueTimeout = 15 * time.Minute

// DetectDrift runs drift detection, and gives the resources that are not IN_SYNC.
// A detection that fails for some resources still gives the results of the others (F51). What it failed
// to check is stack.DriftUnknown, and since AWS may list none of that, so is a last entry with no logical id.
func (c *Client) DetectDrift(ctx context.Context, stackName string) ([]stack.Drift, error) {
	r := request{action: "detect drift on stack " + stackName}
	detection, err := c.runDetection(ctx, r, stackName)
	if err != nil {
		return nil, err
	}
	failed := detection.DetectionStatus != types.StackDriftDetectionStatusDetectionComplete
	if !failed && detection.StackDriftStatus == types.StackDriftStatusInSync {
		return nil, nil
	}
	reason := aws.ToString(detection.DetectionStatusReason)
	var drifts []stack.Drift
	err = pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.cfn.DescribeStackResourceDrifts,
			&cloudformation.DescribeStackResourceDriftsInput{StackName: &stackName, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, d := range out.StackResourceDrifts {
			// The list holds each resource's latest result, which after a failure can be an old one.
			stale := failed && d.Timestamp != nil && d.Timestamp.Before(aws.ToTime(detection.Timestamp))
			if stale && d.StackResourceDriftStatus == types.StackResourceDriftStatusInSync {
				d.StackResourceDriftStatus, d.DriftStatusReason = stack.DriftUnknown, &reason
			}
			if d.StackResourceDriftStatus != types.StackResourceDriftStatusInSync {
				drifts = append(drifts, toDrift(d))
			}
		}
		return out.NextToken, nil
	})
	if failed {
		drifts = append(drifts, stack.Drift{Status: stack.DriftUnknown, Reason: reason})
	}
	return drifts, err
}

func (c *Client) runDetection(ctx context.Context, r request, stackName string,
) (status *cloudformation.DescribeStackDriftDetectionStatusOutput, err error) {
	var id *string
	err = c.poll(ctx, r.action, func(waited time.Duration) (bool, error) {
		out, err := call(ctx, c, r, c.cfn.DetectStackDrift, &cloudformation.DetectStackDriftInput{StackName: &stackName})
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
	err = c.pollLike(ctx, r.action, &c.options.Pace.detections, func(time.Duration) (done bool, err error) {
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
