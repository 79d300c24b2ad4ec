package plan

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// bind finds the resources that only work in the source.
func (m *Monolith) bind() {
	for _, r := range m.Template.Resources() {
		m.bindTo(r.ID, m.ownBond(r))
		if catalog.IsCustom(r.Type) {
			for _, provider := range cfn.References(r.Properties().Get("ServiceToken")) {
				m.bindTo(provider.Name, "it serves the custom resource "+r.ID)
			}
		}
	}
	m.bindToTransforms()
	for _, read := range m.reads[sourceReader] {
		if why := m.unlinkable(read.Reference); why != "" {
			m.bindTo(read.Name, fmt.Sprintf("an output reads %s, %s", read.Reference, why))
		}
	}
}

func (m *Monolith) bindTo(id, why string) {
	if why != "" && m.bound[id] == "" && m.Template.Has(id) {
		m.bound[id] = why
	}
}

func (m *Monolith) ownBond(r cfn.Resource) string {
	switch {
	case r.Type == "AWS::CDK::Metadata":
		return "CDK's metadata describes the source"
	case IsServerless(r.Type):
		return "the SAM transform makes it"
	case strings.HasSuffix(r.Type, "::MODULE"):
		return "a module makes it"
	case cfn.Uses(r.Node, "Fn::Transform"):
		return "a macro writes part of it (Fn::Transform)"
	case r.Properties().Get("HostedRotationLambda") != nil:
		return "the Secrets Manager transform edits it"
	case r.Node.Get("CreationPolicy") != nil, r.Node.Get("Metadata", "AWS::CloudFormation::Init") != nil,
		r.Node.Get("UpdatePolicy") != nil && cfn.Uses(r.Node.Get("UpdatePolicy"), "WaitOnResourceSignals"),
		cfn.Mentions(r.Properties(), "cfn-init", "cfn-signal", "cfn-hup", "cfn-get-metadata"):
		return "it signals or reads its stack by name (cfn-init, cfn-signal or cfn-hup)"
	}
	for _, policy := range Policies() {
		if value := r.Node.Get(policy); value != nil && !value.IsScalar() && !catalog.Lookup(r.Type).Stateful {
			return "its " + policy + " is an expression, which needs the source's transform"
		}
	}
	if !m.Template.HasTransform(cfn.LanguageExtensions) {
		return ""
	}
	uses := []*cfn.Node{r.Node}
	needs := m.Template.Needs(r.Node)
	for _, condition := range m.Template.Section("Conditions").Entries() {
		if needs.Conditions[condition.Key] {
			uses = append(uses, condition.Value)
		}
	}
	if construct := cfn.NeedsLanguageExtensions(cfn.NewList(uses...)); construct != "" {
		return "it uses " + construct + ", which needs a transform, and an import can have none"
	}
	return ""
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
	case r.Type == "AWS::CloudFormation::Stack":
		return "a nested stack cannot be imported safely"
	case !m.importable(r.Type):
		return r.Type + " cannot be imported"
	case r.Type == "AWS::SecretsManager::RotationSchedule" && r.Properties().Get("RotateImmediatelyOnUpdate").Scalar() != "false":
		return "importing a rotation schedule would rotate its secret"
	}
	if why := m.lacksSecret(r); why != "" {
		return why
	}
	if name := m.secretInName(r); name != "" {
		return "its name holds the NoEcho parameter " + name
	}
	if _, err := m.Identify(r); err != nil {
		return "its import identifier cannot be worked out: " + err.Error()
	}
	if catalog.RefChangesOnImport(r.Type) && m.isRead(cfn.Reference{Name: r.ID}) {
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

func (m *Monolith) isRead(reference cfn.Reference) bool {
	for _, reads := range m.reads {
		if slices.ContainsFunc(reads, func(r read) bool { return r.Reference == reference }) {
			return true
		}
	}
	return false
}

// secretInName names a NoEcho parameter that is part of the resource's identity, and so of its Ref and ARN.
func (m *Monolith) secretInName(r cfn.Resource) string {
	t := catalog.Lookup(r.Type)
	var names []*cfn.Node
	for _, f := range r.Properties().Entries() {
		if f.Key == t.NameProperty || f.Key == "Name" || slices.Contains(t.Keys, f.Key) {
			names = append(names, f.Value)
		}
	}
	return m.secretIn(cfn.NewList(names...))
}

// secretIn names a NoEcho parameter whose value is part of n's value.
func (m *Monolith) secretIn(n *cfn.Node) string {
	for _, r := range cfn.References(n) {
		if p, ok := m.Template.Parameter(r.Name); ok && p.NoEcho {
			return p.Name
		}
	}
	return ""
}

// unlinkable says why a value cannot cross stacks, or gives "".
func (m *Monolith) unlinkable(reference cfn.Reference) string {
	producer, declared := m.Template.Resource(reference.Name)
	switch {
	case reference.Attribute == cfn.Computed:
		return "whose attribute is chosen at deploy time"
	case strings.Contains(reference.Name, "."), IsServerless(producer.Type) && isGeneratedPart(reference.Attribute):
		return "which only the SAM transform understands"
	case !declared:
		return ""
	case catalog.SecretAttribute(producer.Type, reference.Attribute):
		return "which may be secret and so cannot go in a link"
	}
	property, _, _ := strings.Cut(reference.Attribute, ".")
	echoed := producer.Properties().Get(property)
	if strings.HasPrefix(reference.Attribute, "Outputs.") {
		echoed = nil
	}
	if m.secretInName(producer) != "" || m.secretIn(echoed) != "" || cfn.CountDynamicReferences(echoed) > 0 {
		return "which holds a NoEcho or secret value and so cannot go in a link"
	}
	return ""
}

// Policies names the two attributes that decide what becomes of a resource that a stack lets go.
func Policies() []string { return []string{"DeletionPolicy", "UpdateReplacePolicy"} }
