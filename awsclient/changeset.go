package awsclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

// CreateChangeSet creates a change set, waits until AWS has worked it out, and gives both of its views (F13).
// One that FAILED is a result. A refusal of the request itself is stack.ErrRejected.
func (c *Client) CreateChangeSet(ctx context.Context, req stack.ChangeSetRequest) (*stack.ChangeSet, error) {
	id, err := c.submitChangeSet(ctx, req)
	if err != nil {
		return nil, err
	}
	view := cloudformation.DescribeChangeSetInput{ChangeSetName: &id, StackName: &req.Stack}
	r := request{action: fmt.Sprintf("read change set %s of stack %s", req.Name, req.Stack)}
	first, err := c.awaitChangeSet(ctx, r, view, job{kind: &c.options.Pace.changeSets, size: len(req.Template)})
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(string(first.Status), "DELETE_") {
		// It lists no changes, which must not be taken to mean that there are none.
		return nil, fmt.Errorf("%s: someone deleted it before it could be read (%s)", r.action, first.Status)
	}
	cs := &stack.ChangeSet{
		ID:              cmp.Or(aws.ToString(first.ChangeSetId), id),
		Name:            req.Name,
		Type:            req.Type,
		StackID:         cmp.Or(aws.ToString(first.StackId), req.Stack),
		Status:          string(first.Status),
		ExecutionStatus: string(first.ExecutionStatus),
		Reason:          aws.ToString(first.StatusReason),
		Created:         aws.ToTime(first.CreationTime),
		Parameters:      toParameters(first.Parameters),
	}
	c.history.noteSize(cs.StackID, req.Template)
	if cs.Changes, err = c.changes(ctx, r, view, first); err != nil {
		return nil, err
	}
	modifies := slices.ContainsFunc(cs.Changes, func(change stack.Change) bool { return change.Action == "Modify" })
	switch {
	case cs.Failed():
		cs.Reason += c.validationDetails(ctx, cs)
	case modifies && req.Type != stack.Create && req.Type != stack.Import:
		view.IncludePropertyValues = new(true)
		if cs.Valued, err = c.changes(ctx, r, view, nil); err != nil {
			return nil, err
		}
	}
	return cs, nil
}

// submitChangeSet gives the id of the new change set.
func (c *Client) submitChangeSet(ctx context.Context, req stack.ChangeSetRequest) (string, error) {
	r := request{action: fmt.Sprintf("create change set %s of stack %s", req.Name, req.Stack)}
	in := changeSetInput(req)
	if len(req.Template) <= stack.MaxInlineTemplate {
		in.TemplateBody = &req.Template
	} else {
		address, err := cmp.Or(c.uploader, c).uploadTemplate(ctx, req.Template)
		if err != nil {
			return "", fmt.Errorf("upload the template of stack %s: %w", req.Stack, err)
		}
		in.TemplateURL = &address
	}
	out, err := call(ctx, c, r, c.cfn.CreateChangeSet, in)
	if hasCode(err, "TokenAlreadyExistsException") {
		// An earlier change set of this name used the token. The name alone still rules out a duplicate.
		in.ClientToken = new(rand.Text())
		out, err = call(ctx, c, r, c.cfn.CreateChangeSet, in)
	}
	if err != nil {
		return "", err
	}
	return cmp.Or(aws.ToString(out.Id), req.Name), nil
}

// awaitChangeSet gives the first page of a change set once AWS has worked it out.
func (c *Client) awaitChangeSet(ctx context.Context, r request, view cloudformation.DescribeChangeSetInput, j job,
) (out *cloudformation.DescribeChangeSetOutput, err error) {
	r.poll = true
	err = c.poll(ctx, r.action, j, func(time.Duration) (bool, error) {
		if out, err = call(ctx, c, r, c.cfn.DescribeChangeSet, &view); err != nil {
			return false, err
		}
		return out.Status != types.ChangeSetStatusCreatePending && out.Status != types.ChangeSetStatusCreateInProgress, nil
	})
	return out, err
}

