package review_test

import (
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/phrase"
	"splitter/internal/ui/review"
	"splitter/plan"
	"splitter/runbook"
)

func TestEveryKindOfPlanIsReviewedTruly(t *testing.T) {
	from := func(template, layout string) func(testing.TB) *runbook.Plan {
		return func(tb testing.TB) *runbook.Plan { return planOf(tb, "shop", template, layout) }
	}
	for _, c := range []struct {
		name string
		plan func(testing.TB) *runbook.Plan
		says []string
	}{
		{"the platform", platformPlan, []string{"but 1 risk concerns data", "which the gate counts only here", "This is not DatabaseB269D8BB"}},
		{"a loss accepted for every resource", from(fixture.Small(), "acknowledge:\n  '*': [Tags, UncheckedDrift]\n"), []string{
			"Data may be at risk", "may change Tags of any resource", "where AWS cannot check a resource for drift",
		}},
		{"a queue called Queue", from(queueWithPolicy, "resources:\n  data: [Queue, Senders]\nrecreate: [Senders]\n"), []string{
			"The plan puts no data at risk", "Queue and topic policies cannot be imported",
		}},
		{"data that cannot move", from(databaseWithPassword, ""), []string{
			"Data that cannot move", "Database stays in shop. It would belong in shop-data, but it needs the NoEcho parameter Password",
		}},
		{"twelve stacks", twelveStacksPlan, []string{"with no gap in service", "stand-ins deleted", "empty placeholder removed"}},
		{"a gap", from(fixture.Small(), "recreate: [Record]\n"), []string{"1 other is made anew in another stack, with a gap in service"}},
		{"a later move", laterMove("layers: [{name: network}, {name: store, holds: data}, {name: app, source: true}]\n"), []string{
			"Rearrange shop into 3 stacks", "4 of 12 resources move to shop and 1 new stack", "shop-data and shop-edge are emptied and deleted",
			"2 resources imported under Retain; 3 links imported under Retain",
		}},
		{"a move back", laterMove("layers: [{name: app, source: true}]\n"), []string{"Join shop into 1 stack", "1 tombstone removed"}},
		{"SAM as written", from(samTemplate(), ""), []string{"6 from transforms", "1 with a false condition", "by Globals.Function"}},
		{"SAM expanded", from(samTemplate(), "max: 10\n"), []string{"The SAM template gives way"}},
		{"many risks", riskyPlan, []string{"Data may be at risk", "26 risks", "19 more like it", "may reboot it", "cannot check Vpc for drift"}},
		{"saved by the release", releasedPlan, []string{"with a gap in service", "The plan puts no data at risk"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := c.plan(t)
			page := pageOf(t, p)
			text := withoutTags(page)
			for _, want := range c.says {
				if !strings.Contains(text, want) {
					t.Errorf("the page does not say %q", want)
				}
			}
			checkHeadline(t, p, page)
			checkStacks(t, p, page)
			checkSteps(t, p)
			checkWords(t, p, page)
			checkTerminal(t, p)
		})
	}
}

func withoutTags(page string) string {
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))
}

// between gives the part of text after the first start and before the next end.
func between(text, start, end string) string {
	_, rest, _ := strings.Cut(text, start)
	part, _, _ := strings.Cut(rest, end)
	return part
}

// sum adds up the numbers that the pattern's group matches.
func sum(pattern, text string) int {
	total := 0
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[1])
		total += n
	}
	return total
}

func agree(t *testing.T, what string, numbers ...int) {
	t.Helper()
	if slices.Min(numbers) != slices.Max(numbers) {
		t.Errorf("%s: %v should be one number", what, numbers)
	}
}

func checkHeadline(t *testing.T, p *runbook.Plan, page string) {
	summary, stacks := withoutTags(between(page, "<header", "</header>")), between(page, `id="stacks"`, "</section>")
	rows, total, _ := strings.Cut(stacks, `class="total"`)
	data := slices.DeleteFunc(p.Moving(), func(r runbook.Resource) bool { return !r.Stateful })
	agree(t, "moving", len(p.Moving()), sum(`(\d+) of \d+ resources move`, summary), strings.Count(page, "<span>moves from "),
		sum(`class="group"><summary><b>(\d+) resources? leaving for`, page), sum(`<b>(\d+) resources? imported`, page))
	agree(t, "data", len(data), sum(`(\d+) resources? that holds? data`, summary), sum(`<h3>(\d+) to`, between(page, `id="data"`, "</section>")))
	agree(t, "made anew", len(p.Recreated()), sum(`(\d+) others? \w+ made anew`, summary),
		sum(`<dt>(\d+) ×`, between(page, `id="remade"`, "</section>")))
	agree(t, "links", len(p.To.Links), sum(`through (\d+) link`, summary), sum(`class="publishes">(\d+)<`, rows),
		sum(`(\d+) links?\b`, rows), sum(`&#43; (\d+) link`, total), strings.Count(stacks, "<tr><td>"))
	agree(t, "yours", sum(`\d+ of (\d+) resources move`, summary), sum(`(\d+) of yours`, rows), sum(`(\d+) of yours`, total))
	agree(t, "all stacks", sum(`(\d+) resources?</b>`, rows), sum(`(\d+) resources?</b>`, total))
	agree(t, "stacks", len(p.To.Stacks), sum(`into (\d+) stack`, summary))
	agree(t, "steps", len(p.Steps), sum(`It takes (\d+) step`, summary), strings.Count(page, `class="step"`))
	agree(t, "waves", p.Waves(), sum(`in (\d+) wave`, summary), strings.Count(page, ` id="wave-`), strings.Count(page, `href="#wave-`))
	risks := between(page, `id="risks"`, "</dl>")
	agree(t, "risks", sum(`<h2>(\d+) risk`, risks), strings.Count(risks, "<dd>")+sum(`(\d+) more like it`, risks))
	rig.Contains(t, withoutTags(risks), p.Risks...)
}

