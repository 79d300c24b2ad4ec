package sandbox

import (
	"slices"
	"time"
)

// JobKind is a kind of work that a caller has to wait for.
type JobKind string

// The kinds of job.
const (
	ChangeSetJob JobKind = "change set"
	OperationJob JobKind = "operation"
	DriftJob     JobKind = "drift detection"
)

// Job is one piece of work that Latency times.
type Job struct {
	Kind  JobKind
	Stack string
	// ChangeSet names the change set that was worked out or executed, if any.
	ChangeSet  string
	Start, End time.Time
}

func (r *Region) runJob(job Job, takes time.Duration, finish func()) {
	job.Start, job.End = r.now, r.now.Add(takes)
	r.after(takes, func() {
		r.jobs = append(r.jobs, job)
		finish()
	})
}

// Jobs returns the finished jobs that callers asked for, in the order they started.
func (r *Region) Jobs() []Job {
	defer r.enter()()
	jobs := slices.Clone(r.jobs)
	for _, op := range r.operations {
		if op.instant || op.log.End.IsZero() {
			continue
		}
		job := Job{Kind: OperationJob, Stack: op.log.Stack, Start: op.log.Start, End: op.log.End}
		if op.changeSet != nil {
			job.ChangeSet = op.changeSet.name
		}
		jobs = append(jobs, job)
	}
	slices.SortStableFunc(jobs, func(a, b Job) int { return a.Start.Compare(b.Start) })
	return jobs
}
