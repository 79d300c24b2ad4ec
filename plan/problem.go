// Package plan decides where each resource of a monolith goes and writes the resulting templates.
// It is pure: no AWS, clock or terminal, and the same input gives the same bytes.
package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Problem is one reason to refuse, with what to do about it.
type Problem struct {
	What   string `json:"what"`
	Remedy string `json:"remedy"`
}

// Problems is a refusal that lists everything wrong at once.
type Problems []Problem

// Add notes a problem. The format describes what is wrong.
func (p *Problems) Add(remedy, format string, args ...any) {
	*p = append(*p, Problem{What: fmt.Sprintf(format, args...), Remedy: remedy})
}

// Err gives the problems as an error, sorted and without repeats, or nil if there are none.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	sorted := slices.Clone(p)
	slices.SortStableFunc(sorted, func(a, b Problem) int { return strings.Compare(a.What, b.What) })
	return slices.Compact(sorted)
}

func (p Problems) Error() string {
	if len(p) == 1 {
		return p[0].What + "\n  " + p[0].Remedy
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%d problems:", len(p))
	for _, problem := range p {
		fmt.Fprintf(&out, "\n- %s\n  %s", problem.What, problem.Remedy)
	}
	return out.String()
}
