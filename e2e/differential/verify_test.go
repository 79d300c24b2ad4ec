package differential_test

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/health"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/plan"
)

// verify is for each moment at which the stacks have a whole version.
func (s *sequence) verify() {
	if !s.subject.splits || len(s.complaints) > 0 {
		return
	}
	before := s.subject.state()
	found, err := health.Verify(s.subject.T.Context(), s.subject.Session())
	if err != nil {
		s.complain(verifies, "%v", err)
		return
	}
	if s.checkIdle(s.subject.since(before), "verify"); found.Proved {
		s.tally["run proved again"]++
	}
	s.tally["verified"]++
}

// damage breaks an environment, and gives the words with which verify must name that. With none it found nothing to break.
type damage func(s *sequence) []string

// harmless are the damages after which the stacks still have what one stack would.
var harmless = map[string]damage{"overwritten": overwriteLink, "deleted": deleteLink, "tombstone": dropTombstone}

var ruinous = map[string]damage{"gone": deleteStack, "missed": missValue}

func (s *sequence) checkVerifyFinds(damages map[string]damage) {
	name := sortedKeys(damages)[s.faults.IntN(len(damages))]
	words := damages[name](s)
	if len(words) == 0 {
		return
	}
	s.tally["found: "+name]++
	_, err := health.Verify(s.subject.T.Context(), s.subject.Session())
	if err == nil || !slices.ContainsFunc(plan.ProblemsOf(err), func(p plan.Problem) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(p.What, word) })
	}) {
		s.complain(verifies, "it should have said %q, and said: %v", words, err)
	}
}

func (s *sequence) someLink() (link sandbox.Resource) {
	links := slices.DeleteFunc(s.subject.Region.Resources(), func(r sandbox.Resource) bool {
		return r.Owner == "" || !plan.IsLink(r.LogicalID)
	})
	// Stacks that go side by side make their links in any order.
	slices.SortFunc(links, func(a, b sandbox.Resource) int { return strings.Compare(a.PhysicalID, b.PhysicalID) })
	if len(links) > 0 {
		link = links[s.faults.IntN(len(links))]
	}
	return link
}

func overwriteLink(s *sequence) []string {
	link := s.someLink()
	if link.Owner == "" {
		return nil
	}
	s.subject.Region.SetParameter(link.PhysicalID, "by hand")
	return []string{link.PhysicalID, "has been overwritten with"}
}

func deleteLink(s *sequence) []string {
	link := s.someLink()
	if link.Owner == "" {
		return nil
	}
	s.subject.Must(s.subject.Region.Destroy(link.Owner, link.LogicalID))
	return []string{link.PhysicalID, "has been deleted"}
}

// redeploy sends a stack an edit of its own template, with the values that it has.
func (a *account) redeploy(name string, edit func(*cfn.Template) *cfn.Template) error {
	deployed, values := a.Region.Stacks()[name], map[string]string{}
	for key, parameter := range deployed.Parameters {
		values[key] = parameter.Value
	}
	return a.Region.Deploy(name, edit(cfntest.Parse(a.T, deployed.Template)).Text(), values, stack.Settings{})
}

func dropTombstone(s *sequence) []string {
	s.subject.Must(s.subject.redeploy(sourceName, func(t *cfn.Template) *cfn.Template {
		return t.WithEntry("Resources", plan.TombstoneOf(t), nil).WithEntry("Resources",
			"Other", cfn.NewMap(cfn.Pair("Type", cfn.NewString(plan.MarkerType))))
	}))
	return []string{"has lost its tombstone"}
}

func deleteStack(s *sequence) []string {
	a := s.subject
	names := slices.DeleteFunc(sortedKeys(a.Region.Stacks()), func(name string) bool { return !slices.Contains(a.stackNames, name) })
	name := names[s.faults.IntN(len(names))]
	a.Must(a.Client.SetTerminationProtection(a.T.Context(), name, false))
	a.Must(a.Client.DeleteStack(a.T.Context(), name))
	if _, isStillThere := a.Region.Stacks()[name]; isStillThere {
		return nil
	}
	return []string{"the stack " + name + " is gone"}
}

// missValue has a reader take another value, which the link then no longer holds.
func missValue(s *sequence) []string {
	a, link := s.subject, s.someLink()
	value := a.Region.Parameters()[link.PhysicalID]
	for _, name := range sortedKeys(a.Region.Stacks()) {
		read := plan.ReadPrefix + strings.TrimPrefix(link.LogicalID, plan.LinkPrefix)
		if _, reads := a.Region.Stacks()[name].Parameters[read]; !reads {
			continue
		}
		a.Region.SetParameter(link.PhysicalID, value+"-old")
		err := a.redeploy(name, func(t *cfn.Template) *cfn.Template { return t })
		if a.Region.SetParameter(link.PhysicalID, value); err == nil && a.Region.Stacks()[name].Parameters[read].Resolved != value {
			return []string{name + " missed the new value", link.PhysicalID}
		}
		return nil
	}
	return nil
}
