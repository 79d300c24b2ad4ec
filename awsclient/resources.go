package awsclient

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"splitter/internal/stack"
)

// ReadResource gives a resource's live properties as JSON, from Cloud Control (F46).
func (c *Client) ReadResource(ctx context.Context, typeName string, id stack.Identifier) (string, error) {
	r := request{service: controlService, action: fmt.Sprintf("read %s %s", typeName, id)}
	out, err := call(ctx, c, r, c.control.GetResource, &cloudcontrol.GetResourceInput{TypeName: &typeName, Identifier: new(id.String())})
	if err != nil {
		return "", err
	}
	if out.ResourceDescription == nil {
		return "", fmt.Errorf("%s: the reply describes no resource", r.action)
	}
	return cmp.Or(aws.ToString(out.ResourceDescription.Properties), "{}"), nil
}

// SecretVersion gives the id of a secret's current version, which is empty if it has none. It never reads the value.
func (c *Client) SecretVersion(ctx context.Context, arn string) (string, error) {
	out, err := call(ctx, c, request{service: secretsService, action: "describe secret " + arn}, c.secrets.DescribeSecret,
		&secretsmanager.DescribeSecretInput{SecretId: &arn})
	if err != nil {
		return "", err
	}
	for version, stages := range out.VersionIdsToStages {
		if slices.Contains(stages, "AWSCURRENT") {
			return version, nil
		}
	}
	return "", nil
}
