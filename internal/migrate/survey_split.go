package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/sam"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// surveySplitStacks reads a system that is split already as the monolith that it stands for, so that its
// resources can move again. whole, if not nil, is that monolith's true text.
func surveySplitStacks(
	ctx context.Context, s *session.Session, layout *plan.Layout, survey *Survey, in *plan.Input, whole *cfn.Template,
) error {
	targets, err := s.FindTargets(ctx, layout)
	if err != nil {
		return err
	}
	survey.Stacks[0].Layer = layout.SourceLayer()
	survey.Stacks = append(survey.Stacks, targets...)
	survey.Current, in.Deployed = map[string]string{}, map[string]stack.Resource{}
	parts := make([]plan.Stack, len(survey.Stacks))
	for i, d := range survey.Stacks {
		if err := checkSplitStack(s, survey.Stacks[0], d); err != nil {
			return err
		}
		expanded, err := d.Template.Expand(in.Env)
		if err != nil {
			return cfn.InFile("the template of "+d.Name, err)
		}
		parts[i] = plan.Stack{Name: d.Name, Layer: plan.Layer{Name: d.Layer}, Template: expanded}
		in.Exposed = append(in.Exposed, plan.ExposedBy(expanded)...)
		for id, resource := range d.Resources {
			if written, _ := expanded.Resource(id); !plan.IsLink(id) && !plan.IsTombstone(written) {
				in.Deployed[id] = resource
			}
		}
		for _, r := range expanded.Resources() {
			if i > 0 && !plan.IsLink(r.ID) {
				survey.Current[r.ID] = d.Layer
			}
		}
	}
	in.Template, survey.Links = plan.Merge(parts)
	if slices.ContainsFunc(in.Template.Resources(), func(r cfn.Resource) bool { return mentionsLink(r.Node) }) {
		return fmt.Errorf("%s reads a link that none of its stacks publishes\n"+
			"  Was one of them deleted or edited by hand? Restore it first", s.Source)
	}
	if survey.parts = slices.Clone(parts); in.Processed != nil {
		parts[0].Template = in.Processed
		in.Processed, _ = plan.Merge(parts)
	}
	if whole == nil {
		return nil
	}
	if sam.IsExpanded(survey.Stacks[0].Template) && plan.InSAMForm(whole) {
		if whole, err = s.SAM.Expand(ctx, s.SAMRequest(whole, in.Env, layout)); err != nil {
			return err
		}
	}
	in.Template = plan.WithAnalyticsOf(in.Template, whole)
	return survey.restoreText(layout, *in)
}

func mentionsLink(n *cfn.Node) bool {
	return slices.ContainsFunc(cfn.References(n), func(r cfn.Reference) bool { return runbook.IsReserved(r.Name) })
}

func checkSplitStack(s *session.Session, source, d session.Deployed) error {
	for _, name := range slices.Sorted(maps.Keys(d.Parameters)) {
		want, shared := source.Parameters[name]
		if shared && !runbook.IsReserved(name) && !cfn.SameMangled(want.Effective(), d.Parameters[name].Effective()) {
			return fmt.Errorf("%s and %s are deployed with different values for the parameter %s\n"+
				"  Bring them together with splitter deploy first", source.Name, d.Name, name)
		}
	}
	return checkAtRest(s, d.Description)
}

// restoreText replaces each stack's template with its part of the true text, which must say the same.
func (survey *Survey) restoreText(layout *plan.Layout, in plan.Input) error {
	m, err := plan.NewMonolith(in)
	if err != nil {
		return err
	}
	owners := map[string]string{}
	for _, r := range m.Template.Resources() {
		owners[r.ID] = layout.SourceLayer()
	}
	maps.Copy(owners, survey.Current)
	present := layout.Clone()
	present.Pins, present.Tombstone = nil, plan.TombstoneOf(survey.Stacks[0].Template)
	for _, d := range survey.Stacks {
		// The layout may be about to rename or drop a layer.
		if present.Index(d.Layer) < 0 && !present.IsFurther(d.Layer) {
			present.Layers = append(present.Layers, plan.Layer{Name: d.Layer})
		}
	}
	placement, err := plan.Follow(m, present, owners)
	if err != nil {
		return err
	}
	parts := plan.Split(placement).Stacks
	for i, d := range survey.Stacks {
		at := slices.IndexFunc(parts, func(part plan.Stack) bool { return part.Name == d.Name })
		deployed, err := d.Template.Expand(in.Env)
		if at < 0 || err != nil || !runbook.SameTemplate(deployed, parts[at].Template) {
			return fmt.Errorf("the template given is not the version that %s has deployed\n"+
				"  Give the whole template as it was last deployed, or leave out --template", d.Name)
		}
		survey.Stacks[i].Template, survey.parts[i].Template = parts[at].Template, parts[at].Template
	}
	return nil
}
