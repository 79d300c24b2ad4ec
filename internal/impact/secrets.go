package impact

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

// IsSecret reports whether Ref, or an attribute, of a deployed resource may hold a NoEcho value or a
// secret. Ref stands for the physical id too. Such a value must not be shown, saved or put in a template.
func (r *Report) IsSecret(place Place, attribute string) bool {
	return r.Before.IsSecret(place, attribute)
}

type attributeAt struct {
	Place
	attribute string
}

// IsSecret is Report.IsSecret for a resource of either side.
func (s *Side) IsSecret(place Place, attribute string) bool {
	key := attributeAt{place, attribute}
	secret, seen := s.secrets[key]
	if !seen {
		s.secrets[key] = false
		secret = s.findSecret(place, attribute)
		s.secrets[key] = secret
	}
	return secret
}

func (s *Side) findSecret(place Place, attribute string) bool {
	written, _ := s.Resource(place)
	if written.Node == nil {
		return false
	}
	typeName := catalog.DeployedType(written.Type)
	// An SSM parameter's value is free text, but the template shows what went into it.
	if catalog.SecretAttribute(typeName, attribute) && typeName != plan.LinkType {
		return true
	}
	// A provider or a nested template may hand back anything that it was given.
	echoesAll := catalog.IsCustom(typeName) || strings.HasPrefix(attribute, "Outputs.")
	echoed, _, _ := strings.Cut(attribute, ".")
	facts := catalog.Lookup(typeName)
	return slices.ContainsFunc(written.Properties().Entries(), func(f cfn.Field) bool {
		mayShow := echoesAll || facts.IsNamedBy(f.Key) || f.Key == echoed
		return mayShow && s.holdsSecret(place.Stack, f.Value)
	})
}

func (s *Side) holdsSecret(stackName string, expression *cfn.Node) bool {
	m := s.byName[stackName]
	expression = m.bare.Taken(expression)
	if cfn.ResolvesSecret(expression) {
		return true
	}
	return slices.ContainsFunc(cfn.References(expression), func(read cfn.Reference) bool {
		if p, isParameter := m.parameters[read.Name]; isParameter {
			return p.NoEcho || IsSecretToken(m.Values[read.Name])
		}
		return s.IsSecret(Place{stackName, read.Name}, read.Attribute)
	})
}
