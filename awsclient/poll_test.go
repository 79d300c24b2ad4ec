package awsclient

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPollingLearnsHowLongJobsTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, kind := NewAt("http://127.0.0.1", "eu-west-1", nil, Options{}), &experience{}
		wait := func(job time.Duration) (polls int, late time.Duration) {
			start := time.Now()
			must(t, c.pollLike(t.Context(), "wait", kind, func(waited time.Duration) (bool, error) {
				polls++
				return waited >= job, nil
			}))
			return polls, time.Since(start) - job
		}
		first, _ := wait(30 * time.Second)
		wait(0) // a job that had ended already teaches nothing
		second, late := wait(30 * time.Second)
		t.Logf("%d polls, then %d", first, second)
		if second > first/2 || late > 3*time.Second {
			t.Errorf("the second job took %d polls, against %d, and was seen %v late", second, first, late)
		}
		if _, late := wait(time.Second / 2); late > 2*time.Second {
			t.Errorf("a quick job was seen %v late", late)
		}
		if _, late := wait(time.Second / 2); late > defaultPoll {
			t.Errorf("the next quick job was still seen %v late", late)
		}
	})
}
