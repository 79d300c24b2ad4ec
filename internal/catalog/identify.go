package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Source says where one key of an import identifier comes from: Property or Attribute when one is
// set, and otherwise Value. Pass whatever is found through Canonical.
type Source struct {
	Key string
	// Value is a literal that is constant or follows from the physical id.
	Value string
	// Property names the top-level template property whose resolved value holds the key.
	Property string
	// Attribute is to be read with Fn::GetAtt on the resource itself.
	Attribute string
}

// subject is the resource being identified.
type subject struct {
	Type
	physicalID string
	declares   func(property string) bool
}

// Identify says how to work out a resource's import identifier (F27), one Source for each key.
// The keys are those AWS reported, or nil for the catalogue's. With an empty physicalID, the
// answer shows only whether the identifier can be worked out. Errors are written for users.
func Identify(typeName string, keys []string, physicalID string, declares func(property string) bool) ([]Source, error) {
	s := subject{Lookup(typeName), physicalID, declares}
	if len(keys) == 0 {
		if !s.Importable {
			return nil, errors.New("CloudFormation cannot import this type")
		}
		keys = s.Keys
	}
	joined := s.joinedValues(keys)
	sources := make([]Source, len(keys))
	for i, key := range keys {
		if value, ok := joined[key]; ok {
			sources[i] = Source{Key: key, Value: value}
			continue
		}
		source, err := s.source(key, len(keys) == 1)
		if err != nil {
			return nil, err
		}
		source.Key = key
		sources[i] = source
	}
	return sources, nil
}

// joinedValues reads a physical id that is the whole identifier, joined by "|" in schema order.
func (s subject) joinedValues(keys []string) map[string]string {
	parts := strings.Split(s.physicalID, "|")
	if len(keys) < 2 || len(parts) != len(keys) || slices.Contains(parts, "") {
		return nil
	}
	if slices.Equal(slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(s.Keys))) {
		keys = s.Keys
	}
	values := map[string]string{}
	for i, key := range keys {
		values[key] = parts[i]
	}
	return values
}

func (s subject) source(key string, only bool) (Source, error) {
	if rule, ok := keyRules[short(s.Name)+" "+key]; ok {
		return rule(s)
	}
	attribute, readable := s.Attribute(key)
	// The one key of an importable type is sometimes renamed (F26); it still names the same value.
	renamed := only && !slices.Contains(s.Keys, key)
	refIsTheOneKey := len(s.Keys) == 1 && slices.Equal(s.RefKeys, s.Keys)
	// AWS may import a type that the catalogue says it cannot. Its one key is then taken to be the physical id.
	newlyImportable := only && !s.Importable
	switch {
	case slices.Equal(s.RefKeys, []string{key}), renamed && refIsTheOneKey:
		return Source{Value: s.physicalID}, nil
	case s.declares(key):
		return Source{Property: key}, nil
	case newlyImportable && (slices.Contains(s.Keys, key) || !readable):
		return Source{Value: s.physicalID}, nil
	case readable && attribute.Kind != List:
		return Source{Attribute: key}, nil
	case s.physicalID == "" && slices.Contains(s.RefKeys, key):
		return Source{}, nil
	}
	return Source{}, fmt.Errorf("import needs its %s, which is not in its physical id, its properties or its attributes", key)
}
