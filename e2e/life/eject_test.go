package life_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/eject"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/testenv"
	"splitter/plan"
)

func eachTrap(t *testing.T, test func(t *testing.T, template string)) {
	paths, _ := filepath.Glob(testenv.Trap("*"))
	if len(paths) == 0 {
		t.Fatal("there are no traps")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, rig.Read(t, path)) })
	}
}

func (e *env) eject() *eject.Result {
	e.T.Helper()
	current, err := deploy.ReadCurrent(e.T.Context(), e.Session(), e.options())
	e.Must(err)
	result, err := eject.Eject(current)
	e.Must(err)
	return result
}

// send does what deploy.sh does, for the environment of a name. secrets stand in for previous values.
func (e *env) send(result *eject.Result, steps []eject.Step, name string, secrets map[string]string) {
	e.T.Helper()
	for _, step := range steps {
		var listed []struct {
			ParameterKey, ParameterValue string
			UsePreviousValue             bool
		}
		e.Must(json.Unmarshal([]byte(result.Files[step.Parameters]), &listed))
		values := map[string]string{}
		for _, p := range listed {
			switch values[p.ParameterKey] = strings.Replace(p.ParameterValue, plan.LinkRoot(e.Stack), plan.LinkRoot(name), 1); {
			case p.UsePreviousValue:
				values[p.ParameterKey] = secrets[p.ParameterKey]
			case p.ParameterKey == "MainStackName":
				values[p.ParameterKey] = name
			case p.ParameterKey == "MainStackId":
				values[p.ParameterKey] = e.Region.Stacks()[name].ID
			}
		}
		e.Must(e.Region.Deploy(name+step.Suffix(), result.Files[step.Template], values, stack.Settings{}))
	}
}

func firstDeploy(result *eject.Result) []eject.Step {
	if len(result.FirstDeploy) > 0 {
		return result.FirstDeploy
	}
	return result.Stacks
}

// changesNoResource requires that work does nothing to any resource. A new policy is nothing done to one.
func (e *env) changesNoResource(work func()) {
	e.T.Helper()
	before := len(e.Region.Effects())
	work()
	for _, effect := range e.Region.Effects()[before:] {
		if effect.Type != "AWS::CloudFormation::Stack" || effect.Kind != sandbox.Updated {
			e.T.Errorf("%s was %s: %v", effect.LogicalID, effect.Kind, effect.Properties)
		}
	}
}

// wantApart requires that a second environment has what the first has, and that none of it names anything of the first.
func (e *env) wantApart(second string) {
	e.T.Helper()
	ids := map[bool][]string{}
	var firsts, seconds []sandbox.Resource
	for _, r := range e.Region.Resources() {
		isSecond := strings.HasPrefix(r.Owner, second)
		if r.Owner == "" {
			continue
		} else if ids[isSecond] = append(ids[isSecond], r.LogicalID); isSecond {
			seconds = append(seconds, r)
		} else {
			firsts = append(firsts, r)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(ids[false])), slices.Sorted(slices.Values(ids[true]))) {
		e.T.Errorf("the first environment has %v, and the second %v", ids[false], ids[true])
	}
	for _, r := range seconds {
		text := r.Properties.JSON()
		for _, first := range firsts {
			// Some ids are ordinary words, such as a stage's, and are the same within each environment's own parent.
			isShared := slices.ContainsFunc(seconds, func(own sandbox.Resource) bool { return own.PhysicalID == first.PhysicalID })
			if !isShared && strings.Contains(text, first.PhysicalID) || strings.Contains(text, "stack/"+e.Stack+"/") {
				e.T.Fatalf("the second environment's %s names the first one's %s: %s", r.LogicalID, first.LogicalID, text)
			}
		}
	}
}

var ownNames = regexp.MustCompile(`Splitter\w*`)

