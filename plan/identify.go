package plan

import (
	"errors"
	"slices"
	"sync"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// Identify works out a resource's import identifier. Without an account it only shows that it can be.
// A key left with no Value is known only to CloudFormation, and a run learns it through an output.
func (m *Monolith) Identify(r cfn.Resource) ([]catalog.Source, error) {
	if HasResolvedName(r.Type, r.Properties()) {
		return nil, errors.New("its name holds a dynamic reference")
	}
	env := m.Env
	env.Resolve = func(id, attribute string) (*cfn.Node, error) {
		if physical := m.Deployed[id].PhysicalID; attribute == "" && physical != "" {
			return cfn.NewString(physical), nil
		}
		return cfn.Unknown(id), nil
	}
	// Most identifiers need no property, and the search asks for nearly every one.
	eval := sync.OnceValue(func() *cfn.Evaluator { return cfn.NewEvaluator(m.Template, env) })
	// A property that cannot be evaluated here, as in a resource that does not exist, still counts.
	value := func(property string) *cfn.Node {
		written := r.Properties().Get(property)
		if written == nil {
			return nil
		}
		n, err := eval().Eval(written)
		if err != nil {
			return cfn.Unknown(property)
		}
		return n
	}
	sources, err := catalog.Identify(r.Type, m.Types[r.Type].Keys, m.Deployed[r.ID].PhysicalID,
		func(property string) bool { return value(property) != nil })
	if err != nil {
		return nil, err
	}
	for i, source := range sources {
		switch known := value(source.Property); {
		case source.Property == "":
		case cfn.CountDynamicReferences(known) > 0 || m.secrets.InProperty(r.ID, source.Property) != "":
			return nil, errors.New(source.Property + " holds a dynamic reference or a NoEcho value")
		case known.IsScalar() && cfn.IsKnown(known):
			sources[i].Value = catalog.Canonical(r.Type, source.Key, known.Text)
		}
	}
	return sources, nil
}

// HasResolvedName reports whether a resource's identifier is a name that holds a dynamic reference. It cannot be
// imported: an import compares the name with the identifier (F28), and it is not known that it resolves the name first.
func HasResolvedName(typeName string, properties *cfn.Node) bool {
	facts := catalog.Lookup(typeName)
	return slices.Contains(facts.Keys, facts.NameProperty) && cfn.CountDynamicReferences(properties.Get(facts.NameProperty)) > 0
}
