package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// comparison asks impact twice: for the first causes, as if every pin were in place, and for all that follows from them.
type comparison struct {
	session  *session.Session
	deployed map[string]*session.Deployed
	question impact.Question
	// secrets are the NoEcho values that were given.
	secrets map[string]string
	// kept names the stacks that were given no template, and stay as they are.
	kept []string
}

func (c *comparison) run(ctx context.Context, report *Report) {
	causes, successors := c.findCauses(ctx)
	whole := impact.Of(c.question)
	for _, found := range whole.Changes {
		if change, differs := c.change(found, causes, successors); differs {
			if change.Action == Update && stack.IsNested(change.Type) && len(found.Properties) > 0 && c.mayHoldData(ctx, found.Place) {
				change.Action, change.Stateful, change.Why = MayReplace, true, "what its own template would do is out of sight"
			}
			report.Changes = append(report.Changes, change)
		} else if found.Action != impact.Create && !plan.IsLink(found.LogicalID) {
			report.Unchanged++
		}
	}
	slices.SortFunc(report.Changes, func(a, b Change) int {
		return cmp.Or(gravity(b.Action)-gravity(a.Action), strings.Compare(a.String(), b.String()))
	})
	report.Broken = slices.DeleteFunc(whole.After.Broken(), func(fault string) bool {
		return slices.Contains(whole.Before.Broken(), fault)
	})
	report.Notes = append(report.Notes, c.notes(whole)...)
}

func (c *comparison) mayHoldData(ctx context.Context, nested Place) bool {
	stores, err := c.session.StoresIn(ctx, c.deployed[nested.Stack].Resources[nested.LogicalID])
	return len(stores) > 0 || err != nil
}

func gravity(action Action) int {
	return slices.Index([]Action{Create, Update, MayReplace, Replace, Delete}, action)
}

// findCauses pairs each deleted resource with its successor. Each pair makes the properties of their
// readers agree, so it goes round until it finds no more.
func (c *comparison) findCauses(ctx context.Context) (causes *impact.Report, successors map[Place]Place) {
	question := c.question
	question.StandsFor, successors = map[Place]Place{}, map[Place]Place{}
	for {
		causes = impact.Of(question)
		var deleted, created []Place
		for _, change := range causes.Changes {
			_, hasSuccessor := successors[change.Place]
			_, isSuccessor := question.StandsFor[change.Place]
			goes := change.Action == impact.Remove || change.NewType != ""
			if goes && !hasSuccessor && !plan.IsLink(change.LogicalID) {
				deleted = append(deleted, change.Place)
			}
			if (change.Action == impact.Create || change.NewType != "") && !isSuccessor {
				created = append(created, change.Place)
			}
		}
		pairs := pairUp(causes, deleted, created)
		maps.Copy(pairs, c.copies(causes, created))
		for successor, old := range pairs {
			question.StandsFor[successor], successors[old] = old, successor
		}
		if readMore := c.readLive(ctx, causes, successors); len(pairs) == 0 && !readMore {
			return causes, successors
		}
	}
}

// copies finds resources that the templates would make a second time, though their stack was given
// no template and goes on holding them.
func (c *comparison) copies(r *impact.Report, created []Place) map[Place]Place {
	pairs := map[Place]Place{}
	for _, name := range c.kept {
		for _, fresh := range created {
			written, _ := r.After.Resource(fresh)
			if old, exists := r.Before.Resource(Place{Stack: name, LogicalID: fresh.LogicalID}); exists && old.Type == written.Type {
				pairs[fresh] = Place{Stack: name, LogicalID: fresh.LogicalID}
			}
		}
	}
	return pairs
}

// change says what to report of one resource, if anything.
func (c *comparison) change(found impact.Change, causes *impact.Report, successors map[Place]Place) (Change, bool) {
	change := Change{Place: found.Place, Action: actionOf(found), Type: found.Type, Stateful: catalog.HoldsData(found.Type)}
	first := causes.Change(found.Place)
	successor, hasSuccessor := successors[found.Place]
	onlyFollows := len(found.Properties) > 0 && len(first.Properties) == 0
	switch {
	case found.Action == impact.Create:
		change.Stateful = false
		return change, !slices.Contains(slices.Collect(maps.Values(successors)), found.Place)
	case plan.IsLink(found.LogicalID):
		// A link holds nothing, and a reader that it leaves behind is reported as broken.
		return change, false
	case hasSuccessor:
		written, _ := causes.After.Resource(successor)
		first = causes.Compare(found.Place, successor)
		found, change.Action, change.Successor, change.Path = first, Delete, &successor, written.Path()
	case found.Action == impact.Remove || found.NewType != "":
		change.Why = c.whyDeleted(found)
		return change, true
	case found.MayVanish:
		written, _ := causes.After.Resource(found.Place)
		change.Why = "its condition " + written.Condition + " may be false"
	case gravity(change.Action) > gravity(actionOf(first)) || onlyFollows:
		change.Why = "it reads a resource that would be new, or a value that may change"
	}
	for _, name := range first.Causes {
		change.Pins = append(change.Pins, pin(causes, found.Place, name))
	}
	policies := slices.DeleteFunc(slices.Clone(found.Attributes), func(name string) bool { return !slices.Contains(plan.Policies(), name) })
	change.Properties = slices.Concat(found.Properties, policies)
	return change, hasSuccessor || found.MayVanish || len(change.Properties) > 0
}

func actionOf(c impact.Change) Action {
	switch {
	case c.Action == impact.Remove, c.NewType != "", c.MayVanish:
		return Delete
	case c.Action == impact.Same:
		return Update
	}
	return Action(c.Action)
}

func (c *comparison) whyDeleted(found impact.Change) string {
	i := slices.IndexFunc(c.question.After, func(s impact.Stack) bool { return s.Name == found.Stack })
	switch {
	case i < 0:
		return "there is no template for its stack"
	case found.NewType != "":
		return "its logical id is given to an " + found.NewType
	case c.question.After[i].Template.Has(found.LogicalID):
		return "its condition would be false"
	}
	return "it is in none of the templates"
}

// notes name the safeguards that the templates would give up.
func (c *comparison) notes(r *impact.Report) []string {
	var notes []string
	for name, by := range r.ChangedExports() {
		notes = append(notes,
			fmt.Sprintf("%s would drop or change the export %s, which CloudFormation refuses while a stack imports it.", by.Stack, name))
	}
	for _, change := range r.Changes {
		isRetained := func(side *impact.Side) bool {
			return cfn.Retains(side.Attribute(change.Place, "DeletionPolicy").Scalar())
		}
		if slices.Contains(change.Attributes, "DeletionPolicy") &&
			catalog.HoldsData(change.Type) && isRetained(r.Before) && !isRetained(r.After) {
			notes = append(notes, change.String()+" holds data, and would lose DeletionPolicy: Retain.")
		}
	}
	slices.Sort(notes)
	return notes
}

// withoutMarkers leaves out the tombstone and CDK's own record of versions, which are nothing of the user's.
func withoutMarkers(t *cfn.Template) *cfn.Template {
	return t.WithResources(t.Section("Resources").Filter(func(f cfn.Field) bool {
		r, _ := t.Resource(f.Key)
		return !plan.IsTombstone(r) && r.Type != catalog.CDKMetadata
	}))
}
