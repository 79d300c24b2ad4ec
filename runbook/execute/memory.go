package execute

import (
	"context"
	"maps"
	"slices"
	"sync"

	"splitter/internal/stack"
	"splitter/runbook"
)

// liveStack is a stack as AWS gave it. The description is nil if there is no such stack.
type liveStack struct {
	description *stack.Description
	template    string
}

// Memory holds each stack as it was last read. A template, and all of a description but the termination protection,
// change only in an operation. So one list of the region's stacks can show that none has to be read again.
// The zero value is ready to use, and nil remembers nothing.
type Memory struct {
	mu     sync.Mutex
	stacks map[string]liveStack
}

func (m *Memory) remember(name string, found liveStack) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stacks == nil {
		m.stacks = map[string]liveStack{}
	}
	m.stacks[name] = found
}

// forget is for a stack that is about to change, which the list may be slow to show (F94).
func (m *Memory) forget(name string) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.stacks, name)
}

func (m *Memory) recall() map[string]liveStack {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.stacks)
}

// unchanged gives the stacks that AWS lists just as they were last read, and the new ones that are still to be made.
// It leaves out any of which the list cannot tell.
func (o Observer) unchanged(ctx context.Context, journal *runbook.Journal) map[string]liveStack {
	if o.Memory == nil {
		return nil
	}
	remembered := o.Memory.recall()
	unmade := slices.DeleteFunc(o.Plan.StackNames(), func(name string) bool {
		_, existed := o.Plan.From.Stack(name)
		mayBeMade := journal.Gapped || hasIntentFor(journal, name)
		return existed || mayBeMade || remembered[name].description != nil
	})
	if len(remembered)+len(unmade) == 0 {
		return nil
	}
	stacks, listsAll, err := o.Cloud.ListSomeStacks(ctx)
	if err != nil {
		return nil
	}
	listed, same := map[string]bool{}, map[string]liveStack{}
	for _, now := range stacks {
		listed[now.Name] = true
		if was := remembered[now.Name]; hadNoOperation(was.description, now) {
			same[now.Name] = was
		}
	}
	for _, name := range unmade {
		// A list that lacks even the source is no evidence.
		if listsAll && listed[o.Plan.Source] && !listed[name] {
			same[name] = liveStack{}
		}
	}
	return same
}

func hadNoOperation(was *stack.Description, now stack.Description) bool {
	if was == nil || was.Status.InFlight() {
		return false
	}
	// A time in whole seconds could hide a second operation.
	isPrecise := was.Updated.Nanosecond() != 0
	return isPrecise && now.ID == was.ID && now.Status == was.Status && now.Updated.Equal(was.Updated)
}
