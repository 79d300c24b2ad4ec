// Package settings judges which live settings of a resource an import would reset.
//
// An import runs the type's update handler, and many handlers write the whole model, so that whatever the template
// omits goes back to its default (F92). A live value that the template does not declare is therefore safe only if the
// handler writes differences, if it is empty or at its default, if AWS generates it, or if the template makes it some other way.
package settings

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// Resource is one resource as its template declares it and as Cloud Control reads it.
type Resource struct {
	Type       catalog.Type
	PhysicalID string
	// Declared are its evaluated properties, which may hold unknown values.
	Declared, Live *cfn.Node
	Referrers      []Referrer
	StackTags      map[string]string
	// Secret names the top-level properties that the template makes from a secret.
	Secret []string
	// ChosenGroups are the security groups that are known not to be a VPC's default.
	ChosenGroups []string
}

// Referrer is another resource of the template that names this one in a top-level property.
type Referrer struct {
	Type, Property string
	Properties     *cfn.Node
	ReadsSecret    bool
}

// Setting is an undeclared part of the live model that is not known to be safe.
type Setting struct {
	Undeclared
	// Leaves are the values in it that are not known to be defaults.
	Leaves []Leaf
}

// Judgement is what an import would do to a resource's undeclared settings.
type Judgement struct {
	// Reset were set by somebody.
	Reset []Setting
	// Unsure are flags, numbers and words of which nothing says whether they are defaults.
	Unsure []Setting
}

type verdict int

const (
	safe verdict = iota
	unsure
	reset
)

// Judge finds the settings that an import may reset.
func Judge(r Resource) Judgement { return builtIn().Judge(r) }

// Judge finds the settings that an import may reset, given these defaults.
func (d Defaults) Judge(r Resource) Judgement {
	var j Judgement
	if r.Declared.IsScalar() {
		// Not even which properties are declared is known.
		return j
	}
	for _, u := range r.Undeclared() {
		if !r.mayReset(u.Path[0]) {
			continue
		}
		found := map[verdict][]Leaf{}
		for _, leaf := range r.Leaves(u) {
			v := d.judge(r, u, leaf)
			found[v] = append(found[v], leaf)
		}
		if len(found[reset]) > 0 {
			j.Reset = append(j.Reset, Setting{u, found[reset]})
		} else if len(found[unsure]) > 0 {
			j.Unsure = append(j.Unsure, Setting{u, found[unsure]})
		}
	}
	return j
}

func (d Defaults) judge(r Resource, u Undeclared, leaf Leaf) verdict {
	chosenGroup := isOneGroup(leaf) && slices.Contains(r.ChosenGroups, leaf.Value.Strings()[0])
	if inTags(leaf.Path) || r.addedByHand(u) || chosenGroup {
		return reset
	}
	forms, known := r.forms(leaf), d.about(r, u, leaf)
	looksGenerated := forms.shaped() && !forms.among([]string{shapeKey})
	isDefaultElsewhere := forms.among(d.byName[leaf.Path.last()])
	isAddedItem := u.extraItem() && !leaf.Attribute
	switch {
	case forms.blank() || forms.among(known.possible) || forms.among(alwaysGenerated):
		return safe
	case slices.Contains(known.possible, shapeDeclared) && !cfn.IsKnown(r.Declared):
		// It repeats a declared value, which may be one of those that are not known.
		return safe
	case forms.off() && !known.onByDefault:
		return safe
	case r.Type.Known && !slices.Contains(r.Type.Properties, leaf.Path[0]):
		// It is newer than the catalogue, and may be read-only.
		if forms.shaped() || catalog.Volatile(r.Type.Name, leaf.Path[0]) {
			return safe
		}
		return unsure
	case known.certain || isAddedItem:
		return reset
	case !known.recorded && (looksGenerated || isDefaultElsewhere):
		return safe
	case known.likelyEmpty || authored(leaf) || protects(leaf.Path):
		return reset
	}
	return unsure
}
