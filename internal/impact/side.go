package impact

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"splitter/internal/cfn"
	"splitter/plan"
)

// Side is one of the two sets of stacks, evaluated together. Each value is worked out once, when it is first read.
type Side struct {
	report     *Report
	members    []*member
	byName     map[string]*member
	publishers map[offer]Place
	evaluated  map[Place]*evaluated
	outputs    map[Place]*cfn.Node
	readers    map[Place][]Place
	broken     map[string]bool
}

type member struct {
	Stack
	eval *cfn.Evaluator
	// bare leaves every read of a resource as a token.
	bare       *cfn.Evaluator
	parameters map[string]cfn.Parameter
	secrets    func() *plan.SecretTrace
}

// evaluated is a resource with its expressions worked out.
type evaluated struct{ properties, attributes *cfn.Node }

func newSide(r *Report, stacks []Stack, read func(place Place, attribute string) *cfn.Node) *Side {
	s := &Side{
		report: r, byName: map[string]*member{}, publishers: map[offer]Place{},
		evaluated: map[Place]*evaluated{}, outputs: map[Place]*cfn.Node{}, broken: map[string]bool{},
	}
	for _, described := range stacks {
		m := &member{Stack: described, parameters: map[string]cfn.Parameter{}}
		for _, p := range m.Template.Parameters() {
			m.parameters[p.Name] = p
		}
		env := m.Environment(r.question.Caller)
		env.Decide = r.decider(m)
		env.Zones = zones
		alone := env
		m.secrets = sync.OnceValue(func() *plan.SecretTrace { return m.traceSecrets(alone) })
		env.Stored = func(name string) string { return s.readStored(m, m.Key(name)) }
		m.bare = cfn.NewEvaluator(m.Template, env)

		env.Resolve = func(id, attribute string) (*cfn.Node, error) { return read(Place{m.Name, id}, attribute), nil }
		env.Import = func(name string) (string, error) { return s.read(m, offer{export, name}), nil }
		env.StackOutput = func(stackName, name string) (string, error) {
			return s.read(m, offer{output, Place{stackName, name}.String()}), nil
		}
		m.eval = cfn.NewEvaluator(m.Template, env)
		s.members, s.byName[m.Name] = append(s.members, m), m
		s.notePublishers(m)
	}
	return s
}

// decider settles a condition on hidden values: by the values, if they were given, or else by what is deployed.
func (r *Report) decider(m *member) func(name string, token *cfn.Node) *cfn.Node {
	env := m.Environment(r.question.Caller)
	env.Parameters = maps.Clone(m.Values)
	for name, value := range env.Parameters {
		if revealed, given := r.question.Secrets[value]; given {
			env.Parameters[name] = revealed
		}
	}
	withSecrets := cfn.NewEvaluator(m.Template, env)
	return func(name string, token *cfn.Node) *cfn.Node {
		if plan.IsEmptinessCondition(name) {
			// A list with no items reads as one by construction, so it need not be told apart.
			return cfn.NewBool(false)
		}
		if shown := r.truths[token.Text]; shown != nil && m.Resources != nil {
			return shown
		}
		if truth, _ := withSecrets.Condition(name); truth.Is(cfn.Bool) {
			return truth
		}
		return r.truths[token.Text]
	}
}

// zones stands for a region's availability zones, of which none has more than six.
func zones(region string) []string {
	names := make([]string, 6)
	for i := range names {
		names[i] = cfn.Unknown(fmt.Sprintf("zone %d of %s", i, region)).Text
	}
	return names
}

// Evaluator evaluates expressions as one of the side's stacks sees them. It is nil if there is no such stack.
func (s *Side) Evaluator(stackName string) *cfn.Evaluator {
	if m := s.byName[stackName]; m != nil {
		return m.eval
	}
	return nil
}

// Resource gives what the side declares at a place, and whether that exists or may.
func (s *Side) Resource(place Place) (r cfn.Resource, exists bool) {
	m := s.byName[place.Stack]
	if m == nil {
		return r, false
	}
	r, declared := m.Template.Resource(place.LogicalID)
	if _, listed := m.Resources[r.ID]; !declared || listed {
		return r, declared
	}
	// A transform may turn a resource into others, with other ids.
	goesByCondition := m.Resources == nil || m.Template.IsTransformed()
	return r, goesByCondition && !m.eval.IsFalse(r.Condition)
}

// Places lists the resources that exist, or may.
func (s *Side) Places() []Place {
	var places []Place
	for _, m := range s.members {
		for _, r := range m.Template.Resources() {
			if _, exists := s.Resource(Place{m.Name, r.ID}); exists {
				places = append(places, Place{m.Name, r.ID})
			}
		}
	}
	return places
}

// Properties gives a resource's values. They hold tokens, and may hold what must not be shown.
func (s *Side) Properties(place Place) *cfn.Node { return s.evaluate(place).properties }

