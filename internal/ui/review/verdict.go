package review

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/phrase"
	"splitter/plan"
	"splitter/runbook"
)

// Verdict is what an approver must know before all else, in sentences.
type Verdict struct {
	// Outcome says what will happen.
	Outcome string
	// Data says whether any is at risk, and MovingData how much of it moves.
	Data, MovingData string
	DataAtRisk       bool
	Risks            []Risk
	// WayBack says what a rollback does.
	WayBack string
}

func judge(p *runbook.Plan, s Summary) Verdict {
	v := Verdict{Outcome: outcome(s), Data: "The plan puts no data at risk.", Risks: risks(p, s), WayBack: wayBack(s)}
	if n := countRisks(keep(v.Risks, Risk.concernsData)); n > 0 {
		v.DataAtRisk = true
		v.Data = fmt.Sprintf("No data store is deleted or replaced, but %s %s data.", phrase.Count(n, "risk"), agree(n, "concerns", "concern"))
	}
	if slices.ContainsFunc(acknowledged(p), Risk.concernsData) {
		v.Data = "Data may be at risk: the layout accepts changes to a resource that holds it."
	}
	v.MovingData = "Nothing that moves holds data."
	if n := len(s.MovingData()); n > 0 {
		v.MovingData = phrase.Count(n, "resource") + agree(n, " that holds data moves.", " that hold data move.")
	}
	return v
}

// RiskCount counts the risks, those that are folded into another too.
func (v Verdict) RiskCount() int { return countRisks(v.Risks) }

func outcome(s Summary) string {
	sentences := []string{"No resource moves."}
	if s.Moving > 0 {
		sentences[0] = fmt.Sprintf("%d of %s %s to %s, and %s running.",
			s.Moving, phrase.Count(s.Total().Before, "resource"), agree(s.Moving, "moves", "move"), destinations(s), agree(s.Moving, "keeps", "keep"))
	}
	if remade := s.Recreated(); len(remade) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s made anew in another stack, %s.",
			phrase.Count(len(remade), "other"), agree(len(remade), "is", "are"), gaps(remade)))
	}
	if deleted := names(keep(s.Stacks, func(stack Stack) bool { return stack.Deleted })); len(deleted) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s emptied and deleted.", fewOrCount(deleted, "stack"), agree(len(deleted), "is", "are")))
	}
	return strings.Join(sentences, " ")
}

func destinations(s Summary) string {
	gaining := keep(s.Stacks, func(stack Stack) bool {
		return slices.ContainsFunc(s.Resources, func(r runbook.Resource) bool { return r.Moves() && r.To == stack.Name })
	})
	existing := names(keep(gaining, func(stack Stack) bool { return !stack.New }))
	var parts []string
	if len(existing) > 0 {
		parts = append(parts, fewOrCount(existing, "existing stack"))
	}
	if n := len(gaining) - len(existing); n > 0 {
		parts = append(parts, phrase.Count(n, "new stack"))
	}
	return strings.Join(parts, " and ")
}

func gaps(remade []runbook.Resource) string {
	switch n := len(keep(remade, leavesGap)); n {
	case 0:
		return "with no gap in service"
	case len(remade):
		return "with a gap in service"
	default:
		return fmt.Sprintf("%d of them with a gap in service", n)
	}
}

func leavesGap(r runbook.Resource) bool { return r.Recreate == plan.DeleteFirst }

func wayBack(s Summary) string {
	text := "A rollback puts every resource back in the stack that it came from. " +
		"It works from any step, and after the run until a later deploy changes a stack."
	if remade := s.Recreated(); len(remade) > 0 {
		text += " What was made anew is made anew once more, " + gaps(remade) + "."
	}
	return text
}

// fewOrCount names one or two things, and counts more.
func fewOrCount(names []string, noun string) string {
	if len(names) > 2 {
		return phrase.Count(len(names), noun)
	}
	return strings.Join(names, " and ")
}

// agree picks the form of a word that goes with a number.
func agree(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}
