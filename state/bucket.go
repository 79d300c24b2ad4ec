package state

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"splitter/internal/stack"
)

const (
	releaseTimeout = 30 * time.Second
	// A lock can be released between a lost write and the look at who won.
	contestedTries = 3
)

// Objects is the part of S3 that a store needs.
type Objects interface {
	// GetObject fails with stack.ErrNotFound for a missing object.
	GetObject(ctx context.Context, bucket, key string) ([]byte, error)
	PutObject(ctx context.Context, bucket, key string, body []byte) error
	// CreateObject fails with stack.ErrConflict if the key is taken.
	CreateObject(ctx context.Context, bucket, key string, body []byte) error
	DeleteObject(ctx context.Context, bucket, key string) error
	// DeleteObjectIf deletes the object only while it holds body.
	DeleteObjectIf(ctx context.Context, bucket, key string, body []byte) error
}

// bucket is a Store in S3. Its lock is an object made by a conditional write.
type bucket struct {
	objects Objects
	name    string
	prefix  string
	// claim is the content of the lock while this store believes that it has it.
	claim atomic.Pointer[[]byte]
}

func openBucket(address string, key Key, objects Objects) (Store, error) {
	name, prefix, _ := strings.Cut(address, "/")
	if name == "" {
		return nil, fmt.Errorf("the state location s3://%s names no bucket; write s3://bucket/prefix", address)
	}
	if objects == nil {
		return nil, fmt.Errorf("the state in s3://%s can only be read with an AWS account", address)
	}
	prefix = path.Join("/", prefix, key.Account, key.Region, key.Stack)[1:]
	return &bucket{objects: objects, name: name, prefix: prefix}, nil
}

func (b *bucket) Location() string { return "s3://" + b.name + "/" + b.prefix }

func (b *bucket) key(name string) string { return b.prefix + "/" + name }

func (b *bucket) Read(ctx context.Context, name string) ([]byte, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return b.read(ctx, name)
}

func (b *bucket) read(ctx context.Context, name string) ([]byte, error) {
	data, err := b.objects.GetObject(ctx, b.name, b.key(name))
	if errors.Is(err, stack.ErrNotFound) {
		return nil, &fs.PathError{Op: "read", Path: b.Location() + "/" + name, Err: fs.ErrNotExist}
	}
	return data, err
}

func (b *bucket) Write(ctx context.Context, name string, data []byte) error {
	if err := b.mayChange(ctx, name); err != nil {
		return err
	}
	return b.objects.PutObject(ctx, b.name, b.key(name), data)
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	if err := b.mayChange(ctx, name); err != nil {
		return err
	}
	return b.objects.DeleteObject(ctx, b.name, b.key(name))
}

// mayChange stops a holder whose lock was broken from overwriting the work of its successor.
func (b *bucket) mayChange(ctx context.Context, name string) error {
	claim := b.claim.Load()
	if err := checkName(name); err != nil || claim == nil {
		return err
	}
	current, err := b.read(ctx, holderFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("write %s/%s: %w; `splitter resume` takes it again", b.Location(), name, ErrLockLost)
	case err == nil && !bytes.Equal(current, *claim):
		return fmt.Errorf("write %s/%s: %w, and %s has it now", b.Location(), name, ErrLockLost, decodeHolder(current))
	}
	return err
}

func (b *bucket) Lock(ctx context.Context, holder Holder) (func() error, error) {
	// The nonce makes the content unique, even when one holder locks twice.
	claim, err := encode(holderVersion, struct {
		Holder
		Nonce string `json:"nonce"`
	}{holder, rand.Text()})
	if err != nil {
		return nil, err
	}
	release := sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		if err := b.objects.DeleteObjectIf(ctx, b.name, b.key(holderFile), claim); err != nil {
			return fmt.Errorf("release the lock, which `splitter unlock` can do later: %w", err)
		}
		b.claim.CompareAndSwap(&claim, nil)
		return nil
	})
	if err := b.take(ctx, claim); err != nil {
		// Unless it was refused, the write may have landed.
		if _, locked := errors.AsType[*LockedError](err); !locked && !errors.Is(err, stack.ErrRejected) {
			_ = release()
		}
		return nil, err
	}
	b.claim.Store(&claim)
	return release, nil
}

func (b *bucket) take(ctx context.Context, claim []byte) error {
	for range contestedTries {
		err := b.objects.CreateObject(ctx, b.name, b.key(holderFile), claim)
		if err == nil {
			return nil
		}
		if !errors.Is(err, stack.ErrConflict) {
			return fmt.Errorf("lock the state: %w", err)
		}
		current, err := b.read(ctx, holderFile)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return fmt.Errorf("lock the state: %w", err)
		case bytes.Equal(current, claim):
			// Our own write, repeated after its reply was lost.
			return nil
		}
		return &LockedError{Holder: decodeHolder(current), Location: b.Location()}
	}
	return &LockedError{Location: b.Location()}
}

func (b *bucket) Holder(ctx context.Context) (*Holder, error) {
	data, err := b.read(ctx, holderFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return new(decodeHolder(data)), nil
}

func (b *bucket) Unlock(ctx context.Context) error {
	data, err := b.read(ctx, holderFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return b.objects.DeleteObjectIf(ctx, b.name, b.key(holderFile), data)
}
