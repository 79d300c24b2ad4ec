package cdk_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/plan"
)

const fourStacks = "shop-network shop-data shop shop-edge"

func TestInspectAndCheckFindTheWholeInADividedAssembly(t *testing.T) {
	r := splitShop(t)
	synthesizes(r, written{name: "shop", template: fixture.Small()})
	synth(r, 0)
	r.Write("shop.json", fixture.Small())
	for _, command := range [][]string{{"inspect"}, {"check", "--layout", "splitter.yaml"}} {
		got, want := r.Splitter(0, append(command, "cdk.out")...).Stdout, r.Splitter(0, append(command, "shop.json")...).Stdout
		if got != want {
			t.Errorf("%s of the assembly gives:\n%s\nand of the whole template:\n%s", command[0], got, want)
		}
	}
	rig.Contains(t, r.Splitter(0, "check", "cdk.out").Stdout, strings.Fields(fourStacks)...)
}

func TestASplitEnvironmentSynthesizesAsItsStacks(t *testing.T) {
	r := splitShop(t)
	synthesizes(r, written{name: "base", template: `{"Resources": {"Vpc": {"Type": "AWS::EC2::VPC"}}}`},
		written{name: "shop", template: fixture.Small(), needs: "base"},
		written{name: "reports", template: `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`, needs: "shop", environment: "210987654321/eu-west-1"})
	layout := rig.Read(t, filepath.Join(r.Dir, "splitter.yaml"))
	r.Write("splitter.yaml", strings.Replace(layout, "- name: data\n", "- {name: data, role: 'arn:aws:iam::123456789012:role/data'}\n", 1))
	synth(r, 0)

	artifacts := output(r, "manifest.json").Get("artifacts")
	for _, s := range wantStacks(r, "base "+fourStacks+" reports")[1:5] {
		text, properties := rig.Read(t, s.TemplatePath), artifacts.Get(s.ID, "properties")
		if text != r.Region.Stacks()[s.Name].Template {
			t.Errorf("the template of %s is not the deployed one:\n%s", s.Name, text)
		}
		hash, files := fmt.Sprintf("%x", sha256.Sum256([]byte(text))), output(r, s.ID+".assets.json").Get("files")
		if properties.Get("stackTemplateAssetObjectUrl").Scalar() != "s3://assets/"+hash+".json" || files.Get("cafe") != nil ||
			files.Get(hash, "destinations", "here", "objectKey").Scalar() != hash+".json" ||
			files.Get(hash, "source", "path").Scalar() != filepath.Base(s.TemplatePath) {
			t.Errorf("%s is not published under its own hash: %s", s.Name, files.JSON())
		}
		isData := s.Name == "shop-data"
		for what, pair := range map[string][2]bool{
			"termination protection": {properties.Get("terminationProtection").Scalar() == "true", isData},
			"the layer's role":       {properties.Get("cloudFormationExecutionRoleArn").Scalar() != bootstrapRole("exec"), isData},
			"the table's metadata":   {output(r, s.ID+".metadata.json").Get("/shop/Table") != nil, isData},
			"the unnamed asset":      {files.Get("beef") != nil, s.Name == "shop"},
			"the tags":               {properties.Get("tags", "team") != nil, true},
		} {
			if pair[0] != pair[1] {
				t.Errorf("%s has %s: %v", s.Name, what, pair[0])
			}
		}
	}
	for id, want := range map[string]string{
		"shop-network": "base shop-network.assets",
		"shop":         "base shop-network shop-data shop.assets",
		"reports":      "reports.assets " + fourStacks,
	} {
		if got := strings.Join(artifacts.Get(id, "dependencies").Strings(), " "); got != want {
			t.Errorf("%s depends on %s, want %s", id, got, want)
		}
	}
	if rig.Read(t, filepath.Join(r.Dir, "cdk.out", "shop.whole.json")) != fixture.Small() {
		t.Error("the whole template was not kept")
	}
}

