package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync/atomic"

	"splitter/internal/stack"
)

// Objects is the part of S3 that a store needs.
type Objects interface {
	// GetObject fails with stack.ErrNotFound for a missing object.
	GetObject(ctx context.Context, bucket, key string) ([]byte, error)
	PutObject(ctx context.Context, bucket, key string, body []byte) error
	// CreateObject fails with stack.ErrConflict if the key is taken.
	CreateObject(ctx context.Context, bucket, key string, body []byte) error
	// ReplaceObject fails with stack.ErrConflict or stack.ErrNotFound unless the object holds old.
	ReplaceObject(ctx context.Context, bucket, key string, old, body []byte) error
	DeleteObject(ctx context.Context, bucket, key string) error
	// DeleteObjectIf deletes the object only while it holds content that is wanted. A missing object is fine.
	DeleteObjectIf(ctx context.Context, bucket, key string, wanted func(content []byte) bool) error
}

// bucket is a Store in S3. Its lock is an object made by a conditional write.
type bucket struct {
	objects Objects
	name    string
	prefix  string
	// nonce is that of the lock while this store believes that it has it.
	nonce atomic.Pointer[string]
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
