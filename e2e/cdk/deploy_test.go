package cdk_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

const (
	synthesized  = "cdk synth in " + fixture.Region
	publishedAll = "cdk publish in " + fixture.Region + " beef f00d d0c"
	otherAccount = "210987654321"
)

// withTopic is the small shop with one more resource, which goes to the source.
func withTopic(id string) string {
	return with(fixture.Small(), `"`+id+`": {"Type": "AWS::SNS::Topic"}`)
}

func has(region *sandbox.Region, logicalID string) bool {
	return slices.ContainsFunc(region.Resources(), func(r sandbox.Resource) bool { return r.LogicalID == logicalID && !r.Deleted })
}

// splitProject is a split shop, in a folder with cdk.json.
func splitProject(t *testing.T) *rig.Rig {
	r := splitShop(t)
	install(r, "cdk")
	return r
}

func TestDeploySynthesizesAndPublishesBeforeAnyChangeSet(t *testing.T) {
	r := splitProject(t)
	topic := "arn:aws:sns:us-east-1:123456789012:deploys"
	synthesizes(r, written{name: "base", template: `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`}, written{
		name: "shop", template: withTopic("News"), needs: "base",
		properties: `"terminationProtection": true, "notificationArns": ["` + topic + `"],`,
	})
	r.Splitter(0, "deploy", "--stack", "shop", "--dry-run")
	wantToolCalls(r, synthesized, "cdk publish in "+fixture.Region+" f00d")

	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if log, _ := os.ReadFile(filepath.Join(r.Dir, toolLog)); call.Action == "CreateChangeSet" && !strings.Contains(string(log), publishedAll) {
			t.Errorf("%s got a change set before the assets were published", call.Stack)
		}
		return sandbox.NoFault
	})
	rig.Contains(t, r.Splitter(0, "deploy", "--stack", "shop", "--yes", "--tags", "old=1").Stderr, "depends on the app's base")
	wantToolCalls(r, synthesized, publishedAll)
	for name, s := range r.Region.Stacks() {
		isAsTheAppSays := s.Settings.RoleARN == "arn:aws:iam::123456789012:role/exec" && s.Settings.TerminationProtection &&
			slices.Equal(s.Settings.NotificationARNs, []string{topic})
		if !isAsTheAppSays || !maps.Equal(s.Settings.Tags, map[string]string{"team": "shop", "old": "1"}) || !has(r.Region, "News") {
			t.Errorf("%s has the settings %+v", name, s.Settings)
		}
	}

	r.Splitter(0, "deploy", "--stack", "shop", "--yes", "--tags", "old=1")
	wantToolCalls(r, synthesized)

	install(r, "cdk-assets")
	r.Write("cannot-publish", "Unknown command: publish-assets")
	r.Box.Intercept(nil)
	r.Write("cdk.json", `{"app": "node app.js", "tags": [{"Key": "team", "Value": "sales"}]}`)
	rig.Contains(t, r.Splitter(0, "deploy", "--stack", "shop", "--yes").Stderr, "lose the tag old")
	wantToolCalls(r, synthesized, "cdk-assets publish in "+fixture.Region+" beef f00d d0c")
	if tags := r.Region.Stacks()["shop-data"].Settings.Tags; !maps.Equal(tags, map[string]string{"team": "sales"}) {
		t.Errorf("the data stack has the tags %v", tags)
	}
}

// onlyAsBootstrapped lets each of CDK's roles do what cdk bootstrap lets it, and the caller only assume them.
func onlyAsBootstrapped(call sandbox.Call) sandbox.Fault {
	allowed := map[string]bool{
		"deploy": call.Service == "cloudformation" && call.Action != "SetStackPolicy" || call.Action == "GetParameter",
		"lookup": !call.Changing,
		"file":   call.Service == "s3",
	}
	for role, isAllowed := range allowed {
		if call.Service == "sts" || isAllowed && strings.Contains(call.Role, role) {
			return sandbox.NoFault
		}
	}
	return sandbox.AccessDenied
}

