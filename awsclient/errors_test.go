package awsclient

import (
	"context"
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"splitter/internal/stack"
)

func TestRefusalsAreOneCleanLineAndNotRetried(t *testing.T) {
	for _, tc := range []struct {
		status        int
		code, message string
		text          string
		want          []error
	}{
		{400, "ValidationError", "Stack with id shop does not exist", "Stack with id shop does not exist", []error{stack.ErrNotFound, stack.ErrRejected}},
		{400, "ValidationError", "Parameter X\n  does not exist", "Parameter X does not exist", []error{stack.ErrRejected}},
		{400, "LimitExceededException", "Too many", "LimitExceededException: Too many", []error{stack.ErrRejected}},
		{403, "AccessDenied", "No (Service: S3, Request ID: 1)", "AccessDenied: No", []error{stack.ErrDenied}},
		{400, "InvalidAction", "Unknown", "InvalidAction: Unknown", []error{stack.ErrUnsupported, stack.ErrRejected}},
		{403, "ExpiredToken", "Expired", "no usable AWS credentials (ExpiredToken: Expired): log in again (`aws sso login`), " +
			"pass --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", []error{stack.ErrCredentials}},
	} {
		t.Run(tc.code, func(t *testing.T) {
			_, err := serve(t, refusal("DescribeStacks", tc.status, tc.code, tc.message)).client().Describe(t.Context(), "shop")
			if err == nil || err.Error() != "describe stack shop: "+tc.text {
				t.Errorf("error is %q", err)
			}
			for _, sentinel := range []error{stack.ErrNotFound, stack.ErrRejected, stack.ErrDenied, stack.ErrUnsupported, stack.ErrCredentials} {
				if errors.Is(err, sentinel) != slices.Contains(tc.want, sentinel) {
					t.Errorf("matches %q: %v", sentinel, errors.Is(err, sentinel))
				}
			}
		})
	}
}

func TestPassingFailuresAreRetried(t *testing.T) {
	torn := stackIn("CREATE_COMPLETE")
	torn.body, torn.short = torn.body[:50], true
	described, err := serve(t,
		refusal("DescribeStacks", 400, "Throttling", "Rate exceeded"),
		refusal("DescribeStacks", 500, "InternalFailure", ""),
		exchange{action: "DescribeStacks", status: 502, body: "<html><p>Bad gateway"},
		exchange{action: "DescribeStacks", status: 429},
		torn,
		stackIn("UPDATE_COMPLETE"), stackIn("UPDATE_COMPLETE"),
	).client().Describe(t.Context(), "shop")
	if err != nil || described.Status != "UPDATE_COMPLETE" {
		t.Errorf("got %+v, %v", described, err)
	}
}

func TestRetriesEndWithoutClaimingARefusal(t *testing.T) {
	for attempts, reply := range map[int]exchange{
		transientAttempts: refusal("DeleteStack", 503, "ServiceUnavailable", "Later"),
		throttledAttempts: refusal("DeleteStack", 400, "Throttling", "Rate exceeded"),
	} {
		err := serve(t, slices.Repeat([]exchange{reply}, attempts)...).client().DeleteStack(t.Context(), "shop")
		if err == nil || errors.Is(err, stack.ErrRejected) {
			t.Errorf("error is %v", err)
		}
	}
}

func TestAnExecutionThatMayHaveRunIsNoRefusal(t *testing.T) {
	err := serve(t,
		refusal("ExecuteChangeSet", 500, "InternalFailure", "Later"),
		refusal("DescribeChangeSet", 400, "ValidationError", "No"),
	).client().ExecuteChangeSet(t.Context(), &stack.ChangeSet{ID: "id", Name: "release", StackID: "shop"})
	if err == nil || !strings.Contains(err.Error(), "whether it ran is unknown") || errors.Is(err, stack.ErrRejected) {
		t.Errorf("error is %v, and a refusal: %t", err, errors.Is(err, stack.ErrRejected))
	}
}

func TestAnEndpointThatNeverAnsweredIsGivenUpEarly(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	_, err := NewAt(server.URL, "eu-west-1", nil, Options{Poll: tinyPoll}).Describe(t.Context(), "shop")
	if err == nil || !strings.HasPrefix(err.Error(), "describe stack shop: no reply from 127.0.0.1:") || !strings.HasSuffix(err.Error(), "(tried 4 times)") {
		t.Errorf("error is %v", err)
	}
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	c := &Client{options: Options{Pace: NewPace(), Poll: time.Hour}}
	if err := c.poll(ctx, "wait", job{}, func(time.Duration) (bool, error) { return false, nil }); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error is %v", err)
	}
}
