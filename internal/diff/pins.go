package diff

import (
	"context"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
)

// pin gives the deployed value of a property, unless it is one that AWS itself never shows.
func pin(r *impact.Report, place Place, property string) Pin {
	value := r.Before.Properties(place).Get(property)
	if value == nil {
		return Pin{Property: property}
	}
	written, _ := r.Before.Resource(place)
	t := catalog.Lookup(written.Type)
	hidden := slices.ContainsFunc(t.WriteOnly, func(path string) bool { return strings.HasPrefix(path+"/", property+"/") })
	if hidden || !t.Known {
		return Pin{Property: property, Withheld: true}
	}
	return Pin{Property: property, Value: cfn.Readable(value.JSON())}
}

// readLive reads the resources whose live values would settle a comparison, and reports whether there were any.
func (c *comparison) readLive(ctx context.Context, r *impact.Report, successors map[Place]Place) bool {
	unread := r.Unread(successors)
	for _, resource := range unread {
		// One that cannot be read counts as changed.
		c.question.Live[resource.Place], _ = c.session.ReadLive(ctx, resource.Type, resource.Identifier)
	}
	return len(unread) > 0
}
