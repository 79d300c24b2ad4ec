package awsclient

import (
	"context"
	"fmt"
)

// Pool makes the clients of a fleet. It signs in once for each profile and region, and gives all the
// clients of one account and region one pace, however they reach it. The zero value is ready to use.
type Pool struct {
	signedIn, clients memo[*Client]
	paces             memo[*Pace]
}

// Client is New, but gives the same client for the same profile, region, role and bucket.
func (p *Pool) Client(ctx context.Context, o Options) (*Client, error) {
	return p.clients.get(ctx, fmt.Sprintf("%q", []string{o.Profile, o.Region, o.RoleARN, o.Bucket}), func() (*Client, error) {
		signedIn, err := p.signedIn.get(ctx, o.Region+"/"+o.Profile, func() (*Client, error) { return signIn(ctx, o) })
		if err != nil {
			return nil, err
		}
		c, err := signedIn.derive(ctx, o)
		if err != nil {
			return nil, err
		}
		caller, err := c.Caller(ctx)
		if err != nil {
			return nil, err
		}
		c.options.Pace, err = p.paces.get(ctx, caller.Account+"/"+caller.Region, func() (*Pace, error) { return c.options.Pace, nil })
		return c, err
	})
}
