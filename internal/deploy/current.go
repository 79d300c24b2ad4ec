package deploy

import (
	"context"
	"fmt"
	"slices"

	"splitter/internal/deploy/passes"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/plan"
)

// Current is an environment that has the version at hand.
type Current struct {
	// Result has each stack's template in its true text, which AWS cannot give back (F41).
	*plan.Result
	// Values gives the parameters' values, or keys. It lacks those that cannot be read back: a stack can only keep them.
	Values map[string]string
	// LeftBehind are the resources in no stack that deploys remember.
	LeftBehind []Leftover
}

// ReadCurrent fails unless deploying the version would change nothing. It executes nothing.
func ReadCurrent(ctx context.Context, s *session.Session, o Options) (*Current, error) {
	// The toolchain's tags and settings are no part of a template.
	d := newDeployment(s, Options{Template: o.Template, Layout: o.Layout, DryRun: true})
	if _, err := s.DescribeSource(ctx); err != nil {
		return nil, err
	}
	p, err := d.compare(ctx)
	if err != nil {
		return nil, d.redact(err)
	}
	if differing := d.differences(p); len(differing) > 0 {
		return nil, fmt.Errorf("this is not the version that is deployed: a deploy would change %s\n"+
			"  Give the deployed version, or first deploy this one with: %s", phrase.List(differing), s.Command("deploy"))
	}
	current := &Current{Result: d.result, Values: map[string]string{}}
	current.Values[plan.SourceNameParameter], current.Values[plan.SourceIDParameter] = d.Source, d.world.Stack(d.Source).Deployed.ID
	for name, v := range d.values {
		if !v.secret && !v.mayHaveLostCharacters() {
			current.Values[name] = v.text
		}
	}
	var deployed []session.Deployed
	for i, final := range d.result.Stacks {
		found := d.world.Stack(final.Name)
		current.Stacks[i].Template = found.Wanted.Template
		deployed = append(deployed, session.Deployed{
			Description: found.Deployed.Description, Template: found.Deployed.Template, Resources: found.Deployed.Resources,
		})
	}
	current.LeftBehind = LeftBehindBy(deployed)
	return current, nil
}

// differences names the resources that a deploy would change, or else the stacks.
func (d *deployment) differences(p *passes.Plan) []string {
	var names []string
	for _, pass := range d.forecast(p) {
		own := slices.DeleteFunc(pass.Changes, func(c Change) bool { return c.Own })
		for _, c := range own {
			names = append(names, c.ID)
		}
		if len(own) == 0 {
			names = append(names, "the stack "+pass.Stack)
		}
	}
	return names
}

// LeftBehindBy lists what finished deploys have retained in no stack, as far as the stacks remember it.
func LeftBehindBy(stacks []session.Deployed) []Leftover {
	var all []Leftover
	for _, s := range stacks {
		for _, entry := range passes.MemoryOf(s.Template).SetAside {
			isBack := slices.ContainsFunc(stacks, func(holder session.Deployed) bool {
				return holder.Resources[entry.LogicalID].PhysicalID == entry.PhysicalID
			})
			if !entry.Pending && !isBack {
				all = append(all, Leftover{
					Stack: s.Name, ID: entry.LogicalID, Type: entry.Type, PhysicalID: entry.PhysicalID, Why: "a deploy retained it",
				})
			}
		}
	}
	return all
}
