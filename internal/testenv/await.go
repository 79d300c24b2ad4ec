package testenv

import "time"

// Await waits until another process has brought something about, and reports whether it did.
// The limit only ends a test that would hang: no outcome may depend on it.
func Await(happened func() bool) bool {
	const limit, interval = 2 * time.Minute, 5 * time.Millisecond
	for deadline := time.Now().Add(limit); !happened(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
