package main

import (
	"github.com/urfave/cli/v2"

	"splitter/internal/cfn"
	"splitter/internal/inventory"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/plan"
)

func (a *app) inspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "Show where a stack's resources come from, and how near it is to each quota",
		ArgsUsage: "[TEMPLATE or cdk.out]",
		Description: "It counts resources by type, layer and CDK construct. " +
			"It lists those that hold data without Retain, and those that\n" +
			"cannot move. A template needs no account. With only --stack, it reads the deployed stack.\n\n" +
			"Example:\n  splitter inspect --stack shop\n  splitter inspect --template shop.yaml\n  splitter inspect cdk.out --stack shop",
		Flags:  localFlags(layoutFlag(), boolFlag("all", "print every list in full")),
		Action: a.withTemplateArgument(a.inspect),
	}
}

func (a *app) inspect(c *cli.Context) error {
	layout, err := readLayout(c, c.IsSet("layout"))
	if err != nil {
		return err
	}
	take := a.inspectDeployed
	if c.IsSet("template") {
		take = inspectLocal
	}
	result, err := take(c, layout)
	if err != nil {
		return err
	}
	return report(a, c, result, func() { ui.Inventory(a.out, result, c.Bool("all")) })
}

func inspectLocal(c *cli.Context, layout *plan.Layout) (inventory.Report, error) {
	whole, err := localWhole(c)
	if err != nil {
		return inventory.Report{}, err
	}
	m, notes, err := localMonolith(c, sam.Remembering(sam.Python), whole, layout)
	if err != nil {
		return inventory.Report{}, err
	}
	whole.Processed = m.Transformed()
	report := inventory.Take(m, []inventory.Stack{whole}, layout, nil)
	report.Notes = append(report.Notes, notes...)
	return report, nil
}

func (a *app) inspectDeployed(c *cli.Context, layout *plan.Layout) (inventory.Report, error) {
	parameters, err := readParameters(c)
	if err != nil {
		return inventory.Report{}, err
	}
	session, err := a.session(c)
	if err != nil {
		return inventory.Report{}, err
	}
	survey, err := migrate.TakeSurvey(c.Context, session, layout, migrate.Given{Parameters: parameters})
	if err != nil {
		return inventory.Report{}, err
	}
	return inventory.Take(survey.Monolith, deployedStacks(survey.Stacks), layout, survey.Current), nil
}

func deployedStacks(deployed []session.Deployed) []inventory.Stack {
	stacks := make([]inventory.Stack, len(deployed))
	for i, d := range deployed {
		env := cfn.Environment{StackName: d.Name, StackID: d.ID, Parameters: map[string]string{}}
		for name, parameter := range d.Parameters {
			env.Parameters[name] = parameter.Effective()
		}
		stacks[i] = inventory.Stack{Name: d.Name, Template: d.Template, Processed: d.Processed, Env: env}
	}
	return stacks
}
