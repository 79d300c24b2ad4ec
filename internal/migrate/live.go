package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/runbook"
)

// pendingChanges is the word that acknowledges a database's pending modifications in a layout.
const pendingChanges = "PendingModifications"

// checkLive runs just before resources lose their owner. It reads those that this command has not
// read yet: ones whose identifiers had to be learned, or all of them if the run was resumed.
func (r *run) checkLive(ctx context.Context) error {
	sightings, err := r.executor.Observe(ctx, r.Journal, false)
	if err != nil {
		return err
	}
	f := newFindings()
	checks := []func(context.Context) error{func(ctx context.Context) error { return r.readMoving(ctx, sightings, f) }}
	for _, s := range sightings {
		losing := slices.ContainsFunc(r.Current().Moving(), func(moving runbook.Resource) bool { return moving.From == s.Name })
		if losing && s.Description != nil && len(r.checked) == 0 {
			checks = append(checks, func(ctx context.Context) error { return r.checkDrift(ctx, s, f) })
		}
	}
	if err := f.gather(ctx, checks...); err != nil {
		return err
	}
	if err := f.problems.Err(); err != nil {
		return err
	}
	return r.executor.Recorder.Update(ctx, func(j *runbook.Journal) {
		properties := map[string]map[string]string{}
		maps.Copy(properties, j.Baseline.Properties)
		maps.Copy(properties, f.baseline.Properties)
		j.Baseline.Properties, j.Baseline.Drift = properties, append(j.Baseline.Drift, f.baseline.Drift...)
	})
}

// readMoving reads each moving resource by its import identifier, and checks that importing it is harmless.
func (r *run) readMoving(ctx context.Context, sightings runbook.Sightings, f *findings) error {
	p, values := r.Current(), r.executor.Recorder.Journal().Values
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for _, moving := range p.Moving() {
		resolved, unlearned := moving.Adoption().Resolve(values)
		from, _ := p.From.Stack(moving.From)
		if unlearned != nil || r.checked[moving.ID] || from.State.Template == "" || sightings.Of(moving.From).Foreign != "" {
			continue
		}
		r.checked[moving.ID] = true
		group.Go(func() error {
			t, err := p.Template(from.State.Template)
			if err != nil {
				return err
			}
			written, _ := t.Resource(moving.ID)
			return r.checkResource(ctx, resolved, written, f)
		})
	}
	return group.Wait()
}

func (r *run) checkResource(ctx context.Context, resource stack.ResourceImport, written cfn.Resource, f *findings) error {
	id := resource.LogicalID
	live, err := r.readLive(ctx, resource)
	switch {
	case errors.Is(err, stack.ErrUnsupported):
		return nil
	case errors.Is(err, stack.ErrNotFound), errors.Is(err, stack.ErrRejected):
		f.add("If it was deleted by hand, restore it. Otherwise keep it where it is, by listing it under its present layer in the layout.",
			"%s cannot be read by its import identifier %s: %v", id, resource.Identifier, err)
		return nil
	case err != nil:
		return err
	}
	for _, property := range catalog.ImportErases(resource.Type) {
		if !isBlank(live.Get(property)) && written.Properties().Get(property) == nil && !r.acknowledges(id, property) {
			f.add("Declare it in the template and deploy, or accept the loss "+acknowledgement(id, property),
				"%s has a live %s that its template does not declare, and an import would remove it", id, property)
		}
	}
	f.Lock()
	f.baseline.Properties[id] = r.hashProperties(resource.Type, live)
	f.Unlock()
	return r.checkDatabase(ctx, resource, f)
}

func isBlank(n *cfn.Node) bool {
	blank := true
	n.Walk(func(n *cfn.Node) bool {
		blank = blank && n.Scalar() == ""
		return blank
	})
	return blank
}

// checkDatabase keeps an import from applying pending changes, or rebooting (F63).
func (r *run) checkDatabase(ctx context.Context, resource stack.ResourceImport, f *findings) error {
	service, kind, _ := strings.Cut(strings.TrimPrefix(resource.Type, "AWS::"), "::")
	if !slices.Contains([]string{"RDS", "Neptune", "DocDB"}, service) || kind != "DBInstance" && kind != "DBCluster" {
		return nil
	}
	database, err := r.Cloud.Database(ctx, resource.Type, resource.Identifier.String())
	if err != nil {
		return err
	}
	if database.Status != "available" {
		f.add("Start it, or wait until it is available.", "the database %s is %s", resource.LogicalID, database.Status)
	}
	if len(database.Pending) > 0 && !r.acknowledges(resource.LogicalID, pendingChanges) {
		f.add("Apply them at a time of your choosing first, or accept a reboot "+acknowledgement(resource.LogicalID, pendingChanges),
			"the database %s has changes pending (%s), which an import would apply at once", resource.LogicalID, listed(database.Pending))
	}
	return nil
}

