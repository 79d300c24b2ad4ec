package awsclient

import "time"

const (
	// A sample starts at a throttled call, and ends after this many calls or this many throttles.
	sampleCalls     = 24
	sampleThrottles = 8
	// headroom is the share of the measured rate that is used.
	headroom = 0.97
	// probe is the rise in rate per success, times the successes in a row: slow near the limit, quick far below it.
	probe        = 0.00003
	steepestRise = 0.02
	// cleanStreak successes in a row show that slowing down has worked.
	cleanStreak = 40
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
	// generation counts the cuts, so that calls sent at an older rate are not held against the new one.
	generation int
	streak     int
	// proven is the best rate of successes since slowing down last worked.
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
	case throttled:
		if e.throttles == 0 {
			e.sampleStart = now
		}
		e.throttles++
		e.streak = 0
	case e.throttles > 0:
		e.accepted++
	case t.delayed:
		e.streak++
		e.rate *= 1 + min(probe*float64(e.streak), steepestRise)
		if e.streak >= cleanStreak {
			e.proven = 0
		}
	}
	if e.throttles >= sampleThrottles || e.throttles+e.accepted >= sampleCalls {
		e.adjust(max(now-e.sampleStart, time.Millisecond))
		e.throttles, e.accepted = 0, 0
	}
}

func (e *estimator) adjust(elapsed time.Duration) {
	measured := float64(max(e.accepted, 1)) / elapsed.Seconds()
	if e.rate > 0 {
		measured = min(measured, e.rate)
	}
	switch overloaded := e.throttles > 2*e.accepted; {
	case overloaded:
		e.proven, e.tolerant = 0, 0
	case e.tolerant > 0:
		e.tolerant--
		return
	case e.rate > 0 && e.rate < e.proven/2:
		e.rate, e.proven, e.tolerant = 0, 0, tolerantSamples
		return
	default:
		e.proven = max(e.proven, measured)
	}
	e.rate = headroom * measured
	e.generation++
}
