//go:build integration

package review_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/testenv"
	"splitter/runbook"
)

func TestIntegrationPage(t *testing.T) {
	browser := startBrowser(t)
	for name, makePlan := range map[string]func(testing.TB) *runbook.Plan{"the platform": platformPlan, "twelve stacks": twelveStacksPlan} {
		t.Run(name, func(t *testing.T) {
			p := makePlan(t)
			b := open(browser, t, pageOf(t, p), "")
			checkFirstScreen(b, p)
			checkSearch(b, p)
			checkOrphanStep(b, p)
			const opened = ".step:first-of-type, .step:first-of-type .group:first-of-type, .entry:first-of-type, #links, #permissions details"
			evaluate[chromedp.Void](b, "document.querySelectorAll('"+opened+"').forEach(e => e.open = true)")
			checkPaper(t, p, b.print())
			checkReadable(b)
		})
	}
	t.Run("more rails than a phone has room for", func(t *testing.T) {
		p := planOf(t, "orders-api-production", rig.Read(t, testenv.Corpus(t, "full", "serverless", "v1.json")), "max: 56\n")
		b := open(browser, t, pageOf(t, p), "")
		if len(b.shown(".diagram.dense")) != 1 {
			t.Fatalf("the diagram of %d stacks is not dense", len(p.To.Stacks))
		}
		checkPaper(t, p, b.print())
		checkReadable(b)
	})
	t.Run("many risks", func(t *testing.T) {
		p := riskyPlan(t)
		b := open(browser, t, pageOf(t, p), "")
		checkFirstScreen(b, p)
		checkPaper(t, p, b.print())
	})
	t.Run("users' text", func(t *testing.T) {
		_, p := awkward(t, fixture.Small())
		b := open(browser, t, pageOf(t, p), "search=PWNED shop-data")
		found := b.shown(".resource")
		if len(found) != 1 || evaluate[int](b, "document.scripts.length") != 1 {
			t.Fatalf("the page has a second script, or the search leaves %q", found)
		}
		rig.Contains(t, found[0], "Partner", strings.ReplaceAll(hostile, "\x1b", `\x1b`))
		rig.Contains(t, evaluate[string](b, "document.title"), "Review of shop")
		rig.Contains(t, b.shown("#risks")[0], "The stack policy of shop is set aside", "NoEcho values, which are never saved: Token")
		checkReadable(b)
	})
}

func checkFirstScreen(b tab, p *runbook.Plan) {
	verdict := reviewOf(p).Verdict
	wanted := map[string][]string{
		"verdict": {verdict.Outcome, verdict.Data}, "digest": {"Plan digest", p.Digest()}, "way-back": {"splitter rollback --stack " + p.Source},
	}
	for _, risk := range verdict.Risks {
		wanted["risks"] = append(wanted["risks"], risk.Text)
	}
	for id, phrases := range wanted {
		rig.Contains(b, oneLine(b.shown("#" + id)[0]), phrases...)
		if bottom := evaluate[float64](b, "document.getElementById('"+id+"').getBoundingClientRect().bottom + scrollY"); bottom > 768 {
			b.Errorf("#%s ends %.0f pixels down", id, bottom)
		}
	}
}

func checkReadable(b tab) {
	script := rig.Read(b, "testdata/unreadable.js")
	for _, scheme := range []string{"light", "dark"} {
		for _, width := range []int64{1366, 1024, 390} {
			b.resize(width, scheme)
			if faults := evaluate[[]string](b, script); len(faults) > 0 {
				b.Errorf("at %d pixels, %s: %q", width, scheme, faults)
			}
		}
	}
}

func checkPaper(t *testing.T, p *runbook.Plan, paper string) {
	pages := strings.Count(paper, "\f")
	if pages > 8 || strings.Count(paper, "Plan "+p.Digest()) != pages {
		t.Errorf("there are %d pages, of which %d name the plan", pages, strings.Count(paper, "Plan "+p.Digest()))
	}
	for _, onlyOnScreen := range []string{"Find a resource", "Why there", "leaving for", "Published by", "IAM policy for"} {
		if strings.Contains(paper, onlyOnScreen) {
			t.Errorf("what was searched for or opened is printed: %q", onlyOnScreen)
		}
	}
	// A line may break inside a word.
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	wanted := slices.Concat(p.Risks, []string{"Not printed: the list of all", "Approved by"})
	for _, step := range p.Steps {
		wanted = append(wanted, fmt.Sprintf("Wave %d:", step.Wave),
			fmt.Sprintf("%d. %s %s. Gate: %s", step.Number, step.Stack, step.Purpose, step.Expectation()))
	}
	for _, r := range p.Moving() {
		if r.Stateful {
			wanted = append(wanted, r.ID)
		}
	}
	paper = squeeze(paper)
	for _, text := range wanted {
		if !strings.Contains(paper, squeeze(text)) {
			t.Errorf("the paper lacks %q", text)
		}
	}
	rig.Contains(t, between(paper, "Theyaredeployedinthisorder", "Allstacks"), p.StackNames()...)
}

// checkSearch looks for the data store that most read through links, by each of its names.
func checkSearch(b tab, p *runbook.Plan) {
	links := map[string][]string{}
	for _, link := range p.To.Links {
		links[link.Producer] = append(links[link.Producer], link.Path)
	}
	stores := slices.DeleteFunc(p.Moving(), func(r runbook.Resource) bool { return r.Layer != "data" || !r.Stateful })
	store := slices.MaxFunc(stores, func(a, b runbook.Resource) int { return len(links[a.ID]) - len(links[b.ID]) })
	construct := strings.TrimSuffix(strings.TrimPrefix(store.Path, p.Source+"/"), "/Resource")
	for _, name := range []string{store.PhysicalID, strings.ToLower(store.ID), construct} {
		b.search(name)
		first := b.shown(".resource")[0]
		if !strings.HasPrefix(first, store.ID+"\n") {
			b.Errorf("the first match for %s is %s", name, first)
		}
		rig.Contains(b, first, append(links[store.ID], "to "+store.To, "belongs with the data stores", "read in "+p.Source+" by ")...)
	}
	b.search("AWS::IAM::Role")
	b.click("#more")
	roles := slices.DeleteFunc(slices.Clone(p.Resources), func(r runbook.Resource) bool { return r.Type != "AWS::IAM::Role" })
	rig.Contains(b, b.shown("#shown")[0], fmt.Sprintf("%d of %d", len(roles), len(p.Resources)))
	agree(b.T, "roles", len(roles), len(b.shown(".resource")))
	b.search(store.ID)
}

func checkOrphanStep(b tab, p *runbook.Plan) {
	step := p.Steps[slices.IndexFunc(p.Steps, func(s runbook.Step) bool { return s.Phase == runbook.Orphan })]
	id := fmt.Sprint("#step-", step.Number)
	b.click(id + " > summary")
	groups := strings.Join(b.shown(id+" .group"), "\n")
	agree(b.T, "leaving", len(step.Allow.Orphan), sum(`(\d+) resources? leaving for`, groups))
	agree(b.T, "reading a link", len(step.Allow.Rewrite), sum(`(\d+) resources? reading a link of equal value`, groups))
	agree(b.T, "policy or order", len(step.Allow.Policies), sum(`(\d+) resources? changing policy or order only`, groups))
	if height := evaluate[float64](b, "document.querySelector('"+id+"').offsetHeight"); height > 1200 || len(b.shown(".entry")) > 0 {
		b.Errorf("the step is %.0f pixels high, or its groups are open", height)
	}
}
