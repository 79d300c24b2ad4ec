package runbook

import (
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// The names that exist only while a run is under way.
const (
	// RunOutput marks a stack in mid-run. Its value changes with each step, so that CloudFormation
	// sees a change even in one that edits only policies (F1).
	RunOutput = plan.Reserved + "Run"
	// ProbePrefix starts the outputs through which a run learns values (F46).
	ProbePrefix = plan.Reserved + "Probe"
	// SeedPrefix starts the parameter that gives a link its value while its producer is elsewhere.
	SeedPrefix = plan.Reserved + "Seed"
	// placeholder keeps a template from being empty (F10).
	placeholder = plan.Reserved + "Placeholder"
)

// draft is a template being edited. Resources are kept apart from the tree, to edit many cheaply.
type draft struct {
	base      *cfn.Template
	root      *cfn.Node
	resources []cfn.Field
	position  map[string]int
}

func newDraft(t *cfn.Template) *draft {
	d := &draft{base: t, root: t.Root, resources: slices.Clone(t.Section("Resources").Entries()), position: map[string]int{}}
	for i, f := range d.resources {
		d.position[f.Key] = i
	}
	return d
}

func (d *draft) get(id string) *cfn.Node {
	if i, ok := d.position[id]; ok {
		return d.resources[i].Value
	}
	return nil
}

// set adds or replaces a resource, or removes it if n is nil.
func (d *draft) set(id string, n *cfn.Node) {
	if i, ok := d.position[id]; ok {
		d.resources[i] = d.resources[i].WithValue(n)
	} else if n != nil {
		d.position[id] = len(d.resources)
		d.resources = append(d.resources, cfn.Pair(id, n))
	}
}

func (d *draft) retain(ids []string, policies ...string) {
	for _, id := range ids {
		if n := d.get(id); n != nil {
			d.set(id, plan.Retained(n, policies...))
		}
	}
}

func (d *draft) setEntry(section, key string, n *cfn.Node) {
	d.root = cfn.WithSection(d.root, section, d.root.Get(section).With(key, n))
}

func (d *draft) dropEntries(section string, drop func(key string) bool) {
	d.root = cfn.WithSection(d.root, section, d.root.Get(section).Filter(func(f cfn.Field) bool { return !drop(f.Key) }))
}

func (d *draft) setOutput(name string, value *cfn.Node) {
	d.setEntry("Outputs", name, cfn.NewMap(cfn.Pair("Value", value)))
}

// mark labels the template with the step that deploys it, and drops the probes of the step before.
func (d *draft) mark(label string) {
	d.dropEntries("Outputs", func(key string) bool { return strings.HasPrefix(key, ProbePrefix) })
	d.setOutput(RunOutput, cfn.NewString(label))
}

// seed publishes a link at a value that is passed in.
func (d *draft) seed(link cfn.Resource) {
	name := SeedPrefix + strings.TrimPrefix(link.ID, plan.LinkPrefix)
	d.setEntry("Parameters", name, cfn.NewMap(cfn.Pair("Type", cfn.NewString("String"))))
	d.set(link.ID, link.Node.With("Properties", link.Properties().With("Value", cfn.Reference{Name: name}.Node())))
}

// finish gives the template, with the parameters, conditions and mappings that it now needs taken
// from donors, and without those of ours that it no longer does.
func (d *draft) finish(donors ...*cfn.Template) *cfn.Template {
	fields := slices.DeleteFunc(slices.Clone(d.resources), func(f cfn.Field) bool { return f.Value == nil })
	if len(fields) == 0 {
		fields = []cfn.Field{cfn.Pair(placeholder, cfn.NewMap(cfn.Pair("Type", cfn.NewString(plan.MarkerType))))}
	}
	d.root = d.root.With("Resources", d.root.Get("Resources").WithFields(fields))
	users := []*cfn.Node{d.root.Get("Globals")}
	for _, f := range slices.Concat(fields, d.root.Get("Outputs").Entries()) {
		users = append(users, f.Value)
	}
	for _, donor := range donors {
		d.borrow(donor, donor.Needs(users...))
	}
	used := d.base.WithRoot(d.root).Needs(users...)
	d.dropEntries("Conditions", func(key string) bool { return strings.HasPrefix(key, plan.WhenPrefix) && !used.Conditions[key] })
	d.dropEntries("Parameters", func(key string) bool {
		return (strings.HasPrefix(key, plan.ReadPrefix) || strings.HasPrefix(key, SeedPrefix)) && !used.Parameters[key]
	})
	return d.base.WithRoot(d.root)
}

func (d *draft) borrow(donor *cfn.Template, needs cfn.Needs) {
	sections := map[string]map[string]bool{"Parameters": needs.Parameters, "Conditions": needs.Conditions, "Mappings": needs.Mappings}
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		d.root = addMissing(d.root, section, donor.Section(section).Filter(func(f cfn.Field) bool { return sections[section][f.Key] }))
	}
}

