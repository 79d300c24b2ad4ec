package recovery

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/plan"
	"splitter/runbook"
)

const plannedFailure = "a planned failure"

// tally counts what the schedules did.
type tally struct{ schedules, faults, stale, unchecked, resumes, rollbacks atomic.Int64 }

// schedule is one seed's template and faults. The seed fixes all but the order of parallel calls.
type schedule struct {
	*trial
	*tally
	mu     sync.Mutex
	chance *rand.Rand
	// failures counts the operations that were set up to fail.
	failures int
	story    []string
}

func (s *schedule) roll(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chance.IntN(n)
}

func (s *schedule) tell(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf(format, args...))
}

// The ways in which a command is cut short.
const (
	killed = iota
	interrupted
	expired
	denied
	operationFails
	stoppedOnPurpose
	mishaps
)

// attempt runs a command over a bad connection, until a mishap ends it.
func (s *schedule) attempt(e ending) error {
	ctx, cancel := context.WithCancel(s.T.Context())
	defer cancel()
	mishap, options := s.roll(mishaps), migrate.Options{}
	var fuse atomic.Int64
	fuse.Store(int64(s.roll(16 * len(s.plan.Steps))))
	s.tell("%s with mishap %d after %d calls and writes", e.name, mishap, fuse.Load())
	switch mishap {
	case operationFails:
		names := s.plan.StackNames()
		s.Box.FailNext(names[s.roll(len(names))],
			[]sandbox.Kind{sandbox.Create, sandbox.Update, sandbox.Import}[s.roll(3)], "", plannedFailure)
		s.failures++
	case stoppedOnPurpose:
		options.Until = []runbook.Phase{runbook.Retain, runbook.Orphan, runbook.Import}[s.roll(3)]
	}
	var misled sync.Map
	s.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		s.mislead(call, &misled)
		switch left := fuse.Add(-1); {
		case left < 0 && mishap == killed:
			if cancel(); left == -1 && s.roll(2) == 0 {
				return sandbox.DropReply
			}
			return sandbox.ExpiredToken
		case left < 0 && mishap == interrupted:
			cancel()
		case left < 0 && mishap == expired:
			return sandbox.ExpiredToken
		case left < 0 && mishap == denied:
			return sandbox.AccessDenied
		case s.roll(25) == 0:
			s.faults.Add(1)
			return []sandbox.Fault{sandbox.Throttled, sandbox.ServerError, sandbox.DropRequest, sandbox.DropReply}[s.roll(4)]
		}
		return sandbox.NoFault
	})
	s.store.around = func(_ string, _ []byte, change func()) error {
		if left := fuse.Add(-1); left < 0 && mishap == killed {
			if cancel(); left == -1 && s.roll(2) == 0 {
				change()
			}
			return errKilled
		}
		change()
		return nil
	}
	defer func() { s.Box.Intercept(nil); s.store.around = nil; s.catchUp() }()
	_, err := e.run(ctx, s.session(), options)
	s.tell("  %v", err)
	if err != nil {
		s.faults.Add(1)
	}
	if struck := fuse.Load() < 0 && mishap < operationFails; err != nil && !struck && !strings.Contains(err.Error(), plannedFailure) {
		return fmt.Errorf("stopped for no reason: %w", err)
	}
	if stopped, ok := errors.AsType[*migrate.StoppedError](err); ok && mishap != killed {
		return errors.Join(s.Loss(), s.untruth(stopped.Standing))
	}
	return s.Loss()
}

