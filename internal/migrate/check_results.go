package migrate

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// checkResults gathers what checks that run side by side discover.
type checkResults struct {
	sync.Mutex
	problems plan.Problems
	notes    []string
	baseline runbook.Baseline
}

func newCheckResults() *checkResults {
	return &checkResults{baseline: runbook.Baseline{
		Identities: map[string]string{}, Outputs: map[string]string{},
		Properties: map[string]map[string]string{}, Values: map[string]map[string]string{},
	}}
}

func (f *checkResults) add(remedy, format string, args ...any) {
	f.Lock()
	defer f.Unlock()
	f.problems.Add(remedy, format, args...)
}

// gather runs checks side by side. A missing permission is one more problem; any other failure ends them.
func (f *checkResults) gather(ctx context.Context, checks ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, check := range checks {
		group.Go(func() error {
			err := check(ctx)
			if errors.Is(err, stack.ErrDenied) {
				f.add("Grant the permission. docs/permissions.md has the policies.", "%v", err)
				return nil
			}
			return err
		})
	}
	return group.Wait()
}
