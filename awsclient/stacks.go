package awsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

// Describe describes a stack by name or id. A deleted stack is found only by its id.
// The description is no older than any that this client has given, or than an operation that it has started.
func (c *Client) Describe(ctx context.Context, name string) (*stack.Description, error) {
	return c.describe(ctx, name, false)
}

func (c *Client) describe(ctx context.Context, name string, poll bool) (*stack.Description, error) {
	r := request{action: "describe stack " + name, poll: poll}
	return c.describeCurrent(ctx, r.action, func() (types.Stack, error) { return c.describeOnce(ctx, r, name) })
}

func (c *Client) describeOnce(ctx context.Context, r request, name string) (types.Stack, error) {
	if name == "" {
		// Without a name, the API describes every stack.
		return types.Stack{}, fmt.Errorf("describe a stack without a name: %w", stack.ErrNotFound)
	}
	out, err := call(ctx, c, r, c.cfn.DescribeStacks, &cloudformation.DescribeStacksInput{StackName: &name})
	if err != nil {
		return types.Stack{}, err
	}
	if len(out.Stacks) == 0 {
		return types.Stack{}, fmt.Errorf("%s: %w", r.action, stack.ErrNotFound)
	}
	return out.Stacks[0], nil
}

// StackName gives the name of the stack that a name, an alias or an id stands for.
func (c *Client) StackName(ctx context.Context, name string) (string, error) {
	described, err := c.describeOnce(ctx, request{action: "describe stack " + name}, name)
	if err != nil {
		return "", err
	}
	// A name cannot be stale, so one call is enough. The reply is kept, so that the first Describe has one to compare with.
	c.history.update(aws.ToString(described.StackId), func(known *knownStack) {
		known.newest = cmp.Or(known.newest, new(toReply(described)))
	})
	return aws.ToString(described.StackName), nil
}

// ListStacks lists the stacks that are not deleted, with their names, ids, statuses and parents.
func (c *Client) ListStacks(ctx context.Context) ([]stack.Description, error) {
	r := request{action: "list stacks"}
	var stacks []stack.Description
	err := pages(r.action, func(token *string) (*string, error) {
		page, next, err := c.listStacks(ctx, r, token)
		stacks = append(stacks, page...)
		return next, err
	})
	return stacks, err
}

// ListSomeStacks gives what one call lists of ListStacks' stacks, and says whether that is all of them.
func (c *Client) ListSomeStacks(ctx context.Context) (stacks []stack.Description, all bool, err error) {
	stacks, next, err := c.listStacks(ctx, request{action: "list stacks", once: true}, nil)
	return stacks, err == nil && aws.ToString(next) == "", err
}

func (c *Client) listStacks(ctx context.Context, r request, token *string) (stacks []stack.Description, next *string, err error) {
	// Deleted stacks are listed for 90 days, and can outnumber the others by far.
	live := slices.DeleteFunc(types.StackStatus("").Values(), func(s types.StackStatus) bool {
		return s == types.StackStatusDeleteComplete
	})
	out, err := call(ctx, c, r, c.cfn.ListStacks, &cloudformation.ListStacksInput{NextToken: token, StackStatusFilter: live})
	if err != nil {
		return nil, nil, err
	}
	for _, s := range out.StackSummaries {
		if s.StackStatus != types.StackStatusDeleteComplete {
			stacks = append(stacks, stack.Description{
				Name:     aws.ToString(s.StackName),
				ID:       aws.ToString(s.StackId),
				Status:   stack.Status(s.StackStatus),
				ParentID: aws.ToString(s.ParentId),
				Updated:  aws.ToTime(cmp.Or(s.LastUpdatedTime, s.CreationTime)),
			})
		}
	}
	return stacks, out.NextToken, nil
}

// Template gives a stack's deployed template. AWS turns its non-ASCII characters into "?" (F41).
func (c *Client) Template(ctx context.Context, name string, stage stack.Stage) (string, error) {
	out, err := call(ctx, c, request{action: "read the template of stack " + name}, c.cfn.GetTemplate,
		&cloudformation.GetTemplateInput{StackName: &name, TemplateStage: types.TemplateStage(stage)})
	if err != nil {
		return "", err
	}
	text := aws.ToString(out.TemplateBody)
	if stage == stack.Original {
		c.history.noteSize(name, text)
	}
	return text, nil
}

// Resources lists all the members of a stack.
func (c *Client) Resources(ctx context.Context, name string) ([]stack.Resource, error) {
	r := request{action: "list the resources of stack " + name}
	var resources []stack.Resource
	err := pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.cfn.ListStackResources,
			&cloudformation.ListStackResourcesInput{StackName: &name, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, s := range out.StackResourceSummaries {
			resources = append(resources, stack.Resource{
				LogicalID:  aws.ToString(s.LogicalResourceId),
				Type:       aws.ToString(s.ResourceType),
				PhysicalID: aws.ToString(s.PhysicalResourceId),
				Status:     string(s.ResourceStatus),
			})
		}
		return out.NextToken, nil
	})
	return resources, err
}

// StackPolicy gives a stack's policy, which is empty if it has none.
func (c *Client) StackPolicy(ctx context.Context, name string) (string, error) {
	out, err := call(ctx, c, request{action: "read the policy of stack " + name}, c.cfn.GetStackPolicy,
		&cloudformation.GetStackPolicyInput{StackName: &name})
	if errors.Is(err, stack.ErrUnsupported) {
		// An endpoint that knows no policies enforces none.
		return "", nil
	} else if err != nil {
		return "", err
	}
	return aws.ToString(out.StackPolicyBody), nil
}

// SetStackPolicy replaces a stack's policy.
func (c *Client) SetStackPolicy(ctx context.Context, name, policy string) error {
	_, err := call(ctx, c, request{action: "set the policy of stack " + name}, c.policies.SetStackPolicy,
		&cloudformation.SetStackPolicyInput{StackName: &name, StackPolicyBody: &policy})
	return err
}

// SetTerminationProtection turns a stack's termination protection on or off.
func (c *Client) SetTerminationProtection(ctx context.Context, name string, on bool) error {
	_, err := call(ctx, c, request{action: "set the termination protection of stack " + name}, c.cfn.UpdateTerminationProtection,
		&cloudformation.UpdateTerminationProtectionInput{StackName: &name, EnableTerminationProtection: &on})
	return err
}

// DeleteStack returns once AWS has accepted the deletion. Pass the id: a name can come to mean another stack.
func (c *Client) DeleteStack(ctx context.Context, id string) error {
	_, err := call(ctx, c, request{action: "delete stack " + id}, c.cfn.DeleteStack,
		&cloudformation.DeleteStackInput{StackName: &id})
	if err == nil {
		c.history.expect(id, &started{accepted: true})
	}
	return err
}

// Importers names the stacks that import an export.
func (c *Client) Importers(ctx context.Context, exportName string) ([]string, error) {
	r := request{action: "list the importers of export " + exportName}
	var importers []string
	err := pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.cfn.ListImports, &cloudformation.ListImportsInput{ExportName: &exportName, NextToken: token})
		if says(err, "is not imported by any stack") { // F14
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		importers = append(importers, out.Imports...)
		return out.NextToken, nil
	})
	return importers, err
}
