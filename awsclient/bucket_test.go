package awsclient

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"splitter/internal/stack"
)

const ownBucket = "/splitter-111111111111-eu-west-1"

func TestOwnBucketIsCreatedOnceAndItsOwnerChecked(t *testing.T) {
	s := serve(t, identity(),
		exchange{action: "HEAD " + ownBucket, status: 404},
		s3Refusal("PUT "+ownBucket, 409, "OperationAborted"),
		s3Refusal("PUT "+ownBucket, 409, "BucketAlreadyOwnedByYou"),
		exchange{action: "PUT " + ownBucket},
		s3Refusal("PUT "+ownBucket+"/lock", 412, "PreconditionFailed"),
		s3Refusal("DELETE "+ownBucket, 409, "BucketNotEmpty"))
	c := s.client()
	for range 2 {
		name, err := c.Bucket(t.Context())
		must(t, err)
		equal(t, "/"+name, ownBucket)
	}
	if err := c.CreateObject(t.Context(), ownBucket[1:], "lock", nil); !errors.Is(err, stack.ErrConflict) {
		t.Errorf("error is %v", err)
	}
	must(t, c.RemoveOwnBucketIfEmpty(t.Context()))
	for _, i := range []int{1, 4, 5, 6} {
		equal(t, s.sent[i].Header.Get("X-Amz-Expected-Bucket-Owner"), "111111111111")
	}
	equal(t, s.sent[5].Header.Get("If-None-Match"), "*")
	if !strings.Contains(s.sent[2].body, ">eu-west-1<") || !strings.Contains(s.sent[4].body, "<BlockPublicPolicy>true") {
		t.Errorf("created with %s and %s", s.sent[2].body, s.sent[4].body)
	}
}

func TestATakenBucketNameIsNotUsed(t *testing.T) {
	_, err := serve(t, identity(), exchange{action: "HEAD " + ownBucket, status: 403}).client().Bucket(t.Context())
	if !errors.Is(err, stack.ErrDenied) || !strings.Contains(err.Error(), "--bucket") {
		t.Errorf("error is %v", err)
	}
}

func TestAGivenBucketIsNeitherCreatedNorRemoved(t *testing.T) {
	c := NewAt(serve(t).url, "eu-west-1", nil, Options{Bucket: "team"})
	name, err := c.Bucket(t.Context())
	must(t, err)
	equal(t, name, "team")
	must(t, c.RemoveOwnBucketIfEmpty(t.Context()))
}

func TestABucketIsFollowedToItsRegion(t *testing.T) {
	moved := s3Refusal("GET /team/plan", 301, "PermanentRedirect")
	moved.header = map[string]string{"X-Amz-Bucket-Region": "us-west-2"}
	s := serve(t, moved, exchange{action: "GET /team/plan", body: "sa", short: true}, exchange{action: "GET /team/plan", body: "saved"})
	body, err := s.client().GetObject(t.Context(), "team", "plan")
	must(t, err)
	equal(t, string(body), "saved")
	if signed := s.sent[2].Header.Get("Authorization"); !strings.Contains(signed, "/us-west-2/s3/") {
		t.Errorf("signed as %s", signed)
	}
}

func TestARepeatedDeleteSparesASuccessor(t *testing.T) {
	s := serve(t,
		exchange{action: "GET /team/lock", body: "mine", header: map[string]string{"ETag": `"1"`}},
		s3Refusal("DELETE /team/lock", 500, "InternalError"),
		exchange{action: "GET /team/lock", body: "theirs"})
	must(t, s.client().DeleteObjectIf(t.Context(), "team", "lock", func(content []byte) bool { return string(content) == "mine" }))
	equal(t, s.sent[1].Header.Get("If-Match"), `"1"`)
}

func TestTemplateURL(t *testing.T) {
	for _, tc := range []struct{ region, endpoint, bucket, want string }{
		{"eu-west-1", "", "team", "https://team.s3.eu-west-1.amazonaws.com/a%20b/c"},
		{"eu-west-1", "", "a.team", "https://s3.eu-west-1.amazonaws.com/a.team/a%20b/c"},
		{"cn-north-1", "", "team", "https://team.s3.cn-north-1.amazonaws.com.cn/a%20b/c"},
		{"us-iso-east-1", "", "team", "https://team.s3.us-iso-east-1.c2s.ic.gov/a%20b/c"},
		{"eu-west-1", "http://localhost:4566/", "team", "http://localhost:4566/team/a%20b/c"},
	} {
		// Without credentials or a transport: working out an address makes no call.
		c := fromConfig(aws.Config{Region: tc.region, BaseEndpoint: optional(tc.endpoint)}, Options{})
		got, err := c.TemplateURL(t.Context(), tc.bucket, "a b/c")
		must(t, err)
		equal(t, got, tc.want)
	}
}
