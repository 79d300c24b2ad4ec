package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"splitter/runbook"
)

const (
	redrawEvery = 100 * time.Millisecond
	// roomForHeading is the narrowest terminal on which a live line also has the run's time and phase.
	roomForHeading = 70
)

// Progress shows a run as it happens. On a terminal each step that is running has a live line, below
// the lines that are final. Between steps there is no live line, so a question can be asked there.
type Progress struct {
	mu      sync.Mutex
	screen  Screen
	began   time.Time
	running []*activity
	// drawn counts the live lines above the cursor.
	drawn  int
	timer  *time.Timer
	closed bool
}

// activity is a step that is running.
type activity struct {
	step   runbook.Step
	began  time.Time
	latest string
}

// NewProgress writes to out. Set Session.Events for it to show CloudFormation's events.
func NewProgress(out io.Writer) *Progress {
	return &Progress{screen: ScreenOf(out), began: time.Now()}
}

// Report shows one thing that happened.
func (p *Progress) Report(event runbook.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if event.Step == nil {
		p.draw(p.line(event, Plain, event.Text))
		return
	}
	at := slices.IndexFunc(p.running, func(a *activity) bool { return a.step.Stack == event.Step.Stack })
	switch event.Kind {
	case runbook.StepStarted:
		if at >= 0 {
			p.running = slices.Delete(p.running, at, at+1)
		}
		p.running = append(p.running, &activity{step: *event.Step, began: time.Now()})
		if p.screen.Live {
			p.draw("")
		} else {
			p.draw(p.line(event, Plain, event.Step.Purpose))
		}
	case runbook.StackEvent:
		if at >= 0 {
			p.running[at].latest = event.Event.Status + " " + event.Event.LogicalID
		}
		if event.Event.Failed() || strings.HasSuffix(event.Event.Status, "ROLLBACK_IN_PROGRESS") {
			p.draw(p.line(event, Red, strings.TrimSuffix(event.Event.LogicalID+" "+event.Event.Status+": "+event.Event.Reason, ": ")))
		}
	case runbook.StepDone, runbook.StepFailed:
		p.finish(event, at)
	default:
		p.draw(p.line(event, Plain, event.Text))
	}
}

func (p *Progress) finish(event runbook.Progress, at int) {
	var took time.Duration
	if at >= 0 {
		took = time.Since(p.running[at].began)
		p.running = slices.Delete(p.running, at, at+1)
	}
	tone, text := Green, "done in "+clock(took)
	if event.Kind == runbook.StepFailed {
		tone, text = Red, "stopped after "+clock(took)
	}
	if p.screen.Live {
		text = event.Step.Purpose + " (" + text + ")"
	}
	p.draw(p.line(event, tone, text))
}

// line is a final line. It is wrapped, never cut short.
func (p *Progress) line(event runbook.Progress, tone Tone, text string) string {
	if event.Step != nil {
		text = event.Step.Stack + ": " + text
	}
	return p.screen.wrap(p.heading(tone, string(event.Phase)), text)
}

// heading starts a line with the time since the run began.
func (p *Progress) heading(tone Tone, phase string) string {
	return p.screen.Paint(Faint, fmt.Sprintf("%7s", clock(time.Since(p.began)))) + "  " + p.screen.Paint(tone,
		fmt.Sprintf("%-10s", phase)) + " "
}

// draw replaces the live lines with a final one, which may be empty, and the live lines as they now are.
func (p *Progress) draw(final string) {
	live := p.liveLines()
	text := eraseAbove(p.drawn) + final + strings.Join(live, "")
	if p.drawn = len(live); p.drawn > 0 && p.timer == nil {
		p.timer = time.AfterFunc(redrawEvery, p.tick)
	}
	if text != "" {
		p.screen.write(text)
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = nil
	p.draw("")
}

// liveLines fit the screen, since a line that wrapped or scrolled away could not be erased.
func (p *Progress) liveLines() []string {
	if !p.screen.Live || p.closed {
		return nil
	}
	width, height := p.screen.Size()
	var lines []string
	for _, a := range p.running[:min(len(p.running), max(height-1, 1))] {
		elapsed := time.Since(a.began)
		spinner := `|/-\`[elapsed/redrawEvery%4]
		lead := Line(a.step.Stack) + " [" + clock(elapsed) + "]: "
		if width >= roomForHeading {
			lead = p.heading(Yellow, string(a.step.Phase)+" "+string(spinner)) + lead
		}
		text := Line(cmp.Or(a.latest, a.step.Purpose))
		if both := Line(a.step.Purpose) + " > " + text; a.latest != "" && ansi.StringWidth(lead+both) < width {
			text = both
		}
		lines = append(lines, ansi.Truncate(lead+text, width-1, "...")+"\n")
	}
	return lines
}

// Close takes the live lines away. It may be called more than once.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.draw("")
}

func clock(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
}

// eraseAbove is what takes that many lines above the cursor off a terminal.
func eraseAbove(lines int) string {
	if lines == 0 {
		return ""
	}
	return "\r" + ansi.CursorUp(lines) + ansi.EraseScreenBelow
}
