package impact

import (
	"fmt"
	"strings"

	"splitter/internal/cfn"
	"splitter/plan"
)

// offer names a value that one stack can read from another.
type offer struct{ kind, name string }

// The kinds of offer.
const (
	storedValue = "the SSM parameter"
	export      = "the export"
	output      = "the output"
)

func (o offer) String() string { return o.kind + " " + o.name }

func (s *Side) notePublishers(m *member) {
	// Names come from parameters alone, so this reads nothing that is still to be noted.
	eval := cfn.NewEvaluator(m.Template, m.Environment(s.report.question.Caller))
	text := func(n *cfn.Node) string {
		value, _ := eval.Eval(n)
		return value.Scalar()
	}
	for _, r := range m.Template.Resources() {
		if r.Type == plan.LinkType && !eval.IsFalse(r.Condition) {
			s.publishers[offer{storedValue, text(r.Properties().Get("Name"))}] = Place{m.Name, r.ID}
		}
	}
	for _, f := range m.Template.Section("Outputs").Entries() {
		if eval.IsFalse(f.Value.Get("Condition").Scalar()) {
			continue
		}
		place := Place{m.Name, f.Key}
		s.publishers[offer{output, place.String()}] = place
		if name := f.Value.Get("Export", "Name"); name != nil {
			s.publishers[offer{export, text(name)}] = place
		}
	}
}

// published gives the value of an offer, or nil if none of the side's stacks makes it.
func (s *Side) published(o offer) *cfn.Node {
	place, ours := s.publishers[o]
	switch {
	case !ours:
		return nil
	case o.kind == storedValue:
		return s.Properties(place).Get("Value")
	}
	return s.output(place).Get("Value")
}

// read gives a value from another stack. One from outside the side is a token, the same on both sides.
func (s *Side) read(m *member, o offer) string {
	if value := s.published(o); value != nil {
		return value.Scalar()
	}
	_, wasOurs := s.report.Before.publishers[o]
	stackName, _, _ := strings.Cut(o.name, "/")
	if wasOurs || o.kind == output && s.byName[stackName] != nil {
		s.broken[fmt.Sprintf("%s reads %s, which none of the templates publishes", m.Name, o)] = true
	}
	return cfn.Unknown(o.String()).Text
}

// readStored gives what an SSM-typed parameter reads when its stack's turn comes.
func (s *Side) readStored(m *member, key string) string {
	o, before := offer{storedValue, key}, s.report.Before
	stored, exists := s.report.question.Store[key]
	publisher, ours := s.publishers[o]
	_, wasOurs := before.publishers[o]
	switch {
	case !exists:
	case !ours && !wasOurs:
		return stored
	case publisher.Stack == m.Name:
		// A stack reads its parameters before it changes anything (F44).
		return stored
	case ours && s.published(o).Equal(before.published(o)):
		return stored
	}
	return s.read(m, o)
}

// followed gives a value with each dynamic reference to one of the stacks' own SSM parameters resolved.
func (s *Side) followed(stackName string, n *cfn.Node) *cfn.Node {
	if !n.Is(cfn.String) {
		return n.MapChildren(func(child *cfn.Node) *cfn.Node { return s.followed(stackName, child) })
	}
	return cfn.NewString(cfn.ResolveStored(n.Text, func(key string) (string, bool) {
		o := offer{storedValue, key}
		_, isOurs := s.publishers[o]
		if _, wasOurs := s.report.Before.publishers[o]; isOurs || wasOurs {
			return s.read(s.byName[stackName], o), true
		}
		return "", false
	}))
}

// ChangedExports describes each export that would go, move or get another value (F14).
func (r *Report) ChangedExports() map[string]Place {
	changed := map[string]Place{}
	for o, was := range r.Before.publishers {
		if o.kind == export && (r.After.publishers[o].Stack != was.Stack || !sameValue(r.Before.published(o), r.After.published(o))) {
			changed[o.name] = was
		}
	}
	return changed
}
