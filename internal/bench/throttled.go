package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// The throttled fleet.
const (
	parallelism, waves, resourcesEach = 16, 5, 40
	allowedRate, allowedBurst         = 300, 60
	operationTime                     = 500 * time.Millisecond
)

// fleetRun is what fleet apply cost. The calls are those that the rate limit applies to.
type fleetRun struct {
	served, throttled int
	took              time.Duration
}

// throttled splits a fleet in one account that limits its calls. The bound is the larger of two times: that which the
// rate sets on the calls of a run that never has to poll twice, and that of the waves, so many environments at a time.
func (b *bench) throttled(ctx context.Context) error {
	// The difference of two fleets leaves out the calls that a run makes once.
	one, err := b.applyFleet(ctx, sandbox.Options{}, 1)
	if err != nil {
		return err
	}
	more, err := b.applyFleet(ctx, sandbox.Options{}, 1+smallFleet)
	if err != nil {
		return err
	}
	needed := one.served + (more.served-one.served)*(largeFleet-1)/smallFleet
	limit := sandbox.Throttle{Rate: allowedRate, Burst: allowedBurst}
	run, err := b.applyFleet(ctx, sandbox.Options{Latency: sandbox.Fixed(operationTime), Throttle: limit}, largeFleet)
	if err != nil {
		return err
	}
	bound := max(time.Duration(min(needed, run.served)-allowedBurst)*time.Second/allowedRate, largeFleet/parallelism*waves*operationTime)
	b.target(fmt.Sprintf("`fleet apply` of %d environments in one throttled account (simulated)", largeFleet),
		duration(run.took), "its bound: "+duration(bound), run.took.Seconds()/bound.Seconds(), atMost("%.2fx the bound", 1.25))
	b.target("Its calls that were throttled (simulated)", fmt.Sprint(run.throttled), fmt.Sprint(run.served, " served"),
		100*float64(run.throttled)/float64(run.served+run.throttled), atMost("%.1f%%", 5))
	return nil
}

func (b *bench) applyFleet(ctx context.Context, options sandbox.Options, environments int) (run fleetRun, err error) {
	s, err := b.newSiteWith(options, "")
	if err != nil {
		return run, err
	}
	defer s.close()
	if err := s.deployCopies(fixture.Platform(resourcesEach), environments); err != nil {
		return run, err
	}
	// One group, so that nothing but the parallelism holds an environment back.
	file := "groups:\n  - name: all\n    environments:\n"
	for i := range environments {
		file += "      - " + copyName(i) + "\n"
	}
	if err := s.write(map[string]string{"fleet.yaml": file}); err != nil {
		return run, err
	}
	if _, err := s.splitter(ctx, "fleet plan --yes"); err != nil {
		return run, err
	}
	before := s.Calls()
	took, err := s.splitter(ctx, fmt.Sprint("fleet apply --yes --parallelism ", parallelism))
	if err != nil {
		return run, err
	}
	after := s.Calls()
	_, err = s.owners()
	return fleetRun{limited(after.Served) - limited(before.Served), limited(after.Throttled) - limited(before.Throttled), took.wall}, err
}

func copyName(i int) string { return fmt.Sprintf("%s%02d", source, i) }

// deployCopies deploys a template as so many environments.
func (s *site) deployCopies(template string, environments int) error {
	for i := range environments {
		if err := s.Deploy(copyName(i), template, nil, stack.Settings{}); err != nil {
			return err
		}
	}
	s.before = s.Resources()
	return nil
}

// limited counts the calls that the sandbox's rate limit applies to.
func limited(calls map[string]int) (sum int) {
	for call, count := range calls {
		if !strings.HasPrefix(call, "s3:") && !strings.HasPrefix(call, "sts:") {
			sum += count
		}
	}
	return sum
}
