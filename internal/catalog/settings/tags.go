package settings

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

func holdsTags(path Path) bool { return strings.HasSuffix(path[len(path)-1], "Tags") }

func inTags(path Path) bool {
	return slices.ContainsFunc(path, func(step string) bool { return holdsTags(Path{step}) })
}

// extraTags lists the tags that neither the template, the stack nor AWS gave. Tags come as a list or as a map.
func (r Resource) extraTags(path Path, declared, live *cfn.Node) []Undeclared {
	known := tagKeys(declared)
	if declared.IsScalar() || !cfn.IsKnown(cfn.NewStrings(known...)) {
		return nil
	}
	var found []Undeclared
	for i, key := range tagKeys(live) {
		_, ofStack := r.StackTags[key]
		switch {
		case ofStack || catalog.SystemTag(key) || slices.ContainsFunc(known, func(k string) bool { return cfn.SameMangled(k, key) }):
		case live.Is(cfn.Map):
			found = append(found, Undeclared{Path: path.with(key), Value: live.Fields[i].Value})
		default:
			found = append(found, Undeclared{Path: path.with(item), Value: live.Items[i]})
		}
	}
	return found
}

// TagKey gives the key of a setting that is one of the resource's own tags, and is empty for any other setting.
func (s Setting) TagKey() string {
	switch {
	case len(s.Path) != 2 || !holdsTags(s.Path[:1]):
		return ""
	case s.extraItem():
		return tagKeys(cfn.NewList(s.Value))[0]
	}
	return s.Path[1]
}

func tagKeys(tags *cfn.Node) []string {
	var keys []string
	for _, f := range tags.Entries() {
		keys = append(keys, f.Key)
	}
	for _, tag := range tags.Elements() {
		keys = append(keys, tag.Scalar()+field(tag, "Key").Scalar()+field(tag, "TagKey").Scalar())
	}
	return keys
}
