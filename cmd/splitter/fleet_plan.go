package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"splitter/internal/fleet"
	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/plan"
)

func (a *app) fleetPlanCommand() *cli.Command {
	return &cli.Command{
		Name:  "plan",
		Usage: "Plan every environment, and report blockers, differences and quotas",
		Description: "Only reads from AWS. Where there is no layout yet, it proposes one that suits every environment.\n\n" +
			"Example:\n  splitter fleet plan --yes",
		Flags:  fleetFlags(layoutFlag(), maxFlag(), boolFlag("yes", "take the proposed layout, where there is none yet"), jsonFlag()),
		Action: a.fleetPlan,
	}
}

func (a *app) fleetPlan(c *cli.Context) error {
	limit, err := readMax(c)
	if err != nil {
		return err
	}
	layout, err := readLayout(c, false)
	if err != nil {
		return err
	}
	project, err := a.findSource("")
	if err != nil {
		return err
	}
	return a.onFleet(c, func(f *fleet.Fleet, table *ui.FleetTable) (*fleet.Report, error) {
		open := f.Open
		f.Open = func(e fleet.Environment) (*session.Session, error) {
			s, err := open(e)
			if err == nil && project != nil {
				_, err = a.consultApp(c.Context, s, project)
			}
			return s, err
		}
		return f.Plan(c.Context, layout, limit, func(proposal *plan.Placement) error {
			table.Hide()
			ui.ProposedLayers(a.log, proposal)
			question := fmt.Sprintf("Write the proposed layout to %s, and save the plans?", c.String("layout"))
			if err := a.agree(c, table, question); err != nil {
				return err
			}
			return writeLayout(c, proposal)
		})
	})
}
