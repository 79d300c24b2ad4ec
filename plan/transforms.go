package plan

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// IsServerless reports whether the SAM transform turns this type into others.
func IsServerless(typeName string) bool { return strings.HasPrefix(typeName, "AWS::Serverless::") }

// isGeneratedPart recognises references such as ${Function.Alias}, which SAM rewrites.
func isGeneratedPart(attribute string) bool {
	first, _, _ := strings.Cut(attribute, ".")
	return slices.Contains([]string{"Alias", "Version", "Stage", "Deployment", "DomainName", "DomainNameV2",
		"UsagePlan", "UsagePlanKey", "ApiKey", "DestinationTopic", "DestinationQueue"}, first)
}

// maker is the resource that a transform made a generated id from: that with the longest matching name.
func (m *Monolith) maker(id string) (cfn.Resource, bool) {
	for end := len(id); end > 0; end-- {
		if r, ok := m.Template.Resource(id[:end]); ok && (IsServerless(r.Type) || r.Properties().Get("HostedRotationLambda") != nil) {
			return r, true
		}
	}
	return cfn.Resource{}, false
}

func (m *Monolith) bindToTransforms() {
	for _, r := range m.Template.Resources() {
		if IsServerless(r.Type) {
			m.bindToSAM(r)
		}
		if connectors := r.Node.Get("Connectors"); connectors != nil {
			m.bindTo(r.ID, "SAM makes its connectors")
			m.bindConnected(connectors, r.ID)
		}
	}
	if m.Processed != nil && m.Template.IsTransformed() {
		m.bindToProcessed()
	}
}

func (m *Monolith) bindAll(n *cfn.Node, why string) {
	for _, r := range cfn.References(n) {
		m.bindTo(r.Name, why)
	}
}

// bindToSAM keeps what SAM edits, and what it hashes into the ids of the resources it makes (F65).
func (m *Monolith) bindToSAM(r cfn.Resource) {
	kind := strings.TrimPrefix(r.Type, "AWS::Serverless::")
	globals, properties := m.Template.Root.Get("Globals", kind), r.Properties()
	setting := func(name string) *cfn.Node {
		if own := properties.Get(name); own != nil {
			return own
		}
		return globals.Get(name)
	}
	renames := "moving it would rename what SAM makes for " + r.ID
	switch {
	case kind == "Api" || kind == "LayerVersion" || kind == "WebSocketApi",
		setting("AutoPublishAlias") != nil && (kind != "Function" || setting("AutoPublishAliasAllProperties") != nil):
		m.bindAll(cfn.NewList(properties, globals), renames)
	case setting("AutoPublishAlias") != nil:
		for _, hashed := range []string{"CodeUri", "InlineCode", "ImageUri", "Environment", "MemorySize", "SnapStart", "AutoPublishCodeSha256"} {
			m.bindAll(cfn.NewList(properties.Get(hashed), globals.Get(hashed)), renames)
		}
	}
	for _, event := range properties.Get("Events").Entries() {
		switch source := event.Value.Get("Properties"); event.Value.Get("Type").Scalar() {
		case "S3", "Cognito":
			m.bindAll(source, "SAM edits it to trigger "+r.ID)
			m.bindTo(source.Get("Bucket").Scalar()+source.Get("UserPool").Scalar(), "SAM edits it to trigger "+r.ID)
		case "Api":
			m.bindAll(cfn.NewList(source, m.Template.Root.Get("Globals", "Api")), renames)
		}
	}
	if kind == "Connector" {
		m.bindConnected(properties, r.ID)
	}
}

// bindConnected keeps the resources that a SAM connector names by logical id.
func (m *Monolith) bindConnected(connectors *cfn.Node, owner string) {
	connectors.Walk(func(n *cfn.Node) bool {
		m.bindTo(n.Get("Id").Scalar(), "a SAM connector of "+owner+" names it")
		return true
	})
}

// bindToProcessed keeps whatever a macro changed or reads. That holds for any macro, known or not.
func (m *Monolith) bindToProcessed() {
	macros := "the transform " + strings.Join(m.Template.Transforms(), ", ")
	if len(m.Template.Transforms()) == 0 {
		macros = "a macro"
	}
	written, made := cfn.NewEvaluator(m.Template, m.Env), cfn.NewEvaluator(m.Processed, m.Env)
	for _, r := range m.Template.Resources() {
		processed, kept := m.Processed.Resource(r.ID)
		if m.absent[r.ID] || kept && processed.Type == r.Type && r.Properties().EqualMangled(processed.Properties()) {
			continue
		}
		before, _ := written.Eval(r.Properties())
		after, _ := made.Eval(processed.Properties())
		if processed.Type != r.Type || before == nil || !before.EqualMangled(after) {
			m.bindTo(r.ID, macros+" edits it")
		}
	}
	for _, processed := range m.Processed.Resources() {
		author := processed.ID
		if maker, ok := m.maker(author); ok && !m.Template.Has(author) {
			author = maker.ID
		}
		authored, _ := m.Template.Resource(author)
		// These transforms carry a reference through as it is written, so a link can take its place.
		visible := cfn.References(cfn.NewList(authored.Node, m.Template.Section("Globals")))
		for _, reference := range cfn.References(processed.Node) {
			if !slices.ContainsFunc(visible, func(r cfn.Reference) bool { return r.Name == reference.Name }) {
				m.bindTo(reference.Name, macros+" makes "+processed.ID+" read it")
			}
		}
	}
}
