//go:build integration

package fleet_test

import (
	"testing"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

func TestIntegrationEightyEnvironmentsKilledThenResumed(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, fixture.Platform(40), 1, 4, 75)
	w.expect(0, "80 planned", "plan", "--yes")
	w.killDuring(name(40), "apply", "--yes", "--parallelism", "8")
	for _, e := range w.expect(0, "80 split", "resume", "--yes", "--parallelism", "8").Environments {
		if e.Verification == nil && e.Detail != "already" {
			t.Errorf("%s was not verified", e.Name)
		}
	}
	w.importedOnce(80)
}
