package runbook

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/stack"
)

// ObservedStack is what AWS reports of one stack, matched with the plan.
type ObservedStack struct {
	Name string
	// Description is nil if there is no such stack.
	Description *stack.Description
	// State is which of the plan's states the stack is in, and Reached the number of the step that
	// leads there, or 0.
	State   State
	Reached int
	// NeverCreated is set for a stack of ours whose creation was not begun, or failed.
	NeverCreated bool
	// Foreign says how the stack differs from every state of the plan.
	Foreign string
	// InOtherRun is set if its template is none of the plan's, and bears the mark of a run.
	InOtherRun bool
	// Expected is the state that the run last left the stack in, whatever has been deployed since.
	Expected State
	// Released is set once the stack has let go of the resources that leave it.
	Released bool
}

// Stuck says what to do about a stack that can take no change set, and is empty for any other.
func (s ObservedStack) Stuck() string {
	if s.Description == nil || s.NeverCreated || s.Description.Status.Updatable() || s.Description.Status.InFlight() {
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

// Observation is how the stacks of a plan are at one moment.
type Observation []ObservedStack

// Of finds a stack by name.
func (all Observation) Of(name string) ObservedStack {
	if i := slices.IndexFunc(all, func(s ObservedStack) bool { return s.Name == name }); i >= 0 {
		return all[i]
	}
	return ObservedStack{Name: name}
}

// Values gathers the learned values that the stacks themselves show.
func (all Observation) Values() map[string]string {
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
func (p *Plan) Pending(all Observation) []Step {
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
		overtaken := step.Operation == OpRehearse && step.Wave < latestWave
		return step.Number <= s.Reached || overtaken
	})
}

// ForeignError means that someone else has changed stacks of the run.
type ForeignError struct {
	Stacks Observation
}

func (e *ForeignError) Error() string {
	var lines []string
	for _, s := range e.Stacks {
		lines = append(lines, "the stack "+s.Name+" "+s.Foreign)
	}
	return strings.Join(lines, "\n")
}

// Foreign gives a *ForeignError if someone else has changed any of the stacks.
func (all Observation) Foreign() error {
	foreign := slices.DeleteFunc(slices.Clone(all), func(s ObservedStack) bool { return s.Foreign == "" })
	if len(foreign) == 0 {
		return nil
	}
	return &ForeignError{foreign}
}
