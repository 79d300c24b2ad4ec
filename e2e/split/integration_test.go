//go:build integration

package split_test

import (
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/testenv"
)

func TestIntegrationPlatformFromTheAWSCLI(t *testing.T) {
	r := platformRig(t)
	run := func(program string, args ...string) {
		t.Helper()
		if result := r.Run(r.Command(program, args...)); result.Code != 0 {
			t.Fatalf("%s %v:\n%s", program, args, result.Output())
		}
	}
	r.Box.S3().Put("templates", "platform.json", []byte(rig.Read(t, testenv.Platform(t))))
	run("aws", "cloudformation", "create-stack", "--stack-name", r.Stack,
		"--template-url", "https://templates.s3.amazonaws.com/platform.json",
		"--capabilities", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND")
	_, err := r.Client.AwaitStack(t.Context(), r.Stack, nil)
	r.Must(err)
	r.Snapshot()
	run("cfn-lint", append([]string{"--non-zero-exit-code", "error", "--"}, requirePlatformSplit(t, r)...)...)
}
