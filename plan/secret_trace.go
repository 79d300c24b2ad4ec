package plan

import (
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// SecretTrace knows which of a template's values are made from a secret. It is safe for concurrent use if its view is.
type SecretTrace struct {
	template *cfn.Template
	// view is set in a trace of what may be secret.
	view func(*cfn.Node) *cfn.Node
	// reached names the secret that each origin holds.
	reached map[origin]string
}

// origin is something that a value can come from: a parameter, a resource's name, or one of its properties.
type origin struct{ name, property string }

// anyProperty is the origin of what a provider or a nested template hands back, which may be anything that it was given.
const anyProperty = "*"

// TraceNoEcho follows the NoEcho parameters to the names and attributes that are sure to repeat them.
func TraceNoEcho(t *cfn.Template) *SecretTrace {
	return newSecretTrace(t, func(p cfn.Parameter) bool { return p.NoEcho }, nil)
}

// TraceMayBeSecret also follows dynamic references to secrets, attributes that may be secret, and what providers hand back.
// view gives an expression as it is to be searched, for example without the branches that are not taken.
func TraceMayBeSecret(t *cfn.Template, isHidden func(cfn.Parameter) bool, view func(*cfn.Node) *cfn.Node) *SecretTrace {
	return newSecretTrace(t, isHidden, view)
}

func newSecretTrace(t *cfn.Template, isHidden func(cfn.Parameter) bool, view func(*cfn.Node) *cfn.Node) *SecretTrace {
	trace := &SecretTrace{template: t, view: view, reached: map[origin]string{}}
	var pending []origin
	reach := func(o origin, secret string) {
		if secret != "" && trace.reached[o] == "" {
			trace.reached[o], pending = secret, append(pending, o)
		}
	}
	for _, p := range t.Parameters() {
		if isHidden(p) {
			reach(origin{name: p.Name}, p.Name)
		}
	}
	if len(pending) == 0 && view == nil {
		return trace
	}
	flowsInto := map[origin][]origin{}
	for _, r := range t.Resources() {
		facts := catalog.Lookup(catalog.DeployedType(r.Type))
		for _, f := range r.Properties().Entries() {
			property, value := origin{r.ID, f.Key}, trace.viewed(f.Value)
			flowsInto[property] = append(flowsInto[property], origin{r.ID, anyProperty})
			if facts.IsNamedBy(f.Key) {
				flowsInto[property] = append(flowsInto[property], origin{name: r.ID})
			}
			reach(property, trace.find(value))
			for _, read := range cfn.References(value) {
				for _, from := range trace.originsOf(read) {
					flowsInto[from] = append(flowsInto[from], property)
				}
			}
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, into := range flowsInto[pending[0]] {
			reach(into, trace.reached[pending[0]])
		}
	}
	return trace
}

// InProperty names a secret that is part of a resource's property, be it by way of other resources, or gives "".
func (trace *SecretTrace) InProperty(id, property string) string {
	return trace.reached[origin{id, property}]
}

// InRead names a secret that is part of a parameter, a Ref or an attribute, or gives "".
func (trace *SecretTrace) InRead(read cfn.Reference) string {
	// An SSM parameter's value is free text, but the template shows what went into it.
	if r, isResource := trace.template.Resource(read.Name); isResource && trace.view != nil && r.Type != LinkType &&
		catalog.SecretAttribute(catalog.DeployedType(r.Type), read.Attribute) {
		return read.String()
	}
	for _, from := range trace.originsOf(read) {
		if secret := trace.reached[from]; secret != "" {
			return secret
		}
	}
	return ""
}

func (trace *SecretTrace) viewed(n *cfn.Node) *cfn.Node {
	if trace.view == nil {
		return n
	}
	return trace.view(n)
}

// find names a secret that n has, or reads from an origin that has been reached.
func (trace *SecretTrace) find(n *cfn.Node) string {
	if trace.view != nil && cfn.ResolvesSecret(n) {
		return "a dynamic reference"
	}
	for _, read := range cfn.References(n) {
		if secret := trace.InRead(read); secret != "" {
			return secret
		}
	}
	return ""
}

// originsOf lists where the value of a read comes from. An attribute may repeat the property of its name.
func (trace *SecretTrace) originsOf(read cfn.Reference) []origin {
	property, _, _ := strings.Cut(read.Attribute, ".")
	origins := []origin{{name: read.Name}, {read.Name, property}}
	if r, _ := trace.template.Resource(read.Name); trace.view != nil && handsBack(r, read.Attribute) {
		origins = append(origins, origin{read.Name, anyProperty})
	}
	return origins
}

// handsBack reports whether a value is one that a provider or a nested template chooses.
func handsBack(r cfn.Resource, attribute string) bool {
	return catalog.IsCustom(r.Type) || strings.HasPrefix(attribute, "Outputs.")
}
