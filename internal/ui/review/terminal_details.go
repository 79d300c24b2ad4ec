package review

import (
	"fmt"
	"io"
	"strings"

	"splitter/internal/ui"
	"splitter/runbook"
)

// PrintStory shows the story of one of a plan's resources.
func PrintStory(out io.Writer, of *runbook.Plan, story Story) {
	p := newPrinter(out)
	p.screen.Println(ui.Bold, story.ID+" ("+story.Type+")")
	route := story.Route()
	if story.Stateful {
		route += "; it holds data"
	}
	for _, fact := range [][2]string{
		{"Fate", route}, {"Why", story.Reason}, {"Construct", story.Path}, {"Physical id", story.PhysicalID}, {"Imported by", story.ImportedBy()},
	} {
		if fact[1] != "" {
			p.screen.Prose(fmt.Sprintf("  %-13s", fact[0]), fact[1])
		}
	}
	p.events(story.Events)
	p.values(story.Values)
	if len(story.Reads) > 0 {
		p.heading("It reads other stacks through")
		p.links(of, story.Reads)
	}
	if len(story.Diff) == 0 {
		p.heading("Its text ends as it began")
		return
	}
	p.heading("Its text, before and after the run")
	p.lines("  ", story.Diff)
}

func (p printer) events(events []Event) {
	if len(events) == 0 {
		p.heading("No step touches it")
		return
	}
	var rows [][]string
	for _, event := range events {
		rows = append(rows, []string{fmt.Sprint("step ", event.Step), event.Stack, event.What})
	}
	p.heading("Steps")
	ui.Table(p.out, rows)
}

func (p printer) values(values []Value) {
	if len(values) > 0 {
		p.heading("It passes on")
	}
	for _, value := range values {
		if value.Link != "" {
			value.Name += ", through the link " + value.Link
		}
		p.screen.Prose("  ", value.Name)
		for _, readers := range value.ByStack() {
			var names []string
			for _, reader := range readers {
				names = append(names, reader.String())
			}
			p.screen.Prose("    ", "read in "+readers[0].Stack+" by "+strings.Join(names, ", "))
		}
	}
}

// PrintDiff shows a step, what its edits come to, and then the edits.
func PrintDiff(out io.Writer, diff StepDiff) {
	p := newPrinter(out)
	p.screen.Println(ui.Bold, fmt.Sprintf("Step %d: %s %s (%s phase, wave %d)", diff.Number, diff.Operation, diff.Stack, diff.Phase, diff.Wave))
	p.screen.Prose("", strings.TrimSpace(diff.Purpose+". "+diff.Note))
	p.screen.Prose("Gate: ", diff.Gate)
	for _, g := range diff.Groups {
		p.screen.Prose("  - ", g.Title)
	}
	if diff.Policy != "" {
		p.heading("Stack policy")
		ui.Printf(out, "%s\n", diff.Policy)
	}
	for _, g := range diff.Groups {
		p.heading("== %s", g.Title)
		if g.Note != "" {
			p.screen.Prose("", g.Note)
		}
		for _, entry := range g.Entries {
			p.heading("%s", entry.Label)
			p.lines("", entry.Lines)
		}
	}
}

func (p printer) lines(indent string, lines []string) {
	tones := map[byte]ui.Tone{'+': ui.Green, '-': ui.Red}
	for _, line := range lines {
		p.screen.Println(tones[line[0]], indent+line)
	}
}
