package migrate

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"splitter/internal/catalog"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// Place applies a layout to a survey.
func Place(ctx context.Context, s *session.Session, survey *Survey, layout *plan.Layout) (*plan.Placement, error) {
	if err := survey.checkSAMForm(layout); err != nil {
		return nil, err
	}
	p, err := withTypesAsked(ctx, s, survey, func() (*plan.Placement, error) { return plan.Place(survey.Monolith, layout, survey.Current) })
	if err != nil {
		return p, err
	}
	return p, survey.checkDeploymentsKept(ctx, s, p)
}

// MakeRoom gives the layout with the further stacks that plan.Propose finds for a survey. limit is the maximum
// asked for, or 0. If that takes SAM's expanded form, the survey is in it afterwards. What is wrong with the layout
// is left for Place to report.
func MakeRoom(ctx context.Context, s *session.Session, survey *Survey, layout *plan.Layout, limit int) (*plan.Layout, error) {
	tried := survey
	propose := func(l *plan.Layout) (p *plan.Placement, err error) {
		if l.SAM == plan.SAMExpanded && plan.InSAMForm(tried.Monolith.Template) {
			if tried, err = survey.expanded(ctx, s, l); err != nil {
				return nil, err
			}
		}
		p, err = withTypesAsked(ctx, s, tried, func() (*plan.Placement, error) {
			return plan.Propose(tried.Monolith, tried.withSAMForm(l), tried.Current, limit)
		})
		if p == nil {
			return nil, err
		}
		return p, nil
	}
	renamed := func(p *plan.Placement) []string { return survey.renamedDeployments(ctx, s, p) }
	placement, notes, err := proposeInEitherForm(survey.withSAMForm(layout), limit, propose, renamed)
	if err != nil {
		return nil, err
	}
	if placement.Monolith != survey.Monolith {
		*survey = *tried
	}
	survey.Notes = notes
	return placement.Layout, nil
}

// withTypesAsked places until AWS's word on whether a type can be imported has replaced the catalogue's,
// for each type that would move or wants to (F25).
func withTypesAsked(
	ctx context.Context, s *session.Session, survey *Survey, place func() (*plan.Placement, error),
) (*plan.Placement, error) {
	m := survey.Monolith
	asked := map[string]bool{}
	for {
		placement, err := place()
		var types []string
		for _, r := range m.Template.Resources() {
			_, known := m.Types[r.Type]
			concerned := placement.Leaves(r.ID) || placement.Spots[r.ID].Wanted != placement.Layout.SourceLayer()
			if concerned && !known && !asked[r.Type] && !catalog.IsCustom(r.Type) && !plan.IsServerless(r.Type) {
				asked[r.Type], types = true, append(types, r.Type)
			}
		}
		if len(types) == 0 {
			return placement, err
		}
		if err := askTypes(ctx, s, survey, types); err != nil {
			return nil, err
		}
	}
}

func askTypes(ctx context.Context, s *session.Session, survey *Survey, types []string) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(session.ConcurrentReads)
	for _, name := range types {
		group.Go(func() error {
			support, err := s.Cloud.TypeSupport(ctx, name)
			if stack.WillNotAnswer(err) {
				support, err = stack.TypeSupport{Importable: catalog.Lookup(name).Importable}, nil
			}
			if keys := survey.importKeys[name]; len(keys) > 0 && !sameMembers(keys, support.Keys) {
				support.Keys = keys
			}
			if known := catalog.Lookup(name).Keys; sameMembers(known, support.Keys) {
				// Cloud Control needs the schema's order, which a template summary may not keep.
				support.Keys = known
			}
			mu.Lock()
			defer mu.Unlock()
			survey.Monolith.Types[name] = support
			return err
		})
	}
	return group.Wait()
}

func sameMembers(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