func TestDeployNeedsNothingButTheBootstrapRoles(t *testing.T) {
	r := splitProject(t)
	r.Box.S3().Put("assets", "bootstrapped", nil)
	// It reads a new link, and is too large to be sent inline.
	large := with(fixture.Small(), `"Note": {"Type": "AWS::SNS::Topic", "Metadata": {"Text": "`+strings.Repeat("x", stack.MaxInlineTemplate)+`"},
		"Properties": {"DisplayName": {"Fn::GetAtt": ["Bucket", "Arn"]}}}`)
	r.Box.Intercept(onlyAsBootstrapped)
	synthesizes(r, written{name: "shop", template: large})
	r.Splitter(0, "deploy", "--stack", "shop", "--yes")

	// The app's own account and region count for more than those of the credentials.
	synthesizes(r, written{name: "shop", template: fixture.Small(), environment: otherAccount + "/eu-west-1"})
	rig.Contains(t, r.Splitter(1, "deploy", "--stack", "shop", "--yes", "--region", fixture.Region).Stderr, "is for account "+otherAccount)
	r.Splitter(0, "deploy", "--stack", "shop", "--yes")
	if !has(r.Region, "Note") || !has(r.Box.Region(otherAccount, "eu-west-1"), "Table") {
		t.Error("a version did not reach its account")
	}
}

func TestDeployDoesWithoutRolesOfItsOwnAccountThatItCannotAssume(t *testing.T) {
	r := splitProject(t)
	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		return map[bool]sandbox.Fault{true: sandbox.AccessDenied}[call.Action == "AssumeRole"]
	})
	synthesizes(r, written{name: "shop", template: withTopic("News")})
	rig.Contains(t, r.Splitter(0, "deploy", "--stack", "shop", "--yes").Stderr, "cannot assume arn:aws:iam::123456789012:role/deploy")
	synthesizes(r, written{name: "shop", template: withTopic("News"), environment: otherAccount + "/" + fixture.Region})
	rig.Contains(t, r.Splitter(1, "deploy", "--stack", "shop", "--yes").Stderr, "assume the role arn:aws:iam::"+otherAccount)
}

func TestDeployTakesAnAssemblyOrATemplateInOne(t *testing.T) {
	r := splitProject(t)
	for i, template := range []string{"synthesized", "synthesized/shop.template.json", "cdk.out", "./cdk.out/shop.whole.json"} {
		id := "News" + string(rune('A'+i))
		synthesizes(r, written{
			name: "shop", template: with(withTopic(id), `"Jobs": {"Type": "AWS::SQS::Queue"}, "Files": {"Type": "AWS::S3::Bucket"}`),
		})
		synth(r, 0)
		if r.Splitter(0, "deploy", "--stack", "shop", "--yes", "--template", template); !has(r.Region, id) {
			t.Errorf("%s was not deployed", template)
		}
		wantToolCalls(r, publishedAll)
	}
	if r.Region.Stacks()["shop-edge"].Settings.TerminationProtection {
		t.Error("the protection that a part has for its data was taken for the app's")
	}
	rig.Contains(t, r.Splitter(1, "deploy", "--stack", "shop", "--yes", "--template", "cdk.out/shop.template.json").Stderr,
		"not the whole template")
	r.Must(os.Remove(filepath.Join(r.Dir, "cdk.out", "manifest.json")))
	rig.Contains(t, r.Splitter(1, "deploy", "--stack", "shop", "--yes", "--template", "cdk.out/shop.whole.json").Stderr,
		"cannot be published")
	rig.Contains(t, r.Splitter(1, "deploy", "--stack", "shop", "--yes", "--template", "cdk.out").Stderr, "has no manifest.json")
	r.Splitter(2, "deploy", "--stack", "shop", "--yes", "--template", "")
}