func TestEjectedTrapsChangeNoResource(t *testing.T) {
	eachTrap(t, func(t *testing.T, template string) {
		e := account(t)
		parameters := e.Invent(template)
		result := e.split(template, "", parameters).eject()
		e.changesNoResource(func() { e.send(result, result.Stacks, "shop", parameters) })
		for _, step := range result.Stacks {
			text := result.Files[step.Template]
			for _, name := range ownNames.FindAllString(text, -1) {
				// The other is the tombstone's.
				if !plan.IsLink(name) && (name != plan.Reserved || step.Stack != "shop") {
					t.Errorf("%s has %s", step.Template, name)
				}
			}
			if parsed := cfntest.Parse(t, text); parsed.Root.Get("Metadata", plan.Reserved) != nil || strings.Contains(text, "/splitter/shop") {
				t.Errorf("%s is still splitter's:\n%s", step.Template, text)
			}
		}
		for _, p := range cfntest.Parse(t, template).Parameters() {
			if p.NoEcho && strings.Contains(fmt.Sprint(result.Files), `"`+parameters[p.Name]+`"`) {
				t.Errorf("the value of %s is in a file", p.Name)
			}
		}
	})
}

func TestEjectedTemplatesBuildASecondEnvironment(t *testing.T) {
	spelledOut := "Resources:\n  Orders: {Type: AWS::DynamoDB::Table, Properties: {TableName: shop-prod-orders}}\n" +
		"  Worker: {Type: AWS::Lambda::Function, Properties: {Description: !Sub 'arn:${AWS::Partition}:table/shop-prod-orders ${!Literal}'}}\n" +
		"  Alerts: {Type: AWS::SNS::Topic, Properties: {DisplayName: '${literal} of shop-prod shop-prod'}}\n"
	for name, template := range map[string]string{"small": fixture.Small(), "platform": fixture.Platform(120), "spelled out": spelledOut} {
		t.Run(name, func(t *testing.T) {
			e := account(t)
			e.Stack = "shop-prod"
			parameters := e.Invent(template)
			result := e.split(template, "", parameters).eject()
			e.changesNoResource(func() { e.send(result, result.Stacks, e.Stack, parameters) })
			e.send(result, firstDeploy(result), "second", parameters)
			e.wantApart("second")
			for _, step := range firstDeploy(result) {
				if text := result.Files[step.Template]; strings.Contains(text, "shop-prod") {
					t.Errorf("%s names the environment:\n%s", step.Template, text)
				}
			}
		})
	}
}

func TestEjectKeepsANameThatItCannotReplaceEverywhere(t *testing.T) {
	e := account(t).split(`Mappings: {Names: {Orders: {Table: shop-orders}}}
Resources:
  Orders: {Type: AWS::DynamoDB::Table, Properties: {TableName: shop-orders}}
  Worker: {Type: AWS::Lambda::Function, Properties: {Description: !FindInMap [Names, Orders, Table]}}
`, "", nil)
	result := e.eject()
	rig.Contains(t, result.Files["data.yaml"], "TableName: shop-orders")
	rig.Contains(t, strings.Join(result.Notes, "\n"), "still has the word shop, in Names, Orders",
		"fixed names, which a second environment in the same account and region cannot have too: Orders")
}

func TestEjectLeavesTheTextThatSAMMakesIDsFrom_F65(t *testing.T) {
	const (
		head = "Transform: AWS::Serverless-2016-10-31\nResources:\n" +
			"  Table: {Type: AWS::DynamoDB::Table}\n  Files: {Type: AWS::S3::Bucket}\n"
		function = "  %s: {Type: AWS::Serverless::Function, Properties: {Runtime: python3.13, Handler: a.h, CodeUri: 's3://b/k', %s}}\n"
	)
	plain := fmt.Sprintf(function, "Plain", "Environment: {Variables: {FILES: !Ref Files}}")
	aliased := fmt.Sprintf(function, "Aliased",
		"AutoPublishAlias: live, Environment: {Variables: {A: !Ref Table, B: !Sub 'to ${Table.Arn}'}}")
	unlinked := fmt.Sprintf(function, "Plain", "Timeout: 3")
	for first, parameter := range map[string]string{plain: "FilesRef", unlinked: plan.ReadPrefix} {
		e := account(t).split(head+first, "layers: [data, app]\n", nil).deploy(head + first + aliased)
		result := e.eject()
		e.changesNoResource(func() { e.send(result, result.Stacks, e.Stack, nil) })
		if rig.Contains(t, result.Files["app.yaml"], parameter); strings.Contains(result.Files["app.yaml"], "shop") {
			t.Errorf("the environment's name is in:\n%s", result.Files["app.yaml"])
		}
		e.refusesToDestroy(everything, "has been ejected")
	}
}

