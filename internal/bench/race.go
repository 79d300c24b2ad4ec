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

// race splits the same small stack twice, with splitter and with the CDK CLI, on two equal sandboxes.
func (b *bench) race(ctx context.Context) error {
	template, err := asCDKStack(fixture.Small())
	if err != nil {
		return err
	}
	ours, err := b.newSite(sandbox.Fixed(time.Second), template.Text())
	if err != nil {
		return err
	}
	defer ours.close()
	peer, err := b.newSite(sandbox.Fixed(time.Second), template.Text())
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
	b.target(fmt.Sprintf("A whole split of %d resources into %d targets, every stack operation taking 1 s (simulated)", len(owners), len(ours.Stacks())-1),
		duration(split.wall), "CDK CLI "+release+": "+duration(peerTook), peerTook.Seconds()/split.wall.Seconds(), atLeast("%.1fx faster", 4))
	gap, peerGap := unowned(ours.Gaps()), unowned(peer.Gaps())
	b.target("Time in which any of them has no owner (simulated)", duration(gap), "CDK CLI: "+duration(peerGap),
		100*gap.Seconds()/peerGap.Seconds(), atMost("%.0f%% of it", 25))
	b.countCalls("splitter, 12 resources", ours.Calls().Served)
	b.countCalls("CDK CLI, 12 resources", peer.Calls().Served)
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
