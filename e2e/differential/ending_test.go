package differential_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"splitter/internal/deploy"
	"splitter/internal/deploy/passes"
	"splitter/internal/eject"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/plan"
)

// end takes an environment that has come through its versions out of splitter's care, in one way or another.
func (s *sequence) end() {
	s.old, s.next, s.steps = nil, s.versions.history[len(s.versions.history)-1], nil
	s.subject.store(s.next)
	switch s.seed % 5 {
	case 0:
		s.eject()
	case 1:
		s.checkVerifyFinds(ruinous)
	case 2:
		s.checkVerifyFinds(harmless)
		s.destroy()
	default:
		s.destroy()
	}
}

func destroySplit(ctx context.Context, a *account, req request) (*deploy.Outcome, error) {
	// A destroy needs no layout.
	return deploy.Destroy(ctx, a.Session(), deploy.Options{
		Template: req.template(), Layout: plan.DefaultLayout(), Allow: req.allow, DryRun: req.dryRun,
	})
}

func (s *sequence) destroy() {
	s.subject.deploy = destroySplit
	all := request{version: s.next, allow: []string{"*"}}
	if _, importsAnExport := s.subject.Region.Stacks()["watcher"]; importsAnExport {
		s.refusesToDestroy(all, "is in use by watcher")
		for _, a := range []*account{s.reference, s.subject} {
			a.Must(a.Client.DeleteStack(a.T.Context(), "watcher"))
		}
	}
	before := s.reference.state()
	s.reference.Must(s.reference.Client.DeleteStack(s.reference.T.Context(), sourceName))
	if s.want = s.reference.since(before); len(s.want.after.stacks) > 0 {
		s.reference.T.Fatalf("one stack cannot be deleted\n%s", s.report())
	}
	if slices.ContainsFunc(s.want.changes(), func(e sandbox.Effect) bool { return holdsData(s.want.after.all[e.Serial]) }) {
		s.tally["destroy refused"]++
		s.refusesToDestroy(request{version: s.next}, "hold data and would be deleted")
	}
	if !s.succeeds(s.dryRun(all)) || !s.goesOn() {
		return
	}
	got := s.run("destroy", all, s.chooseEndingFault())
	if got.struck {
		s.tally["destroy stopped"]++
		again := s.run("destroy again", all, fault{})
		got = s.together(got, again)
		got.err = again.err
	}
	if s.succeeds(got) {
		s.tally["destroyed"]++
		s.checkEnding(got)
	}
}

func (s *sequence) chooseEndingFault() fault {
	switch s.faults.IntN(4) {
	case 0:
		return fault{failOperation: 1 + s.faults.IntN(5)}
	case 1, 2:
		return fault{killAtCall: 1 + s.faults.IntN(10), callTakesEffect: s.faults.IntN(2) == 0}
	}
	return fault{}
}

func (s *sequence) refusesToDestroy(req request, words string) {
	got := s.run("destroy", req, fault{})
	if got.err == nil || !strings.Contains(got.err.Error(), words) {
		s.complain(destroys, "it should have said %q, and said: %v", words, got.err)
	}
	s.checkIdle(got, "a destroy that is refused")
	for name, was := range got.before.stacks {
		if was.Settings.TerminationProtection != got.after.stacks[name].Settings.TerminationProtection {
			s.complain(idle, "a destroy that is refused changed the protection of %s", name)
		}
	}
}

// alive lists the resources that exist, links and markers too, by the logical ids that they were made under.
func alive(now state) (ids []string) {
	for _, r := range now.all {
		if !r.Deleted {
			ids = append(ids, firstID(r))
		}
	}
	slices.Sort(ids)
	return ids
}

