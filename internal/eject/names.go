package eject

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"splitter/internal/cfn"
	"splitter/plan"
)

// names gives a readable name to each parameter and condition that splitter has added.
type names struct {
	renamed map[string]string
	// links gives the link that a parameter reads, by its old name.
	links map[string]plan.Link
	taken map[string]bool
	// pinned keep the names that they have, since SAM makes logical ids from those.
	pinned map[string]bool
}

var cdkHash = regexp.MustCompile(`[0-9A-F]{8}$`)

func chooseNames(result *plan.Result) *names {
	n := &names{renamed: map[string]string{}, links: map[string]plan.Link{}, taken: map[string]bool{}, pinned: map[string]bool{}}
	for _, s := range result.Stacks {
		needs := namedInHashedText(s.Template)
		maps.Copy(n.pinned, needs.Parameters)
		maps.Copy(n.pinned, needs.Conditions)
	}
	whole := result.Monolith.Template
	for _, section := range []string{"Parameters", "Mappings", "Conditions", "Resources"} {
		for _, f := range whole.Section(section).Entries() {
			n.taken[f.Key] = true
		}
	}
	n.choose(plan.SourceNameParameter, "MainStackName")
	n.choose(plan.SourceIDParameter, "MainStackId")
	for _, link := range result.Links {
		what, short := "Ref", link.Producer
		if link.Attribute != "" {
			what = cfn.Alphanumeric(link.Attribute)
		}
		if producer, _ := whole.Resource(link.Producer); producer.Path() != "" {
			short = cdkHash.ReplaceAllString(short, "")
		}
		name := n.choose(plan.ReadPrefix+link.Key(), short+what, link.Producer+what)
		n.choose(plan.WhenPrefix+link.Key(), name+"Exists")
		n.choose(link.EmptinessCondition(), name+"IsEmpty")
		n.links[plan.ReadPrefix+link.Key()] = link
	}
	return n
}

// choose takes the first candidate that is free, or else numbers the last.
func (n *names) choose(old string, candidates ...string) string {
	name := candidates[0]
	for i := 1; n.taken[name]; i++ {
		if i < len(candidates) {
			name = candidates[i]
		} else {
			name = fmt.Sprint(candidates[len(candidates)-1], i-len(candidates)+2)
		}
	}
	if n.renamed[old], n.taken[name] = name, true; n.pinned[old] {
		n.renamed[old] = old
	}
	return name
}

// of gives the new name of a parameter or a condition. The user's own keep theirs.
func (n *names) of(old string) string {
	if name, isRenamed := n.renamed[old]; isRenamed {
		return name
	}
	return old
}

func (n *names) readsPinned(expression *cfn.Node) bool {
	return slices.ContainsFunc(cfn.References(expression), func(read cfn.Reference) bool { return n.pinned[read.Name] })
}