// changes reads every page of one view. The first is not fetched again if the caller has it.
func (c *Client) changes(ctx context.Context, r request, view cloudformation.DescribeChangeSetInput,
	first *cloudformation.DescribeChangeSetOutput,
) ([]stack.Change, error) {
	var changes []stack.Change
	err := pages(r.action, func(token *string) (_ *string, err error) {
		page := first
		if token != nil || page == nil {
			view.NextToken = token
			if page, err = call(ctx, c, r, c.cfn.DescribeChangeSet, &view); err != nil {
				return nil, err
			}
		}
		for _, entry := range page.Changes {
			change := toChange(entry)
			if entry.ResourceChange != nil && aws.ToString(entry.ResourceChange.ChangeSetId) != "" {
				change.Nested, change.NestedKnown, err = c.nestedChanges(ctx, *entry.ResourceChange.ChangeSetId, view.IncludePropertyValues)
				if err != nil {
					return nil, err
				}
			}
			changes = append(changes, change)
		}
		return page.NextToken, nil
	})
	return changes, err
}

// validationDetails is what pre-deployment validation objected to (F48), which the change set's own reason
// only points at. It is empty when there is nothing to add or no way to read it.
func (c *Client) validationDetails(ctx context.Context, cs *stack.ChangeSet) string {
	if !strings.Contains(strings.ToLower(cs.Reason), "validation") {
		return ""
	}
	r := request{action: "read the validation of change set " + cs.Name, once: true}
	var details strings.Builder
	_ = pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.cfn.DescribeEvents,
			&cloudformation.DescribeEventsInput{ChangeSetName: &cs.ID, StackName: &cs.StackID, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, e := range out.OperationEvents {
			if reason := aws.ToString(e.ValidationStatusReason); reason != "" {
				fmt.Fprintf(&details, " [%s: %s]", cmp.Or(aws.ToString(e.LogicalResourceId), "template"), reason)
			}
		}
		return out.NextToken, nil
	})
	return details.String()
}

// DeleteChangeSet deletes a change set by its id. One that is gone already is fine.
func (c *Client) DeleteChangeSet(ctx context.Context, id string) error {
	r := request{action: "delete change set " + id}
	in := &cloudformation.DeleteChangeSetInput{ChangeSetName: &id}
	_, err := call(ctx, c, r, c.cfn.DeleteChangeSet, in)
	if hasCode(err, "InvalidChangeSetStatus") {
		// A change set cannot be deleted while AWS is still working it out.
		if _, err = c.awaitChangeSet(ctx, r, cloudformation.DescribeChangeSetInput{ChangeSetName: &id}, job{}); err == nil {
			_, err = call(ctx, c, r, c.cfn.DeleteChangeSet, in)
		}
	}
	if errors.Is(err, stack.ErrNotFound) {
		return nil
	}
	return err
}

// ChangeSets lists a stack's change sets, without their changes and parameters. An endpoint that cannot list them gives none.
func (c *Client) ChangeSets(ctx context.Context, stackName string) ([]stack.ChangeSet, error) {
	r := request{action: "list the change sets of stack " + stackName}
	var sets []stack.ChangeSet
	err := pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.cfn.ListChangeSets, &cloudformation.ListChangeSetsInput{StackName: &stackName, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, s := range out.Summaries {
			sets = append(sets, stack.ChangeSet{
				ID:              aws.ToString(s.ChangeSetId),
				Name:            aws.ToString(s.ChangeSetName),
				StackID:         cmp.Or(aws.ToString(s.StackId), stackName),
				Status:          string(s.Status),
				ExecutionStatus: string(s.ExecutionStatus),
				Reason:          aws.ToString(s.StatusReason),
			})
		}
		return out.NextToken, nil
	})
	if errors.Is(err, stack.ErrUnsupported) {
		return nil, nil
	}
	return sets, err
}
