package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Proof counts what Prove compared.
type Proof struct {
	Resources int `json:"resources"`
	Outputs   int `json:"outputs"`
	Links     int `json:"links"`
	// Unproven names the properties and outputs that have no value with these parameters, and so were not compared.
	// A resource that has such a property is not among Resources.
	Unproven []string `json:"unproven,omitempty"`
}

const proofRemedy = "Nothing was changed. " +
	"Keep that resource in the source by listing it under the source's layer, and report this as a bug."

// Prove reads the final templates back from their text, and requires that every resource is in
// exactly one of them, that every link is published by another, and that every resource and output
// evaluates, through the links, as it does in the monolith.
func Prove(r *Result) (Proof, error) {
	p := prover{Result: r, published: map[string]publication{}}
	for i, read := range sideBySide(r.Stacks, p.readBack) {
		if read.err != nil {
			return Proof{}, fmt.Errorf("read back the template of %s: %w", r.Stacks[i].Name, read.err)
		}
		p.written = append(p.written, WithListsFilled(read.template))
		p.publish(i)
	}
	owners := map[string]int{}
	for i, part := range sideBySide(r.Stacks, p.compareStack) {
		p.problems, p.proof.Unproven = append(p.problems, part.problems...), append(p.proof.Unproven, part.proof.Unproven...)
		p.proof.Resources, p.proof.Outputs = p.proof.Resources+part.proof.Resources, p.proof.Outputs+part.proof.Outputs
		for _, resource := range p.written[i].Resources() {
			if !IsAdded(resource) {
				owners[resource.ID]++
			}
		}
	}
	for _, resource := range r.Monolith.Template.Resources() {
		if owners[resource.ID] != 1 {
			p.problems.Add(proofRemedy, "%s would be in %d stacks", resource.ID, owners[resource.ID])
		}
	}
	p.proof.Links = len(p.published)
	return p.proof, p.problems.Err()
}

// compareStack gives a prover that has compared one stack, and nothing else.
func (p *prover) compareStack(s Stack) *prover {
	i := slices.IndexFunc(p.Stacks, func(other Stack) bool { return other.Name == s.Name })
	part := &prover{Result: p.Result, written: p.written, published: p.published}
	before, after := cfn.NewEvaluator(p.Monolith.Template, p.Monolith.Env), part.evaluator(i, part.linkValues(i))
	for _, resource := range p.written[i].Resources() {
		if !IsAdded(resource) {
			part.compareResource(resource, p.written[i], before, after)
		}
	}
	if s.Layer.Source {
		part.compareSourceSections(p.written[i], before, after)
	}
	return part
}

type readTemplate struct {
	template *cfn.Template
	err      error
}

func (p *prover) readBack(s Stack) readTemplate {
	written, err := cfn.Parse(s.Template.Text())
	if err == nil {
		written, err = written.Expand(p.Monolith.Env)
	}
	return readTemplate{written, err}
}

// WithListsFilled takes every linked list to have items. One that has none reads as none by construction.
func WithListsFilled(t *cfn.Template) *cfn.Template {
	conditions := t.Section("Conditions")
	for _, f := range conditions.Entries() {
		if IsEmptinessCondition(f.Key) {
			conditions = conditions.With(f.Key, cfn.NewString("false"))
		}
	}
	return t.WithRoot(cfn.WithSection(t.Root, "Conditions", conditions))
}

type prover struct {
	*Result
	written   []*cfn.Template
	published map[string]publication
	problems  Problems
	proof     Proof
}

type publication struct {
	stack int
	value string
}

// evaluator evaluates stack i as it would be deployed: under its own name, seeing only its own resources.
func (p *prover) evaluator(i int, links map[string]string) *cfn.Evaluator {
	s, env := p.Stacks[i], p.Monolith.Env
	maps.Copy(links, env.Parameters)
	if !s.Layer.Source {
		sourceID, _ := cfn.NewEvaluator(p.written[i], env).Eval(cfn.Reference{Name: "AWS::StackId"}.Node())
		links[SourceIDParameter] = sourceID.Text
		if env.StackName = s.Name; env.StackID != "" {
			env.StackID = "the id of " + s.Name
		}
	}
	env.Parameters = links
	env.Resolve = func(id, attribute string) (*cfn.Node, error) {
		if generated := !p.Monolith.Template.Has(id); !Holds(p.written[i], id) && (!generated || !s.Layer.Source) {
			return nil, fmt.Errorf("%s is not in %s", id, s.Name)
		}
		return cfn.Unknown(cfn.Reference{Name: id, Attribute: attribute}.String()), nil
	}
	return cfn.NewEvaluator(p.written[i], env)
}

