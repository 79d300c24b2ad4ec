package plan

import (
	"cmp"
	"fmt"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// bind finds the resources that must not leave the source.
func (m *Monolith) bind() {
	m.bound, m.confined, m.circular = map[string]string{}, map[string]string{}, map[string]string{}
	for _, r := range m.Template.Resources() {
		if m.Template.HasTransform(cfn.LanguageExtensions) {
			m.confine(r.ID, cmp.Or(m.ownBond(r), computedPolicy(r)))
		} else {
			m.confine(r.ID, m.ownBond(r))
			m.bindTo(r.ID, computedPolicy(r))
		}
		for _, id := range signalled(r) {
			m.confine(id, r.ID+" signals it, or reads its metadata, by the stack's name")
		}
		if catalog.IsCustom(r.Type) {
			for _, provider := range cfn.References(r.Properties().Get("ServiceToken")) {
				m.bindTo(provider.Name, "it serves the custom resource "+r.ID)
			}
		}
	}
	m.bindToTransforms()
	for _, read := range m.reads[sourceReader] {
		if why := m.unlinkable[read.Reference]; why != "" {
			m.confine(read.Name, fmt.Sprintf("an output reads %s, %s", read.Reference, why))
		}
	}
}

// signalled lists the words after --resource in a resource that runs CloudFormation's helper scripts.
func signalled(r cfn.Resource) []string {
	if !runsHelperScript(r.Node) {
		return nil
	}
	var words, ids []string
	r.Node.Walk(func(n *cfn.Node) bool {
		words = append(words, strings.FieldsFunc(n.Text, func(c rune) bool { return c != '-' && cfn.Alphanumeric(string(c)) == "" })...)
		return true
	})
	for i, word := range words[:len(words)-1] {
		if word == "--resource" {
			ids = append(ids, words[i+1])
		}
	}
	return ids
}

func runsHelperScript(n *cfn.Node) bool {
	return cfn.Mentions(n, "cfn-init", "cfn-signal", "cfn-hup", "cfn-get-metadata")
}

func (m *Monolith) bindTo(id, why string) {
	if why != "" && m.bound[id] == "" && m.Template.Has(id) {
		m.bound[id] = why
	}
}

// confine binds a resource that works only in the source.
func (m *Monolith) confine(id, why string) {
	m.bindTo(id, why)
	if why != "" && m.confined[id] == "" && m.Template.Has(id) {
		m.confined[id] = why
	}
}

func computedPolicy(r cfn.Resource) string {
	for _, policy := range Policies() {
		if value := r.Node.Get(policy); value != nil && !value.IsScalar() && !catalog.HoldsData(r.Type) {
			return "its " + policy + " is an expression, which may need a transform, and a target has none"
		}
	}
	return ""
}

func (m *Monolith) ownBond(r cfn.Resource) string {
	switch {
	case r.Type == catalog.CDKMetadata:
		return "CDK's metadata describes the source"
	case IsServerless(r.Type):
		return "the SAM transform makes it"
	case r.ID == ServerlessBucket:
		return "the Serverless Framework looks for it in this stack, by its logical id"
	case IsModule(r.Type):
		return "a module makes it"
	case cfn.Uses(r.Node, "Fn::Transform"):
		return "a macro writes part of it (Fn::Transform)"
	case HasHostedRotation(r):
		return "the Secrets Manager transform edits it"
	case r.Node.Get("CreationPolicy") != nil, r.Node.Get("Metadata", "AWS::CloudFormation::Init") != nil,
		r.Node.Get("UpdatePolicy") != nil && cfn.Uses(r.Node.Get("UpdatePolicy"), "WaitOnResourceSignals"),
		runsHelperScript(r.Properties()):
		return "it signals or reads its stack by name (cfn-init, cfn-signal or cfn-hup)"
	}
	if !m.transformed {
		return ""
	}
	uses := []*cfn.Node{r.Node}
	needs := m.Template.Needs(r.Node)
	if m.usesIncluded(r, needs) {
		return "a macro writes a mapping or a condition that it uses"
	}
	for _, condition := range m.Template.Section("Conditions").Entries() {
		if needs.Conditions[condition.Key] {
			uses = append(uses, condition.Value)
		}
	}
	if construct := cfn.NeedsLanguageExtensions(cfn.NewList(uses...)); construct != "" && m.Template.HasTransform(cfn.LanguageExtensions) {
		return "it uses " + construct + ", which needs a transform, and a target has none"
	}
	return ""
}

// usesIncluded reports whether a resource needs a mapping or a condition that the template as
// written lacks, or leaves to Fn::Transform.
func (m *Monolith) usesIncluded(r cfn.Resource, needs cfn.Needs) bool {
	included := func(section, name string) bool {
		definition := m.Template.Root.Get(section, name)
		return name != "" && (definition == nil || cfn.Uses(definition, "Fn::Transform"))
	}
	found := included("Conditions", r.Condition)
	uses := cfn.NewList(r.Node)
	for name := range needs.Conditions {
		uses.Items = append(uses.Items, m.Template.Root.Get("Conditions", name))
	}
	return found || uses.Contains(func(n *cfn.Node) bool {
		condition, mapping := n.Get("Fn::If").Index(0).Scalar(), n.Get("Fn::FindInMap").Index(0).Scalar()
		return included("Conditions", condition) || included("Mappings", mapping)
	})
}

// Immovable says why a resource can never leave the source by import, or gives "".
// A resource that can may still have to stay for the sake of another.
func (m *Monolith) Immovable(r cfn.Resource) string {
	if why := m.bound[r.ID]; why != "" {
		return why
	}
	switch {
	case catalog.IsCustom(r.Type):
		return "a custom resource cannot be imported"
	case stack.IsNested(r.Type):
		return "a nested stack cannot be imported safely"
	case !m.importable(r.Type):
		return r.Type + " cannot be imported"
	case r.Type == "AWS::SecretsManager::RotationSchedule" && r.Properties().Get("RotateImmediatelyOnUpdate").Scalar() != "false":
		return "importing a rotation schedule would rotate its secret"
	}
	if why := m.lacksSecret(r); why != "" {
		return why
	}
	if name := m.secrets.InRead(cfn.Reference{Name: r.ID}); name == resolvedSecret {
		return "its name holds a secret"
	} else if name != "" {
		return "its name holds the NoEcho parameter " + name
	}
	if _, err := m.Identify(r); err != nil {
		return "its import identifier cannot be worked out: " + err.Error()
	}
	if _, isRead := m.unlinkable[cfn.Reference{Name: r.ID}]; isRead && catalog.RefChangesOnImport(r.Type) {
		return "its Ref is in use, and an import may change that value"
	}
	return ""
}

func (m *Monolith) lacksSecret(r cfn.Resource) string {
	for _, name := range m.Secrets(r.Node) {
		if !m.Supplied[name] {
			return fmt.Sprintf("it needs the NoEcho parameter %s; to move it, give the value with --parameter or --parameters-file", name)
		}
	}
	return ""
}

func (m *Monolith) importable(typeName string) bool {
	if answer, asked := m.Types[typeName]; asked {
		return answer.Importable
	}
	return catalog.Lookup(typeName).Importable
}

// Policies names the two attributes that decide what becomes of a resource that a stack lets go.
func Policies() []string { return []string{"DeletionPolicy", "UpdateReplacePolicy"} }
