package plan

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// emptiers finds the custom resources whose Delete would empty a store that has left their stack
// (F33), and describes the risk that remains.
func (p *Placement) emptiers() (map[string]bool, []string) {
	m := p.Monolith
	found := map[string]bool{}
	var risks []string
	for _, r := range m.Template.Resources() {
		if !EmptiesOnDelete(r) {
			continue
		}
		for _, read := range m.reads[r.ID] {
			store, _ := m.Template.Resource(read.Name)
			if !found[r.ID] && p.Layer(store.ID) != p.Layer(r.ID) && catalog.HoldsData(store.Type) {
				found[r.ID] = true
				risks = append(risks, fmt.Sprintf("%s empties %s when it is sent Delete, "+
					"so deleting %s could still empty the moved resource. The split sets it to Retain; keep it so.",
					r.ID, store.ID, p.Layout.StackName(m.Name(), p.Layer(r.ID))))
			}
		}
	}
	return found, risks
}

// EmptiesOnDelete reports whether a custom resource empties what it reads. It knows CDK's handlers, and goes by the name of anyone else's.
func EmptiesOnDelete(r cfn.Resource) bool {
	if !catalog.IsCustom(r.Type) {
		return false
	}
	switch r.Type {
	case "Custom::CDKBucketDeployment":
		return r.Properties().Get("RetainOnDelete").Scalar() == "false"
	case "Custom::LogRetention":
		return r.Properties().Get("RemovalPolicy").Scalar() == "destroy"
	}
	names := strings.ToLower(r.ID + r.Type + r.Properties().Get("ServiceToken").JSON())
	return slices.ContainsFunc([]string{"delet", "empty", "purge", "clean", "wipe"}, func(word string) bool {
		return strings.Contains(names, word)
	})
}
