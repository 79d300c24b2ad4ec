package sandbox

import (
	"slices"

	"splitter/internal/cfn"
)

// with sets a key of a map, which may be nil. A nil value removes the key.
func with(n *cfn.Node, key string, value *cfn.Node) *cfn.Node {
	if value == nil {
		return n.Without(key)
	}
	return n.With(key, value)
}

func textOrNil(text string) *cfn.Node {
	if text == "" {
		return nil
	}
	return cfn.NewString(text)
}

func isIntrinsic(n *cfn.Node) bool {
	name, _ := n.Call()
	return name != ""
}

func oneOrMany(n *cfn.Node) []*cfn.Node {
	if n.Is(cfn.Map) {
		return []*cfn.Node{n}
	}
	return n.Elements()
}

// keysOf gives the keys of all the maps, sorted.
func keysOf(maps ...*cfn.Node) []string {
	var keys []string
	for _, n := range maps {
		for _, field := range n.Entries() {
			keys = append(keys, field.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func differingKeys(a, b *cfn.Node) []string {
	if a == b {
		return nil
	}
	return slices.DeleteFunc(keysOf(a, b), func(key string) bool { return a.Get(key).Equal(b.Get(key)) })
}

// mapText changes every string in a tree, and shares whatever stays the same.
func mapText(n *cfn.Node, change func(string) string) *cfn.Node {
	if !n.Is(cfn.String) {
		return n.MapChildren(func(child *cfn.Node) *cfn.Node { return mapText(child, change) })
	}
	if changed := change(n.Text); changed != n.Text {
		return cfn.NewString(changed)
	}
	return n
}

// compact is the JSON of a tree, and "" for none.
func compact(n *cfn.Node) string {
	if n == nil {
		return ""
	}
	return n.JSON()
}

// display is a value as the API shows it: a scalar bare, anything else as JSON.
func display(n *cfn.Node) string {
	if n.IsScalar() {
		return n.Text
	}
	return compact(n)
}
