package session

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"splitter/internal/stack"
	"splitter/runbook"
	"splitter/state"
)

// CopyTimeout bounds the calls for the copy that a run can do without.
const CopyTimeout = 10 * time.Second

const copyFolder = "runs"

// CopyPrefix starts the keys of the run's copy in the bucket.
func (s *Session) CopyPrefix() string {
	return path.Join(copyFolder, s.Caller.Account, s.Caller.Region, s.Source) + "/"
}

// CopyStore is where a run keeps a copy of its state, for when the machine that began it is lost.
func (s *Session) CopyStore(ctx context.Context, bucketName func(context.Context) (string, error)) (state.Store, error) {
	bucket, err := bucketName(ctx)
	if err != nil {
		return nil, err
	}
	key := state.Key{Account: s.Caller.Account, Region: s.Caller.Region, Stack: s.Source}
	return state.Open("s3://"+bucket+"/"+copyFolder, key, s.Cloud)
}

// LoadLatest reads the stack's state, or the copy in the bucket if there is none or another machine has
// taken the run further or begun another. fromCopy says which it was.
func (s *Session) LoadLatest(ctx context.Context) (saved *Saved, fromCopy bool, err error) {
	saved, ownErr := Load(ctx, s.Store)
	if ownErr != nil && !errors.Is(ownErr, ErrNoPlan) {
		if errors.Is(ownErr, state.ErrDamaged) {
			ownErr = fmt.Errorf("%w\n  %s", ownErr, takeTheCopy)
		}
		return nil, false, ownErr
	}
	copied, err := s.CopyStore(ctx, s.Cloud.BucketName)
	noBucket := s.lock != nil && s.lock.noBucket
	copyIsAhead := saved != nil && err == nil && !noBucket && s.isAhead(ctx, copied, saved.Journal)
	if saved != nil && !copyIsAhead {
		return saved, false, nil
	} else if err != nil {
		return nil, false, err
	}
	if saved, err = Load(ctx, copied); errors.Is(err, ErrNoPlan) {
		if _, err := s.DescribeSource(ctx); err != nil {
			return nil, false, err
		}
		return nil, false, fmt.Errorf("%w in %s\n  Run: %s", ErrNoPlan, s.Store.Location(), s.Command("plan"))
	}
	if err != nil {
		return nil, false, err
	}
	saved.Journal.Gapped = true
	if !saved.Journal.UnderWay() {
		return saved, true, nil
	}
	// The copy lags, so an update later than it knows of may be the run's own.
	for i := range saved.Journal.Entries {
		saved.Journal.Entries[i].Updated = time.Time{}
	}
	return saved, true, nil
}

// isAhead reports whether the copy has a later journal. It is false if the copy cannot be read.
func (s *Session) isAhead(ctx context.Context, copied state.Store, own *runbook.Journal) bool {
	ctx, cancel := context.WithTimeout(ctx, CopyTimeout)
	defer cancel()
	other, err := state.Load[runbook.Journal](ctx, copied, JournalFile, runbook.JournalFormat)
	if err != nil || len(other.Entries) == 0 {
		return false
	}
	copyEnds := other.Entries[len(other.Entries)-1].Time
	change, begun := own.Last(runbook.Intent)
	switch {
	case other.Plan != own.Plan && begun:
		// Every run writes the copy before its first change, so only a --bucket of old could hold an earlier one.
		return copyEnds.After(change.Time)
	case other.Plan != own.Plan:
		// A plan has no time, so only AWS can tell a run that is going on from one that ended before the plan was made.
		if ended := other.Has(runbook.Finished) && !other.UnderWay(); ended {
			return false
		}
		p, err := loadPlan(ctx, copied, PlanFile)
		return err == nil && s.ShowsRun(ctx, p)
	case !begun && other.Has(runbook.RolledBack):
		// The same plan has been made again since.
		return false
	}
	return len(own.Entries) == 0 || copyEnds.After(own.Entries[len(own.Entries)-1].Time)
}

// ShowsRun reports whether any stack of a plan bears the mark of a run that is under way.
func (s *Session) ShowsRun(ctx context.Context, p *runbook.Plan) bool {
	return slices.ContainsFunc(p.StackNames(), func(name string) bool {
		// The template has the mark even while an operation hides the outputs (F45).
		text, _ := s.Cloud.Template(ctx, name, stack.Original)
		return runbook.IsMidRun(text)
	})
}
