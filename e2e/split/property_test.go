package split_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/plan"
	"splitter/runbook"
)

// randomLayout has two layers on each side of the source, and a rule for about half the resources.
func randomLayout(random *rand.Rand, template *cfn.Template) string {
	layers := []string{"network", "data", "app", "edge", "monitoring"}
	var text strings.Builder
	text.WriteString("layers: [" + strings.Join(layers, ", ") + "]\nrules:\n")
	for _, r := range template.Resources() {
		if random.IntN(2) == 0 {
			fmt.Fprintf(&text, "  - {id: %s, layer: %s}\n", r.ID, layers[random.IntN(len(layers))])
		}
	}
	return text.String()
}

func TestRandomLayoutsKeepEveryResourceOnceAndReadForwards(t *testing.T) {
	for seed := range uint64(500) {
		text, parameters := fixture.Random(seed)
		template := cfntest.Parse(t, text)
		layout, err := plan.ParseLayout("layout", randomLayout(rand.New(rand.NewPCG(seed, 1)), template))
		if err != nil {
			t.Fatal(err)
		}
		m, err := migrate.Offline("shop", template, parameters)
		if err != nil {
			t.Fatal(err)
		}
		// Render fails unless every resource and output evaluates as before.
		result, err := migrate.Render(m, layout)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, r := range template.Resources() {
			owners := 0
			for _, s := range result.Stacks {
				if plan.Holds(s.Template, r.ID) {
					owners++
				}
			}
			if owners != 1 {
				t.Errorf("seed %d: %s has %d owners", seed, r.ID, owners)
			}
		}
		for _, link := range result.Links {
			for _, reader := range link.Readers {
				if reader != "app" && layout.Index(reader) <= layout.Index(link.Layer) {
					t.Errorf("seed %d: %s reads %s from %s", seed, reader, link.Path, link.Layer)
				}
			}
		}
		requireSettledLayoutRepeats(t, result)
	}
}

func requireSettledLayoutRepeats(t *testing.T, result *plan.Result) {
	t.Helper()
	settled, err := plan.ParseLayout("layout", result.LayoutText())
	if err != nil {
		t.Fatal(err)
	}
	again, err := migrate.Render(result.Monolith, settled)
	if err != nil || len(again.Stacks) != len(result.Stacks) {
		t.Fatalf("the settled layout gives other stacks (%v):\n%s", err, result.LayoutText())
	}
	for i, s := range again.Stacks {
		if s.Template.Text() != result.Stacks[i].Template.Text() {
			t.Errorf("the settled layout gives another template for %s", s.Name)
		}
	}
	replanned, err := plan.Place(result.Monolith, settled, nil)
	if err != nil || replanned.LayoutText() != result.LayoutText() {
		t.Errorf("planning again changes the layout (%v):\n%s\n%s", err, result.LayoutText(), replanned.LayoutText())
	}
}

// Each stack is split, moved again under another layout, and that move is rolled back from some phase.
func TestRandomStacksSplitMoveAgainAndRollBack(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text, parameters := fixture.Random(seed)
			r := rig.New(t, sandbox.Options{}).Deploy(text, parameters)
			template, err := cfn.Parse(text)
			r.Must(err)
			random := rand.New(rand.NewPCG(seed, 2))
			for range 3 {
				p, _, err := r.TryPlan(randomLayout(random, template), migrate.Given{})
				if r.Must(err); len(p.Steps) == 0 {
					continue
				}
				before := r.Region.Stacks()
				until := []runbook.Phase{runbook.Retain, runbook.Orphan, ""}[random.IntN(3)]
				r.Must(r.Apply(migrate.Options{Until: until}))
				r.Must(r.RollBack(migrate.Options{}))
				r.Must(r.Harm())
				requireSameStacks(t, before, r.Region.Stacks())
				_, _, err = r.TryPlan(rig.Read(t, r.Dir+"/splitter.yaml"), migrate.Given{})
				r.Must(err)
				r.Must(r.Apply(migrate.Options{}))
				r.Must(r.Harm())
				for _, moved := range p.Moving() {
					if owner := r.Owner(moved.ID); owner != moved.To {
						t.Errorf("%s is in %s, want %s", moved.ID, owner, moved.To)
					}
				}
			}
		})
	}
}

func requireSameStacks(t *testing.T, want, got map[string]sandbox.Stack) {
	t.Helper()
	if len(want) != len(got) {
		t.Errorf("there are %d stacks, want %d", len(got), len(want))
	}
	for name, s := range want {
		if got[name].Template != s.Template || got[name].Settings.TerminationProtection != s.Settings.TerminationProtection {
			t.Errorf("%s is not as it was:\n%s\nwant:\n%s", name, got[name].Template, s.Template)
		}
	}
}