func TestADeployThatIsRefusedPublishesAndChangesNothing(t *testing.T) {
	finding := func(rule, construct string) string {
		return `{"pluginReports": [{"conclusion": "failure", "violations": [{"ruleName": "` + rule +
			`", "description": "found", "severity": "error", "violatingConstructs": [{"constructPath": "` + construct + `"}]}]}]}`
	}
	r := splitProject(t)
	var changes atomic.Int32
	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Changing && call.Service == "cloudformation" {
			changes.Add(1)
		}
		return sandbox.NoFault
	})
	for _, c := range []struct{ file, text, want string }{
		{"synthesized/shop.template.json", strings.ReplaceAll(fixture.Small(), `"Table"`, `"Orders"`), "--allow-delete Table"},
		{"synthesized/shop.metadata.json", `{"/shop/Api": [{"type": "aws:cdk:error", "data": "no such zone"}]}`, "/shop/Api: no such zone"},
		{"synthesized/shop.metadata.json", `{"/shop": [{"type": "aws:cdk:asset", "data": {}}]}`, "LegacyStackSynthesizer"},
		{"synthesized/validation-report.json", finding("Backups", "shop/Table"), "Backups: found"},
		{"synthesized/manifest.json", `{"version": "55.0.0", "artifacts": {}}`, `no stack called "shop"`},
		{"synthesized/manifest.json", `{"version": `, "manifest.json:1"},
		{"cannot-publish", "No bucket named assets", "No bucket named assets"},
		{"cannot-synth", "the app is broken", "the app is broken"},
		{"cannot-publish", "Unknown command: publish-assets", "npm install --save-dev cdk-assets"},
		{"cdk.json", `{"app": "node app.js", "profile": "prod"}`, "names the profile prod"},
	} {
		synthesizes(r, written{name: "shop", template: withTopic("News")})
		path := r.Write(c.file, c.text)
		rig.Contains(t, r.Splitter(1, "deploy", "--stack", "shop", "--yes").Stderr, c.want)
		r.Must(os.Remove(path))
	}
	if log := rig.Read(t, filepath.Join(r.Dir, toolLog)); changes.Load() > 0 || strings.Contains(log, "publish") {
		t.Errorf("%d calls changed something, and the tools did this:\n%s", changes.Load(), log)
	}

	// Neither the size of the whole nor another stack's finding stands in the way.
	for _, report := range []string{finding("F0007", "shop"), finding("Backups", "shopfront/Table")} {
		r.Write("synthesized/validation-report.json", report)
		r.Splitter(0, "deploy", "--stack", "shop", "--dry-run", "--template", "synthesized")
	}
}

func TestFleetDeployGivesEachEnvironmentItsOwnStackOfTheApp(t *testing.T) {
	r := shop(t, fixture.Small(), nil)
	r.Plan()
	r.Must(r.Apply(migrate.Options{}))
	install(r, "cdk")
	synthesizes(r, written{name: "shop", template: withTopic("Here"), environment: fixture.Account + "/" + fixture.Region},
		written{id: "eu", name: "shop", template: withTopic("There"), environment: fixture.Account + "/eu-west-1"},
		written{name: "loose", template: withTopic("Anywhere")})
	r.Write("fleet.yaml", "groups: [{environments: [shop]}, {environments: [{stack: shop, region: eu-west-1}]}]")
	r.Splitter(0, "fleet", "deploy", "--yes", "--create", "--parallelism", "1")
	wantToolCalls(r, synthesized, publishedAll, "cdk publish in eu-west-1 beef f00d d0c")
	if there := r.Box.Region(fixture.Account, "eu-west-1"); !has(r.Region, "Here") || has(r.Region, "There") || !has(there, "There") {
		t.Error("an environment did not get its own stack")
	}

	// A stack that names no region is synthesized for each.
	r.Write("fleet.yaml", "groups: [{environments: [{stack: loose, region: us-east-1}, {stack: loose, region: eu-west-1}]}]")
	r.Splitter(0, "fleet", "deploy", "--dry-run", "--create")
	wantToolCalls(r, synthesized, "cdk synth in eu-west-1", "cdk publish in us-east-1 f00d", "cdk publish in eu-west-1 f00d")

	r.Write("fleet.yaml", "groups: [{environments: [{stack: shop, region: eu-north-1}]}]")
	rig.Contains(t, r.Splitter(1, "fleet", "deploy", "--yes", "--create").Output(), "several stacks called shop")
}

func TestCDKsProgramsGetTheCredentialsThatDeployHas(t *testing.T) {
	r := splitProject(t)
	synthesizes(r, written{name: "shop", template: withTopic("News")})
	config := r.Write("config", "[profile prod]\naws_access_key_id = test\naws_secret_access_key = test\n")
	const role = "arn:aws:iam::123456789012:role/operator"
	for identity, flag := range map[string]string{"prod": "--profile", role: "--role"} {
		command := r.Command(rig.Binary(t), "deploy", "--stack", "shop", "--dry-run", flag, identity)
		command.Env = append(command.Env, "AWS_CONFIG_FILE="+config)
		if result := r.Run(command); result.Code != 0 {
			t.Fatal(result.Output())
		}
		wantToolCalls(r, synthesized+" as "+identity, "cdk publish in "+fixture.Region+" as "+identity+" f00d")
	}
}
