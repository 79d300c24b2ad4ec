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
	// A list for each environment would grow with the square of the fleet.
	const list = "cloudformation:ListStacks"
	for _, command := range []string{"status", "verify"} {
		before := w.Region.Calls().Served[list]
		w.text(0, command)
		if made := w.Region.Calls().Served[list] - before; made != 1 {
			t.Errorf("fleet %s listed the stacks %d times", command, made)
		}
	}
}
