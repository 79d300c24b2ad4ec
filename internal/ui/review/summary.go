package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/plan"
	"splitter/runbook"
)

// Summary is a plan at a glance. Making one parses no template, unless that has a transform.
type Summary struct {
	Source  string        `json:"source"`
	Account string        `json:"account"`
	Region  string        `json:"region"`
	Digest  string        `json:"digest"`
	Stage   migrate.Stage `json:"stage"`
	// Moving counts the live resources that change owner by import.
	Moving    int                `json:"moving"`
	Waves     int                `json:"waves"`
	Stacks    []Stack            `json:"stacks"`
	Flows     []Flow             `json:"flows"`
	Links     []plan.Link        `json:"links"`
	Steps     []Step             `json:"steps"`
	Resources []runbook.Resource `json:"resources"`
	// Secrets names the NoEcho parameters that the run will ask for.
	Secrets     []string    `json:"secrets,omitempty"`
	Proof       plan.Proof  `json:"proof"`
	Risks       []string    `json:"risks,omitempty"`
	Permissions Permissions `json:"permissions"`
}

// Stack is what a plan does to one stack. Before and After count the monolith's resources, not links.
type Stack struct {
	Name      string `json:"name"`
	Layer     string `json:"layer"`
	New       bool   `json:"new,omitempty"`
	Deleted   bool   `json:"deleted,omitempty"`
	Protected bool   `json:"protected,omitempty"`
	Before    int    `json:"before"`
	After     int    `json:"after"`
	Stateful  int    `json:"stateful"`
	Links     int    `json:"links"`
	// QuotaBefore and QuotaAfter count as CloudFormation does: links, the tombstone and what transforms add too.
	QuotaBefore int `json:"quotaBefore"`
	QuotaAfter  int `json:"quotaAfter"`

	// With After and Links, these make up QuotaAfter.
	absent, generated, tombstones int
}

// Flow counts the links that one stack publishes and another reads.
type Flow struct {
	Producer string `json:"producer"`
	Reader   string `json:"reader"`
	Links    int    `json:"links"`
	// Back is set when the reader is deployed before the producer.
	Back bool `json:"back,omitempty"`
}

// Step is a step without its templates and arguments.
type Step struct {
	Number    int               `json:"number"`
	Phase     runbook.Phase     `json:"phase"`
	Wave      int               `json:"wave"`
	Stack     string            `json:"stack"`
	Operation runbook.Operation `json:"operation"`
	Purpose   string            `json:"purpose"`
	Gate      string            `json:"gate"`
	// Unowned is set if resources may belong to no stack while the step runs.
	Unowned bool `json:"unowned,omitempty"`
}

func summarize(saved *session.Saved, bucket string) Summary {
	p := saved.Plan
	summary := Summary{
		Permissions: PermissionsFor(p, bucket),
		Source:      p.Source, Account: p.Account, Region: p.Region, Digest: saved.Digest, Stage: migrate.StageOf(saved),
		Moving: len(p.Moving()), Waves: len(runbook.ByWave(p.Steps)), Flows: flows(p), Links: p.To.Links, Steps: Outline(p, p.Steps),
		Resources: p.Resources, Secrets: runbook.Secrets(p.Steps), Proof: p.Proof, Risks: p.Risks,
	}
	for _, name := range p.StackNames() {
		summary.Stacks = append(summary.Stacks, countStack(p, name))
	}
	return summary
}

// Outline describes some of a plan's steps.
func Outline(p *runbook.Plan, steps []runbook.Step) []Step {
	var outline []Step
	for _, s := range steps {
		outline = append(outline, Step{s.Number, s.Phase, s.Wave, s.Stack, s.Operation, s.Purpose, s.Expectation(), p.Unowned(s.Wave)})
	}
	return outline
}

func countStack(p *runbook.Plan, name string) Stack {
	from, existed := p.From.Stack(name)
	to, remains := p.To.Stack(name)
	s := Stack{Name: name, Layer: cmp.Or(to.Layer, from.Layer), New: !existed, Deleted: !remains, Protected: to.Settings.TerminationProtection}
	for _, r := range p.Resources {
		if r.From == name {
			s.QuotaBefore++
		}
		if r.From == name && !r.Absent {
			s.Before++
		}
		switch {
		case r.To != name:
		case r.Absent:
			s.absent++
		case r.Stateful:
			s.After, s.Stateful = s.After+1, s.Stateful+1
		default:
			s.After++
		}
	}
	s.Links = len(keep(p.To.Links, func(link plan.Link) bool { return link.Layer == to.Layer }))
	s.QuotaBefore += len(keep(p.From.Links, func(link plan.Link) bool { return link.Layer == from.Layer }))
	if name == p.Source {
		// The source has a tombstone while it has any target.
		s.QuotaBefore += p.Generated + min(1, len(p.From.Stacks)-1)
		s.generated, s.tombstones = p.Generated, min(1, len(p.To.Stacks)-1)
	}
	s.QuotaAfter = s.After + s.Links + s.absent + s.generated + s.tombstones
	return s
}

