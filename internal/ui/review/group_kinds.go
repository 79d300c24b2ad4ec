package review

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/plan"
	"splitter/runbook"
)

// The nouns by which resources are counted.
const (
	nounResource    = "resource"
	nounLink        = "link"
	nounTombstone   = "tombstone"
	nounPlaceholder = "empty placeholder"
	nounStandIn     = "stand-in"
)

const retainedAlready = "under Retain already, with no edit"

// kind is what the entries of one group have in common.
type kind struct {
	clause           Clause
	noun, what, note string
}

func (g *grouping) noun(id string) string {
	switch {
	case plan.IsLink(id):
		return nounLink
	case id == runbook.Placeholder:
		return nounPlaceholder
	case runbook.IsStandIn(id):
		return nounStandIn
	case plan.IsTombstone(g.resource(id)):
		return nounTombstone
	}
	return nounResource
}

func (g *grouping) imported(id string) kind {
	if g.step.Operation == runbook.OpRehearse {
		return kind{Imports, g.noun(id), "in the trial import", "The change set is never executed."}
	}
	return kind{Imports, g.noun(id), "imported under Retain", "The stack takes over what is running. Nothing is created."}
}

func (g *grouping) orphaned(id string) kind {
	if g.resources[id].Absent {
		return textOnly(Removes, "removed")
	}
	destination := g.resources[id].To
	for _, later := range g.plan.Steps {
		if destination == "" && slices.ContainsFunc(later.Imports, func(planned runbook.PlannedImport) bool { return planned.ID == id }) {
			destination = later.Stack
		}
	}
	what := "leaving under Retain"
	if destination != "" {
		what = "leaving for " + destination + " under Retain"
	}
	return kind{Removes, g.noun(id), what, "Only the text leaves the template. Nothing is deleted."}
}

func (g *grouping) handedOver(string) kind {
	return kind{Removes, nounResource, "let go under Retain", "The copy in the new stack has been written over the old one, and stays in force."}
}

func (g *grouping) added(id string) kind {
	switch noun := g.noun(id); noun {
	case nounLink:
		return kind{Adds, noun, "published", "A link gets the value that its resource has now."}
	case nounTombstone:
		return kind{Adds, noun, "added", "This is not " + id + ", which lives on in " + g.resources[id].To + ". " +
			"It is an empty marker with the same id, so that CloudFormation refuses the old template."}
	case nounPlaceholder:
		return kind{Adds, noun, "added", "A template must hold at least one resource."}
	case nounStandIn:
		return kind{Adds, noun, "made", "A copy of a policy under another name, in force while the policy changes stacks."}
	}
	return kind{Adds, nounResource, "made anew", "The layout asks for it."}
}

func (g *grouping) deleted(id string) kind {
	switch noun := g.noun(id); noun {
	case nounLink:
		return kind{Deletes, noun, "deleted", "No other stack needs the value any more."}
	case nounTombstone, nounPlaceholder:
		return kind{Deletes, noun, "removed", "This is an empty marker, and no resource of yours."}
	case nounStandIn:
		return kind{Deletes, noun, "deleted", "It goes only after the policy itself has been made."}
	}
	return kind{Deletes, nounResource, "deleted here, and made anew in " + g.resources[id].To, "The layout asks for it."}
}

func (g *grouping) respelled(id string) kind {
	const note = "This is what the gate calls respelling: the text changes, and the value must not."
	was, is := linksRead(g.before.Get("Resources", id)), linksRead(g.after.Get("Resources", id))
	what := "respelled to equal values"
	switch {
	case plan.IsLink(id):
		what = "given the same value in another way"
	case slices.ContainsFunc(is, func(link string) bool { return !slices.Contains(was, link) }):
		what = "reading a link of equal value"
	case len(is) < len(was):
		what = "reading a value directly, in place of its link"
	}
	return kind{Respells, g.noun(id), what, note}
}

func linksRead(resource *cfn.Node) []string {
	var links []string
	for _, read := range cfn.References(resource) {
		if link, ok := plan.LinkRead(read.Name); ok {
			links = append(links, link)
		}
	}
	return links
}

func (g *grouping) policiesEdited(id string) kind {
	switch {
	case g.resources[id].Absent:
		return textOnly(Policies, "edited")
	case slices.Contains(g.leaving, id):
		return kind{Policies, g.noun(id), "given Retain", "CloudFormation does not delete what leaves a stack under Retain."}
	case g.step.Phase == runbook.Retain:
		return kind{Policies, g.noun(id), "staying and guarded against replacement",
			"A later step respells what stays. Should CloudFormation replace it all the same, the original is kept."}
	}
	return kind{Policies, g.noun(id), "changing policy or order only", "Only DeletionPolicy, UpdateReplacePolicy or DependsOn changes."}
}

func (g *grouping) unedited(id string) kind {
	return kind{noun: g.noun(id), what: retainedAlready, note: "The gate does not count these."}
}

// unlisted is for an edit that no list of the gate has: the stack is deleted, or no change set will show it.
func (g *grouping) unlisted(id string) kind {
	switch action := g.edits[id].Action; {
	case g.resources[id].Absent:
		return textOnly("", action)
	case g.step.Operation == runbook.OpDelete:
		return kind{noun: g.noun(id), what: "deleted with the stack"}
	default:
		return kind{noun: g.noun(id), what: action + " in the text"}
	}
}

func textOnly(clause Clause, action string) kind {
	return kind{clause, nounResource, action + " as text only", "A resource whose condition is false does not exist."}
}

// otherKind is for what is no resource.
func otherKind(e Edit) kind {
	switch {
	case e.Section == "Outputs" && strings.HasPrefix(e.Name, runbook.ProbePrefix):
		return kind{noun: "temporary output", what: e.Action, note: "The run learns a value through each."}
	case e.Section == "Outputs" && e.Name == runbook.RunOutput:
		return kind{noun: "progress mark", what: e.Action, note: "An output that shows how far the run has got."}
	case e.Section == "Parameters" && strings.HasPrefix(e.Name, plan.ReadPrefix):
		return kind{noun: "link parameter", what: e.Action, note: "The stack reads a link through each."}
	case e.Section == "Parameters" && strings.HasPrefix(e.Name, runbook.SeedPrefix):
		return kind{noun: "temporary parameter", what: e.Action, note: "Each gives a link its value while the resource is in another stack."}
	case e.Section == "Metadata" && strings.HasPrefix(e.Name, plan.Reserved):
		return kind{noun: "note", what: "for later deploys " + e.Action,
			note: "splitter keeps this in the template's Metadata, such as what depends on another stack. It changes no resource."}
	case e.Section == "Outputs" && e.Action == "changed":
		return kind{noun: "output", what: "respelled to equal values"}
	case slices.Contains([]string{"Parameters", "Outputs", "Conditions", "Mappings", "Rules"}, e.Section) && e.Name != "":
		return kind{noun: strings.ToLower(strings.TrimSuffix(e.Section, "s")), what: e.Action}
	}
	return kind{noun: "other part", what: "of the template " + e.Action}
}
