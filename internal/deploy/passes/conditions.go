package passes

import (
	"fmt"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
	"splitter/runbook"
)

// ConditionTrial is a pass that is never executed, and whose change set shows which conditions on
// hidden values hold: it has a new resource under each.
type ConditionTrial struct {
	*Pass
	// Tokens gives the condition that each such resource stands for, by logical id.
	Tokens map[string]string
}

// ConditionTrials gives a trial for the undecided conditions that the version's changes depend on, or for all of them.
func (p *Plan) ConditionTrials(all bool) []ConditionTrial {
	undecided := map[string]*cfn.Node{}
	for _, s := range p.each() {
		p.findUndecided(s, p.Impact.Before, s.deployedTemplate(), all, undecided)
		p.findUndecided(s, p.Impact.After, s.wantedTemplate(), all, undecided)
	}
	var trials []ConditionTrial
	for _, s := range p.each() {
		trial := ConditionTrial{Tokens: map[string]string{}}
		for _, token := range slices.Sorted(maps.Keys(undecided)) {
			definition, ok := s.withOwnParameters(undecided[token])
			if !ok {
				continue
			}
			if trial.Pass == nil {
				trial.Pass = p.Unchanged(s.Name)
			}
			id := fmt.Sprint(plan.Reserved, "If", len(trial.Tokens))
			trial.Template = trial.Template.WithEntry("Conditions", id, definition).WithEntry("Resources",
				id, runbook.PlaceholderResource().With("Condition", cfn.NewString(id)))
			trial.Tokens[id] = token
			delete(undecided, token)
		}
		if trial.Pass != nil {
			trials = append(trials, trial)
		}
	}
	return trials
}

func (p *Plan) findUndecided(s *work, side *impact.Side, t *cfn.Template, all bool, undecided map[string]*cfn.Node) {
	var users []*cfn.Node
	for _, r := range t.Resources() {
		if all || p.Impact.Change(s.at(r.ID)).Action != impact.Same {
			users = append(users, r.Node)
		}
	}
	eval := side.Evaluator(s.Name)
	for name := range t.Needs(users...).Conditions {
		token, err := eval.Condition(name)
		if _, tried := p.world.Truths[token.Scalar()]; err == nil && !token.Is(cfn.Bool) && !tried {
			undecided[token.Text] = standalone(t, eval, t.Root.Get("Conditions", name))
		}
	}
}

// standalone gives a condition with the conditions that it names, and every value, written out. A hidden value is its token.
func standalone(t *cfn.Template, eval *cfn.Evaluator, n *cfn.Node) *cfn.Node {
	if other := n.Get("Condition"); other.IsScalar() {
		return standalone(t, eval, t.Root.Get("Conditions", other.Text))
	}
	if function, _ := n.Call(); function == "Ref" || function == "Fn::FindInMap" {
		value, _ := eval.Eval(n)
		return value
	}
	return n.MapChildren(func(child *cfn.Node) *cfn.Node { return standalone(t, eval, child) })
}

// withOwnParameters puts in place of each token the deployed parameter that has that value, if there is one.
func (s *work) withOwnParameters(definition *cfn.Node) (*cfn.Node, bool) {
	var replace func(n *cfn.Node) *cfn.Node
	replace = func(n *cfn.Node) *cfn.Node {
		for _, parameter := range s.deployedTemplate().Parameters() {
			if n.IsScalar() && s.Deployed.Hidden[parameter.Name] == n.Text && n.Text != "" {
				return cfn.Reference{Name: parameter.Name}.Node()
			}
		}
		return n.MapChildren(replace)
	}
	definition = replace(definition)
	return definition, s.Deployed != nil && cfn.IsKnown(definition)
}
