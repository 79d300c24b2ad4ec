package runbook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// ChangeSetPrefix starts the name of every change set of ours.
const ChangeSetPrefix = "splitter-"

// Sighting is what AWS reports of one stack, matched with the plan.
type Sighting struct {
	Name string
	// Description is nil if there is no such stack.
	Description *stack.Description
	// State is which of the plan's states the stack is in, and Reached the number of the step that
	// leads there, or 0.
	State   State
	Reached int
	// Husk is set for a stack of ours whose creation was not begun, or failed.
	Husk bool
	// Foreign says how the stack differs from every state of the plan.
	Foreign string
	// Expected is the state that the run last left the stack in, whatever has been deployed since.
	Expected State
	// Released is set once the stack has let go of the resources that leave it.
	Released bool
}

// Stuck says what to do about a stack that can take no change set, and is empty for any other.
func (s Sighting) Stuck() string {
	if s.Description == nil || s.Husk || s.Description.Status.Updatable() || s.Description.Status.InFlight() {
		return ""
	}
	remedy := "read its events, and ask AWS Support before you delete anything"
	switch s.Description.Status {
	case "UPDATE_ROLLBACK_FAILED":
		remedy = "mend the cause, then run: aws cloudformation continue-update-rollback --stack-name " + s.Name
	case stack.DeleteFailed:
		remedy = "read its events, and mend what kept it from being deleted"
	}
	return fmt.Sprintf("%s is in the state %s, in which it takes no update: %s", s.Name, s.Description.Status, remedy)
}

// Sightings are the stacks of a plan at one moment.
type Sightings []Sighting

// Of finds a stack by name.
func (all Sightings) Of(name string) Sighting {
	if i := slices.IndexFunc(all, func(s Sighting) bool { return s.Name == name }); i >= 0 {
		return all[i]
	}
	return Sighting{Name: name}
}

// Observer asks AWS where a plan's stacks stand. It changes nothing.
type Observer struct {
	Cloud Cloud
	Plan  *Plan
}

// Observe looks at every stack. With wait, it first lets any operation on them end.
func (o Observer) Observe(ctx context.Context, journal *Journal, wait bool) (Sightings, error) {
	names := o.Plan.StackNames()
	sightings := make(Sightings, len(names))
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		group.Go(func() error {
			description, err := o.Cloud.Describe(ctx, name)
			if err == nil && wait && description.Status.InFlight() {
				description, err = o.Cloud.AwaitStack(ctx, name, nil)
			}
			if err != nil && !errors.Is(err, stack.ErrNotFound) {
				return err
			}
			if sightings[i], err = o.match(ctx, journal, name, description); err != nil {
				return err
			}
			return o.weigh(ctx, journal, &sightings[i])
		})
	}
	return sightings, group.Wait()
}

func (o Observer) match(ctx context.Context, journal *Journal, name string, d *stack.Description) (Sighting, error) {
	if d != nil && d.Status == stack.DeleteComplete {
		d = nil
	}
	s := Sighting{Name: name, Description: d}
	from, _ := o.Plan.From.Stack(name)
	deployed := &deployedTemplate{}
	var err error
	switch {
	case d == nil:
	case d.Name != name || from.ID != "" && d.ID != from.ID:
		s.Foreign = "is not the stack that was planned for, though it has the name"
		return s, nil
	case d.Status == stack.ReviewInProgress:
		return s, o.matchShell(ctx, journal, &s)
	default:
		if deployed.text, err = o.Cloud.Template(ctx, d.ID, stack.Original); err != nil {
			return s, err
		}
	}
	states := []Step{{After: from.State}}
	for _, step := range o.Plan.Steps {
		if step.Stack == name && step.Advances() {
			states = append(states, step)
		}
	}
	slices.Reverse(states)
	// Comparing text is cheap and almost always enough.
	at := slices.IndexFunc(states, func(step Step) bool { return deployed.text == o.Plan.Templates[step.After.Template] })
	if at < 0 && d != nil {
		at = slices.IndexFunc(states, func(step Step) bool { return o.deploys(deployed, step.After) })
	}
	failedCreate := d != nil && slices.Contains([]stack.Status{stack.RollbackComplete, "CREATE_FAILED", "ROLLBACK_FAILED", stack.DeleteFailed}, d.Status)
	if !failedCreate && at >= 0 && at+1 < len(states) && d != nil && strings.HasSuffix(string(d.Status), "_ROLLBACK_FAILED") && !o.Plan.Journaled(journal, Done, states[at]) {
		// A stack that could not roll back may still show the template that failed.
		at++
	}
	switch {
	case failedCreate && (at >= 0 && states[at].Operation == OpCreate || from.ID != "" && from.State.Template == ""):
		s.Husk = true
	case d != nil && at < 0 && o.lostPolicies(journal, deployed, states, &s):
		s.Foreign = o.changedParameter(d)
	case d == nil && at < 0:
		s.Foreign = "has been deleted"
	case at < 0 && from.State.Template == "" && o.Plan.lastDone(journal, name).Number == 0:
		s.Foreign = "exists already, and this run did not make it"
	case at < 0:
		s.Foreign = "has a template that this run did not deploy"
	default:
		s.State, s.Reached = states[at].After, states[at].Number
		s.Foreign = o.changedParameter(d)
	}
	return s, nil
}

func touched(journal *Journal, name string) bool {
	return slices.ContainsFunc(journal.Entries, func(e Entry) bool { return e.Kind == Intent && e.Stack == name })
}

// matchShell claims a stack that only a change set has brought about (F18), if that was ours.
func (o Observer) matchShell(ctx context.Context, journal *Journal, s *Sighting) error {
	sets, err := o.Cloud.ChangeSets(ctx, s.Description.ID)
	theirs := slices.ContainsFunc(sets, func(cs stack.ChangeSet) bool { return !strings.HasPrefix(cs.Name, ChangeSetPrefix) })
	if s.Husk = !theirs && (len(sets) > 0 || touched(journal, s.Name)); !s.Husk {
		s.Foreign = "exists already, under review, and this run did not make it"
	}
	return err
}

func (o Observer) changedParameter(d *stack.Description) string {
	if d == nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(d.Parameters)) {
		if want, ok := o.Plan.Parameters[name]; ok && !cfn.SameMangled(want.Effective(), d.Parameters[name].Effective()) {
			return fmt.Sprintf("has been deployed with another value for the parameter %s", name)
		}
	}
	return ""
}

// Values gathers the learned values that the stacks themselves show.
func (all Sightings) Values() map[string]string {
	values := map[string]string{}
	for _, s := range all {
		if s.Description == nil || s.Foreign != "" {
			continue
		}
		for name, output := range s.Description.Outputs {
			if key, ok := strings.CutPrefix(name, ProbePrefix); ok {
				values[key] = output.Value
			}
		}
	}
	return values
}

// Pending lists the steps that are still to do. A step that leaves no trace, such as a rehearsal,
// is done once something after it is.
func (p *Plan) Pending(all Sightings) []Step {
	latestWave := 0
	for _, s := range all {
		if s.Reached > 0 {
			latestWave = max(latestWave, p.Steps[s.Reached-1].Wave)
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Steps), func(step Step) bool {
		s := all.Of(step.Stack)
		if step.Operation == OpDelete {
			return s.Description == nil
		}
		return step.Number <= s.Reached || step.Operation == OpRehearse && step.Wave < latestWave
	})
}
