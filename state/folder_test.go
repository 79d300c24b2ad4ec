package state

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestLookingCreatesNothing(t *testing.T) {
	root := filepath.Join(t.TempDir(), "state")
	s := open(t, root, nil)
	if _, err := s.Read(t.Context(), "plan.json"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("read: %v", err)
	}
	if holder, err := s.Holder(t.Context()); holder != nil || err != nil {
		t.Errorf("holder: %v, %v", holder, err)
	}
	if keys, err := Find(root, ""); keys != nil || err != nil {
		t.Errorf("find: %v, %v", keys, err)
	}
	must(t, s.Unlock(t.Context()))
	must(t, s.Remove(t.Context(), "plan.json"))
	if _, err := os.Stat(root); err == nil {
		t.Error("the folder was created")
	}
}

func TestFilesArePrivateAndIgnored(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, open(t, "", nil).Write(t.Context(), "plan.json", nil))
	info, err := os.Stat(".splitter/111111111111/eu-west-1/shop/plan.json")
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode is %v", info.Mode())
	}
	_, err = os.Stat(".splitter/.gitignore")
	must(t, err)
}

func TestAFolderInUseKeepsItsOwnGitignore(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile(".gitignore", []byte("mine"), 0o600))
	must(t, open(t, ".", nil).Write(t.Context(), "plan.json", nil))
	if got, _ := os.ReadFile(".gitignore"); string(got) != "mine" {
		t.Errorf(".gitignore holds %q", got)
	}
	_, err := os.Stat("111111111111/.gitignore")
	must(t, err)
}

func TestFindListsOnlySavedState(t *testing.T) {
	root := filepath.Join(t.TempDir(), "odd [name]")
	saved := []Key{{"1", "eu-west-1", "blog"}, {"1", "eu-west-1", "shop"}, {"2", "us-east-1", "shop"}}
	for _, key := range saved {
		s, err := Open(root, key, nil)
		must(t, err)
		must(t, s.Write(t.Context(), "plan.json", nil))
		must(t, s.Write(t.Context(), "journal.json", nil))
	}
	release, err := open(t, root, nil).Lock(t.Context(), NewHolder("plan"))
	must(t, err)
	must(t, release())
	for name, want := range map[string][]Key{"": saved, "shop": saved[1:], "sho": nil} {
		if got, err := Find(root, name); err != nil || !slices.Equal(got, want) {
			t.Errorf("Find(%q) = %v, %v", name, got, err)
		}
	}
}

func TestLocalLockDiesWithItsHolder(t *testing.T) {
	const variable = "SPLITTER_TEST_HOLD_LOCK"
	if root := os.Getenv(variable); root != "" {
		release, err := open(t, root, nil).Lock(t.Context(), NewHolder("apply"))
		must(t, err)
		fmt.Println("locked")
		_, _ = io.Copy(io.Discard, os.Stdin)
		must(t, release())
		return
	}
	root := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+root)
	_, err := child.StdinPipe()
	must(t, err)
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)

	s := open(t, root, nil)
	if locked, ok := errors.AsType[*LockedError](s.Unlock(t.Context())); !ok || locked.PID != child.Process.Pid {
		t.Errorf("unlocking a live holder: %v", locked)
	}
	must(t, child.Process.Kill())
	_ = child.Wait()
	release, err := s.Lock(t.Context(), NewHolder("resume"))
	must(t, err)
	must(t, release())
}
