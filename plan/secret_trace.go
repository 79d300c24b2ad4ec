package plan

import (
	"slices"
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

// resolvedSecret is the name that a trace gives to a secret which AWS supplies, and which so has no parameter.
const resolvedSecret = "{{resolve}}"

// TraceSecrets follows NoEcho parameters, and dynamic references to secrets, to the names and attributes that repeat them.
func TraceSecrets(t *cfn.Template) *SecretTrace {
	return newSecretTrace(t, func(p cfn.Parameter) bool { return p.NoEcho }, nil)
}

// TraceMayBeSecret also follows attributes that may be secret, and what providers hand back.
// view gives an expression as it is to be searched, for example without the branches that are not taken.
func TraceMayBeSecret(t *cfn.Template, isHidden func(cfn.Parameter) bool, view func(*cfn.Node) *cfn.Node) *SecretTrace {
	return newSecretTrace(t, isHidden, view)
}

func newSecretTrace(t *cfn.Template, isHidden func(cfn.Parameter) bool, view func(*cfn.Node) *cfn.Node) *SecretTrace {
	trace := &SecretTrace{template: t, view: view, reached: map[origin]string{}}
	hidden := slices.DeleteFunc(slices.Clone(t.Parameters()), func(p cfn.Parameter) bool { return !isHidden(p) })
	if len(hidden) == 0 && view == nil && !cfn.ResolvesSecret(t.Section("Resources")) {
		return trace
	}
	flowsInto := map[origin][]origin{}
	var resolving []origin
	for _, r := range t.Resources() {
		for _, f := range r.Properties().Entries() {
			property, value := origin{r.ID, f.Key}, f.Value
			if view != nil {
				value = view(value)
			}
			reads := cfn.References(value)
			if cfn.ResolvesSecret(value) || slices.ContainsFunc(reads, trace.isSecretAttribute) {
				resolving = append(resolving, property)
			}
			for _, read := range reads {
				for _, from := range trace.originsOf(read) {
					flowsInto[from] = append(flowsInto[from], property)
				}
			}
		}
	}
	// Parameters go first, so that a value which holds both kinds of secret is known by its parameter.
	for _, p := range hidden {
		trace.spread(origin{name: p.Name}, p.Name, flowsInto)
	}
	for _, property := range resolving {
		trace.spread(property, resolvedSecret, flowsInto)
	}
	return trace
}

// spread marks an origin, and all that its value reaches.
func (trace *SecretTrace) spread(from origin, secret string, flowsInto map[origin][]origin) {
	if trace.reached[from] != "" {
		return
	}
	trace.reached[from] = secret
	for _, into := range flowsInto[from] {
		trace.spread(into, secret, flowsInto)
	}
	if from.property == "" || from.property == anyProperty {
		return
	}
	trace.spread(origin{from.name, anyProperty}, secret, flowsInto)
	if r, _ := trace.template.Resource(from.name); catalog.Lookup(catalog.DeployedType(r.Type)).IsNamedBy(from.property) {
		trace.spread(origin{name: from.name}, secret, flowsInto)
	}
}

// InProperty names a secret that is part of a resource's property, be it by way of other resources, or gives "".
func (trace *SecretTrace) InProperty(id, property string) string {
	return trace.reached[origin{id, property}]
}

// InRead names a secret that is part of a parameter, a Ref or an attribute, or gives "".
func (trace *SecretTrace) InRead(read cfn.Reference) string {
	if trace.isSecretAttribute(read) {
		return resolvedSecret
	}
	for _, from := range trace.originsOf(read) {
		if secret := trace.reached[from]; secret != "" {
			return secret
		}
	}
	return ""
}

// isSecretAttribute is false for an SSM parameter: its value is free text, but the template shows what went into it.
func (trace *SecretTrace) isSecretAttribute(read cfn.Reference) bool {
	r, isResource := trace.template.Resource(read.Name)
	return trace.view != nil && isResource && r.Type != LinkType && catalog.SecretAttribute(catalog.DeployedType(r.Type), read.Attribute)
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
