package impact

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

func (r *Report) compare(place Place) Change {
	was, existed := r.Before.Resource(place)
	written, exists := r.After.Resource(place)
	change := Change{Place: place, Action: Same, Type: was.Type}
	switch {
	case !existed && !exists:
	case !existed:
		change.Action, change.Type = Create, written.Type
		change.TakesBack = r.originalFor(change)
	case !exists && r.isMadeAgain(place):
	case !exists:
		change.Action = Remove
		change.Retained = cfn.Retains(r.Before.Attribute(place, "DeletionPolicy").Scalar())
	case catalog.DeployedType(was.Type) != catalog.DeployedType(written.Type):
		change.Action, change.NewType = Replace, written.Type
	case was.Type != written.Type:
		// One side is SAM's form of the other, and only its change set can compare them.
		change.Action = Update
	default:
		change = r.Compare(place, place)
		if _, isGoingBack := r.question.Found[place]; isGoingBack && change.Renews() || r.surelyNeedsAnother(change) {
			change.TakesBack = r.originalFor(change)
		}
	}
	return change
}

// isMadeAgain recognises a stack that was left in its processed form by an import (F66). What SAM
// made is written out there, and SAM will make it again.
func (r *Report) isMadeAgain(place Place) bool {
	before, after := r.Before.byName[place.Stack], r.After.byName[place.Stack]
	if after == nil || before.Template.IsTransformed() || !after.Template.IsTransformed() {
		return false
	}
	written, _ := before.Template.Resource(place.LogicalID)
	return !after.Template.Has(place.LogicalID) && !catalog.HoldsData(written.Type) && len(Makers(after.Template, place.LogicalID)) > 0
}

// Makers names the resources from which a transform could make one that the template does not declare.
func Makers(t *cfn.Template, id string) []string {
	var makers []string
	for _, r := range t.Resources() {
		isNamedAfterIt := strings.HasPrefix(id, r.ID) || strings.HasPrefix(id, "Serverless")
		if plan.MakesOthers(r) && isNamedAfterIt {
			makers = append(makers, r.ID)
		}
	}
	return makers
}

// Compare says what it would take to turn the deployed resource at one place into the version's at another.
func (r *Report) Compare(old, next Place) Change {
	was, _ := r.Before.Resource(old)
	written, _ := r.After.Resource(next)
	change := Change{Place: old, Action: Same, Type: was.Type}
	before, after := r.Before.evaluate(old), r.After.evaluate(next)
	change.Attributes = differingKeys(before.attributes, after.attributes)
	undecided := true
	for _, name := range differingKeys(before.properties, after.properties) {
		from, to := r.Before.followed(old.Stack, before.properties.Get(name)), r.After.followed(next.Stack, after.properties.Get(name))
		if live := r.question.Live[old].Get(name); live != nil && !cfn.IsKnown(from) {
			from = live
		}
		if sameValue(from, to) {
			continue
		}
		change.Properties = append(change.Properties, name)
		action := OfProperty(was.Type, name, from, to, after.attributes.Get("UpdatePolicy"))
		if change.Action = graver(change.Action, action); action != Update {
			change.Causes = append(change.Causes, name)
			undecided = undecided && !surelyDiffers(from, to) && r.awaitsLink(next, written.Properties().Get(name), to)
		}
	}
	// Any edit has AWS resolve those anew (F56).
	if moved := r.question.Moved[Physical{old, r.deployedAt(old).physicalID}]; len(moved) > 0 && len(change.Properties) > 0 {
		change.Action, undecided = graver(change.Action, MayReplace), false
		for _, name := range moved {
			change.Properties, change.Causes = with(change.Properties, name), with(change.Causes, name)
		}
	}
	change.Undecided = undecided && change.Action == MayReplace
	change.InPlace = len(change.Causes) == 1 && overwritesSecret(was.Type, change.Causes[0])
	if written.Condition != "" {
		from, _ := r.Before.byName[old.Stack].eval.Condition(was.Condition)
		if to, err := r.After.byName[next.Stack].eval.Condition(written.Condition); err == nil && !to.Is(cfn.Bool) && !to.Equal(from) {
			change.Action, change.MayVanish = graver(change.Action, Update), true
		}
	}
	return change
}

// Unread lists each resource for which the version writes out a value, such as an ARN or a zone, that
// the deployed expression may have come to. Only the resource itself can tell. successors, if not nil,
// gives the new resources to compare deployed ones with.
func (r *Report) Unread(successors map[Place]Place) []Original {
	var unread []Original
	for _, old := range r.Before.Places() {
		next, change := old, r.Change(old)
		if successor, paired := successors[old]; paired {
			next, change = successor, r.Compare(old, successor)
		}
		isWrittenOut := func(name string) bool {
			value := r.After.Properties(next).Get(name)
			return value != nil && cfn.IsKnown(value) && !cfn.IsKnown(r.Before.Properties(old).Get(name))
		}
		_, asked := r.question.Live[old]
		if asked || plan.IsLink(old.LogicalID) || !slices.ContainsFunc(change.Properties, isWrittenOut) {
			continue
		}
		if original, _ := r.Describe(old); original.Identifier != nil {
			unread = append(unread, original)
		}
	}
	return unread
}

// awaitsLink reports whether a value is unknown only because a link has yet to show it.
func (r *Report) awaitsLink(place Place, expression, value *cfn.Node) bool {
	readsLink := slices.ContainsFunc(r.After.Needs(place.Stack, expression), func(need Place) bool { return plan.IsLink(need.LogicalID) })
	return readsLink && !cfn.IsKnown(value) && !cfn.Mentions(value, surelyNew, perhapsNew)
}

func (r *Report) surelyNeedsAnother(change Change) bool {
	before, after := r.Before.Properties(change.Place), r.After.Properties(change.Place)
	return change.Renews() && slices.ContainsFunc(change.Causes, func(name string) bool {
		return surelyDiffers(before.Get(name), after.Get(name))
	})
}

func graver(a, b Action) Action {
	order := []Action{Same, Update, MayReplace, Replace}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// differingKeys names the entries of two maps whose values differ.
func differingKeys(before, after *cfn.Node) []string {
	var names []string
	for _, f := range slices.Concat(before.Entries(), after.Entries()) {
		if !slices.Contains(names, f.Key) && !sameValue(before.Get(f.Key), after.Get(f.Key)) {
			names = append(names, f.Key)
		}
	}
	slices.Sort(names)
	return names
}

// sameValue allows for the deployed side having come back with characters lost (F41).
func sameValue(deployed, next *cfn.Node) bool {
	if deployed.Equal(next) {
		return true
	}
	hasQuestionMark := func(f cfn.Field) bool { return strings.Contains(f.Key, "?") }
	lostCharacters := deployed.Contains(func(n *cfn.Node) bool {
		return strings.Contains(n.Text, "?") || slices.ContainsFunc(n.Fields, hasQuestionMark)
	})
	return lostCharacters && deployed.EqualMangled(next)
}
