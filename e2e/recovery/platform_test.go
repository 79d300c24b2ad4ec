//go:build integration

package recovery

import (
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
	"splitter/runbook"
)

func TestIntegrationPlatformUnderThrottling(t *testing.T) {
	tr := planned(t, sandbox.Options{Throttle: sandbox.Throttle{Share: 0.3, Seed: 1}}, rig.Read(t, testenv.Platform(t)))
	tr.end(forwards)
	var served, throttled int
	calls := tr.Region.Calls()
	for action, n := range calls.Served {
		served, throttled = served+n, throttled+calls.Throttled[action]
	}
	if share := float64(throttled) / float64(served+throttled); share < 0.25 {
		t.Errorf("only %.2f of the calls were throttled", share)
	}
}

func TestIntegrationPlatformRollsBack(t *testing.T) {
	for _, phase := range []runbook.Phase{runbook.Orphan, runbook.Verify} {
		t.Run("from "+string(phase), func(t *testing.T) {
			tr := planned(t, sandbox.Options{}, rig.Read(t, testenv.Platform(t)))
			tr.Must(tr.until(apply, phase))
			tr.end(backwards)
		})
	}
}

func TestIntegrationPlatformOnEachUnknown(t *testing.T) {
	template := rig.Read(t, testenv.Platform(t))
	for _, unknown := range sandbox.ListUnknowns() {
		t.Run(unknown.Name, func(t *testing.T) {
			t.Parallel()
			survivesUnknown(t, template, unknown, forwards)
		})
	}
}
