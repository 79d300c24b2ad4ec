package cfn

import "strings"

// Equal reports whether two trees say the same. The order of a map's keys does not matter, and
// neither does the kind of a scalar, since CloudFormation hands every one on as text.
func (n *Node) Equal(other *Node) bool {
	return n.equal(other, func(a, b string) bool { return a == b })
}

// EqualMangled is Equal for a tree of which either side may have come through GetTemplate (F41).
func (n *Node) EqualMangled(other *Node) bool { return n.equal(other, SameMangled) }

func (n *Node) equal(other *Node, same func(a, b string) bool) bool {
	switch {
	case n == other:
		return true
	case n == nil || other == nil:
		return false
	case n.IsScalar() && other.IsScalar():
		return same(n.Text, other.Text)
	case n.Kind != other.Kind || len(n.Items) != len(other.Items) || len(n.Fields) != len(other.Fields):
		return false
	}
	for i, item := range n.Items {
		if !item.equal(other.Items[i], same) {
			return false
		}
	}
	for i, f := range n.Fields {
		if !f.Value.equal(other.counterpart(i, f.Key, same), same) {
			return false
		}
	}
	return true
}

// counterpart finds the value for key, looking first where it most likely is.
func (n *Node) counterpart(hint int, key string, same func(a, b string) bool) *Node {
	if n.Fields[hint].Key == key {
		return n.Fields[hint].Value
	}
	if value := n.Get(key); value != nil {
		return value
	}
	if same(n.Fields[hint].Key, key) {
		return n.Fields[hint].Value
	}
	return nil
}

// Mangle turns each non-ASCII character into a question mark, as GetTemplate does (F41).
func Mangle(text string) string {
	return strings.Map(func(r rune) rune {
		if r > 127 {
			return '?'
		}
		return r
	}, text)
}

// SameMangled reports whether two texts could be the same before mangling.
func SameMangled(a, b string) bool { return a == b || mangledForm(a) == mangledForm(b) }

// mangledForm also shortens runs of marks, since it is not known how many one character becomes.
func mangledForm(text string) string {
	text = Mangle(text)
	for strings.Contains(text, "??") {
		text = strings.ReplaceAll(text, "??", "?")
	}
	return text
}

// Unmangle restores the strings of n that lost their non-ASCII characters, from a tree that has them.
// It reports false if one of them could be either of two strings.
func Unmangle(n, intact *Node) (*Node, bool) {
	originals := map[string]*Node{}
	ambiguous := map[string]bool{}
	intact.Walk(func(s *Node) bool {
		if form := mangledForm(s.Text); strings.Contains(form, "?") {
			hasRival := originals[form] != nil && originals[form].Text != s.Text
			ambiguous[form] = ambiguous[form] || hasRival
			originals[form] = s
		}
		return true
	})
	certain := true
	var restore func(n, counterpart *Node) *Node
	restore = func(n, counterpart *Node) *Node {
		if n.EqualMangled(counterpart) {
			return counterpart
		}
		if form := mangledForm(n.Text); originals[form] != nil {
			certain = certain && !ambiguous[form]
			return originals[form]
		}
		i := -1
		return n.MapChildren(func(child *Node) *Node {
			if i++; n.Kind == Map {
				return restore(child, counterpart.Get(n.Fields[i].Key))
			}
			return restore(child, counterpart.Index(i))
		})
	}
	restored := restore(n, intact)
	return restored, certain
}
