package awsclient

import (
	"context"
	"sync"
	"time"
)

const longestPollInterval = 4 * time.Second

// experience is how long the quickest job of one kind has been seen to run. Where none ends within
// half a minute, asking ten times in the first second only uses up the account's rate.
type experience struct {
	mu       sync.Mutex
	quickest time.Duration
}

func (e *experience) learn(ran time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.quickest == 0 || ran < e.quickest {
		e.quickest = max(ran, 1)
	}
}

// firstInterval is bounded, because the next job may be far quicker than any so far.
func (e *experience) firstInterval() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return min(e.quickest/10, longestPollInterval/2)
}

// poll calls check until it is done or fails.
func (c *Client) poll(ctx context.Context, action string, check func(waited time.Duration) (done bool, err error)) error {
	return c.pollLike(ctx, action, &experience{}, check)
}

// pollLike is poll for a job of a kind that may have been waited for before.
func (c *Client) pollLike(ctx context.Context, action string, kind *experience, check func(waited time.Duration) (done bool, err error)) error {
	start := time.Now()
	var running time.Time // when it was last seen running
	for {
		asked := time.Now()
		if done, err := check(asked.Sub(start)); done || err != nil {
			if err == nil && !running.IsZero() {
				kind.learn(running.Sub(start))
			}
			return err
		}
		running = asked
		interval := pollInterval(max(c.options.Poll, kind.firstInterval()), time.Since(start), c.options.Pace.limits[cfnService].crowded())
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
