//go:build integration

package cdk_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/testenv"
)

const wrapped = `{"app": "splitter cdk -- node app.js"}`

// splitApp deploys one of the small apps as one stack, splits it by its own layout if it has one, and puts splitter in its cdk.json.
func splitApp(t *testing.T, app, stackName, template string) *rig.Rig {
	r := project(t, filepath.Join("testdata", app), stackName)
	node(r, "app.js")
	deployWhole(r, template)
	layout, _ := os.ReadFile(filepath.Join(r.Dir, "splitter.yaml"))
	_, _, err := r.TryPlan(string(layout), migrate.Given{})
	r.Must(err)
	r.Must(r.Apply(migrate.Options{}))
	r.Write("cdk.json", wrapped)
	return r
}

func TestIntegrationAPI(t *testing.T) {
	r := splitApp(t, "api", "shop", "shop.template.json")
	cdkRefuses(r, []string{"RENAME=1", "--exclusively", "shop"}, "splitter deploy --stack shop")

	cdkRefuses(r, []string{"LOCK=1", "CODE=x", "--all"}, "splitter deploy --stack shop")
	rig.Contains(t, cli(r, 0, "diff", "--app", "cdk.out").Output(), "AuthorizationType", "AWS_IAM")

	check := requireAssetsFirst(r)
	splitter(r, 0, "deploy", "--stack", "shop", "--yes", "--template", "cdk.out/shop.whole.json")
	check()
	var served []string
	for _, resource := range r.Region.Resources() {
		if resource.Type == "AWS::ApiGateway::Stage" {
			served = append(served, resource.Serves.Get("DELETE /payments", "AuthorizationType").Scalar())
		}
	}
	if diff := cmp.Diff([]string{"AWS_IAM"}, served); diff != "" {
		t.Errorf("the stage serves the route with (-want +got):\n%s", diff)
	}
}

func TestIntegrationSite(t *testing.T) {
	r := splitApp(t, "site", "shop", "shop.template.json")
	cdkRefuses(r, []string{"RENAME=1", "--all"}, "--allow-delete Orders", "splitter deploy --stack shop")

	// A new environment, and then its job once more.
	cli(r, 0, "NAME=demo", "deploy", "--all", "--require-approval", "never")
	effects := len(r.Region.Effects())
	cli(r, 0, "deploy", "--app", "cdk.out", "--all", "--require-approval", "never")
	if _, hasRecord := r.Region.Resource("demo", "Www4AF92A2E"); !hasRecord || len(effectsSince(r, effects)) > 0 {
		t.Errorf("the DNS record exists: %v. The second deploy did this: %v", hasRecord, effectsSince(r, effects))
	}
	rig.Contains(t, splitter(r, 0, "deploy", "--stack", "demo", "--yes", "--template", "cdk.out").Stdout, "othing to deploy")
}

func TestIntegrationPipeline(t *testing.T) {
	r := project(t, filepath.Join("testdata", "pipeline"), "Prod-shop")
	node(r, "app.js")
	templates, err := filepath.Glob(filepath.Join(r.Dir, "cdk.out", "assembly-*", "*.template.json"))
	r.Must(err)
	r.Deploy(rig.Read(t, templates[0]), nil)
	const problem = "deploys Prod-shop as one stack"
	rig.Contains(t, splitter(r, 1, "plan", "--stack", "Prod-shop", "--yes", "--template", "cdk.out").Stderr, problem)

	r.Split()
	r.Write("cdk.json", wrapped)
	rig.Contains(t, cli(r, 1, "PITR=1", "synth").Output(), problem, "splitter deploy --stack Prod-shop")
}

func TestIntegrationPipelineExample(t *testing.T) {
	r := project(t, filepath.Join(testenv.Root(), "examples", "cdk-pipeline"), "Prod-shop")
	node(r, "app.js")
	rig.Contains(t, rig.Read(t, filepath.Join(r.Dir, "cdk.out", "Pipeline.template.json")),
		"splitter deploy --stack Prod-shop --template . --yes")
	// As in the pipeline's step, which has the assembly for its working folder and can only assume the bootstrap roles.
	r.Write("cdk.out/splitter.yaml", rig.Read(t, filepath.Join(r.Dir, "splitter.yaml")))
	r.Dir = filepath.Join(r.Dir, "cdk.out")
	r.Box.Intercept(onlyAsBootstrapped)
	splitter(r, 0, "deploy", "--stack", "Prod-shop", "--template", ".", "--yes")
	if _, exists := r.Region.Stacks()["Prod-shop-data"]; !exists {
		t.Error("the step did not deploy the data stack")
	}
}

