//go:build unix

package ui

import (
	"io"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"splitter/internal/stack"
	"splitter/runbook"
)

func TestLiveLinesFitAndLeaveAPromptAlone(t *testing.T) {
	t.Setenv("TERM", "xterm")
	outer, inner, err := pty.Open()
	if err == nil {
		err = pty.Setsize(inner, &pty.Winsize{Rows: 24, Cols: 40})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = outer.Close() }()
	seen := make(chan string)
	go func() {
		text, _ := io.ReadAll(outer)
		seen <- string(text)
	}()
	p, data, edge := NewProgress(inner), &runbook.Step{Stack: "data", Purpose: "Import"}, &runbook.Step{Stack: "edge", Purpose: "Import"}
	p.Report(runbook.Progress{Kind: runbook.StepStarted, Step: data})
	p.Report(runbook.Progress{Kind: runbook.StepStarted, Step: edge})
	p.Report(runbook.Progress{
		Kind: runbook.StackEvent, Step: edge, Event: stack.Event{Status: "IMPORT_COMPLETE", LogicalID: "\x1b[2J" + strings.Repeat("x", 80)},
	})
	p.Report(runbook.Progress{Kind: runbook.StepDone, Step: data})
	p.Report(runbook.Progress{Kind: runbook.StepDone, Step: edge})
	Printf(inner, "Go on? ")
	p.tick()
	p.Close()
	_ = inner.Close()

	text := <-seen
	if !strings.HasSuffix(text, "Go on? ") || strings.Contains(text, "\x1b[2J") || !strings.Contains(text, `s]: IMPORT_COMPLETE \x1b[2J`) {
		t.Errorf("got %q", text)
	}
	for line := range strings.Lines(text) {
		if ansi.StringWidth(line) >= 40 {
			t.Errorf("this line would wrap: %q", line)
		}
	}
}
