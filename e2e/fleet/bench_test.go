package fleet_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

// limited counts the calls that the sandbox's rate limit applies to.
func limited(counts map[string]int) (total int) {
	for call, count := range counts {
		if !strings.HasPrefix(call, "s3:") && !strings.HasPrefix(call, "sts:") {
			total += count
		}
	}
	return total
}

// applyCalls plans and applies a fleet, and gives the calls and the time that apply took.
func (w world) applyCalls(parallelism, environments int) (served, throttled int, took time.Duration) {
	w.expect(0, fmt.Sprint(environments, " planned"), "plan", "--yes")
	before, began := w.Region.Calls(), time.Now()
	w.expect(0, fmt.Sprint(environments, " split"), "apply", "--yes", "--parallelism", strconv.Itoa(parallelism))
	took, after := time.Since(began), w.Region.Calls()
	return limited(after.Served) - limited(before.Served), limited(after.Throttled) - limited(before.Throttled), took
}

// BenchmarkFleetApply splits 80 environments in one throttled account. The bound is the larger of two
// times: that which the rate limit sets on the calls of a run that never has to poll twice, and that
// which the latency sets on five waves of operations, so many environments at a time.
func BenchmarkFleetApply(b *testing.B) {
	const (
		environments, parallelism, waves, sample = 80, 16, 5, 4
		rate, burst, latency                     = 300, 60, 500 * time.Millisecond
	)
	template := fixture.Platform(40)
	// The difference of two fleets leaves out the calls that a run makes once.
	one, _, _ := newWorld(b, sandbox.Options{}, template, 1).applyCalls(1, 1)
	more, _, _ := newWorld(b, sandbox.Options{}, template, 1+sample).applyCalls(1, 1+sample)
	needed := float64(one) + float64(more-one)/sample*(environments-1)
	for range b.N {
		w := newWorld(b, sandbox.Options{
			Latency: sandbox.Fixed(latency), Throttle: sandbox.Throttle{Rate: rate, Burst: burst},
		}, template, environments)
		served, throttled, took := w.applyCalls(parallelism, environments)
		w.importedOnce(environments)
		// An operation that ends at once takes one more call to confirm, so a slow run can need fewer.
		bound := max((min(needed, float64(served))-burst)/rate, (environments / parallelism * waves * latency).Seconds())
		b.ReportMetric(took.Seconds()/bound, "x-bound")
		b.ReportMetric(100*float64(throttled)/float64(served+throttled), "%-throttled")
		b.ReportMetric(float64(served)/environments, "calls/env")
		b.ReportMetric(bound, "bound-s")
		b.ReportMetric(took.Seconds(), "run-s")
	}
	b.ReportMetric(0, "ns/op")
}
