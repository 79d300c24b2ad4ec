package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/runbook"
)

// Verification counts what was found to be as before, and lists what was not.
type Verification struct {
	// Stacks gives the number of resources in each stack, links included.
	Stacks      map[string]int `json:"stacks"`
	Identities  int            `json:"identities"`
	Live        int            `json:"live"`
	Links       int            `json:"links"`
	Outputs     int            `json:"outputs"`
	Differences []string       `json:"differences,omitempty"`
}

// DifferenceError is a verification that found something changed.
type DifferenceError struct {
	*Verification
}

func (e *DifferenceError) Error() string {
	return "verify found differences:\n  - " + strings.Join(e.Differences, "\n  - ")
}

// ErrNothingToProve means that the saved plan does not say how the stacks should be: it was never begun, or they have been deployed since.
var ErrNothingToProve = errors.New("the stacks are not as a run has left them")

// Verify proves a finished split, or a finished rollback, again. It changes nothing.
func Verify(ctx context.Context, s *session.Session) (*Verification, error) {
	saved, _, err := s.LoadLatest(ctx)
	if err != nil {
		return nil, err
	}
	r := &run{Session: s, Saved: saved, Options: Options{DryRun: true}}
	r.makeExecutor()
	observed, err := r.executor.Observe(ctx, r.Journal, true)
	if err != nil {
		return nil, err
	}
	wouldBeFirstSplit := len(r.Plan.From.Stacks) == 1 && len(r.Plan.Pending(observed)) > 0 && observed.Foreign() == nil
	switch stage := StageOf(saved); {
	case stage == Planned && !wouldBeFirstSplit:
		return nil, ErrNothingToProve
	case stage != Planned && !r.Journal.UnderWay() && slices.ContainsFunc(observed, r.isSurelyUpdatedSince):
		return nil, ErrNothingToProve
	}
	return r.compare(ctx, observed)
}

// isSurelyUpdatedSince reports whether a stack has had an operation, or been made anew, since the run left it.
func (r *run) isSurelyUpdatedSince(s runbook.ObservedStack) bool {
	if s.Description == nil {
		return false
	}
	p := r.Current()
	last := p.LastDone(r.Journal, s.Name)
	return s.Foreign != "" || slices.ContainsFunc(r.Journal.Entries, func(e runbook.Entry) bool {
		isLast := e.Kind == runbook.Done && e.Step == last.Number && p.IsSubjectOf(e)
		return isLast && !e.Updated.IsZero() && !e.Updated.Equal(s.Description.Updated)
	})
}

// verifier collects, under the lock of its findings, what checks that run side by side see.
type verifier struct {
	*run
	*checkResults
	result Verification
	owners map[string][]owner
}

func (v *verifier) differs(format string, args ...any) {
	v.Lock()
	defer v.Unlock()
	v.result.Differences = append(v.result.Differences, fmt.Sprintf(format, args...))
}

func (r *run) verify(ctx context.Context) (*Verification, error) {
	observed, err := r.executor.Observe(ctx, r.Journal, true)
	if err != nil {
		return nil, err
	}
	return r.compare(ctx, observed)
}

func (r *run) compare(ctx context.Context, observed runbook.Observation) (*Verification, error) {
	p := r.Current()
	if slices.ContainsFunc(p.Pending(observed), runbook.Step.Advances) && observed.Foreign() == nil {
		return nil, fmt.Errorf("the plan for %s has not been carried out to its end, so there is nothing to verify yet\n  See: %s",
			r.Source, r.Command("status"))
	}
	r.Note(runbook.Verify, "Comparing every resource, link and output with what it was before")
	v := &verifier{run: r, checkResults: newCheckResults(), result: Verification{Stacks: map[string]int{}}, owners: map[string][]owner{}}
	checks := []func(context.Context) error{v.compareLinks, v.compareLive}
	checks = append(checks, func(ctx context.Context) error { return v.comparePolicies(ctx, observed) })
	for _, s := range observed {
		if s.Foreign != "" {
			v.differs("the stack %s %s", s.Name, s.Foreign)
		}
		if s.Description == nil {
			continue
		}
		checks = append(checks,
			func(ctx context.Context) error { return v.listOwned(ctx, s) },
			func(ctx context.Context) error { return v.compareTemplate(ctx, s) },
			func(ctx context.Context) error { return v.compareDrift(ctx, s) })
	}
	if err := errors.Join(v.gather(ctx, checks...), v.problems.Err()); err != nil {
		return nil, err
	}
	v.compareIdentities()
	v.compareOutputs(observed.Of(r.Source).Description)
	if slices.Sort(v.result.Differences); len(v.result.Differences) > 0 {
		return &v.result, &DifferenceError{&v.result}
	}
	return &v.result, nil
}

