// Package draft edits a template into one that a stack holds on the way to its final one.
package draft

import (
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/plan"
	"splitter/runbook"
)

// Draft is a template being edited. Resources are kept apart from the tree, to edit many cheaply.
type Draft struct {
	base      *cfn.Template
	Root      *cfn.Node
	Resources []cfn.Field
	position  map[string]int
}

// New begins a draft of t, which is left as it is.
func New(t *cfn.Template) *Draft {
	d := &Draft{base: t, Root: t.Root, Resources: slices.Clone(t.Section("Resources").Entries()), position: map[string]int{}}
	for i, f := range d.Resources {
		d.position[f.Key] = i
	}
	return d
}

// Get gives a resource, or nil if the draft has none of that id.
func (d *Draft) Get(id string) *cfn.Node {
	if i, ok := d.position[id]; ok {
		return d.Resources[i].Value
	}
	return nil
}

// Set adds or replaces a resource, or removes it if n is nil.
func (d *Draft) Set(id string, n *cfn.Node) {
	if i, ok := d.position[id]; ok {
		d.Resources[i] = d.Resources[i].WithValue(n)
	} else if n != nil {
		d.position[id] = len(d.Resources)
		d.Resources = append(d.Resources, cfn.Pair(id, n))
	}
}

// Retain sets the given policies to Retain on those of the resources that the draft has.
func (d *Draft) Retain(ids []string, policies ...string) {
	for _, id := range ids {
		if n := d.Get(id); n != nil {
			d.Set(id, plan.Retained(n, policies...))
		}
	}
}

// SetEntry adds or replaces an entry of a section other than Resources.
func (d *Draft) SetEntry(section, key string, n *cfn.Node) {
	d.Root = cfn.WithSection(d.Root, section, d.Root.Get(section).With(key, n))
}

// DropEntries removes entries of a section other than Resources.
func (d *Draft) DropEntries(section string, drop func(key string) bool) {
	d.Root = cfn.WithSection(d.Root, section, d.Root.Get(section).Filter(func(f cfn.Field) bool { return !drop(f.Key) }))
}

// SetOutput adds or replaces an output.
func (d *Draft) SetOutput(name string, value *cfn.Node) {
	d.SetEntry("Outputs", name, cfn.NewMap(cfn.Pair("Value", value)))
}

// Mark labels the template with the step that deploys it, and drops the probes of the step before.
func (d *Draft) Mark(label string) {
	d.DropEntries("Outputs", func(key string) bool { return strings.HasPrefix(key, runbook.ProbePrefix) })
	d.SetOutput(runbook.RunOutput, cfn.NewString(label))
}

// Seed publishes a link at a value that is passed in.
func (d *Draft) Seed(link cfn.Resource) {
	name := runbook.SeedPrefix + strings.TrimPrefix(link.ID, plan.LinkPrefix)
	d.SetEntry("Parameters", name, cfn.NewMap(cfn.Pair("Type", cfn.NewString("String"))))
	d.Set(link.ID, link.Node.With("Properties", link.Properties().With("Value", cfn.Reference{Name: name}.Node())))
}

// Finish gives the template, with the parameters, conditions and mappings that it now needs taken
// from donors, and without those of ours that it no longer does.
func (d *Draft) Finish(donors ...*cfn.Template) *cfn.Template {
	fields := slices.DeleteFunc(slices.Clone(d.Resources), func(f cfn.Field) bool { return f.Value == nil })
	if len(fields) == 0 {
		fields = []cfn.Field{cfn.Pair(runbook.Placeholder, runbook.PlaceholderResource())}
	}
	d.Root = d.Root.With("Resources", d.Root.Get("Resources").WithFields(fields))
	users := []*cfn.Node{d.Root.Get("Globals")}
	for _, f := range slices.Concat(fields, d.Root.Get("Outputs").Entries()) {
		users = append(users, f.Value)
	}
	for _, donor := range donors {
		d.borrow(donor, donor.Needs(users...))
	}
	used := d.base.WithRoot(d.Root).Needs(users...)
	d.DropEntries("Conditions", func(key string) bool { return strings.HasPrefix(key, plan.WhenPrefix) && !used.Conditions[key] })
	d.DropEntries("Parameters", func(key string) bool {
		ours := strings.HasPrefix(key, plan.ReadPrefix) || strings.HasPrefix(key, runbook.SeedPrefix)
		return ours && !used.Parameters[key]
	})
	return d.base.WithRoot(d.Root)
}

func (d *Draft) borrow(donor *cfn.Template, needs cfn.Needs) {
	sections := needs.BySection()
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		d.Root = AddMissing(d.Root, section, donor.Section(section).Filter(func(f cfn.Field) bool { return sections[section][f.Key] }))
	}
}

// AddMissing adds to a section of root those of the entries that it lacks.
func AddMissing(root *cfn.Node, section string, entries *cfn.Node) *cfn.Node {
	old := root.Get(section)
	missing := entries.Filter(func(f cfn.Field) bool { return old.Get(f.Key) == nil }).Entries()
	if len(missing) == 0 {
		return root
	}
	return cfn.WithSection(root, section, old.WithFields(slices.Concat(old.Entries(), missing)))
}
