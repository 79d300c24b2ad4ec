// Package sam_test follows SAM stacks into their expanded form, through deploys, and back.
package sam_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/diff"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/sandbox"
	"splitter/plan"
)

// shop has a table and that many functions, of which each is six resources with its log group.
func shop(functions int) string {
	var text strings.Builder
	text.WriteString(`Transform: AWS::Serverless-2016-10-31
Parameters:
  Token: {Type: String, NoEcho: true, Default: unset}
Globals:
  Function: {Runtime: python3.13, Handler: app.handler, CodeUri: "s3://artifacts/one", AutoPublishAlias: live}
Resources:
  Files: {Type: "AWS::S3::Bucket"}
  Orders: {Type: "AWS::Serverless::SimpleTable"}
`)
	for i := range functions {
		fmt.Fprintf(&text, `  Job%[1]d:
    Type: AWS::Serverless::Function
    Properties:
      Environment: {Variables: {TABLE: !Ref Orders}}
      Events:
        Get: {Type: Api, Properties: {Path: /job%[1]d, Method: get}}
  Job%[1]dLogs: {Type: "AWS::Logs::LogGroup", Properties: {LogGroupName: !Sub "/aws/lambda/${Job%[1]d}"}}
`, i)
	}
	return text.String()
}

// crowded is a maximum that shop(6) can meet only in the expanded form.
const crowded = "max: 30\n"

type env struct{ *rig.Rig }

func deployed(t *testing.T, template string) env {
	e := env{rig.New(t, sandbox.Options{})}
	e.SAM = rig.OutlineOfSAM
	e.Deploy(template, nil)
	return e
}

func (e env) split(layout string) env {
	e.T.Helper()
	_, _, err := e.TryPlan(layout, migrate.Given{})
	e.Must(err)
	e.Must(e.Apply(migrate.Options{}))
	e.Must(e.Harm())
	return e
}

func (e env) layoutText() string { return rig.Read(e.T, filepath.Join(e.Dir, "splitter.yaml")) }

func (e env) parse(layout string) *plan.Layout {
	parsed, err := plan.ParseLayout("splitter.yaml", layout)
	e.Must(err)
	return parsed
}

func (e env) deploy(template, layout string, parameters map[string]string) (*deploy.Outcome, error) {
	options := deploy.Options{Template: cfntest.Parse(e.T, template), Layout: e.parse(layout), Parameters: parameters}
	return deploy.Run(e.T.Context(), e.Session(), options)
}

func (e env) owners() map[string]string {
	owners := map[string]string{}
	for _, r := range e.Region.Resources() {
		if r.Owner != "" && !r.Deleted && r.Type != plan.MarkerType {
			owners[r.LogicalID] = r.Owner
		}
	}
	return owners
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("it went ahead, and should have said %q", phrases)
	}
	rig.Contains(t, err.Error(), phrases...)
}

func TestAFunctionMovesWithAllThatSAMMakesForIt(t *testing.T) {
	e := deployed(t, shop(6)).split(crowded)
	rig.Contains(t, e.layoutText(), "sam: expanded")
	owners, moved := e.owners(), 0
	for id, owner := range owners {
		if function := id[:min(len(id), 4)]; strings.HasPrefix(id, "Job") && owner != owners[function] {
			t.Errorf("%s is in %s, and its function in %s", id, owner, owners[function])
		} else if id == function && owner != e.Stack {
			moved++
		}
	}
	if moved == 0 || owners["Orders"] != "shop-data" {
		t.Errorf("the owners are %v", owners)
	}

	fresh := env{rig.New(t, sandbox.Options{})}
	fresh.SAM = rig.OutlineOfSAM
	_, err := fresh.deploy(shop(6), e.layoutText(), nil)
	if fresh.Must(err); !maps.Equal(fresh.owners(), owners) {
		t.Errorf("a new environment has %v, and the split one %v", fresh.owners(), owners)
	}
}