func (p *prover) publish(i int) {
	eval := p.evaluator(i, map[string]string{})
	for _, link := range p.written[i].Resources() {
		if !IsLink(link.ID) {
			continue
		}
		expression := link.Properties().Get("Value")
		// Unless it is known to be false, the guard holds wherever the value is read.
		if guarded := expression.Get("Fn::If"); guarded != nil && !eval.IsFalse(guarded.Index(0).Scalar()) {
			expression = guarded.Index(1)
		}
		value, err := eval.Eval(expression)
		if err != nil {
			p.problems.Add(proofRemedy, "the link %s has no value: %v", link.ID, err)
		}
		p.published[LinkPath(link)] = publication{i, value.Scalar()}
	}
}

func (p *prover) linkValues(i int) map[string]string {
	values := map[string]string{}
	for _, parameter := range p.written[i].Parameters() {
		if !strings.HasPrefix(parameter.Name, ReadPrefix) {
			continue
		}
		link, ok := p.published[parameter.Default]
		if !ok || link.stack == i {
			p.problems.Add(proofRemedy, "%s reads %s, which no other stack publishes", p.Stacks[i].Name, parameter.Default)
		}
		values[parameter.Name] = link.value
	}
	return values
}

func (p *prover) compareResource(r cfn.Resource, owner *cfn.Template, before, after *cfn.Evaluator) {
	original, _ := p.Monolith.Template.Resource(r.ID)
	for _, id := range r.Node.Get("DependsOn").Strings() {
		if p.Monolith.Template.Has(id) && !Holds(owner, id) {
			p.problems.Add(proofRemedy, "%s would depend on %s, which is in another stack", r.ID, id)
		}
	}
	ignored := append(Policies(), "DependsOn")
	if p.compare(r.ID, original.Node.Without(ignored...), r.Node.Without(ignored...), before, after) && p.Monolith.Exists(r.ID) {
		p.proof.Resources++
	}
}

func (p *prover) compareSourceSections(source *cfn.Template, before, after *cfn.Evaluator) {
	original := p.Monolith.Template
	p.compare("Globals", original.Section("Globals"), source.Section("Globals"), before, after)
	for _, output := range original.Section("Outputs").Entries() {
		if p.compare("the output "+output.Key, output.Value, source.Root.Get("Outputs", output.Key), before, after) {
			p.proof.Outputs++
		}
	}
}

// compare requires the same condition and, unless that is false, the same value. It reports whether
// there was a value, and all of it could be compared.
func (p *prover) compare(name string, old, now *cfn.Node, before, after *cfn.Evaluator) bool {
	oldCondition, _ := before.Condition(old.Get("Condition").Scalar())
	newCondition, _ := after.Condition(now.Get("Condition").Scalar())
	if !oldCondition.Equal(newCondition) {
		p.problems.Add(proofRemedy, "the condition of %s would change", name)
	}
	if oldCondition.Scalar() == "false" {
		return false
	}
	type part struct {
		name     string
		old, now *cfn.Node
	}
	// Property by property, so that one that has no value with these parameters hides nothing else.
	parts := []part{{name, old.Without("Properties"), now.Without("Properties")}, {name, old.Get("Properties"), now.Get("Properties")}}
	proven := true
	for i := 0; i < len(parts); i++ {
		oldValue, oldErr := before.Eval(parts[i].old)
		newValue, err := after.Eval(parts[i].now)
		switch call, _ := parts[i].old.Call(); {
		case oldErr != nil && i == 1 && call == "":
			for _, f := range parts[i].old.Entries() {
				parts = append(parts, part{name + "." + f.Key, f.Value, parts[i].now.Get(f.Key)})
			}
		case oldErr != nil:
			proven, p.proof.Unproven = false, append(p.proof.Unproven, parts[i].name)
		case err != nil || !oldValue.Equal(newValue):
			p.problems.Add(proofRemedy, "%s would not evaluate as it does now", name)
		}
	}
	return proven
}
