// Package runbook says what a saved plan is: its templates, its steps and its journal.
package runbook

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// PlanFormat is the version of the saved plan's format.
const PlanFormat = 1

// Plan is a layout applied to one deployed stack: every template and every step. It holds no secret
// and no time, so the same stack and layout give the same digest.
type Plan struct {
	Source    string `json:"source"`
	SourceID  string `json:"sourceId"`
	Account   string `json:"account"`
	Region    string `json:"region"`
	Partition string `json:"partition"`
	// Undoes is the digest of the plan that this one rolls back, if it is a rollback.
	Undoes string `json:"undoes,omitempty"`
	// Parameters are the source's, as deployed. NoEcho values are masked.
	Parameters map[string]stack.Parameter `json:"parameters,omitempty"`
	// Held are the SSM-typed parameters whose stored value has moved on since the last deploy (F44).
	Held        []string            `json:"held,omitempty"`
	Acknowledge map[string][]string `json:"acknowledge,omitempty"`

	From World `json:"from"`
	To   World `json:"to"`
	// Between is set if anything is recreated. It is To with those resources still where they were.
	Between   *World     `json:"between,omitempty"`
	Resources []Resource `json:"resources"`
	Steps     []Step     `json:"steps"`
	// Generated counts the resources that transforms add to the source.
	Generated int        `json:"generated,omitempty"`
	Proof     plan.Proof `json:"proof"`
	Risks     []string   `json:"risks,omitempty"`
	// Handlers are the permissions of the types that change their stack, where AWS said what they are (F96).
	Handlers map[string]stack.HandlerActions `json:"handlers,omitempty"`
	// Templates holds each template's text under its digest.
	Templates map[string]string `json:"templates"`

	mu     sync.Mutex
	parsed map[string]*cfn.Template
}

// World is a set of stacks and the links among them.
type World struct {
	Stacks []Stack     `json:"stacks"`
	Links  []plan.Link `json:"links,omitempty"`
	// Unowned are the resources that exist in no stack, as they do between orphan and import.
	Unowned []string `json:"unowned,omitempty"`
}

// Stack is one stack of a world.
type Stack struct {
	Name  string `json:"name"`
	Layer string `json:"layer"`
	// ID is set for a stack that existed when the plan was made.
	ID       string         `json:"id,omitempty"`
	State    State          `json:"state"`
	Settings stack.Settings `json:"settings,omitzero"`
}

// State says what a stack has deployed. The zero State is a stack that does not exist.
type State struct {
	Template string `json:"template,omitempty"`
	// Adopted is set after an import into a stack with a transform. What is deployed is then the
	// processed template plus these resources (F66), and Template is its equivalent.
	Adopted []string `json:"adopted,omitempty"`
	// Expanded is set if Template is in the SAM form and the plan divides its expanded form, which this is (F83).
	Expanded string `json:"expanded,omitempty"`
}

// Resource is one resource of the monolith, and what the plan does with it.
type Resource struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Path string `json:"path,omitempty"`
	// From and To are stack names.
	From string `json:"from"`
	To   string `json:"to"`
	plan.Spot
	Stateful bool `json:"stateful,omitempty"`
	// Absent is set when the resource's condition is false, so that only its text moves.
	Absent     bool   `json:"absent,omitempty"`
	PhysicalID string `json:"physicalId,omitempty"`
	// Identifier is set for a resource that moves.
	Identifier []Key `json:"identifier,omitempty"`
	// Recreate is what plan.RecreationOrder gives, for a resource that is made anew instead.
	Recreate string `json:"recreate,omitempty"`
}

// Moves reports whether a live resource changes owner by import.
func (r Resource) Moves() bool { return r.From != r.To && !r.Absent && r.Recreate == "" }

// Key is one part of an import identifier: a Value, or else where in the resource to learn it.
type Key struct {
	Name      string `json:"name"`
	Value     string `json:"value,omitempty"`
	Property  string `json:"property,omitempty"`
	Attribute string `json:"attribute,omitempty"`
}

