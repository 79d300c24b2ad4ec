package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"splitter/internal/stack"
)

const (
	releaseTimeout = 30 * time.Second
	// A lock can be released between a lost write and the look at who won.
	contestedTries   = 3
	renewalsPerLease = 3
)

// claim is the content of a lock in S3.
type claim struct {
	Holder
	// Nonce makes the content unique, even when one holder locks twice.
	Nonce string `json:"nonce"`
	// Released marks a lock that is free, and whose last holder was not permitted to delete it.
	Released bool `json:"released,omitempty"`

	data []byte
}

func (c claim) free() bool { return c.Released || !c.Until.IsZero() && time.Now().After(c.Until) }

func (b *bucket) readClaim(ctx context.Context) (claim, error) {
	data, err := b.read(ctx, holderFile)
	return decodeClaim(data), err
}

// decodeClaim gives an unknown holder for a damaged object: the lock is held all the same.
func decodeClaim(data []byte) claim {
	current, _ := decode[claim](data, holderVersion)
	current.data = data
	return current
}

func (b *bucket) replaceClaim(ctx context.Context, old, next claim) error {
	data, err := encode(holderVersion, next)
	if err != nil {
		return err
	}
	return b.objects.ReplaceObject(ctx, b.name, b.key(holderFile), old.data, data)
}

// mayChange stops a holder whose lock was broken from overwriting the work of its successor.
func (b *bucket) mayChange(ctx context.Context, name string) error {
	nonce := b.nonce.Load()
	if err := checkName(name); err != nil || nonce == nil {
		return err
	}
	current, err := b.readClaim(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && current.Released:
		return fmt.Errorf("write %s/%s: %w; `splitter resume` takes it again", b.Location(), name, ErrLockLost)
	case err == nil && current.Nonce != *nonce:
		return fmt.Errorf("write %s/%s: %w, and %s has it now", b.Location(), name, ErrLockLost, current.Holder)
	}
	return err
}

func (b *bucket) Lock(ctx context.Context, holder Holder) (func() error, error) {
	ours := claim{Holder: holder, Nonce: rand.Text()}
	ctxAfter := context.WithoutCancel(ctx)
	if err := b.take(ctx, ours); err != nil {
		// Unless it was refused, the write may have landed.
		if _, locked := errors.AsType[*LockedError](err); !locked && !errors.Is(err, stack.ErrRejected) {
			_ = b.release(ctxAfter, ours.Nonce)
		}
		return nil, err
	}
	b.nonce.Store(&ours.Nonce)
	renewing, stopRenewing := context.WithCancel(ctxAfter)
	var renewer sync.WaitGroup
	if !holder.Until.IsZero() {
		renewer.Go(func() { b.renew(renewing, ours.Nonce, holder.Until.Sub(holder.Since)) })
	}
	return sync.OnceValue(func() error {
		stopRenewing()
		renewer.Wait()
		if err := b.release(ctxAfter, ours.Nonce); err != nil {
			return fmt.Errorf("release the lock in %s, which `splitter unlock` can do later: %w", b.Location(), err)
		}
		b.nonce.CompareAndSwap(&ours.Nonce, nil)
		return nil
	}), nil
}

func (b *bucket) take(ctx context.Context, ours claim) error {
	data, err := encode(holderVersion, ours)
	if err != nil {
		return err
	}
	for range contestedTries {
		err := b.objects.CreateObject(ctx, b.name, b.key(holderFile), data)
		if err == nil {
			return nil
		} else if !errors.Is(err, stack.ErrConflict) {
			return fmt.Errorf("lock the state: %w", err)
		}
		current, err := b.readClaim(ctx)
		inherited := ours.Folder != "" && current.Folder == ours.Folder
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return fmt.Errorf("lock the state: %w", err)
		case current.Nonce == ours.Nonce:
			// Our own write, repeated after its reply was lost.
			return nil
		case !current.free() && !inherited:
			return &LockedError{Holder: current.Holder, Location: b.Location()}
		}
		if err := b.replaceClaim(ctx, current, ours); err == nil {
			return nil
		} else if !lostRace(err) {
			return fmt.Errorf("lock the state: %w", err)
		}
	}
	return &LockedError{Location: b.Location()}
}

func lostRace(err error) bool {
	return errors.Is(err, stack.ErrConflict) || errors.Is(err, stack.ErrNotFound)
}

// renew keeps a lock from lapsing until ctx ends. A renewal that fails is made up for by the next.
func (b *bucket) renew(ctx context.Context, nonce string, lease time.Duration) {
	ticker := time.NewTicker(lease / renewalsPerLease)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if current, err := b.readClaim(ctx); err == nil && current.Nonce == nonce {
			next := current
			next.Until = time.Now().UTC().Add(lease)
			_ = b.replaceClaim(ctx, current, next)
		}
	}
}

// release frees the lock if it is still the one with that nonce.
func (b *bucket) release(ctx context.Context, nonce string) error {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	return b.freeIf(ctx, func(current claim) bool { return current.Nonce == nonce })
}

func (b *bucket) freeIf(ctx context.Context, wanted func(claim) bool) error {
	var current *claim
	err := b.objects.DeleteObjectIf(ctx, b.name, b.key(holderFile), func(content []byte) bool {
		current = new(decodeClaim(content))
		return wanted(*current)
	})
	if errors.Is(err, stack.ErrDenied) && current != nil {
		// The policy for a run lets it write to the bucket, and not delete there.
		if err = b.replaceClaim(ctx, *current, claim{Released: true}); lostRace(err) {
			return nil
		}
	}
	return err
}

func (b *bucket) Holder(ctx context.Context) (*Holder, error) {
	current, err := b.readClaim(ctx)
	if errors.Is(err, fs.ErrNotExist) || err == nil && current.free() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &current.Holder, nil
}

func (b *bucket) Unlock(ctx context.Context) error {
	return b.freeIf(ctx, func(claim) bool { return true })
}
