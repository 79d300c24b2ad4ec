package cdk_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/stack"
	"splitter/plan"
)

// cdkDeploy does what cdk deploy does with an assembly: each stack's check, and then its template with
// the previous parameter values. With names, it deploys only those stacks.
func cdkDeploy(r *rig.Rig, folder string, only ...string) error {
	r.T.Helper()
	stacks, err := cdk.Stacks(filepath.Join(r.Dir, folder))
	r.Must(err)
	for _, s := range stacks {
		if len(only) > 0 && !slices.Contains(only, s.Name) {
			continue
		}
		check := document(r, folder, s.ID+".assets.json").Get("files", "splitter-check-"+s.Name, "source", "executable").Strings()
		command := r.Command(check[0], check[1:]...)
		command.Env = append(command.Env, "TMPDIR="+r.Dir)
		if result := r.Run(command); result.Code != 0 {
			return errors.New(result.Stderr)
		}
		if err := sendTemplate(r, s); err != nil {
			return err
		}
	}
	return nil
}

func sendTemplate(r *rig.Rig, s cdk.Stack) error {
	text, previous := rig.Read(r.T, s.TemplatePath), map[string]string{}
	for _, p := range cfntest.Parse(r.T, text).Parameters() {
		if has, declared := r.Region.Stacks()[s.Name].Parameters[p.Name]; declared {
			previous[p.Name] = has.Value
		}
	}
	if err := r.Region.Deploy(s.Name, text, previous, stack.Settings{}); err != nil && !strings.Contains(err.Error(), "No updates") {
		return err
	}
	return nil
}

// refused requires that something fails with these phrases, and leaves every resource alone.
func refused(r *rig.Rig, attempt func() error, phrases ...string) {
	r.T.Helper()
	effects := len(r.Region.Effects())
	err := attempt()
	if err == nil {
		r.T.Fatalf("it went ahead; want a refusal with %q", phrases)
	}
	rig.Contains(r.T, err.Error(), phrases...)
	if done := r.Region.Effects()[effects:]; len(done) > 0 {
		r.T.Errorf("it was refused after %s was %s", done[0].LogicalID, done[0].Kind)
	}
}

func refusesToDeploy(r *rig.Rig, folder string, phrases ...string) {
	r.T.Helper()
	refused(r, func() error { return cdkDeploy(r, folder) }, phrases...)
}

// version synthesizes a template of the shop, and moves the assembly to a folder.
func version(r *rig.Rig, folder, template string, flags ...string) rig.Result {
	r.T.Helper()
	synthesizes(r, written{name: "shop", template: template})
	result := synth(r, 0, flags...)
	if folder != "cdk.out" {
		r.Must(os.Rename(filepath.Join(r.Dir, "cdk.out"), filepath.Join(r.Dir, folder)))
	}
	return result
}

// edited applies pairs of old and new text to a template.
func edited(template string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(template)
}

func splitterDeploy(r *rig.Rig, template string) rig.Result {
	r.T.Helper()
	return r.Splitter(0, "deploy", "--stack", "shop", "--yes", "--template", r.Write("next.json", template))
}

const (
	readsBucket  = `"Note": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Fn::GetAtt": ["Bucket", "RegionalDomainName"]}}}`
	readsEdge    = `"Note": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Ref": "Distribution"}}}`
	readsNothing = `"Note": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": "plain"}}`
	onDemand     = `"BillingMode": "PAY_PER_REQUEST",`
	withBackups  = onDemand + `"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": true},`
)

func functionVersion(id, policy string) string {
	return `"` + id + `": {"Type": "AWS::Lambda::Version", "DeletionPolicy": "` +
		policy + `", "Properties": {"FunctionName": {"Ref": "Function"}}}`
}

