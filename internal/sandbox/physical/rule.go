package physical

import "strings"

// rule says how one type departs from the generic rules. Its strings are patterns; see expand.
type rule struct {
	name   string // the property that names the resource, where the catalogue has none
	limit  int    // the longest generated name
	lower  bool   // generated names are in lower case
	id     string // the physical id
	reborn string // the physical id after an import, if another
	slot   string // what no two resources can share, if that is not the identifier
	values values
}

// values gives identifier keys and attributes. A list is comma-separated.
type values map[string]string

// ruleFor returns the zero rule for a type that the generic rules serve.
func ruleFor(resourceType string) rule {
	short := strings.TrimPrefix(resourceType, "AWS::")
	for _, table := range []func() map[string]rule{networkRules, dataRules, computeRules, apiRules, accessRules, edgeRules} {
		if r, ok := table()[short]; ok {
			return r
		}
	}
	return rule{}
}
