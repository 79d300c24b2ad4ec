package releases_test

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/health"
	"splitter/internal/stack"
	"splitter/internal/testenv"
	"splitter/plan"
)

var releasedProgram = flag.String("released", "", "record testdata/6925dfa anew with this `binary`, which must be built from that commit")

// recordedSplit is what the released program left: the layout, and its stacks by name.
type recordedSplit struct {
	Layout   string
	SourceID string
	Stacks   map[string]recordedStack
}

type recordedStack struct {
	// Template is cut into lines, so that the file can be read.
	Template   []string
	Parameters map[string]string `json:",omitempty"`
	Settings   stack.Settings
}

func TestStacksSplitByTheReleasedProgramVerifyDeployAndEnd(t *testing.T) {
	scenes := map[string]scene{}
	for _, name := range []string{"api-deployment-before-method", "bucket-before-queue-policy", "nested-output-renamed"} {
		scenes[name], _ = release(t, name)
	}
	for _, name := range []string{
		"attached-policies", "cdk-shaped", "conditions", "export-in-use", "generated-secret", "latest-ami",
		"non-ascii-text", "sam-transform", "security-group-cycle", "stack-name-in-names",
	} {
		scenes[name] = scene{template: rig.Read(t, testenv.Trap(name))}
	}
	scenes["noecho-parameters"] = scene{
		template:   rig.Read(t, testenv.Trap("noecho-parameters")),
		parameters: map[string]string{"PartnerToken": "made-up-token", "WebhookKey": "made-up-key"},
	}
	scenes["name-from-a-secret"] = scene{template: `
Resources:
  Tenant: {Type: "AWS::SecretsManager::Secret", Properties: {SecretString: made-up-tenant}}
  Jobs: {Type: "AWS::SQS::Queue", Properties: {QueueName: !Sub "jobs-{{resolve:secretsmanager:${Tenant}}}"}}
  Orders: {Type: "AWS::DynamoDB::Table"}
  Fn: {Type: "AWS::Lambda::Function", Properties: {Description: !Ref Orders}}
  Site: {Type: "AWS::CloudFront::Distribution", Properties: {DistributionConfig: {Enabled: true, Comment: !Ref Jobs}}}
`}
	for name, first := range scenes {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "6925dfa", name+".json")
			if *releasedProgram != "" {
				first.record(t, path)
			}
			var recorded recordedSplit
			e := first.account(t)
			e.Must(json.Unmarshal([]byte(rig.Read(t, path)), &recorded))
			e.restore(recorded, first.template)
			_, err := health.Verify(t.Context(), e.Session())
			e.Must(err)
			e.deploy(first.template)
			e.wantRan()
			e.wantToEndAs(first.oneStack(t), first.template)
		})
	}
}

// wantToEndAs destroys the environment, and requires that what deleting the one stack leaves is left.
func (e *env) wantToEndAs(one *env, template string) {
	e.T.Helper()
	_, err := deploy.Destroy(e.T.Context(), e.Session(), deploy.Options{
		Template: cfntest.Parse(e.T, template), Layout: e.layout, Allow: []string{"*"},
	})
	e.Must(err)
	one.Must(one.Client.DeleteStack(e.T.Context(), one.Stack))
	alive := func(e *env) (ids []string) {
		for _, r := range e.Region.Resources() {
			if !r.Deleted {
				ids = append(ids, r.LogicalID)
			}
		}
		return slices.Sorted(slices.Values(ids))
	}
	if got, want := alive(e), alive(one); !slices.Equal(got, want) {
		e.T.Errorf("%v exist, and after one stack %v", got, want)
	}
}

func (s scene) record(t *testing.T, path string) {
	e := s.oneStack(t)
	planning := []string{"plan", "--template", e.Write("whole.yaml", s.template)}
	if s.layout != "" {
		e.Write("splitter.yaml", s.layout)
	}
	for _, args := range [][]string{planning, {"apply"}} {
		for name, value := range s.parameters {
			args = append(args, "--parameter", name+"="+value)
		}
		if result := e.Run(e.Command(*releasedProgram, append(args, "--stack", e.Stack, "--yes")...)); result.Code != 0 {
			t.Fatal(result.Output())
		}
	}
	stacks := e.Region.Stacks()
	recorded := recordedSplit{rig.Read(t, filepath.Join(e.Dir, "splitter.yaml")), stacks[e.Stack].ID, map[string]recordedStack{}}
	for name, deployed := range stacks {
		recorded.Stacks[name] = recordedStack{strings.Split(deployed.Template, "\n"), map[string]string{}, deployed.Settings}
		for key, parameter := range deployed.Parameters {
			recorded.Stacks[name].Parameters[key] = parameter.Value
		}
	}
	data, err := json.MarshalIndent(recorded, "", " ")
	e.Must(err)
	e.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	e.Must(os.WriteFile(path, append(data, '\n'), 0o644))
}

// restore builds the recorded stacks. They may need each other, so it adds one resource at a time,
// in the order of the whole template, and gives each stack its exact text at the end.
func (e *env) restore(recorded recordedSplit, whole string) {
	e.T.Helper()
	ordered, err := cfntest.Parse(e.T, whole).Ordered()
	e.Must(err)
	templates := map[string]*cfn.Template{}
	for name, s := range recorded.Stacks {
		templates[name] = cfntest.Parse(e.T, strings.Join(s.Template, "\n"))
	}
	missing := map[string]bool{}
	for _, r := range ordered {
		missing[r.ID] = true
	}
	e.Region.SetParameter(notYetLinked, cfn.Padding)
	e.restoreStack(recorded, e.Stack, without(templates[e.Stack], missing))
	for _, r := range ordered {
		delete(missing, r.ID)
		for name, template := range templates {
			if plan.Holds(template, r.ID) {
				e.restoreStack(recorded, name, without(template, missing))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		text := strings.Join(recorded.Stacks[name].Template, "\n")
		if e.restoreStack(recorded, name, text); e.Region.Stacks()[name].Template != text {
			e.T.Fatalf("%s did not take its recorded template", name)
		}
	}
	e.useLayout(recorded.Layout)
}

const notYetLinked = "/not-yet-linked"

// without leaves out the missing resources, their links, and every output but one of its own, which the exact text then lacks.
func without(t *cfn.Template, missing map[string]bool) string {
	resources := t.Section("Resources").Filter(func(f cfn.Field) bool {
		r, _ := t.Resource(f.Key)
		needsMissing := slices.ContainsFunc(cfn.References(f.Value), func(read cfn.Reference) bool { return missing[read.Name] })
		return plan.IsTombstone(r) || !missing[f.Key] && !needsMissing
	})
	outputs := cfn.NewMap(cfn.Pair("Unfinished", cfn.NewMap(cfn.Pair("Value", cfn.NewString("yes")))))
	return t.Root.With("Resources", resources).With("Outputs", outputs).JSON()
}

func (e *env) restoreStack(recorded recordedSplit, name, template string) {
	e.T.Helper()
	parameters, stored := map[string]string{}, e.Region.Parameters()
	for key, value := range recorded.Stacks[name].Parameters {
		switch {
		case value == recorded.SourceID:
			value = e.Region.Stacks()[e.Stack].ID
		case strings.HasPrefix(key, plan.ReadPrefix) && stored[value] == "":
			value = notYetLinked
		}
		parameters[key] = value
	}
	e.Must(e.Region.Deploy(name, template, parameters, recorded.Stacks[name].Settings))
}