func TestEachEnvironmentIsAskedInItsOwnAccountAndRegion(t *testing.T) {
	r := splitShop(t)
	r.Must(r.Box.Region(fixture.Account, "eu-west-1").Deploy("shop-eu", fixture.Small(), nil, stack.Settings{}))
	r.Must(r.Box.Region("210987654321", fixture.Region).Deploy("shop-dev", fixture.Small(), nil, stack.Settings{}))
	synthesizes(r, written{name: "shop", template: fixture.Small()},
		written{name: "shop-eu", template: fixture.Small(), environment: fixture.Account + "/eu-west-1"},
		written{name: "shop-dev", template: fixture.Small(), environment: "210987654321/" + fixture.Region})

	rig.Contains(t, synth(r, 1).Stderr, "shop-dev", "in account 210987654321, and the credentials are for "+fixture.Account)
	for _, flags := range [][]string{{"--lookup-role"}, {"--stack", "shop", "--stack", "*-eu"}} {
		synth(r, 0, flags...)
		for _, s := range wantStacks(r, fourStacks+" shop-eu shop-dev")[4:] {
			if rig.Read(t, s.TemplatePath) != fixture.Small() {
				t.Errorf("%s did not pass through untouched", s.Name)
			}
		}
	}
	rig.Contains(t, synth(r, 1, "--stack", "shop", "CDK_DEFAULT_ACCOUNT=210987654321").Stderr, "AWS_PROFILE")
}

// withoutBackLink is the small shop as one deployment of each stack can create it.
func withoutBackLink(t *testing.T) string {
	return cfntest.Parse(t, fixture.Small()).WithEntry("Resources", "Record", nil).WithEntry("Outputs", "Site", nil).Text()
}

func TestAStackThatOnlyResemblesTheLayoutIsNotCreatedSplit(t *testing.T) {
	r := splitShop(t)
	synthesizes(r, written{name: "blog", template: strings.ReplaceAll(fixture.Small(), `"Table"`, `"Posts"`)},
		written{name: "wiki", template: strings.ReplaceAll(withoutBackLink(t), `"Bucket"`, `"Pages"`)})
	r.Write("splitter.yaml",
		strings.Replace(rig.Read(t, filepath.Join(r.Dir, "splitter.yaml")), "tombstone: Bucket", "tombstone: Table", 1))
	rig.Contains(t, synth(r, 0).Stderr, "blog declares only some")
	wantStacks(r, "blog wiki-network wiki-data wiki wiki-edge")
}

func TestATargetInheritsParametersThatAreNewToIt(t *testing.T) {
	template := strings.Replace(fixture.Small(), `"Resources"`,
		`"Parameters": {"Stage": {"Type": "String", "Default": "dev"}}, "Resources"`, 1)
	r := shop(t, template, map[string]string{"Stage": "prod"})
	r.Split()
	synthesizes(r, written{name: "shop", template: strings.Replace(template, `"BillingMode"`,
		`"Tags": [{"Key": "stage", "Value": {"Ref": "Stage"}}, {"Key": "stack", "Value": {"Ref": "AWS::StackId"}}], "BillingMode"`, 1)})
	synth(r, 0)
	parameters := output(r, "shop-data.template.json").Get("Parameters")
	if parameters.Get("Stage", "Default").Scalar() != "prod" ||
		parameters.Get(plan.SourceIDParameter, "Default").Scalar() != r.Region.Stacks()["shop"].ID {
		t.Errorf("the data stack would not get the source's values: %s", parameters.JSON())
	}
}

func TestOnlyTheFindingOnSizeLeavesTheValidationReport(t *testing.T) {
	r := splitShop(t)
	size := `{"ruleName": "F0007", "severity": "error", "violatingConstructs": [{"constructPath": "shop"}]}`
	other := `{"ruleName": "Backups", "description": "no backups", "severity": "%s", "violatingConstructs": [{"constructPath": "shop/Table", "cloudFormationResource": {"logicalId": "Table"}}]}`
	for severity, want := range map[string]string{"warning": "success", "error": "failure"} {
		r.Write("synthesized/validation-report.json",
			`{"pluginReports": [{"conclusion": "failure", "violations": [`+size+","+fmt.Sprintf(other, severity)+`]}]}`)
		synth(r, 0, `CDK_CONTEXT_JSON={"@aws-cdk/core:failSynthOnValidationErrors": false}`)
		report := output(r, "validation-report.json").Get("pluginReports").Index(0)
		if left := report.Get("violations").Elements(); report.Get("conclusion").Scalar() != want || len(left) != 1 || !strings.Contains(left[0].JSON(), "shop-data/Table") {
			t.Errorf("with an %s, the report is %s", severity, report.JSON())
		}
	}
	r.Write("synthesized/validation-report.json",
		`{"pluginReports": [{"conclusion": "failure", "violations": [`+fmt.Sprintf(other, "error")+`]}]}`)
	rig.Contains(t, synth(r, 1).Stderr, "Backups: no backups")
}