func (v *verifier) listOwned(ctx context.Context, s runbook.ObservedStack) error {
	resources, err := v.Cloud.Resources(ctx, s.Description.ID)
	v.Lock()
	defer v.Unlock()
	resources = slices.DeleteFunc(resources, func(resource stack.Resource) bool { return !resource.IsHeld() })
	v.result.Stacks[s.Name] = len(resources)
	for _, resource := range resources {
		if v.isUsersResource(resource) {
			v.owners[resource.LogicalID] = append(v.owners[resource.LogicalID], owner{s.Name, resource.PhysicalID})
		}
	}
	return err
}

// compareTemplate requires that deploying the stack's template again would change nothing (F49).
func (v *verifier) compareTemplate(ctx context.Context, s runbook.ObservedStack) error {
	if s.Foreign != "" {
		return nil
	}
	changes, err := v.executor.Preview(ctx, runbook.Verify, s, nil)
	for _, change := range changes {
		v.differs("if %s were deployed again, %s", s.Name, change)
	}
	return err
}

func (v *verifier) compareLinks(ctx context.Context) error {
	p := v.Current()
	wanted := map[string]string{}
	for _, link := range p.To.Links {
		wanted[link.Path] = v.Journal.Values[link.Key()]
	}
	paths := slices.Collect(maps.Keys(wanted))
	for _, link := range p.From.Links {
		paths = append(paths, link.Path)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	stored, err := v.Cloud.Parameters(ctx, paths)
	if err != nil {
		return err
	}
	for _, path := range paths {
		value, exists := stored[path]
		holdsValue := exists && cfn.SameMangled(value, wanted[path])
		switch want, needed := wanted[path]; {
		case exists && !needed:
			v.differs("the link %s is still there", path)
		case needed && !holdsValue:
			v.differs("the link %s holds %q, not %q", path, value, want)
		case needed:
			v.result.Links++
		}
	}
	return nil
}

func (v *verifier) compareLive(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(session.ConcurrentReads)
	for _, moved := range v.Current().Moving() {
		_, read := v.Journal.Baseline.Properties[moved.ID]
		resolved, err := moved.PlannedImport().Resolve(v.Journal.Values)
		if !read || err != nil {
			continue
		}
		group.Go(func() error {
			live, err := v.readLive(ctx, resolved)
			if errors.Is(err, stack.ErrNotFound) {
				v.differs("%s (%s) no longer exists", moved.ID, resolved.Identifier)
				return nil
			} else if err != nil {
				return err
			}
			declared, err := v.declarations()
			if err != nil {
				return err
			}
			v.compareProperties(moved, declared.beside(moved, live))
			v.Lock()
			defer v.Unlock()
			v.result.Live++
			return nil
		})
	}
	return group.Wait()
}

// compareIdentities requires that each resource has one owner, the planned one, and is the same one.
func (v *verifier) compareIdentities() {
	planned := map[string]runbook.Resource{}
	for _, resource := range v.Current().Resources {
		planned[resource.ID] = resource
	}
	for id, identity := range v.Journal.Baseline.Identities {
		resource, declared := planned[id]
		switch owners := v.owners[id]; {
		case len(owners) == 0:
			v.differs("%s is in no stack", id)
		case len(owners) > 1:
			v.differs("%s is in both %s and %s", id, owners[0].stack, owners[1].stack)
		case declared && owners[0].stack != resource.To:
			v.differs("%s is in %s, not %s", id, owners[0].stack, resource.To)
		case resource.Recreate != "":
			// It has a new physical id by design, so it is not counted as the same resource.
		case v.hash(owners[0].physical) != identity && !v.isImportedForm(resource, owners[0].physical):
			v.differs("%s has been replaced: its physical id is not the one it had", id)
		default:
			v.result.Identities++
		}
	}
	for id, owners := range v.owners {
		if _, existed := v.Journal.Baseline.Identities[id]; !existed && planned[id].Recreate == "" {
			v.differs("%s, in %s, is new", id, owners[0].stack)
		}
	}
}

// isImportedForm allows for an import giving a resource its identifier as its physical id (F27).
func (v *verifier) isImportedForm(resource runbook.Resource, physical string) bool {
	resolved, err := resource.PlannedImport().Resolve(v.Journal.Values)
	if err != nil || len(resolved.Identifier) == 0 {
		return false
	}
	parts := strings.Split(resolved.Identifier.String(), "|")
	return !slices.ContainsFunc(strings.Split(physical, "|"), func(piece string) bool { return !slices.Contains(parts, piece) })
}

func (v *verifier) compareOutputs(source *stack.Description) {
	if source == nil {
		return
	}
	for name, before := range v.Journal.Baseline.Outputs {
		if output, ok := source.Outputs[name]; ok && v.hash(output.Export+"="+output.Value) == before {
			v.result.Outputs++
		} else {
			v.differs("the output %s of %s is gone or has changed", name, source.Name)
		}
	}
}
