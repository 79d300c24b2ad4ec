package planner_test

import (
	"encoding/json"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/inventory"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

const looped = `Transform: AWS::LanguageExtensions
Parameters:
  Names: {Type: CommaDelimitedList}
Resources:
  Fn::ForEach::Buckets:
    - Name
    - !Ref Names
    - Bucket${Name}: {Type: AWS::S3::Bucket}
`

const serverless = `Transform: AWS::Serverless-2016-10-31
Resources:
  Handler:
    Type: AWS::Serverless::Function
    Properties: {Runtime: python3.13, Handler: index.handle, InlineCode: pass}
`

func inspect(r *rig.Rig, args ...string) inventory.Report {
	r.T.Helper()
	var report inventory.Report
	r.Must(json.Unmarshal([]byte(r.Splitter(0, append([]string{"inspect", "--json"}, args...)...).Stdout), &report))
	return report
}

func TestInspectPlatform(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	rig.Contains(t, r.Splitter(0, "inspect", "--template", testenv.Corpus(t, "platform", "platform-prod-503.template.json")).Stdout,
		"503 of 500", "3 over", "CDK 2.278.0 on node.js/v20.20.2", "89  Api", "49  AWS::CloudWatch::Alarm", "DeletionPolicy Snapshot", "RecordSet cannot be imported")
}

func TestLoopsAreExpandedFirst(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Write("t.yaml", looped)
	for _, command := range []string{"inspect", "check"} {
		rig.Contains(t, r.Splitter(1, command, "t.yaml").Stderr, "t.yaml:5", "--parameter")
		rig.Contains(t, r.Splitter(1, command, "t.yaml", "--parameter", "Name=A").Stderr, "no parameter called Name")
	}
	if report := inspect(r, "t.yaml", "--parameter", "Names=A,B,C"); report.Resources != 3 || len(report.Exposed) != 3 || report.LowerBound {
		t.Errorf("%+v", report)
	}
	r.Splitter(0, "check", "t.yaml", "--parameter", "Names=A,B,C", "--max", "3")
	rig.Contains(t, r.Splitter(1, "check", "t.yaml", "--parameter", "Names=A,B,C", "--max", "2").Stdout,
		"t.yaml:4: error", "has 3 resources")
}

func TestWhatSAMGeneratesIsCountedLive(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(serverless, nil)
	rig.Contains(t, r.Splitter(1, "check", "--stack", "shop", "--max", "1").Stdout, "shop has 2 resources")
	if report := inspect(r, "--stack", "shop"); report.Resources != 2 || report.Generated != 1 || report.LowerBound {
		t.Errorf("%+v", report)
	}
	r.Splitter(1, "check", "--stack", "absent")
}

func TestASplitStackIsMeasuredStackByStack(t *testing.T) {
	r := small(t)
	r.Write("t.json", fixture.Small())
	r.Splitter(1, "check", "--stack", "shop", "--max", "11")
	r.Split()
	if report := inspect(r, "--stack", "shop"); !report.Split || report.Resources != 12 || len(report.Stacks) != 4 || len(report.Exposed) > 0 {
		t.Errorf("%+v", report)
	}
	live := r.Splitter(0, "check", "--stack", "shop", "--max", "11", "--require-retain").Stdout
	if offline := r.Splitter(0, "check", "t.json", "--stack", "shop", "--max", "11", "--layout", "splitter.yaml").Stdout; len(offline) != len(live) {
		t.Errorf("the layout gives\n%s\nand the account\n%s", offline, live)
	}
}

func TestCloudAssembly(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Write("cdk.out/Big.template.json", fixture.Platform(501))
	r.Write("cdk.out/Small.template.json", fixture.Small())
	r.Write("cdk.out/manifest.json", `{"version": "48.0.0", "artifacts": {
		"Big": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "Big.template.json"}},
		"Small": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "Small.template.json", "stackName": "shop"}}}}`)
	rig.Contains(t, r.Splitter(2, "inspect", "cdk.out").Stderr, "Big, shop")
	rig.Contains(t, r.Splitter(1, "inspect", "cdk.out", "--stack", "other").Stderr, "no stack called other")
	r.Splitter(2, "inspect", "cdk.out", "more")
	if report := inspect(r, "cdk.out", "--stack", "Big"); report.Resources != 501 {
		t.Errorf("%d resources", report.Resources)
	}
	r.Splitter(0, "check", "--template", "cdk.out", "--stack", "shop")

	command := r.Command(rig.Binary(t), "check", r.Dir+"/cdk.out", "--json")
	command.Env = append(command.Env, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+r.Dir)
	result := r.Run(command)
	if rig.Contains(t, result.Stderr, "::error file=cdk.out/Big.template.json,line="); result.Code != 1 || !json.Valid([]byte(result.Stdout)) {
		t.Errorf("%+v", result)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Write("a\n::error::b.yaml", `Resources:
  Plain: {Type: AWS::SNS::Topic, Metadata: {aws:cdk:path: shop/Plain}}
  Bucket: {Type: AWS::S3::Bucket, DeletionPolicy: "x\n::error::\e[2J", Metadata: {aws:cdk:path: "shop/\e[2J$(id)|<script>/Resource"}}
`)
	for _, github := range []string{"true", ""} {
		for _, args := range [][]string{{"inspect"}, {"check", "--require-retain"}} {
			command := r.Command(rig.Binary(t), append(args, "a\n::error::b.yaml")...)
			command.Env = append(command.Env, "GITHUB_ACTIONS="+github)
			output := r.Run(command).Output()
			if rig.Contains(t, output, `\x1b[2J`); strings.Contains(output, "\x1b") || strings.Contains(output, "\n::error::") {
				t.Errorf("%v printed %q", args, output)
			}
		}
	}
}
