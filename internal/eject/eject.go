// Package eject turns an environment's stacks into files that a team can own and deploy without splitter.
// Every expression keeps its value there, so deploying them changes no resource. It is pure.
package eject

import (
	"fmt"
	"path"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/internal/phrase"
	"splitter/plan"
)

// Result is the files, by their paths with slashes, and what their new owners must know.
type Result struct {
	// Stacks are in the order in which to deploy them.
	Stacks []Step `json:"stacks"`
	// FirstDeploy is the order for a new environment, if that takes more than one operation for each stack.
	FirstDeploy []Step `json:"firstDeploy,omitempty"`
	// BackLinks has an entry for each stack and later one that it needs.
	BackLinks  []BackLink        `json:"backLinks,omitempty"`
	Notes      []string          `json:"notes,omitempty"`
	LeftBehind []deploy.Leftover `json:"leftBehind,omitempty"`
	Files      map[string]string `json:"-"`
}

// Step is one template for one stack.
type Step struct {
	Stack      string `json:"stack"`
	Template   string `json:"template"`
	Parameters string `json:"parameters"`
	// Partial numbers a template that has only what can exist so far.
	Partial int `json:"partial,omitempty"`

	part *part
}

// part is one stack, as splitter has it and as its owners will.
type part struct {
	plan.Stack
	owned *cfn.Template
}

type ejection struct {
	*deploy.Current
	source string
	names  *names
	parts  []*part
	result Result
}

// Eject gives the files of an environment.
func Eject(current *deploy.Current) (*Result, error) {
	e := &ejection{Current: current, source: current.Monolith.Name(), names: chooseNames(current.Result)}
	e.result = Result{Files: map[string]string{}, LeftBehind: current.LeftBehind}
	mentions := newMentions(e.source, current.Monolith.Template)
	var problems plan.Problems
	for _, s := range current.Stacks {
		p := &part{Stack: s, owned: e.own(s, mentions)}
		e.parts, problems = append(e.parts, p), append(problems, current.Monolith.CheckQuotas(s.Name, p.owned)...)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	e.putInOrder()
	for _, step := range e.result.Stacks {
		e.result.Files[step.Template], e.result.Files[step.Parameters] = step.part.owned.Text(), e.parametersFile(step.part)
	}
	e.noteWhatIsShared(mentions)
	if err := e.writeGuides(); err != nil {
		return nil, err
	}
	return &e.result, nil
}

func (e *ejection) stepOf(p *part) Step {
	return Step{
		Stack: p.Name, Template: p.Layer.Name + "." + string(p.owned.Format()),
		Parameters: path.Join("parameters", e.source, p.Layer.Name+".json"), part: p,
	}
}

func (e *ejection) note(format string, args ...any) {
	e.result.Notes = append(e.result.Notes, fmt.Sprintf(format, args...))
}

// noteWhatIsShared names what a second environment would have in common with this one.
func (e *ejection) noteWhatIsShared(m mentions) {
	var spelled, fixed []string
	for _, p := range e.parts {
		spelled, fixed = append(spelled, m.left(p.owned)...), append(fixed, fixedNames(p.owned)...)
	}
	if slices.Sort(spelled); len(spelled) > 0 {
		e.note("Your own text still has the word %s, in %s. "+
			"Check those before you make a second environment, which could otherwise use this one's resources.",
			e.source, phrase.List(slices.Compact(spelled)))
	}
	if e.Monolith.Template.Has(plan.ServerlessBucket) {
		e.note("The functions take their code from %s, which is empty in a second environment. "+
			"Give their Code a bucket that exists already.",
			plan.ServerlessBucket)
	}
	if len(fixed) > 0 {
		e.note("These have fixed names, which a second environment in the same account and region cannot have too: %s.", phrase.List(fixed))
	}
}
