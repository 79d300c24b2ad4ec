package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

// offline times a first plan of the platform stack beside cfn-lint, which also reads and evaluates all of it.
func (b *bench) offline(ctx context.Context) error {
	template, name := platform()
	s, err := b.newSite(sandbox.Latency{}, "")
	if err != nil {
		return err
	}
	defer s.close()
	version, err := s.run(ctx, "cfn-lint", "--version")
	if err != nil {
		return fmt.Errorf("%w(make tools installs cfn-lint)", err)
	}
	ours, lint, err := inTurns(5, func() (sample, error) { return s.planOffline(ctx, template, 9) }, func() (sample, error) {
		one, err := s.run(ctx, "cfn-lint", "--template", "template.json")
		// Findings set the bits 2, 4 and 8 of the exit status. Only 1 means that it could not lint.
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode()&1 == 0 {
			err = nil
		}
		return one, err
	})
	if err != nil {
		return err
	}
	b.target("`plan --offline` of "+name+", whole process", duration(ours.wall), strings.TrimSpace(version.stdout)+": "+duration(lint.wall),
		lint.wall.Seconds()/ours.wall.Seconds(), atLeast("%.0fx faster", 100))
	if ours.peak > 0 {
		b.target("Its peak memory", fmt.Sprintf("%d MB", ours.peak/1e6), fmt.Sprintf("cfn-lint: %d MB", lint.peak/1e6), float64(ours.peak/1e6), atMost("%.0f MB", 100))
	}
	return nil
}

func (b *bench) scaling(ctx context.Context) error {
	s, err := b.newSite(sandbox.Latency{}, "")
	if err != nil {
		return err
	}
	defer s.close()
	smallText, largeText := fixture.Platform(500), fixture.Platform(5000)
	small, large, err := inTurns(9,
		func() (sample, error) { return s.planOffline(ctx, smallText, 5) },
		func() (sample, error) { return s.planOffline(ctx, largeText, 1) })
	if err != nil {
		return err
	}
	b.target("`plan --offline` of 5,000 generated resources", duration(large.wall), "500 resources: "+duration(small.wall),
		large.wall.Seconds()/small.wall.Seconds(), atMost("%.1fx the time", 15))
	return nil
}

// planOffline removes the layout after each run, so that every one places all the resources.
func (s *site) planOffline(ctx context.Context, template string, times int) (sample, error) {
	if err := s.write(map[string]string{"template.json": template}); err != nil {
		return sample{}, err
	}
	return median(times, func() (sample, error) {
		one, err := s.splitter(ctx, "plan --offline --template template.json --yes")
		if err != nil {
			return one, err
		}
		return one, os.Remove(filepath.Join(s.folder, "splitter.yaml"))
	})
}