func TestTheSAMFormStaysWhereItWillDo(t *testing.T) {
	// Without their log groups the functions would fit, but a unit is not torn apart for that.
	for layout, wantsExpansion := range map[string]bool{"": false, "max: 41\n": false, "max: 39\n": true, crowded + "sam: as-written\n": false} {
		e := deployed(t, shop(6))
		_, placement, err := e.TryPlan(layout, migrate.Given{})
		if e.Must(err); (placement.Layout.SAM == plan.SAMExpanded) != wantsExpansion {
			t.Errorf("the layout %q became:\n%s", layout, placement.LayoutText())
		}
	}
}

func TestTheLayoutAndTheStacksMustAgreeOnTheForm(t *testing.T) {
	e := deployed(t, shop(6)).split(crowded)
	_, err := e.deploy(strings.ReplaceAll(shop(6), "artifacts/one", "artifacts/two"), e.layoutText(), nil)
	e.Must(err)
	unsaid := strings.Replace(e.layoutText(), "sam: expanded", "", 1)
	_, err = e.deploy(shop(6), unsaid, nil)
	wantError(t, err, "expanded form", "sam: expanded")
	_, _, err = e.TryPlan(unsaid+"sam: as-written\n", migrate.Given{})
	wantError(t, err, "Only a rollback")
	_, placement, err := e.TryPlan(unsaid, migrate.Given{})
	if e.Must(err); placement.Layout.SAM != plan.SAMExpanded {
		t.Error("plan did not take the form from the stacks")
	}

	written := deployed(t, shop(2)).split("")
	_, err = written.deploy(shop(2), written.layoutText()+"sam: expanded\n", nil)
	wantError(t, err, "still in the SAM form", "splitter plan")
}

func TestAStackThatIsSplitAsWrittenCanBeExpandedLater(t *testing.T) {
	template := strings.Replace(shop(2), "Handler: app.handler", "Handler: app.handler, Description: !Ref Files", 1)
	e := deployed(t, template).split("")
	before := e.Region.Stacks()[e.Stack].Template
	e.split(e.layoutText() + "sam: expanded\n")
	outcome, err := e.deploy(template, e.layoutText(), nil)
	if e.Must(err); len(outcome.Passes) > 0 || cfntest.Parse(t, e.Region.Stacks()[e.Stack].Template).IsTransformed() {
		t.Errorf("the source still has its transform, or its own version took %d operations", len(outcome.Passes))
	}
	e.Must(e.RollBack(migrate.Options{}))
	if e.Must(e.Harm()); e.Region.Stacks()[e.Stack].Template != before {
		t.Error("the rollback did not restore the SAM form")
	}
}

// editing gives a translator that differs from the sandbox's by an edit of its text, unless a feature is on.
func editing(old, replacement, unless string) sam.Translator {
	return func(ctx context.Context, job sam.Job) (sam.Translation, error) {
		translation, err := rig.OutlineOfSAM(ctx, job)
		if translation.Features = []string{"one", "two"}; !slices.Equal(job.Features, []string{unless}) {
			translation.Text = strings.ReplaceAll(translation.Text, old, replacement)
		}
		return translation, err
	}
}

func TestAVersionThatOutgrowsTheSAMFormIsToldTheWayOut(t *testing.T) {
	e := deployed(t, shop(1)).split("")
	_, err := e.deploy(shop(110), e.layoutText(), nil)
	wantError(t, err, "greater than maximum allowed", `put "sam: expanded" in the layout`)
}

func TestATranslatorIsTrustedOnlyIfItGivesWhatIsDeployed(t *testing.T) {
	e := deployed(t, shop(6))
	e.SAM = editing("AWSLambdaBasicExecutionRole", "AdministratorAccess", "none")
	_, _, err := e.TryPlan(crowded, migrate.Given{})
	wantError(t, err, "does not reproduce", "Job0Role.ManagedPolicyArns", "pip install --upgrade aws-sam-translator", "sam: as-written")

	e.SAM = editing("AWSLambdaBasicExecutionRole", "AdministratorAccess", "two")
	e.split(crowded)
	rig.Contains(t, e.layoutText(), "sam-features:\n  - two")
	outcome, err := e.deploy(shop(6), e.layoutText(), nil)
	if e.Must(err); len(outcome.Passes) > 0 {
		t.Errorf("the deployed version took %d operations", len(outcome.Passes))
	}
}

