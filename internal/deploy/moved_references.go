package deploy

import (
	"context"

	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/internal/stack"
)

// findMovedReferences looks, once for each resource that is to be edited, for a dynamic reference that would have it
// replaced. It reports whether it found one.
func (d *deployment) findMovedReferences(ctx context.Context, p *passes.Plan) (found bool, err error) {
	for _, change := range p.Impact.Changes {
		if change.Action != impact.Update || len(change.Properties) == 0 || d.world.Undone != nil {
			continue
		}
		resource := d.world.Stack(change.Stack).Deployed.Resources[change.LogicalID]
		physical := impact.Physical{Place: change.Place, ID: resource.PhysicalID}
		if _, isKnown := d.world.Moved[physical]; isKnown {
			continue
		}
		moved, _, err := d.MovedReferences(ctx, resource, p.Impact.After.Properties(change.Place))
		if err != nil && !stack.WillNotAnswer(err) {
			return false, err
		}
		d.world.Moved[physical] = nil
		for _, reference := range moved {
			d.world.Moved[physical], found = append(d.world.Moved[physical], reference.Property), true
			d.Note(Phase, "The %s of %s comes from %s, which has changed in Parameter Store, so any edit may replace it",
				reference.Property, change.LogicalID, phrase.List(reference.Keys))
		}
	}
	return found, nil
}
