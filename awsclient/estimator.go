package awsclient

import "time"

const (
	// A sample starts at a throttled call, and ends after this many calls or this many throttles.
	sampleCalls     = 24
	sampleThrottles = 8
	// headroom is the share of the measured rate that is used.
	headroom = 0.97
	// probe is the rise in rate per success, times the square of the successes in a row:
	// slow near the limit, quick far below it.
	probe        = 1e-7
	steepestRise = 0.02
	// A throttle after steadyStreak successes in a row means that the rate is only just too high: stepBack is enough.
	steadyStreak = 20
	stepBack     = 0.92
	// cleanStreak successes in a row show that slowing down has worked.
	cleanStreak = 100
	// The first cuts follow a burst, which proves nothing about a steady rate.
	settlingCuts = 2
	// tolerantSamples is how long throttling that slowing down did not cure is put up with, before trying again.
	tolerantSamples = 40
)

// estimator finds the rate that AWS allows, which AWS does not publish (F58).
//
// A throttled call shows that the account's token bucket is empty, so the successes that follow come at
// the rate of its refill. That becomes the limit, which then creeps up until the next throttle.
// Throttling that persists at half the rate that was seen to succeed is not ours to cure: the limit is
// lifted and retries absorb it. Otherwise the rate would fall for ever.
type estimator struct {
	// rate is in calls per second. Zero means no limit.
	rate float64
	// generation changes with each cut, so that calls sent at an older rate are not held against the new one.
	generation int
	streak     int
	// cuts and proven, the best rate of successes, count from when slowing down last worked.
	cuts     int
	proven   float64
	tolerant int

	sampleStart         time.Duration
	throttles, accepted int
}

// spacing is the time between two calls.
func (e *estimator) spacing(widest time.Duration) time.Duration {
	if e.rate == 0 {
		return 0
	}
	e.rate = max(e.rate, 1/widest.Seconds())
	return time.Duration(float64(time.Second) / e.rate)
}

func (e *estimator) record(t turn, throttled bool, now time.Duration) {
	switch {
	case t.generation != e.generation:
		return
	case throttled && e.streak >= steadyStreak:
		e.streak = 0
		e.slowTo(stepBack * e.rate)
	case throttled:
		if e.throttles == 0 {
			e.sampleStart = now
		}
		e.throttles++
		e.streak = 0
	case e.throttles > 0:
		e.accepted++
	case t.delayed && e.rate > 0:
		e.streak++
		e.rate *= 1 + min(probe*float64(e.streak*e.streak), steepestRise)
		if e.streak >= cleanStreak {
			e.proven, e.cuts = 0, 0
		}
	}
	if e.throttles >= sampleThrottles || e.throttles+e.accepted >= sampleCalls {
		e.adjust(max(now-e.sampleStart, time.Millisecond))
		e.throttles, e.accepted = 0, 0
	}
}

func (e *estimator) adjust(elapsed time.Duration) {
	accepted := float64(max(e.accepted, 1))
	measured := accepted / elapsed.Seconds()
	if e.rate > 0 {
		// Uneven latency blurs a short sample's clock, but not its share of successes.
		// The clock matters only where calls came slower than the limit allows.
		measured = min(2*measured, e.rate*accepted/float64(e.accepted+e.throttles-1))
	}
	if overloaded := e.throttles > 4*e.accepted; overloaded {
		e.proven, e.cuts, e.tolerant = 0, 0, 0
		e.rate = headroom * measured
		e.generation++
	} else if e.tolerant > 0 {
		e.tolerant--
	} else {
		e.slowTo(headroom * measured)
	}
}

// slowTo lowers the limit to a rate that calls have succeeded at, unless lowering it has proved useless.
func (e *estimator) slowTo(rate float64) {
	e.generation++
	switch e.cuts++; {
	case e.cuts <= settlingCuts:
		e.rate = rate
	case e.rate < e.proven/2:
		e.rate, e.proven, e.cuts, e.tolerant = 0, 0, 0, tolerantSamples
	default:
		e.rate, e.proven = rate, max(e.proven, rate)
	}
}