func (s *sequence) checkEnding(got *run) {
	if len(got.after.stacks) > 0 {
		s.complain(destroys, "these stacks are left: %v", sortedKeys(got.after.stacks))
	}
	// A store that splitter kept from an earlier version stays, if the template has come to retain its successor.
	left := got.after
	left.all = maps.Clone(left.all)
	maps.DeleteFunc(left.all, func(serial uint64, r sandbox.Resource) bool {
		successor := s.next.find(firstID(r))
		return s.surplus[serial] && successor != nil && successor.retained
	})
	if is, want := alive(left), alive(s.want.after); !slices.Equal(is, want) {
		s.complain(destroys, "%v exist, and after one stack %v", is, want)
	}
	deletedAt := map[string]int{}
	for i, effect := range got.effects {
		switch was := got.before.all[effect.Serial]; {
		case effect.Kind == sandbox.DeleteFailed || effect.Kind == sandbox.Created && !isOwn(got.after.all[effect.Serial]):
			s.complain(destroys, "%s was %s", effect.LogicalID, effect.Kind)
		case effect.Kind == sandbox.Deleted && isUnowned(was):
			s.tally["destroyed what was left behind"]++
		case effect.Kind == sandbox.Deleted && !isOwn(was):
			deletedAt[effect.LogicalID] = i
		}
	}
	g := graphOf(s.next)
	for id, at := range deletedAt {
		for _, need := range g.before(id) {
			if earlier, isDeleted := deletedAt[need]; isDeleted && earlier < at {
				s.complain(inOrder, "%s was deleted before %s, which needs it", need, id)
			}
		}
	}
}

// eject sends the ejected templates to the stacks that they came from, and builds them again in an empty account.
func (s *sequence) eject() {
	a := s.subject
	current, err := deploy.ReadCurrent(a.T.Context(), a.Session(),
		deploy.Options{Template: s.next.template(), Layout: s.next.parsedLayout(a)})
	var result *eject.Result
	if err == nil {
		result, err = eject.Eject(current)
	}
	// A failed deploy can keep a stack at a value that Parameter Store no longer has.
	holdsOldValue := slices.ContainsFunc(a.state().memories(), func(m passes.Memory) bool { return len(m.Keys) > 0 })
	if err != nil && holdsOldValue && strings.Contains(err.Error(), "not the version that is deployed") {
		s.tally["eject refused"]++
		return
	} else if err != nil {
		s.complain(ejects, "%v", err)
		return
	}
	s.tally["ejected"]++
	a.show(fmt.Sprint(result.Files))
	before := a.state()
	s.send(a, result, result.Stacks)
	sent := a.since(before)
	s.steps = append(s.steps, step{"deploy the ejected templates", sent})
	if s.checkDiscreet(sent); len(sent.effects) > 0 {
		s.complain(ejects, "%s was %s", sent.effects[0].LogicalID, sent.effects[0].Kind)
	}
	steps := result.Stacks
	if len(result.FirstDeploy) > 0 {
		s.tally["ejected with a first deploy"]++
		steps = result.FirstDeploy
	} else if strings.Contains(strings.Join(result.Notes, ""), "cycle") {
		if _, err := s.next.template().Ordered(); err == nil {
			s.complain(ejects, "it found a cycle that the template does not have")
		}
		s.tally["ejected with a cycle"]++
		return
	}
	fresh := newAccount(a.T.(*testing.T), oneStack, s.next)
	fresh.store(s.next)
	if s.send(fresh, result, steps); len(s.complaints) == 0 {
		for _, wrong := range fresh.wrongValues(fresh.state(), s.next) {
			s.complain(ejects, "in a new environment, %s", wrong)
		}
	}
}

func (s *sequence) send(a *account, result *eject.Result, steps []eject.Step) {
	for _, step := range steps {
		var listed []struct {
			ParameterKey, ParameterValue string
			UsePreviousValue             bool
		}
		a.Must(json.Unmarshal([]byte(result.Files[step.Parameters]), &listed))
		values := map[string]string{}
		for _, p := range listed {
			if values[p.ParameterKey] = p.ParameterValue; p.UsePreviousValue {
				values[p.ParameterKey] = s.next.values[p.ParameterKey]
			}
		}
		if err := a.Region.Deploy(step.Stack, result.Files[step.Template], values, stack.Settings{}); err != nil {
			s.complain(ejects, "%s: %v", step.Template, err)
			return
		}
	}
}