func TestRefusals(t *testing.T) {
	r := shop(t, fixture.Small(), nil)
	r.Plan()
	var topics []string
	for i := range 490 {
		topics = append(topics, fmt.Sprintf(`"Topic%d": {"Type": "AWS::SNS::Topic"}`, i))
	}
	large := written{name: "shop", template: with(fixture.Small(), strings.Join(topics, ","))}
	synthesizes(r, large)
	rig.Contains(t, synth(r, 1).Stderr, "shop has 502 resources; the limit is 500",
		"splitter plan --stack shop", "--next cdk.out/shop.whole.json")
	rig.Contains(t, r.Splitter(0, "plan", "--stack", "shop", "--yes", "--next", "cdk.out/shop.whole.json").Stdout, "will fit")

	synthesizes(r, written{name: "shop", template: fixture.Small()})
	r.Must(r.Apply(migrate.Options{Until: "retain"}))
	rig.Contains(t, synth(r, 1).Stderr, "a run is under way on shop", "splitter resume --stack shop")
	_, err := migrate.Resume(t.Context(), r.Session(), migrate.Options{})
	r.Must(err)

	synthesizes(r, written{name: "shop", template: fixture.Small()}, written{
		name: "shop-data", template: `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`,
	})
	rig.Contains(t, synth(r, 1).Stderr, "has the name of a layer")

	synthesizes(r, written{name: "shop", template: fixture.Small()})
	layout := rig.Read(t, filepath.Join(r.Dir, "splitter.yaml"))
	r.Write("splitter.yaml", strings.ReplaceAll(layout, "edge", "front"))
	rig.Contains(t, synth(r, 1).Stderr, "the layout has no layer called edge")
	r.Write("splitter.yaml", layout)

	r.Box.Intercept(func(sandbox.Call) sandbox.Fault { return sandbox.AccessDenied })
	rig.Contains(t, synth(r, 1).Stderr, "cannot tell whether shop has been split", "--offline")
	synthesizes(r, large)
	rig.Contains(t, synth(r, 0, "--offline").Stderr, "by the layout alone")
	wantStacks(r, "shop-network shop-data shop shop-app-2 shop-edge")
}

func TestTheAppIsRunAsGiven(t *testing.T) {
	r := splitShop(t)
	words := []string{"two words", "$HOME;", "--stack", "--", "*"}
	result := r.Splitter(7, slices.Concat([]string{"cdk", "--", self(r), "app", "7"}, words)...)
	rig.Contains(t, result.Stdout, fmt.Sprintf("%q", words))
	rig.Contains(t, result.Stderr, "the app's own warning")
	r.Splitter(2, "cdk")
	rig.Contains(t, r.Splitter(1, "cdk", "--", filepath.Join(r.Dir, "absent")).Stderr, "run the app")

	const selection = `{"aws:cdk:bundling-stacks": ["shop-data"], "mine": 1.10}`
	for _, variable := range []string{"CDK_CONTEXT_JSON=" + selection, "CONTEXT_OVERFLOW_LOCATION_ENV=" + r.Write("overflow.json", selection)} {
		rig.Contains(t, synth(r, 0, variable).Stdout, `["shop-data","shop"]`, `"mine":1.10`, `"@aws-cdk/core:stackResourceLimit":0`)
	}

	r.Write("synthesized/manifest.json",
		strings.Replace(rig.Read(t, filepath.Join(r.Dir, "synthesized", "manifest.json")), "{", `{"missing": [{"key": "zones"}],`, 1))
	synth(r, 0)
	wantStacks(r, "shop")
}

func TestAStackWithNoRecordGetsOneOnlyWithAChange(t *testing.T) {
	r := splitShop(t)
	for name, s := range r.Region.Stacks() {
		// Only with another edit does CloudFormation store the loss of the record.
		bare := cfntest.Parse(t, s.Template).WithEntry("Metadata", plan.Reserved, nil)
		r.Must(r.Region.Deploy(name,
			bare.WithEntry("Outputs", "Edit", cfn.NewMap(cfn.Pair("Value", cfn.NewString("1")))).Text(), nil, stack.Settings{}))
		r.Must(r.Region.Deploy(name, bare.Text(), nil, stack.Settings{}))
	}
	version(r, "cdk.out", withTopic("News"))
	if output(r, "shop-data.template.json").Get("Metadata") != nil ||
		output(r, "shop.template.json").Get("Metadata", plan.Reserved) == nil {
		t.Error("want a record in the source, which changes, and none in the data stack")
	}
}
