package awsclient

import (
	"context"
	"sync"
	"time"

	"splitter/internal/stack"
)

type service int

const (
	cfnService service = iota
	controlService
	rdsService
	s3Service
	secretsService
	ssmService
	stsService
	serviceCount
)

// Pace is what the clients of one account and region share: one adaptive rate limit, the registry's
// answers, and how long jobs take. There is no limit until AWS throttles.
type Pace struct {
	limits [serviceCount]*limiter
	types  memo[stack.TypeSupport]

	changeSets, operations, deletions, detections experience
}

// NewPace returns a pace that has seen no throttling.
func NewPace() *Pace {
	p := &Pace{}
	shared := newLimiter()
	for i := range p.limits {
		p.limits[i] = shared
	}
	// These allow far more calls than the rest, and a journal entry must not queue behind polls.
	p.limits[s3Service], p.limits[stsService] = newLimiter(), newLimiter()
	return p
}

func newLimiter() *limiter {
	return &limiter{queue: make(chan struct{}, 1), pollQueue: make(chan struct{}, 1)}
}

// catchUp is how far behind its schedule the queue may fall and still make up for it. Timers fire late.
const catchUp = 10 * time.Millisecond

// limiter spaces calls at the rate that its estimator has found.
type limiter struct {
	// Only the head of the queue sleeps, so a new rate applies to all who wait.
	queue chan struct{}
	// Polls pass through pollQueue first, so at most one of them stands before any other call.
	pollQueue chan struct{}

	mu        sync.Mutex
	estimator estimator
	next      time.Time
	// The estimator's clock runs only while calls are under way: a pause says nothing about AWS's limit.
	active    int
	busy      time.Duration
	busySince time.Time
}

// turn is the permission for one attempt.
type turn struct {
	generation int
	delayed    bool
}

// begin and end enclose a call with all of its retries.
func (l *limiter) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.active++; l.active == 1 {
		l.busySince = time.Now()
	}
}

func (l *limiter) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.active--; l.active == 0 {
		l.busy += time.Since(l.busySince)
	}
}

// wait blocks until the next attempt may go. Attempts are never spaced further apart than widest.
func (l *limiter) wait(ctx context.Context, poll bool, widest time.Duration) (turn, error) {
	if poll {
		if err := enter(ctx, l.pollQueue); err != nil {
			return turn{}, err
		}
		defer func() { <-l.pollQueue }()
	}
	if err := enter(ctx, l.queue); err != nil {
		return turn{}, err
	}
	defer func() { <-l.queue }()

	l.mu.Lock()
	now := time.Now()
	delay := l.next.Sub(now)
	behind := delay < -catchUp
	if behind {
		l.next = now
	}
	l.next = l.next.Add(l.estimator.spacing(widest))
	t := turn{generation: l.estimator.generation, delayed: !behind}
	l.mu.Unlock()
	if delay <= 0 {
		return t, nil
	}
	return t, sleep(ctx, delay)
}

func (l *limiter) record(t turn, throttled bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.estimator.record(t, throttled, l.busy+time.Since(l.busySince))
}

// crowded reports whether the limit is holding calls back.
func (l *limiter) crowded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.estimator.rate > 0 && len(l.queue) > 0
}

// enter takes the one place in a channel. Waiters get it in the order of their arrival.
func enter(ctx context.Context, place chan<- struct{}) error {
	select {
	case place <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
