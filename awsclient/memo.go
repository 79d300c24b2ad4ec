package awsclient

import (
	"context"
	"strings"
	"sync"
)

// memo remembers one answer per key. Callers that ask at once share one call, and failures are not kept.
type memo[T any] struct{ entries sync.Map }

type memoEntry[T any] struct {
	turn  chan struct{}
	known bool
	value T
}

func (m *memo[T]) get(ctx context.Context, key string, fetch func() (T, error)) (T, error) {
	var none T
	// A key may be a slice of a template, all of which it would keep in memory.
	stored, _ := m.entries.LoadOrStore(strings.Clone(key), &memoEntry[T]{turn: make(chan struct{}, 1)})
	entry := stored.(*memoEntry[T])
	if err := enter(ctx, entry.turn); err != nil {
		return none, err
	}
	defer func() { <-entry.turn }()
	if !entry.known {
		value, err := fetch()
		if err != nil {
			return none, err
		}
		entry.value, entry.known = value, true
	}
	return entry.value, nil
}

func (m *memo[T]) forget(key string) { m.entries.Delete(key) }
