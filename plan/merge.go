package plan

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Merge undoes Split: it gives the monolith that deployed stacks describe, and the links among them.
// The source comes first. The policies that a split set to Retain stay so.
func Merge(stacks []Stack) (*cfn.Template, []Link) {
	links := linksOf(stacks)
	byParameter := map[string]Link{}
	for _, link := range links {
		byParameter[ReadPrefix+link.Key()] = link
	}
	source := stacks[0].Template
	root := source.Root
	var resources []cfn.Field
	for _, s := range stacks {
		for _, f := range s.Template.Section("Resources").Entries() {
			if r, _ := s.Template.Resource(f.Key); !IsLink(f.Key) && !IsTombstone(r) {
				resources = append(resources, f)
			}
		}
	}
	root = root.With("Resources", root.Get("Resources").WithFields(resources))
	for _, section := range []string{"Parameters", "Conditions"} {
		root = cfn.WithSection(root, section, root.Get(section).Filter(func(f cfn.Field) bool {
			return !strings.HasPrefix(f.Key, ReadPrefix) && !strings.HasPrefix(f.Key, WhenPrefix)
		}))
	}
	return withRecordsMerged(source.WithRoot(unlink(root, byParameter)), stacks), links
}

func unlink(root *cfn.Node, byParameter map[string]Link) *cfn.Node {
	var unwrap func(n *cfn.Node) *cfn.Node
	unwrap = func(n *cfn.Node) *cfn.Node {
		if name, _ := n.Call(); name == "Fn::If" || name == "Fn::Select" {
			for _, r := range cfn.References(n) {
				if link, ok := byParameter[r.Name]; ok && n.Equal(link.Read()) {
					return link.Reference().Node()
				}
			}
		}
		return n.MapChildren(unwrap)
	}
	pseudo := map[string]string{SourceNameParameter: "AWS::StackName", SourceIDParameter: "AWS::StackId"}
	return cfn.Rewrite(unwrap(root), func(r cfn.Reference) *cfn.Node {
		if link, ok := byParameter[r.Name]; ok {
			return link.Reference().Node()
		}
		if name, ok := pseudo[r.Name]; ok {
			return cfn.Reference{Name: name}.Node()
		}
		return nil
	})
}

// linksOf reads each link back from the resource that publishes it.
func linksOf(stacks []Stack) []Link {
	var links []Link
	for _, s := range stacks {
		for _, r := range s.Template.Resources() {
			value := r.Properties().Get("Value")
			if !IsLink(r.ID) || len(cfn.References(value)) != 1 {
				continue
			}
			read := cfn.References(value)[0]
			link := Link{Producer: read.Name, Attribute: read.Attribute, Path: LinkPath(r), Layer: s.Layer.Name}
			link.Padded = cfn.Mentions(value, cfn.Padding)
			link.List = value.Contains(func(n *cfn.Node) bool { return n.Get("Fn::Join").Index(0).Scalar() == "," })
			for _, reader := range stacks {
				if _, reads := reader.Template.Parameter(ReadPrefix + link.Key()); reads {
					link.Readers = append(link.Readers, reader.Layer.Name)
				}
			}
			links = append(links, link)
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return strings.Compare(a.Path, b.Path) })
	return links
}
