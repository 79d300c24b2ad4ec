package physical

import (
	"maps"
	"sync"
)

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

// rules is keyed by type, less "AWS::". The zero rule leaves a type to the generic rules.
var rules = sync.OnceValue(func() map[string]rule {
	all := map[string]rule{}
	for _, table := range []map[string]rule{networkRules(), dataRules(), computeRules(), apiRules(), accessRules(), edgeRules()} {
		maps.Copy(all, table)
	}
	return all
})
