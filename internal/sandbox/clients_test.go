//go:build integration

package sandbox_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

// client runs a command-line client in a folder of its own, against the sandbox and nothing else.
type client struct {
	t            *testing.T
	program, dir string
	env          []string
}

func newClient(t *testing.T, program string) (*client, *sandbox.Region) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("%v; `make tools` installs it", err)
	}
	box := sandbox.New(sandbox.Options{})
	url, stop, err := box.Listen("127.0.0.1:0")
	check(t, err)
	t.Cleanup(stop)
	dir := t.TempDir()
	return &client{t, program, dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "CDK_HOME=" + dir,
		"AWS_ENDPOINT_URL=" + url, "AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION=" + url,
		"AWS_REGION=us-east-1", "AWS_DEFAULT_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
		"CDK_S3_FORCE_PATH_STYLE=true", "CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=true",
	}}, box.Default()
}

func (c *client) run(args ...string) string {
	c.t.Helper()
	command := exec.CommandContext(c.t.Context(), c.program, args...)
	command.Dir, command.Env = c.dir, c.env
	output, err := command.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s %v: %v\n%s", c.program, args, err, output)
	}
	return string(output)
}

func (c *client) write(name, text string) {
	c.t.Helper()
	check(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600))
}

func TestAWSCLICreatesThePlatformStack(t *testing.T) {
	aws, region := newClient(t, "aws")
	aws.write("platform.json", readFile(t, testenv.Platform(t)))
	aws.run("s3", "mb", "s3://templates")
	aws.run("s3", "cp", "platform.json", "s3://templates/platform.json")
	aws.run("cloudformation", "create-stack", "--stack-name", "platform-prod",
		"--template-url", "https://templates.s3.amazonaws.com/platform.json",
		"--capabilities", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND")
	aws.run("cloudformation", "wait", "stack-create-complete", "--stack-name", "platform-prod")
	equal(t, aws.run("cloudformation", "list-stack-resources", "--stack-name",
		"platform-prod", "--query", "length(StackResourceSummaries)"), "499\n")
	contains(t, aws.run("ssm", "get-parameter", "--name", "/cdk-bootstrap/hnb659fds/version"), `"Value": "30"`)

	aws.write("small.yaml", "Resources:"+queue)
	aws.run("cloudformation", "deploy", "--stack-name", "small", "--template-file", "small.yaml")
	contains(t, aws.run("cloudformation", "deploy", "--no-fail-on-empty-changeset",
		"--stack-name", "small", "--template-file", "small.yaml"), "No changes to deploy")
	equal(t, len(region.Stacks()["small"].Resources), 1)
}

func TestCDKCLIMovesATable(t *testing.T) {
	cdk, region := newClient(t, "cdk")
	const (
		table = `"Table": {"Type": "AWS::DynamoDB::Table", "DeletionPolicy": "Retain", "UpdateReplacePolicy": "Retain",
			"Metadata": {"aws:cdk:path": "shop/Table/Resource"}}`
		topic = `"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Fn::GetAtt": ["Table", "Arn"]}},
			"Metadata": {"aws:cdk:path": "shop/Topic/Resource"}}`
	)
	artifact := func(name string) string {
		return `"` + name + `": {"type": "aws:cloudformation:stack", "environment": "aws://123456789012/us-east-1",
			"properties": {"templateFile": "` + name + `.json"},
			"metadata": {"/` + name + `/Table/Resource": [{"type": "aws:cdk:logicalId", "data": "Table"}]}}`
	}
	cdk.write("manifest.json", `{"version": "36.0.0", "artifacts": {`+artifact("shop")+","+artifact("data")+`}}`)
	cdk.write("shop.json", `{"Resources": {`+table+","+topic+`}}`)
	cdk.write("data.json", `{"Resources": {`+table+`}}`)
	run := func(args ...string) string { return cdk.run(append(args, "--app", ".", "--no-notices")...) }

	run("deploy", "shop", "--require-approval", "never")
	before, _ := region.Resource("shop", "Table")
	cdk.write("shop.json",
		`{"Resources": {`+edit(t, table, `"Metadata"`, `"Properties": {"TableName": "named"}, "Metadata"`)+","+topic+`}}`)
	contains(t, run("diff", "shop"), "requires replacement")
	cdk.write("shop.json", `{"Resources": {`+table+","+topic+`}}`)

	run("orphan", "shop/Table", "--unstable=orphan", "--yes")
	mapping, err := json.Marshal(map[string]map[string]string{"Table": {"TableName": before.PhysicalID}})
	check(t, err)
	cdk.write("mapping.json", string(mapping))
	run("import", "data", "--resource-mapping", "mapping.json")
	contains(t, run("deploy", "data", "--require-approval", "never", "--force"), "no changes")
	after, _ := region.Resource("data", "Table")
	equal(t, after.Serial, before.Serial)
	equal(t, len(region.Gaps()), 1)
}
