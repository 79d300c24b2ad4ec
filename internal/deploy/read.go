package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
	"splitter/internal/stackop"
	"splitter/plan"
	"splitter/runbook"
)

// remains are what an earlier attempt left of a stack: a shell under review, or a failed creation or deletion.
type remains struct {
	id     string
	failed bool
}

func isRemains(s session.Deployed) bool {
	holdsMore := slices.ContainsFunc(slices.Collect(maps.Values(s.Resources)), func(r stack.Resource) bool { return !runbook.IsMarker(r) })
	isEmptyAndUndeleted := s.Status == stack.DeleteFailed && !holdsMore
	return s.Status == stack.RollbackComplete || isEmptyAndUndeleted
}

// read finds the stacks as they are, and works out what the version wants of each.
func (d *deployment) read(ctx context.Context) error {
	if err := plan.CheckStackName(d.Source); err != nil {
		return err
	}
	system, err := d.discover(ctx)
	if err != nil {
		return err
	} else if system.Shape == session.OneStack && !isLastOfASplit(system.Source) {
		return fmt.Errorf("%s is still one stack\n  Split it first, with: %s", d.Source, d.Command("plan"))
	}
	return d.readSystem(ctx, system)
}

// isLastOfASplit recognises a source that has outlived its targets and its tombstone: in a destroy that stopped,
// or after a version that removed all that they held.
func isLastOfASplit(source *session.Deployed) bool {
	_, hasRecord := plan.RecordOf(source.Template)
	return hasRecord || source.Template.Root.Get("Metadata", plan.MemoryKey) != nil
}

// liveStacks gives the stacks that are more than remains, with their true text, and a way to the saved plan.
func (d *deployment) liveStacks(ctx context.Context, system *session.System) ([]session.Deployed, func() *session.Saved) {
	stacks := slices.DeleteFunc(slices.Clone(system.Stacks()), isRemains)
	saved := sync.OnceValue(func() *session.Saved {
		// Without a saved plan there is a little less to go by, and no more.
		saved, _, _ := d.LoadLatest(ctx)
		return saved
	})
	for i := range stacks {
		stacks[i].Template = withTrueText(stacks[i].Template, d.Template, saved)
	}
	return stacks, saved
}

func (d *deployment) readSystem(ctx context.Context, system *session.System) error {
	stacks, saved := d.liveStacks(ctx, system)
	d.outcome.NewEnvironment = len(stacks) == 0
	var problems plan.Problems
	if d.values, problems = chooseValues(stacks, d.Template, d.givenParameters(), heldKeys(stacks, d.Template, saved)); len(problems) > 0 {
		return d.explainAbsence(problems.Err())
	}
	d.world = passes.NewWorld(d.Caller, d.Source)
	var err error
	if d.world.Store, err = d.Cloud.Parameters(ctx, d.keys(stacks)); err != nil {
		return err
	}
	if err := d.takeDeployedForm(ctx, stacks); err != nil {
		return err
	}
	if err := d.divide(stacks); err != nil {
		return err
	}
	for _, name := range sortedKeys(d.values) {
		if note := d.values[name].note; note != "" {
			d.addNote("%s", note)
		}
	}
	if err := d.findStacks(ctx, system, stacks); err != nil {
		return err
	}
	if err := d.completeValues(); err != nil {
		return d.explainAbsence(err)
	}
	d.giveArguments()
	d.distrustBrokenLinks()
	return nil
}

// discover waits for operations that are running, since an interrupted deploy leaves some.
func (d *deployment) discover(ctx context.Context) (*session.System, error) {
	for {
		system, err := d.Discover(ctx, d.Layout)
		if err == nil {
			err = session.CheckSource(system.Source)
		}
		switch {
		case err != nil:
			return nil, err
		case system.Shape == session.MidRun:
			return nil, d.UnderWayError()
		case system.Shape == session.OneStack:
			return system, nil
		}
		stacks := system.Stacks()
		busy := slices.IndexFunc(stacks, func(s session.Deployed) bool { return s.Status.InFlight() })
		if busy < 0 {
			return system, nil
		}
		d.Note(Phase, "%s: waiting for %s to end", stacks[busy].Name, stacks[busy].Status)
		if _, err := d.Cloud.AwaitStack(ctx, stacks[busy].ID, nil); err != nil && !errors.Is(err, stack.ErrNotFound) {
			return nil, err
		}
	}
}

