// Package inventory counts what a template holds and measures it against CloudFormation's quotas.
// It is pure: no AWS, clock or terminal.
package inventory

import (
	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

// Crowded is the number of resources from which a stack is worth dividing.
const Crowded = 350

// Stack is one template to measure.
type Stack struct {
	Name string
	// File is where the template was read from, and "" for a deployed one.
	File string
	// Template has its loops expanded, unless Processed is set.
	Template *cfn.Template
	// Processed is what the transforms made of it, if AWS or SAM's translator could be asked.
	Processed *cfn.Template
	// Untranslated says why the translator gave nothing.
	Untranslated error
	Env          cfn.Environment
}

// Size is a stack against the quotas.
type Size struct {
	Stack     string `json:"stack"`
	Resources int    `json:"resources"`
	// LowerBound is set when a transform may add resources that could not be counted.
	LowerBound bool         `json:"lowerBound"`
	Quotas     []plan.Usage `json:"quotas"`
}

// effective is the template that CloudFormation counts, or the nearest to it that is known.
func (s Stack) effective() *cfn.Template {
	if s.Processed != nil {
		return s.Processed
	}
	return s.Template
}

// Size measures the stack.
func (s Stack) Size() Size {
	size := Size{Stack: s.Name, Resources: plan.Count(s.effective())}
	size.Quotas = plan.Quotas(s.effective(), size.Resources-len(s.effective().Resources()))
	for i, usage := range size.Quotas {
		if usage.What == "bytes" {
			size.Quotas[i].Used = len(s.Template.Text())
		}
	}
	size.LowerBound = plan.MayGrow(s.effective()) != ""
	return size
}

// Undecided stands for a policy that depends on a value which is not known.
const Undecided = "undecided"

// Exposed is a stateful resource that CloudFormation would not keep.
type Exposed struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Line int    `json:"line,omitempty"`
	// OnDelete and OnReplace are the policies in force: a policy's name, "unset" or Undecided.
	OnDelete  string `json:"deletionPolicy"`
	OnReplace string `json:"updateReplacePolicy"`
}

// KeptOnDelete reports whether only a replacement would lose the resource.
func (e Exposed) KeptOnDelete() bool {
	return cfn.Retains(e.OnDelete)
}

// Exposed lists the stateful resources that lack Retain in either policy, in the template's order.
func (s Stack) Exposed() []Exposed {
	eval := cfn.NewEvaluator(s.effective(), s.Env)
	policy := func(r cfn.Resource, name string) string {
		if r.Node.Get(name) == nil {
			return "unset"
		}
		switch value, err := eval.Eval(r.Node.Get(name)); {
		case err != nil || !cfn.IsKnown(value):
			return Undecided
		case value == nil:
			return "unset"
		default:
			return value.Scalar()
		}
	}
	var exposed []Exposed
	for _, r := range s.effective().Resources() {
		if !catalog.HoldsData(r.Type) {
			continue
		}
		e := Exposed{ID: r.ID, Type: r.Type, OnDelete: policy(r, "DeletionPolicy"), OnReplace: policy(r, "UpdateReplacePolicy")}
		if written, _ := s.Template.Resource(r.ID); s.File != "" {
			e.Line = written.Line
		}
		if !e.KeptOnDelete() || e.OnReplace != "Retain" {
			exposed = append(exposed, e)
		}
	}
	return exposed
}
