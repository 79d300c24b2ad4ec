package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// Shape is what form a system has in one environment.
type Shape string

// The shapes.
const (
	// NoSource means that the source does not exist. Some targets may, if a first deploy was cut short.
	NoSource Shape = "no source"
	OneStack Shape = "one stack"
	MidRun   Shape = "mid-run"
	Divided  Shape = "split"
)

// System is the stacks that AWS reports for one source. It owes nothing to saved state.
type System struct {
	Shape Shape
	// Source is nil if the shape is NoSource.
	Source *Deployed
	// Targets are in the layout's order, followed by any whose layer the layout lacks.
	Targets []Deployed
}

// Stacks lists the stacks that exist, the source first.
func (system *System) Stacks() []Deployed {
	if system.Source == nil {
		return system.Targets
	}
	return append([]Deployed{*system.Source}, system.Targets...)
}

// CheckSource refuses a stack that is some environment's target, and a source that has been ejected. It takes nil.
func CheckSource(source *Deployed) error {
	switch {
	case source == nil:
		return nil
	case plan.IsEjected(source.Template) || plan.TombstoneOf(source.Template) != "" && hasEjectedLinks(source):
		return fmt.Errorf("%s has been ejected, so splitter no longer manages its stacks\n  Use the templates that eject wrote", source.Name)
	}
	return plan.RefuseTarget(source.Name, source.Template)
}

// hasEjectedLinks knows an ejected source whose owners have removed its mark: its links name no environment.
func hasEjectedLinks(source *Deployed) bool {
	t := source.Template
	publishes := slices.ContainsFunc(t.Resources(), func(r cfn.Resource) bool { return plan.IsLink(r.ID) && plan.LinkPath(r) == "" })
	reads := slices.ContainsFunc(t.Parameters(), func(p cfn.Parameter) bool {
		isLinkRead := p.IsStored() && strings.HasPrefix(source.Parameters[p.Name].Value, plan.LinkRoot(source.Name))
		return isLinkRead && !strings.HasPrefix(p.Name, plan.Reserved)
	})
	return publishes || reads
}

// NoSuchSource says that the source was not found, and where it was looked for.
func (s *Session) NoSuchSource() error {
	return fmt.Errorf("there is no stack called %s in account %s, region %s", s.Source, s.Caller.Account, s.Caller.Region)
}

// Discover asks AWS whether the source has been split, and into what. It only reads.
func (s *Session) Discover(ctx context.Context, layout *plan.Layout) (*System, error) {
	system := &System{Shape: NoSource}
	source, err := s.findSource(ctx)
	if err != nil {
		return nil, err
	}
	var record plan.Record
	if source != nil {
		source.Layer, system.Source, system.Shape = layout.SourceLayer(), source, OneStack
		record, _ = plan.RecordOf(source.Template)
	}
	if source == nil || showsSplit(source.Template) {
		if system.Targets, err = s.FindTargets(ctx, layout, record.Targets...); err != nil {
			return nil, err
		}
	}
	// Someone may have taken the tombstone out.
	if source != nil && (plan.TombstoneOf(source.Template) != "" || len(system.Targets) > 0) {
		system.Shape = Divided
	}
	// The template says so too while an operation hides the outputs (F45).
	if slices.ContainsFunc(system.Stacks(), func(d Deployed) bool { return d.Template.Root.Get("Outputs", runbook.RunOutput) != nil }) {
		system.Shape = MidRun
	}
	return system, nil
}

// showsSplit reports whether a source's template has anything that a split puts there.
func showsSplit(t *cfn.Template) bool {
	_, hasRecord := plan.RecordOf(t)
	readsLink := slices.ContainsFunc(t.Parameters(), func(p cfn.Parameter) bool { return strings.HasPrefix(p.Name, plan.ReadPrefix) })
	return hasRecord || readsLink || slices.ContainsFunc(t.Resources(), runbook.IsOurs)
}

// describeMade gives nil for a stack that does not exist, or is only a shell under review.
func (s *Session) describeMade(ctx context.Context, name string) (*stack.Description, error) {
	description, err := s.Cloud.Describe(ctx, name)
	isShell := err == nil && description.Status == stack.ReviewInProgress
	if errors.Is(err, stack.ErrNotFound) || isShell {
		return nil, nil
	}
	return description, err
}

func (s *Session) findSource(ctx context.Context) (*Deployed, error) {
	description, err := s.describeMade(ctx, s.Source)
	if description == nil {
		return nil, err
	}
	d, err := s.ReadStack(ctx, description, nil)
	return &d, err
}

// FindTargets looks beyond the layout's layers, since one may have been renamed or dropped since.
// recorded are layers to try even where stacks cannot be listed.
func (s *Session) FindTargets(ctx context.Context, layout *plan.Layout, recorded ...string) ([]Deployed, error) {
	var layers []string
	for _, layer := range layout.Layers {
		if !layer.Source {
			layers = append(layers, layer.Name)
		}
	}
	planned := len(layers)
	all, err := s.Cloud.ListStacks(ctx)
	if err != nil && !errors.Is(err, stack.ErrUnsupported) {
		return nil, err
	}
	slices.SortFunc(all, func(a, b stack.Description) int { return strings.Compare(a.Name, b.Name) })
	for _, d := range all {
		if layer, ok := strings.CutPrefix(d.Name, s.Source+"-"); ok && d.ParentID == "" && !slices.Contains(layers, layer) {
			layers = append(layers, layer)
		}
	}
	for _, layer := range recorded {
		if !slices.Contains(layers, layer) {
			layers = append(layers, layer)
		}
	}
	targets := make([]Deployed, len(layers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(ConcurrentReads)
	for i, layer := range layers {
		group.Go(func() error {
			expected := i < planned || slices.Contains(recorded, layer)
			d, err := s.findTarget(ctx, layer, expected)
			if d != nil {
				targets[i], targets[i].Layer = *d, layer
			}
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(targets, func(d Deployed) bool { return d.Description == nil }), err
}

// findTarget gives nil unless the layer has a stack of ours.
func (s *Session) findTarget(ctx context.Context, layer string, expected bool) (*Deployed, error) {
	name := s.Source + "-" + layer
	if !expected {
		// Most such stacks are strangers', and one call rules those out.
		if text, err := targetTemplate(ctx, s.Cloud, name, s.Source, layer); text == "" {
			return nil, err
		}
	}
	// The description comes first: an update between the two must leave it behind the template, and not ahead.
	description, err := s.describeMade(ctx, name)
	if description == nil {
		return nil, err
	}
	text, err := targetTemplate(ctx, s.Cloud, description.ID, s.Source, layer)
	if text == "" {
		return nil, err
	}
	d, err := s.readStack(ctx, description, nil, func(context.Context) (string, error) { return text, nil })
	return &d, err
}

// IsTarget reports whether a stack is a target of any of the others.
func IsTarget(ctx context.Context, cloud Cloud, name string, others []stack.Description) (bool, error) {
	for _, source := range others {
		if layer, ok := strings.CutPrefix(name, source.Name+"-"); ok {
			if text, err := targetTemplate(ctx, cloud, name, source.Name, layer); text != "" || err != nil {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// targetTemplate gives the template of one of our stacks, and nothing for a stranger's that has such a name.
func targetTemplate(ctx context.Context, cloud Cloud, name, source, layer string) (string, error) {
	text, err := cloud.Template(ctx, name, stack.Original)
	if errors.Is(err, stack.ErrNotFound) || errors.Is(err, stack.ErrRejected) {
		return "", nil
	}
	if !strings.Contains(text, plan.TargetDescription(source, layer)) {
		return "", err
	}
	return text, nil
}
