package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// The parameters that stand for the source's pseudo parameters in a target (F29).
const (
	SourceNameParameter = Reserved + "SourceStackName"
	SourceIDParameter   = Reserved + "SourceStackId"
)

// MarkerType is the type of the tombstone: a resource that is nothing but an entry in its stack.
const MarkerType = "AWS::CloudFormation::WaitConditionHandle"

// Result is a monolith as its stacks.
type Result struct {
	*Placement
	// Stacks are in deploy order. A layer with nothing in it has none, but the source is always there.
	Stacks []Stack
	Links  []Link
	// Risks are what an approver should know.
	Risks []string
}

// Stack is the final template of one layer.
type Stack struct {
	Name     string
	Layer    Layer
	Template *cfn.Template
}

// IsTombstone reports whether a resource only holds the id of one that has moved.
func IsTombstone(r cfn.Resource) bool {
	return r.Type == MarkerType && r.Node.Get("Metadata", Reserved) != nil
}

// TombstoneOf gives the id of the tombstone in a source that is split, and is empty for any other template.
func TombstoneOf(t *cfn.Template) string {
	if i := slices.IndexFunc(t.Resources(), IsTombstone); i >= 0 {
		return t.Resources()[i].ID
	}
	return ""
}

// Holds reports whether a template declares the resource itself, not its tombstone.
func Holds(t *cfn.Template, id string) bool {
	r, ok := t.Resource(id)
	return ok && !IsTombstone(r)
}

// TargetDescription is the Description of a target, by which it is known as part of a split.
func TargetDescription(source, layer string) string {
	return fmt.Sprintf("The %s layer of %s, split off by splitter", layer, source)
}

// Split gives the final template of every stack.
func Split(p *Placement) *Result {
	s := splitting{Result: &Result{Placement: p}, links: p.links()}
	s.emptiers, s.Risks = p.emptiers()
	for _, link := range s.links {
		s.Links = append(s.Links, *link)
	}
	slices.SortFunc(s.Links, func(a, b Link) int { return cmp.Compare(a.Path, b.Path) })
	var targets []string
	for _, layer := range p.Layout.Layers {
		template := s.target(layer.Name)
		if layer.Source {
			template = s.source(layer.Name)
		}
		if template != nil && !layer.Source {
			targets = append(targets, layer.Name)
		}
		if template != nil {
			s.Stacks = append(s.Stacks, Stack{Name: p.Layout.StackName(p.Monolith.Name(), layer.Name), Layer: layer, Template: template})
		}
	}
	if s.Tombstone != "" {
		for i, part := range s.Stacks {
			s.Stacks[i].Template = p.withRecord(part.Template, part.Layer.Name, targets)
		}
	}
	return s.Result
}

// Source is the stack that keeps the monolith's name.
func (r *Result) Source() Stack {
	return r.Stacks[slices.IndexFunc(r.Stacks, func(s Stack) bool { return s.Layer.Source })]
}

// links finds every value that is read outside its producer's stack.
func (p *Placement) links() map[cfn.Reference]*Link {
	m, l := p.Monolith, p.Layout
	links := map[cfn.Reference]*Link{}
	readers := slices.Sorted(maps.Keys(m.reads))
	for _, reader := range readers {
		layer := p.Layer(reader)
		for _, read := range m.reads[reader] {
			if p.Layer(read.Name) == layer || strings.Contains(read.Name, ".") {
				continue
			}
			link := links[read.Reference]
			if link == nil {
				link = m.newLink(read.Reference, l)
				link.Layer, links[read.Reference] = p.Layer(read.Name), link
			}
			link.Back = link.Back || l.Index(link.Layer) > l.Index(layer)
			if !slices.Contains(link.Readers, layer) {
				link.Readers = append(link.Readers, layer)
				slices.SortFunc(link.Readers, func(a, b string) int { return l.Index(a) - l.Index(b) })
			}
		}
	}
	for _, reader := range readers {
		for _, read := range m.reads[reader] {
			if link := links[read.Reference]; link != nil {
				link.guards = append(link.guards, read.guard)
			}
		}
	}
	return links
}

type splitting struct {
	*Result
	links    map[cfn.Reference]*Link
	emptiers map[string]bool
}

// source edits the monolith's own text: everything that stays is left as it is written.
func (s *splitting) source(layer string) *cfn.Template {
	t := s.Monolith.Template
	if s.Tombstone == "" {
		return t
	}
	resources, conditions := s.resources(layer)
	resources = append(resources, cfn.Pair(s.Tombstone, cfn.NewMap(
		cfn.Pair("Type", cfn.NewString(MarkerType)),
		cfn.Pair("Metadata", cfn.NewMap(cfn.Pair(Reserved, cfn.NewString(
			"This stack has been split. This marker makes CloudFormation refuse the template of the whole.")))),
	)))
	root := t.Root.With("Resources", t.Section("Resources").WithFields(resources))
	for _, name := range []string{"Globals", "Outputs"} {
		root = cfn.WithSection(root, name, s.relink(t.Section(name), layer))
	}
	root = extend(root, "Conditions", conditions)
	return t.WithRoot(extend(root, "Parameters", s.linkParameters(layer)))
}

