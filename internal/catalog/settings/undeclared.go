package settings

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// Path leads from a resource's properties to a value. The step "*" is an item of a list.
type Path []string

const item = "*"

func (p Path) with(step string) Path { return append(slices.Clip(p), step) }

// names are the steps that are not list items.
func (p Path) names() []string {
	return slices.DeleteFunc(slices.Clone(p), func(step string) bool { return step == item })
}

func (p Path) last() string {
	names := p.names()
	return names[len(names)-1]
}

// Key is the last two names. Defaults are filed under it, so that a block has the same ones however deep it is nested.
func (p Path) Key() string {
	names := p.names()
	return strings.Join(names[max(0, len(names)-2):], "/")
}

func (p Path) String() string { return strings.ReplaceAll(strings.Join(p, "."), "."+item, "[]") }

// Undeclared is a part of the live model that the template says nothing about.
type Undeclared struct {
	Path  Path
	Value *cfn.Node
	// Within names each declared list item that the path goes through, as far as the items have names.
	Within []cfn.Field
}

// extraItem reports whether it was added to a list that the template declares.
func (u Undeclared) extraItem() bool { return u.Path[len(u.Path)-1] == item }

// Undeclared lists what the live model has beyond the template, each at the highest place where the template ends.
// It leaves out what no update can write, and what another property or resource of the template accounts for.
func (r Resource) Undeclared() []Undeclared {
	return r.beyond(nil, r.Declared, r.Live)
}

func (r Resource) beyond(path Path, declared, live *cfn.Node) []Undeclared {
	switch {
	case len(path) > 0 && r.ignores(path):
		return nil
	case len(path) > 0 && holdsTags(path):
		return r.extraTags(path, declared, live)
	case live.Is(cfn.List) && (declared.Is(cfn.List) || declared == nil && r.filledByOthers(path, live)):
		return r.beyondList(path, declared.Elements(), live.Items)
	case isPolicy(declared):
		return r.extraStatements(path, declared, live)
	case live.Is(cfn.Map) && (declared.Is(cfn.Map) || len(path) == 0):
		var found []Undeclared
		for _, f := range live.Fields {
			found = append(found, r.beyond(path.with(f.Key), field(declared, f.Key), f.Value)...)
		}
		return found
	case declared == nil:
		return []Undeclared{{Path: path, Value: live}}
	}
	// It is declared. Whether with the live value is for drift detection to say.
	return nil
}

// filledByOthers reports whether AWS or other resources put items in the list, so that each item is judged by itself.
func (r Resource) filledByOthers(path Path, list *cfn.Node) bool {
	_, _, keyed := attribute(list.Index(0))
	return keyed && holdsAttributes(path) || len(r.attachments(path)) > 0
}

func (r Resource) beyondList(path Path, declared, live []*cfn.Node) []Undeclared {
	var found []Undeclared
	for i, partner := range pair(live, slices.Concat(declared, r.attachments(path))) {
		switch {
		case partner < 0:
			found = append(found, Undeclared{Path: path.with(item), Value: live[i]})
		case partner < len(declared):
			for _, u := range r.beyond(path.with(item), declared[partner], live[i]) {
				u.Within = slices.Insert(u.Within, 0, nameOf(live[i]))
				found = append(found, u)
			}
		}
	}
	return found
}

// nameOf picks the field by which a person would know a list's item.
func nameOf(one *cfn.Node) cfn.Field {
	for _, suffix := range []string{"Name", "Pattern", "Id"} {
		for _, f := range one.Entries() {
			if strings.HasSuffix(f.Key, suffix) && f.Value.IsScalar() {
				return f
			}
		}
	}
	return cfn.Field{}
}

// extraStatements looks only at a policy's statements as wholes, since services respell everything inside them.
func (r Resource) extraStatements(path Path, declared, live *cfn.Node) []Undeclared {
	statements := func(policy *cfn.Node) []*cfn.Node {
		if one := policy.Get("Statement"); one.Is(cfn.Map) {
			return []*cfn.Node{one}
		}
		return policy.Get("Statement").Elements()
	}
	if declared.Get("Statement").IsScalar() {
		return nil
	}
	if live.Is(cfn.String) {
		live, _ = cfn.ParseDocument(live.Text)
	}
	var found []Undeclared
	for i, partner := range pair(statements(live), statements(declared)) {
		if partner < 0 {
			found = append(found, Undeclared{Path: path.with("Statement").with(item), Value: statements(live)[i]})
		}
	}
	return found
}

// isPolicy tells a policy from a web ACL's rule, which has a Statement too.
func isPolicy(n *cfn.Node) bool {
	statement := n.Get("Statement")
	isVersioned := statement != nil && n.Get("Version") != nil
	return statement.Is(cfn.List) || statement.Get("Action") != nil || isVersioned
}

// field finds a key whatever its case, since some services answer in another than they were asked in.
func field(n *cfn.Node, key string) *cfn.Node {
	value := n.Get(key)
	if i := slices.IndexFunc(n.Entries(), func(f cfn.Field) bool { return strings.EqualFold(f.Key, key) }); value == nil && i >= 0 {
		value = n.Fields[i].Value
	}
	if value.Is(cfn.Null) {
		return nil
	}
	return value
}

// ignores reports whether the value at path is beyond an update's reach, or is nobody's setting.
func (r Resource) ignores(path Path) bool {
	// What Fn::GetAtt can read, AWS fills in, though a schema may not call it read-only.
	_, isAttribute := r.Type.Attribute(strings.Join(path, "."))
	unwritable := isAttribute || among(r.Type.ReadOnly, path) || among(r.Type.CreateOnly, path)
	ownName := len(path) == 1 && r.namedBy(path[0])
	return unwritable || ownName || catalog.SelfChanging(r.Type.Name, path...) || r.derived(path)
}

// among looks for a path among a schema's, which go through a list both with and without its "*".
func among(paths []string, path Path) bool {
	return slices.Contains(paths, strings.Join(path, "/")) || slices.Contains(paths, strings.Join(path.names(), "/"))
}

// namedBy reports whether the property holds the resource's own name, which AWS makes up where the template gives none.
func (r Resource) namedBy(property string) bool {
	noun := r.Type.Name[strings.LastIndex(r.Type.Name, ":")+1:]
	stem, named := strings.CutSuffix(property, "Name")
	if !named {
		stem, named = strings.CutSuffix(property, "Identifier")
	}
	identifies := property == r.Type.NameProperty || slices.Contains(r.Type.Keys, property)
	namedAfterType := named && strings.HasSuffix(noun, stem)
	return namedAfterType || identifies
}
