package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

// course is one setting in which the tools are compared.
type course struct {
	latency sandbox.Latency
	// work says what is timed, and column heads splitter's calls.
	work, column string
	mostCalls    float64
}

// race compares splitter with the CDK CLI where only stack operations take time, and where all else does too.
func (b *bench) race(ctx context.Context) error {
	second := sandbox.Cost{Base: time.Second}
	for _, c := range []course{
		{
			sandbox.Fixed(time.Second), "A whole split of 12 resources into 3 targets, every stack operation taking 1 s",
			"12 resources", 200,
		},
		{
			sandbox.Latency{ChangeSet: second, Update: second, Import: second, Drift: second},
			"The same split, with change sets and drift detection also taking 1 s", "12 resources, all taking 1 s", 300,
		},
	} {
		if err := b.raceOn(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// raceOn splits the same small stack twice, with splitter and with the CDK CLI, on two equal sandboxes.
func (b *bench) raceOn(ctx context.Context, c course) error {
	template, err := asCDKStack(fixture.Small())
	if err != nil {
		return err
	}
	ours, err := b.newSite(c.latency, template.Text())
	if err != nil {
		return err
	}
	defer ours.close()
	peer, err := b.newSite(c.latency, template.Text())
	if err != nil {
		return err
	}
	defer peer.close()

	split, err := ours.split(ctx)
	if err != nil {
		return err
	}
	owners, err := ours.owners()
	if err != nil {
		return err
	}
	version, err := peer.run(ctx, "cdk", "--version")
	if err != nil {
		return fmt.Errorf("%w(make tools installs the CDK CLI)", err)
	}
	peerTook, err := peer.splitWithCDK(ctx, template, owners)
	if err != nil {
		return err
	}
	peerOwners, err := peer.owners()
	if err != nil {
		return fmt.Errorf("after the CDK CLI's split: %w", err)
	}
	if !maps.Equal(owners, peerOwners) {
		return fmt.Errorf("the CDK CLI ended with the owners %v, and splitter with %v", peerOwners, owners)
	}

	release, _, _ := strings.Cut(version.stdout, " ")
	b.target(c.work+" (simulated)", duration(split.wall), "CDK CLI "+release+": "+duration(peerTook),
		peerTook.Seconds()/split.wall.Seconds(), atLeast("%.1fx faster", 4))
	calls, peerCalls := ours.Calls().Served, peer.Calls().Served
	b.target("Its API calls (simulated)", fmt.Sprint(total(calls)), fmt.Sprint("CDK CLI: ", total(peerCalls)),
		float64(total(calls)), atMost("%.0f calls", c.mostCalls))
	gap, peerGap := unowned(ours.Gaps()), unowned(peer.Gaps())
	b.target("Time in which any resource has no owner (simulated)", duration(gap), "CDK CLI: "+duration(peerGap),
		100*gap.Seconds()/peerGap.Seconds(), atMost("%.0f%% of it", 25))
	b.countCalls("splitter, "+c.column, calls)
	b.countCalls("CDK CLI, "+c.column, peerCalls)
	return nil
}

// unowned runs from the first resource losing its owner to the last one gaining one.
func unowned(gaps []sandbox.Gap) time.Duration {
	if len(gaps) == 0 {
		return 0
	}
	first := slices.MinFunc(gaps, func(a, b sandbox.Gap) int { return a.From.Compare(b.From) })
	last := slices.MaxFunc(gaps, func(a, b sandbox.Gap) int { return a.To.Compare(b.To) })
	return last.To.Sub(first.From)
}
