package review

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

// printer writes headings, and prose that is wrapped to the screen.
type printer struct {
	out    io.Writer
	screen ui.Screen
}

func newPrinter(out io.Writer) printer { return printer{out, ui.ScreenOf(out)} }

func (p printer) heading(format string, args ...any) {
	p.screen.Println(ui.Plain, "")
	p.screen.Println(ui.Bold, fmt.Sprintf(format, args...))
}

// PrintAll shows a plan with every list in full.
func (r Review) PrintAll(out io.Writer) {
	p := newPrinter(out)
	p.screen.Println(ui.Bold, r.headline())
	p.screen.Prose("", r.opening())
	p.screen.Prose("", r.Verdict.Data+" "+r.Verdict.MovingData)
	p.screen.Println(ui.Plain, "")
	ui.Table(out, stackTable(r.Stacks))
	p.heading("Risks (%d)", r.Verdict.RiskCount())
	for _, risk := range r.Verdict.Risks {
		for _, text := range append([]string{risk.Text}, risk.Alike...) {
			p.screen.Prose("  - ", string(risk.Topic)+": "+text)
		}
	}
	if moving := r.MovingData(); len(moving) > 0 {
		p.heading("Resources that hold data and move, under Retain (%d)", len(moving))
		Moves(out, moving)
	}
	Recreations(out, r.Recreated())
	if len(r.Links) > 0 {
		p.heading("Links: values that one stack publishes in Parameter Store for others (%d)", len(r.Links))
		p.links(r.plan, r.Links)
	}
	p.staying(r.plan)
	p.heading("Steps")
	Steps(out, r.Steps)
	p.permissions(r.Permissions)
	p.screen.Println(ui.Plain, "")
	ui.Proof(out, r.Proof)
	p.screen.Prose("", r.Verdict.WayBack)
	for _, line := range r.commands() {
		p.screen.Println(ui.Plain, line)
	}
}

func (p printer) permissions(permissions Permissions) {
	p.heading("IAM policy for whoever runs it")
	ui.Printf(p.out, "%s\n", permissions.Caller.Text())
	if permissions.ServiceRole != nil {
		p.heading("IAM policy for %s", strings.Join(permissions.Roles, ", "))
		ui.Printf(p.out, "%s\n", permissions.ServiceRole.Text())
	}
	for _, note := range permissions.Notes {
		p.screen.Prose("  - ", note)
	}
}

func stackTable(stacks []Stack) [][]string {
	rows := [][]string{{"STACK", "BEFORE", "AFTER", "LINKS", "DATA", ""}}
	for _, stack := range stacks {
		after, links, stateful := strconv.Itoa(stack.QuotaAfter), strconv.Itoa(stack.Links), strconv.Itoa(stack.Stateful)
		rows = append(rows, []string{stack.Name, ui.Before(stack.QuotaBefore), after, links, stateful, stack.Remark()})
	}
	return rows
}

// Moves lists resources under the stack that they go to.
func Moves(out io.Writer, resources []runbook.Resource) {
	for _, arriving := range byStack(resources) {
		ui.Printf(out, "  to %s:\n", arriving[0].To)
		var rows [][]string
		for _, r := range arriving {
			rows = append(rows, []string{"  " + ui.ShortType(r.Type), r.ID})
		}
		ui.Table(out, rows)
	}
}

// Recreations lists what is made anew, if anything is.
func Recreations(out io.Writer, recreated []runbook.Resource) {
	p := newPrinter(out)
	recreated = keep(recreated, func(r runbook.Resource) bool { return r.From != r.To })
	if len(recreated) > 0 {
		p.heading("Recreated, as the layout asks (%d)", len(recreated))
	}
	for _, r := range recreated {
		p.screen.Prose("  - ", fmt.Sprintf("%s (%s) in %s: %s", r.ID, r.Type, r.To, fate(r)))
	}
}

func (p printer) links(of *runbook.Plan, links []plan.Link) {
	var rows [][]string
	for _, link := range nameLinks(of, links) {
		route := link.Publisher + " to " + link.ReadBy
		if link.Back {
			route += " (back)"
		}
		rows = append(rows, []string{link.Path, route})
	}
	ui.Table(p.out, rows)
}

func (p printer) staying(of *runbook.Plan) {
	staying := keep(of.Resources, func(r runbook.Resource) bool { return r.Why != "" && r.From == r.To })
	if len(staying) == 0 {
		return
	}
	p.heading("Staying, though they would belong in another stack (%d)", len(staying))
	reasons := group(staying, func(r runbook.Resource) string { return r.Why })
	slices.SortStableFunc(reasons, func(a, b []runbook.Resource) int { return len(b) - len(a) })
	for _, same := range reasons {
		p.screen.Prose("  - ", strings.Join(ids(same), ", ")+": "+withStackNames(of, same[0].Why))
	}
}

// Steps lists steps, and marks the time in which resources have no owner.
func Steps(out io.Writer, steps []Step) {
	screen, widest := ui.ScreenOf(out), len("STACK")
	for _, step := range steps {
		widest = max(widest, len(step.Stack))
	}
	const columns = "  %-4v  %-8v  %-4v  %-*v  "
	screen.Prose(fmt.Sprintf(columns, "STEP", "PHASE", "WAVE", widest, "STACK"), "PURPOSE")
	for _, step := range steps {
		wave := strconv.Itoa(step.Wave)
		if step.Unowned {
			wave += " *"
		}
		screen.Prose(fmt.Sprintf(columns, step.Number, step.Phase, wave, widest, step.Stack), step.Purpose)
	}
	if slices.ContainsFunc(steps, func(step Step) bool { return step.Unowned }) {
		ui.Printf(out, "  * What moves keeps running, but is in no stack until its import.\n")
	}
}
