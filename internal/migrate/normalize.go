package migrate

import (
	"encoding/json"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// ownTags drops, from a list or a map of tags, those that an import writes: AWS's and the stack's (F21, F22).
func ownTags(tags *cfn.Node, stackTags map[string]string) *cfn.Node {
	written := func(key, value string) bool {
		wanted, ofStack := stackTags[key]
		isStackTag := ofStack && value == wanted
		return strings.HasPrefix(key, "aws:") || isStackTag
	}
	if !tags.Is(cfn.List) {
		return tags.Filter(func(f cfn.Field) bool { return !written(f.Key, f.Value.Scalar()) })
	}
	return cfn.NewList(slices.DeleteFunc(slices.Clone(tags.Items), func(tag *cfn.Node) bool {
		return written(tag.Get("Key").Scalar()+tag.Get("TagKey").Scalar(), tag.Get("Value").Scalar()+tag.Get("TagValue").Scalar())
	})...)
}

// normalized removes what two readings of one unchanged resource may differ in: the order of lists,
// the layout of a document held as text, blank entries, and CloudFormation's tags wherever they are.
func normalized(n *cfn.Node) *cfn.Node {
	if text := n.Scalar(); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		if document, err := cfn.ParseDocument(text); err == nil {
			n = document
		}
	}
	n = n.MapChildren(normalized)
	const system = "aws:cloudformation:"
	if !n.Is(cfn.List) {
		return n.Filter(func(f cfn.Field) bool {
			emptyList := f.Value.Is(cfn.List) && len(f.Value.Items) == 0
			unset := f.Value.Is(cfn.Null) || emptyList
			return !unset && !strings.HasPrefix(f.Key, system)
		})
	}
	items := slices.DeleteFunc(slices.Clone(n.Items), func(item *cfn.Node) bool {
		return strings.HasPrefix(item.Get("Key").Scalar(), system)
	})
	slices.SortFunc(items, func(a, b *cfn.Node) int { return strings.Compare(a.Canonical(), b.Canonical()) })
	return cfn.NewList(items...)
}

func isBlank(n *cfn.Node) bool {
	return !n.Contains(func(n *cfn.Node) bool { return n.Scalar() != "" })
}
