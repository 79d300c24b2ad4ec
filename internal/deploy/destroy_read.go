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
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// readForEnding goes by the stacks alone. The layout only helps to find them, and the template need not be the deployed version.
func (d *deployment) readForEnding(ctx context.Context) (problems plan.Problems, err error) {
	if err := plan.CheckStackName(d.Source); err != nil {
		return nil, err
	}
	d.OtherVersion = d.Template
	system, err := d.discover(ctx)
	if err != nil {
		return nil, err
	} else if system.Shape == session.OneStack && !isLastOfASplit(system.Source) {
		return nil, fmt.Errorf("%s is one stack, which splitter has not split\n"+
			"  Delete it with: aws cloudformation delete-stack --stack-name %s", d.Source, d.Source)
	}
	stacks, _ := d.liveStacks(ctx, system)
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

func (d *deployment) findStacksToEnd(ctx context.Context, system *session.System, live []session.Deployed) (plan.Problems, error) {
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
		found, isTaken, err := d.findStack(ctx, system, live, name)
		if found != nil {
			maps.DeleteFunc(found.Resources, func(_ string, r stack.Resource) bool { return !r.IsHeld() })
			err = d.takeAsDeployed(s, *found)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		_, hasRemains := d.remains[name]
		switch isRecorded := slices.Contains(recorded.Targets, d.layers[name].Name); {
		case isRecorded && isTaken:
			problems.Add("If it has been ejected, the stacks are yours to delete.",
				"%s belongs to %s, but has a template that splitter did not write", name, d.Source)
		case isRecorded && s.Deployed == nil && !hasRemains:
			d.addNote("%s is gone already. If it was deleted by hand, "+
				"the data stores that it retained still exist, and are yours to delete.", name)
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
		for _, s := range d.deployedStacks() {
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
	for _, s := range d.deployedStacks() {
		for _, entry := range passes.MemoryOf(s.Deployed.Template).SetAside {
			if entry.Identifier != nil {
				d.readOriginal(ctx, entry.Original)
			}
		}
	}
	return ctx.Err()
}
