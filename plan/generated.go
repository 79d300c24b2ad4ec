package plan

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Transformed is the template that CloudFormation counts, or the nearest to it that is known.
func (m *Monolith) Transformed() *cfn.Template { return cmp.Or(m.Processed, m.Outline, m.Template) }

// Generated counts the resources that transforms are known to add to the source.
func (m *Monolith) Generated() int { return max(0, Count(m.Transformed())-len(m.Template.Resources())) }

// Count is the number of resources that CloudFormation makes of a template whose loops are expanded, unless MayGrow says more.
func Count(t *cfn.Template) int {
	count := len(t.Resources())
	if slices.ContainsFunc(t.Transforms(), IsSecretsManager) {
		// Each hosted function comes in a nested stack.
		for _, r := range t.Resources() {
			if HasHostedRotation(r) {
				count++
			}
		}
	}
	return count
}

// IsSecretsManager reports whether a transform is one of that service's, which edit only rotation schedules.
func IsSecretsManager(transform string) bool {
	return strings.HasPrefix(transform, "AWS::SecretsManager-")
}

// MayGrow names what may give a template more resources than Count does, and is empty if nothing can.
func MayGrow(t *cfn.Template) string {
	for _, name := range t.Transforms() {
		isCounted := name == cfn.LanguageExtensions || IsSecretsManager(name) || name == cfn.Serverless && !InSAMForm(t)
		if !isCounted {
			return "the transform " + name
		}
	}
	// A call inside a resource can edit only that resource.
	if t.Root.Get("Fn::Transform") != nil || t.Root.Get("Resources", "Fn::Transform") != nil {
		return "its Fn::Transform"
	}
	if i := slices.IndexFunc(t.Resources(), func(r cfn.Resource) bool { return IsModule(r.Type) }); i >= 0 {
		return "the module " + t.Resources()[i].ID
	}
	return ""
}

// IsModule reports whether a type stands for a fragment of template in the registry.
func IsModule(typeName string) bool { return strings.HasSuffix(typeName, "::MODULE") }

// HasHostedRotation reports whether the Secrets Manager transform makes a nested stack from a resource.
func HasHostedRotation(r cfn.Resource) bool { return r.Properties().Get("HostedRotationLambda") != nil }

// MacroOf names a transform of the template's that is none of AWS's own, and is empty if it has none.
func MacroOf(t *cfn.Template) string {
	for _, name := range t.Transforms() {
		if name != cfn.Serverless && name != cfn.LanguageExtensions && !IsSecretsManager(name) {
			return name
		}
	}
	return ""
}
