package awsclient

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

// waiter waits for jobs of one kind, on synctest's clock.
type waiter struct {
	t      *testing.T
	client *Client
	kind   experience
}

func withWaiter(t *testing.T, name string, test func(w *waiter)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			test(&waiter{t: t, client: NewAt("http://127.0.0.1", "eu-west-1", nil, Options{})})
		})
	})
}

func (w *waiter) wait(size int, takes time.Duration) (polls int, late time.Duration) {
	start := time.Now()
	must(w.t, w.client.poll(w.t.Context(), "wait", job{kind: &w.kind, size: size}, func(waited time.Duration) (bool, error) {
		polls++
		return waited >= takes, nil
	}))
	return polls, time.Since(start) - takes
}

func TestAJobIsLookedAtWhenItCanBeExpectedToHaveEnded(t *testing.T) {
	for _, c := range []struct {
		takes, mostLate time.Duration
		// The most polls for the first job, and for each of the next twelve on average.
		first, next float64
	}{
		{0, 0, 1, 1},
		{50 * time.Millisecond, 50 * time.Millisecond, 2, 1.2},
		{800 * time.Millisecond, 400 * time.Millisecond, 5, 1.2},
		{5 * time.Second, 500 * time.Millisecond, 16, 2.2},
		{30 * time.Second, 3 * time.Second, 35, 7.5},
		{5 * time.Minute, 15 * time.Second, 75, 45},
		{30 * time.Minute, 20 * time.Second, 150, 120},
	} {
		withWaiter(t, c.takes.String(), func(w *waiter) {
			first, latest := w.wait(0, c.takes)
			next := 0.0
			for range 12 {
				polls, late := w.wait(0, c.takes)
				next, latest = next+float64(polls)/12, max(latest, late)
			}
			if float64(first) > c.first || next > c.next+0.01 || latest > c.mostLate {
				w.t.Errorf("%d polls, then %.1f for each job, which was seen up to %v late", first, next, latest)
			}
		})
	}
}

func TestAJobThatIsUnlikeTheOthersIsNotSeenMuchLater(t *testing.T) {
	withWaiter(t, "a quick job after a slow one", func(w *waiter) {
		w.wait(0, 30*time.Minute)
		if _, late := w.wait(0, 6*time.Second); late > 5*time.Second {
			w.t.Errorf("it was seen %v late", late)
		}
	})
	withWaiter(t, "a small stack after a large one", func(w *waiter) {
		w.wait(400<<10, 4*time.Second)
		if _, late := w.wait(20<<10, time.Second/2); late > 400*time.Millisecond {
			w.t.Errorf("it was seen %v late", late)
		}
	})
	withWaiter(t, "jobs that have all become quicker", func(w *waiter) {
		_, late := w.wait(0, 3*time.Second)
		for range 3*earlyLookEvery + 1 {
			_, late = w.wait(0, 300*time.Millisecond)
		}
		if late > 100*time.Millisecond {
			w.t.Errorf("they are still seen %v late", late)
		}
	})
	withWaiter(t, "irregular jobs, of 5 s to 20 min", func(w *waiter) {
		random := rand.New(rand.NewPCG(1, 2))
		var total, totalLate time.Duration
		totalPolls := 0
		for range 200 {
			takes := time.Duration((1 + random.Float64()) * float64(5*time.Second<<random.IntN(8)))
			polls, late := w.wait(0, takes)
			if late > max(5*time.Second, takes/20) {
				w.t.Errorf("a job of %v was seen %v late", takes, late)
			}
			total, totalLate, totalPolls = total+takes, totalLate+late, totalPolls+polls
		}
		if totalLate > total/25 || totalPolls > int(total/(5*time.Second)) {
			w.t.Errorf("jobs of %v in all took %d polls, and were seen %v late", total, totalPolls, totalLate)
		}
	})
}

func TestTheEndOfAFirstJobIsSeenAboutOneTwentiethLate(t *testing.T) {
	withWaiter(t, "5 s to 30 min", func(w *waiter) {
		var shares, jobs float64
		for takes := 5 * time.Second; takes < 30*time.Minute; takes += takes / 37 {
			w.kind = experience{}
			_, late := w.wait(0, takes)
			shares, jobs = shares+late.Seconds()/takes.Seconds(), jobs+1
		}
		if mean := shares / jobs; mean > 0.05 {
			w.t.Errorf("on average it is seen %.1f%% late", 100*mean)
		}
	})
}
