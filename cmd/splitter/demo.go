package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/cfn"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/sam"
	"splitter/internal/sandbox"
	"splitter/internal/sandbox/transform"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

const (
	demoStack     = "shop"
	demoResources = 499
)

func (a *app) demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "Split a stack of 499 resources, or your own template, on the sandbox",
		Description: "The sandbox is a built-in model of CloudFormation, so the demo needs no account.\n" +
			"It writes no file, and makes up any values that your template needs.\n\n" +
			"Example:\n  splitter demo\n  splitter demo --template shop.yaml",
		Flags: append([]cli.Flag{
			templateFlag("split this template `FILE` instead"),
			&cli.StringFlag{Name: "layout", TakesFile: true, Usage: "follow this layout `FILE` instead of the proposal"},
			&cli.DurationFlag{Name: "latency", Value: 400 * time.Millisecond, Usage: "the `DURATION` of every simulated stack operation"},
			maxFlag(), jsonFlag(),
		}, parameterFlags()...),
		Action: a.demo,
	}
}

// demoReport is the result of demo. All of it is simulated.
type demoReport struct {
	Before       int                   `json:"before"`
	Stacks       []ui.LayerCount       `json:"stacks"`
	Resources    map[string]plan.Spot  `json:"resources"`
	Proof        plan.Proof            `json:"proof"`
	Waves        int                   `json:"waves"`
	Verification *migrate.Verification `json:"verification,omitempty"`
	// Harmed counts the user's resources that the sandbox saw deleted or replaced, beyond those that the plan makes anew.
	Harmed int `json:"harmed"`
}

func (a *app) demo(c *cli.Context) error {
	template, err := readTemplate(c)
	if template == nil && err == nil {
		template, err = cfn.Parse(fixture.Platform(demoResources))
	}
	if err != nil {
		return err
	}
	template = sam.AsIfPackaged(template)
	limit, err := readMax(c)
	if err != nil {
		return err
	}
	layout, err := readLayout(c, c.IsSet("layout"))
	if err != nil {
		return err
	}
	translate := sam.Remembering(sam.Python)
	box, parameters, err := stage(c, template, translate)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "splitter-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	client := awsclient.NewAt("http://127.0.0.1", fixture.Region, box.Transport(), awsclient.Options{Poll: 20 * time.Millisecond})
	session, err := session.Open(c.Context, client, folder, demoStack)
	if err != nil {
		return err
	}
	session.SAM = translate
	survey, err := migrate.TakeSurvey(c.Context, session, layout, migrate.Given{Template: template, Parameters: parameters})
	if err != nil {
		return err
	}
	if layout, err = migrate.MakeRoom(c.Context, session, survey, layout, limit); err != nil {
		return err
	}
	ui.Notes(a.log, "Mind", survey.Notes)
	proposal, err := migrate.Propose(c.Context, session, survey, layout)
	if err != nil {
		return err
	}
	p, result, before := proposal.Plan, proposal.Result, box.Default().Resources()
	summary := demoReport{
		Before: len(survey.Stacks[0].Resources), Stacks: ui.CountLayers(result), Resources: result.Spots, Proof: p.Proof, Waves: p.Waves(),
	}
	ui.Printf(a.log, "On the sandbox, a model of CloudFormation: %s has %s.\n\n", demoStack, phrase.Count(summary.Before, "resource"))
	if len(p.Steps) == 0 {
		return report(a, c, summary, func() { ui.Placement(a.out, result) })
	}
	if err := migrate.SavePlan(c.Context, session, p, nil); err != nil {
		return err
	}
	progress := ui.NewProgress(a.log)
	session.Report = progress.Report
	outcome, err := migrate.Apply(c.Context, session, migrate.Options{
		Secrets: func(names []string) (map[string]string, error) { return a.askSecrets(c.Context, names, parameters) },
	})
	progress.Close()
	if err != nil {
		return err
	}
	before = slices.DeleteFunc(before, func(r sandbox.Resource) bool {
		return slices.ContainsFunc(p.Resources, func(planned runbook.Resource) bool {
			return planned.ID == r.LogicalID && planned.Recreate != ""
		})
	})
	summary.Verification, summary.Harmed = outcome.Verification, countHarmed(before, box.Default().Resources())
	if summary.Harmed > 0 {
		return fmt.Errorf("the sandbox saw %s deleted or left without an owner", phrase.Count(summary.Harmed, "resource"))
	}
	return report(a, c, summary, func() { a.showDemo(result, summary) })
}

// stage deploys the template on a new sandbox, with stand-ins for all that it needs from outside.
func stage(c *cli.Context, template *cfn.Template, translate sam.Translator) (*sandbox.Sandbox, map[string]string, error) {
	given, err := readParameters(c)
	if err != nil {
		return nil, nil, err
	}
	inputs := fixture.Invent(template, demoStack)
	for _, p := range template.Parameters() {
		if p.NoEcho && p.HasDefault {
			inputs.Parameters[p.Name] = p.Default
		}
	}
	maps.Copy(inputs.Parameters, given)
	if _, err := migrate.Offline(demoStack, template, inputs.Parameters); err != nil {
		return nil, nil, cfn.InFile(c.String("template"), err)
	}
	env := cfn.Environment{
		Account: fixture.Account, Region: fixture.Region, Partition: "aws", StackName: demoStack, Parameters: inputs.Parameters,
	}
	macros, includes := transform.Needs(template, env)
	options := sandbox.Options{
		Latency: sandbox.Fixed(c.Duration("latency")), Macros: map[string]transform.Macro{}, SAM: translate.AsService,
	}
	for _, name := range macros {
		options.Macros[name] = func(fragment *cfn.Node) (*cfn.Node, error) { return fragment, nil }
	}
	box := sandbox.New(options)
	for _, address := range includes {
		bucket, key, _ := strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
		box.S3().Put(bucket, key, []byte("{}"))
	}
	for name, value := range inputs.SSM {
		box.Default().SetParameter(name, value)
	}
	for name, value := range inputs.Exports {
		box.Default().AddExport(name, value)
	}
	if err := box.Default().Deploy(demoStack, template.Text(), inputs.Parameters, stack.Settings{}); err != nil {
		return nil, nil, fmt.Errorf("the sandbox cannot deploy this template as it stands: %w\n"+
			"  If a made-up value is the cause, give your own with --parameter", err)
	}
	return box, inputs.Parameters, nil
}

func countHarmed(before, after []sandbox.Resource) int {
	safe := map[uint64]bool{}
	for _, r := range after {
		safe[r.Serial] = !r.Deleted && !r.Emptied && r.Owner != ""
	}
	return len(slices.DeleteFunc(before, func(r sandbox.Resource) bool { return r.Owner == "" || r.Emptied || safe[r.Serial] }))
}

func (a *app) showDemo(result *plan.Result, summary demoReport) {
	ui.Printf(a.out, "\nSplit in %s (simulated):\n", phrase.Count(summary.Waves, "wave"))
	ui.Placement(a.out, result)
	ui.Notes(a.out, "Mind", result.Crowding())
	ui.Printf(a.out, "\n")
	ui.Proof(a.out, summary.Proof)
	ui.Verification(a.out, summary.Verification)
	ui.Printf(a.out, "The sandbox's own record: %d deleted, replaced or left without an owner.\n", summary.Harmed)
	ui.Notes(a.out, "Not counted, since the layout has them made anew", result.Layout.Recreate)
}
