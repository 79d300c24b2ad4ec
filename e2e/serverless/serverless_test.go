// Package serverless_test deploys what the Serverless Framework packages.
package serverless_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/sandbox"
	"splitter/internal/serverless"
)

const bucketID = "ServerlessDeploymentBucket"

type env struct{ *rig.Rig }

func newEnv(t *testing.T) env {
	e := env{rig.New(t, sandbox.Options{})}
	e.Stack = "shop-prod"
	return e
}

// pack writes a package as the framework would, for a release whose number is its code. provider adds to the settings.
func (e env) pack(release int, provider string) {
	directory := fmt.Sprint("serverless/shop/prod/", release)
	bucket := "Ref: " + bucketID
	text := fmt.Sprintf(`Parameters: {Size: {Type: String, Default: "128"}}
Resources:
  %[1]s: {Type: "AWS::S3::Bucket"}
  Files: {Type: "AWS::S3::Bucket"}
  ListLambdaFunction:
    Type: AWS::Lambda::Function
    Properties:
      Code: {S3Bucket: {%[2]s}, S3Key: %[3]s/shop.zip}
      MemorySize: !Ref Size
      Environment: {Variables: {FILES: !Ref Files}}
  ListLambdaVersion%[4]d: {Type: "AWS::Lambda::Version", DeletionPolicy: Retain, Properties: {FunctionName: !Ref ListLambdaFunction}}
Outputs:
  %[1]sName: {Value: {%[2]s}}
  ListLambdaFunctionQualifiedArn: {Value: !Ref ListLambdaVersion%[4]d}`, bucketID, bucket, directory, release)
	e.Write(".serverless/"+serverless.TemplateFile, cfntest.Parse(e.T, text).Root.JSON())
	e.Write(".serverless/shop.zip", fmt.Sprint("code ", release))
	e.Write(".serverless/serverless-state.json", fmt.Sprintf(
		`{"service": {"service": "shop", "provider": {%s "stage": "dev", "region": "us-east-1"}}, "package": {"artifactDirectoryName": %q}}`,
		provider, directory))
}

func (e env) template() string {
	return rig.Read(e.T, filepath.Join(e.Dir, ".serverless", serverless.TemplateFile))
}

func (e env) deploy(code int, more ...string) rig.Result {
	e.T.Helper()
	return e.Splitter(code, append([]string{"deploy", "--stack", e.Stack, "--template", ".serverless", "--yes"}, more...)...)
}

// missingCode names the objects that the package's functions read, and that the bucket does not hold as the package does.
func (e env) missingCode() (missing []string) {
	bucket, _ := e.Region.Resource(e.Stack, bucketID)
	objects := e.Box.S3().Objects()
	cfntest.Parse(e.T, e.template()).Root.Walk(func(n *cfn.Node) bool {
		if key := n.Get("S3Key").Scalar(); key != "" {
			local, _ := os.ReadFile(filepath.Join(e.Dir, ".serverless", filepath.Base(key)))
			if stored, exists := objects[bucket.PhysicalID+"/"+key]; !exists || string(stored) != string(local) {
				missing = append(missing, key)
			}
		}
		return true
	})
	return missing
}

// deployAfterUploads requires that all code is in the bucket before any operation but the first few is executed.
func (e env) deployAfterUploads(early int) rig.Result {
	e.T.Helper()
	var mu sync.Mutex
	executed := 0
	e.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		mu.Lock()
		defer mu.Unlock()
		if call.Action != "ExecuteChangeSet" {
			return sandbox.NoFault
		}
		if executed++; executed > early && len(e.missingCode()) > 0 {
			e.T.Errorf("%s changes before %v are uploaded", call.Stack, e.missingCode())
		}
		return sandbox.NoFault
	})
	defer e.Box.Intercept(nil)
	result := e.deploy(0)
	if executed <= early {
		e.T.Errorf("only %d operations ran", executed)
	}
	if strings.Contains(result.Stdout, "LambdaVersion") {
		e.T.Errorf("the outcome lists old versions:\n%s", result.Stdout)
	}
	return result
}

func split(t *testing.T) env {
	e := newEnv(t)
	e.pack(1, "")
	e.Deploy(e.template(), nil).Split()
	return e
}

