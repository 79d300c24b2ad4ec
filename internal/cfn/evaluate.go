package cfn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Environment is what a template is evaluated in. Whatever it leaves out evaluates to a token.
type Environment struct {
	Account, Region, Partition string
	StackName, StackID         string
	NotificationARNs           []string
	// Parameters are the values that the template sees: for an SSM-typed one, the stored value.
	// One that is missing takes its default, unless it is SSM-typed. A value may be a token's text.
	Parameters map[string]string
	// Stored is asked for each SSM-typed parameter that Parameters lacks, when that is first read.
	Stored func(name string) string
	// Decide is asked about each condition that evaluates to a token. It gives a Bool, or nil if it cannot tell.
	Decide func(name string, token *Node) *Node
	// Resolve gives Ref (attribute "") or Fn::GetAtt of a resource.
	Resolve func(id, attribute string) (*Node, error)
	// Import gives the value of an export.
	Import func(name string) (string, error)
	// StackOutput gives the value of Fn::GetStackOutput.
	StackOutput func(stack, output string) (string, error)
	// Zones gives a region's availability zones.
	Zones func(region string) []string
}

// Evaluator works out the values of one template's expressions. It is not safe for concurrent use.
// Dynamic references stay as text.
type Evaluator struct {
	template   *Template
	env        Environment
	parameters map[string]Parameter
	conditions map[string]*Node
}

// NewEvaluator makes an evaluator for t.
func NewEvaluator(t *Template, env Environment) *Evaluator {
	e := &Evaluator{template: t, env: env, parameters: map[string]Parameter{}, conditions: map[string]*Node{}}
	for _, p := range t.Parameters() {
		e.parameters[p.Name] = p
	}
	return e
}

// Eval gives the value of n, and nil for AWS::NoValue, which drops out of lists and maps.
func (e *Evaluator) Eval(n *Node) (*Node, error) {
	if name, argument := n.Call(); name != "" {
		return e.call(n, name, argument)
	}
	var failure error
	dropped := false
	value := n.MapChildren(func(child *Node) *Node {
		if failure != nil || child.IsScalar() {
			return child
		}
		child, failure = e.Eval(child)
		dropped = dropped || child == nil
		return child
	})
	if failure != nil {
		return nil, failure
	}
	if dropped {
		value = withoutNoValue(value)
	}
	return value, nil
}

func withoutNoValue(n *Node) *Node {
	if n.Kind == Map {
		return n.Filter(func(f Field) bool { return f.Value != nil })
	}
	return NewList(slices.DeleteFunc(slices.Clone(n.Items), func(item *Node) bool { return item == nil })...)
}

// Condition gives the value of a named condition: a Bool or a token. The name "" is true.
func (e *Evaluator) Condition(name string) (*Node, error) {
	if name == "" {
		return NewBool(true), nil
	}
	if value, seen := e.conditions[name]; seen {
		if value == nil {
			return nil, fmt.Errorf("condition %s depends on itself", name)
		}
		return value, nil
	}
	definition := e.template.conditions()[name]
	if definition == nil {
		return nil, fmt.Errorf("condition %s is not defined", name)
	}
	e.conditions[name] = nil
	value, err := e.truth(definition)
	if err != nil {
		delete(e.conditions, name)
		return nil, err
	}
	if value.Kind != Bool && e.env.Decide != nil {
		value = cmp.Or(e.env.Decide(name, value), value)
	}
	e.conditions[name] = value
	return value, nil
}

// IsFalse reports whether the named condition is known to be false.
func (e *Evaluator) IsFalse(condition string) bool {
	value, err := e.Condition(condition)
	return err == nil && value.Text == "false"
}

func (e *Evaluator) truth(n *Node) (*Node, error) {
	if name := n.Get("Condition"); name.IsScalar() {
		return e.Condition(name.Text)
	}
	value, err := e.Eval(n)
	if err != nil {
		return nil, err
	}
	if text := strings.ToLower(value.Scalar()); text == "true" || text == "false" {
		return NewBool(text == "true"), nil
	}
	if IsKnown(value) {
		return nil, Errorf(n.Line, "a condition must be true or false")
	}
	return value, nil
}

// NewBool makes a boolean.
func NewBool(value bool) *Node { return &Node{Kind: Bool, Text: fmt.Sprint(value)} }

func (e *Evaluator) read(r Reference) (*Node, error) {
	if IsPseudo(r.Name) {
		return e.pseudo(r.Name)
	}
	if p, ok := e.parameters[r.Name]; ok && r.Attribute == "" {
		return e.parameter(p), nil
	}
	if resource, ok := e.template.Resource(r.Name); ok && e.IsFalse(resource.Condition) {
		return nil, fmt.Errorf("%s is read, but its condition %s is false", r.Name, resource.Condition)
	}
	if e.env.Resolve == nil {
		return Unknown(r.String()), nil
	}
	return e.env.Resolve(r.Name, r.Attribute)
}

func (e *Evaluator) parameter(p Parameter) *Node {
	value, ok := e.env.Parameters[p.Name]
	if !ok && p.IsStored() && e.env.Stored != nil {
		value, ok = e.env.Stored(p.Name), true
	}
	if !ok && (!p.HasDefault || p.IsStored()) {
		return Unknown(p.Name)
	} else if !ok {
		value = p.Default
	}
	if !p.IsList() || strings.Contains(value, tokenOpen) {
		return NewString(value)
	}
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return NewStrings(items...)
}

func (e *Evaluator) pseudo(name string) (*Node, error) {
	var value string
	switch name {
	case "AWS::NoValue":
		return nil, nil
	case "AWS::NotificationARNs":
		if e.env.StackID != "" {
			return NewStrings(e.env.NotificationARNs...), nil
		}
	case "AWS::AccountId":
		value = e.env.Account
	case "AWS::Region":
		value = e.env.Region
	case "AWS::Partition":
		value = e.env.Partition
	case "AWS::StackName":
		value = e.env.StackName
	case "AWS::StackId":
		value = e.env.StackID
	case "AWS::URLSuffix":
		value = map[string]string{"aws": "amazonaws.com", "aws-us-gov": "amazonaws.com", "aws-cn": "amazonaws.com.cn"}[e.env.Partition]
	default:
		return nil, fmt.Errorf("%s is not a pseudo parameter", name)
	}
	if value == "" {
		return Unknown(name), nil
	}
	return NewString(value), nil
}
