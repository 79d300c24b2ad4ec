package awsclient

import (
	"context"
	"time"
)

const longestPollInterval = 4 * time.Second

// poll calls check until it is done or fails.
func (c *Client) poll(ctx context.Context, action string, check func(waited time.Duration) (done bool, err error)) error {
	start := time.Now()
	for {
		asked := time.Now()
		if done, err := check(asked.Sub(start)); done || err != nil {
			return err
		}
		interval := pollInterval(c.options.Poll, time.Since(start), c.options.Pace.limits[cfnService].crowded())
		if err := sleep(ctx, interval-min(time.Since(asked), interval/2)); err != nil {
			return explain(action, err)
		}
	}
}

// pollInterval is a tenth of the time waited, so that on average the end is seen 5% late.
// While calls queue for their turn, a poll costs somebody else's time, and the interval is longer.
func pollInterval(first, waited time.Duration, crowded bool) time.Duration {
	interval := max(first, min(waited/10, longestPollInterval))
	if crowded {
		return 4 * interval
	}
	return interval
}
