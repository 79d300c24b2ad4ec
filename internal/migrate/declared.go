package migrate

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"splitter/internal/catalog"
	"splitter/internal/catalog/settings"
	"splitter/internal/cfn"
	"splitter/plan"
	"splitter/runbook"
)

// declarations is what a plan's templates say of each resource, whichever stack it is in.
type declarations struct {
	plan      *runbook.Plan
	byID      map[string]*declaration
	referrers map[string][]settings.Referrer
}

type declaration struct {
	written  cfn.Resource
	template *cfn.Template
	// properties are evaluated, and secret names those that are made from a secret.
	properties *cfn.Node
	secret     []string
}

func readDeclarations(p *runbook.Plan) (*declarations, error) {
	d := &declarations{plan: p, byID: map[string]*declaration{}, referrers: map[string][]settings.Referrer{}}
	physical := map[string]string{}
	for _, moving := range p.Moving() {
		physical[moving.ID] = moving.PhysicalID
	}
	env := p.Environment()
	env.Resolve = func(id, attribute string) (*cfn.Node, error) {
		if attribute == "" && physical[id] != "" {
			return cfn.NewString(physical[id]), nil
		}
		return cfn.Unknown(cfn.Reference{Name: id, Attribute: attribute}.String()), nil
	}
	var all []*declaration
	for _, s := range slices.Concat(p.From.Stacks, p.To.Stacks) {
		if s.State.Template == "" {
			continue
		}
		t, err := p.Declared(s.State)
		if err != nil {
			return nil, err
		}
		eval := cfn.NewEvaluator(t, env)
		secrets := sync.OnceValue(func() *plan.SecretTrace { return traceSecrets(t, eval) })
		for _, r := range t.Resources() {
			if d.byID[r.ID] == nil && !runbook.IsOurs(r) && !eval.IsFalse(r.Node.Get("Condition").Scalar()) {
				d.byID[r.ID] = &declaration{r, t, evaluateProperties(r, eval), secretProperties(r, secrets())}
				all = append(all, d.byID[r.ID])
			}
		}
	}
	d.findReferrers(all, physical)
	return d, nil
}

// evaluateProperties takes a property that has no value here for one that is not known, since AWS has deployed it.
func evaluateProperties(r cfn.Resource, eval *cfn.Evaluator) *cfn.Node {
	if whole, err := eval.Eval(r.Properties()); err == nil {
		return whole
	}
	var fields []cfn.Field
	for _, f := range r.Properties().Entries() {
		if value, err := eval.Eval(f.Value); err != nil {
			fields = append(fields, cfn.Pair(f.Key, cfn.Unknown(f.Key)))
		} else if value != nil {
			fields = append(fields, cfn.Pair(f.Key, value))
		}
	}
	return cfn.NewMap(fields...)
}

// traceSecrets searches each expression and its value too, since a dynamic reference may be put together from parts.
func traceSecrets(t *cfn.Template, eval *cfn.Evaluator) *plan.SecretTrace {
	return plan.TraceMayBeSecret(t, func(p cfn.Parameter) bool { return p.NoEcho }, func(n *cfn.Node) *cfn.Node {
		if value, _ := eval.Eval(n); value != nil {
			return cfn.NewList(n, value)
		}
		return n
	})
}

func secretProperties(r cfn.Resource, secrets *plan.SecretTrace) (names []string) {
	for _, f := range r.Properties().Entries() {
		if secrets.InProperty(r.ID, f.Key) != "" {
			names = append(names, f.Key)
		}
	}
	return names
}

// findReferrers notes who names whom: by a reference, through a link, or by the physical id of what moves.
func (d *declarations) findReferrers(all []*declaration, physical map[string]string) {
	byName, byPhysicalID := map[string]string{}, map[string][]string{}
	for _, link := range slices.Concat(d.plan.From.Links, d.plan.To.Links) {
		byName[plan.ReadPrefix+link.Key()] = link.Producer
	}
	for id, physicalID := range physical {
		byPhysicalID[physicalID] = append(byPhysicalID[physicalID], id)
	}
	for _, one := range all {
		for _, f := range one.written.Properties().Entries() {
			var named []string
			for _, read := range cfn.References(f.Value) {
				named = append(named, read.Name, byName[read.Name])
			}
			for _, text := range one.properties.Get(f.Key).Strings() {
				named = append(named, byPhysicalID[text]...)
			}
			slices.Sort(named)
			for _, id := range slices.Compact(named) {
				d.referrers[id] = append(d.referrers[id],
					settings.Referrer{
						Type: one.written.Type, Property: f.Key, Properties: one.properties, ReadsSecret: len(one.secret) > 0,
					})
			}
		}
	}
}

// beside puts a moving resource's live model beside what is declared for it.
func (d *declarations) beside(moving runbook.Resource, live *cfn.Node) settings.Resource {
	r := settings.Resource{
		Type: catalog.Lookup(moving.Type), PhysicalID: moving.PhysicalID, Live: live,
		Referrers: d.referrers[moving.ID], StackTags: map[string]string{},
	}
	if one := d.byID[moving.ID]; one != nil {
		r.Declared, r.Secret = one.properties, one.secret
	}
	for _, s := range slices.Concat(d.plan.From.Stacks, d.plan.To.Stacks) {
		if s.Name == moving.From || s.Name == moving.To {
			maps.Copy(r.StackTags, s.Settings.Tags)
		}
	}
	return r
}

// isJSON reports whether a resource is declared in a JSON template.
func (d *declarations) isJSON(id string) bool {
	return d.byID[id] != nil && strings.HasPrefix(strings.TrimSpace(d.byID[id].template.Text()), "{")
}
