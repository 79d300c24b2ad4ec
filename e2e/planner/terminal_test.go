// Package planner_test runs inspect, check and the planner as an operator does.
package planner_test

import (
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	xterm "golang.org/x/term"

	"splitter/e2e/rig"
	"splitter/internal/testenv"
)

const (
	enter = "\r"
	ctrlC = "\x03"
	// patience only ends a test that would otherwise hang.
	patience = 30 * time.Second
)

// terminal is the real program in a pty of 80 by 24, which answers no query.
type terminal struct {
	t       *testing.T
	command *exec.Cmd
	pty     *os.File
	closed  chan struct{}
	presses int

	mu     sync.Mutex
	output strings.Builder
	// seen is how much of the output has been waited for.
	seen int
}

func start(t *testing.T, r *rig.Rig, env []string, args ...string) *terminal {
	t.Helper()
	term := &terminal{t: t, command: r.Command(rig.Binary(t), args...), closed: make(chan struct{})}
	term.command.Env = append(append(term.command.Env, "TERM=xterm-256color", "NO_COLOR=", "CI="), env...)
	var err error
	term.pty, err = pty.StartWithSize(term.command, &pty.Winsize{Cols: 80, Rows: 24})
	r.Must(err)
	t.Cleanup(func() { _ = term.pty.Close() })
	go func() {
		defer close(term.closed)
		// Reading a pty fails once the program has ended.
		_, _ = io.Copy(term, term.pty)
	}()
	return term
}

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.output.Write(data)
}

func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.output.String()
}

// await waits for text that is new since the last wait. Only a screen's first drawing is sure to be whole.
func (term *terminal) await(text string) *terminal {
	term.t.Helper()
	var raw string
	if !testenv.Await(func() bool { raw = term.raw(); return strings.Contains(ansi.Strip(raw[term.seen:]), text) }) {
		term.t.Fatalf("never saw %q in:\n%s", text, ansi.Strip(raw))
	}
	term.seen = len(raw)
	return term
}

// awaitEchoOff waits until the pty's settings are no longer those of a new one.
func (term *terminal) awaitEchoOff() *terminal {
	term.t.Helper()
	fresh, other, err := pty.Open()
	if err != nil {
		term.t.Fatal(err)
	}
	defer fresh.Close()
	defer other.Close()
	usual, _ := xterm.GetState(int(fresh.Fd()))
	hasChanged := func() bool {
		now, _ := xterm.GetState(int(term.pty.Fd()))
		return !reflect.DeepEqual(now, usual)
	}
	if !testenv.Await(hasChanged) {
		term.t.Fatal("the echo stayed on")
	}
	return term
}

// press sends keys, one for each character.
func (term *terminal) press(keys string) *terminal {
	term.t.Helper()
	term.presses += len(keys)
	if _, err := term.pty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
	return term
}

// end waits for the program to exit with the given status, and gives all that it printed.
func (term *terminal) end(code int) string {
	term.t.Helper()
	select {
	case <-term.closed:
	case <-time.After(patience):
		term.t.Fatalf("the program did not end:\n%s", ansi.Strip(term.raw()))
	}
	if err := term.command.Wait(); term.command.ProcessState.ExitCode() != code {
		term.t.Fatalf("exit status: %v, want %d:\n%s", err, code, ansi.Strip(term.raw()))
	}
	return ansi.Strip(term.raw())
}
