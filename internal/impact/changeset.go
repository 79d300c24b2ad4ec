package impact

import (
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// Listed joins the two views of a change set, since neither is complete (F13). It is sorted by logical id.
func Listed(views ...[]stack.Change) []stack.Change {
	listed := map[string]stack.Change{}
	for _, c := range slices.Concat(views...) {
		if first, seen := listed[c.LogicalID]; seen {
			first.Details, first.Nested = slices.Concat(first.Details, c.Details), slices.Concat(first.Nested, c.Nested)
			if c.Replacement == "True" {
				first.Replacement = c.Replacement
			}
			c = first
		}
		listed[c.LogicalID] = c
	}
	var all []stack.Change
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		all = append(all, listed[id])
	}
	return all
}

// IsEcho reports whether a detail only says that something which the resource reads is listed too (F13, F67).
func IsEcho(d stack.Detail) bool {
	// The view with values calls it a direct change when what is read is not known before execution.
	return strings.Contains(d.After, "{{changeSet:") || d.Evaluation == "Dynamic" ||
		slices.Contains([]string{"Automatic", "ResourceReference", "ResourceAttribute"}, d.Source)
}

// IsSignedAnew recognises the new URL that each transform signs for the same nested template (F66).
func IsSignedAnew(t *cfn.Template, c stack.Change, d stack.Detail) bool {
	return stack.IsNested(c.Type) && d.Name == "TemplateURL" && t.IsTransformed()
}

// ShowsAnotherValue reports whether a detail has two definite values that are not the same.
func ShowsAnotherValue(d stack.Detail) bool {
	isVague := func(value string) bool {
		signs := []string{"{{changeSet:", "{{resolve:", stack.Masked, "Truncated", `"Ref"`, `"Fn::`}
		return value == "" || slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(value, sign) })
	}
	if isVague(d.Before) || isVague(d.After) || cfn.SameMangled(d.Before, d.After) {
		return false
	}
	if !strings.ContainsAny(d.Before[:1], "{[") {
		return true
	}
	old, oldErr := cfn.ParseDocument(d.Before)
	next, nextErr := cfn.ParseDocument(d.After)
	return oldErr != nil || nextErr != nil || !old.EqualMangled(next)
}

// Confirm adds to what the templates showed of a resource what its entry in a change set says. A
// replacement that is announced for text with an equal value is none (F12). t is the template that
// was sent, and isRewritten tells the properties whose text or parameters are not as deployed.
func Confirm(expected Change, entry stack.Change, t *cfn.Template, isRewritten func(property string) bool) Change {
	c := expected
	if c.Type = entry.Type; c.Action == "" {
		c.Action = Same
	}
	switch entry.Action {
	case "Add":
		c.Action = Create
		return c
	case "Remove":
		// A missing policy action counts as Delete (F4).
		c.Action, c.Retained = Remove, entry.PolicyAction == "Retain"
		return c
	}
	written, _ := t.Resource(entry.LogicalID)
	// The templates say nothing of what a transform makes.
	isOpaque := written.Type != entry.Type
	if c.MayVanish = false; c.Action == MayReplace && isClearedBy(c.Causes, entry) {
		c.Action, c.Causes = Update, nil
	}
	for _, d := range entry.Details {
		switch {
		case d.Attribute != "Properties":
			c.Attributes = with(c.Attributes, d.Attribute)
		case IsSignedAnew(t, entry, d):
		case slices.Contains(expected.Properties, d.Name) && !isOpaque:
			// CloudFormation knows better than the catalogue.
			isNews := d.RequiresRecreation == "Always" || mayRecreate(entry.Type, d) && !isCatalogued(entry.Type, d.Name)
			if isNews && !IsEcho(d) && c.Action == Update {
				c.Action, c.Causes = MayReplace, with(c.Causes, d.Name)
			}
		case IsEcho(d), d.Name == "", !isOpaque && isRewritten(d.Name):
		default:
			c.Action, c.Properties = graver(c.Action, Update), with(c.Properties, d.Name)
			if mayRecreate(entry.Type, d) {
				c.Action, c.Causes = graver(c.Action, MayReplace), with(c.Causes, d.Name)
			}
		}
	}
	givesNoReason := len(entry.Details) == 0 && entry.Replacement == "True"
	if givesNoReason && (isOpaque || len(expected.Properties) > 0) {
		c.Action = graver(c.Action, MayReplace)
	}
	return c
}

func mayRecreate(typeName string, d stack.Detail) bool {
	perhaps := d.RequiresRecreation == "Conditionally" && !catalog.IsEditedInPlace(typeName, d.Name)
	return d.RequiresRecreation == "Always" || perhaps
}

// isCatalogued reports whether OfProperty knows when a property replaces its resource.
func isCatalogued(typeName, property string) bool {
	return catalog.Lookup(typeName).Replaces(property) || catalog.InPlacePolicy(typeName, property) != ""
}

// isClearedBy reports whether a change set says of each cause that it never replaces the resource.
// It is not known to heed an UpdatePolicy (F106).
func isClearedBy(causes []string, entry stack.Change) bool {
	return entry.Replacement == "False" && !slices.ContainsFunc(causes, func(name string) bool {
		saysNever := slices.ContainsFunc(entry.Details, func(d stack.Detail) bool {
			return d.Name == name && d.RequiresRecreation == "Never"
		})
		return !saysNever || catalog.InPlacePolicy(entry.Type, name) != ""
	})
}

func with(names []string, name string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(names), name))))
}
