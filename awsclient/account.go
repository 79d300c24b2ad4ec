package awsclient

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"splitter/internal/stack"
)

// Caller says who the credentials belong to. AWS is asked once.
func (c *Client) Caller(ctx context.Context) (stack.Caller, error) {
	return c.caller.get(ctx, "", func() (stack.Caller, error) {
		r := request{service: stsService, action: "identify the AWS account"}
		out, err := call(ctx, c, r, c.sts.GetCallerIdentity, &sts.GetCallerIdentityInput{})
		if err != nil {
			return stack.Caller{}, err
		}
		caller := stack.Caller{
			Account:   aws.ToString(out.Account),
			ARN:       aws.ToString(out.Arn),
			Partition: "aws",
			Region:    c.options.Region,
			Expires:   c.expires,
		}
		if caller.Account == "" {
			return stack.Caller{}, errors.New(r.action + ": the reply names no account")
		}
		if parsed, err := arn.Parse(caller.ARN); err == nil {
			caller.Partition = parsed.Partition
		}
		return caller, nil
	})
}

// Limits gives the account's CloudFormation quotas in the region.
func (c *Client) Limits(ctx context.Context) (stack.Limits, error) {
	r := request{action: "read the account's CloudFormation quotas"}
	var limits stack.Limits
	err := pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.cfn.DescribeAccountLimits, &cloudformation.DescribeAccountLimitsInput{NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, limit := range out.AccountLimits {
			switch value := int(aws.ToInt32(limit.Value)); aws.ToString(limit.Name) {
			case "StackLimit":
				limits.Stacks = value
			case "ConcurrentResourcesLimit":
				limits.ConcurrentResources = value
			}
		}
		return out.NextToken, nil
	})
	return limits, err
}
