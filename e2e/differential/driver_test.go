package differential_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// laterVersions is how many versions follow the first.
const laterVersions = 4

// sequence takes one seed's versions to one stack and to the subject, until the oracle complains.
type sequence struct {
	oracle
	seed      uint64
	versions  *generator
	faults    *rand.Rand
	reference *account

	// These are about the version under way: old is nil for the first, and want is its deploy to one stack.
	old, next *version
	want      *run
	steps     []step
	// tally counts what the sequence has covered.
	tally map[string]int
	over  bool
}

// step is one command, for the report.
type step struct {
	title string
	*run
}

func play(t *testing.T, seed uint64, subject engine) *sequence {
	s := &sequence{seed: seed, versions: newGenerator(seed), faults: rand.New(rand.NewPCG(seed, 2)), tally: map[string]int{}}
	s.next = s.versions.first()
	s.reference = newAccount(t, oneStack, s.next)
	s.oracle = oracle{subject: newAccount(t, subject, s.next), forced: map[uint64]bool{}, surplus: map[uint64]bool{}}
	s.begin()
	for number := 2; number <= 1+laterVersions && s.goesOn(); number++ {
		s.old, s.next, s.steps = s.versions.history[len(s.versions.history)-1], s.versions.next(number), nil
		s.release(number == 1+laterVersions)
	}
	if s.goesOn() && subject.splits {
		s.end()
	}
	return s
}

func (s *sequence) goesOn() bool { return len(s.complaints) == 0 && !s.over }

func (s *sequence) request(allow []string) request {
	return request{version: s.next, given: s.next.givenAfter(s.old), allow: allow}
}

func (s *sequence) run(title string, req request, f fault) *run {
	got := s.subject.run(req, f)
	s.steps = append(s.steps, step{title + f.String(), got})
	s.checkDiscreet(got)
	return got
}

func (s *sequence) succeeds(got *run) bool {
	if got.err != nil {
		s.complain(accepts, "%v", got.err)
	}
	return got.err == nil
}

func (s *sequence) deployToReference() {
	s.reference.store(s.next)
	s.subject.store(s.next)
	if s.want = s.reference.run(s.request(nil), fault{}); s.want.err != nil {
		return
	}
	if wrong := s.reference.differences(s.want.after, s.next); len(wrong) > 0 && !s.next.mistake {
		s.reference.T.Fatalf("the oracle is wrong about one stack: %v\n%s", wrong, s.report())
	}
}

func (s *sequence) begin() {
	if s.deployToReference(); s.want.err != nil {
		s.reference.T.Fatalf("the generator's first version is refused by one stack: %v\n%s", s.want.err, s.report())
	}
	if s.subject.splits && s.versions.bySplit {
		s.tally["split"]++
		before := s.subject.state()
		err := s.subject.split(s.next)
		got := s.subject.since(before)
		got.err, s.steps = err, []step{{"deploy as one stack, plan and apply", got}}
		if s.succeeds(got) {
			s.checkRelease(got, s.want, s.next)
		}
	} else if got := s.run("deploy a new environment", s.request(nil), fault{}); s.succeeds(got) {
		s.tally["new environment"]++
		s.checkRelease(got, s.want, s.next)
		s.checkOrder(got, nil, s.next)
	}
	if s.goesOn() {
		s.deployAgain()
		s.importAnExport()
	}
}

// importAnExport puts an export in use, if there is one, so that a version which changes it fails at its very end.
func (s *sequence) importAnExport() {
	at := slices.IndexFunc(s.next.outputs, func(o output) bool { return o.exported })
	if at < 0 {
		return
	}
	importer := "Resources: {Watcher: {Type: 'AWS::SNS::Topic', Properties: {DisplayName: !ImportValue " + s.next.outputs[at].key + "}}}"
	for _, a := range []*account{s.reference, s.subject} {
		a.Must(a.Region.Deploy("watcher", importer, nil, stack.Settings{}))
	}
}

func (s *sequence) release(last bool) {
	switch s.deployToReference(); {
	case s.want.err == nil && s.next.mistake:
		// The mistake is in a part that is turned off. Nothing is promised of such a version.
		s.over = true
	case s.want.err == nil:
		s.tally["accepted"]++
		s.accepted(last)
		s.tallyFates()
		s.versions.accept(s.next)
	case len(s.want.operations) == 0:
		s.tally["refused up front"]++
		s.refused()
	default:
		s.tally["failed in one stack"]++
		s.failed()
	}
}

