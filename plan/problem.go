// Package plan decides where each resource of a monolith goes and writes the resulting templates.
// It is pure: no AWS, clock or terminal, and the same input gives the same bytes.
package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Problem is one reason to refuse, with what to do about it.
type Problem struct {
	What   string `json:"what"`
	Remedy string `json:"remedy"`
}

// Sentence gives the problem and its remedy on one line.
func (p Problem) Sentence() string {
	return p.What + ". " + strings.ReplaceAll(p.Remedy, "\n  ", ". ")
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

// ProblemsOf makes problems of any error, whose remedy follows its first line. It goes by the message and
// not by the causes, since only the message has its secrets hidden.
func ProblemsOf(err error) Problems {
	var problems Problems
	text := err.Error()
	if heading := listHeading.FindStringIndex(text); heading != nil {
		for item := range strings.SplitSeq(text[heading[1]:], "\n- ") {
			problems = append(problems, problemOf(item))
		}
		return problems
	}
	return Problems{problemOf(text)}
}

var listHeading = regexp.MustCompile(`^.*\d+ problems:\n- `)

func problemOf(text string) Problem {
	what, remedy, _ := strings.Cut(text, "\n")
	return Problem{What: what, Remedy: strings.TrimSpace(remedy)}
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
