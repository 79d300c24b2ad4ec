package migrate

import (
	"context"
	"errors"
	"io/fs"

	"splitter/runbook"
	"splitter/state"
)

// Recall reads the stack's state, or else the run's copy in the bucket. It takes no lock.
func (s *Session) Recall(ctx context.Context) (*Saved, error) {
	saved, _, err := s.load(ctx)
	return saved, err
}

// ReadJournal reads only the journal, which is cheap enough to do often. It is empty before a run.
func (s *Session) ReadJournal(ctx context.Context) (*runbook.Journal, error) {
	journal, err := state.Load[runbook.Journal](ctx, s.Store, journalFile, runbook.JournalFormat)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return &journal, err
}
