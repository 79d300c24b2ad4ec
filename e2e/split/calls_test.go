package split_test

import (
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"splitter/awsclient"
	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/health"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/session"
	"splitter/plan"
)

// callsOf runs a command as a new process would, and counts its calls by action.
func callsOf(r *rig.Rig, command func(s *session.Session) error) map[string]int {
	r.Client = awsclient.NewAt("http://127.0.0.1", fixture.Region, r.Box.Transport(), awsclient.Options{})
	before, calls := r.Region.Calls().Served, map[string]int{}
	s := r.Session()
	s.Events = true
	r.Must(command(s))
	for call, count := range r.Region.Calls().Served {
		if _, action, _ := strings.Cut(call, ":"); count > before[call] {
			calls[action] = count - before[call]
		}
	}
	return calls
}

// splitCounted plans and applies the 12-resource stack. It is for synctest's clock.
func splitCounted(t *testing.T, latency sandbox.Latency) (r *rig.Rig, planning, applying map[string]int) {
	// That clock stands still between calls, and AWS's does not.
	var ticks atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(ticks.Add(1)) * time.Microsecond) }
	r = rig.New(t, sandbox.Options{Latency: latency, Now: now}).Deploy(fixture.Small(), nil)
	layout, err := plan.ParseLayout("splitter.yaml", "")
	r.Must(err)
	planning = callsOf(r, func(s *session.Session) error {
		survey, err := migrate.TakeSurvey(t.Context(), s, layout, migrate.Given{})
		r.Must(err)
		proposal, err := migrate.Propose(t.Context(), s, survey, layout)
		r.Must(err)
		return migrate.SavePlan(t.Context(), s, proposal.Plan, nil)
	})
	applying = callsOf(r, func(s *session.Session) error {
		_, err := migrate.Apply(t.Context(), s, migrate.Options{})
		return err
	})
	r.Must(r.Harm())
	return r, planning, applying
}

// Where everything ends at once, no call is a repeated poll. The counts are exact, since one fewer may be a check that was lost.
func TestASplitMakesTheseCallsBesidesPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, planning, applying := splitCounted(t, sandbox.Latency{})
		expect := func(command string, got, want map[string]int) {
			if !maps.Equal(got, want) {
				t.Errorf("%s made the calls\n%v, and not\n%v", command, got, want)
			}
		}
		expect("plan", planning, map[string]int{
			"GetCallerIdentity": 1, "DescribeStacks": 2, "GetTemplate": 1, "GetTemplateSummary": 1, "GetStackPolicy": 1,
			"ListStackResources": 1, "DescribeType": 8, "GetResource": 5,
			"DescribeAccountLimits": 1, "ListStacks": 1, "DescribeParameters": 1,
		})
		expect("apply", applying, map[string]int{
			"GetCallerIdentity": 1, "DescribeAccountLimits": 1, "DescribeParameters": 1, "GetStackPolicy": 1, "ListChangeSets": 1,
			// Twelve operations, three rehearsals and five previews. Six of the change sets are read in both views.
			"CreateChangeSet": 20, "DescribeChangeSet": 26, "ExecuteChangeSet": 12, "DeleteChangeSet": 8,
			// The source at the start, nine stacks before their change set is executed, and every stack after.
			"DescribeStacks": 2 + 9 + 12, "GetTemplate": 1 + 12, "DescribeStackEvents": 1, "UpdateTerminationProtection": 1,
			// One list for the quota, and one for each look at all the stacks.
			"ListStacks": 1 + 8,
			// The checks before and after.
			"DetectStackDrift": 5, "DescribeStackDriftDetectionStatus": 5, "DescribeStackResourceDrifts": 5,
			"GetResource": 14, "GetParameters": 2, "ListStackResources": 5,
			// The bucket, its lock and the run's copy.
			"HeadBucket": 1, "CreateBucket": 1, "PutPublicAccessBlock": 1, "PutObject": 7, "GetObject": 6, "DeleteObject": 1,
		})
		expect("status", callsOf(r, func(s *session.Session) error {
			_, err := health.Status(t.Context(), s)
			return err
		}), map[string]int{
			"GetCallerIdentity": 1, "GetObject": 2, "GetParameters": 1, "ListStacks": 1,
			"DescribeStacks": 2 * 4, "GetTemplate": 4, "GetStackPolicy": 4, "ListStackResources": 4,
		})
		expect("verify", callsOf(r, func(s *session.Session) error {
			_, err := health.Verify(t.Context(), s)
			return err
		}), map[string]int{
			"GetCallerIdentity": 1, "GetObject": 1, "GetParameters": 2, "ListStacks": 1, "GetResource": 7,
			"DescribeStacks": 2 * 4, "GetTemplate": 4, "GetStackPolicy": 4, "ListStackResources": 4,
			"CreateChangeSet": 4, "DescribeChangeSet": 4, "DeleteChangeSet": 4,
			// The links of three stacks, and then each stack whole.
			"DetectStackDrift": 3 + 4, "DescribeStackDriftDetectionStatus": 7, "DescribeStackResourceDrifts": 7,
		})
	})
}

func TestPollsAddFewCallsToASplit(t *testing.T) {
	for name, c := range map[string]struct {
		latency sandbox.Latency
		most    int
	}{
		"operations of a second":  {sandbox.Fixed(time.Second), 200},
		"operations of 4 seconds": {sandbox.Fixed(4 * time.Second), 215},
		"the guessed durations":   {sandbox.Scaled(1), 370},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, _, _ := splitCounted(t, c.latency)
				total := 0
				for _, count := range r.Region.Calls().Served {
					total += count
				}
				if total > c.most {
					t.Errorf("the split made %d calls, and may make %d", total, c.most)
				}
			})
		})
	}
}
