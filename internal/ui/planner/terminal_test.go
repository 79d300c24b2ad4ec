package planner

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"splitter/internal/cfn"
	"splitter/internal/fixture"
	"splitter/internal/stack"
	"splitter/internal/testenv"
)

// keys presses each named key, and types any other word. It draws after each, as the program does.
func keys(w *window, words string) {
	named := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "up": tea.KeyUp, "down": tea.KeyDown, "pgdown": tea.KeyPgDown,
	}
	for word := range strings.FieldsSeq(words) {
		if code, ok := named[word]; ok {
			w.Update(tea.KeyPressMsg{Code: code})
			w.View()
			continue
		}
		for _, r := range word {
			w.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
			w.View()
		}
	}
}

func opened(tb testing.TB, text string) (*Planner, *window) {
	p := &Planner{Model: fresh(tb, text), LayoutFile: "splitter.yaml"}
	return p, newWindow(p.Home(""))
}

func sees(t *testing.T, w *window, phrases ...string) {
	t.Helper()
	view := ansi.Strip(w.View().Content)
	for _, phrase := range phrases {
		if !strings.Contains(view, phrase) {
			t.Errorf("missing %q in:\n%s", phrase, view)
		}
	}
}

func TestEveryScreenFits(t *testing.T) {
	for _, size := range []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: 50, Height: 14}} {
		p, w := opened(t, fixture.Platform(120))
		w.Update(size)
		tour := "down tab esc w pgdown tab esc esc m zzz esc m role enter up tab esc n ! enter esc n extra enter down enter esc esc esc esc l 2 l down esc r esc esc esc q"
		for _, layers := range []int{0, 25} {
			for i := range layers {
				if err := p.AddLayer("layer"+strconv.Itoa(i), 0); err != nil {
					t.Fatal(err)
				}
			}
			w.ended = false
			w.open(p.Home("News."))
			for word := range strings.FieldsSeq(tour) {
				keys(w, word)
				view := strings.Split(ansi.Strip(w.View().Content), "\n")
				fits := len(view) == size.Height
				for _, line := range view {
					fits = fits && ansi.StringWidth(line) <= size.Width
				}
				if !fits || len(w.screen.shown()) > 0 && !strings.Contains(strings.Join(view, "\n"), "\n> ") {
					t.Fatalf("after %q at %v, the screen does not fit or has no cursor:\n%s", word, size, strings.Join(view, "\n"))
				}
			}
		}
	}
}

func TestJourney(t *testing.T) {
	p, w := opened(t, shop)
	sees(t, w, "The NoEcho value Password keeps 1 resource from moving")
	keys(w, "m policy enter up")
	sees(t, w, "This cannot be done", "AWS::IAM::Policy cannot be imported")
	if keys(w, "enter"); p.LastEdit() != "" {
		t.Errorf("an impossible move was made: %s", p.LastEdit())
	}
	keys(w, "esc esc m alarm enter n data enter")
	sees(t, w, "there is already a layer called data")
	keys(w, "esc n enter")
	sees(t, w, "> After edge", "adds 1 link", "Worker: app → monitoring")
	keys(w, "enter l 2 r storage enter")
	sees(t, w, "shop-monitoring", "shop-storage", "Undo: rename data to storage")
	keys(w, "u q")
	sees(t, w, "Quit, and lose 1 change?")
	if keys(w, "n v"); w.outcome != (Outcome{AskSecret, "Password"}) || p.now.Layer("Table") != "data" || p.now.Layer("Errors") != "monitoring" {
		t.Errorf("ended on %v with %v", w.outcome, layersOf(p.Model))
	}
}

func TestMakingRoom(t *testing.T) {
	p, w := opened(t, fixture.App{Kind: fixture.RestAPI, Resources: 400}.Template())
	sees(t, w, "shop would have 384 resources, above the maximum of 300", "BEFORE", "394")
	keys(w, "n")
	sees(t, w, "> audit", "frees 32: 384 → 352")
	keys(w, "enter")
	sees(t, w, "shop-audit", "shop would have 352")
	if keys(w, "r"); reopened(t, p.Model).now.Largest().Resources > 300 {
		t.Errorf("the largest is %+v", p.now.Largest())
	}
}

