package awsclient

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"splitter/internal/stack"
)

// Through gives a client that makes each call in the role that is meant for it. As with the CDK CLI,
// c's own credentials stand in for a role of their account that they cannot assume. skipped names those.
func (c *Client) Through(ctx context.Context, roles stack.Roles) (through *Client, skipped []string, err error) {
	if roles == (stack.Roles{}) {
		return c, nil, nil
	}
	caller, err := c.Caller(ctx)
	if err != nil {
		return nil, nil, err
	}
	isForeign := func(role stack.Role) bool {
		parsed, err := arn.Parse(role.ARN)
		return err == nil && parsed.AccountID != caller.Account
	}
	wanted := []stack.Role{roles.Deploy, roles.Read, roles.Upload}
	clients, failures := make([]*Client, len(wanted)), make([]error, len(wanted))
	var group sync.WaitGroup
	for i, role := range wanted {
		o := c.options
		o.RoleARN, o.externalID = role.ARN, role.ExternalID
		group.Go(func() { clients[i], failures[i] = c.derive(ctx, o) })
	}
	group.Wait()
	for i, role := range wanted {
		if failures[i] != nil && !isForeign(role) && ctx.Err() == nil {
			clients[i], failures[i], skipped = fromConfig(c.config, c.options), nil, append(skipped, role.ARN)
		}
	}
	if err := errors.Join(failures...); err != nil {
		return nil, nil, err
	}
	deployer, reader, uploader := clients[0], clients[1], clients[2]

	// What none of the roles allows, such as a lock in our own bucket, is done with the caller's own credentials.
	through = fromConfig(c.config, c.options)
	if isForeign(roles.Deploy) {
		through = fromConfig(deployer.config, c.options)
	}
	through.home, through.expires = c.Home(), c.expires
	through.cfn, through.ssm, through.control = deployer.cfn, reader.ssm, reader.control
	if roles.Bucket != "" {
		uploader.options.Bucket, uploader.options.Prefix = roles.Bucket, "splitter/"
		through.uploader = uploader
	}
	return through, skipped, nil
}

// Environ is our own environment, changed so that another program's SDK gets this client's credentials and region.
func (c *Client) Environ(ctx context.Context) ([]string, error) {
	env := append(os.Environ(), "AWS_REGION="+c.options.Region, "AWS_DEFAULT_REGION="+c.options.Region)
	if c.options.RoleARN == "" && c.options.Profile == "" {
		return env, nil
	}
	identity := []string{
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
		// An SDK would take these to describe the new keys. Python's even prefers this token to AWS_SESSION_TOKEN.
		"AWS_SECURITY_TOKEN", "AWS_CREDENTIAL_EXPIRATION",
	}
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(identity, name)
	})
	if c.options.RoleARN == "" {
		return append(env, "AWS_PROFILE="+c.options.Profile), nil
	}
	keys, err := c.config.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, explain("assume the role "+c.options.RoleARN, err)
	}
	return append(env,
		"AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey, "AWS_SESSION_TOKEN="+keys.SessionToken), nil
}
