package session

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"splitter/internal/stack"
	"splitter/runbook"
	"splitter/state"
)

const (
	// tokenFile is in the stack's state from before the lock in the bucket is taken until it is released.
	tokenFile = ".bucket-lock"
	// lease is how long a deploy's lock outlives it.
	lease     = 45 * time.Second
	leasePoll = time.Second
)

// bucketLock is a command's hold on the lock beside the run's copy.
type bucketLock struct {
	holder state.Holder
	lease  time.Duration
	// release is nil while the lock is not held.
	release func() error
	// impossible is set once the bucket has refused to hold a lock at all.
	impossible bool
	// noBucket is set while the lock is not held because there is no bucket yet.
	noBucket bool
	// mayExist is set if an earlier command from here, or a write that failed, may have left a lock with this token.
	mayExist bool
}

func (s *Session) withBothLocks(ctx context.Context, holder state.Holder, lease time.Duration, work func() error) error {
	err := s.withLock(ctx, holder, func() error {
		s.lock = &bucketLock{holder: holder, lease: lease, mayExist: s.folderID(ctx) != ""}
		defer s.releaseBucket(ctx)
		// Resources may be waiting for an owner, so a bucket that is out of reach must not hold the command up.
		if err := s.LockBucket(ctx); errors.As(err, new(*state.LockedError)) {
			return err
		}
		return work()
	})
	if locked, ok := errors.AsType[*state.LockedError](err); ok && strings.HasPrefix(locked.Location, "s3://") && locked.Until.IsZero() {
		err = fmt.Errorf("%w\n  If it is dead: %s", err, s.Command("unlock"))
	}
	return err
}

// LockBucket takes the lock in the bucket for the command under way, unless it has it. It does not make the bucket.
func (s *Session) LockBucket(ctx context.Context) error {
	lock := s.lock
	if lock == nil || lock.release != nil || lock.impossible {
		return nil
	}
	store, err := s.CopyStore(ctx, s.Cloud.BucketName)
	if err != nil || store.Location() == s.Store.Location() {
		return err
	}
	if s.folderID(ctx) == "" {
		if err := s.Store.Write(ctx, tokenFile, []byte(rand.Text())); err != nil {
			return err
		}
	}
	lock.holder.Folder = s.folderID(ctx)
	lock.release, err = s.outwaitLease(ctx, store)
	lock.noBucket = errors.Is(err, stack.ErrNotFound)
	// A denial proves nothing: it may answer the repeat of a write whose reply was lost.
	refused := errors.Is(err, stack.ErrRejected) || errors.As(err, new(*state.LockedError))
	lock.mayExist = lock.mayExist || !refused
	if errors.Is(err, stack.ErrDenied) || errors.Is(err, stack.ErrUnsupported) {
		lock.impossible = true
		s.Note(runbook.Preflight, "Other machines are not kept out, since the bucket takes no lock: %v", err)
		return nil
	}
	return err
}

// outwaitLease takes the lock. If a deploy has it, only time can tell whether that is alive: it renews its lease, or lets it lapse.
func (s *Session) outwaitLease(ctx context.Context, store state.Store) (release func() error, err error) {
	var first *state.LockedError
	for began := time.Now(); ; {
		holder := s.lock.holder
		if s.lock.lease > 0 {
			holder.Since = time.Now().UTC().Truncate(time.Second)
			holder.Until = holder.Since.Add(s.lock.lease)
		}
		attempt, cancel := context.WithTimeout(ctx, CopyTimeout)
		release, err = store.Lock(attempt, holder)
		cancel()
		locked, _ := errors.AsType[*state.LockedError](err)
		if hasLease := locked != nil && !locked.Until.IsZero(); !hasLease {
			return release, err
		}
		if isRenewed := first != nil && first.Holder != locked.Holder; isRenewed || time.Since(began) > 2*lease {
			return release, err
		}
		if first == nil {
			first = locked
			s.Note(runbook.Preflight, "Waiting to see whether %s is still at work", locked.Holder)
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(leasePoll):
		}
	}
}

func (s *Session) releaseBucket(ctx context.Context) {
	defer func() { s.lock = nil }()
	if s.lock.release != nil {
		if err := s.lock.release(); err != nil {
			// The token stays, so the next command from here takes the lock over.
			s.Note(runbook.Verify, "Other machines are still kept out: %v", err)
			return
		}
	}
	if s.lock.release != nil || !s.lock.mayExist {
		// The token goes, so that no later copy of the folder has it.
		_ = s.Store.Remove(context.WithoutCancel(ctx), tokenFile)
	}
}

// folderID is the same for two commands only if they have the same state in the same place, and the first did not release
// the bucket's lock. The second holds the state's own lock, so the first has ended. It is empty if there is no token.
func (s *Session) folderID(ctx context.Context) string {
	token, err := s.Store.Read(ctx, tokenFile)
	if err != nil {
		return ""
	}
	place := s.Store.Location()
	if absolute, err := filepath.Abs(place); err == nil && !strings.HasPrefix(place, "s3://") {
		place = absolute
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(append(token, place...)))
}

func (s *Session) bucketHolder(ctx context.Context) (*state.Holder, error) {
	ctx, cancel := context.WithTimeout(ctx, CopyTimeout)
	defer cancel()
	store, err := s.CopyStore(ctx, s.Cloud.BucketName)
	if err != nil {
		return nil, err
	}
	return store.Holder(ctx)
}

// CheckLock fails with state.ErrLockLost if somebody has broken this command's lock in the bucket. If it cannot tell, it passes.
func (s *Session) CheckLock(ctx context.Context) error {
	if s.lock == nil || s.lock.release == nil {
		return nil
	}
	switch holder, err := s.bucketHolder(ctx); {
	case err != nil, holder != nil && holder.ID == s.lock.holder.ID:
		return nil
	case holder != nil:
		return fmt.Errorf("%w, and %s has it now", state.ErrLockLost, holder)
	}
	return fmt.Errorf("%w; the same command takes it again", state.ErrLockLost)
}