// addMissing adds to a section of root those of the entries that it lacks.
func addMissing(root *cfn.Node, section string, entries *cfn.Node) *cfn.Node {
	old := root.Get(section)
	missing := entries.Filter(func(f cfn.Field) bool { return old.Get(f.Key) == nil }).Entries()
	if len(missing) == 0 {
		return root
	}
	return cfn.WithSection(root, section, old.WithFields(slices.Concat(old.Entries(), missing)))
}

// isOurs reports whether a resource is a link or a marker, and so nothing of the user's.
func isOurs(r cfn.Resource) bool {
	return plan.IsLink(r.ID) || r.ID == placeholder || plan.IsTombstone(r)
}

// guarded names the resources that a rewrite from one template to the other could replace if
// CloudFormation went by text, not value (F12), and the stateful ones that would go with them.
func guarded(before, after *cfn.Template) []string {
	var ids []string
	atRisk := map[string]bool{}
	ordered, err := before.Ordered()
	if err != nil {
		ordered = before.Resources()
	}
	for _, r := range ordered {
		next, stays := after.Resource(r.ID)
		if !stays || isOurs(r) || next.Type != r.Type {
			continue
		}
		t := catalog.Lookup(r.Type)
		rewritten, follows := inheritsRewrite(r, before, after), false
		for _, f := range r.Properties().Entries() {
			if t.Replaces(f.Key) {
				rewritten = rewritten || !f.Value.Equal(next.Properties().Get(f.Key))
				follows = follows || slices.ContainsFunc(cfn.References(f.Value), func(read cfn.Reference) bool { return atRisk[read.Name] })
			}
		}
		atRisk[r.ID] = rewritten || follows
		if (rewritten || follows && t.Stateful) && takesPolicyEdits(r.Type) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// takesPolicyEdits is false where even a policy edit might run a handler with effects (F2, F33, F64).
func takesPolicyEdits(typeName string) bool {
	return !catalog.IsCustom(typeName) && !isNested(typeName) && typeName != "AWS::SecretsManager::RotationSchedule"
}

func isNested(typeName string) bool {
	return typeName == "AWS::CloudFormation::Stack" || typeName == "AWS::Serverless::Application"
}

// mentions reports whether n reads or depends on a resource in the set.
func mentions(n *cfn.Node, ids map[string]bool) bool {
	return slices.ContainsFunc(n.Get("DependsOn").Strings(), func(id string) bool { return ids[id] }) ||
		slices.ContainsFunc(cfn.References(n), func(r cfn.Reference) bool { return ids[r.Name] })
}

// withoutAbsent decides each Fn::If that names a resource which does not exist, since an import's
// template may hold only resources that do (F24).
func withoutAbsent(resource *cfn.Node, absent map[string]bool, eval *cfn.Evaluator) *cfn.Node {
	var prune func(n *cfn.Node) *cfn.Node
	prune = func(n *cfn.Node) *cfn.Node {
		name, argument := n.Call()
		if name != "Fn::If" || len(argument.Elements()) != 3 || !mentions(n, absent) {
			return n.MapChildren(prune)
		}
		condition, _ := eval.Condition(argument.Items[0].Scalar())
		if condition.Scalar() == "false" || !condition.Is(cfn.Bool) && mentions(prune(argument.Items[1]), absent) {
			return prune(argument.Items[2])
		}
		return prune(argument.Items[1])
	}
	if !mentions(resource, absent) {
		return resource
	}
	return plan.WithoutDependencies(prune(resource), func(id string) bool { return absent[id] })
}

// IsMarker reports whether a live resource is a link, or is of the type of a tombstone or placeholder.
func IsMarker(r stack.Resource) bool { return plan.IsLink(r.LogicalID) || r.Type == plan.MarkerType }
