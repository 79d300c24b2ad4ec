//go:build integration

package cdk_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

const assetBucket = "cdk-hnb659fds-assets-" + fixture.Account + "-" + fixture.Region

// project copies a CDK app into a sandbox that has what `cdk bootstrap` leaves behind.
func project(t *testing.T, folder, stackName string) *rig.Rig {
	t.Parallel()
	if _, err := exec.LookPath("cdk"); err != nil {
		t.Fatal("the CDK CLI is not on the PATH; run this with `make integration`")
	}
	r := rig.New(t, sandbox.Options{})
	r.Stack = stackName
	r.Must(os.CopyFS(r.Dir, os.DirFS(folder)))
	r.Region.SetParameter("/cdk-bootstrap/hnb659fds/version", "30")
	r.Box.S3().Put(assetBucket, "bootstrapped", nil)
	return r
}

// cli runs the real CDK CLI against the sandbox, and requires the given exit status.
func cli(r *rig.Rig, code int, words ...string) rig.Result {
	r.T.Helper()
	return withCDK(r, code, "cdk", append(words, "--no-notices", "--no-color"))
}

// splitter runs the real program where it can run the real CDK CLI.
func splitter(r *rig.Rig, code int, words ...string) rig.Result {
	r.T.Helper()
	return withCDK(r, code, rig.Binary(r.T), words)
}

var variable = regexp.MustCompile(`^[A-Z_]+=`)

// withCDK takes words such as LOCK=1 for variables, and the others for arguments.
func withCDK(r *rig.Rig, code int, program string, words []string) rig.Result {
	r.T.Helper()
	command := r.Command(program, slices.DeleteFunc(slices.Clone(words), variable.MatchString)...)
	endpoint := command.Env[slices.IndexFunc(command.Env, func(entry string) bool { return strings.HasPrefix(entry, "AWS_ENDPOINT_URL=") })]
	command.Env = append(command.Env,
		"CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=true",
		"CDK_S3_FORCE_PATH_STYLE=true", "CDK_HOME="+filepath.Join(r.Dir, "home"),
		strings.Replace(endpoint, "=", "_S3_FOR_CLOUDFORMATION=", 1),
		"PATH="+filepath.Dir(rig.Binary(r.T))+string(os.PathListSeparator)+os.Getenv("PATH"), "TMPDIR="+r.T.TempDir(),
		// CDK's own validator takes longer to start than a small app takes to synthesize.
		"CDK_VALIDATION=false")
	command.Env = append(command.Env, slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return !variable.MatchString(word)
	})...)
	result := r.Run(command)
	if result.Code != code {
		r.T.Fatalf("%s %s exited with %d, want %d:\n%s", program, strings.Join(words, " "), result.Code, code, result.Output())
	}
	return result
}

// node runs an app without the CLI, into cdk.out.
func node(r *rig.Rig, args ...string) {
	r.T.Helper()
	const asTheCLIWould = `CDK_CONTEXT_JSON={"aws:cdk:enable-path-metadata": true, "aws:cdk:enable-asset-metadata": true,
		"aws:cdk:version-reporting": true}`
	withCDK(r, 0, "node", append(args, "CDK_OUTDIR=cdk.out", asTheCLIWould))
}

func edit(r *rig.Rig, name, pattern, replacement string) {
	r.T.Helper()
	text, expression := rig.Read(r.T, filepath.Join(r.Dir, name)), regexp.MustCompile(pattern)
	if !expression.MatchString(text) {
		r.T.Fatalf("%s has nothing like %s", name, pattern)
	}
	r.Write(name, expression.ReplaceAllLiteralString(text, replacement))
}

// deployWhole deploys a template of cdk.out as one stack, with the role that the CLI would give it.
func deployWhole(r *rig.Rig, file string) {
	r.T.Helper()
	role := "arn:aws:iam::" + fixture.Account + ":role/cdk-hnb659fds-cfn-exec-role-" + fixture.Account + "-" + fixture.Region
	r.Must(r.Region.Deploy(r.Stack, rig.Read(r.T, filepath.Join(r.Dir, "cdk.out", file)), nil, stack.Settings{RoleARN: role}))
	r.Snapshot()
}

// cdkRefuses requires that cdk deploy fails with these phrases, and changes nothing.
func cdkRefuses(r *rig.Rig, words []string, phrases ...string) {
	r.T.Helper()
	refused(r, func() error {
		return errors.New(cli(r, 1, slices.Concat([]string{"deploy", "--require-approval", "never"}, words)...).Output())
	}, phrases...)
}

var assetKey = regexp.MustCompile(`[0-9a-f]{64}\.(zip|json)`)

// requireAssetsFirst fails the test if an operation starts whose template names an asset that is not in the bucket.
func requireAssetsFirst(r *rig.Rig) (check func()) {
	var mu sync.Mutex
	published, since := map[string]map[string][]byte{}, len(r.Region.Operations())
	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		mu.Lock()
		defer mu.Unlock()
		if call.Action == "ExecuteChangeSet" && published[call.Stack] == nil {
			published[call.Stack] = r.Box.S3().Objects()
		}
		return sandbox.NoFault
	})
	return func() {
		r.T.Helper()
		r.Box.Intercept(nil)
		named := 0
		for _, operation := range r.Region.Operations()[since:] {
			for _, key := range assetKey.FindAllString(operation.Template, -1) {
				if named++; published[operation.Stack] != nil && len(published[operation.Stack][assetBucket+"/"+key]) == 0 {
					r.T.Errorf("%s got an operation before %s was in the bucket", operation.Stack, key)
				}
			}
		}
		if named == 0 || len(published) == 0 {
			r.T.Error("no operation named an asset")
		}
	}
}

// effectsSince describes what was done to resources.
func effectsSince(r *rig.Rig, count int) []string {
	var effects []string
	for _, effect := range r.Region.Effects()[count:] {
		effects = append(effects, string(effect.Kind)+" "+effect.Type+" in "+effect.Stack)
	}
	slices.Sort(effects)
	return effects
}
