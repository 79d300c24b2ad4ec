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
		for _, id := range signalled(r) {
			m.bindTo(id, r.ID+" signals it, or reads its metadata, by the stack's name")
		}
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

func (m *Monolith) ownBond(r cfn.Resource) string {
	switch {
	case r.Type == "AWS::CDK::Metadata":
		return "CDK's metadata describes the source"
	case IsServerless(r.Type):
		return "the SAM transform makes it"
	case r.ID == "ServerlessDeploymentBucket":
		return "the Serverless Framework looks for it in this stack, by its logical id"
	case strings.HasSuffix(r.Type, "::MODULE"):
		return "a module makes it"
	case cfn.Uses(r.Node, "Fn::Transform"):
		return "a macro writes part of it (Fn::Transform)"
	case r.Properties().Get("HostedRotationLambda") != nil:
		return "the Secrets Manager transform edits it"
	case r.Node.Get("CreationPolicy") != nil, r.Node.Get("Metadata", "AWS::CloudFormation::Init") != nil,
		r.Node.Get("UpdatePolicy") != nil && cfn.Uses(r.Node.Get("UpdatePolicy"), "WaitOnResourceSignals"),
		runsHelperScript(r.Properties()):
		return "it signals or reads its stack by name (cfn-init, cfn-signal or cfn-hup)"
	}
	for _, policy := range Policies() {
		if value := r.Node.Get(policy); value != nil && !value.IsScalar() && !catalog.Lookup(r.Type).Stateful {
			return "its " + policy + " is an expression, which may need a transform, and an import can have none"
		}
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
		return "it uses " + construct + ", which needs a transform, and an import can have none"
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
	uses.Walk(func(n *cfn.Node) bool {
		found = found || included("Conditions", n.Get("Fn::If").Index(0).Scalar()) || included("Mappings", n.Get("Fn::FindInMap").Index(0).Scalar())
		return !found
	})
	return found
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
	if catalog.RefChangesOnImport(r.Type) && m.isRead[cfn.Reference{Name: r.ID}] {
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

// secretInName names a NoEcho parameter that is part of the resource's identity, and so of its Ref and ARN.
func (m *Monolith) secretInName(r cfn.Resource) string { return m.secretIn(nameOf(r)) }

// nameOf lists the properties that a resource's Ref and ARN are made from.
func nameOf(r cfn.Resource) *cfn.Node {
	t := catalog.Lookup(r.Type)
	var names []*cfn.Node
	for _, f := range r.Properties().Entries() {
		if f.Key == t.NameProperty || f.Key == "Name" || slices.Contains(t.Keys, f.Key) {
			names = append(names, f.Value)
		}
	}
	return cfn.NewList(names...)
}

// secretIn names a NoEcho parameter whose value is part of n's value, be it by way of other resources.
func (m *Monolith) secretIn(n *cfn.Node) string {
	var seen []cfn.Reference
	for pending := cfn.References(n); len(pending) > 0; pending = pending[1:] {
		read := pending[0]
		if p, ok := m.Template.Parameter(read.Name); ok && p.NoEcho {
			return p.Name
		}
		if producer, ok := m.Template.Resource(read.Name); ok && !slices.Contains(seen, read) {
			property, _, _ := strings.Cut(read.Attribute, ".")
			seen = append(seen, read)
			pending = append(pending, cfn.References(cfn.NewList(nameOf(producer), producer.Properties().Get(property)))...)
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
	// A provider or a nested template may hand back anything that it was given.
	opaque := reference.Attribute != "" && (catalog.IsCustom(producer.Type) || strings.HasPrefix(reference.Attribute, "Outputs."))
	switch {
	case m.secretInName(producer) != "" || m.secretIn(echoed) != "" || cfn.CountDynamicReferences(echoed) > 0:
		return "which holds a NoEcho or secret value and so cannot go in a link"
	case opaque && m.secretIn(producer.Properties()) != "":
		return "which may hand back the NoEcho parameter " + m.secretIn(producer.Properties()) + " and so cannot go in a link"
	case catalog.IsCustom(producer.Type) && strings.HasSuffix(reference.Attribute, "s"):
		return "which may be text or a list, as its provider chooses, and a link must know"
	case cfn.WouldMangle(cfn.NewList(nameOf(producer), echoed)):
		return "whose non-ASCII characters CloudFormation would garble on the way to a link"
	}
	return ""
}

// Policies names the two attributes that decide what becomes of a resource that a stack lets go.
func Policies() []string { return []string{"DeletionPolicy", "UpdateReplacePolicy"} }