func TestOrdinaryVersionsGoThroughCDKOnceOrTwice(t *testing.T) {
	small := fixture.Small()
	newCode := edited(small, "return 'ok'", "return 'fine'")
	for _, c := range []struct{ name, before, next, order string }{
		{"a code change", small, newCode, fourStacks},
		{"a new reader of the data", small, with(small, readsBucket), fourStacks},
		{"a new reader of a later stack", small, with(small, readsEdge), "shop-network shop-data shop-edge shop"},
		{"a reader and its link go", with(small, readsBucket), small, "shop-network shop shop-data shop-edge"},
		{"a link goes while its stack changes", with(small, readsBucket), edited(with(small, readsNothing), onDemand, withBackups), fourStacks},
		{"a function version gives way", with(small, functionVersion("V1", "Delete")), with(newCode, functionVersion("V2", "Delete")), fourStacks},
		{
			"a retained version gives way before another stack changes", with(small, functionVersion("V1", "Retain")),
			edited(with(newCode, functionVersion("V2", "Retain")), `"Enabled": true`, `"Enabled": false`), fourStacks,
		},
		{
			"a deleted version gives way before another stack changes", with(small, functionVersion("V1", "Delete")),
			edited(with(newCode, functionVersion("V2", "Delete")), `"Enabled": true`, `"Enabled": false`), fourStacks,
		},
		{
			"the data changes too", with(small, functionVersion("V1", "Delete")),
			edited(with(newCode, functionVersion("V2", "Delete")), onDemand, withBackups), fourStacks,
		},
		{"text that AWS garbles", with(small, readsNothing), edited(with(small, readsNothing), "plain", "Café → Zürich"), fourStacks},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop(t, c.before, nil)
			r.Split()
			if notes := version(r, "cdk.out", c.next).Stderr; strings.Contains(notes, "splitter:") {
				t.Errorf("the synthesis said:\n%s", notes)
			}
			wantStacks(r, c.order)
			r.Must(cdkDeploy(r, "cdk.out"))
			effects := len(r.Region.Effects())
			r.Must(cdkDeploy(r, "cdk.out"))
			if again := r.Region.Effects()[effects:]; len(again) > 0 {
				t.Errorf("the second deploy did %v", again)
			}
			// It has left nothing for the other commands to trip over, or to finish.
			rig.Contains(t, splitterDeploy(r, c.next).Stdout, "othing to deploy")
			r.Splitter(0, "plan", "--stack", "shop", "--yes")
		})
	}
}

func TestAVersionThatCDKCannotTakeIsShownAndNotDeployed(t *testing.T) {
	small := fixture.Small()
	without := func(template, id string) string {
		return cfntest.Parse(t, template).WithEntry("Resources", id, nil).Text()
	}
	dependent := `"Spare": {"Type": "AWS::EC2::Subnet", "Properties": {"VpcId": {"Ref": "Vpc"}, "CidrBlock": "10.0.9.0/24"}},
		"Note": {"Type": "AWS::SNS::Topic", "DependsOn": "Spare", "Properties": {"DisplayName": "before"}}`
	uploads := `"Uploads": {"Type": "AWS::S3::Bucket"}`
	for _, c := range []struct {
		name, before, next, want string
		spoil                    func(r *rig.Rig)
	}{
		{name: "a renamed table", before: small, next: edited(small, `"Table"`, `"Orders"`), want: "--allow-delete Table"},
		{name: "a replaced table", before: small, next: edited(small, `"AttributeName": "id"`, `"AttributeName": "key"`), want: "--allow-delete Table"},
		{name: "a replacement that another stack reads", before: small, next: edited(small, "10.0.0.0/24", "10.0.1.0/24"), want: "more than one operation"},
		{
			name:   "a deletion that must wait for a later stack",
			before: with(small, readsNothing), want: "shop needs more than one operation",
			next: edited(small, "return 'ok'", "return 'fine'", `"Enabled": true`, `"Enabled": false`),
		},
		{
			name: "a function version that another stack reads", want: "more than one operation",
			before: edited(with(small, functionVersion("V1", "Delete")), `"Enabled": true`, `"Comment": {"Ref": "V1"}, "Enabled": true`),
			next:   edited(with(small, functionVersion("V2", "Delete")), `"Enabled": true`, `"Comment": {"Ref": "V2"}, "Enabled": true`),
		},
		{
			name: "a replacement that another stack only depends on", before: with(small, dependent), want: "more than one operation",
			next: edited(with(small, dependent), "10.0.9.0/24", "10.0.8.0/24", "before", "after"),
		},
		{name: "a store that only splitter retained", before: with(small, uploads), next: small, want: "Uploads would be left behind"},
		{name: "a layer that goes", before: small, next: without(without(withoutBackLink(t), "Distribution"), "Zone"), want: "has to be deleted"},
		{name: "an overwritten link", before: small, next: withTopic("News"), want: "more than one operation", spoil: func(r *rig.Rig) {
			r.Region.SetParameter(plan.LinkRoot("shop")+"Table/Ref", "another")
		}},
		{name: "a deploy that has not finished", before: small, next: withTopic("News"), want: "has not finished", spoil: func(r *rig.Rig) {
			r.Box.FailOperation(2, "no capacity")
			r.Splitter(1, "deploy", "--stack", "shop", "--yes", "--no-rollback",
				"--template", r.Write("next.json", edited(small, "10.0.0.0/24", "10.0.1.0/24")))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop(t, c.before, nil)
			if r.Split(); c.spoil != nil {
				c.spoil(r)
			}
			rig.Contains(t, version(r, "cdk.out", c.next).Stderr, c.want, "splitter deploy --stack shop")
			stacks, err := cdk.Stacks(filepath.Join(r.Dir, "cdk.out"))
			if r.Must(err); len(stacks) < 3 {
				t.Fatalf("cdk diff would see only %d stacks", len(stacks))
			}
			for _, s := range stacks {
				refused(r, func() error { return cdkDeploy(r, "cdk.out", s.Name) }, c.want, "splitter deploy --stack shop")
				refused(r, func() error { return sendTemplate(r, s) }, "deploy-this-version-with-splitter-deploy")
			}
		})
	}
}

