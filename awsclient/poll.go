package awsclient

import (
	"context"
	"time"
)

// These intervals are counted in Options.Poll, which is 100 ms by default.
const (
	// briskInterval is for the first seconds of a job of unknown length.
	briskInterval = 4
	// patientInterval is for a job that is not yet expected to have ended, and for one that has run for a minute.
	patientInterval = 50
	longestInterval = 200
)

// job is work that AWS is doing. The zero value is one of which nothing is known.
type job struct {
	// kind is set for a job that this client has only just asked for.
	kind *experience
	// size is the length of the stack's template.
	size int
	// isSlower is set for a job that takes longer than others of its kind, and so says nothing of them.
	isSlower bool
}

// poll calls check until it is done or fails. Unless jobs like this one have been seen to take a while, it begins at once.
func (c *Client) poll(ctx context.Context, action string, j job, check func(waited time.Duration) (done bool, err error)) error {
	var expected expectation
	if j.kind != nil {
		expected = j.kind.expect(j.size)
	}
	var waited, pause time.Duration
	if len(expected.ends) > 0 {
		pause = c.pause(0, &expected)
	}
	for start := time.Now(); ; pause = c.pause(waited, &expected) {
		// A slow reply shortens the pause, though never to nothing.
		if err := sleep(ctx, max(waited+pause-time.Since(start), pause/2)); err != nil {
			return explain(action, err)
		}
		waited = time.Since(start)
		done, err := check(waited)
		if done && err == nil && j.kind != nil && !j.isSlower {
			j.kind.learn(j.size, waited)
		}
		if done || err != nil {
			return err
		}
	}
}

// pause is the time from one look to the next. It takes a likely end off the list when it reaches it.
func (c *Client) pause(waited time.Duration, expected *expectation) time.Duration {
	unit, patient := c.options.Poll, patientInterval*c.options.Poll
	interval := max(
		min(waited+unit, briskInterval*unit),
		min(expected.slowest/20, patient/2), // a delay that is small beside what has been waited for already
		min(waited/10, patient),             // on average the end is seen 5% late
		min(waited/20, longestInterval*unit),
	)
	if c.options.Pace.limits[cfnService].crowded() {
		// While calls queue for their turn, a poll costs somebody else's time.
		interval *= 2
	}
	if len(expected.ends) == 0 {
		return interval
	}
	// A job may be far quicker than any so far, so it is looked at now and then on the way.
	interval = max(interval, patient)
	if untilEnd := expected.ends[0] - waited; untilEnd <= interval {
		expected.ends = expected.ends[1:]
		return max(untilEnd, 0)
	}
	return interval
}
