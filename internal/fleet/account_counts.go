package fleet

import (
	"context"
	"slices"
	"sync"
	"time"

	"splitter/internal/session"
	"splitter/internal/stack"
)

// countsLifetime is how long the counts of an account serve the preflight of one environment after
// another. What the fleet itself adds meanwhile has been allowed for by the check of the whole run.
const countsLifetime = time.Minute

// accountCounts is the recent answers of one account and region to the questions that every environment asks.
type accountCounts struct {
	limits     recent[stack.Limits]
	stacks     recent[[]stack.Description]
	parameters recent[int]
}

type recent[T any] struct {
	mu    sync.Mutex
	value T
	asked time.Time
}

// get keeps no failure: another environment's role may be allowed to ask.
func (r *recent[T]) get(ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.asked) > countsLifetime {
		value, err := ask(ctx)
		if err != nil {
			return value, err
		}
		r.value, r.asked = value, time.Now()
	}
	return r.value, nil
}

// cachingCloud answers from the shared counts.
type cachingCloud struct {
	session.Cloud
	*accountCounts
}

func (c cachingCloud) Limits(ctx context.Context) (stack.Limits, error) {
	return c.limits.get(ctx, c.Cloud.Limits)
}

func (c cachingCloud) ListStacks(ctx context.Context) ([]stack.Description, error) {
	stacks, err := c.stacks.get(ctx, c.Cloud.ListStacks)
	return slices.Clone(stacks), err
}

func (c cachingCloud) ParameterCount(ctx context.Context) (int, error) {
	return c.parameters.get(ctx, c.Cloud.ParameterCount)
}

// shareAccountCounts gives the members of each account and region one set of counts.
func (all members) shareAccountCounts() {
	shared := map[string]*accountCounts{}
	for _, m := range all.where(hasNoProblem) {
		if shared[m.accountRegion()] == nil {
			shared[m.accountRegion()] = &accountCounts{}
		}
		m.session.Cloud = cachingCloud{m.session.Cloud, shared[m.accountRegion()]}
	}
}
