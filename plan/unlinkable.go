package plan

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// nameOf lists the properties that a resource's Ref and ARN are made from.
func nameOf(r cfn.Resource) *cfn.Node {
	t := catalog.Lookup(r.Type)
	var names []*cfn.Node
	for _, f := range r.Properties().Entries() {
		if t.IsNamedBy(f.Key) {
			names = append(names, f.Value)
		}
	}
	return cfn.NewList(names...)
}

// ExposedBy lists the values that a deployed stack's links publish though they hold a resolved secret. Version 0.1.0 made
// such links. They may stay: to refuse them would stop every deploy, and hide nothing.
func ExposedBy(deployed *cfn.Template) (exposed []cfn.Reference) {
	secrets := TraceSecrets(deployed)
	for _, r := range deployed.Resources() {
		if IsLink(r.ID) && secrets.InProperty(r.ID, "Value") == resolvedSecret {
			exposed = append(exposed, cfn.References(r.Properties().Get("Value"))...)
		}
	}
	return exposed
}

// isPlainSetting recognises the value of an SSM parameter into which the template puts nothing that may be secret.
func (m *Monolith) isPlainSetting(reference cfn.Reference) bool {
	producer, _ := m.Template.Resource(reference.Name)
	return producer.Type == LinkType && reference.Attribute == "Value" && m.mayBeSecret().InRead(reference) == ""
}

// whyUnlinkable says why a value cannot cross stacks, or gives "".
func (m *Monolith) whyUnlinkable(reference cfn.Reference) string {
	producer, declared := m.Template.Resource(reference.Name)
	switch {
	case reference.Attribute == cfn.Computed:
		return "whose attribute is chosen at deploy time"
	case strings.Contains(reference.Name, "."), IsServerless(producer.Type) && isGeneratedPart(reference.Attribute):
		return "which only the SAM transform understands"
	case !declared:
		return ""
	case catalog.SecretAttribute(producer.Type, reference.Attribute) && !m.isPlainSetting(reference):
		return "which may be secret and so cannot go in a link"
	}
	property, _, _ := strings.Cut(reference.Attribute, ".")
	echoed := producer.Properties().Get(property)
	secret, given := m.secrets.InRead(reference), m.secrets.InProperty(producer.ID, anyProperty)
	isSecret := secret != "" && (secret != resolvedSecret || !slices.Contains(m.Exposed, reference))
	switch {
	case isSecret || cfn.CountDynamicReferences(echoed) > 0:
		return "which holds a NoEcho or secret value and so cannot go in a link"
	case given != "" && given != resolvedSecret && reference.Attribute != "" && handsBack(producer, reference.Attribute):
		return "which may hand back the NoEcho parameter " + given + " and so cannot go in a link"
	case catalog.IsCustom(producer.Type) && strings.HasSuffix(reference.Attribute, "s"):
		return "which may be text or a list, as its provider chooses, and a link must know"
	case cfn.WouldMangle(cfn.NewList(nameOf(producer), echoed)):
		return "whose non-ASCII characters CloudFormation would garble on the way to a link"
	}
	return ""
}