func TestAReleaseBringsItsCodeAndItsSettings(t *testing.T) {
	e := split(t)
	e.pack(2, `"stackTags": {"team": "checkout"}, "stackParameters": [{"ParameterKey": "Size", "ParameterValue": "256"}], "stackPolicy": [],`)
	if e.deploy(0, "--dry-run"); len(e.missingCode()) == 0 {
		t.Error("a dry run uploaded the code")
	}
	rig.Contains(t, e.deployAfterUploads(0).Stderr, "uploading 1 artifact", "stackPolicy")
	function, _ := e.Region.Resource(e.Stack, "ListLambdaFunction")
	if got := function.Properties.Get("MemorySize").Scalar(); got != "256" {
		t.Errorf("the function has %s MB", got)
	}
	for name, s := range e.Region.Stacks() {
		if tags := s.Settings.Tags; tags["STAGE"] != "prod" || tags["team"] != "checkout" {
			t.Errorf("%s has the tags %v", name, tags)
		}
	}
}

func TestANewStageGetsItsBucketFirstAndIsDestroyedWithIt(t *testing.T) {
	e := newEnv(t)
	e.pack(1, "")
	e.Splitter(0, "plan", "--offline", "--stack", e.Stack, "--template", ".serverless", "--yes")
	e.deploy(0, "--dry-run")
	e.Box.FailNext(e.Stack, sandbox.Update, "ListLambdaFunction", "no such runtime")
	rig.Contains(t, e.deploy(1).Stderr, "Only "+e.Stack+" is left, with the bucket")
	if stacks := e.Region.Stacks(); len(stacks) != 1 || len(e.missingCode()) > 0 {
		t.Fatalf("a failure left %d stacks, and %v not uploaded", len(stacks), e.missingCode())
	}
	e.deployAfterUploads(0)
	rig.Contains(t, e.deploy(0).Stdout, "Nothing to deploy")

	destroy := []string{"destroy", "--stack", e.Stack, "--template", ".serverless", "--yes"}
	if e.Splitter(1, append(destroy, "--allow-delete", "Files")...); len(e.missingCode()) > 0 {
		t.Error("a destroy that was refused emptied the bucket")
	}
	said := e.Splitter(0, append(destroy, "--allow-delete", "*")...).Output()
	if len(e.Region.Stacks()) > 0 || strings.Contains(said, "LambdaVersion") {
		t.Errorf("%d stacks are left, and it said:\n%s", len(e.Region.Stacks()), said)
	}
}

func TestCodeWithTheStateFolderInItIsPointedOut(t *testing.T) {
	e := split(t)
	e.pack(2, "")
	for file, isPointedOut := range map[string]bool{"app.js": false, ".splitter/plan.json": true} {
		var code strings.Builder
		archive := zip.NewWriter(&code)
		_, err := archive.Create(file)
		e.Must(errors.Join(err, archive.Close()))
		e.Write(".serverless/shop.zip", code.String())
		if said := e.deploy(0, "--dry-run").Stderr; strings.Contains(said, "Move .splitter into") != isPointedOut {
			t.Errorf("of an archive with %s it says:\n%s", file, said)
		}
	}
}

func TestAPackageThatCannotBeRightIsRefused(t *testing.T) {
	e := split(t)
	operations := len(e.Region.Operations())
	e.pack(2, `"stackName": "shop-staging",`)
	rig.Contains(t, e.deploy(1).Stderr, "packaged for the stack shop-staging")
	destroy := e.Splitter(1, "destroy", "--stack", e.Stack, "--template", ".serverless", "--yes", "--allow-delete", "*")
	rig.Contains(t, destroy.Stderr, "packaged for the stack shop-staging")
	older := e.template()
	e.pack(3, "")
	e.Write(".serverless/"+serverless.TemplateFile, older)
	rig.Contains(t, e.deploy(1).Stderr, "another packaging")
	e.pack(2, "")
	e.Must(os.Remove(filepath.Join(e.Dir, ".serverless", "shop.zip")))
	rig.Contains(t, e.deploy(1).Stderr, "lacks shop.zip", "serverless package")
	if len(e.Region.Operations()) != operations {
		t.Error("a stack was changed")
	}
}