// checkStacks holds each row of the diagram to the stack's final template.
func checkStacks(t *testing.T, p *runbook.Plan, page string) {
	rows := strings.Split(between(page, `class="diagram`, `class="total"`), `<li class="stack">`)[1:]
	agree(t, "rows", len(rows), len(p.StackNames()))
	for i, stack := range p.To.Stacks {
		final, err := p.Declared(stack.State)
		if err != nil {
			t.Fatal(err)
		}
		size := len(final.Resources())
		if stack.Name == p.Source {
			size += p.Generated
		}
		agree(t, stack.Name, size, sum(`(\d+) resources?</b>`, rows[i]), sum(`\b(\d+) \w`, between(rows[i], `class="makeup">`, "<")))
		publishers := map[string]bool{}
		for _, link := range p.To.Links {
			if _, reads := final.Parameter(plan.ReadPrefix + link.Key()); reads {
				publishers[link.Layer] = true
			}
		}
		agree(t, "the stacks that "+stack.Name+" reads", len(publishers), strings.Count(rows[i], `<i class="reads">`))
	}
}

// checkSteps requires that each step's groups add up to the numbers in its gate, and hold each edit once.
func checkSteps(t *testing.T, p *runbook.Plan) {
	for _, step := range p.Steps {
		diff, err := review.Diff(p, step.Number)
		if err != nil {
			t.Fatal(err)
		}
		counts, grouped, edits := map[review.Clause]int{}, map[string]int{}, map[string]int{}
		for _, g := range diff.Groups {
			if strings.Contains(g.Title, "other part") && slices.ContainsFunc(g.Entries, func(e review.Entry) bool { return e.Name == plan.Reserved }) {
				t.Errorf("step %d does not say what splitter's own record is", step.Number)
			}
			counts[g.Clause] += sum(`^(\d+) `, g.Title)
			for _, entry := range g.Entries {
				if len(entry.Lines) > 0 {
					grouped[entry.Section+"."+entry.Name]++
				}
			}
		}
		for _, edit := range diff.Edits {
			edits[edit.Section+"."+edit.Name] = 1
		}
		if !maps.Equal(grouped, edits) {
			t.Errorf("step %d has %d edits, and its groups %d", step.Number, len(edits), len(grouped))
		}
		for clause, words := range map[review.Clause]string{
			review.Removes: "remove", review.Adds: "add", review.Deletes: "delete", review.Respells: "respell", review.Policies: "DependsOn of",
		} {
			agree(t, fmt.Sprint("step ", step.Number, " ", words), counts[clause], sum(words+` (\d+)`, diff.Gate))
		}
		agree(t, fmt.Sprint("step ", step.Number, " imports"), counts[review.Imports], len(step.Imports))
		if leaving := sum(`Set Retain on (\d+) resources? that will leave`, step.Purpose); leaving > 0 {
			var titles strings.Builder
			for _, g := range diff.Groups {
				titles.WriteString(g.Title + "\n")
			}
			agree(t, fmt.Sprint("step ", step.Number, " retains"), leaving, sum(`(\d+) \w+ (?:given Retain|under Retain already)`, titles.String()))
		}
	}
}

// checkWords requires that a term is explained where it first stands, and that no stack goes by its layer's name.
func checkWords(t *testing.T, p *runbook.Plan, page string) {
	body := strings.ReplaceAll(between(page, "<body>", "<script>"), "<dfn>", "DEFINED:")
	text := withoutTags(body)
	for _, term := range []string{"link", "wave", "tombstone", "gate", "Retain", "respell"} {
		if first := regexp.MustCompile(`(DEFINED:)?\b(?i:` + term + `)s?\b`).FindString(text); !strings.HasPrefix(first, "DEFINED:") {
			t.Errorf("%q is not explained where it first stands", term)
		}
	}
	for _, stack := range p.To.Stacks {
		if layer := regexp.MustCompile(` in ` + stack.Layer + `[ ,.].*`).FindString(text); layer != "" {
			t.Errorf("%s goes by the name of its layer: %s", stack.Name, layer)
		}
	}
}

func checkTerminal(t *testing.T, p *runbook.Plan) {
	var glance, all strings.Builder
	r := reviewOf(p)
	r.Print(&glance)
	r.PrintAll(&all)
	rows := 0
	for line := range strings.Lines(glance.String()) {
		width := len(line) - 1
		if rows += max(1, (width+79)/80); width > 80 && !strings.HasPrefix(line, "Run it: ") {
			t.Errorf("this line is %d wide: %s", width, line)
		}
	}
	// The prompt takes the last row.
	if rows > 23 {
		t.Errorf("the review takes %d rows:\n%s", rows, glance.String())
	}
	for _, text := range []string{glance.String(), all.String()} {
		rig.Contains(t, oneLine(text), p.Digest(), r.Verdict.Outcome, r.Verdict.Data, phrase.Count(len(p.Steps), "step"), "splitter rollback",
			fmt.Sprintf("Risks (%d)", r.Verdict.RiskCount()), string(r.Verdict.Risks[0].Topic))
		rig.Contains(t, text, p.StackNames()...)
	}
	rig.Contains(t, all.String(), p.Risks...)
}