// mislead readies replies that are true but old, or incomplete (F93, F94): up to three stale statuses after a change,
// and in each command one more for each stack and one detection that checks nothing, at any moment.
func (s *schedule) mislead(call sandbox.Call, misled *sync.Map) {
	once := func(odds int) bool {
		if s.roll(odds) != 0 {
			return false
		}
		_, before := misled.LoadOrStore(call.Action+call.Stack, true)
		return !before
	}
	// A stack that does not exist yet has nothing to mislead about, which is all that can fail here.
	switch {
	case (call.Action == "ExecuteChangeSet" || call.Action == "DeleteStack") && s.roll(3) == 0:
		s.stale.Add(1)
		_ = s.Region.ServeStale(call.Stack, 1+s.roll(3))
	case call.Action == "DescribeStacks" && once(8):
		s.stale.Add(1)
		_ = s.Region.ServeStale(call.Stack, 1)
	case call.Action == "DetectStackDrift" && once(3):
		s.unchecked.Add(1)
		_ = s.Region.LeaveUnchecked(call.Stack)
	}
}

// catchUp is the time between two commands, in which AWS becomes consistent.
func (s *schedule) catchUp() {
	for name := range s.Region.Stacks() {
		_ = s.Region.ServeStale(name, 0)
	}
}

// maybeLoseState throws the state folder away. Until the first change there is no copy, and need be none.
func (s *schedule) maybeLoseState() {
	if s.roll(6) == 0 && len(s.Region.Operations()) > s.setup {
		s.tell("the local state is lost")
		s.faults.Add(1)
		s.loseState()
	}
}

func (s *schedule) count(e ending) {
	if e.name == backwards.name {
		s.rollbacks.Add(1)
	} else {
		s.resumes.Add(1)
	}
}

func (s *schedule) play() error {
	e := forwards
	for i := range 1 + s.roll(3) {
		if i > 0 {
			s.count(e)
		}
		if err := s.attempt(e); err != nil {
			return err
		}
		if s.maybeLoseState(); s.roll(3) == 0 {
			e = backwards
		}
	}
	for {
		s.count(e)
		err := s.do(e.run)
		if s.tell("%s: %v", e.name, err); err == nil {
			return errors.Join(e.faults(s.trial), s.repeats())
		}
		if s.failures--; s.failures < 0 || !strings.Contains(err.Error(), plannedFailure) {
			return err
		}
	}
}

// playSeed reports whether the seed's template has anything to move.
func playSeed(t *testing.T, seed uint64, sum *tally) bool {
	s := &schedule{tally: sum, chance: rand.New(rand.NewPCG(seed, 1))}
	options := sandbox.Options{Unknowns: sandbox.Unknowns{
		RepeatedExecuteTokenExists: s.roll(3) == 0, RepeatedExecuteBadStatus: s.roll(3) == 0, ExecutedChangeSetLosesName: s.roll(2) == 0,
	}}
	if s.roll(4) == 0 {
		// A command can then end while an operation goes on.
		options.Latency = sandbox.Fixed(time.Millisecond)
	}
	template, parameters := fixture.Random(seed)
	s.trial = deploy(t, options, template, parameters)
	err := s.makePlan(plan.DefaultLayout())
	if err == nil && len(s.plan.Steps) == 0 {
		return false
	} else if err == nil {
		err = s.play()
	}
	if err != nil {
		t.Errorf("seed %d: %v\n%s", seed, err, strings.Join(s.story, "\n"))
	}
	return true
}

// playSchedules plays count schedules, from the first seed on.
func playSchedules(t *testing.T, first uint64, count int64) {
	var sum tally
	var seeds atomic.Uint64
	var claimed atomic.Int64
	var workers sync.WaitGroup
	// Much of a schedule is spent backing off.
	for range 8 * runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for claimed.Add(1) <= count {
				for !playSeed(t, first+seeds.Add(1)-1, &sum) {
					continue
				}
				sum.schedules.Add(1)
			}
		})
	}
	workers.Wait()
	t.Logf("%d schedules (seeds %d to %d, less those with nothing to move): "+
		"%d faults, %d spells of stale status, %d unchecked detections, %d resumes, %d rollbacks",
		sum.schedules.Load(), first, first+seeds.Load()-1,
		sum.faults.Load(), sum.stale.Load(), sum.unchecked.Load(), sum.resumes.Load(), sum.rollbacks.Load())
}

func TestRandomFaultSchedules(t *testing.T) { playSchedules(t, 0, 200) }
