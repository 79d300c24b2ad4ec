package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
	"splitter/plan"
)

// Destroy deletes the session's stacks as their one stack would be deleted: in the reverse of the template's
// order, and by its policies. It is a deploy in which no stack is wanted, so running it again carries on.
// Confirm is asked once. With an error, the outcome says what was done.
func Destroy(ctx context.Context, s *session.Session, o Options) (*Outcome, error) {
	d := newDeployment(s, o)
	return d.outcome, d.underLock(ctx, "destroy", d.destroy)
}

func (d *deployment) destroy(ctx context.Context) error {
	p, err := d.planEnding(ctx)
	if err != nil {
		return err
	}
	forecast := d.forecastEnding(p)
	d.noteSnapshots(p)
	if d.DryRun {
		d.outcome.Passes, d.outcome.Waves = append(d.outcome.Passes, forecast...), p.Waves()
		return nil
	}
	if len(forecast) > 0 {
		if err := d.ask(ctx, Review{Passes: forecast}); err != nil {
			return err
		}
	}
	// That one answer is for every wave.
	d.Confirm, d.checked = nil, true
	if err = d.emptyFoundation(ctx, p); err == nil {
		err = d.converge(ctx, p)
	}
	if ctx.Err() != nil {
		err = interrupted(ctx)
	}
	switch {
	case err != nil && d.begun:
		return fmt.Errorf("%w\n  The destroy stopped partway. Run it again to finish it, once any cause is mended", err)
	case err != nil:
		return err
	}
	return d.checkNothingSurvives()
}

// planEnding refuses whatever would stop the destroy halfway, or lose data without the operator's word.
func (d *deployment) planEnding(ctx context.Context) (*passes.Plan, error) {
	if err := d.Delivery.ForAnotherStack; err != nil {
		return nil, err
	}
	problems, err := d.readForEnding(ctx)
	if err != nil {
		return nil, err
	}
	// The order does not matter yet.
	p, _ := passes.NewPlan(d.world)
	d.world.Ending = p.EndingBy(d.whole())
	if p, err = d.replan(ctx); err != nil {
		return nil, err
	}
	inUse, err := d.checkExports(ctx)
	if err != nil {
		return nil, err
	}
	return p, slices.Concat(problems, inUse, d.checkTemplate(), d.checkProtection(), d.checkStuck(p), d.checkConsent(p)).Err()
}

// readForEnding goes by the stacks alone. The layout only helps to find them, and the template need not be the deployed version.
func (d *deployment) readForEnding(ctx context.Context) (problems plan.Problems, err error) {
	if err := plan.CheckStackName(d.Source); err != nil {
		return nil, err
	}
	d.OtherVersion = d.Template
	system, err := d.discover(ctx)
	if err != nil {
		return nil, err
	} else if system.Shape == session.OneStack {
		return nil, fmt.Errorf("%s is one stack, which splitter has not split\n"+
			"  Delete it with: aws cloudformation delete-stack --stack-name %s", d.Source, d.Source)
	}
	stacks, _ := d.standing(ctx, system)
	d.world = passes.NewWorld(d.Caller, d.Source)
	if d.world.Store, err = d.Cloud.Parameters(ctx, d.keys(stacks)); err != nil {
		return nil, err
	}
	if problems, err = d.findStacksToEnd(ctx, system, stacks); err != nil {
		return nil, err
	}
	if err := d.compareSecrets(ctx); err != nil {
		return nil, err
	}
	problems = append(problems, plan.UndeclaredParameters(d.Template, d.Parameters)...)
	for name, text := range d.Parameters {
		p, _ := d.Template.Parameter(name)
		d.values[name] = value{text: text, secret: p.NoEcho}
	}
	if err := d.outlineForEnding(ctx, system); err != nil {
		return nil, err
	}
	return problems, errors.Join(d.findInner(ctx, stacks), d.forgetWhatIsGone(ctx))
}

