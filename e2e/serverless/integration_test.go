//go:build integration

package serverless_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
)

// runPackage runs the real framework, with no telemetry and no network.
func (e env) runPackage() {
	e.T.Helper()
	command := e.Command("serverless", "package", "--stage", "prod")
	command.Env = append(command.Env,
		"SLS_TELEMETRY_DISABLED=1", "SLS_NOTIFICATIONS_MODE=off", "HOME="+e.T.TempDir(), "NODE_OPTIONS=--require ./offline.js")
	if result := e.Run(command); result.Code != 0 {
		e.T.Fatal(result.Output())
	}
}

func TestIntegrationServerlessPackageSplitChangeDeploy(t *testing.T) {
	e := newEnv(t)
	e.Must(os.CopyFS(e.Dir, os.DirFS("testdata")))
	e.runPackage()
	e.Deploy(e.template(), nil)
	e.Write("splitter.yaml", "layers: [data, reports, app]\nunits: {reports: [ReportLambdaFunction]}\n")
	e.Splitter(0, "plan", "--stack", e.Stack, "--yes")
	e.Splitter(0, "apply", "--stack", e.Stack, "--yes")
	e.Must(e.Harm())

	e.Write("src/app.js", strings.Replace(rig.Read(t, filepath.Join(e.Dir, "src", "app.js")), "one", "two", 1))
	e.runPackage()
	said := e.deployAfterUploads(0).Stderr
	if rig.Contains(t, said, "uploading 2 artifacts"); strings.Contains(said, "state folder") {
		t.Errorf("the framework packed the state:\n%s", said)
	}
	for stackName, id := range map[string]string{"shop-prod": "ListLambdaFunction", "shop-prod-reports": "ReportLambdaFunction"} {
		function, _ := e.Region.Resource(stackName, id)
		if key := function.Properties.Get("Code", "S3Key").Scalar(); key == "" || !strings.Contains(e.template(), key) {
			t.Errorf("%s in %s has the code %q", id, stackName, key)
		}
	}
}
