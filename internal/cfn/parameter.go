package cfn

import (
	"slices"
	"strings"
)

const storedPrefix = "AWS::SSM::Parameter::Value<"

// StoredString is the type of a parameter whose value is read from Parameter Store.
const StoredString = storedPrefix + "String>"

// Parameter is one entry of a template's Parameters.
type Parameter struct {
	Name       string
	Type       string
	Default    string
	HasDefault bool
	NoEcho     bool
	Node       *Node
}

// Parameters lists the parameters in the order written.
func (t *Template) Parameters() []Parameter {
	var all []Parameter
	for _, f := range t.Section("Parameters").Entries() {
		all = append(all, newParameter(f.Key, f.Value))
	}
	return all
}

// Parameter finds a parameter by name.
func (t *Template) Parameter(name string) (Parameter, bool) {
	n := t.Root.Get("Parameters", name)
	return newParameter(name, n), n != nil
}

func newParameter(name string, n *Node) Parameter {
	fallback := n.Get("Default")
	return Parameter{
		Name: name, Node: n, Type: n.Get("Type").Scalar(),
		Default: strings.Join(fallback.Strings(), ","), HasDefault: fallback != nil,
		NoEcho: IsNoEcho(n),
	}
}

// IsStored reports whether the parameter is given a key, and reads its value from Parameter Store.
func (p Parameter) IsStored() bool { return strings.HasPrefix(p.Type, storedPrefix) }

// Allows reports whether a value, or each item of a list, is among the parameter's AllowedValues.
func (p Parameter) Allows(value string) bool {
	allowed, items := p.Node.Get("AllowedValues").Strings(), []string{value}
	if p.IsList() {
		items = strings.Split(strings.ReplaceAll(value, ", ", ","), ",")
	}
	return len(allowed) == 0 || !IsKnown(NewString(value)) || !slices.ContainsFunc(items, func(item string) bool {
		return !slices.ContainsFunc(allowed, func(candidate string) bool { return SameMangled(candidate, item) })
	})
}

// IsList reports whether Ref gives a list.
func (p Parameter) IsList() bool {
	inner := strings.TrimPrefix(p.Type, storedPrefix)
	return strings.HasPrefix(inner, "List<") || strings.HasPrefix(inner, "CommaDelimitedList")
}

// Plain gives the template with the named SSM-typed parameters taking their values directly, so
// that CloudFormation does not read them from Parameter Store.
func (t *Template) Plain(names ...string) *Template {
	section := t.Section("Parameters")
	for _, name := range names {
		p, ok := t.Parameter(name)
		if !ok || !p.IsStored() {
			continue
		}
		plainType := "String"
		if p.IsList() {
			plainType = "CommaDelimitedList"
		}
		// The default and the constraints describe the key, not the value.
		declaration := p.Node.Without("Default", "AllowedValues", "AllowedPattern", "MinLength", "MaxLength")
		section = section.With(name, declaration.With("Type", NewString(plainType)))
	}
	return t.WithRoot(WithSection(t.Root, "Parameters", section))
}

// IsNoEcho reports whether a parameter's declaration hides its value.
func IsNoEcho(declaration *Node) bool {
	return strings.EqualFold(declaration.Get("NoEcho").Scalar(), "true")
}
