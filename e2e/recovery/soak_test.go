//go:build soak

package recovery

import (
	"flag"
	"testing"
)

var (
	schedules = flag.Int64("schedules", 10_000, "how many schedules to play")
	firstSeed = flag.Uint64("seed", 0, "the first seed")
)

func TestSoak(t *testing.T) { playSchedules(t, *firstSeed, *schedules) }