func TestTheGateRefusesAnExpansionThatWouldChangeAResource(t *testing.T) {
	e := deployed(t, shop(6))
	p, _, err := e.TryPlan(crowded, migrate.Given{})
	e.Must(err)
	first := p.Steps[0].After.Template
	p.Templates[first] = strings.ReplaceAll(p.Templates[first], "app.handler", "other.handler")
	e.Must(e.Session().Save(t.Context(), p))
	wantError(t, e.Apply(migrate.Options{}), "was not executed", "Job0")
	if e.Must(e.Harm()); e.Region.Stacks()[e.Stack].Template != shop(6) {
		t.Error("the stack has another template")
	}
}

func TestANoEchoValueReachesNeitherTheTranslatorNorTheDisk(t *testing.T) {
	const secret = "hunter2-hunter2"
	template := strings.ReplaceAll(shop(6), "TABLE: !Ref Orders", "TABLE: !Ref Orders, TOKEN: !Ref Token")
	values := map[string]string{"Token": secret}
	e := env{rig.New(t, sandbox.Options{})}
	e.SAM = func(ctx context.Context, job sam.Job) (sam.Translation, error) {
		if cfn.Mentions(cfn.NewList(job.Template, job.Parameters), secret) {
			t.Error("the translator was given the secret")
		}
		return rig.OutlineOfSAM(ctx, job)
	}
	e.Deploy(template, values)
	_, _, err := e.TryPlan(crowded, migrate.Given{Parameters: values})
	e.Must(err)
	e.Must(e.Apply(migrate.Options{Secrets: func([]string) (map[string]string, error) { return values, nil }}))
	e.Must(e.Harm())
	_, err = e.deploy(template, e.layoutText(), map[string]string{"Token": secret + "-next"})
	e.Must(err)
	e.wantTokens(secret+"-next", secret)
}

// wantTokens requires that every function has a token, and that no file has the secret in it.
func (e env) wantTokens(token, secret string) {
	t := e.T
	for _, r := range e.Region.Resources() {
		if got := r.Properties.Get("Environment", "Variables", "TOKEN").Scalar(); r.Type == "AWS::Lambda::Function" && got != token {
			t.Errorf("%s has the token %q", r.LogicalID, got)
		}
	}
	e.Must(filepath.WalkDir(e.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(rig.Read(t, path), secret) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	}))
}

func TestANoEchoValueThatLanguageExtensionsWritesOut(t *testing.T) {
	const secret = "hunter2-hunter2"
	values := map[string]string{"Token": secret}
	template := strings.NewReplacer(
		"AWS::Serverless-2016-10-31", "[AWS::LanguageExtensions, AWS::Serverless-2016-10-31]",
		"TABLE: !Ref Orders", `TABLE: !Ref Orders, TOKEN: !Sub "Bearer ${Token}"`,
	).Replace(shop(6))
	planned := func(template string) env {
		e := env{rig.New(t, sandbox.Options{})}
		e.SAM = rig.OutlineOfSAM
		e.Deploy(template, values)
		_, _, err := e.TryPlan("max: 20\n", migrate.Given{Parameters: values})
		e.Must(err)
		return e
	}
	if layout := planned(template).layoutText(); strings.Contains(layout, "sam: expanded") {
		t.Errorf("the secret is hashed into each version's id, and the layout is:\n%s", layout)
	}

	template = strings.Replace(template, ", AutoPublishAlias: live", "", 1)
	e := planned(template)
	rig.Contains(t, e.layoutText(), "sam: expanded")
	e.Must(e.Apply(migrate.Options{Secrets: func([]string) (map[string]string, error) { return values, nil }}))
	e.Must(e.Harm())
	outcome, err := e.deploy(template, e.layoutText(), nil)
	if e.Must(err); len(outcome.Passes) > 0 {
		t.Errorf("its own version takes %v", outcome.Passes)
	}
	_, err = e.deploy(template, e.layoutText(), map[string]string{"Token": secret + "-next"})
	e.Must(err)
	e.wantTokens("Bearer "+secret+"-next", secret)
}

