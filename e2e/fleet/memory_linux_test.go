package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/testenv"
)

// peakMegabytes runs a command and follows its high-water mark. The figure that wait gives would not
// do: Linux starts it at the size of the parent, which here holds the sandbox.
func (w world) peakMegabytes(args ...string) float64 {
	command := w.command(args...)
	var output strings.Builder
	command.Stdout = &output
	w.Must(command.Start())
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	var kilobytes float64
	for {
		select {
		case err := <-ended:
			if err != nil || kilobytes == 0 {
				w.T.Fatalf("fleet %s: %v, at %v kB:\n%s", args, err, kilobytes, &output)
			}
			return kilobytes * 1024 / 1e6
		case <-time.After(10 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			if _, mark, ok := strings.Cut(string(status), "VmHWM:"); ok {
				_, _ = fmt.Sscan(mark, &kilobytes)
			}
		}
	}
}

// BenchmarkFleetPlanMemory plans copies of the corpus's 499-resource platform, each in its own account.
func BenchmarkFleetPlanMemory(b *testing.B) {
	template := rig.Read(b, testenv.Platform(b))
	for _, size := range [][2]int{{20, 4}, {80, 4}, {20, 16}} {
		b.Run(fmt.Sprintf("environments=%d/parallelism=%d", size[0], size[1]), func(b *testing.B) {
			w, file := world{rig.New(b, sandbox.Options{})}, "groups:\n- environments:\n"
			for i := range size[0] {
				account := strconv.Itoa(100_000_000_000 + i)
				w.Must(w.Box.Region(account, fixture.Region).Deploy("shop", template, nil, stack.Settings{}))
				file += "  - {stack: shop, role: \"arn:aws:iam::" + account + ":role/ops\"}\n"
			}
			w.Write("fleet.yaml", file)
			for range b.N {
				_ = os.Remove(filepath.Join(w.Dir, "splitter.yaml"))
				b.ReportMetric(w.peakMegabytes("plan", "--yes", "--parallelism", strconv.Itoa(size[1])), "peak-MB")
			}
		})
	}
}
