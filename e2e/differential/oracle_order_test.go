package differential_test

import (
	"regexp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox"
)

// graph says what each resource reads and depends on, with conditions resolved. It is taken from the template.
type graph struct{ reads, needs map[string][]string }

// placeholder stands for a resource's value, and is a list where that is one.
func placeholder(v *version, id, attribute string) *cfn.Node {
	text := "@" + cfn.Reference{Name: id, Attribute: attribute}.String() + "@"
	r, _ := v.template().Resource(id)
	if known, _ := catalog.Lookup(r.Type).Attribute(attribute); known.Kind == catalog.List {
		return cfn.NewStrings(text)
	}
	return cfn.NewString(text)
}

func graphOf(v *version) graph {
	g, reader := graph{map[string][]string{}, map[string][]string{}}, ""
	values := v.evaluator(func(id, attribute string) (*cfn.Node, error) {
		g.reads[reader] = append(g.reads[reader], id)
		return placeholder(v, id, attribute), nil
	})
	for _, r := range v.template().Resources() {
		if reader = r.ID; !values.IsFalse(r.Condition) {
			_, _ = values.Eval(r.Properties()) // only what it asks for counts
			g.needs[r.ID] = slices.Concat(g.reads[r.ID], r.Node.Get("DependsOn").Strings())
		}
	}
	return g
}

// before lists all that a resource waits for, also through others.
func (g graph) before(id string) []string {
	found := slices.Clone(g.needs[id])
	for i := 0; i < len(found); i++ {
		for _, further := range g.needs[found[i]] {
			if !slices.Contains(found, further) {
				found = append(found, further)
			}
		}
	}
	return found
}

// checkOrder holds a deploy that nothing failed in to the order that one stack keeps. A new environment has no old version.
func (o *oracle) checkOrder(got *run, old, next *version) {
	// Each is the place of a logical id's change among all the changes, counting from 1.
	changedAt, deletedAt := map[string]int{}, map[string]int{}
	for i, change := range got.changes() {
		id := change.LogicalID
		switch {
		case change.Kind == sandbox.Deleted && change.Serial == got.before.held[id].Serial:
			deletedAt[id] = i + 1
		case changedAt[id] > 0:
			o.complain(once, "%s was changed, and then %s", id, change.Kind)
		case change.Kind != sandbox.Deleted:
			changedAt[id] = i + 1
		}
	}
	nextGraph := graphOf(next)
	for _, id := range sortedKeys(changedAt) {
		for _, first := range nextGraph.before(id) {
			if changedAt[first] > changedAt[id] {
				o.complain(inOrder, "%s was changed before %s, which it waits for", id, first)
			}
		}
	}
	if old != nil {
		o.checkDeletionOrder(got, old, changedAt, deletedAt)
	}
}

func (o *oracle) checkDeletionOrder(got *run, old *version, changedAt, deletedAt map[string]int) {
	g := graphOf(old)
	for _, id := range sortedKeys(deletedAt) {
		isRemoved := got.fateOf(id) == removed
		if !isRemoved && old.find(id).hasSecretName() {
			// Setting it aside would mean writing its name down.
			continue
		}
		for _, other := range sortedKeys(changedAt) {
			if (isRemoved || slices.Contains(g.reads[other], id)) && changedAt[other] > deletedAt[id] {
				o.complain(inOrder, "%s, which is %s, was deleted before %s was changed", id, got.fateOf(id), other)
				break
			}
		}
		for _, other := range sortedKeys(deletedAt) {
			needed := slices.Contains(g.reads[other], id) || isRemoved && slices.Contains(g.needs[other], id)
			if needed && deletedAt[other] > deletedAt[id] {
				o.complain(inOrder, "%s, which is %s, was deleted before %s, which needed it", id, got.fateOf(id), other)
			}
		}
	}
}

var placeholders = regexp.MustCompile(`@(\w+)([^@]*)@`)

// checkOldOrNew is for a run that changes resources twice, since it fails or goes back. Each change must give
// the resource its properties in one of the versions. A Ref may be that of any resource which has had the
// logical id, and an attribute may be anything.
func (o *oracle) checkOldOrNew(got *run, versions ...*version) {
	refs := map[string][]string{}
	for _, r := range got.after.all {
		refs[firstID(r)] = append(refs[firstID(r)], regexp.QuoteMeta(r.PhysicalID))
	}
	for _, change := range got.changes() {
		fits := func(v *version) bool {
			values := v.evaluator(func(id, attribute string) (*cfn.Node, error) { return placeholder(v, id, attribute), nil })
			r, declared := v.template().Resource(change.LogicalID)
			want, err := values.Eval(r.Properties())
			if !declared || err != nil || values.IsFalse(r.Condition) {
				return false
			}
			pattern := placeholders.ReplaceAllStringFunc(regexp.QuoteMeta(want.Canonical()), func(found string) string {
				if parts := placeholders.FindStringSubmatch(found); parts[2] == "" {
					return "(" + strings.Join(refs[parts[1]], "|") + ")"
				}
				return `[^"]*`
			})
			return regexp.MustCompile("^" + pattern + "$").MatchString(change.After.Canonical())
		}
		// What is taken back and let go again returns to the properties of the version that last had it.
		asFound := change.After.Equal(got.before.all[change.Serial].Properties)
		if change.Kind != sandbox.Deleted && !asFound && !slices.ContainsFunc(versions, fits) {
			o.complain(once, "%s was given %s, which is in neither version", change.LogicalID, change.After.JSON())
		}
	}
}
