//go:build integration

package serverless_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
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
	_, _, err := e.TryPlan("layers: [data, reports, app]\nunits: {reports: [ReportLambdaFunction]}\n", migrate.Given{})
	e.Must(err)
	e.Must(e.Apply(migrate.Options{}))
	e.Must(e.Harm())

	e.Write("src/app.js", strings.Replace(rig.Read(t, filepath.Join(e.Dir, "src", "app.js")), "one", "two", 1))
	e.runPackage()
	rig.Contains(t, e.deployAfterUploads(0).Stderr, "uploading 2 artifacts")
	for stackName, id := range map[string]string{"shop-prod": "ListLambdaFunction", "shop-prod-reports": "ReportLambdaFunction"} {
		function, _ := e.Region.Resource(stackName, id)
		if key := function.Properties.Get("Code", "S3Key").Scalar(); key == "" || !strings.Contains(e.template(), key) {
			t.Errorf("%s in %s has the code %q", id, stackName, key)
		}
	}
}
