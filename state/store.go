// Package state keeps a run's files and its lock, in a local folder or in S3.
// A Store only moves bytes; Save and Load add the format version.
package state

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
)

// DefaultLocation is the folder that an empty location stands for.
const DefaultLocation = ".splitter"

// Key names the state of one stack.
type Key struct {
	Account string
	Region  string
	Stack   string
}

// Store holds the files and the lock of one stack. Names are relative paths with forward slashes.
type Store interface {
	// Read fails with fs.ErrNotExist for a file that was never written.
	Read(ctx context.Context, name string) ([]byte, error)
	// Write replaces a file whole or not at all. It fails with ErrLockLost once this store's lock has been broken.
	Write(ctx context.Context, name string, data []byte) error
	// Remove deletes a file. One that is gone already is fine.
	Remove(ctx context.Context, name string) error
	// Lock takes the lock or fails with a *LockedError. Release works after ctx has ended, and can be repeated.
	Lock(ctx context.Context, holder Holder) (release func() error, err error)
	// Holder says who has the lock. It is nil when the lock is free.
	Holder(ctx context.Context) (*Holder, error)
	// Unlock breaks the lock of a holder that died.
	Unlock(ctx context.Context) error
	// Location is the stack's folder or S3 URL, for messages.
	Location() string
}

// Open gives the store of one stack under location, which is a folder or s3://bucket/prefix.
// Only S3 needs objects. Nothing is created before the first write or lock.
func Open(location string, key Key, objects Objects) (Store, error) {
	for _, part := range []string{key.Account, key.Region, key.Stack} {
		if !validName(part) || strings.Contains(part, "/") {
			return nil, fmt.Errorf("open the state of stack %q in account %q and region %q: %q cannot name a folder",
				key.Stack, key.Account, key.Region, part)
		}
	}
	if rest, ok := strings.CutPrefix(location, "s3://"); ok {
		return openBucket(rest, key, objects)
	}
	root, err := localRoot(location)
	if err != nil {
		return nil, err
	}
	return &folder{root: root, account: key.Account, dir: filepath.Join(root, key.Account, key.Region, key.Stack)}, nil
}

func localRoot(location string) (string, error) {
	if strings.Contains(location, "://") {
		return "", fmt.Errorf("the state location %s is not a local folder; shared state is written s3://bucket/prefix", location)
	}
	return cmp.Or(location, DefaultLocation), nil
}

// validName reports whether name stays inside its folder on every system.
func validName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, `\:`)
}

func checkName(name string) error {
	if !validName(name) || name == lockFile || name == holderFile {
		return fmt.Errorf("%q cannot name a state file", name)
	}
	return nil
}