func TestEjectNamesWhatTwoEnvironmentsCannotBothHave(t *testing.T) {
	e := account(t).create(shop+`  Role: {Type: AWS::IAM::Role, Properties: {RoleName: !Join ["-", [worker, !Ref AWS::Region]]}}
  Jobs: {Type: AWS::SQS::Queue, Properties: {QueueName: !Sub "${AWS::StackName}-jobs"}}
  Live: {Type: AWS::Lambda::Alias, Properties: {Name: live, FunctionName: !Ref Worker, FunctionVersion: $LATEST}}
`, shopLayout)
	rig.Contains(t, strings.Join(e.eject().Notes, ""), "cannot have too: Role.")
}

func TestEjectTakesTheOrderWithFewerBackLinks(t *testing.T) {
	result := account(t).create(tangled, replace(t, tangledLayout, "[data, app]", "[app, data]")).eject()
	if len(result.BackLinks) != 1 || result.Stacks[0].Stack != "shop-data" || fmt.Sprint(result.BackLinks[0].Values) != "[Group.GroupId]" {
		t.Errorf("%s is first, and the back links are %+v", result.Stacks[0].Stack, result.BackLinks)
	}
}

// The README tells how another environment takes the same templates, though its links have other logical ids.
func TestAnotherEnvironmentCanTakeTheSameTemplates(t *testing.T) {
	e := account(t)
	e.Stack = "staging"
	e.create(tangled, tangledLayout).Snapshot()
	e.Stack = "shop"
	result := e.create(tangled, tangledLayout).eject()
	bare := *result
	bare.Files = maps.Clone(result.Files)
	for _, step := range result.Stacks {
		template := cfntest.Parse(t, result.Files[step.Template])
		for _, r := range template.Resources() {
			if plan.IsLink(r.ID) {
				template = template.WithEntry("Resources", r.ID, nil)
			}
		}
		bare.Files[step.Template] = template.Text()
		e.send(&bare, []eject.Step{step}, "staging", nil)
		e.send(result, []eject.Step{step}, "staging", nil)
	}
	e.Must(e.Harm())
}

func TestEjectFromTheCommandLine(t *testing.T) {
	e := account(t)
	e.Write("splitter.yaml", tangledLayout)
	command := []string{"eject", "--stack", "shop", "--template", "shop.yaml", "--out", "stacks"}
	rig.Contains(t, e.use(tangled).Splitter(1, command...).Stderr, "was not found")
	e.create(tangled, tangledLayout).use(replace(t, tangled, "postgres", "mysql"))
	rig.Contains(t, e.Splitter(1, command...).Stderr, "not the version that is deployed: a deploy would change Db")

	e.use(tangled).unchanged(func() {
		rig.Contains(t, e.Splitter(0, command...).Stdout, "shop-data  data.yaml",
			"data  from app  Group.GroupId", "you have to deploy twice")
	})
	rig.Contains(t, rig.Read(t, filepath.Join(e.Dir, "stacks", "app.yaml")), "  TableRef:\n", "!Ref TableRef")
	e.Splitter(0, command...)
	rig.Contains(t, e.Splitter(1, "plan", "--stack", "shop-data", "--yes").Stderr, "is the data layer of shop")
	e.Write("stacks/data.yaml", "edited")
	rig.Contains(t, e.Splitter(1, command...).Stderr, "already has data.yaml, with other text")

	result := e.eject()
	e.send(result, result.Stacks, "shop", nil)
	_, err := e.verify()
	e.says(err, "has been ejected")
	e.refusesToDestroy(everything, "has been ejected")
	_, err = deploy.Run(t.Context(), e.Session(), e.options())
	e.says(err, "has been ejected")
	rig.Contains(t, e.Splitter(1, "plan", "--stack", "shop", "--yes").Stderr, "has been ejected")
}
