package cfn

import (
	"slices"
	"strings"
)

// DiffersAt reports whether two values of a top-level property differ at one of a schema's paths,
// such as "A/*/B", in which * is every item of a list. Lost characters make no difference (F41).
func DiffersAt(paths []string, property string, a, b *Node) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		steps := strings.Split(path, "/")
		return steps[0] == property && !follow(a, steps[1:]).EqualMangled(follow(b, steps[1:]))
	})
}

// follow stops at a scalar, since a token stands for all that is below it.
func follow(n *Node, steps []string) *Node {
	if n == nil || len(steps) == 0 || n.IsScalar() {
		return n
	}
	if steps[0] != "*" {
		return follow(n.Get(steps[0]), steps[1:])
	}
	var items []*Node
	for _, item := range n.Elements() {
		if found := follow(item, steps[1:]); found != nil {
			items = append(items, found)
		}
	}
	if len(items) == 0 {
		return nil
	}
	return NewList(items...)
}
