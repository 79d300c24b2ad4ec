package state

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"splitter/internal/stack"
)

func shop() Key { return Key{Account: "111111111111", Region: "eu-west-1", Stack: "shop"} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, location string, objects Objects) Store {
	t.Helper()
	s, err := Open(location, shop(), objects)
	must(t, err)
	return s
}

// memory is S3 in a map. created, if set, decides what a successful conditional write answers.
type memory struct {
	objects      sync.Map
	created      func() error
	deniesDelete bool
}

func (m *memory) GetObject(ctx context.Context, bucket, key string) ([]byte, error) {
	if body, ok := m.objects.Load(bucket + "/" + key); ok {
		return []byte(body.(string)), ctx.Err()
	}
	return nil, stack.ErrNotFound
}

func (m *memory) PutObject(_ context.Context, bucket, key string, body []byte) error {
	m.objects.Store(bucket+"/"+key, string(body))
	return nil
}

func (m *memory) CreateObject(_ context.Context, bucket, key string, body []byte) error {
	if _, taken := m.objects.LoadOrStore(bucket+"/"+key, string(body)); taken {
		return stack.ErrConflict
	}
	if m.created != nil {
		return m.created()
	}
	return nil
}

func (m *memory) ReplaceObject(_ context.Context, bucket, key string, old, body []byte) error {
	if !m.objects.CompareAndSwap(bucket+"/"+key, string(old), string(body)) {
		return stack.ErrConflict
	}
	return nil
}

func (m *memory) DeleteObject(_ context.Context, bucket, key string) error {
	m.objects.Delete(bucket + "/" + key)
	return nil
}

func (m *memory) DeleteObjectIf(ctx context.Context, bucket, key string, wanted func([]byte) bool) error {
	body, err := m.GetObject(ctx, bucket, key)
	if errors.Is(err, stack.ErrNotFound) || err == nil && !wanted(body) {
		return nil
	} else if err != nil {
		return err
	}
	if m.deniesDelete {
		return stack.ErrDenied
	}
	if ctx.Err() == nil {
		m.objects.CompareAndDelete(bucket+"/"+key, string(body))
	}
	return ctx.Err()
}

func TestFolderIsAStore(t *testing.T) { checkStore(t, t.TempDir(), nil) }

func TestBucketIsAStore(t *testing.T) { checkStore(t, "s3://team/state/", &memory{}) }

func TestBrokenBucketLock(t *testing.T) { checkBrokenLock(t, "s3://team", &memory{}) }

// checkStore is what every kind of store promises.
func checkStore(t *testing.T, location string, objects Objects) {
	t.Run("files", func(t *testing.T) {
		s, ctx := open(t, location, objects), t.Context()
		for _, content := range []string{"a long first version", "second", ""} {
			must(t, s.Write(ctx, "templates/data.json", []byte(content)))
			if got, err := s.Read(ctx, "templates/data.json"); err != nil || !bytes.Equal(got, []byte(content)) {
				t.Errorf("read %q, %v; want %q", got, err, content)
			}
		}
		must(t, s.Remove(ctx, "templates/data.json"))
		must(t, s.Remove(ctx, "templates/data.json"))
		if _, err := s.Read(ctx, "templates/data.json"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading a removed file: %v", err)
		}
		for _, name := range []string{"", "../other", "/abs", `a\b`, lockFile, holderFile} {
			if s.Write(ctx, name, nil) == nil {
				t.Errorf("wrote a file named %q", name)
			}
		}
	})
	t.Run("a second holder is refused by name", func(t *testing.T) {
		first, second, holder := open(t, location, objects), open(t, location, objects), NewHolder("apply")
		ctx, cancel := context.WithCancel(t.Context())
		release, err := first.Lock(ctx, holder)
		must(t, err)
		cancel()
		_, err = second.Lock(t.Context(), holder)
		locked, ok := errors.AsType[*LockedError](err)
		if !ok || locked.Holder != holder || !strings.Contains(err.Error(), holder.User+"@"+holder.Host+" (apply") {
			t.Fatalf("second lock: %v", err)
		}
		if got, err := second.Holder(t.Context()); err != nil || got == nil || *got != holder {
			t.Errorf("holder is %v, %v", got, err)
		}
		must(t, release())
		must(t, release())
		if got, err := second.Holder(t.Context()); got != nil || err != nil {
			t.Errorf("after release, the holder is %v, %v", got, err)
		}
		must(t, first.Write(t.Context(), "after", nil))
		must(t, second.Unlock(t.Context()))
	})
	t.Run("one of many wins", func(t *testing.T) {
		var winners atomic.Int32
		var group sync.WaitGroup
		for range 8 {
			s := open(t, location, objects)
			group.Go(func() {
				if release, err := s.Lock(t.Context(), NewHolder("apply")); err == nil {
					winners.Add(1)
					t.Cleanup(func() { must(t, release()) })
				}
			})
		}
		group.Wait()
		if winners.Load() != 1 {
			t.Errorf("%d holders at once", winners.Load())
		}
	})
}