func TestOneStackOfAnAssemblyGoesOnlyInItsTurn(t *testing.T) {
	r := splitShop(t)
	version(r, "cdk.out", with(fixture.Small(), readsBucket))
	refused(r, func() error { return cdkDeploy(r, "cdk.out", "shop") }, "shop-data must take this version before shop does")
	r.Must(cdkDeploy(r, "cdk.out", "shop-edge"))
	r.Must(cdkDeploy(r, "cdk.out", "shop-data"))
	version(r, "cdk.out", with(fixture.Small(), readsBucket))
	r.Must(cdkDeploy(r, "cdk.out", "shop"))

	version(r, "cdk.out", fixture.Small())
	refused(r, func() error { return cdkDeploy(r, "cdk.out", "shop-data") }, "shop must take this version before shop-data does")
	r.Must(r.Harm())
}

func TestAnAssemblyThatComesLateIsRefused(t *testing.T) {
	withTable := with(fixture.Small(), `"Carts": {"Type": "AWS::DynamoDB::Table",
		"Properties": {"KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}}`)
	for name, meanwhile := range map[string]func(r *rig.Rig){
		"splitter deploy": func(r *rig.Rig) { splitterDeploy(r, withTable) },
		"cdk deploy":      func(r *rig.Rig) { version(r, "later", withTable); r.Must(cdkDeploy(r, "later")) },
		"itself, and then another version": func(r *rig.Rig) {
			r.Must(cdkDeploy(r, "early"))
			splitterDeploy(r, withTable)
		},
		"a rollback": func(r *rig.Rig) { r.Must(r.RollBack(migrate.Options{})) },
	} {
		t.Run("after "+name, func(t *testing.T) {
			r := splitShop(t)
			version(r, "early", edited(fixture.Small(), onDemand, withBackups))
			meanwhile(r)
			refusesToDeploy(r, "early", "has changed since this assembly was made", "splitter deploy --stack shop")
		})
	}
}

func TestAnAssemblyIsRefusedInAnotherRegion(t *testing.T) {
	r := shop(t, withoutBackLink(t), nil)
	r.Split()
	version(r, "cdk.out", withoutBackLink(t), "CDK_DEFAULT_REGION=eu-west-1")
	refusesToDeploy(r, "cdk.out", "was made for shop in account "+fixture.Account+", region eu-west-1")
}

func TestWhatDeploysHaveNotedSurvivesCDK(t *testing.T) {
	withUploads := with(fixture.Small(), `"Uploads": {"Type": "AWS::S3::Bucket"}`)
	r := shop(t, withUploads, nil)
	r.Split()
	splitterDeploy(r, fixture.Small())
	next := edited(fixture.Small(), onDemand, withBackups)
	version(r, "offline", next, "--offline")
	refusesToDeploy(r, "offline", "needs another template for shop-data")
	version(r, "cdk.out", next)
	r.Must(cdkDeploy(r, "cdk.out"))
	splitterDeploy(r, withUploads)
	if owner := r.Owner("Uploads"); owner != "shop-data" {
		t.Errorf("the old bucket belongs to %q", owner)
	}
}

