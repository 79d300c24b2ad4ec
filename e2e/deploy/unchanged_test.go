package deploy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

func TestWhatChangesNothingGetsNoChangeSet(t *testing.T) {
	first := edit(t, fixture.Small(), "Resources.CDKMetadata",
		`{Type: "AWS::CDK::Metadata", Properties: {Analytics: node22}}`, "Parameters.Size", "{Type: Number, Default: 1}")
	e := divided(t, first, nil)
	for _, edits := range [][]string{
		nil, {"Resources.CDKMetadata.Properties.Analytics", "node24"},
		{"Description", "Other words"}, {"Metadata.Note", "x"}, {"Parameters.Size.Default", "2"},
	} {
		e.deploy(edit(t, first, edits...))
		e.wantNoChangeSet()
	}
	e.deploy(first, with(map[string]string{"Size": "1"}))
	e.wantNoChangeSet()
	var waves []string
	if e.deploy(first, watch(&waves), func(o *deploy.Options) {
		o.Force = true
	}); e.Region.Calls().Served["cloudformation:CreateChangeSet"]-e.changeSets != 4 || len(waves) > 0 {
		t.Errorf("forcing did not ask once about each stack; waves: %v", waves)
	}
}

func TestChangeBetweenNonASCIICharactersIsDeployed_F41(t *testing.T) {
	version := func(word string) string {
		return strings.Replace(fixture.Small(), `"VersioningConfiguration"`,
			`"Tags": [{"Key": "k", "Value": "`+word+`"}], "VersioningConfiguration"`, 1)
	}
	e := empty(t, version("café"), nil)
	e.deploy(version("café"))
	e.deploy(version("café"))
	e.wantRan()
	e.deploy(version("cafè"))
	e.wantRan("shop-data")
	e.wantAsMonolith(version("cafè"), nil)
}

func TestParametersKeepTheirValues_F42(t *testing.T) {
	first := edit(t, fixture.Small(), "Parameters.Versions", "{Type: String, Default: Enabled}",
		"Resources.Bucket.Properties.VersioningConfiguration.Status", "!Ref Versions")
	e := divided(t, first, nil)
	suspended := map[string]string{"Versions": "Suspended"}
	e.deploy(first, with(suspended))
	if got := e.Region.Stacks()["shop"].Parameters["Versions"].Value; got != "Suspended" {
		t.Errorf("the source has %q", got)
	}
	next := edit(t, first, "Resources.Vpc.Properties.Tags", "[{Key: v, Value: !Ref Versions}]")
	e.deploy(next)
	e.wantRan("shop-network")
	e.wantAsMonolith(next, suspended)
	e.refuses(edit(t, next, "Parameters.Owner", "{Type: String}"), []string{"Owner has no deployed value"})
	e.refuses(next, []string{"no parameter called Version"}, with(map[string]string{"Version": "x"}))
}

func TestNoEchoIsAskedForOnlyWhenNeededAnew(t *testing.T) {
	const secret = "hunter2-hunter2"
	first := edit(t, fixture.Small(), "Parameters.Token", "{Type: String, NoEcho: true, Default: unset}", variables+".TOKEN", "!Ref Token")
	e := divided(t, first, map[string]string{"Token": secret})
	var asked []string
	ask := func(o *deploy.Options) {
		o.Secrets = func(names []string) (map[string]string, error) {
			asked = append(asked, names...)
			return map[string]string{"Token": secret}, nil
		}
	}
	second := edit(t, first, "Resources.Function.Properties.Timeout", "9")
	e.deploy(second, ask)
	e.deploy(second, with(map[string]string{"Token": secret}))
	e.wantRan()
	third := edit(t, second, "Resources.Distribution.Properties.DistributionConfig.Comment", "!Ref Token")
	e.refuses(third, []string{"shop-edge needs the NoEcho parameter Token"})
	e.deploy(third, ask)
	e.wantRan("shop-edge")
	e.wantAsMonolith(third, map[string]string{"Token": secret})
	if len(asked) != 1 {
		t.Errorf("asked for %v", asked)
	}

	rotated := map[string]string{"Token": "correct-horse"}
	e.Box.FailNext("shop", sandbox.Update, "Function", "the value correct-horse is too weak")
	if _, err := e.try(third, with(rotated)); err == nil || strings.Contains(err.Error(), "horse") {
		t.Errorf("got %v", err)
	}
	shown, err := json.Marshal(e.deploy(third, with(rotated)))
	e.Must(err)
	if e.wantAsMonolith(third, rotated); strings.Contains(string(shown), "horse") {
		t.Errorf("the outcome shows the secret: %s", shown)
	}
}

