package recovery

import (
	"context"
	"io/fs"
	"sync"

	"splitter/state"
)

// memory is a state folder that needs no disk. Like a folder's, its lock dies with its holder.
type memory struct {
	mu    sync.Mutex
	files map[string][]byte
	// around, if set, is given each change to make, and may fail before or after making it.
	around func(name string, data []byte, change func()) error
}

func (m *memory) Read(_ context.Context, name string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if data := m.files[name]; data != nil {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (m *memory) Write(_ context.Context, name string, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	change := func() { m.files[name] = data }
	if m.around != nil {
		return m.around(name, data, change)
	}
	change()
	return nil
}

func (m *memory) Remove(ctx context.Context, name string) error { return m.Write(ctx, name, nil) }

func (*memory) Lock(context.Context, state.Holder) (func() error, error) {
	return func() error { return nil }, nil
}

func (*memory) Holder(context.Context) (*state.Holder, error) { return nil, nil }
func (*memory) Unlock(context.Context) error                  { return nil }
func (*memory) Location() string                              { return "memory" }
