package cfn

import (
	"slices"
	"strings"
)

// Reference is a read of a parameter, a pseudo parameter or a resource. Attribute is empty for Ref.
type Reference struct {
	Name      string
	Attribute string
}

func (r Reference) String() string {
	if r.Attribute == "" {
		return r.Name
	}
	return r.Name + "." + r.Attribute
}

// Computed stands for an attribute whose name is itself an expression.
const Computed = "*"

// Node writes the reference as a Ref or an Fn::GetAtt.
func (r Reference) Node() *Node {
	if r.Attribute == "" {
		return NewCall("Ref", NewString(r.Name))
	}
	return NewCall("Fn::GetAtt", NewStrings(r.Name, r.Attribute))
}

// Reference gives what n reads, if it is a Ref or an Fn::GetAtt of a name that is written out.
func (n *Node) Reference() (Reference, bool) {
	switch name, argument := n.Call(); {
	case name == "Ref" && argument.IsScalar():
		return Reference{Name: argument.Text}, true
	case name == "Fn::GetAtt" && argument.IsScalar():
		id, attribute, ok := strings.Cut(argument.Text, ".")
		return Reference{Name: id, Attribute: attribute}, ok
	case name == "Fn::GetAtt" && argument.Index(0).IsScalar() && len(argument.Items) > 1:
		path := argument.Strings()
		if len(path) < len(argument.Items) {
			return Reference{Name: path[0], Attribute: Computed}, true
		}
		return Reference{Name: path[0], Attribute: strings.Join(path[1:], ".")}, true
	}
	return Reference{}, false
}

// References lists what n reads, in the order written and with repeats. DependsOn is no read.
func References(n *Node) []Reference {
	var all []Reference
	eachReference(n, func(r Reference, _ int) { all = append(all, r) })
	return all
}

func eachReference(n *Node, visit func(r Reference, line int)) {
	n.Walk(func(n *Node) bool {
		if r, ok := n.Reference(); ok {
			visit(r, n.Line)
		} else if name, argument := n.Call(); name == "Fn::Sub" {
			text, variables := subArguments(argument)
			for _, part := range ParseSub(text.Scalar()) {
				if r, ok := part.reference(variables); ok {
					visit(r, n.Line)
				}
			}
		}
		return true
	})
}

// Rewrite gives n with each reference replaced by the expression that replace gives for it, or kept
// where that is nil. Whatever holds no replaced reference is shared with n.
func Rewrite(n *Node, replace func(Reference) *Node) *Node {
	if r, ok := n.Reference(); ok {
		if replacement := replace(r); replacement != nil {
			return replacement
		}
	}
	n = n.MapChildren(func(child *Node) *Node { return Rewrite(child, replace) })
	if name, argument := n.Call(); name == "Fn::Sub" {
		return n.With(name, rewriteSub(argument, replace))
	}
	return n
}

func rewriteSub(argument *Node, replace func(Reference) *Node) *Node {
	text, shadowing := subArguments(argument)
	parts, variables, changed := ParseSub(text.Scalar()), shadowing, false
	for i, part := range parts {
		old, ok := part.reference(shadowing)
		if !ok {
			continue
		}
		replacement := replace(old)
		if replacement == nil {
			continue
		}
		changed = true
		if r, ok := replacement.Reference(); ok && shadowing.Get(r.String()) == nil {
			parts[i].Text = r.String()
			continue
		}
		name := "Splitter" + Alphanumeric(old.String())
		hasOtherValue := func() bool { return variables.Get(name) != nil && !variables.Get(name).Equal(replacement) }
		for hasOtherValue() || strings.Contains(text.Scalar(), name) {
			name += "X"
		}
		parts[i].Text, variables = name, variables.With(name, replacement)
	}
	switch {
	case !changed:
		return argument
	case variables == nil:
		return NewString(JoinSub(parts))
	}
	return NewList(NewString(JoinSub(parts)), variables)
}

// Alphanumeric keeps the characters of text that a logical id may hold.
func Alphanumeric(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, text)
}

// Needs are the entries of a template's other sections that some of its nodes depend on.
type Needs struct {
	Parameters, Conditions, Mappings map[string]bool
}

// Needs follows nodes, which are resources, outputs or rules, to everything they use in t.
func (t *Template) Needs(nodes ...*Node) Needs {
	needs := Needs{Parameters: map[string]bool{}, Conditions: map[string]bool{}, Mappings: map[string]bool{}}
	declared := t.parameters()
	var follow func(n *Node, inCondition bool)
	condition := func(name string) {
		if definition := t.conditions()[name]; definition != nil && !needs.Conditions[name] {
			needs.Conditions[name] = true
			follow(definition, true)
		}
	}
	follow = func(n *Node, inCondition bool) {
		eachReference(n, func(r Reference, _ int) {
			if declared[r.Name] != nil {
				needs.Parameters[r.Name] = true
			}
		})
		n.Walk(func(n *Node) bool {
			switch name, argument := n.Call(); {
			case name == "Fn::If":
				condition(argument.Index(0).Scalar())
			case name == "Fn::ValueOf" && declared[argument.Index(0).Scalar()] != nil:
				needs.Parameters[argument.Index(0).Text] = true
			case name == "Fn::FindInMap":
				for _, mapping := range t.Section("Mappings").Entries() {
					// A computed name could be that of any mapping.
					if !argument.Index(0).IsScalar() || argument.Index(0).Text == mapping.Key {
						needs.Mappings[mapping.Key] = true
					}
				}
			case inCondition:
				condition(n.Get("Condition").Scalar())
			}
			return true
		})
	}
	for _, n := range nodes {
		condition(n.Get("Condition").Scalar())
		follow(n, false)
	}
	return needs
}

// UsedParameters names the parameters that some resource or output uses, directly or through a condition.
func (t *Template) UsedParameters() map[string]bool {
	users := []*Node{t.Section("Globals")}
	for _, f := range slices.Concat(t.Section("Resources").Entries(), t.Section("Outputs").Entries()) {
		users = append(users, f.Value)
	}
	return t.Needs(users...).Parameters
}

// BySection gives the names that are needed of each section of a template.
func (n Needs) BySection() map[string]map[string]bool {
	return map[string]map[string]bool{"Parameters": n.Parameters, "Mappings": n.Mappings, "Conditions": n.Conditions}
}
