package awsclient

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// meter plays a throttling service on synctest's clock.
type meter struct {
	mu               sync.Mutex
	random           *rand.Rand
	admit            func() bool
	calls, throttled int
	spent            atomic.Int64
}

func newMeter() *meter { return &meter{random: rand.New(rand.NewPCG(1, 2))} }

func (m *meter) serve(context.Context) error {
	m.mu.Lock()
	admitted := m.admit()
	latency := time.Duration(10+m.random.IntN(40)) * time.Millisecond
	if m.calls++; !admitted {
		m.throttled++
	}
	m.mu.Unlock()
	time.Sleep(latency)
	if admitted {
		return nil
	}
	return &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: &http.Response{StatusCode: http.StatusBadRequest}},
		Err:      &smithy.GenericAPIError{Code: "Throttling", Message: "Rate exceeded"},
	}
}

func tokenBucket(rate, burst float64) func() bool {
	tokens, last := burst, time.Now()
	return func() bool {
		tokens, last = min(burst, tokens+rate*time.Since(last).Seconds()), time.Now()
		if tokens < 1 {
			return false
		}
		tokens--
		return true
	}
}

// run makes each client's calls one after another, and gives the time that all of them took.
func (m *meter) run(t *testing.T, pace *Pace, clients, calls int, pause time.Duration) time.Duration {
	services := []service{cfnService, cfnService, controlService, cfnService, controlService, ssmService, rdsService}
	start := time.Now()
	var group sync.WaitGroup
	for range clients {
		c := &Client{options: Options{Pace: pace, Poll: defaultPoll}}
		group.Go(func() {
			for i := range calls {
				if err := c.retry(t.Context(), request{service: services[i%len(services)], action: "call", poll: i%3 == 0}, m.serve); err != nil {
					t.Error(err)
				}
				time.Sleep(pause)
			}
			m.spent.Add(int64(time.Since(start)))
		})
	}
	group.Wait()
	return time.Since(start)
}

func TestPaceFindsAndHoldsTheAllowedRate(t *testing.T) {
	for _, tc := range []struct {
		clients, calls int
		rate, burst    float64
		pause          time.Duration
	}{
		{80, 100, 1, 5, 0},
		{80, 100, 10, 1, 0},
		{80, 100, 10, 20, 0},
		{80, 100, 10, 200, 0},
		{80, 100, 50, 50, time.Second},
		{80, 300, 400, 40, 0},
		{4, 500, 5, 10, 0},
	} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMeter()
				m.admit = tokenBucket(tc.rate, tc.burst)
				took := m.run(t, NewPace(), tc.clients, tc.calls, tc.pause)
				throttled := float64(m.throttled) / float64(m.calls)
				used := float64(tc.clients*tc.calls) / (tc.burst + tc.rate*took.Seconds())
				t.Logf("simulated: %.1f%% throttled, %.1f%% of the rate used", 100*throttled, 100*used)
				if throttled >= 0.05 || used < 0.85 {
					t.Error("want under 5% throttled and at least 85% used")
				}
			})
		})
	}
}

func TestPaceDoesNotCollapseUnderRandomThrottling(t *testing.T) {
	for _, tc := range []struct {
		clients, calls int
		share          float64
	}{{1, 1000, 0.3}, {8, 200, 0.3}, {80, 100, 0.3}, {8, 300, 0.1}, {8, 300, 0.02}} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMeter()
				m.admit = func() bool { return m.random.Float64() >= tc.share }
				m.run(t, NewPace(), tc.clients, tc.calls, 0)
				mean := time.Duration(m.spent.Load()) / time.Duration(tc.clients*tc.calls)
				t.Logf("simulated: %v per call", mean)
				// Latency and backoff alone come to about 90 ms at 30%. A collapsed rate would take 10 s.
				if mean > 600*time.Millisecond {
					t.Errorf("a call took %v on average", mean)
				}
			})
		})
	}
}

func TestPaceHasNoLimitUntilThrottledAndRecoversAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace, m := NewPace(), newMeter()
		m.admit = func() bool { return true }
		if took := m.run(t, pace, 80, 10, 0); took > 500*time.Millisecond {
			t.Errorf("ten calls of at most 50 ms took %v", took)
		}
		m.admit = tokenBucket(2, 2)
		m.run(t, pace, 10, 20, 0)
		m.admit = func() bool { return true }
		if took := m.run(t, pace, 80, 50, 0); took > 200*time.Second {
			t.Errorf("4,000 calls took %v after the throttling had ended; the old rate needs 2,000 s", took)
		}
	})
}

func TestPollsGiveWayToOtherCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := NewPace().limits[cfnService]
		limit.estimator.rate = 1
		var group sync.WaitGroup
		for range 20 {
			group.Go(func() { _, _ = limit.wait(t.Context(), true, time.Minute) })
		}
		synctest.Wait()
		start := time.Now()
		if _, err := limit.wait(t.Context(), false, time.Minute); err != nil || time.Since(start) > 2*time.Second {
			t.Errorf("behind 20 polls at one a second, a call waited %v (%v)", time.Since(start), err)
		}
		group.Wait()
	})
}