// target gathers a layer's resources with just the parameters, mappings, conditions and rules they need.
func (s *splitting) target(layer string) *cfn.Template {
	if layer == s.Layout.SourceLayer() {
		return nil
	}
	resources, ownConditions := s.resources(layer)
	if len(resources) == 0 {
		return nil
	}
	t := s.Monolith.Template
	var users []*cfn.Node
	for _, f := range resources {
		users = append(users, f.Value)
	}
	needs := t.WithRoot(extend(t.Root, "Conditions", ownConditions)).Needs(users...)
	rules := t.Section("Rules").Filter(func(rule cfn.Field) bool {
		// A rule is carried where it can be checked, and so brings no parameter along.
		checked := t.Needs(rule.Value)
		return len(checked.Parameters) > 0 && len(checked.Conditions)+len(checked.Mappings) == 0 &&
			!slices.ContainsFunc(slices.Collect(maps.Keys(checked.Parameters)), func(name string) bool { return !needs.Parameters[name] })
	})
	root := cfn.NewMap(
		cfn.Pair("AWSTemplateFormatVersion", cfn.NewString("2010-09-09")),
		cfn.Pair("Description", cfn.NewString(TargetDescription(s.Monolith.Name(), layer))),
		cfn.Pair("Resources", cfn.NewMap(resources...)),
	)
	root = cfn.WithSection(root, "Rules", rules)
	for name, needed := range needs.BySection() {
		root = cfn.WithSection(root, name, t.Section(name).Filter(func(f cfn.Field) bool { return needed[f.Key] }))
	}
	root, identity := s.keepIdentity(extend(root, "Conditions", ownConditions))
	return t.Sibling(extend(root, "Parameters", append(identity, s.linkParameters(layer)...)))
}

// keepIdentity makes AWS::StackName and AWS::StackId go on meaning the source.
func (s *splitting) keepIdentity(root *cfn.Node) (*cfn.Node, []cfn.Field) {
	standIns := map[string]string{"AWS::StackName": SourceNameParameter, "AWS::StackId": SourceIDParameter}
	used := map[string]bool{}
	root = cfn.Rewrite(root, func(r cfn.Reference) *cfn.Node {
		if name := standIns[r.Name]; name != "" {
			used[name] = true
			return cfn.Reference{Name: name}.Node()
		}
		return nil
	})
	text := cfn.NewMap(cfn.Pair("Type", cfn.NewString("String")))
	var parameters []cfn.Field
	if used[SourceNameParameter] {
		parameters = append(parameters, cfn.Pair(SourceNameParameter, text.With("Default", cfn.NewString(s.Monolith.Name()))))
	}
	if used[SourceIDParameter] {
		parameters = append(parameters,
			cfn.Pair(SourceIDParameter, text.With("Description", cfn.NewString("The stack id of "+s.Monolith.Name()))))
	}
	return root, parameters
}

// resources gives a layer's resources and links, and the conditions that its links add.
func (s *splitting) resources(layer string) (resources, conditions []cfn.Field) {
	for _, f := range s.Monolith.Template.Section("Resources").Entries() {
		if s.Layer(f.Key) != layer {
			continue
		}
		n := WithoutDependencies(s.relink(f.Value, layer), func(id string) bool { return s.Layer(id) != layer })
		isMovedData := s.Leaves(f.Key) && catalog.HoldsData(n.Get("Type").Scalar())
		if isMovedData || s.emptiers[f.Key] {
			n = Retained(n, Policies()...)
		}
		resources = append(resources, f.WithValue(n))
	}
	for _, link := range s.Links {
		if link.List && slices.Contains(link.Readers, layer) {
			conditions = append(conditions, link.emptiness())
		}
		if link.Layer != layer {
			continue
		}
		when, definition := s.Monolith.when(&link)
		if resources = append(resources, link.resource(when)); definition != nil {
			conditions = append(conditions, cfn.Pair(when, definition))
		}
	}
	return resources, conditions
}

func (s *splitting) relink(n *cfn.Node, layer string) *cfn.Node {
	return cfn.Rewrite(n, func(r cfn.Reference) *cfn.Node {
		if link := s.links[r]; link != nil && link.Layer != layer {
			return link.Read()
		}
		return nil
	})
}

func (s *splitting) linkParameters(layer string) []cfn.Field {
	var parameters []cfn.Field
	for _, link := range s.Links {
		if slices.Contains(link.Readers, layer) {
			parameters = append(parameters, link.parameter())
		}
	}
	return parameters
}

// extend adds entries to the end of a section.
func extend(root *cfn.Node, section string, fields []cfn.Field) *cfn.Node {
	if len(fields) == 0 {
		return root
	}
	old := root.Get(section)
	return cfn.WithSection(root, section, old.WithFields(slices.Concat(old.Entries(), fields)))
}

// WithoutDependencies drops ids from a resource's DependsOn. The rest keep their order (F20).
func WithoutDependencies(resource *cfn.Node, drop func(id string) bool) *cfn.Node {
	ids := resource.Get("DependsOn").Strings()
	kept := slices.DeleteFunc(slices.Clone(ids), drop)
	switch len(kept) {
	case len(ids):
		return resource
	case 0:
		return resource.Without("DependsOn")
	}
	return resource.With("DependsOn", cfn.NewStrings(kept...))
}

// Retained sets the given policies of a resource to Retain.
func Retained(resource *cfn.Node, policies ...string) *cfn.Node {
	for _, policy := range policies {
		if resource.Get(policy).Scalar() != "Retain" {
			resource = resource.With(policy, cfn.NewString("Retain"))
		}
	}
	return resource
}

// IsAdded reports whether a resource is one that a split has added to a final template: a link or the tombstone.
func IsAdded(r cfn.Resource) bool { return IsLink(r.ID) || IsTombstone(r) }
