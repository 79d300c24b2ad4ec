package review_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/session"
	"splitter/internal/testenv"
	"splitter/internal/ui/review"
	"splitter/runbook"
)

// The kinds of plan that a review must be right for.

func planned(r *rig.Rig, layout string) *runbook.Plan {
	r.T.Helper()
	p, _, err := r.TryPlan(layout, migrate.Given{})
	r.Must(err)
	return p
}

func planOf(tb testing.TB, name, template, layout string) *runbook.Plan {
	r := rig.New(tb, sandbox.Options{})
	r.Stack, r.SAM = name, rig.OutlineOfSAM
	return planned(r.Deploy(template, r.Invent(template)), layout)
}

func platformPlan(tb testing.TB) *runbook.Plan {
	return planOf(tb, "platform-prod", rig.Read(tb, testenv.Platform(tb)), "")
}

// twelveStacksPlan has long names, and policies that are made anew with a stand-in.
func twelveStacksPlan(tb testing.TB) *runbook.Plan {
	const name = "storefront-prod"
	p := planOf(tb, name, fixture.App{Kind: fixture.HTTPAPI, Resources: 480, Stack: name}.Template(), "max: 60\n")
	if len(p.To.Stacks) < 12 || len(p.Recreated()) == 0 {
		tb.Fatalf("the plan has %d stacks, and makes %d resources anew", len(p.To.Stacks), len(p.Recreated()))
	}
	return p
}

// laterMove plans another layout for an environment that is split already.
func laterMove(layout string) func(testing.TB) *runbook.Plan {
	return func(tb testing.TB) *runbook.Plan {
		r := rig.New(tb, sandbox.Options{}).Deploy(fixture.Small(), nil)
		r.Split()
		return planned(r, layout)
	}
}

func samTemplate() string {
	text := `Transform: AWS::Serverless-2016-10-31
Conditions: {Never: !Equals [a, b]}
Globals:
  Function: {Runtime: python3.13, Handler: app.handler, CodeUri: "s3://artifacts/one", Environment: {Variables: {FILES: !Ref Files}}}
Resources:
  Files: {Type: "AWS::S3::Bucket"}
  Spare: {Type: "AWS::S3::Bucket", Condition: Never}
`
	for i := range 6 {
		text += fmt.Sprintf("  Job%d: {Type: \"AWS::Serverless::Function\"}\n", i)
	}
	return text
}

const queueWithPolicy = `Resources:
  Topic: {Type: "AWS::SNS::Topic"}
  Queue: {Type: "AWS::SQS::Queue"}
  Senders:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: "sqs:SendMessage", Resource: "*"}]}
`

const databaseWithPassword = `Parameters:
  Password: {Type: String, NoEcho: true}
Resources:
  Vpc: {Type: "AWS::EC2::VPC", Properties: {CidrBlock: 10.0.0.0/16}}
  Database: {Type: "AWS::RDS::DBInstance", Properties: {Engine: postgres, MasterUsername: admin, MasterUserPassword: !Ref Password}}
`

// riskyPlan has a bucket that a custom resource empties for each of many, and more besides.
func riskyPlan(tb testing.TB) *runbook.Plan {
	text := `Resources:
  Database: {Type: "AWS::RDS::DBInstance", Properties: {Engine: postgres, MasterUsername: admin, MasterUserPassword: long-enough}}
  Vpc: {Type: "AWS::EC2::VPC", Properties: {CidrBlock: 10.0.0.0/16}}
`
	for i := range 20 {
		text += fmt.Sprintf(`  Files%[1]d: {Type: "AWS::S3::Bucket"}
  Emptier%[1]d:
    Type: Custom::S3AutoDeleteObjects
    Properties: {ServiceToken: "arn:aws:lambda:us-east-1:123456789012:function:empty", BucketName: !Ref Files%[1]d}
`, i)
	}
	return planOf(tb, "shop", text, "acknowledge:\n  Database: [PendingModifications, BackupRetentionPeriod]\n  Vpc: [UncheckedDrift]\n")
}

func releasedPlan(tb testing.TB) *runbook.Plan {
	r := rig.New(tb, sandbox.Options{})
	text := rig.Read(tb, filepath.Join(testenv.Root(), "e2e", "recovery", "testdata", "released", session.PlanFile))
	r.Write(filepath.Join(".splitter", fixture.Account, fixture.Region, r.Stack, session.PlanFile), text)
	saved, err := session.Load(tb.Context(), r.Session().Store)
	r.Must(err)
	return saved.Plan
}

func reviewOf(p *runbook.Plan) review.Review {
	saved := &session.Saved{Plan: p, Digest: p.Digest(), Journal: &runbook.Journal{}}
	return review.New(saved, "", func(name string) string { return "splitter " + name + " --stack " + p.Source + " --region " + p.Region })
}

func pageOf(tb testing.TB, p *runbook.Plan) string {
	tb.Helper()
	page, err := reviewOf(p).Page()
	if err != nil {
		tb.Fatal(err)
	}
	return page
}

// oneLine undoes the wrapping of text.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