// explainAbsence keeps a mistyped name from passing for a missing parameter.
func (d *deployment) explainAbsence(err error) error {
	if !d.outcome.NewEnvironment {
		return err
	}
	return fmt.Errorf("%w, so this would create a new environment: %w", d.NoSuchSource(), err)
}

// keys lists all that the version's parameters read, and that the stacks read or publish.
func (d *deployment) keys(stacks []session.Deployed) []string {
	var keys []string
	for _, v := range d.values {
		if v.IsStored() && !v.secret && v.text != "" {
			keys = append(keys, v.text)
		}
	}
	for _, s := range stacks {
		keys = slices.AppendSeq(keys, maps.Values(impact.Deployed(s.Description, s.Template, nil).Keys))
		for _, r := range s.Template.Resources() {
			if plan.IsLink(r.ID) {
				keys = append(keys, plan.LinkPath(r))
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// environment is what the whole version is evaluated in.
func (d *deployment) environment() cfn.Environment {
	return impact.Stack{Name: d.Source, Values: d.values.seen(d.world.Store)}.Environment(d.Caller)
}

// divide splits the version by the owners that AWS reports.
func (d *deployment) divide(stacks []session.Deployed) error {
	in := plan.Input{Template: d.Template, Env: d.environment()}
	var deployed []plan.DeployedStack
	for _, s := range stacks {
		deployed = append(deployed, plan.DeployedAs(s.Layer, s.Template, s.Resources))
		in.Exposed = append(in.Exposed, plan.ExposedBy(s.Template)...)
	}
	m, err := plan.NewMonolith(in)
	if err != nil {
		return cfn.InFile("the template", err)
	}
	if d.result, err = plan.Divide(m, d.Layout, deployed); err != nil {
		return err
	}
	d.outcome.New = arrivals(d.result)
	if d.outcome.NewEnvironment && d.result.Tombstone == "" {
		return errors.New("the layout leaves every resource of this template in the source\n" +
			"  Write one for it with: splitter plan --offline --template FILE")
	}
	return nil
}

// findStacks gives every layer its stack, in the layout's order.
func (d *deployment) findStacks(ctx context.Context, system *session.System, live []session.Deployed) error {
	var problems plan.Problems
	for _, layer := range d.result.Layout.Layers {
		s := &passes.Stack{Name: d.result.Layout.StackName(d.Source, layer.Name), Asked: map[cfn.Reference]bool{}}
		d.world.Stacks, d.layers[s.Name] = append(d.world.Stacks, s), layer
		if i := slices.IndexFunc(d.result.Stacks, func(final plan.Stack) bool { return final.Name == s.Name }); i >= 0 {
			s.Wanted = &passes.Wanted{Template: d.result.Stacks[i].Template}
		}
		found, isTaken, err := d.findStack(ctx, system, live, s.Name)
		switch {
		case isTaken && s.Wanted != nil:
			problems.Add("Delete that stack if it is of no use, or choose another name for the layer or the environment.",
				"a stack called %s exists already, and splitter did not make it", s.Name)
		case found != nil && !found.Status.Updatable():
			problems.Add("Read its events and mend it first: continue its rollback, or delete it if it was never created.",
				"%s is in the state %s, in which it cannot be updated", s.Name, found.Status)
		case found != nil:
			err = d.takeAsDeployed(s, *found)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", s.Name, err)
		}
	}
	// A further stack that has lost its last resource is in no layer.
	for _, found := range system.Targets {
		if d.world.Stack(found.Name) == nil && isRemains(found) {
			d.world.Stacks, d.remains[found.Name] = append(d.world.Stacks, &passes.Stack{Name: found.Name}), remains{found.ID, true}
		}
	}
	for _, s := range d.world.Stacks {
		if s.Wanted != nil {
			s.Wanted.Settings = d.settings(s)
			d.noteProtection(s)
			s.Differs = s.Deployed != nil && !haveSameTopics(s.Deployed.Settings, s.Wanted.Settings)
		}
	}
	return problems.Err()
}

// findStack gives the live stack of a name. If there is none, it notes what remains of one, or tells whether a stranger has the name.
func (d *deployment) findStack(
	ctx context.Context, system *session.System, live []session.Deployed, name string,
) (found *session.Deployed, isTaken bool, err error) {
	isIt := func(s session.Deployed) bool { return s.Name == name }
	if i := slices.IndexFunc(live, isIt); i >= 0 {
		return &live[i], false, nil
	}
	if i := slices.IndexFunc(system.Stacks(), isIt); i >= 0 {
		d.remains[name] = remains{system.Stacks()[i].ID, true}
		return nil, false, nil
	}
	isTaken, err = d.isNameTaken(ctx, name)
	return nil, isTaken, err
}

func (d *deployment) takeAsDeployed(s *passes.Stack, found session.Deployed) error {
	t, err := impact.Expanded(found.Description, found.Template, d.Caller)
	if err != nil {
		return err
	}
	s.Deployed = &passes.Deployed{
		Description: found.Description, Resources: found.Resources, Template: t, Hidden: map[string]string{},
	}
	if s.Wanted != nil {
		s.Wanted.Template = plan.WithAnalyticsOf(t, s.Wanted.Template)
	}
	return nil
}

// isNameTaken is false for a name that is free, or held by a shell that only our change sets made (F18).
func (d *deployment) isNameTaken(ctx context.Context, name string) (bool, error) {
	found, err := d.Cloud.Describe(ctx, name)
	if errors.Is(err, stack.ErrNotFound) {
		return false, nil
	} else if err != nil || found.Status != stack.ReviewInProgress {
		return err == nil, err
	}
	sets, err := d.Cloud.ChangeSets(ctx, found.ID)
	if err != nil || len(sets) == 0 || !stackop.AllOurs(sets) {
		return err == nil, err
	}
	d.remains[name] = remains{id: found.ID}
	return false, nil
}

// settings are a stack's own, or for a new one the source's, with the toolchain's and those given on top.
func (d *deployment) settings(s *passes.Stack) stack.Settings {
	var settings stack.Settings
	layer := d.layers[s.Name]
	for _, model := range slices.Concat([]*passes.Stack{s, d.world.Stack(d.Source)}, d.world.Stacks) {
		if model.Deployed == nil {
			continue
		}
		// Another target's protection and its own role say nothing of this stack.
		if settings = model.Deployed.Settings; model != s && model.Name != d.Source {
			settings.TerminationProtection = false
			if d.layers[model.Name].Role != "" {
				settings.RoleARN = ""
			}
		}
		break
	}
	if s.Deployed == nil {
		settings = session.TargetSettings(settings, plan.Stack{Layer: layer, Template: s.Wanted.Template})
	}
	settings = d.withToolchainSettings(s, settings)
	tags := map[string]string{}
	maps.Copy(tags, stackconfig.SendableTags(settings.Tags))
	maps.Copy(tags, d.Tags)
	if settings.Tags = tags; d.RoleARN != "" && layer.Role == "" {
		settings.RoleARN = d.RoleARN
	}
	return settings
}

// distrustBrokenLinks forgets what such a link holds, so that it is published anew and never passed on.
func (d *deployment) distrustBrokenLinks() {
	for _, link := range impact.BrokenLinks(d.Caller, d.described(), d.world.Store) {
		delete(d.world.Store, link.Path)
		switch {
		case link.Missing:
			d.addNote("The link %s has been deleted. It is published anew.", link.Path)
		case link.Wrong:
			d.addNote("The link %s has been overwritten. It is published anew.", link.Path)
		default:
			d.addNote("The link %s is not what its readers have. It is published anew, in case it was overwritten.", link.Path)
		}
	}
}

// described gives the deployed stacks as impact takes them.
func (d *deployment) described() []impact.Stack {
	var stacks []impact.Stack
	for _, s := range d.deployedStacks() {
		stacks = append(stacks, s.Deployed.Described())
	}
	return stacks
}
