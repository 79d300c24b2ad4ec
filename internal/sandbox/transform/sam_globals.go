package transform

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// applyGlobals merges Globals into each resource.
func (s *sam) applyGlobals(resources, globals *cfn.Node) *cfn.Node {
	for kind, section := range entries(globals) {
		if !slices.Contains([]string{"Function", "Api", "HttpApi", "SimpleTable", "StateMachine", "LayerVersion"}, kind) {
			s.problems = append(s.problems, "'Globals' section is invalid. '"+kind+"' is not supported.")
		}
		for _, name := range []string{"Role", "Policies", "FunctionName", "Events", "StageName", "DefinitionBody"} {
			if section.Get(name) != nil {
				s.problems = append(s.problems, "'Globals' section is invalid. '"+name+"' is not a supported property of '"+kind+"'.")
			}
		}
	}
	for id, definition := range entries(resources) {
		if kind, ok := strings.CutPrefix(typeOf(definition), samPrefix); ok {
			inherited := globals.Get(kind)
			if ignored := definition.Get("IgnoreGlobals"); ignored.Scalar() == "*" {
				inherited = nil
			} else {
				for _, name := range many(ignored) {
					inherited = inherited.Without(name.Scalar())
				}
			}
			resources = with(resources, id, with(definition, "Properties", inherit(inherited, definition.Get("Properties"))))
		}
	}
	return resources
}

// inherit merges maps and joins lists; anything else that is local wins.
func inherit(global, local *cfn.Node) *cfn.Node {
	switch {
	case local == nil:
		return global
	case global.Is(cfn.List) && local.Is(cfn.List):
		return list(slices.Concat(many(global), many(local))...)
	case isPlainMap(global) && isPlainMap(local):
		for key, value := range entries(local) {
			global = with(global, key, inherit(global.Get(key), value))
		}
		return global
	}
	return local
}
