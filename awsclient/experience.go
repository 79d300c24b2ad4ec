package awsclient

import (
	"slices"
	"sync"
	"time"
)

const (
	// smallTemplate is a length, in bytes, below which a job's fixed cost outweighs that of its resources.
	smallTemplate = 16 << 10
	// rememberedJobs lets an unusually quick job be forgotten in time.
	rememberedJobs = 32
	// One job in earlyLookEvery is looked at early. Otherwise jobs could get quicker and never be seen to.
	earlyLookEvery = 6
)

// experience is how long recent jobs of one kind took. AWS publishes no durations (F61).
type experience struct {
	mu     sync.Mutex
	recent []pastJob
	// sinceEarlyLook counts the jobs that were not looked at early.
	sinceEarlyLook int
}

type pastJob struct {
	size int
	took time.Duration
}

func (e *experience) learn(size int, took time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.recent = append(e.recent, pastJob{max(size, smallTemplate), took})
	e.recent = e.recent[max(0, len(e.recent)-rememberedJobs):]
}

// expectation is what experience says of a new job.
type expectation struct {
	// ends are the times at which it is worth a look: when the quickest job of about its size had ended,
	// and now and then half of that too. There are none if there has been no such job.
	ends []time.Duration
	// slowest is the longest that a job of any size took.
	slowest time.Duration
}

func (e *experience) expect(size int) expectation {
	e.mu.Lock()
	defer e.mu.Unlock()
	size = max(size, smallTemplate)
	var expected expectation
	var alike []time.Duration
	for _, past := range e.recent {
		expected.slowest = max(expected.slowest, past.took)
		// A smaller job is the safer guide: a guess that is too early costs a call, and one that is too late costs time.
		if past.size >= size/2 && past.size <= size+size/5 {
			alike = append(alike, past.took)
		}
	}
	if len(alike) == 0 {
		return expected
	}
	quickest := slices.Min(alike)
	if e.sinceEarlyLook++; e.sinceEarlyLook == earlyLookEvery {
		e.sinceEarlyLook, expected.ends = 0, []time.Duration{quickest / 2}
	}
	expected.ends = append(expected.ends, quickest)
	return expected
}
