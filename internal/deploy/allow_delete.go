package deploy

import (
	"slices"
	"strings"

	"splitter/plan"
)

// allows reports whether --allow-delete names a resource, or has a glob that matches it. One inside a nested
// stack goes by its path, by that stack's logical id, or by its own if the name means no resource of the whole template.
func (d *deployment) allows(id string) bool {
	return slices.ContainsFunc(d.Allow, func(allowed string) bool {
		isByOwnID := plan.Glob("*/"+allowed, id) && !d.isDeployed(allowed)
		return plan.Glob(allowed, id) || plan.Glob(allowed+"/*", id) || isByOwnID
	})
}

// isDeployed reports whether a name or a glob means any of the stacks' own resources.
func (d *deployment) isDeployed(glob string) bool {
	for _, s := range d.deployedStacks() {
		for id := range s.Deployed.Resources {
			if plan.Glob(glob, id) {
				return true
			}
		}
	}
	return false
}

// rootOf is the logical id in the whole template of what may be a path into a nested stack.
func rootOf(id string) string {
	root, _, _ := strings.Cut(id, "/")
	return root
}
