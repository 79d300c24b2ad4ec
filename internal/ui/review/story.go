package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitter/plan"
	"splitter/runbook"
)

// Story is all that a plan does to one resource.
type Story struct {
	runbook.Resource
	Fate string `json:"fate"`
	// Reason says why it ends in the stack that it does.
	Reason string  `json:"reason"`
	Events []Event `json:"events"`
	// Values are what it passes on, within its stack or through a link.
	Values []Value `json:"values,omitempty"`
	// Publishes are the links that carry its values, and Reads those that it comes to depend on.
	Publishes []plan.Link `json:"publishes,omitempty"`
	Reads     []plan.Link `json:"reads,omitempty"`
	// Diff compares its text before the run with its text after.
	Diff []string `json:"diff,omitempty"`
}

// Event is what one step does to a resource.
type Event struct {
	Step  int    `json:"step"`
	Stack string `json:"stack"`
	What  string `json:"what"`
}

// Tell gives the story of the resource that goes by this name, or else of the only one whose id or path contains it.
func Tell(p *runbook.Plan, name string) (Story, error) {
	r, err := findResource(p, name)
	if err != nil {
		return Story{}, err
	}
	reads, err := indexReads(p)
	if err != nil {
		return Story{}, err
	}
	story := tell(p, reads, r)
	from, _ := p.From.Stack(r.From)
	to, _ := p.To.Stack(r.To)
	first, last, err := documents(p, runbook.Step{Before: from.State, After: to.State})
	for _, edit := range compare("Resources", r.ID, first.Get("Resources", r.ID), last.Get("Resources", r.ID)) {
		story.Diff = edit.Lines
	}
	return story, err
}

// tell gives a story without its diff.
func tell(p *runbook.Plan, reads readIndex, r runbook.Resource) Story {
	return Story{
		Resource: r, Fate: fate(r), Reason: reason(p, reads, r), Events: events(p, r), Values: reads.values[r.ID], Reads: reads.links[r.ID],
		Publishes: keep(p.To.Links, func(link plan.Link) bool { return link.Producer == r.ID }),
	}
}

// Route says what happens to the resource, and between which stacks.
func (s Story) Route() string {
	switch {
	case s.From == s.To:
		return "stays in " + s.From
	case s.Moves():
		return "moves from " + s.From + " to " + s.To
	}
	return "from " + s.From + " to " + s.To + ", " + s.Fate
}

// ImportedBy spells out the import identifier.
func (s Story) ImportedBy() string {
	var parts []string
	for _, key := range s.Identifier {
		parts = append(parts, key.Name+" = "+cmp.Or(key.Value, "(learned during the run)"))
	}
	return strings.Join(parts, ", ")
}

func findResource(p *runbook.Plan, name string) (runbook.Resource, error) {
	var matches []runbook.Resource
	for _, isMatch := range []func(runbook.Resource) bool{
		func(r runbook.Resource) bool { return r.ID == name || r.Path == name },
		func(r runbook.Resource) bool {
			// The CDK calls a construct's main resource "Resource".
			return strings.HasSuffix(strings.ToLower("/"+r.Path), strings.ToLower("/"+name+"/Resource"))
		},
		func(r runbook.Resource) bool { return r.PhysicalID == name },
		func(r runbook.Resource) bool {
			return strings.Contains(strings.ToLower(r.ID+"\n"+r.Path), strings.ToLower(name))
		},
	} {
		if matches = keep(p.Resources, isMatch); len(matches) > 0 {
			break
		}
	}
	const most = 12
	switch len(matches) {
	case 0:
		return runbook.Resource{}, fmt.Errorf("the plan has no resource like %q\n  Give a logical id or a construct path, or a part of one", name)
	case 1:
		return matches[0], nil
	}
	return runbook.Resource{}, fmt.Errorf("%d resources are like %q. Name one, such as:\n  %s",
		len(matches), name, strings.Join(ids(matches[:min(most, len(matches))]), "\n  "))
}

func events(p *runbook.Plan, r runbook.Resource) []Event {
	var all []Event
	for _, step := range p.Steps {
		if step.Stack != r.From && step.Stack != r.To && step.Stack != p.Source {
			continue
		}
		if what := happens(step, r); what != "" {
			all = append(all, Event{Step: step.Number, Stack: step.Stack, What: what})
		}
	}
	return all
}

func happens(step runbook.Step, r runbook.Resource) string {
	listed := func(ids []string) bool { return slices.Contains(ids, r.ID) }
	imported := slices.ContainsFunc(step.Imports, func(a runbook.PlannedImport) bool { return a.ID == r.ID })
	switch {
	case imported && step.Operation == runbook.OpRehearse:
		return "its import is rehearsed"
	case imported:
		return "imported"
	case listed(step.Allow.Orphan):
		return "let go: it keeps running, in no stack"
	case listed(step.Allow.HandOver):
		return "the old copy is let go with Retain, and the new one stays in force"
	case slices.Contains(step.Allow.Add, runbook.StandInID(r.ID)):
		return "a stand-in with the same statements is made, under another name"
	case listed(step.Allow.Add) && slices.Contains(step.Allow.Retire, runbook.StandInID(r.ID)):
		return "made anew, and then its stand-in is deleted"
	case listed(step.Allow.Add) && r.Recreate != "" && step.Stack == r.To:
		return "made anew"
	case listed(step.Allow.Retire) && r.Recreate != "" && step.Stack == r.From:
		return "the old one is deleted"
	case listed(step.Allow.Add):
		return "a tombstone, which is an empty marker, takes its id so that the old template is refused"
	case listed(step.Allow.Retire):
		return "the tombstone under its logical id is removed"
	case listed(step.Allow.Rewrite):
		return "its references are written in another way, with equal values"
	case listed(step.Allow.Policies) && (step.Phase == runbook.Retain || r.Recreate == plan.Overwrite && step.Stack == r.From):
		return "protected by Retain"
	case listed(step.Allow.Policies):
		return "only its policies or DependsOn change"
	}
	return ""
}