// Total adds up the stacks.
func (s Summary) Total() Stack {
	var t Stack
	for _, stack := range s.Stacks {
		t.Before, t.After, t.Stateful, t.Links = t.Before+stack.Before, t.After+stack.After, t.Stateful+stack.Stateful, t.Links+stack.Links
		t.QuotaBefore, t.QuotaAfter = t.QuotaBefore+stack.QuotaBefore, t.QuotaAfter+stack.QuotaAfter
		t.absent, t.generated, t.tombstones = t.absent+stack.absent, t.generated+stack.generated, t.tombstones+stack.tombstones
	}
	return t
}

// Fullest has the size of the largest stack before the run, and that of the largest after.
func (s Summary) Fullest() Stack {
	var most Stack
	for _, stack := range s.Stacks {
		most.QuotaBefore, most.QuotaAfter = max(most.QuotaBefore, stack.QuotaBefore), max(most.QuotaAfter, stack.QuotaAfter)
	}
	return most
}

// Makeup gives QuotaAfter as a sum.
func (s Stack) Makeup() string {
	parts := []string{fmt.Sprint(s.After, " of yours")}
	for _, part := range []struct {
		n    int
		text string
	}{
		{s.generated, fmt.Sprint(s.generated, " from transforms")},
		{s.absent, fmt.Sprint(s.absent, " with a false condition")},
		{s.Links, phrase.Count(s.Links, nounLink)},
		{s.tombstones, phrase.Count(s.tombstones, nounTombstone)},
	} {
		if part.n > 0 {
			parts = append(parts, part.text)
		}
	}
	return strings.Join(parts, " + ")
}

// Remark says what is special about a stack, if anything.
func (s Stack) Remark() string {
	switch {
	case s.Deleted:
		return "emptied and deleted"
	case s.New && s.Protected:
		return "new, protected"
	case s.New:
		return "new"
	case s.Protected:
		return "protected"
	}
	return ""
}

func flows(p *runbook.Plan) []Flow {
	var all []Flow
	for i, reader := range p.To.Stacks {
		for j, producer := range p.To.Stacks {
			links := keep(p.To.Links, func(link plan.Link) bool {
				return i != j && link.Layer == producer.Layer && slices.Contains(link.Readers, reader.Layer)
			})
			if len(links) > 0 {
				all = append(all, Flow{Producer: producer.Name, Reader: reader.Name, Links: len(links), Back: j > i})
			}
		}
	}
	return all
}

// MovingData lists the stateful resources that change owner.
func (s Summary) MovingData() []runbook.Resource {
	return s.inStackOrder(func(r runbook.Resource) bool { return r.Stateful && r.Moves() })
}

// Recreated lists the resources that are made anew.
func (s Summary) Recreated() []runbook.Resource {
	return s.inStackOrder(func(r runbook.Resource) bool { return r.Recreate != "" })
}

func (s Summary) inStackOrder(wanted func(runbook.Resource) bool) []runbook.Resource {
	resources, order := keep(s.Resources, wanted), names(s.Stacks)
	slices.SortStableFunc(resources, func(a, b runbook.Resource) int { return slices.Index(order, a.To) - slices.Index(order, b.To) })
	return resources
}

// fate says in a few words what happens to a resource.
func fate(r runbook.Resource) string {
	switch {
	case r.From == r.To:
		return "stays"
	case r.Absent:
		return "text moves (its condition is false)"
	case r.Recreate == plan.DeleteFirst:
		return "deleted, then made anew: a gap in service"
	case r.Recreate == plan.StandIn:
		return "made anew while a stand-in is in force: no gap"
	case r.Recreate == plan.Overwrite:
		return "made anew over the old one: no gap"
	case r.Recreate != "":
		return "made anew, then the old one is deleted"
	}
	return "moves"
}
