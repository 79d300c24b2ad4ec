package awsclient

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"splitter/internal/stack"
)

// nestedChanges reads a nested stack's change set, in the same view as its parent's (F102).
// It reports false if that change set cannot be had, or if AWS could not work it out.
func (c *Client) nestedChanges(ctx context.Context, id string, valued *bool) (changes []stack.Change, known bool, err error) {
	r := request{action: "read nested change set " + id}
	view := cloudformation.DescribeChangeSetInput{ChangeSetName: &id, IncludePropertyValues: valued}
	first, err := c.awaitChangeSet(ctx, r, view, job{})
	if errors.Is(err, stack.ErrNotFound) || errors.Is(err, stack.ErrUnsupported) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	child := stack.ChangeSet{Status: string(first.Status), Reason: aws.ToString(first.StatusReason)}
	if child.Status != "CREATE_COMPLETE" {
		return nil, child.Empty(), nil
	}
	changes, err = c.changes(ctx, r, view, first)
	return changes, err == nil, err
}
