// Package diff says what deploying hand-written templates would do to the stacks that are deployed.
// It compares values, not spellings, and changes no stack.
package diff

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/plan"
)

// Proposal is what would be deployed.
type Proposal struct {
	// Templates are keyed by stack name.
	Templates map[string]*cfn.Template
	// Whole says that the templates stand for the whole system, so that a stack with none is given up.
	// Otherwise such a stack stays as it is deployed.
	Whole bool
	// Parameters replace the deployed values, in every stack that declares them.
	Parameters map[string]string
}

// Action is what would become of a resource.
type Action string

// The actions, gravest first.
const (
	Delete     Action = "delete"
	Replace    Action = "replace"
	MayReplace Action = "may replace"
	Update     Action = "update"
	Create     Action = "create"
)

// Place is where a resource is declared.
type Place = impact.Place

// Change is what would happen to one resource.
type Change struct {
	Place
	Action   Action `json:"action"`
	Type     string `json:"type"`
	Stateful bool   `json:"stateful,omitempty"`
	// Successor is the new resource that seems meant to be this one, and Path its construct path.
	Successor *Place `json:"successor,omitempty"`
	Path      string `json:"path,omitempty"`
	// Properties are those whose values differ, here or in the successor.
	Properties []string `json:"properties,omitempty"`
	// Pins are the values to write out to keep the resource.
	Pins []Pin `json:"pins,omitempty"`
	// Why gives a cause that no pin shows.
	Why string `json:"why,omitempty"`
}

// Harmful reports whether the deployed resource would or might be lost.
func (c Change) Harmful() bool { return c.Action != Update && c.Action != Create }

// Pin is a property that must keep its deployed value.
type Pin struct {
	Property string `json:"property"`
	// Value is JSON in which ${...} stands for what only AWS knows. It is empty if the property
	// is not set, or is Withheld because it may be a secret.
	Value    string `json:"value,omitempty"`
	Withheld bool   `json:"withheld,omitempty"`
}

// Report is the outcome of a comparison.
type Report struct {
	Stacks    []string `json:"stacks"`
	Unchanged int      `json:"unchanged"`
	Changes   []Change `json:"changes"`
	// Broken says why the templates could not be deployed at all.
	Broken []string `json:"broken,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// Compare evaluates the deployed stacks and the proposed ones, and reports where they differ.
func Compare(ctx context.Context, s *session.Session, layout *plan.Layout, proposal Proposal) (*Report, error) {
	deployed, err := readDeployed(ctx, s, layout, proposal)
	if err != nil {
		return nil, err
	}
	report := &Report{Changes: []Change{}}
	c := &comparison{session: s, deployed: deployed, secrets: map[string]string{}}
	c.question = impact.Question{Caller: s.Caller, Live: map[Place]*cfn.Node{}, Secrets: map[string]string{}}
	templates := maps.Clone(proposal.Templates)
	for _, name := range slices.Sorted(maps.Keys(deployed)) {
		d := deployed[name]
		if c.question.Before, err = c.add(c.question.Before, impact.Deployed(d.Description, d.Template, d.Resources)); err != nil {
			return nil, err
		}
		if templates[name] == nil && !proposal.Whole {
			templates[name], c.kept = d.Template, append(c.kept, name)
			report.Notes = append(report.Notes, name+" was given no template, and is taken to stay as it is deployed.")
		}
	}
	if err := checkDeclared(proposal.Parameters, templates); err != nil {
		return nil, err
	}
	report.Stacks = slices.Sorted(maps.Keys(templates))
	for _, name := range report.Stacks {
		proposed, notes := c.proposed(name, templates[name], proposal.Parameters)
		report.Notes = append(report.Notes, notes...)
		if proposed, err = c.inDeployedForm(ctx, proposed, layout); err != nil {
			return nil, cfn.InFile("the template of "+name, err)
		}
		if c.question.After, err = c.add(c.question.After, proposed); err != nil {
			return nil, err
		}
	}
	if err := c.readStore(ctx); err != nil {
		return nil, err
	}
	report.Notes = append(report.Notes, c.settleSecrets(ctx)...)
	c.run(ctx, report)
	hasTombstone := func(t *cfn.Template) bool { return plan.TombstoneOf(t) != "" }
	if hasTombstone(deployed[s.Source].Template) && !slices.ContainsFunc(slices.Collect(maps.Values(templates)), hasTombstone) {
		report.Notes = append(report.Notes,
			"The tombstone would go, and with it CloudFormation's refusal of the old whole template. "+
				"Retire every pipeline that could still send that.")
	}
	return report, ctx.Err()
}

func (c *comparison) add(side []impact.Stack, s impact.Stack) ([]impact.Stack, error) {
	expanded, err := s.Template.Expand(s.Environment(c.session.Caller))
	if err == nil {
		err = expanded.Validate()
	}
	if err != nil {
		return nil, cfn.InFile("the template of "+s.Name, err)
	}
	s.Template = withoutMarkers(expanded)
	return append(side, s), nil
}

// readStore reads all that the SSM-typed parameters of either side read.
func (c *comparison) readStore(ctx context.Context) (err error) {
	var keys []string
	for _, s := range slices.Concat(c.question.Before, c.question.After) {
		keys = slices.AppendSeq(keys, maps.Values(s.Keys))
	}
	slices.Sort(keys)
	if c.question.Store, err = c.session.Cloud.Parameters(ctx, slices.Compact(keys)); err != nil {
		return err
	}
	for _, link := range impact.BrokenLinks(c.session.Caller, c.question.Before, c.question.Store) {
		delete(c.question.Store, link.Path)
	}
	return nil
}

// readDeployed reads the system's stacks, and any other that the proposal has a template for.
func readDeployed(ctx context.Context, s *session.Session, layout *plan.Layout, proposal Proposal) (map[string]*session.Deployed, error) {
	system, err := s.Discover(ctx, layout)
	switch {
	case err != nil:
		return nil, err
	case system.Shape == session.MidRun:
		return nil, fmt.Errorf("%s is in the middle of a run, so there is nothing settled to compare with\n  See where it stands with: %s",
			s.Source, s.Command("status"))
	case system.Source == nil:
		return nil, fmt.Errorf("there is no stack %s in account %s, region %s\n  Check the name, --region and --profile",
			s.Source, s.Caller.Account, s.Caller.Region)
	}
	deployed := map[string]*session.Deployed{}
	covered := false
	for _, d := range system.Stacks() {
		deployed[d.Name], covered = &d, covered || proposal.Templates[d.Name] != nil
	}
	for _, name := range slices.Sorted(maps.Keys(proposal.Templates)) {
		if deployed[name] != nil {
			continue
		}
		other := *s
		other.Source = name
		found, err := other.Discover(ctx, layout)
		if err != nil {
			return nil, err
		}
		if found.Source != nil {
			deployed[name] = found.Source
		}
	}
	if !covered && !proposal.Whole {
		return nil, fmt.Errorf("no template is for %s or a stack split from it\n  Say which stack each is for, as in: --template %s=FILE",
			s.Source, s.Source)
	}
	return deployed, nil
}

// Harmed counts the deployed resources that would or might be lost.
func (r *Report) Harmed() int {
	return len(slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return !c.Harmful() }))
}
