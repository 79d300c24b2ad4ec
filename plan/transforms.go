package plan

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// IsServerless reports whether the SAM transform turns this type into others.
func IsServerless(typeName string) bool { return strings.HasPrefix(typeName, "AWS::Serverless::") }

// MakesOthers reports whether one of AWS's transforms makes further resources from this one.
func MakesOthers(r cfn.Resource) bool { return IsServerless(r.Type) || HasHostedRotation(r) }

// isGeneratedPart recognises references such as ${Function.Alias}, which SAM rewrites.
func isGeneratedPart(attribute string) bool {
	first, _, _ := strings.Cut(attribute, ".")
	return slices.Contains([]string{"Alias", "Version", "Stage", "Deployment", "DomainName", "DomainNameV2",
		"UsagePlan", "UsagePlanKey", "ApiKey", "DestinationTopic", "DestinationQueue"}, first)
}

// maker is the resource that a transform made a generated id from: that with the longest matching name, if any.
func (m *Monolith) maker(id string) cfn.Resource {
	for end := len(id); end > 0; end-- {
		if r, ok := m.Template.Resource(id[:end]); ok && MakesOthers(r) {
			return r
		}
	}
	return cfn.Resource{}
}

func (m *Monolith) bindToTransforms() {
	for _, r := range m.Template.Resources() {
		if IsServerless(r.Type) {
			m.bindToSAM(r)
			m.bindCycles(r)
		}
		if connectors := r.Node.Get("Connectors"); connectors != nil {
			m.confine(r.ID, "SAM makes its connectors")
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
		inVersionID := []string{"CodeUri", "InlineCode", "ImageUri", "Environment", "MemorySize", "SnapStart", "AutoPublishCodeSha256"}
		for _, hashed := range inVersionID {
			m.bindAll(cfn.NewList(properties.Get(hashed), globals.Get(hashed)), renames)
		}
	}
	for _, event := range properties.Get("Events").Entries() {
		switch source := event.Value.Get("Properties"); event.Value.Get("Type").Scalar() {
		case "S3", "Cognito":
			edited := cmp.Or(source.Get("Bucket"), source.Get("UserPool"))
			reference, _ := edited.Reference()
			m.confine(cmp.Or(reference.Name, edited.Scalar()), "SAM edits it to trigger "+r.ID)
			m.bindAll(source, "SAM edits it to trigger "+r.ID)
		case "Api":
			m.bindAll(cfn.NewList(source, m.Template.Root.Get("Globals", "Api")), renames)
		}
	}
	if kind == "Connector" {
		m.bindConnected(properties, r.ID)
	}
}

// bindCycles keeps what both needs a SAM resource and is needed by it, such as the alarm of a DeploymentPreference.
// That is no cycle once SAM has run, but no order of two stacks can create both.
func (m *Monolith) bindCycles(serverless cfn.Resource) {
	readers := map[string][]string{}
	for queue := []cfn.Resource{serverless}; len(queue) > 0; queue = queue[1:] {
		for _, id := range m.Template.Dependencies(queue[0]) {
			if needed, _ := m.Template.Resource(id); readers[id] == nil && id != serverless.ID {
				queue = append(queue, needed)
			}
			readers[id] = append(readers[id], queue[0].ID)
		}
	}
	for queue := []string{serverless.ID}; len(queue) > 0; queue = queue[1:] {
		for _, id := range readers[queue[0]] {
			m.circular[id] = "it and " + serverless.ID + " need each other until SAM has run"
			m.bindTo(id, m.circular[id])
		}
		queue = append(queue, readers[queue[0]]...)
		delete(readers, queue[0])
	}
}

// bindConnected keeps the resources that a SAM connector names by logical id.
func (m *Monolith) bindConnected(connectors *cfn.Node, owner string) {
	connectors.Walk(func(n *cfn.Node) bool {
		m.confine(n.Get("Id").Scalar(), "a SAM connector of "+owner+" names it")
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
		if processed, _ := m.Processed.Resource(r.ID); !m.absent[r.ID] && !sameOutcome(r, processed, written, made) {
			m.confine(r.ID, macros+" edits it")
		}
	}
	for _, processed := range m.Processed.Resources() {
		authored, declared := m.Template.Resource(processed.ID)
		if !declared {
			authored = m.maker(processed.ID)
		}
		m.bindUnseen(processed.Node, cfn.NewList(authored.Node, m.Template.Section("Globals")), macros+" makes "+processed.ID)
		for _, id := range processed.Node.Get("DependsOn").Strings() {
			if !slices.Contains(authored.Node.Get("DependsOn").Strings(), id) && !refersTo(authored.Node, id) {
				m.confine(id, macros+" makes "+processed.ID+" depend on it")
			}
		}
	}
	for _, output := range m.Processed.Section("Outputs").Entries() {
		m.bindUnseen(output.Value, m.Template.Root.Get("Outputs", output.Key), macros+" makes the output "+output.Key)
	}
}

// bindUnseen keeps what is read only after processing. A reference that the author wrote is carried
// through, so a link can take its place.
func (m *Monolith) bindUnseen(processed, authored *cfn.Node, cause string) {
	visible := map[string]bool{}
	for _, reference := range cfn.References(authored) {
		visible[reference.Name] = true
	}
	for _, reference := range cfn.References(processed) {
		if !visible[reference.Name] {
			m.confine(reference.Name, cause+" read it")
		}
	}
}

// sameOutcome reports whether a resource means the same as written and as processed. Equal text is
// not enough, since a macro may have edited a mapping or a condition that the text uses.
func sameOutcome(r, processed cfn.Resource, written, made *cfn.Evaluator) bool {
	if processed.Type != r.Type {
		return false
	}
	for _, key := range append(Policies(), "Properties", "CreationPolicy", "UpdatePolicy") {
		before, beforeErr := written.Eval(r.Node.Get(key))
		after, afterErr := made.Eval(processed.Node.Get(key))
		if beforeErr != nil || afterErr != nil {
			before, after = r.Node.Get(key), processed.Node.Get(key)
		}
		bothEmpty := key == "Properties" && len(before.Entries())+len(after.Entries()) == 0
		if !bothEmpty && !before.EqualMangled(after) {
			return false
		}
	}
	return true
}

func refersTo(n *cfn.Node, id string) bool {
	return slices.ContainsFunc(cfn.References(n), func(r cfn.Reference) bool { return r.Name == id })
}
