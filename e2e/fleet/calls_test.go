package fleet_test

import (
	"testing"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

func TestAThrottledAccountIsAskedAboutItselfOnce(t *testing.T) {
	w := newWorld(t, sandbox.Options{Throttle: sandbox.Throttle{Rate: 600, Burst: 20}}, fixture.Platform(40), 2)
	w.expect(0, "2 planned", "plan", "--yes")
	before := w.Region.Calls().Served
	w.expect(0, "2 split", "apply", "--yes")
	w.importedOnce(2)
	after := w.Region.Calls().Served
	for _, call := range []string{"cloudformation:DescribeAccountLimits", "ssm:DescribeParameters", "sts:GetCallerIdentity", "s3:HeadBucket"} {
		if made := after[call] - before[call]; made != 1 {
			t.Errorf("%s was called %d times", call, made)
		}
	}
}
