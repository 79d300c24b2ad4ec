package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/ui"
	"splitter/internal/ui/planner"
	"splitter/plan"
)

var errLeftPlanner = errors.New("left the planner, and saved nothing")

// asksPlanner reports whether plan has a person to ask.
func (a *app) asksPlanner(c *cli.Context) bool { return a.interactive && !c.Bool("yes") }

func (a *app) show(c *cli.Context, first *planner.Screen) (planner.Outcome, error) {
	if os.Getenv("TERM") == "dumb" {
		return planner.Outcome{}, errors.New("this terminal cannot show the planner (TERM=dumb)\n" +
			"  Take the proposal with --yes, edit the layout, and plan again")
	}
	var terminal planner.Terminal = planner.Console{In: a.in, Out: a.log, NoColour: os.Getenv("NO_COLOR") != ""}
	return terminal.Show(c.Context, first)
}

// chooseSession opens --stack, or else the stack that the operator picks from a list.
func (a *app) chooseSession(c *cli.Context) (*session.Session, error) {
	if c.String("stack") != "" || !a.asksPlanner(c) {
		return a.session(c)
	}
	client, err := connect(c)
	if err != nil {
		return nil, err
	}
	stacks, err := client.ListStacks(c.Context)
	if err != nil {
		return nil, err
	}
	screen := planner.ChooseStack(client.Region(), stacks)
	if len(screen.Choices) == 0 {
		return nil, fmt.Errorf("there is no stack in %s\n  Check --region and --profile", client.Region())
	}
	outcome, err := a.show(c, screen)
	if err != nil {
		return nil, err
	}
	if outcome.Action == planner.Quit {
		return nil, errLeftPlanner
	}
	return openSession(c, client, outcome.Name)
}

// runPlanner lets the operator shape a layout, and saves it. A refusal leads back into the planner,
// so that no edit is lost to it.
func (a *app) runPlanner(c *cli.Context, s *subject, layout *plan.Layout) (*planReport, error) {
	p := &planner.Planner{Model: planner.New(s.monolith, layout, s.current), Offline: c.Bool("offline"), LayoutFile: c.String("layout")}
	screen := p.Home("")
	for {
		outcome, err := a.show(c, screen)
		if err != nil {
			return nil, err
		}
		var summary *planReport
		switch outcome.Action {
		case planner.Quit:
			return nil, errLeftPlanner
		case planner.AskSecret:
			if screen, err = a.supplySecret(c, p, outcome.Name); err != nil {
				return nil, err
			}
			continue
		case planner.SaveForLater:
			summary = &planReport{result: plan.Split(p.Placement()), advice: "No plan was saved, " +
				"and any earlier one is as it was. Run the same command to go on."}
			err = writeLayout(c, p.Placement())
		case planner.Accept:
			summary, err = s.save(p.Placement().Layout)
		}
		if err == nil || c.Err() != nil {
			return summary, err
		}
		// It stays on the terminal after the planner has closed.
		ui.Printf(a.log, "%v\n", err)
		p.Refresh()
		screen = p.Refusal(err)
	}
}

func (a *app) supplySecret(c *cli.Context, p *planner.Planner, name string) (*planner.Screen, error) {
	value, err := a.askSecret(c.Context, name)
	if err != nil {
		return nil, err
	}
	if value == "" || value == stack.Masked {
		return p.Home("No value was given for " + name + "."), nil
	}
	p.Supply(name)
	return p.Home("What needs " + name + " can move now. The value is not saved: apply will ask for it."), nil
}