// readLive gives a resource's live properties. A secret's version counts as one (F31).
func (r *run) readLive(ctx context.Context, resource stack.ResourceImport) (*cfn.Node, error) {
	text, err := r.Cloud.ReadResource(ctx, resource.Type, resource.Identifier)
	if err != nil {
		return nil, err
	}
	live, err := cfn.ParseDocument(text)
	if err != nil {
		return nil, fmt.Errorf("read the live properties of %s: %w", resource.LogicalID, err)
	}
	if resource.Type != "AWS::SecretsManager::Secret" {
		return live, nil
	}
	version, err := r.Cloud.SecretVersion(ctx, resource.Identifier.String())
	return live.With("CurrentVersion", cfn.NewString(version)), err
}

func (r *run) hashProperties(typeName string, live *cfn.Node) map[string]string {
	hashes := map[string]string{}
	for _, f := range live.Entries() {
		if value := normalized(f.Value); !catalog.Volatile(typeName, f.Key) && !isBlank(value) {
			hashes[f.Key] = r.hash(value.Canonical())
		}
	}
	return hashes
}

// normalized drops the tags that an import rewrites (F21), and sorts lists, whose order services do not keep.
func normalized(n *cfn.Node) *cfn.Node {
	n = n.MapChildren(normalized)
	if !n.Is(cfn.List) {
		return n.Filter(func(f cfn.Field) bool { return !strings.HasPrefix(f.Key, "aws:cloudformation:") })
	}
	items := slices.DeleteFunc(slices.Clone(n.Items), func(item *cfn.Node) bool { return strings.HasPrefix(item.Get("Key").Scalar(), "aws:") })
	slices.SortFunc(items, func(a, b *cfn.Node) int { return strings.Compare(a.Canonical(), b.Canonical()) })
	return cfn.NewList(items...)
}

// checkDrift takes the drift baseline, and refuses drift in what moves: an import may undo it (F21).
func (r *run) checkDrift(ctx context.Context, s runbook.Sighting, f *findings) error {
	drifts, err := r.detectDrift(ctx, s.Description.ID)
	if err != nil {
		return err
	}
	f.Lock()
	f.baseline.Drift = append(f.baseline.Drift, drifts...)
	f.Unlock()
	moving := r.Current().Moving()
	for _, drift := range drifts {
		id := drift.LogicalID
		if !slices.ContainsFunc(moving, func(m runbook.Resource) bool { return m.ID == id }) {
			continue
		}
		if drift.Status == "DELETED" {
			f.add("Restore it, or remove it from the template and deploy.", "%s has been deleted outside CloudFormation", id)
		}
		for _, difference := range drift.Differences {
			if property := topProperty(difference); !r.acknowledges(id, property) {
				f.add("Make the template and the resource agree, or accept that an import may undo the difference "+acknowledgement(id, property),
					"%s has drifted: its live %s is not what the template says", id, property)
			}
		}
	}
	return nil
}

// detectDrift leaves out the drift that is known to be false (F52).
func (r *run) detectDrift(ctx context.Context, stackID string) ([]stack.Drift, error) {
	drifts, err := r.Cloud.DetectDrift(ctx, stackID)
	for i, drift := range drifts {
		drifts[i].Differences = slices.DeleteFunc(drift.Differences, func(d stack.Difference) bool {
			return catalog.FalseDrift(drift.Type, d.Path, d.Kind, d.Expected, d.Actual)
		})
	}
	return slices.DeleteFunc(drifts, func(d stack.Drift) bool { return d.Status != "DELETED" && len(d.Differences) == 0 }), err
}

func topProperty(d stack.Difference) string {
	property, _, _ := strings.Cut(strings.TrimPrefix(d.Path, "/"), "/")
	return property
}

func (r *run) acknowledges(id, property string) bool {
	return slices.Contains(r.Current().Acknowledge[id], property) || r.Rollback != nil && slices.Contains(r.Acknowledge[id], property)
}

func acknowledgement(id, property string) string {
	return fmt.Sprintf("by adding \"%s: [%s]\" under \"acknowledge\" in the layout, and planning again.", id, property)
}