func TestAnOfflineAssemblyIsCheckedWhenItIsDeployed(t *testing.T) {
	r := shop(t, fixture.Small(), nil)
	r.Plan()
	version(r, "built", with(fixture.Small(), readsBucket), "--offline")
	refusesToDeploy(r, "built", "shop is not split", "splitter plan --stack shop")
	r.Must(r.Apply(migrate.Options{Until: "retain"}))
	refusesToDeploy(r, "built", "a run is under way")
	_, err := migrate.Resume(t.Context(), r.Session(), migrate.Options{})
	r.Must(err)

	for folder, c := range map[string]struct{ template, want string }{
		"renamed":   {edited(fixture.Small(), `"Table"`, `"Orders"`), "--allow-delete Table"},
		"backwards": {with(fixture.Small(), readsEdge), "here shop-edge must go before shop"},
	} {
		version(r, folder, c.template, "--offline")
		refusesToDeploy(r, folder, c.want)
	}
	refused(r, func() error { return cdkDeploy(r, "built", "shop") }, "shop-data must take this version")
	r.Must(cdkDeploy(r, "built"))
	r.Must(cdkDeploy(r, "built"))
	if r.Must(r.Harm()); !has(r.Region, "Note") {
		t.Error("the version was not deployed")
	}

	synthesizes(r, written{name: "new", template: withoutBackLink(t)})
	synth(r, 0, "--offline")
	refusesToDeploy(r, "cdk.out", "there is no new", "splitter deploy --stack new")
}

func TestParametersThatOnlyTheCommandLineHas(t *testing.T) {
	declaring := func(parameters string) string {
		tagged := edited(fixture.Small(), onDemand, onDemand+`"Tags": [{"Key": "stage", "Value": {"Ref": "Stage"}}],`)
		return edited(with(tagged, edited(readsNothing, `"plain"`, `{"Ref": "Stage"}`)),
			`"Resources"`, `"Parameters": {`+parameters+`}, "Resources"`)
	}
	stage := `"Stage": {"Type": "String"}`
	r := shop(t, declaring(stage), map[string]string{"Stage": "prod"})
	r.Split()
	more := stage +
		`, "Size": {"Type": "Number"}, "Image": {"Type": "AWS::SSM::Parameter::Value<String>"}, "Key": {"Type": "String", "NoEcho": true}`
	if notes := version(r, "cdk.out", declaring(more)).Stderr; strings.Contains(notes, "splitter:") {
		t.Errorf("the synthesis said:\n%s", notes)
	}

	r.Must(r.Region.Deploy("shop-data", r.Region.Stacks()["shop-data"].Template, map[string]string{"Stage": "test"}, stack.Settings{}))
	version(r, "cdk.out", declaring(stage))
	wantStacks(r, fourStacks)
	refusesToDeploy(r, "cdk.out", "different values for the parameter Stage")
}

func TestANestedStackWithDataIsEditedOnlyThroughDeploy(t *testing.T) {
	r := shop(t, fixture.Small(), nil)
	child := func(key string) string {
		r.Box.S3().Put("assets", key, []byte(`{"Resources": {"Logs": {"Type": "AWS::S3::Bucket"}}}`))
		return with(fixture.Small(), `"Child": {"Type": "AWS::CloudFormation::Stack",
			"Properties": {"TemplateURL": "https://s3.us-east-1.amazonaws.com/assets/`+key+`"}}`)
	}
	r.Deploy(child("one.json"), nil).Split()
	version(r, "cdk.out", edited(child("one.json"), "return 'ok'", "return 'fine'"))
	r.Must(cdkDeploy(r, "cdk.out"))
	for _, next := range []string{child("two.json"), fixture.Small()} {
		version(r, "cdk.out", next)
		refusesToDeploy(r, "cdk.out", "Child")
	}
}

// pipeline is a stack whose pipeline deploys another with a CloudFormation action.
func pipeline(stackName, region string) written {
	action := cfn.NewMap(
		cfn.Pair("ActionTypeId", cfn.NewMap(cfn.Pair("Provider", cfn.NewString("CloudFormation")))),
		cfn.Pair("Region", cfn.NewString(region)),
		cfn.Pair("Configuration", cfn.NewMap(cfn.Pair("StackName", cfn.NewString(stackName)))))
	return written{name: "ci", template: `{"Resources": {"Release": {"Type": "AWS::CodePipeline::Pipeline",
			"Properties": {"Stages": [{"Actions": [` + action.JSON() + `]}]}}}}`}
}

func TestAPipelineThatWouldLeaveOutAStackIsRefused(t *testing.T) {
	r := splitShop(t)
	here := written{name: "shop", template: fixture.Small(), environment: fixture.Account + "/" + fixture.Region}
	for _, harmless := range []written{pipeline("blog", fixture.Region), pipeline("shop", "eu-west-1")} {
		synthesizes(r, here, harmless)
		synth(r, 0)
	}
	synthesizes(r, here, pipeline("shop", fixture.Region))
	for _, flags := range [][]string{nil, {"--offline"}} {
		rig.Contains(t, synth(r, 1, flags...).Stderr, "the pipeline Release in ci deploys shop as one stack")
	}
}