func TestIntegrationStage(t *testing.T) {
	r := project(t, filepath.Join("testdata", "stage"), "shop")
	r.Write("cdk.json", `{"app": "splitter cdk --stack '*shop' -- node app.js"}`)
	want := "shop-data\nshop\nshop-api\nStaging/shop-data (Staging-shop-data)\nStaging/shop (Staging-shop)\nStaging/shop-api (Staging-shop-api)\n"
	if got := cli(r, 0, "ls").Stdout; got != want {
		t.Errorf("cdk ls printed:\n%s", got)
	}
}

func TestIntegrationCDKExample(t *testing.T) {
	r := project(t, filepath.Join(testenv.Root(), "examples", "cdk"), "shop")
	layout := rig.Read(t, filepath.Join(r.Dir, "splitter.yaml"))
	cli(r, 0, "deploy", "--app", "node app.js", "--require-approval", "never")
	r.Snapshot()
	splitter(r, 0, "CDK_OUTDIR=offline", "cdk", "--offline", "--", "node", "app.js")
	cdkRefuses(r, []string{"--app", "offline", "--all"}, "shop is not split")

	r.Split()
	if got := rig.Read(t, filepath.Join(r.Dir, "splitter.yaml")); got != layout {
		t.Errorf("the example's layout is not what plan writes:\n%s", got)
	}
	if got := cli(r, 0, "ls", "--output", "early").Stdout; got != "shop-network\nshop-data\nshop\n" {
		t.Errorf("cdk ls printed:\n%s", got)
	}
	rig.Contains(t, cli(r, 0, "diff", "--app", "early", "--fail").Output(), "Number of stacks with differences: 0")
	rig.Contains(t, r.Splitter(0, "diff", "--stack", "shop", "--template", "early").Stdout, "Nothing would be deleted or replaced")
	cli(r, 0, "deploy", "--app", "early", "--exclusively", "shop")

	// A code change, and a new link from the data stack.
	edit(r, "handler/index.js", `return \{ id \}`, "return { id, saved: true }")
	edit(r, "app.js", `ORDERS_TABLE: orders.tableName`, "ORDERS_TABLE: orders.tableName, STREAM: orders.tableStreamArn")
	edit(r, "app.js", `billingMode:`, "stream: dynamodb.StreamViewType.NEW_IMAGE, billingMode:")
	cdkRefuses(r, []string{"--exclusively", "shop"}, "shop-data must take this version before shop does")
	effects, check := len(r.Region.Effects()), requireAssetsFirst(r)
	cli(r, 0, "deploy", "--app", "cdk.out", "--all", "--require-approval", "never", "--concurrency", "3")
	check()
	want := []string{
		"created AWS::SSM::Parameter in shop-data", "updated AWS::DynamoDB::Table in shop-data", "updated AWS::Lambda::Function in shop",
	}
	if diff := cmp.Diff(want, effectsSince(r, effects)); diff != "" {
		t.Errorf("effects (-want +got):\n%s", diff)
	}

	// The check of shop has passed twice by now, and what it published is in the bucket.
	cdkRefuses(r, []string{"--app", "early", "--exclusively", "shop", "--hotswap"}, "has changed since this assembly was made")
}

func TestIntegrationCDKCreatesAnEnvironment(t *testing.T) {
	r := project(t, filepath.Join("testdata", "staged"), "prod-shop")
	r.Write("whole.json", withoutBackLink(t))
	r.Splitter(0, "plan", "--offline", "--yes", "--stack", "prod-shop", "--template", "whole.json")
	cli(r, 0, "deploy", "**", "--require-approval", "never")
	var order []string
	for _, operation := range r.Region.Operations() {
		order = append(order, operation.Stack)
	}
	if diff := cmp.Diff([]string{"prod-shop-network", "prod-shop-data", "prod-shop", "prod-shop-edge", "prod-reports"}, order); diff != "" {
		t.Errorf("operations (-want +got):\n%s", diff)
	}
}

func TestIntegrationDiffOfCodeSplitByHand(t *testing.T) {
	r := project(t, filepath.Join(testenv.Root(), "examples", "cdk"), "shop")
	node(r, "app.js")
	r.Deploy(rig.Read(t, filepath.Join(r.Dir, "cdk.out", "shop.template.json")), nil).Split()
	r.Write("by-hand.js", rig.Read(t, filepath.Join("testdata", "by-hand.js")))

	node(r, "by-hand.js")
	result := r.Splitter(1, "diff", "--stack", "shop", "--template", "by-hand")
	t.Log(result.Output())
	rig.Contains(t, result.Stdout, "name it CheckoutSecurityGroup8D387108",
		`GroupDescription  "Automatic security group for Lambda Function shopCheckout`)

	node(r, "by-hand.js", "pinned")
	r.Splitter(0, "diff", "--stack", "shop", "--template", "by-hand")
}
