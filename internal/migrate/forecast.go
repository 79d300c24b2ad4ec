package migrate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
)

// Forecast tells whether a pending version of the monolith will deploy once the split is done.
type Forecast struct {
	Fits bool `json:"fits"`
	// Resources counts those of the pending template, as one stack.
	Resources int `json:"resources"`
	// Estimated is set when a transform may add resources to the source that only AWS could count.
	Estimated bool            `json:"estimated"`
	Stacks    []ForecastStack `json:"stacks"`
	// Added are the resources that the pending template brings, and Removed those that it drops.
	Added    []plan.Arrival `json:"added"`
	Removed  []plan.Arrival `json:"removed"`
	Problems plan.Problems  `json:"problems,omitempty"`
	// Losses says what a deploy of it would refuse to do to data, unless --allow-delete names that.
	Losses []string `json:"losses,omitempty"`
}

// ForecastStack is one stack's use of the quotas under the pending template.
type ForecastStack struct {
	Layer  string       `json:"layer"`
	Stack  string       `json:"stack"`
	Quotas []plan.Usage `json:"quotas"`
}

// Pending analyses a later version of a monolith in the same environment. values are the parameters
// that it will be deployed with, where those are new or different.
func Pending(m *plan.Monolith, next *cfn.Template, values map[string]string) (*plan.Monolith, error) {
	in := plan.Input{Template: next, Env: m.Env, Supplied: m.Supplied, Exposed: m.Exposed}
	in.Env.Parameters = maps.Clone(m.Env.Parameters)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if p, declared := next.Parameter(name); !declared {
			return nil, fmt.Errorf("there is no parameter called %s", name)
		} else if !p.NoEcho && !p.IsStored() {
			in.Env.Parameters[name] = values[name]
		}
	}
	return plan.NewMonolith(in)
}

// Foresee divides a pending monolith as a deploy after this placement would.
func Foresee(now *plan.Placement, next *plan.Monolith) (*Forecast, error) {
	m := now.Monolith
	f := &Forecast{Added: []plan.Arrival{}, Removed: []plan.Arrival{}, Estimated: plan.MayGrow(next.Transformed()) != ""}
	generated := next.Generated()
	if f.Estimated {
		// Transforms that cannot be run are taken to add at least as many resources as they do now.
		generated = max(generated, m.Generated())
	}
	f.Resources = len(next.Template.Resources()) + generated
	owners := map[string]string{}
	for _, r := range m.Template.Resources() {
		if owners[r.ID] = now.Layer(r.ID); !next.Template.Has(r.ID) {
			f.Removed = append(f.Removed, plan.Arrival{ID: r.ID, Type: r.Type, Layer: now.Layer(r.ID)})
		}
	}
	placement, err := plan.Follow(next, now.Settled(), owners)
	if err != nil && !errors.As(err, &f.Problems) {
		return nil, err
	}
	f.Added = append(f.Added, placement.New...)
	result := plan.Split(placement)
	if len(f.Problems) == 0 {
		if _, err := plan.Prove(result); err != nil && !errors.As(err, &f.Problems) {
			return nil, err
		}
	}
	for _, s := range result.Stacks {
		quotas := plan.Quotas(s.Template, 0)
		if s.Layer.Source {
			quotas = plan.Quotas(s.Template, generated)
		}
		f.Stacks = append(f.Stacks, ForecastStack{s.Layer.Name, s.Name, quotas})
		// The present monolith knows that its dynamic references deploy.
		f.Problems = append(f.Problems, m.CheckQuotasWith(s.Name, s.Template, generated)...)
	}
	for _, loss := range impact.Of(impact.Question{Before: impact.Planned(plan.Split(now)), After: impact.Planned(result)}).Losses() {
		f.Losses = append(f.Losses, loss.String())
	}
	f.Fits = len(f.Problems) == 0
	return f, nil
}
