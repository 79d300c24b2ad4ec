package differential_test

import (
	"fmt"
	"maps"
	"slices"

	"splitter/internal/sandbox"
)

// chooseFault aims a little past the dry run's passes, since a deploy takes more. One that misses is an ordinary deploy.
func (s *sequence) chooseFault(passes int) fault {
	operation, call, takesEffect := 1+s.faults.IntN(passes+1), 1+s.faults.IntN(3*passes+2), s.faults.IntN(2) == 0
	// As in one stack, a new resource that is retained would outlive the failure and keep its name from the next try.
	retainsName := slices.ContainsFunc(s.next.resources, func(r *resource) bool {
		return r.retained && r.name != 0 && s.want.before.held[r.id].Serial != s.want.after.held[r.id].Serial
	})
	switch roll := s.faults.IntN(4); {
	case roll == 0 && !retainsName:
		return fault{failOperation: operation, noRollback: s.faults.IntN(4) == 0}
	case roll == 1:
		return fault{killAtCall: call, callTakesEffect: takesEffect}
	}
	return fault{}
}

func (s *sequence) deployWithFault(f fault, consent []string, last bool) {
	title := fmt.Sprint("deploy with --allow-delete ", consent)
	got := s.run(title, s.request(consent), f)
	switch {
	case !got.struck:
		s.checkWhole(got)
	case f.failOperation > 0 && !f.noRollback:
		s.afterFailure(got, consent)
	case s.choosesToGoBack(last):
		s.tally["stopped, and back"]++
		s.checkDeletions(got, s.want)
		s.goBack(got)
	case f.noRollback:
		s.finishAfterFailure(got, consent)
	default:
		s.finishAfterKill(got, consent)
	}
}

func (s *sequence) afterFailure(failed *run, consent []string) {
	// With every resource at its new values only the cleanup is left, and one stack does not roll that back either (F9).
	onlyCleanupLeft := len(s.subject.wrongValues(failed.after, s.next)) == 0
	if !s.canGoBack(failed) || onlyCleanupLeft {
		s.finishAfterFailure(failed, consent)
		return
	}
	s.tally["failure, and back"]++
	if failed.err == nil {
		s.complain(goesBack, "the deploy reported no failure")
	}
	s.checkOldOrNew(failed, s.old, s.next)
	s.checkDeletions(failed, s.want)
	if s.checkBack(failed, s.old, s.next); s.goesOn() {
		s.verify()
		s.checkWhole(s.run("run again", s.request(consent), fault{}))
		s.over = s.over || s.hasSpareCopy(failed)
	}
}

// hasSpareCopy reports whether a failure has left a new resource that the template retains. One stack's rollback
// would have too, but the one stack met no failure, so the two accounts can no longer be compared.
func (s *sequence) hasSpareCopy(failed *run) bool {
	now := s.subject.state()
	for serial, made := range failed.after.all {
		_, isOlder := failed.before.all[serial]
		if r := s.next.find(firstID(made)); !isOlder && r != nil && r.retained && isUnowned(now.all[serial]) {
			return true
		}
	}
	return false
}

func (s *sequence) finishAfterFailure(failed *run, consent []string) {
	s.tally["failure, and on"]++
	if again := s.run("run again", s.request(consent), fault{}); s.succeeds(again) {
		both := s.together(failed, again)
		both.struck = true
		s.checkOldOrNew(both, s.old, s.next)
		s.checkRelease(both, s.want, s.next)
		s.over = s.over || s.hasSpareCopy(failed)
	}
}

// choosesToGoBack mostly waits for the last version, since going back ends the sequence.
func (s *sequence) choosesToGoBack(last bool) bool {
	// Going back could not take back what the template itself retains, any more than in one stack.
	retains := slices.ContainsFunc(sortedKeys(s.want.before.held), func(id string) bool {
		return isUnowned(s.want.original(id)) && s.want.original(id).Type != functionVersion.typ
	})
	return !retains && (last || s.faults.IntN(3) == 0)
}

func (s *sequence) finishAfterKill(killed *run, consent []string) {
	s.tally["kill, and on"]++
	if again := s.run("run again", s.request(consent), fault{}); s.succeeds(again) {
		both := s.together(killed, again)
		s.checkRelease(both, s.want, s.next)
		s.checkOrder(both, s.old, s.next)
	}
}

// together takes a run that stopped, and the one that finished it, as one.
func (s *sequence) together(stopped, again *run) *run {
	both := s.subject.since(stopped.before)
	if both.outcome = again.outcome; both.outcome != nil && stopped.outcome != nil {
		both.outcome.LeftBehind = append(both.outcome.LeftBehind, stopped.outcome.LeftBehind...)
	}
	return both
}

// failed is for a version that one stack begins, and rolls back.
func (s *sequence) failed() {
	got := s.run("deploy", s.request(s.everything()), fault{})
	if got.err == nil {
		s.complain(refuses, "the deploy succeeded")
		return
	}
	s.checkOldOrNew(got, s.old, s.next)
	for _, id := range sortedKeys(got.before.held) {
		if r := s.next.find(id); got.original(id).Deleted && (r == nil || !s.next.holds(r.condition)) {
			s.complain(goesBack, "%s was deleted by a version that cannot be deployed", id)
		}
	}
	if s.canGoBack(got) {
		s.checkBack(got, s.old, s.next)
		s.verify()
	} else if s.goesOn() {
		s.goBack(got)
	}
	// What a rollback retains depends on the order, and would hold a name in one account and not in the other.
	s.over = s.over || leftNew(got) || leftNew(s.want)
}

func leftNew(r *run) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.after.all)), func(resource sandbox.Resource) bool {
		return isUnowned(resource) && !isUnowned(r.before.all[resource.Serial])
	})
}

// canGoBack is false once something is deleted, and where the NoEcho value that was deployed is known to nobody any more.
func (s *sequence) canGoBack(failed *run) bool {
	deleted := slices.ContainsFunc(sortedKeys(failed.before.held), func(id string) bool { return failed.original(id).Deleted })
	token, hadToken := s.old.declared()["Token"]
	nextToken, hasToken := s.next.declared()["Token"]
	tokenLost := s.subject.splits && hadToken && (!hasToken || nextToken != token) && len(failed.operations) > 0
	return !deleted && !tokenLost
}

// goBack deploys the old version over one that stopped. It ends the sequence, since one stack took no such path.
func (s *sequence) goBack(stopped *run) {
	s.over = true
	s.subject.store(s.old)
	back := s.run("deploy the old version", request{version: s.old, given: s.old.declared(), allow: s.everything()}, fault{})
	if s.succeeds(back) {
		both := s.subject.since(stopped.before)
		both.outcome = back.outcome
		s.checkOldOrNew(both, s.old, s.next)
		s.checkBack(both, s.old, s.next)
		s.verify()
	}
}
