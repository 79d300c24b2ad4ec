package plan

import (
	"sync"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// Reserved starts every logical id, parameter, condition and output that a split adds.
const Reserved = "Splitter"

// Input is a template that describes the whole system, and what is known of its deployment.
type Input struct {
	// Template is the Original form, with its true text.
	Template *cfn.Template
	// Env names the source stack and gives its parameters. A NoEcho value is a token.
	Env cfn.Environment
	// Supplied holds the NoEcho parameters whose values the operator can give.
	Supplied map[string]bool
	// Outline, if set, is what SAM's translator makes of the template with no account. It serves only for counting.
	Outline *cfn.Template

	// The rest is nil when there is no account to ask.
	Processed *cfn.Template
	Deployed  map[string]stack.Resource
	// Exposed is what ExposedBy gives for the deployed stacks.
	Exposed []cfn.Reference
	// Types overrides the catalogue with what AWS says.
	Types map[string]stack.TypeSupport
}

// Monolith is an Input with its loops expanded and its references worked out.
// It is safe for concurrent use.
type Monolith struct {
	Input
	// reads holds what each resource reads, and under sourceReader what the outputs and globals do.
	reads map[string][]read
	// unlinkable holds every reference that anything reads, and says why it cannot cross stacks, or gives "".
	unlinkable map[cfn.Reference]string
	// secrets names the secret that each name or property holds.
	secrets     *SecretTrace
	mayBeSecret func() *SecretTrace
	// absent holds the resources that do not exist in this environment.
	absent map[string]bool
	// bound says why a resource that is in the source must not leave it.
	bound map[string]string
	// confined holds those of them that would not work in another stack even if they were created there.
	confined map[string]string
	// circular holds those of them that can be created only in the source, though they work elsewhere once they exist.
	circular map[string]string
	// transformed is whether any macro runs on the template.
	transformed bool
	// ties is worked out once, since the planner places again at nearly every key.
	ties      func() []tie
	stackPath func() string
	// These are worked out when a layout that names units first needs them.
	graph  func() *graph
	groups func() []string
	flow   func() *flow
}

// sourceReader stands for the parts of the source that are not resources.
const sourceReader = ""

// read is one reference to a resource, with the conditions under which it is evaluated.
type read struct {
	cfn.Reference
	guard []literal
}

type literal struct {
	condition string
	negated   bool
}

// NewMonolith checks and analyses a template.
func NewMonolith(in Input) (*Monolith, error) {
	expanded, err := in.Template.Expand(in.Env)
	if err != nil {
		return nil, err
	}
	if err := expanded.Validate(); err != nil {
		return nil, err
	}
	in.Template = expanded
	m := &Monolith{Input: in, reads: map[string][]read{}, absent: map[string]bool{}}
	m.transformed = expanded.IsTransformed()
	eval := cfn.NewEvaluator(expanded, in.Env)
	for _, r := range expanded.Resources() {
		if IsAdded(r) {
			return nil, cfn.Errorf(r.Line, "%s was added by a split\n  Give the whole template, not one of its parts", r.ID)
		}
		m.reads[r.ID] = m.readsOf(r.Node)
		if _, deployed := in.Deployed[r.ID]; in.Deployed != nil && !IsServerless(r.Type) {
			m.absent[r.ID] = !deployed
		} else {
			m.absent[r.ID] = eval.IsFalse(r.Condition)
		}
	}
	m.reads[sourceReader] = m.readsOf(expanded.Section("Globals"))
	for _, output := range expanded.Section("Outputs").Entries() {
		m.reads[sourceReader] = append(m.reads[sourceReader], m.readsOf(output.Value)...)
	}
	m.mayBeSecret = sync.OnceValue(func() *SecretTrace {
		return TraceMayBeSecret(expanded, func(p cfn.Parameter) bool { return p.NoEcho }, func(n *cfn.Node) *cfn.Node { return n })
	})
	m.secrets, m.unlinkable = TraceSecrets(expanded), map[cfn.Reference]string{}
	for _, reads := range m.reads {
		for _, read := range reads {
			if _, known := m.unlinkable[read.Reference]; !known {
				m.unlinkable[read.Reference] = m.whyUnlinkable(read.Reference)
			}
		}
	}
	m.ties = sync.OnceValue(m.findTies)
	m.stackPath = sync.OnceValue(func() string { return StackPath(expanded.Resources()) })
	m.graph, m.flow = sync.OnceValue(m.newGraph), sync.OnceValue(m.findFlow)
	m.groups = sync.OnceValue(func() []string { return m.graph().findGroups() })
	m.bind()
	return m, nil
}

// Name is the source stack's name.
func (m *Monolith) Name() string { return m.Env.StackName }

// Exists reports whether a resource of the template exists in this environment.
func (m *Monolith) Exists(id string) bool { return m.Template.Has(id) && !m.absent[id] }

// readsOf lists the references to resources in a resource or an output.
func (m *Monolith) readsOf(entry *cfn.Node) []read {
	var reads []read
	var collect func(n *cfn.Node, guard []literal)
	collect = func(n *cfn.Node, guard []literal) {
		name, argument := n.Call()
		if name == "Fn::If" && len(argument.Elements()) == 3 {
			for branch, negated := range []bool{false, true} {
				collect(argument.Items[1+branch], append(guard[:len(guard):len(guard)], literal{argument.Items[0].Scalar(), negated}))
			}
			return
		}
		if name == "Ref" || name == "Fn::GetAtt" || name == "Fn::Sub" {
			for _, r := range cfn.References(n) {
				isResource := m.Template.Has(r.Name) || m.Template.Root.Get("Parameters", r.Name) == nil
				if !cfn.IsPseudo(r.Name) && isResource {
					reads = append(reads, read{r, guard})
				}
			}
			return
		}
		for _, item := range n.Elements() {
			collect(item, guard)
		}
		for _, f := range n.Entries() {
			collect(f.Value, guard)
		}
	}
	var guard []literal
	if condition := entry.Get("Condition").Scalar(); condition != "" {
		guard = []literal{{condition: condition}}
	}
	collect(entry, guard)
	return reads
}

// Secrets names the NoEcho parameters that the nodes need, in the template's order.
func (m *Monolith) Secrets(nodes ...*cfn.Node) []string {
	var names []string
	var needs *cfn.Needs
	for _, f := range m.Template.Section("Parameters").Entries() {
		if !cfn.IsNoEcho(f.Value) {
			continue
		}
		if needs == nil {
			needs = new(m.Template.Needs(nodes...))
		}
		if needs.Parameters[f.Key] {
			names = append(names, f.Key)
		}
	}
	return names
}

// UndeclaredParameters names the given values that a template has no parameter for.
func UndeclaredParameters(t *cfn.Template, given map[string]string) Problems {
	var problems Problems
	for name := range given {
		if _, declared := t.Parameter(name); !declared {
			problems.Add("Check the spelling.", "the template has no parameter called %s", name)
		}
	}
	return problems
}
