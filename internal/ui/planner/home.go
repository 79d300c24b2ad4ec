package planner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/plan"
)

// Planner is the screens over one model.
type Planner struct {
	*Model
	// Offline means that accepting writes the layout alone.
	Offline bool
	// LayoutFile is where the layout will be saved.
	LayoutFile string
}

// Home is the overview and the main menu. news says what has just happened, if anything.
func (p *Planner) Home(news string) *Screen {
	s := &Screen{
		Title: fmt.Sprintf("Split %s: %s", p.monolith.Name(), phrase.Count(len(p.monolith.Template.Resources()), "resource")),
		Table: p.overview(),
	}
	if news != "" {
		s.Body = append(s.Body, news)
	}
	add := func(key, label string, pick func() *Screen, detail func() []string) {
		s.Choices = append(s.Choices, Choice{Key: key, Label: label, Pick: pick, Detail: detail})
	}
	p.offerAccept(s)
	p.offerRoom(s)
	add("m", "Move resources", func() *Screen { return p.chooseGroup(s) },
		lines("Move a type, a construct, a group, a resource or all that a filter matches. You see what follows before you do."))
	if displaced := p.displaced(); len(displaced) > 0 {
		add("w", "See why "+phrase.Count(len(displaced), "resource")+" cannot be where expected", func() *Screen {
			return p.groupList("Not where their type or a rule would put them", displaced, s)
		}, func() []string { return p.whyList(displaced) })
	}
	p.offerSecrets(s)
	add("l", "Look into, add or rename layers", func() *Screen { return p.layers(s) },
		lines("Each layer becomes one stack. A release is quickest when each reads only from those above it."))
	if last := p.LastEdit(); last != "" {
		add("u", "Undo: "+last, func() *Screen { p.Undo(); return p.Home("Undone: " + last + ".") }, nil)
	}
	s.Choices = append(s.Choices, p.saveChoice("Save and come back later"))
	add("q", "Quit without saving", func() *Screen { return p.quit(s) }, nil)
	return s
}

// saveChoice refuses a broken layout, since saving would rewrite the pins that cannot hold.
func (p *Planner) saveChoice(label string) Choice {
	if len(p.now.broken) > 0 {
		return Choice{Key: "s", Label: label, Detail: lines("This cannot be done until the layout is fixed.")}
	}
	return Choice{Key: "s", Label: label, Pick: ending(SaveForLater, ""), Detail: lines("Writes only " +
		p.LayoutFile + ". The next splitter plan starts from it.")}
}

func (p *Planner) overview() []string {
	rows := [][]string{{"LAYER", "BEFORE", "AFTER", "LINKS", "STATEFUL", "STACK"}}
	counts := ui.CountLayers(p.now.Result)
	for _, layer := range p.now.Layout.Layers {
		row := []string{layer.Name, "", "", "", "", "(none while empty)"}
		if i := slices.IndexFunc(counts, func(c ui.LayerCount) bool { return c.Layer == layer.Name }); i >= 0 {
			c := counts[i]
			after := fmt.Sprintf("%s %3d", ui.Gauge(c.After, plan.MaxResources, 8), c.After)
			row = []string{c.Layer, ui.Before(c.Before), after, strconv.Itoa(c.Links), strconv.Itoa(c.Stateful), c.Stack}
		}
		rows = append(rows, row)
	}
	var table strings.Builder
	ui.Table(&table, rows)
	return strings.Split(strings.TrimSuffix(table.String(), "\n"), "\n")
}

func (p *Planner) offerAccept(s *Screen) {
	if broken := p.now.broken; len(broken) > 0 {
		s.Body = append(s.Body, "The layout has "+phrase.Count(len(broken), "problem")+", and cannot be accepted as it is.")
		s.Choices = append(s.Choices, Choice{
			Key: "f", Label: "Fix the layout: take the nearest that can hold", Detail: lines(problemLines(broken)...),
			Pick: func() *Screen { p.Mend(); return p.Home("Mended the layout.") },
		})
		return
	}
	label, detail := "Accept, and save the layout and the plan", []string{
		"Writes " + p.LayoutFile + " and a plan to review. Nothing changes in AWS until apply.",
	}
	if p.Offline {
		label, detail = "Accept, and save the layout", []string{
			"Proves that every resource evaluates as before, and writes " + p.LayoutFile + ".",
		}
	}
	if over := p.now.CheckQuotas(); len(over) > 0 {
		s.Body = append(s.Body, "Too large: "+over[0].What+".")
		detail = problemLines(over)
	}
	for _, risk := range p.now.Risks {
		detail = append(detail, "Mind: "+risk)
	}
	s.Choices = append(s.Choices, Choice{Key: "a", Label: label, Pick: ending(Accept, ""), Detail: lines(detail...)})
}

func problemLines(problems plan.Problems) []string {
	var text []string
	for _, problem := range problems {
		text = append(text, problem.What+".", "  "+problem.Remedy)
	}
	return text
}

func (p *Planner) offerSecrets(s *Screen) {
	for i, secret := range p.Secrets() {
		if secret.Wanting > 0 {
			s.Body = append(s.Body,
				fmt.Sprintf("The NoEcho value %s keeps %s from moving.", secret.Name, phrase.Count(secret.Wanting, "resource")))
		}
		detail := []string{"Typed unseen, and never saved: apply asks for it again. It frees:"}
		for _, r := range secret.Holds {
			detail = append(detail, "  "+r.ID)
		}
		choice := Choice{Label: "Give the value of " + secret.Name, Pick: ending(AskSecret, secret.Name), Detail: lines(detail...)}
		if i == 0 {
			choice.Key = "v"
		}
		s.Choices = append(s.Choices, choice)
	}
}

// displaced lists the single resources that do not have the layer they asked for.
func (p *Planner) displaced() []Group {
	return p.singles(func(id string) bool { return p.now.Spots[id].Why != "" })
}

func (p *Planner) singles(keep func(id string) bool) []Group {
	return slices.DeleteFunc(slices.Clone(p.Groups()), func(g Group) bool { return g.Kind != Resource || !keep(g.Name) })
}

func (p *Planner) whyList(displaced []Group) []string {
	var reasons ui.Reasons
	for _, g := range displaced {
		reasons.Add(g.Name, p.now.Spots[g.Name].Why)
	}
	return reasonLines(reasons)
}

func (p *Planner) quit(home *Screen) *Screen {
	if p.LastEdit() == "" {
		return ending(Quit, "")()
	}
	return &Screen{Title: "Quit, and lose " + phrase.Count(len(p.history), "change") + "?", Back: home, Choices: []Choice{
		{Key: "n", Label: "No, go back", Pick: func() *Screen { return home }},
		p.saveChoice("Save the layout, and quit"),
		{Key: "y", Label: "Yes, quit without saving", Pick: ending(Quit, "")},
	}}
}

// Refusal tells why saving failed, and leads back to the overview with every edit intact.
func (p *Planner) Refusal(err error) *Screen {
	home := p.Home("")
	return &Screen{Title: "That could not be saved", Back: home, Choices: []Choice{
		{Label: "Back to the planner", Pick: func() *Screen { return home }, Detail: lines(strings.Split(err.Error(), "\n")...)},
	}}
}
