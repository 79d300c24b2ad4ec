package plan

import (
	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// WithAnalyticsOf gives t with the CDK analytics that deployed has, which keeps them out of every
// comparison. A new version of Node is enough to change them.
func WithAnalyticsOf(deployed, t *cfn.Template) *cfn.Template {
	for _, r := range t.Resources() {
		was, _ := deployed.Resource(r.ID)
		if r.Type == catalog.CDKMetadata && was.Type == r.Type && was.Properties() != nil && !was.Properties().Equal(r.Properties()) {
			t = t.WithEntry("Resources", r.ID, r.Node.With("Properties", was.Properties()))
		}
	}
	return t
}
