package sandbox

import (
	"errors"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

const knownAfterApply = "{{changeSet:KNOWN_AFTER_APPLY}}"

// scope evaluates one deployment's expressions against the resources that its stack holds.
type scope struct {
	*cfn.Evaluator
	deployment *deployment
	// imported collects the exports that were read.
	imported map[string]bool
}

// environment is all that a template can see before any resource exists.
func (r *Region) environment(st *liveStack, d *deployment) cfn.Environment {
	env := cfn.Environment{
		Account: r.account, Region: r.name, Partition: r.partition,
		StackName: st.name, StackID: st.id, NotificationARNs: d.settings.NotificationARNs,
		Parameters: map[string]string{},
		Zones: func(region string) []string {
			return []string{region + "a", region + "b", region + "c", region + "d", region + "e", region + "f"}
		},
	}
	for key, p := range d.parameters {
		env.Parameters[key] = p.Effective()
	}
	return env
}

// liveScope is for execution, where whatever is read must exist.
func (r *Region) liveScope(st *liveStack, d *deployment) *scope {
	s := &scope{deployment: d, imported: map[string]bool{}}
	env := r.environment(st, d)
	env.StackOutput = r.stackOutput
	env.Resolve = func(id, attribute string) (*cfn.Node, error) { return r.readMember(st, d, id, attribute) }
	env.Import = func(name string) (string, error) {
		e, exists := r.exports[name]
		if !exists || e.stack == st {
			return "", statusReason("No export named %s found", name)
		}
		s.imported[name] = true
		return e.value, nil
	}
	s.Evaluator = cfn.NewEvaluator(d.template, env)
	return s
}

// previewScope is for change sets, where a missing export is no error (F11).
func (r *Region) previewScope(st *liveStack, d *deployment, pending map[string]bool) *scope {
	env := r.environment(st, d)
	env.Resolve = func(id, attribute string) (*cfn.Node, error) {
		// An update can change a nested stack's outputs, but never its id.
		m := st.members[id]
		isNestedStacksID := m != nil && m.typ == stackType && attribute == ""
		if m == nil || pending[id] && !isNestedStacksID {
			return cfn.Unknown(id + "." + attribute), nil
		}
		value, err := r.readMember(st, d, id, attribute)
		if errors.As(err, new(*absentAttribute)) {
			// The update may bring it. If not, it is the execution that fails (F98).
			return cfn.Unknown(id + "." + attribute), nil
		}
		return value, err
	}
	env.Import = func(name string) (string, error) {
		if e, exists := r.exports[name]; exists {
			return e.value, nil
		}
		return cfn.Unknown(name).Text, nil
	}
	env.StackOutput = func(stackName, key string) (string, error) {
		// Only a value that the stack has read before is known in a preview (F11).
		if st.deployed.template == nil || !cfn.Uses(st.deployed.template.Root, "Fn::GetStackOutput") {
			return cfn.Unknown(key).Text, nil
		}
		if value, err := r.stackOutput(stackName, key); err == nil {
			return value, nil
		}
		return cfn.Unknown(key).Text, nil
	}
	return &scope{Evaluator: cfn.NewEvaluator(d.template, env), deployment: d}
}

// readMember gives Ref, or an attribute, of a member.
func (r *Region) readMember(st *liveStack, d *deployment, id, attribute string) (*cfn.Node, error) {
	m := st.members[id]
	if m == nil {
		return nil, statusReason("Unresolved resource dependencies [%s]", id)
	}
	if attribute == "" {
		return cfn.NewString(m.resource.ref), nil
	}
	if m.typ == "AWS::EC2::VPC" && attribute == "Ipv6CidrBlocks" {
		return r.ipv6Blocks(m.resource), nil
	}
	value, err := m.resource.attribute(attribute)
	if err != nil {
		return nil, err
	}
	if catalog.IsCustom(m.typ) && value.IsScalar() && usedAsList(d.template, cfn.Reference{Name: id, Attribute: attribute}) {
		return cfn.NewStrings(value.Text+"a", value.Text+"b", value.Text+"c", value.Text+"d"), nil
	}
	return value, nil
}

// usedAsList is all that the sandbox can know of the shape of what a provider returns.
func usedAsList(t *cfn.Template, attribute cfn.Reference) bool {
	return t.Root.Contains(func(n *cfn.Node) bool {
		name, argument := n.Call()
		read, _ := argument.Index(1).Reference()
		return (name == "Fn::Select" || name == "Fn::Join") && read == attribute
	})
}

func (r *Region) stackOutput(stackName, key string) (string, error) {
	if st := r.findStack(stackName); st != nil {
		if value, err := st.outputValue(key); err == nil {
			return value.Text, nil
		}
	}
	return "", statusReason("Output %s was not found in stack %s", key, stackName)
}

// gives reports whether an expression is known to have the value.
func (s *scope) gives(expression *cfn.Node, want string) bool {
	value, err := s.Eval(expression)
	return err == nil && value.Scalar() == want
}

// exists evaluates the condition of a resource or an output. One that a nested preview cannot decide counts as true.
func (s *scope) exists(entry *cfn.Node) (bool, error) {
	value, err := s.Condition(entry.Get("Condition").Scalar())
	if s.undecided(entry) && !s.deployment.nestedPreview {
		err = errors.New("a condition can depend only on parameters and mappings")
	}
	return err == nil && value.Scalar() != "false", err
}

func (s *scope) undecided(entry *cfn.Node) bool {
	value, err := s.Condition(entry.Get("Condition").Scalar())
	return err == nil && !cfn.IsKnown(value)
}

// properties are never nil, so that a resource without any compares equal to one with none left.
func (s *scope) properties(def *definition) (*cfn.Node, error) {
	value, err := s.Eval(def.written())
	if !value.Is(cfn.Map) {
		value = cfn.NewMap()
	}
	return value, err
}

func (s *scope) outputs() ([]output, error) {
	var outputs []output
	for _, field := range s.deployment.template.Section("Outputs").Entries() {
		if exists, err := s.exists(field.Value); err != nil {
			return nil, err
		} else if !exists {
			continue
		}
		entry, err := s.Eval(field.Value)
		if err != nil {
			return nil, err
		}
		if !entry.Get("Value").IsScalar() {
			return nil, statusReason("The Value field of every Outputs member must evaluate to a String: %s", field.Key)
		}
		outputs = append(outputs, output{
			key: field.Key, value: entry.Get("Value").Text, description: entry.Get("Description").Scalar(),
			export: entry.Get("Export", "Name").Scalar(), expression: field.Value.Get("Value"),
		})
	}
	slices.SortFunc(outputs, func(a, b output) int { return strings.Compare(a.key, b.key) })
	return outputs, nil
}

// refusal words an error of evaluation. Reading a resource whose condition is false counts as a dangling reference (F10).
func (s *scope) refusal(err error, section string) error {
	for _, resource := range s.deployment.template.Resources() {
		if s.deployment.definitions[resource.ID] == nil && slices.Contains(strings.Fields(err.Error()), resource.ID) {
			return unresolved([]string{resource.ID}, section)
		}
	}
	return invalid("Template error: %v", err)
}

// showUnknowns writes what cannot be known before execution as a change set does.
func showUnknowns(value *cfn.Node) *cfn.Node {
	if cfn.IsKnown(value) {
		return value
	}
	if value.IsScalar() {
		return cfn.NewString(knownAfterApply)
	}
	return value.MapChildren(showUnknowns)
}

// ipv6Blocks lists the ranges that other resources have given a VPC.
func (r *Region) ipv6Blocks(vpc *resource) *cfn.Node {
	var blocks []string
	for _, res := range r.resources {
		if res.typ() == "AWS::EC2::VPCCidrBlock" && !res.deleted &&
			res.live.Get("VpcId").Scalar() == vpc.ref && res.live.Get("CidrBlock") == nil {
			block, _ := res.attribute("Ipv6CidrBlock")
			blocks = append(blocks, block.Scalar())
		}
	}
	return cfn.NewStrings(blocks...)
}
