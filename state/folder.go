package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

const (
	ignoreFile = ".gitignore"
	ignoreAll  = "# splitter's state describes live stacks and does not belong in git.\n*\n"
	// Holder takes the lock for an instant to see whether it is free, so one failed try proves nothing.
	lockTries    = 5
	lockInterval = 10 * time.Millisecond
)

// folder is a Store on the local disk. It ignores contexts, so that an interrupted run can still record its outcome.
type folder struct {
	root    string
	account string
	dir     string
}

func (f *folder) Location() string { return f.dir }

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) Read(_ context.Context, name string) ([]byte, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return os.ReadFile(f.path(name))
}

func (f *folder) Write(_ context.Context, name string, data []byte) error {
	if err := checkName(name); err != nil {
		return err
	}
	return f.write(name, data)
}

func (f *folder) write(name string, data []byte) error {
	path := f.path(name)
	if err := f.create(filepath.Dir(path)); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, bytes.NewReader(data)); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	// The rename survives a power cut only once its folder is synced, which not every system can do.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// create makes dir and keeps it out of git.
func (f *folder) create(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	// A location that holds other things may be the user's repository, which must not be ignored whole.
	ignored := f.root
	if entries, _ := os.ReadDir(f.root); len(entries) > 0 {
		ignored = filepath.Join(f.root, f.account)
	}
	err := os.MkdirAll(ignored, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(ignored, ignoreFile), []byte(ignoreAll), 0o600)
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("create the state folder: %w", err)
	}
	return nil
}

func (f *folder) Remove(_ context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *folder) Lock(_ context.Context, holder Holder) (func() error, error) {
	data, err := encode(holderVersion, holder)
	if err != nil {
		return nil, err
	}
	if err := f.create(f.dir); err != nil {
		return nil, err
	}
	lock := flock.New(f.path(lockFile))
	for try := 1; ; try++ {
		locked, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock the state in %s: %w", f.dir, err)
		}
		if locked {
			break
		}
		if try == lockTries {
			return nil, &LockedError{Holder: f.namedHolder(), Location: f.dir}
		}
		time.Sleep(lockInterval)
	}
	if err := f.write(holderFile, data); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	// The lock file stays: removing it would let two processes lock two files of one name.
	return sync.OnceValue(func() error {
		_ = os.Remove(f.path(holderFile))
		return lock.Unlock()
	}), nil
}

func (f *folder) namedHolder() Holder {
	data, _ := os.ReadFile(f.path(holderFile))
	return decodeHolder(data)
}

func (f *folder) Holder(context.Context) (*Holder, error) {
	lock := flock.New(f.path(lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("look at the lock in %s: %w", f.dir, err)
	case free:
		return nil, lock.Unlock()
	}
	return new(f.namedHolder()), nil
}

// Unlock has nothing to break: a local lock is either free or held by a live process.
func (f *folder) Unlock(ctx context.Context) error {
	holder, err := f.Holder(ctx)
	if holder != nil {
		return &LockedError{Holder: *holder, Location: f.dir}
	}
	return err
}
