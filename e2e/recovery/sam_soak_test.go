//go:build soak

package recovery

import "testing"

func TestEveryShapeOfSAMKilledAtEveryMoment(t *testing.T) { interruptBothDirections(t, expanding) }
