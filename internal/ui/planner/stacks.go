package planner

import (
	"slices"
	"strings"
	"time"

	"splitter/internal/stack"
)

// ChooseStack is the screen that picks the source. A nested stack cannot be one, and is left out.
func ChooseStack(region string, stacks []stack.Description) *Screen {
	s := &Screen{Title: "Which stack in " + region + " is to be split?", Search: true}
	byName := func(a, b stack.Description) int { return strings.Compare(a.Name, b.Name) }
	for _, d := range slices.SortedFunc(slices.Values(stacks), byName) {
		if d.ParentID == "" && d.Status != stack.ReviewInProgress {
			s.Choices = append(s.Choices, Choice{
				Label: d.Name, Note: string(d.Status), Pick: ending(Accept, d.Name),
				Detail: lines(d.ID, "Last changed "+d.Updated.UTC().Format(time.DateTime)+" UTC. Planning only reads from AWS."),
			})
		}
	}
	return s
}
