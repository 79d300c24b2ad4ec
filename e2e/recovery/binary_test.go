//go:build unix

package recovery

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

// held is the real binary in mid-apply, waiting for the reply to its first call after the orphan step.
type held struct {
	*rig.Rig
	apply  *exec.Cmd
	output strings.Builder
	goOn   func()
	flags  []string
}

func (h *held) splitter(code int, args ...string) string {
	h.T.Helper()
	return h.Splitter(code, append(args, h.flags...)...).Output()
}

func holdAfterOrphan(t *testing.T, location string) *held {
	t.Helper()
	h := &held{Rig: rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil), flags: []string{"--stack", "shop", "--state", location}}
	h.Box.S3().Put("team", "exists", []byte("."))
	h.splitter(0, "plan", "--yes")
	reached, released := make(chan struct{}), make(chan struct{})
	h.goOn = sync.OnceFunc(func() { close(released) })
	t.Cleanup(h.goOn)
	var once atomic.Bool
	h.Box.Intercept(func(sandbox.Call) sandbox.Fault {
		if h.Owner("Table") == "" && once.CompareAndSwap(false, true) {
			close(reached)
			<-released
		}
		return sandbox.NoFault
	})
	h.apply = h.Command(rig.Binary(t), append([]string{"apply", "--yes"}, h.flags...)...)
	h.apply.Stdout, h.apply.Stderr = &h.output, &h.output
	h.Must(h.apply.Start())
	<-reached
	return h
}

func (h *held) wait() int {
	_ = h.apply.Wait()
	return h.apply.ProcessState.ExitCode()
}

func TestSIGKILLWhileTheTableHasNoOwner(t *testing.T) {
	for _, location := range []string{".splitter", "s3://team/state"} {
		t.Run(location, func(t *testing.T) {
			t.Parallel()
			h := holdAfterOrphan(t, location)
			holder := "pid " + strconv.Itoa(h.apply.Process.Pid)
			rig.Contains(t, h.splitter(1, "apply", "--yes"), "locked by", holder)
			h.Must(h.apply.Process.Kill())
			h.wait()
			h.goOn()
			rig.Contains(t, h.splitter(0, "status"), "In no stack", "Table", "splitter resume --stack shop --state "+location)
			if strings.HasPrefix(location, "s3://") {
				h.Dir = t.TempDir()
				rig.Contains(t, h.splitter(1, "resume", "--yes"), holder, "splitter unlock --stack shop --state "+location)
				rig.Contains(t, h.splitter(1, "unlock"), "--yes")
				h.splitter(0, "unlock", "--yes")
			}
			h.splitter(0, "resume", "--yes")
			h.Must(h.Harm())
			h.splitter(0, "apply", "--yes")
		})
	}
}

func TestSIGINTPauses(t *testing.T) {
	t.Parallel()
	h := holdAfterOrphan(t, ".splitter")
	h.Must(h.apply.Process.Signal(os.Interrupt))
	if code := h.wait(); code != 1 {
		t.Errorf("exit status %d", code)
	}
	h.goOn()
	rig.Contains(t, h.output.String(), "paused", "In no stack", "Table", "splitter resume --stack shop", "splitter rollback --stack shop")
	h.splitter(0, "rollback", "--yes")
	if stacks := h.Region.Stacks(); len(stacks) != 1 || stacks["shop"].Template != fixture.Small() {
		t.Error("the rollback did not restore the source")
	}
	h.Must(h.Harm())
}

func TestRunStopsOnceItsLockIsBroken(t *testing.T) {
	t.Parallel()
	h := holdAfterOrphan(t, "s3://team/state")
	h.splitter(0, "unlock", "--yes")
	operations := len(h.Region.Operations())
	h.goOn()
	if code := h.wait(); code != 1 || len(h.Region.Operations()) != operations {
		t.Errorf("the run went on without its lock, and exited with %d", code)
	}
	rig.Contains(t, h.output.String(), "lock was broken")
	h.splitter(0, "resume", "--yes")
	h.Must(h.Harm())
}