// tallyFates counts the hard cases among the accepted versions, so that a generator which stops making them is noticed.
func (s *sequence) tallyFates() {
	now, needs := s.subject.state(), graphOf(s.next).needs
	for id, was := range s.want.before.held {
		if fate := s.want.fateOf(id); fate != kept && holdsData(was) {
			s.tally["data store "+string(fate)]++
		}
	}
	for _, change := range s.want.changes() {
		if change.Kind == sandbox.Created && len(now.held[change.LogicalID].Holders) > 1 {
			s.tally["data store taken back"]++
		}
		r := s.next.find(change.LogicalID)
		if slices.ContainsFunc(needs[change.LogicalID], func(id string) bool { return r.layer != s.next.source && s.next.isLater(id, r) }) {
			s.tally["change that waits for a later layer"]++
		}
	}
}

// everything is consent for every resource of the two versions.
func (s *sequence) everything() (ids []string) {
	for _, r := range slices.Concat(s.old.resources, s.next.resources) {
		ids = append(ids, r.id)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

func (s *sequence) dryRun(req request) *run {
	req.dryRun = true
	got := s.run("dry run", req, fault{})
	s.checkIdle(got, "the dry run")
	return got
}

func (s *sequence) refused() {
	if s.subject.splits && s.dryRun(s.request(s.everything())).err == nil {
		s.complain(refuses, "the dry run found nothing wrong")
	}
	got := s.run("deploy", s.request(s.everything()), fault{})
	if got.err == nil {
		s.complain(refuses, "the deploy succeeded")
	}
	s.checkIdle(got, "a deploy that one stack refuses up front")
}

func (s *sequence) accepted(last bool) {
	consent, passes := s.forecast()
	if !s.goesOn() {
		return
	}
	if f := s.chooseFault(passes); f != (fault{}) {
		s.deployWithFault(f, consent, last)
	} else {
		s.deployWithGate(consent)
	}
	if s.goesOn() {
		s.deployAgain()
	}
}

// forecast asks the dry run and diff. It gives the data stores that they say may be lost, and the dry run's number of passes.
func (s *sequence) forecast() (consent []string, passes int) {
	if !s.subject.splits {
		return nil, 0
	}
	templates, err := s.subject.render(s.next)
	if err != nil {
		s.complain(accepts, "render: %v", err)
		return nil, 0
	}
	req := s.request(s.everything())
	req.given = s.subject.givenToStacks(req, templates)
	got := s.dryRun(req)
	if !s.succeeds(got) {
		return nil, 0
	}
	said := forecastOf(got.outcome)
	s.checkForecast("the dry run", said, s.want)
	if compared, err := s.subject.diff(req, templates); err != nil {
		s.complain(agrees, "diff: %v", err)
	} else {
		s.checkSameForecast(got.outcome, compared, s.want, s.old, s.next)
	}
	for _, id := range sortedKeys(got.before.held) {
		if said[id] != "" && holdsData(got.before.held[id]) {
			consent = append(consent, id)
		}
	}
	return consent, len(got.outcome.Passes)
}

func (s *sequence) deployWithGate(consent []string) {
	got := s.run("deploy", s.request(nil), fault{})
	if got.err == nil && s.subject.splits {
		s.checkNoLoss(got)
	} else if got.err != nil && len(consent) > 0 {
		s.tally["stopped at a gate"]++
		if s.checkIdle(got, "a deploy that lacks consent"); !s.goesOn() {
			return
		}
		got = s.run(fmt.Sprint("deploy with --allow-delete ", consent), s.request(consent), fault{})
	}
	s.checkWhole(got)
}

// checkWhole judges a deploy that nothing disturbed.
func (s *sequence) checkWhole(got *run) {
	if !s.succeeds(got) {
		return
	}
	s.checkRelease(got, s.want, s.next)
	s.checkOrder(got, s.old, s.next)
	if s.subject.splits {
		s.checkForecast("the deploy", forecastOf(got.outcome), s.want)
	}
}

// deployAgain gives no NoEcho value, since nobody can tell that one is the same as before.
func (s *sequence) deployAgain() {
	s.verify()
	req := s.request(nil)
	delete(req.given, "Token")
	if got := s.run("deploy the same version again", req, fault{}); s.succeeds(got) {
		s.checkIdle(got, "a second deploy of the version")
	}
}
