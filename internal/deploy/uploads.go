package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// publish uploads what the version names, if any stack is to take it. A dry run uploads only what its change sets read.
func (d *deployment) publish(ctx context.Context, p *passes.Plan) error {
	switch uploads := d.Delivery.Uploads; {
	case uploads == nil || len(p.Waves()) == 0:
		return nil
	case d.DryRun:
		return uploads.PublishForPreview(ctx, site{d})
	default:
		return uploads.Publish(ctx, site{d})
	}
}

// site is the environment as a toolchain's uploads see it.
type site struct{ d *deployment }

func (s site) Upload(ctx context.Context, upload stack.Upload) error {
	return s.d.Cloud.Upload(ctx, upload)
}

func (s site) PhysicalID(logicalID string) string {
	if source := s.d.world.Stack(s.d.Source).Deployed; source != nil {
		return source.Resources[logicalID].PhysicalID
	}
	return ""
}

// layFoundation gives a new environment a source that holds only what the uploads need, and plans the rest anew.
// It stays if the rest fails, since a bucket with uploads in it cannot be deleted.
func (d *deployment) layFoundation(ctx context.Context, p *passes.Plan) (*passes.Plan, error) {
	source := d.world.Stack(d.Source)
	if len(d.Delivery.Foundation) == 0 || !d.outcome.NewEnvironment {
		return p, nil
	}
	// No later stack has been checked yet, and nothing is to be made for a version that cannot be deployed.
	if err := d.runPreflight(ctx, d.planPreflight(p, nil)); err != nil {
		return nil, err
	}
	wanted := map[*passes.Stack]*passes.Wanted{}
	for _, s := range d.world.Stacks {
		wanted[s], s.Wanted = s.Wanted, nil
	}
	first := *wanted[source]
	first.Template = foundationOf(first.Template, d.Delivery.Foundation)
	source.Wanted = &first
	p, err := d.replan(ctx)
	if err == nil {
		err = d.converge(ctx, p)
	}
	for s, want := range wanted {
		s.Wanted = want
	}
	if d.checked, d.noWayBack = false, ""; err != nil {
		return nil, err
	}
	return d.replan(ctx)
}

// foundationOf keeps the tombstone too, by which a later deploy knows the stack for part of a split.
func foundationOf(source *cfn.Template, ids []string) *cfn.Template {
	ids = append(slices.Clone(ids), plan.TombstoneOf(source))
	resources := source.Section("Resources").Filter(func(f cfn.Field) bool { return slices.Contains(ids, f.Key) })
	root := source.Root.Without("Outputs").With("Resources", resources)
	// No link exists yet. Only the conditions that links bring can read one.
	root = cfn.WithSection(root, "Conditions", root.Get("Conditions").Filter(func(f cfn.Field) bool {
		return !strings.HasPrefix(f.Key, plan.Reserved)
	}))
	root = cfn.WithSection(root, "Parameters", root.Get("Parameters").Filter(func(f cfn.Field) bool {
		_, readsLink := plan.LinkRead(f.Key)
		return !readsLink
	}))
	return source.WithRoot(root)
}

// emptyFoundation deletes the uploads from a bucket that a destroy is to delete, as the toolchain itself would.
func (d *deployment) emptyFoundation(ctx context.Context, p *passes.Plan) error {
	for _, end := range p.Ends(d.Source) {
		if !slices.Contains(d.Delivery.Foundation, end.LogicalID) || end.Type != "AWS::S3::Bucket" || end.Retained {
			continue
		}
		bucket := site{d}.PhysicalID(end.LogicalID)
		keys, err := d.Cloud.ListObjects(ctx, bucket, d.Delivery.KeyPrefix)
		if err != nil && !errors.Is(err, stack.ErrNotFound) {
			return err
		}
		var group errgroup.Group
		group.SetLimit(session.ConcurrentReads)
		for _, key := range keys {
			group.Go(func() error { return d.Cloud.DeleteObject(ctx, bucket, key) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}
