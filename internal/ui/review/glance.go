package review

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"splitter/internal/phrase"
	"splitter/internal/ui"
)

// brevity says how much a glance leaves to --all.
type brevity struct {
	spaced bool
	stacks stacksForm
	// riskLines is how many lines each risk gets, and risks how many are shown. 0 is all.
	riskLines, risks int
}

type stacksForm int

const (
	asTable stacksForm = iota
	asList
	asCount
)

// Print shows a plan within the screen, or within 80 by 24 where there is none. It is as full as fits.
func (r Review) Print(out io.Writer) {
	screen := ui.ScreenOf(out)
	width, height := screen.Size()
	tries := []brevity{{stacks: asTable, spaced: true}, {stacks: asTable}, {stacks: asList, spaced: true}}
	for _, form := range []stacksForm{asList, asCount} {
		for _, lines := range []int{0, 4, 3, 2} {
			tries = append(tries, brevity{stacks: form, riskLines: lines})
		}
	}
	for risks := len(r.Verdict.Risks) - 1; risks > 0; risks-- {
		tries = append(tries, brevity{stacks: asCount, riskLines: 2, risks: risks})
	}
	var g glance
	for _, b := range tries {
		// The shell's prompt takes a row.
		if g = r.glance(width, b); g.rows() < height {
			break
		}
	}
	for _, line := range g.lines {
		screen.Println(line.tone, line.text)
	}
}

// glance is the lines of one screen.
type glance struct {
	brevity
	width int
	lines []tonedLine
}

type tonedLine struct {
	tone ui.Tone
	text string
}

func (r Review) glance(width int, b brevity) glance {
	g := glance{brevity: b, width: width}
	g.add(ui.Bold, g.wrap("", r.headline())...)
	g.add(ui.Plain, g.wrap("", r.opening())...)
	tone := ui.Green
	if r.Verdict.DataAtRisk {
		tone = ui.Yellow
	}
	g.add(tone, g.wrap("", r.Verdict.Data+" "+r.Verdict.MovingData)...)
	g.space()
	g.addStacks(r.Summary)
	g.space()
	g.addRisks(r.Verdict)
	g.space()
	g.add(ui.Plain, r.commands()...)
	g.add(ui.Plain, g.wrap("More: ", fmt.Sprintf("--all, --resource ID, --step 1 to %d, --html FILE, --policy", len(r.Steps)))...)
	return g
}

func (r Review) headline() string {
	return fmt.Sprintf("Plan %s for %s (%s)", r.Digest, r.Source, r.Stage)
}

func (r Review) opening() string {
	return fmt.Sprintf("%s It takes %s in %s, in account %s, %s.",
		r.Verdict.Outcome, phrase.Count(len(r.Steps), "step"), phrase.Count(r.Waves, "wave"), r.Account, r.Region)
}

// commands are never wrapped, so that they can be copied.
func (r Review) commands() []string {
	if r.Apply == "" {
		return []string{"Where it stands: " + r.Status, "Way back: " + r.Rollback}
	}
	return []string{"Run it: " + r.Apply, "Way back: " + r.Rollback}
}

func (g *glance) addStacks(s Summary) {
	var table strings.Builder
	ui.Table(&table, stackTable(s.Stacks))
	rows, list := strings.Split(strings.TrimSuffix(table.String(), "\n"), "\n"), g.listOfSizes(s.Stacks)
	tableFits := !slices.ContainsFunc(rows, func(row string) bool { return len(row) > g.width })
	switch {
	case g.stacks == asTable && tableFits:
		g.add(ui.Plain, rows...)
	case g.stacks == asCount && len(list) > 1:
		g.add(ui.Plain, g.wrap("Sizes: ", fmt.Sprintf("at most %d in each stack (see --all)", s.Fullest().QuotaAfter))...)
	default:
		g.add(ui.Plain, list...)
	}
}

func (g *glance) listOfSizes(stacks []Stack) []string {
	var sizes []string
	for _, stack := range stacks {
		// No stack has an underscore in its name, so one can stand for a space at which no line may break.
		size := fmt.Sprintf("%s_%d", stack.Name, stack.QuotaAfter)
		if !stack.New {
			size += fmt.Sprintf("_(was_%d)", stack.QuotaBefore)
		}
		sizes = append(sizes, size)
	}
	lines := g.wrap("Sizes: ", strings.Join(sizes, ", "))
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, "_", " ")
	}
	return lines
}

func (g *glance) addRisks(v Verdict) {
	shown := v.Risks[:cmp.Or(g.risks, len(v.Risks))]
	g.add(ui.Bold, fmt.Sprintf("Risks (%d)", v.RiskCount()))
	for _, risk := range shown {
		topic := string(risk.Topic)
		if len(risk.Alike) > 0 {
			topic += fmt.Sprintf(" (1 of %d alike)", len(risk.Alike)+1)
		}
		g.add(ui.Plain, g.clip(g.wrap("- ", topic+": "+risk.Text), g.riskLines)...)
	}
	if rest := countRisks(v.Risks[len(shown):]); rest > 0 {
		g.add(ui.Plain, fmt.Sprintf("- %d more, which --all lists", rest))
	}
}

func (g *glance) wrap(lead, text string) []string { return ui.Wrap(lead, text, g.width) }

// clip keeps the first lines, or all if most is 0, and says where the rest is.
func (g *glance) clip(lines []string, most int) []string {
	const more = " ... (see --all)"
	if most == 0 || len(lines) <= most {
		return lines
	}
	last := lines[most-1]
	for ansi.StringWidth(last+more) > g.width && strings.Contains(strings.TrimSpace(last), " ") {
		last = last[:strings.LastIndex(last, " ")]
	}
	return append(lines[:most-1], last+more)
}

func (g *glance) add(tone ui.Tone, lines ...string) {
	for _, text := range lines {
		g.lines = append(g.lines, tonedLine{tone, text})
	}
}

func (g *glance) space() {
	if g.spaced {
		g.add(ui.Plain, "")
	}
}

// rows counts as a terminal does, which folds a line that is too long.
func (g *glance) rows() int {
	rows := 0
	for _, line := range g.lines {
		rows += max(1, (ansi.StringWidth(line.text)+g.width-1)/g.width)
	}
	return rows
}