func (d *deployment) findStacksToEnd(ctx context.Context, system *session.System, standing []session.Deployed) (plan.Problems, error) {
	var recorded plan.Record
	if system.Source != nil {
		recorded, _ = plan.RecordOf(system.Source.Template)
	}
	layers := slices.Clone(recorded.Targets)
	for _, target := range system.Targets {
		layers = append(layers, target.Layer)
	}
	d.layers[d.Source] = plan.Layer{Source: true}
	for _, name := range layers {
		d.layers[d.Source+"-"+name] = plan.Layer{Name: name}
	}
	for _, layer := range d.Layout.Layers {
		if !layer.Source {
			d.layers[d.Source+"-"+layer.Name] = layer
		}
	}
	var problems plan.Problems
	for _, name := range sortedKeys(d.layers) {
		s := &passes.Stack{Name: name, Asked: map[cfn.Reference]bool{}}
		d.world.Stacks = append(d.world.Stacks, s)
		isIt := func(found session.Deployed) bool { return found.Name == name }
		var err error
		var isTaken bool
		switch at, i := slices.IndexFunc(system.Stacks(), isIt), slices.IndexFunc(standing, isIt); {
		case at < 0:
			isTaken, err = d.isNameTaken(ctx, name)
		case i < 0:
			d.remains[name] = remains{system.Stacks()[at].ID, true}
		default:
			maps.DeleteFunc(standing[i].Resources, func(_ string, r stack.Resource) bool { return !r.IsHeld() })
			err = d.takeAsDeployed(s, standing[i])
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		if isTaken && slices.Contains(recorded.Targets, d.layers[name].Name) {
			problems.Add("If it has been ejected, the stacks are yours to delete.",
				"%s belongs to %s, but has a template that splitter did not write", name, d.Source)
		}
	}
	return problems, nil
}

// endingEnvironment has the values that were given or are deployed. Any other is unknown, since
// its default need not be what a stack that has gone was deployed with.
func (d *deployment) endingEnvironment() cfn.Environment {
	values := map[string]string{}
	for _, p := range d.Template.Parameters() {
		values[p.Name] = cfn.Unknown(p.Name).Text
		for _, s := range d.world.Stacks {
			if s.Deployed == nil {
				continue
			}
			// The source declares every parameter, and may not have the latest value of one that it does not use.
			has, isDeclared := s.Deployed.Described().Values[p.Name]
			knowsBest := s.Name != d.Source || !cfn.IsKnown(cfn.NewString(values[p.Name]))
			if isDeclared && knowsBest {
				values[p.Name] = has
			}
		}
		if given, isGiven := d.Parameters[p.Name]; isGiven {
			values[p.Name] = given
		}
	}
	return impact.Stack{Name: d.Source, Values: values}.Environment(d.Caller)
}

func (d *deployment) whole() passes.Whole {
	t, env := d.Template, d.endingEnvironment()
	// What a loop that cannot be expanded makes counts as not declared.
	if expanded, err := t.Expand(env); err == nil {
		t = expanded
	}
	return passes.Whole{Template: t, Evaluator: cfn.NewEvaluator(t, env)}
}

// innerResource is one that a stack has and its template does not show: a transform made it, or it holds data in a nested stack.
type innerResource struct {
	impact.Change
	physicalID string
}

func (d *deployment) findInner(ctx context.Context, stacks []session.Deployed) error {
	for _, s := range stacks {
		t := d.world.Stack(s.Name).Deployed.Template
		for _, id := range sortedKeys(s.Resources) {
			r, isRetained := s.Resources[id], false
			add := func(id, typeName, physicalID string, isRetained bool) {
				change := impact.Change{
					Place: impact.Place{Stack: s.Name, LogicalID: id}, Action: impact.Remove, Type: typeName, Retained: isRetained,
				}
				d.inner[s.Name] = append(d.inner[s.Name], innerResource{change, physicalID})
			}
			if !t.Has(id) {
				isRetained = s.Processed != nil && cfn.Retains(s.Processed.Root.Get("Resources", id, "DeletionPolicy").Scalar())
				add(id, r.Type, r.PhysicalID, isRetained)
			}
			stores, err := d.StoresIn(ctx, r)
			if err != nil {
				return err
			}
			for _, store := range stores {
				add(store.Path, store.Type, store.PhysicalID, store.Retained || isRetained)
			}
		}
	}
	return nil
}

// forgetWhatIsGone finds the resources that deploys left behind, and that someone has deleted since.
func (d *deployment) forgetWhatIsGone(ctx context.Context) error {
	for _, s := range d.world.Stacks {
		if s.Deployed == nil {
			continue
		}
		for _, entry := range passes.MemoryOf(s.Deployed.Template).SetAside {
			if entry.Identifier != nil {
				d.readOriginal(ctx, entry.Original)
			}
		}
	}
	return ctx.Err()
}

// ends gives what becomes of all that a stack has, at any depth.
func (d *deployment) ends(p *passes.Plan, s *passes.Stack) []impact.Change {
	ends := p.Ends(s.Name)
	for _, inner := range d.inner[s.Name] {
		staysWithItsParent := slices.ContainsFunc(ends, func(c impact.Change) bool {
			return c.LogicalID == rootOf(inner.LogicalID) && c.Retained
		})
		inner.Retained = inner.Retained || staysWithItsParent
		ends = append(ends, inner.Change)
	}
	return ends
}

func (d *deployment) forecastEnding(p *passes.Plan) []Pass {
	var all []Pass
	for _, s := range d.world.Stacks {
		if _, hasRemains := d.remains[s.Name]; hasRemains || s.Deployed != nil {
			all = append(all, Pass{Stack: s.Name, Operation: DeleteStack, Changes: shownAll(s, d.ends(p, s))})
		}
	}
	return all
}

func (d *deployment) noteSnapshots(p *passes.Plan) {
	var ids []string
	for _, s := range d.deployedStacks() {
		ids = append(ids, p.Snapshotted(s.Name)...)
	}
	if len(ids) > 0 {
		d.addNote("CloudFormation first takes a snapshot of %s. Snapshots stay, and are billed, until you delete them.", phrase.List(ids))
	}
}

// prepareDeletion is for an operation that has no change set to say what it does.
func (d *deployment) prepareDeletion(o *operation) {
	for _, id := range sortedKeys(o.Changes) {
		o.changes = append(o.changes, o.Changes[id])
	}
	for _, inner := range d.inner[o.Stack.Name] {
		if _, isStillThere := o.Stack.Deployed.Resources[rootOf(inner.LogicalID)]; !isStillThere {
			continue
		}
		inner.Retained = inner.Retained || o.Changes[rootOf(inner.LogicalID)].Retained
		if o.Changes[inner.LogicalID], o.changes = inner.Change, append(o.changes, inner.Change); inner.Retained {
			original := impact.Original{Place: inner.Place, Type: inner.Type, PhysicalID: inner.physicalID}
			o.LeftBehind = append(o.LeftBehind, passes.Leftover{Original: original, Why: passes.WhyRetained})
		}
	}
}

// setPolicyAside lets a destroy update a stack. Deleting one stack would not have asked its stack policy (F107).
func (d *deployment) setPolicyAside(ctx context.Context, s *passes.Stack) error {
	policy := stackconfig.ParsePolicy(s.Deployed.Settings.Policy)
	isInTheWay := s.Deployed.Settings.Policy != "" && slices.ContainsFunc(s.Deployed.Template.Resources(), func(r cfn.Resource) bool {
		return !policy.Permits("Update:Modify", r) || !policy.Permits("Update:Delete", r)
	})
	if !isInTheWay {
		return nil
	}
	s.Deployed.Settings.Policy = stackconfig.OpenPolicy
	return d.Cloud.SetStackPolicy(ctx, s.Deployed.ID, stackconfig.OpenPolicy)
}

// checkPoliciesStored does not take success on trust: an edit can be accepted and not stored (F1).
func (d *deployment) checkPoliciesStored(ctx context.Context, e *execution) error {
	text, err := d.Cloud.Template(ctx, e.description.ID, stack.Original)
	if err != nil {
		return err
	}
	stored, err := cfn.Parse(cfn.RestoreText(text))
	if err == nil {
		stored, err = stored.Expand(impact.Deployed(e.description, stored, nil).Environment(d.Caller))
	}
	if err != nil {
		return cfn.InFile("the template of "+e.Stack.Name, err)
	}
	var unstored []string
	for _, r := range e.Template.Resources() {
		if kept, _ := stored.Resource(r.ID); !kept.Node.Get("DeletionPolicy").Equal(r.Node.Get("DeletionPolicy")) {
			unstored = append(unstored, r.ID)
		}
	}
	if len(unstored) > 0 {
		return fmt.Errorf("CloudFormation accepted the DeletionPolicy of %s in %s, and did not store it",
			phrase.List(unstored), e.Stack.Name)
	}
	return nil
}

// checkNothingSurvives fails for what was to be deleted, and is now in no stack.
func (d *deployment) checkNothingSurvives() error {
	var survivors []string
	for _, left := range d.outcome.LeftBehind {
		if left.Why == whyUndeleted || left.Why == passes.WhyUnimportable {
			survivors = append(survivors, left.ID)
		}
	}
	if len(survivors) == 0 {
		return nil
	}
	return fmt.Errorf("the stacks are gone, but %s could not be deleted\n  Delete each yourself, by the physical id that is listed",
		phrase.List(survivors))
}
