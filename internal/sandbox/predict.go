package sandbox

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// forecast is what a change set expects an operation to do. It compares expressions where execution
// compares values, so it can announce a replacement that never happens (F11, F12).
type forecast struct {
	changes   []change
	conflicts []conflict
	// outputs and settings say that these differ, which makes a change with no entry (F7).
	outputs, settings bool
}

func (f *forecast) empty() bool { return len(f.changes) == 0 && !f.outputs && !f.settings }

type change struct {
	action, logicalID, physicalID, typ, policyAction string
	// details are those of the plain view, and valued those of the view with property values (F13).
	details, valued []detail
	before, after   *cfn.Node
	// properties are what the resource is to have, as far as that is known.
	properties *cfn.Node
	child      *changeSet
}

type detail struct {
	attribute, name, recreation string
	evaluation, source, cause   string
	path                        string
	before, after               *cfn.Node
}

// conflict is a name that is already taken (F48).
type conflict struct{ logicalID, typ, reason string }

func replacementOf(details []detail) string {
	replacement := "False"
	for _, d := range details {
		if d.recreation == "Always" && d.evaluation == "Static" {
			return "True"
		}
		if d.recreation != "Never" {
			replacement = "Conditional"
		}
	}
	return replacement
}

// predictor walks the resources in order, so that it knows the fate of each before it meets the readers.
type predictor struct {
	forecast
	region           *Region
	stack            *liveStack
	deployed, target *deployment
	values           *scope
	// modified holds the Replacement of each resource whose readers must be listed.
	modified map[string]string
	// pending holds the resources whose values cannot be known before execution.
	pending map[string]bool
}

func (r *Region) predict(st *liveStack, target *deployment) (*forecast, error) {
	p := &predictor{region: r, stack: st, deployed: st.deployed, target: target, modified: map[string]string{}, pending: map[string]bool{}}
	p.values = r.previewScope(st, target, p.pending)
	for _, def := range target.order {
		properties, err := p.values.properties(def)
		if err != nil {
			return nil, p.values.refusal(err, "Resources")
		}
		switch m := st.members[def.id]; {
		case p.values.undecided(def.node):
			p.pending[def.id] = true
			p.changes = append(p.changes, change{action: "Dynamic", logicalID: def.id, typ: def.typ})
		case m != nil:
			p.compare(m, def, properties)
		default:
			p.add(def, properties)
		}
	}
	for _, m := range st.members {
		if target.definitions[m.id] == nil {
			p.changes = append(p.changes, change{
				action: "Remove", logicalID: m.id, physicalID: m.resource.physicalID, typ: m.typ,
				policyAction: policyAction(m.deletionPolicy()), before: p.deployed.context(m.definition, m.properties),
			})
		}
	}
	slices.SortFunc(p.changes, func(a, b change) int { return strings.Compare(a.logicalID, b.logicalID) })
	outputs, err := p.values.outputs()
	if err != nil {
		return nil, p.values.refusal(err, "Outputs")
	}
	p.outputs = !sameOutputs(st.outputs, outputs)
	before, after := p.deployed.settings, target.settings
	p.settings = !maps.Equal(before.Tags, after.Tags) || before.RoleARN != after.RoleARN ||
		!slices.Equal(before.NotificationARNs, after.NotificationARNs) || !reflect.DeepEqual(before.Rollback, after.Rollback)
	return &p.forecast, nil
}

func sameOutputs(a, b []output) bool {
	return slices.EqualFunc(a, b, func(a, b output) bool {
		return a.key == b.key && a.value == b.value && a.export == b.export &&
			a.description == b.description && a.expression.Equal(b.expression)
	})
}

func policyAction(policy string) string {
	if cfn.Retains(policy) {
		return "Retain"
	}
	return policy
}

func (p *predictor) add(def *definition, properties *cfn.Node) {
	p.pending[def.id] = true
	p.changes = append(p.changes, change{
		action: "Add", logicalID: def.id, typ: def.typ, properties: properties, after: p.target.context(def, properties),
	})
	if name := p.region.takenName(p.stack, def, properties); name != "" {
		p.conflicts = append(p.conflicts, conflict{def.id, def.typ, alreadyExists(def.typ, name).Error()})
	}
}

func (p *predictor) compare(m *member, def *definition, properties *cfn.Node) {
	c := change{
		action: "Modify", logicalID: def.id, physicalID: m.resource.physicalID, typ: def.typ,
		policyAction: "ReplaceAnd" + def.replacePolicy(), properties: properties,
	}
	for _, name := range keysOf(m.written(), def.written(), m.properties, properties) {
		p.compareProperty(&c, name,
			side{m.written().Get(name), m.properties.Get(name), p.deployed},
			side{def.written().Get(name), properties.Get(name), p.target})
	}
	if replacementOf(c.valued) != "False" || (def.typ == stackType && len(c.valued) > 0) {
		p.pending[def.id] = true
	}
	if def.typ == stackType && len(c.details) == 0 {
		// A nested stack is listed even when untouched (F67).
		automatic := detail{attribute: "Properties", recreation: "Never", evaluation: "Dynamic", source: "Automatic"}
		c.details, c.valued = append(c.details, automatic), append(c.valued, automatic)
	}
	for _, attribute := range []string{"Metadata", "CreationPolicy", "UpdatePolicy"} {
		if before, after := m.node.Get(attribute), def.node.Get(attribute); !before.Equal(after) {
			c.addAttribute(attribute, before, after)
		}
	}
	if !maps.Equal(p.deployed.settings.Tags, p.target.settings.Tags) && taggable(def.typ) {
		retag := detail{attribute: "Tags", recreation: "Never", evaluation: "Static"}
		c.details, c.valued = append(c.details, retag), append(c.valued, retag)
	}
	listReaders := len(c.details) > 0 || p.region.unknowns.PolicyEditListsReaders
	if !p.region.unknowns.PolicyEditIsNoChange {
		for _, attribute := range policyEdits(m.definition, def) {
			c.addAttribute(attribute, textOrNil(m.policies[attribute]), textOrNil(def.policies[attribute]))
		}
	}
	if len(c.details) == 0 {
		return
	}
	if listReaders {
		p.modified[def.id] = replacementOf(c.details)
	}
	c.before, c.after = p.deployed.context(m.definition, m.properties), p.target.context(def, properties)
	p.changes = append(p.changes, c)
}

func (c *change) addAttribute(attribute string, before, after *cfn.Node) {
	d := detail{attribute: attribute, recreation: "Never", evaluation: "Static", source: "DirectModification"}
	c.details = append(c.details, d)
	d.path, d.before, d.after = "/"+attribute, before, after
	c.valued = append(c.valued, d)
}

// context is a resource as BeforeContext and AfterContext show it.
func (d *deployment) context(def *definition, properties *cfn.Node) *cfn.Node {
	context := with(nil, "Properties", side{def.written(), properties, d}.shown())
	for _, attribute := range []string{deletionPolicy, updateReplacePolicy} {
		context = with(context, attribute, textOrNil(def.policies[attribute]))
	}
	return with(context, "Metadata", def.node.Get("Metadata"))
}