func checkBrokenLock(t *testing.T, location string, objects Objects) {
	ctx, old, successor := t.Context(), open(t, location, objects), open(t, location, objects)
	release, err := old.Lock(ctx, NewHolder("apply"))
	must(t, err)
	must(t, old.Write(ctx, "journal", []byte("old")))
	must(t, successor.Unlock(ctx))
	if err := old.Write(ctx, "journal", []byte("late")); !errors.Is(err, ErrLockLost) {
		t.Errorf("write after the lock was broken: %v", err)
	}
	_, err = successor.Lock(ctx, NewHolder("rollback"))
	must(t, err)
	if err := old.Remove(ctx, "journal"); !errors.Is(err, ErrLockLost) || !strings.Contains(err.Error(), "(rollback") {
		t.Errorf("remove under a successor: %v", err)
	}
	must(t, release())
	if holder, err := old.Holder(ctx); err != nil || holder == nil || holder.Command != "rollback" {
		t.Errorf("the old holder's release left %v, %v", holder, err)
	}
	if got, _ := successor.Read(ctx, "journal"); string(got) != "old" {
		t.Errorf("the journal holds %q", got)
	}
}

func TestBucketLockSurvivesALostReply(t *testing.T) {
	s := open(t, "s3://team", &memory{created: func() error { return stack.ErrConflict }})
	_, err := s.Lock(t.Context(), NewHolder("apply"))
	must(t, err)
	must(t, s.Write(t.Context(), "journal", nil))
}

func TestInterruptedBucketLockLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := open(t, "s3://team", &memory{created: func() error { cancel(); return ctx.Err() }})
	if _, err := s.Lock(ctx, NewHolder("apply")); !errors.Is(err, context.Canceled) {
		t.Fatalf("lock: %v", err)
	}
	if holder, err := s.Holder(t.Context()); holder != nil || err != nil {
		t.Errorf("left the lock with %v, %v", holder, err)
	}
}

func TestDamagedBucketLockHoldsUntilBroken(t *testing.T) {
	objects := &memory{}
	must(t, objects.PutObject(t.Context(), "team", "111111111111/eu-west-1/shop/.lock.json", []byte("{")))
	s := open(t, "s3://team", objects)
	if _, err := s.Lock(t.Context(), NewHolder("apply")); err == nil || !strings.Contains(err.Error(), "splitter unlock") {
		t.Fatalf("lock: %v", err)
	}
	must(t, s.Unlock(t.Context()))
	_, err := s.Lock(t.Context(), NewHolder("apply"))
	must(t, err)
}

func TestOpenRefuses(t *testing.T) {
	for _, location := range []string{"s3://", "s3:///prefix", "gs://team"} {
		if _, err := Open(location, shop(), &memory{}); err == nil {
			t.Errorf("opened %s", location)
		}
	}
	if _, err := Open("s3://team", shop(), nil); err == nil {
		t.Error("opened S3 without a client")
	}
	for _, name := range []string{"", "..", "a/b", "arn:aws:cloudformation"} {
		if _, err := Open(t.TempDir(), Key{"1", "r", name}, nil); err == nil {
			t.Errorf("opened the stack %q", name)
		}
	}
}
