package awsclient

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const (
	// With the default poll interval, these ride out about three minutes of throttling and a minute of outage.
	throttledAttempts = 30
	transientAttempts = 14
	firstContactTries = 4
	// longestBackoff is counted in poll intervals.
	longestBackoff = 100
	attemptTimeout = time.Minute
)

// request says how one call is to be made.
type request struct {
	service service
	// action names the call in errors: "describe stack shop".
	action string
	// poll calls give way to all others when the rate is limited.
	poll bool
	// once calls are not repeated after a failure that AWS may have acted on.
	once bool
	// extraTime is for an attempt that has much to send.
	extraTime time.Duration
}

// call makes one SDK call, with retries.
func call[In, Out, Opt any](ctx context.Context, c *Client, r request,
	operation func(context.Context, In, ...Opt) (Out, error), in In,
) (Out, error) {
	var out Out
	err := c.retry(ctx, r, func(ctx context.Context) (err error) {
		out, err = operation(ctx, in)
		return err
	})
	return out, err
}

// retry runs attempt at the service's pace until it works, is refused, or has failed too often.
func (c *Client) retry(ctx context.Context, r request, attempt func(context.Context) error) error {
	limit := c.options.Pace.limits[r.service]
	limit.begin()
	defer limit.end()
	for throttles, faults := 0, 0; ; {
		turn, err := limit.wait(ctx, r.poll, longestBackoff*c.options.Poll)
		if err != nil {
			return explain(r.action, err)
		}
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout+r.extraTime)
		err = attempt(bounded)
		cancel()
		if err == nil || httpStatus(err) != 0 {
			c.reached.Store(true)
			limit.record(turn, throttled(err))
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return explain(r.action, ctx.Err())
		case throttled(err):
			throttles++
		case transient(err) && !r.once:
			faults++
		default:
			return explain(r.action, err)
		}
		neverAnswered := faults >= firstContactTries && !c.reached.Load()
		if throttles >= throttledAttempts || faults >= transientAttempts || neverAnswered {
			return fmt.Errorf("%w (tried %d times)", explain(r.action, err), throttles+faults)
		}
		if err := c.backOff(ctx, throttles+faults); err != nil {
			return explain(r.action, err)
		}
	}
}

// backOff sleeps for a random time that doubles with each failure.
func (c *Client) backOff(ctx context.Context, failures int) error {
	longest := c.options.Poll * time.Duration(min(1<<min(failures-1, 10), longestBackoff))
	return sleep(ctx, longest/2+rand.N(longest/2+1))
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pages calls fetch with each page's token until it returns none. A page may be empty and still have a successor.
func pages(action string, fetch func(token *string) (next *string, err error)) error {
	var token *string
	for {
		next, err := fetch(token)
		if err != nil || aws.ToString(next) == "" {
			return err
		}
		if *next == aws.ToString(token) {
			return fmt.Errorf("%s: the endpoint returns the same page over and over", action)
		}
		token = next
	}
}

// optional leaves an empty string out of a request.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