func storedVersion(t *testing.T) string {
	return edit(t, fixture.Small(), "Parameters.Release",
		`{Type: "AWS::SSM::Parameter::Value<String>", Default: /release/dev}`, variables+".RELEASE", "!Ref Release")
}

func TestStoredValueThatMovedIsDeployed_F44(t *testing.T) {
	e := divided(t, storedVersion(t), map[string]string{"Release": "/release/prod"}, func(r *rig.Rig) {
		r.Region.SetParameter("/release/prod", "1")
	})
	e.deploy(storedVersion(t))
	e.wantNoChangeSet()
	e.Region.SetParameter("/release/prod", "2")
	e.deploy(storedVersion(t))
	e.wantRan("shop")
	e.wantAsMonolith(storedVersion(t), map[string]string{"Release": "2"})
	e.refuses(storedVersion(t), []string{"/release/none, which is not in Parameter Store"},
		with(map[string]string{"Release": "/release/none"}))
}

func TestHeldParameterGetsItsKeyBack_F44(t *testing.T) {
	e := empty(t, storedVersion(t), nil)
	e.Region.SetParameter("/release/prod", "1")
	e.Region.SetParameter("/release/dev", "0")
	e.Deploy(storedVersion(t), map[string]string{"Release": "/release/prod"})
	e.Region.SetParameter("/release/prod", "2")
	e.Split()
	if held := e.Region.Stacks()["shop"].Parameters["Release"]; held.Value != "1" {
		t.Fatalf("the split left %+v", held)
	}
	outcome := e.deploy(storedVersion(t))
	rig.Contains(t, strings.Join(outcome.Notes, "\n"), "/release/prod")
	if got := e.property("shop", "Function", "Environment", "Variables", "RELEASE"); got != "2" {
		t.Errorf("the function has %q", got)
	}
}

func TestTrapsDeployAsTheyWereSplit(t *testing.T) {
	for _, name := range []string{
		"attached-policies", "auto-delete-bucket", "cdk-shaped", "composite-identifiers",
		"conditions", "dns-records", "export-in-use", "generated-names", "generated-secret",
		"latest-ami", "noecho-parameters", "non-ascii-text", "sam-transform",
		"security-group-cycle", "stack-name-in-names", "sub-escapes", "yaml-scalars",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := rig.Read(t, testenv.Trap(name))
			inputs := fixture.Invent(cfntest.Parse(t, text), "shop")
			account := func() *env {
				e := &env{Rig: rig.New(t, sandbox.Options{})}
				for key, value := range inputs.SSM {
					e.Region.SetParameter(key, value)
				}
				for export, value := range inputs.Exports {
					e.Region.AddExport(export, value)
				}
				return e
			}
			e := account()
			e.Deploy(text, inputs.Parameters)
			_, placement, err := e.TryPlan("", migrate.Given{Template: cfntest.Parse(t, text)})
			e.Must(err)
			e.Must(e.Apply(migrate.Options{}))
			e.layout = placement.LayoutText()
			e.deploy(text)
			e.wantRan()

			fresh := account()
			fresh.layout = e.layout
			fresh.deploy(text, with(inputs.Parameters))
			if fresh.Snapshot(); len(fresh.Before) != len(e.Before) {
				t.Errorf("a new environment has %d resources, and the monolith had %d", len(fresh.Before), len(e.Before))
			}
			fresh.deploy(text)
			fresh.wantRan()
		})
	}
}

func TestPolicyEditIsStoredEvenIfItCountsAsNoChange_F1(t *testing.T) {
	e := empty(t, fixture.Small(), nil)
	e.Rig = rig.New(t, sandbox.Options{Unknowns: sandbox.Unknowns{PolicyEditIsNoChange: true}})
	e.deploy(fixture.Small())
	next := edit(t, fixture.Small(), "Resources.Role.DeletionPolicy", "Retain")
	e.deploy(next)
	if got := cfntest.Parse(t, e.Region.Stacks()["shop"].Template).Root.Get("Resources", "Role", "DeletionPolicy").Scalar(); got != "Retain" {
		t.Errorf("the deployed policy is %q", got)
	}
	e.deploy(next)
	e.wantNoChangeSet()
}

func TestMovingAgainAcceptsOtherAnalytics(t *testing.T) {
	first := edit(t, fixture.Small(), "Resources.CDKMetadata", `{Type: "AWS::CDK::Metadata", Properties: {Analytics: node22}}`)
	e := divided(t, first, nil)
	next := edit(t, first, "Resources.CDKMetadata.Properties.Analytics", "node24", "Resources.Function.Properties.Timeout", "9")
	e.deploy(next)
	_, _, err := e.TryPlan(e.layout, migrate.Given{Template: cfntest.Parse(t, next)})
	e.Must(err)
}
