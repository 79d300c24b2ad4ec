package settings

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// pair gives each live item the index of the declared item that it came from, or -1 where none is left.
// Services reorder lists and respell their items, so the most alike are paired first.
func pair(live, declared []*cfn.Node) []int {
	type match struct{ live, declared, likeness int }
	var matches []match
	for i := range live {
		for j := range declared {
			matches = append(matches, match{i, j, likeness(declared[j], live[i])})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	partners := slices.Repeat([]int{-1}, len(live))
	taken := make([]bool, len(declared))
	for _, m := range matches {
		if partners[m.live] < 0 && !taken[m.declared] && !otherAttribute(declared[m.declared], live[m.live]) {
			partners[m.live], taken[m.declared] = m.declared, true
		}
	}
	return partners
}

// otherAttribute reports whether both items are keys with values, and the keys differ.
func otherAttribute(declared, live *cfn.Node) bool {
	declaredKey, _, ok := attribute(declared)
	liveKey, _, also := attribute(live)
	return ok && also && cfn.IsKnown(cfn.NewString(declaredKey)) && !sameText(declaredKey, liveKey)
}

// likeness grows with each declared value that the live item has, and falls with each that it lacks.
func likeness(declared, live *cfn.Node) int {
	total := 0
	switch {
	case live == nil:
		return -1
	case declared.IsScalar() && !cfn.IsKnown(declared):
		return 1
	case declared.IsScalar() && sameText(declared.Text, live.Text):
		return 3
	case declared.Is(cfn.Map):
		for _, f := range declared.Fields {
			total += likeness(f.Value, field(live, f.Key))
		}
	case declared.Is(cfn.List):
		for _, wanted := range declared.Items {
			best := 0
			for _, found := range live.Items {
				best = max(best, likeness(wanted, found))
			}
			total += best
		}
	}
	return total
}

func sameText(declared, live string) bool {
	lostCharacters := strings.Contains(declared, "?") && cfn.SameMangled(declared, live)
	return strings.EqualFold(declared, live) || lostCharacters
}
