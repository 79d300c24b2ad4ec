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
	"splitter/internal/catalog/settings"
	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/runbook"
)

// PendingChanges is the word that acknowledges a database's pending modifications in a layout.
const PendingChanges = "PendingModifications"

// checkLive runs just before resources lose their owner. It reads those that this command has not
// read yet: ones whose identifiers had to be learned, or all of them if the run was resumed or has waited for the operator.
func (r *run) checkLive(ctx context.Context, observed runbook.Observation) error {
	f := newCheckResults()
	checks := []func(context.Context) error{func(ctx context.Context) error { return r.readMoving(ctx, observed, f) }}
	for _, s := range observed {
		losing := slices.ContainsFunc(r.Current().Moving(), func(moving runbook.Resource) bool { return moving.From == s.Name })
		if losing && s.Description != nil && s.Foreign == "" && len(r.checked) == 0 {
			checks = append(checks, func(ctx context.Context) error { return r.checkDrift(ctx, s, f) })
		}
	}
	if err := f.gather(ctx, checks...); err != nil {
		return err
	}
	if err := f.problems.Err(); err != nil {
		return err
	}
	r.tell(f.notes)
	return r.executor.Recorder.Update(ctx, func(j *runbook.Journal) {
		j.Baseline.Properties = merged(j.Baseline.Properties, f.baseline.Properties)
		j.Baseline.Values = merged(j.Baseline.Values, f.baseline.Values)
		j.Baseline.Drift = append(j.Baseline.Drift, f.baseline.Drift...)
	})
}

func merged(old, newer map[string]map[string]string) map[string]map[string]string {
	both := map[string]map[string]string{}
	maps.Copy(both, old)
	maps.Copy(both, newer)
	return both
}

// readMoving reads each moving resource by its import identifier, and checks that importing it is harmless.
func (r *run) readMoving(ctx context.Context, observed runbook.Observation, f *checkResults) error {
	p, values := r.Current(), r.executor.Recorder.Journal().Values
	declared, err := r.declarations()
	if err != nil {
		return err
	}
	finder := &resetFinder{session: r.Session}
	defer finder.report(f, declared)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(session.ConcurrentReads)
	for _, moving := range p.Moving() {
		resolved, unlearned := moving.PlannedImport().Resolve(values)
		from, _ := p.From.Stack(moving.From)
		if unlearned != nil || r.checked[moving.ID] || from.State.Template == "" || observed.Of(moving.From).Foreign != "" {
			continue
		}
		r.checked[moving.ID] = true
		group.Go(func() error { return r.checkResource(ctx, moving, resolved, finder, f) })
	}
	return group.Wait()
}

func (r *run) checkResource(
	ctx context.Context, moving runbook.Resource, resolved stack.ResourceImport, finder *resetFinder, f *checkResults,
) error {
	live, err := r.readLive(ctx, resolved)
	switch {
	case errors.Is(err, stack.ErrUnsupported):
		if settings.AtRisk(catalog.Lookup(moving.Type)) {
			r.Note(runbook.Preflight, "%s cannot be read here, so settings that an import would reset were not looked for", moving.ID)
		}
		return r.checkDatabase(ctx, resolved, f)
	case errors.Is(err, stack.ErrNotFound), errors.Is(err, stack.ErrRejected):
		f.add("If it was deleted by hand, restore it. Otherwise keep it where it is, by listing it under its present layer in the layout.",
			"%s cannot be read by its import identifier %s: %v", moving.ID, resolved.Identifier, err)
		return nil
	case err != nil:
		return err
	}
	declared, err := r.declarations()
	if err != nil {
		return err
	}
	if err := finder.judge(ctx, moving.ID, declared.beside(moving, live.Without(secretVersion)), r.acknowledged(moving.ID)); err != nil {
		return err
	}
	r.noteLive(moving.ID, declared.beside(moving, live), f)
	return r.checkDatabase(ctx, resolved, f)
}

// checkDatabase keeps an import from applying pending changes, or rebooting (F63).
func (r *run) checkDatabase(ctx context.Context, resource stack.ResourceImport, f *checkResults) error {
	service, kind, _ := strings.Cut(strings.TrimPrefix(resource.Type, "AWS::"), "::")
	isDatabase := kind == "DBInstance" || kind == "DBCluster"
	if !isDatabase || !slices.Contains([]string{"RDS", "Neptune", "DocDB"}, service) {
		return nil
	}
	database, err := r.Cloud.Database(ctx, resource.Type, resource.Identifier.String())
	switch {
	case service != "RDS" && errors.Is(err, stack.ErrNotFound), errors.Is(err, stack.ErrUnsupported):
		r.Note(runbook.Preflight, "RDS does not report on %s, so it was not checked for pending changes", resource.LogicalID)
		return nil
	case errors.Is(err, stack.ErrNotFound):
		f.add("Restore it, or keep it where it is by listing it under its present layer in the layout.",
			"RDS does not know the database %s: %v", resource.LogicalID, err)
		return nil
	case err != nil:
		return err
	}
	if database.Status != "available" {
		f.add("Start it, or wait until it is available.", "the database %s is %s", resource.LogicalID, database.Status)
	}
	if len(database.Pending) > 0 && !r.acknowledges(resource.LogicalID, PendingChanges) {
		f.add("Apply them at a time of your choosing first, or accept a reboot "+acknowledgement(resource.LogicalID, PendingChanges),
			"the database %s has changes pending (%s), which the run could apply at once",
			resource.LogicalID, phrase.List(database.Pending))
	}
	return nil
}

// secretVersion is the name under which a secret's version counts as one of its live properties (F31).
const secretVersion = "CurrentVersion"

// readLive gives all of a resource that a split must leave as it is.
func (r *run) readLive(ctx context.Context, resource stack.ResourceImport) (*cfn.Node, error) {
	live, err := r.ReadLive(ctx, resource.Type, resource.Identifier)
	if err != nil || resource.Type != "AWS::SecretsManager::Secret" {
		return live, err
	}
	version, err := r.Cloud.SecretVersion(ctx, resource.Identifier.String())
	return live.With(secretVersion, cfn.NewString(version)), err
}

// acknowledged lists what the layout accepts for a resource. A rollback takes the layout as it is now as well.
func (r *run) acknowledged(id string) []string {
	if r.Rollback != nil {
		return slices.Concat(acknowledgedIn(r.Acknowledge, id), acknowledgedIn(r.Rollback.Acknowledge, id))
	}
	return acknowledgedIn(r.Plan.Acknowledge, id)
}

// everyResource stands for a logical id under "acknowledge".
const everyResource, everyResourceInYAML = "*", "'*'"

func acknowledgedIn(byID map[string][]string, id string) []string {
	return slices.Concat(byID[id], byID[everyResource])
}

func (r *run) acknowledges(id, property string) bool {
	return slices.Contains(r.acknowledged(id), property)
}

func acknowledgement(id, property string) string {
	return fmt.Sprintf("by adding \"%s: [%s]\" under \"acknowledge\" in the layout, and planning again.", id, property)
}
