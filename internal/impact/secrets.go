package impact

import (
	"splitter/internal/cfn"
	"splitter/plan"
)

// IsSecret reports whether Ref, or an attribute, of a deployed resource may hold a NoEcho value or a
// secret. Ref stands for the physical id too. Such a value must not be shown, saved or put in a template.
func (r *Report) IsSecret(place Place, attribute string) bool {
	return r.Before.IsSecret(place, attribute)
}

// IsSecret is Report.IsSecret for a resource of either side.
func (s *Side) IsSecret(place Place, attribute string) bool {
	m := s.byName[place.Stack]
	return m != nil && m.secrets().InRead(cfn.Reference{Name: place.LogicalID, Attribute: attribute}) != ""
}

// traceSecrets evaluates conditions in env, which must read no other stack: that would ask for this trace again.
func (m *member) traceSecrets(env cfn.Environment) *plan.SecretTrace {
	isHidden := func(p cfn.Parameter) bool { return p.NoEcho || IsSecretToken(m.Values[p.Name]) }
	return plan.TraceMayBeSecret(m.Template, isHidden, cfn.NewEvaluator(m.Template, env).Taken)
}