// Stack finds a stack by name.
func (w World) Stack(name string) (Stack, bool) {
	i := slices.IndexFunc(w.Stacks, func(s Stack) bool { return s.Name == name })
	if i < 0 {
		return Stack{Name: name}, false
	}
	return w.Stacks[i], true
}

// StackNames lists every stack that the plan concerns, those of the result first.
func (p *Plan) StackNames() []string {
	var names []string
	stacks := slices.Concat(p.To.Stacks, p.From.Stacks)
	if p.Between != nil {
		stacks = append(stacks, p.Between.Stacks...)
	}
	for _, s := range stacks {
		if !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

// Moving lists the live resources that change owner.
func (p *Plan) Moving() []Resource {
	return slices.DeleteFunc(slices.Clone(p.Resources), func(r Resource) bool { return !r.Moves() })
}

// Digest identifies the plan by all that it holds.
func (p *Plan) Digest() string {
	hash := sha256.New()
	// A hash never fails to write, and every field can be encoded.
	_ = json.NewEncoder(hash).Encode(p)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Environment is what the plan's templates are evaluated in, as far as the plan knows it.
func (p *Plan) Environment() cfn.Environment {
	env := cfn.Environment{
		Account: p.Account, Region: p.Region, Partition: p.Partition,
		StackName: p.Source, StackID: p.SourceID, Parameters: map[string]string{},
	}
	for name, parameter := range p.Parameters {
		if env.Parameters[name] = parameter.Effective(); parameter.Effective() == stack.Masked {
			env.Parameters[name] = cfn.Unknown(name).Text
		}
	}
	return env
}

// Keep puts a template in the plan, and gives the state of a stack that has it deployed.
func (p *Plan) Keep(t *cfn.Template) State {
	sum := sha256.Sum256([]byte(t.Text()))
	digest := hex.EncodeToString(sum[:8])
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Templates == nil {
		p.Templates = map[string]string{}
	}
	p.Templates[digest] = t.Text()
	p.remember(digest, t)
	return State{Template: digest}
}

func (p *Plan) remember(digest string, t *cfn.Template) {
	if p.parsed == nil {
		p.parsed = map[string]*cfn.Template{}
	}
	p.parsed[digest] = t
}

// Template gives one of the plan's templates, with its loops expanded.
func (p *Plan) Template(digest string) (*cfn.Template, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t, ok := p.parsed[digest]; ok {
		return t, nil
	}
	t, err := cfn.Parse(p.Templates[digest])
	if err == nil {
		t, err = t.Expand(p.Environment())
	}
	if err != nil {
		return nil, fmt.Errorf("read template %s of the plan: %w", digest, err)
	}
	p.remember(digest, t)
	return t, nil
}

// Declared gives the template that declares a state's resources as the plan knows them.
func (p *Plan) Declared(state State) (*cfn.Template, error) {
	return p.Template(cmp.Or(state.Expanded, state.Template))
}

// BeforeRecreation gives the part of the plan that moves resources by import.
func (p *Plan) BeforeRecreation() *Plan {
	part := &Plan{
		Source: p.Source, SourceID: p.SourceID, Account: p.Account, Region: p.Region, Partition: p.Partition,
		Parameters: p.Parameters, Held: p.Held, Acknowledge: p.Acknowledge, Templates: p.Templates,
		From: p.From, To: *p.Between, Resources: slices.Clone(p.Resources),
		Steps: slices.DeleteFunc(slices.Clone(p.Steps), func(step Step) bool { return step.Phase == Recreate }),
	}
	for i, r := range part.Resources {
		if r.Recreate != "" {
			part.Resources[i].To, part.Resources[i].Recreate = r.From, ""
		}
	}
	return part
}

// Recreated lists the resources that are made anew instead of moved.
func (p *Plan) Recreated() []Resource {
	return slices.DeleteFunc(slices.Clone(p.Resources), func(r Resource) bool { return r.Recreate == "" })
}
