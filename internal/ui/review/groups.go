package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/plan"
	"splitter/runbook"
)

// Group is the entries of a template to which a step does the same thing.
// Resources are grouped by the lists of the step's gate, so the groups add up to the gate's numbers.
type Group struct {
	// Title begins with the number of entries.
	Title, Note string
	// Clause is the part of the gate that lets the entries through, if they need one.
	Clause  Clause
	Entries []Entry

	noun, what string
}

// Entry is an edit with the name that it is shown under. One that the gate lists may have no lines.
type Entry struct {
	Edit
	Label, Type string
}

// Clause is one kind of change that a gate counts.
type Clause string

// The clauses.
const (
	Imports  Clause = "import"
	Removes  Clause = "remove"
	Adds     Clause = "add"
	Deletes  Clause = "delete"
	Respells Clause = "respell"
	Policies Clause = "policies"
)

// grouping sorts out the edits of one step.
type grouping struct {
	plan          *runbook.Plan
	step          runbook.Step
	before, after *cfn.Node
	resources     map[string]runbook.Resource
	// leaving is what the step's stack lets go of, if this is the step that gives it Retain.
	leaving []string
	// edits holds those to resources, until each is put in a group.
	edits   map[string]Edit
	kinds   []kind
	entries map[kind][]Entry
}

func groupEdits(p *runbook.Plan, step runbook.Step, before, after *cfn.Node, edits []Edit) []Group {
	g := grouping{
		plan: p, step: step, before: before, after: after, resources: byID(p), leaving: retainedBy(p, step),
		edits: map[string]Edit{}, entries: map[kind][]Entry{},
	}
	isResource := func(e Edit) bool { return e.Section == "Resources" && e.Name != "" }
	for _, edit := range keep(edits, isResource) {
		g.edits[edit.Name] = edit
	}
	unedited := keep(g.leaving, func(id string) bool { return g.edits[id].Name == "" && !g.resources[id].Absent })
	for _, planned := range step.Imports {
		g.addResources(g.imported, planned.ID)
	}
	g.addResources(g.orphaned, step.Allow.Orphan...)
	g.addResources(g.handedOver, step.Allow.HandOver...)
	g.addResources(g.added, step.Allow.Add...)
	g.addResources(g.deleted, step.Allow.Retire...)
	g.addResources(g.respelled, step.Allow.Rewrite...)
	g.addResources(g.policiesEdited, step.Allow.Policies...)
	g.addResources(g.unedited, unedited...)
	for _, edit := range edits {
		if _, ungrouped := g.edits[edit.Name]; isResource(edit) && ungrouped {
			g.addResources(g.unlisted, edit.Name)
		}
	}
	for _, edit := range edits {
		if !isResource(edit) {
			g.add(otherKind(edit), Entry{Edit: edit, Label: edit.key()})
		}
	}
	var groups []Group
	for _, k := range g.kinds {
		entries := g.entries[k]
		groups = append(groups, Group{
			Title: phrase.Count(len(entries), k.noun) + " " + k.what, Note: k.note + g.overlap(k), Clause: k.clause,
			Entries: entries, noun: k.noun, what: k.what,
		})
	}
	return groups
}

// Itemized gives the groups without which the gate's numbers would alarm or mislead: what is added or deleted,
// links that move along with the user's resources, and why more or fewer get Retain than leave.
func (d StepDiff) Itemized() string {
	moving := keep(d.Groups, func(g Group) bool { return g.Clause == Imports || g.Clause == Removes })
	retaining := keep(d.Groups, func(g Group) bool { return d.Phase == runbook.Retain && g.Clause == Policies })
	retained := keep(d.Groups, func(g Group) bool { return g.what == retainedAlready })
	shown := keep(d.Groups, func(g Group) bool { return g.Clause == Adds || g.Clause == Deletes })
	if slices.ContainsFunc(moving, func(g Group) bool { return g.noun == nounLink }) {
		shown = append(moving, shown...)
	}
	if len(retaining) > 1 || len(retained) > 0 {
		shown = slices.Concat(shown, retaining, retained)
	}
	var titles []string
	for _, g := range shown {
		titles = append(titles, g.Title)
	}
	return strings.Join(titles, "; ")
}

// retainedBy lists what a step protects so that it can leave. That is the stack's first update, but for one that expands SAM.
func retainedBy(p *runbook.Plan, step runbook.Step) []string {
	updates := keep(p.Steps, func(s runbook.Step) bool {
		return s.Stack == step.Stack && s.Operation == runbook.OpUpdate && s.Before.Expanded == ""
	})
	if step.Phase != runbook.Retain || len(updates) == 0 || updates[0].Number != step.Number {
		return nil
	}
	var leaving []string
	for _, later := range updates {
		leaving = append(leaving, later.Allow.Orphan...)
	}
	return leaving
}

func (g *grouping) add(k kind, entry Entry) {
	if len(g.entries[k]) == 0 {
		g.kinds = append(g.kinds, k)
	}
	g.entries[k] = append(g.entries[k], entry)
}

func (g *grouping) addResources(kindOf func(id string) kind, ids ...string) {
	for _, id := range ids {
		k := kindOf(id)
		entry := Entry{Edit: g.edits[id], Label: id, Type: g.resource(id).Type}
		if k.noun == nounTombstone {
			entry.Label = "Tombstone under the id " + id
		}
		g.add(k, entry)
		delete(g.edits, id)
	}
}

// resource is as the step leaves it, or as it was if the step removes it.
func (g *grouping) resource(id string) cfn.Resource {
	node := cmp.Or(g.after.Get("Resources", id), g.before.Get("Resources", id))
	return cfn.Resource{ID: id, Type: node.Get("Type").Scalar(), Node: node}
}

// overlap explains why more resources have their policies or order edited than the gate's last number says.
func (g *grouping) overlap(k kind) string {
	if k.clause != Respells {
		return ""
	}
	both := keep(g.entries[k], func(e Entry) bool {
		return slices.ContainsFunc(append(plan.Policies(), "DependsOn"), func(key string) bool {
			return !g.before.Get("Resources", e.Name, key).Equal(g.after.Get("Resources", e.Name, key))
		})
	})
	if len(both) == 0 {
		return ""
	}
	return fmt.Sprintf(" Policy or order changes too in %d of them, which the gate counts only here.", len(both))
}
