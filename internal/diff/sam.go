package diff

import (
	"context"
	"maps"
	"slices"

	"splitter/internal/impact"
	"splitter/internal/sam"
	"splitter/plan"
)

// inDeployedForm expands a proposed SAM template if the system holds SAM's resources in that form, so that like is compared with like.
func (c *comparison) inDeployedForm(ctx context.Context, proposed impact.Stack, layout *plan.Layout) (impact.Stack, error) {
	s, own := c.session, c.deployed[proposed.Name]
	isLeftToCloudFormation := own != nil && plan.InSAMForm(own.Template)
	if !plan.InSAMForm(proposed.Template) || !sam.IsExpanded(c.deployed[s.Source].Template) || isLeftToCloudFormation {
		return proposed, nil
	}
	stored, err := s.Cloud.Parameters(ctx, slices.Compact(slices.Sorted(maps.Values(proposed.Keys))))
	if err != nil {
		return proposed, err
	}
	env := proposed.Environment(s.Caller)
	env.Parameters = maps.Clone(env.Parameters)
	for name, key := range proposed.Keys {
		if value, exists := stored[key]; exists {
			env.Parameters[name] = value
		}
	}
	proposed.Template, err = s.SAM.Expand(ctx, s.SAMRequest(proposed.Template, env, layout))
	return proposed, err
}
