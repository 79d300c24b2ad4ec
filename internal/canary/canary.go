// Package canary splits a throwaway stack of free resources with the real engine, to find out
// whether an account behaves as splitter assumes.
package canary

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/runbook"
)

// Cloud is what a canary needs of AWS: what a run does, and the means to remove the run's copy.
type Cloud interface {
	session.Cloud
	RemoveOwnBucketIfEmpty(ctx context.Context) error
	StaleReplies() int
}

// Verdict is what became of one assumption.
type Verdict string

// The verdicts.
const (
	Held       Verdict = "held"
	NotHeld    Verdict = "not held"
	NotReached Verdict = "not reached"
)

// Finding is one assumption and what the account did with it.
type Finding struct {
	Name       string  `json:"name"`
	Assumption string  `json:"assumption"`
	Verdict    Verdict `json:"verdict"`
	Detail     string  `json:"detail,omitempty"`
}

// Report is the outcome of a canary.
type Report struct {
	Stack    string    `json:"stack"`
	Findings []Finding `json:"findings"`
	// StaleStatuses counts the replies that showed a stack as it was before its latest operation (F94). They were outwaited.
	StaleStatuses int `json:"staleStatuses"`
	// Left is what could not be removed, each with the reason.
	Left []string `json:"left"`
}

// NewName gives a stack name that no other canary has.
func NewName() string { return "splitter-canary-" + strings.ToLower(rand.Text()[:8]) }

// canary is one run, from its throwaway stack's creation to its removal.
type canary struct {
	cloud   Cloud
	session *session.Session
	// physical holds each resource's id as first deployed.
	physical map[string]string
	// hadBucket is false only if the bucket is known not to have existed before.
	hadBucket bool
	// movesPolicies is set once the first split has been rolled back, and the second, which moves only policies, is next.
	movesPolicies bool
	// remark qualifies the verdict of the test that is running.
	remark string
}

// refutation is evidence against an assumption, as opposed to a failure to test it.
type refutation struct{ error }

func refutef(format string, args ...any) error { return refutation{fmt.Errorf(format, args...)} }

// Run tests the assumptions on a new stack called name, up to the first that does not hold, and then
// removes all that it made, even if ctx has ended. It fails unless all held and nothing is left.
func Run(ctx context.Context, cloud Cloud, name string, progress func(runbook.Progress)) (*Report, error) {
	folder, err := os.MkdirTemp("", "splitter-canary-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for the canary's state: %w", err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	c := &canary{cloud: cloud, physical: map[string]string{}}
	if c.session, err = session.Open(ctx, cloud, folder, name); err != nil {
		return nil, err
	}
	c.session.Report = progress
	// Stacks of these names are deleted at the end, so none may exist yet.
	for _, taken := range c.stacks() {
		if _, err := cloud.Describe(ctx, taken); err == nil {
			return nil, fmt.Errorf("a stack called %s exists already", taken)
		} else if !errors.Is(err, stack.ErrNotFound) {
			return nil, err
		}
	}
	_, _, err = c.objects(ctx)
	c.hadBucket = !errors.Is(err, stack.ErrNotFound)

	report := &Report{Stack: name}
	failure := c.prepare(ctx)
	for _, a := range c.assumptions() {
		finding := Finding{Name: a.name, Assumption: a.text, Verdict: NotReached}
		if failure == nil {
			if failure = a.test(ctx); failure == nil {
				finding.Verdict, finding.Detail, c.remark = Held, c.remark, ""
			} else if errors.As(failure, new(refutation)) {
				finding.Verdict, finding.Detail = NotHeld, failure.Error()
				failure = fmt.Errorf("the assumption %q did not hold\n  %s", a.name, c.advice())
			}
		}
		report.Findings = append(report.Findings, finding)
	}
	if errors.Is(failure, context.Canceled) {
		failure = errors.New("the canary was interrupted")
	}
	if report.Left = c.remove(context.WithoutCancel(ctx)); len(report.Left) > 0 {
		failure = errors.Join(failure, errors.New("not all that the canary made could be removed\n  Delete by hand what is listed as left"))
	}
	report.StaleStatuses = cloud.StaleReplies()
	return report, failure
}

func (c *canary) advice() string {
	if c.movesPolicies {
		return "A split is safe in this account and region only with no policy under \"recreate\" in its layout"
	}
	return "Do not split a stack that matters in this account and region"
}

// stacks names every stack that a canary can make, readers first.
func (c *canary) stacks() []string {
	return []string{c.session.Source, c.target(), c.leftoversStack()}
}

func (c *canary) target() string         { return c.session.Source + "-data" }
func (c *canary) leftoversStack() string { return c.session.Source + "-leftovers" }

// asEvidence takes a stopped run as evidence, unless the cause is the operator, a permission or the
// connection. The run's own advice is dropped, since its state is about to be removed.
func asEvidence(err error) error {
	if stopped, ok := errors.AsType[*migrate.StoppedError](err); ok {
		err = stopped.Cause
		excuses := []error{context.Canceled, stack.ErrCredentials, stack.ErrDenied}
		excused := slices.ContainsFunc(excuses, func(excuse error) bool { return errors.Is(err, excuse) })
		excused = excused || strings.Contains(err.Error(), "not authorized")
		seenUnderWay := stopped.Standing.Unseen == "" && stopped.Standing.Stage != migrate.Planned
		if seenUnderWay && !excused {
			return refutation{err}
		}
	}
	return err
}
