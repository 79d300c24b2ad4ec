package awsclient

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"splitter/internal/stack"
)

// isolate leaves the SDK's chain nothing but a loopback endpoint and the given variables.
func isolate(t *testing.T, endpoint string, variables ...string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	missing := filepath.Join(t.TempDir(), "missing")
	for _, entry := range append(variables, "AWS_ENDPOINT_URL="+endpoint, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE="+missing, "AWS_SHARED_CREDENTIALS_FILE="+missing) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func TestNewSaysWhatIsMissing(t *testing.T) {
	isolate(t, serve(t).url)
	for want, o := range map[string]Options{
		"no AWS region is set: pass --region":                       {},
		"no usable AWS credentials (none were found): log in again": {Region: "eu-west-1"},
		`the profile "prod" does not exist`:                         {Region: "eu-west-1", Profile: "prod"},
	} {
		_, err := New(t.Context(), o)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, stack.ErrCredentials) != (o.Region != "") {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestNewFollowsTheEnvironment(t *testing.T) {
	s := serve(t, identity(), exchange{action: "GET /team/plan", body: "saved"}, refusal("DeleteStack", 400, "ValidationError", "No"))
	isolate(t, strings.Replace(s.url, "127.0.0.1", "localhost", 1), "AWS_REGION=cn-north-1", "AWS_MAX_ATTEMPTS=5",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_CREDENTIAL_EXPIRATION=2030-01-02T03:04:05+00:00")
	c, err := New(t.Context(), Options{})
	must(t, err)
	for range 2 {
		caller, err := c.Caller(t.Context())
		if err != nil || caller.Account != "111111111111" || caller.Partition != "aws-cn" || caller.Region != "cn-north-1" ||
			!caller.Expires.Equal(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)) {
			t.Errorf("caller is %+v, %v", caller, err)
		}
	}
	if body, err := c.GetObject(t.Context(), "team", "plan"); err != nil || string(body) != "saved" {
		t.Errorf("read %q, %v", body, err)
	}
	if err := c.DeleteStack(t.Context(), "shop"); !errors.Is(err, stack.ErrRejected) {
		t.Errorf("error is %v", err)
	}
}

func TestNewAssumesTheRole(t *testing.T) {
	const role = "arn:aws:iam::222222222222:role/deploy"
	s := serve(t,
		refusal("AssumeRole", 403, "AccessDenied", "Not trusted"),
		result("AssumeRole", "<Credentials><AccessKeyId>assumed</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
			"<SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>"),
		identity())
	isolate(t, s.url, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test")
	o := Options{Region: "eu-west-1", RoleARN: role}
	if _, err := New(t.Context(), o); !errors.Is(err, stack.ErrDenied) || err.Error() != "assume the role "+role+": AccessDenied: Not trusted" {
		t.Errorf("error is %v", err)
	}
	c, err := New(t.Context(), o)
	must(t, err)
	caller, err := c.Caller(t.Context())
	must(t, err)
	if signed := s.sent[2].Header.Get("Authorization"); !strings.Contains(signed, "Credential=assumed/") || !caller.Expires.IsZero() {
		t.Errorf("signed as %s, expiring %v", signed, caller.Expires)
	}
}

func TestEnvironKeepsNothingOfTheKeysThatAssumedTheRole(t *testing.T) {
	s := serve(t, result("AssumeRole", "<Credentials><AccessKeyId>assumed</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
		"<SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>"))
	own := []string{
		"AWS_ACCESS_KEY_ID=own", "AWS_SECRET_ACCESS_KEY=own", "AWS_SESSION_TOKEN=own", "AWS_SECURITY_TOKEN=own",
		"AWS_CREDENTIAL_EXPIRATION=2030-01-02T03:04:05Z",
	}
	isolate(t, s.url, own...)
	c, err := New(t.Context(), Options{Region: "eu-west-1", RoleARN: "arn:aws:iam::222222222222:role/deploy"})
	must(t, err)
	env, err := c.Environ(t.Context())
	must(t, err)
	for _, entry := range own {
		if slices.Contains(env, entry) {
			t.Errorf("%s is passed on", entry)
		}
	}
	if !slices.Contains(env, "AWS_SESSION_TOKEN=t") {
		t.Error("the role's token is not passed on")
	}
}
