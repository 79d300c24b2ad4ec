package ui

import (
	"io"
	"sync"
	"time"

	"splitter/runbook"
)

// Progress shows a run as it happens, a line at a time.
type Progress struct {
	mu      sync.Mutex
	out     io.Writer
	began   time.Time
	started map[int]time.Time
}

// NewProgress writes to out.
func NewProgress(out io.Writer) *Progress {
	return &Progress{out: out, began: time.Now(), started: map[int]time.Time{}}
}

// Report shows one thing that happened.
func (p *Progress) Report(event runbook.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := event.Text
	switch event.Kind {
	case runbook.StepStarted:
		p.started[event.Step.Number], text = time.Now(), event.Step.Purpose
	case runbook.StepDone:
		text = "done in " + time.Since(p.started[event.Step.Number]).Round(100*time.Millisecond).String()
	case runbook.StepFailed:
		text = "stopped"
	case runbook.StackEvent:
		return
	}
	if event.Step != nil {
		text = event.Step.Stack + ": " + text
	}
	Printf(p.out, "%6.1fs  %-9s  %s\n", time.Since(p.began).Seconds(), event.Phase, Line(text))
}

// Close ends the display.
func (p *Progress) Close() {}