// Attribute gives the value of one of a resource's other parts, such as DeletionPolicy.
func (s *Side) Attribute(place Place, name string) *cfn.Node {
	return s.evaluate(place).attributes.Get(name)
}

// Broken says what the side's templates ask for in vain.
func (s *Side) Broken() []string { return slices.Sorted(maps.Keys(s.broken)) }

func (s *Side) evaluate(place Place) *evaluated {
	if e := s.evaluated[place]; e != nil {
		return e
	}
	e := &evaluated{}
	// This ends a cycle. One through a link ends at the link's producer, which has an answer.
	if !plan.IsLink(place.LogicalID) {
		s.evaluated[place] = e
	}
	r, exists := s.Resource(place)
	if !exists {
		return e
	}
	m := s.byName[place.Stack]
	properties := s.evaluateEach(m, place, r.Properties())
	if globals := globalsOf(r, m.Template); globals != nil {
		properties = properties.With("Globals", s.evaluateEach(m, place, globals))
	}
	e.properties, e.attributes = properties, s.evaluateEach(m, place, r.Node.Without("Type", "Properties", "Condition", "DependsOn"))
	s.evaluated[place] = e
	return e
}

// surelyHas is false for a resource whose condition is false, or cannot be worked out.
func (m *member) surelyHas(id string) bool {
	r, _ := m.Template.Resource(id)
	if r.Condition == "" {
		return true
	}
	truth, _ := m.eval.Condition(r.Condition)
	return truth.Scalar() == "true"
}

// evaluateEach evaluates a map entry by entry, so that one that has no value hides no other.
func (s *Side) evaluateEach(m *member, place Place, n *cfn.Node) *cfn.Node {
	whole, err := m.eval.Eval(n)
	switch {
	case err == nil && whole.IsScalar():
		// The whole map is an expression that has no known value.
		return cfn.NewMap(cfn.Pair(wholeMap, whole))
	case err == nil:
		return cfn.NewMap(whole.Entries()...)
	}
	var fields []cfn.Field
	for _, f := range n.Entries() {
		value, err := m.eval.Eval(f.Value)
		if err != nil {
			if m.surelyHas(place.LogicalID) {
				s.broken[fmt.Sprintf("%s has no value for %s: %v", place, f.Key, err)] = true
			}
			value = cfn.Unknown(f.Value.Canonical())
		}
		if value != nil {
			fields = append(fields, cfn.Pair(f.Key, value))
		}
	}
	return cfn.NewMap(fields...)
}

// wholeMap stands for all of a resource's properties.
const wholeMap = "Properties"

// output gives an output's value and export, or nil if the side has no such output.
func (s *Side) output(place Place) *cfn.Node {
	value, seen := s.outputs[place]
	if m := s.byName[place.Stack]; !seen && m != nil {
		s.outputs[place] = nil
		if entry := m.Template.Root.Get("Outputs", place.LogicalID); entry != nil && !m.eval.IsFalse(entry.Get("Condition").Scalar()) {
			value = s.evaluateEach(m, place, entry.Without("Condition"))
		}
		s.outputs[place] = value
	}
	return value
}

// Needs lists the resources that an entry of a stack reads or depends on, with conditions resolved.
// A read of another stack's SSM parameter, such as a link, needs that parameter's resource.
func (s *Side) Needs(stackName string, entry *cfn.Node) []Place {
	m := s.byName[stackName]
	if m.eval.IsFalse(entry.Get("Condition").Scalar()) {
		return nil
	}
	var needs []Place
	for _, name := range s.Names(stackName, entry) {
		p, isParameter := m.parameters[name]
		switch {
		case cfn.IsPseudo(name):
		case !isParameter:
			needs = append(needs, Place{stackName, name})
		case p.IsStored():
			if publisher, ours := s.publishers[offer{storedValue, m.Key(name)}]; ours && publisher.Stack != stackName {
				needs = append(needs, publisher)
			}
		}
	}
	return needs
}

// Names lists the parameters and resources that an entry of a stack names, with conditions resolved.
func (s *Side) Names(stackName string, entry *cfn.Node) []string {
	return cfn.Names(s.taken(s.byName[stackName], entry))
}

// taken resolves conditions, but keeps the read of a linked list that has no items.
func (s *Side) taken(m *member, n *cfn.Node) *cfn.Node {
	name, argument := n.Call()
	if name != "Fn::If" || plan.IsEmptinessCondition(argument.Index(0).Scalar()) {
		return n.MapChildren(func(child *cfn.Node) *cfn.Node { return s.taken(m, child) })
	}
	switch truth, _ := m.eval.Condition(argument.Index(0).Scalar()); truth.Scalar() {
	case "true":
		return s.taken(m, argument.Index(1))
	case "false":
		return s.taken(m, argument.Index(2))
	}
	return cfn.NewList(s.taken(m, argument.Index(1)), s.taken(m, argument.Index(2)))
}
