//go:build integration

package s3_test

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"splitter/internal/sandbox/s3"
)

func TestAWSCLICopiesALargeFileBothWays(t *testing.T) {
	endpoint := httptest.NewServer(s3.New(account))
	defer endpoint.Close()
	dir, body := t.TempDir(), strings.Repeat("0123456789", 1<<20)
	want(t, os.WriteFile(filepath.Join(dir, "up"), []byte(body), 0o600), "")
	for _, args := range [][]string{
		{"s3", "mb", "s3://assets"},
		{"s3", "cp", "up", "s3://assets/a+b c"},
		{"s3", "cp", "--recursive", "s3://assets", "down"},
		{"s3api", "get-public-access-block", "--bucket", "assets"},
		{"s3", "rb", "--force", "s3://assets"},
	} {
		command := exec.CommandContext(t.Context(), "aws", append(args, "--endpoint-url", endpoint.URL)...)
		command.Dir = dir
		command.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "AWS_DEFAULT_REGION=eu-west-1", "AWS_ENDPOINT_URL=" + endpoint.URL,
			"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_EC2_METADATA_DISABLED=true",
		}
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("aws %v: %v\n%s", args, err, output)
		}
	}
	got, err := os.ReadFile(filepath.Join(dir, "down", "a+b c"))
	want(t, err, "")
	equal(t, string(got) == body, true)
}