func TestDiffComparesASAMTemplateInTheFormThatIsDeployed(t *testing.T) {
	e := deployed(t, shop(2)).split("sam: expanded\nunlisted: source\nresources: {data: [Files]}\n")
	proposed := strings.Replace(shop(2), `  Files: {Type: "AWS::S3::Bucket"}`+"\n", "", 1)
	proposal := diff.Proposal{Templates: map[string]*cfn.Template{e.Stack: cfntest.Parse(t, proposed)}}
	report, err := diff.Compare(t.Context(), e.Session(), plan.DefaultLayout(), proposal)
	if e.Must(err); len(report.Changes) > 0 {
		t.Errorf("the same resources are reported as %v", report.Changes)
	}
}

func TestEjectAndDestroyTakeTheSAMTemplate(t *testing.T) {
	e := deployed(t, shop(6)).split(crowded)
	_, err := deploy.ReadCurrent(t.Context(), e.Session(), deploy.Options{
		Template: cfntest.Parse(t, shop(6)), Layout: e.parse(e.layoutText()),
	})
	e.Must(err)
	unpackaged := cfntest.Parse(t, strings.ReplaceAll(shop(6), "s3://artifacts/one", "src/"))
	outcome, err := deploy.Destroy(t.Context(), e.Session(), deploy.Options{
		Template: unpackaged, Layout: plan.DefaultLayout(), Allow: []string{"*"},
	})
	if e.Must(err); len(e.Region.Stacks()) > 0 || strings.Contains(strings.Join(outcome.Notes, " "), "Role") {
		t.Errorf("%d stacks are left, with the notes %q", len(e.Region.Stacks()), outcome.Notes)
	}
}

func TestWithNoPython(t *testing.T) {
	t.Setenv(sam.PythonVariable, "no-such-python")
	const install = "no-such-python -m pip install aws-sam-translator"
	e := deployed(t, shop(6))
	e.Write("shop.yaml", shop(6))
	rig.Contains(t, e.Splitter(1, "plan", "--stack", "shop", "--yes", "--max", "30").Stderr, install)
	rig.Contains(t, e.Splitter(1, "check", "shop.yaml").Stdout, "cannot be known", install)

	forecast := e.Splitter(0, "plan", "--stack", "shop", "--yes", "--next", "shop.yaml").Stdout
	if rig.Contains(t, forecast, "cannot be known", "aws-sam-translator"); strings.Contains(forecast, "It will fit") {
		t.Errorf("plan promises what it cannot know:\n%s", forecast)
	}
	e.Splitter(0, "apply", "--stack", "shop", "--yes")
	e.Write("shop.yaml", shop(7))
	e.Splitter(0, "deploy", "--stack", "shop", "--template", "shop.yaml", "--yes")
	if e.owners()["Job6Aliaslive"] != "shop" {
		t.Errorf("the owners are %v", e.owners())
	}
	e.Write("shop.yaml", strings.ReplaceAll(shop(7), "s3://artifacts/one", "src/"))
	rig.Contains(t, e.Splitter(1, "deploy", "--stack", "shop", "--template", "shop.yaml", "--yes").Stderr, "not packaged", "sam package")
}

func TestAStackInTheSAMFormIsProtectedForItsSimpleTable(t *testing.T) {
	e := deployed(t, shop(1)).split("")
	if source := e.Region.Stacks()["shop"]; !strings.Contains(source.Template, "SimpleTable") || !source.Settings.TerminationProtection {
		t.Errorf("protection is %v on the source:\n%s", source.Settings.TerminationProtection, source.Template)
	}
}