func TestMovingAllThatAFilterMatches(t *testing.T) {
	p, w := opened(t, shop)
	keys(w, "m dynamodb down")
	sees(t, w, `> all that match "dynamodb"`, "2 resources: 2 in data")
	if keys(w, "enter up enter"); p.now.Layer("Table") != "network" || p.now.Layer("Archive") != "network" {
		t.Errorf("got %v", layersOf(p.Model))
	}
}

func TestALayoutThatNeedsASecretAgain(t *testing.T) {
	for _, first := range []*Model{fresh(t, shop), withRoom(t, shop, 0)} {
		needsASecretAgain(t, first)
	}
}

func needsASecretAgain(t *testing.T, first *Model) {
	t.Helper()
	first.Supply("Password")
	p := &Planner{Model: New(monolith(t, shop), first.Placement().Settled(), nil)}
	w := newWindow(p.Home(""))
	sees(t, w, "The layout has 1 problem", "Database cannot be in data", "Give the value of Password")
	if keys(w, "a s"); w.ended {
		t.Fatal("a broken layout could be saved")
	}
	keys(w, "f")
	sees(t, w, "Accept")
	if p.Supply("Password"); p.now.Layer("Database") != "data" {
		t.Errorf("with the value, Database is in %s", p.now.Layer("Database"))
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const evil, shown = "\x1b]0;owned\a\x1b[2J", `\x1b]0;owned\a\x1b[2J`
	p, w := opened(t, strings.NewReplacer(
		"shop/Worker/Resource", `"shop/\e]0;owned\a\e[2J/Resource"`, "shop/Errors/Resource", `"shop/\e]0;owned\a\e[2J/Errors"`).Replace(shop))
	check := func() {
		t.Helper()
		if sees(t, w, shown); strings.Contains(w.View().Content, "\x1b]") || strings.Contains(w.View().Content, "\x1b[2J") {
			t.Errorf("an escape reached the terminal: %q", w.View().Content)
		}
	}
	for _, step := range []string{"m owned", "down", "up enter", "down enter"} {
		keys(w, step)
		check()
	}
	w.open(p.Refusal(errors.New(evil)))
	check()
}

func TestChooseStack(t *testing.T) {
	w := newWindow(ChooseStack("eu-west-1", []stack.Description{
		{Name: "shop-prod"}, {Name: "blog"}, {Name: "shop-nested", ParentID: "shop-prod"},
		{Name: "shop-draft", Status: stack.ReviewInProgress},
	}))
	if keys(w, "shop enter"); w.outcome != (Outcome{Accept, "shop-prod"}) {
		t.Errorf("chose %v", w.outcome)
	}
}

// BenchmarkKey times one key press and the drawing after it, for the keys that do the most work.
func BenchmarkKey(b *testing.B) {
	text, err := cfn.ReadText(testenv.Platform(b))
	if err != nil {
		b.Fatal(err)
	}
	proposal := withRoom(b, text, 0)
	saved := New(proposal.monolith, proposal.Placement().Settled(), nil)
	for _, c := range []struct{ name, before, key string }{
		{"open the list", "", "m"},
		{"suggest", "", "n"},
		{"preview a suggestion", "n", "down"},
		{"filter", "m", "a"},
		{"scroll", "m", "down"},
		{"preview a move", "m alarm enter", "down"},
		{"preview a move that drags many", "m alarm enter", "up"},
		{"preview a new layer", "m alarm enter n", "enter"},
		{"make a move", "m alarm enter n enter", "enter"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				model := *saved
				w := newWindow((&Planner{Model: &model}).Home(""))
				keys(w, c.before)
				b.StartTimer()
				keys(w, c.key)
			}
		})
	}
}
