package migrate

import (
	"context"
	"fmt"

	"splitter/internal/session"
	"splitter/runbook"
)

func (r *run) copyToBucket(ctx context.Context) error {
	store, err := r.CopyStore(ctx, r.Cloud.Bucket)
	if err == nil {
		// There may have been no bucket to hold the lock until now.
		if err := r.LockBucket(ctx); err != nil {
			return err
		}
		err = r.Write(ctx, store, !r.copied)
	}
	if err != nil {
		return fmt.Errorf("copy the plan to the bucket: %w", err)
	}
	r.copied = true
	return nil
}

// refreshCopy brings the copy up to date if it can. Whoever resumes from an older one asks AWS anyway.
func (r *run) refreshCopy(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, session.CopyTimeout)
	defer cancel()
	if begun := r.copied || r.Journal.Has(runbook.Intent); begun && !r.DryRun && r.CheckLock(ctx) == nil {
		_ = r.copyToBucket(ctx)
	}
}

// adoptCopy makes the bucket's copy this machine's state. Apply takes it only for the plan that its operator saved, or for a finished one.
func (r *run) adoptCopy(ctx context.Context, command string) error {
	own, err := session.Load(ctx, r.Store)
	otherPlan := err == nil && own.Digest != r.Digest
	switch stage := StageOf(r.Saved); {
	case otherPlan && command == "apply" && stage == RolledBack:
		return fmt.Errorf("another machine has since run plan %s and rolled it back\n  Plan again: %s", r.Digest, r.Command("plan"))
	case otherPlan && command == "apply" && stage != Split:
		return fmt.Errorf("another machine has begun plan %s, so %w", r.Digest, r.UnderWayError())
	case r.DryRun:
		return nil
	}
	r.Note(runbook.Preflight, "The copy of plan %s in the bucket is used, since %s has no state that is as recent",
		r.Digest, r.Store.Location())
	if otherPlan {
		if err := r.Archive(ctx); err != nil {
			return err
		}
	}
	return r.Write(ctx, r.Store, true)
}
