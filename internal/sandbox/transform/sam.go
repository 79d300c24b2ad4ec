package transform

import (
	"crypto/sha1"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// sam is one run of an outline of the Serverless transform, for machines without AWS's translator. It is faithful
// in the types that it generates, the references that they carry and their logical ids, but for hashes.
type sam struct {
	*processor
	source     *cfn.Node // the Resources section, with Globals applied
	resources  *cfn.Node // the result so far
	conditions *cfn.Node
	routes     map[string][]route // by the logical id of their API
	renamed    map[string]string  // "Worker.Alias", or a layer's id, to the generated id
	problems   []string
}

func (p *processor) serverless(root *cfn.Node) (*cfn.Node, error) {
	if root = cfn.LongForm(root); p.SAM != nil {
		var err error
		if root, err = p.SAM(root, p.Environment); err != nil {
			return nil, err
		}
	}
	s := &sam{
		processor: p, resources: object(nil), conditions: root.Get("Conditions"),
		routes: map[string][]route{}, renamed: map[string]string{},
	}
	s.source = s.applyGlobals(root.Get("Resources"), root.Get("Globals"))
	for id, definition := range entries(s.source) {
		if !strings.HasPrefix(typeOf(definition), samPrefix) {
			s.resources = with(s.resources, id, definition)
		}
	}
	// Events add routes to APIs.
	s.each(map[string]func(owner){"Function": owner.function, "StateMachine": owner.stateMachine})
	s.addImplicitAPIs(root.Get("Globals"))
	s.each(map[string]func(owner){
		"Api": owner.restAPI, "HttpApi": owner.httpAPI,
		"SimpleTable": owner.simpleTable, "LayerVersion": owner.layer, "Application": owner.application,
	})
	s.checkModelled()
	if len(s.problems) > 0 {
		slices.Sort(s.problems)
		return nil, refusal(fmt.Sprintf("Invalid Serverless Application Specification document. Number of errors found: %d. %s",
			len(s.problems), strings.Join(s.problems, " ")))
	}
	root = with(cfn.WithSection(root.Without("Globals"), "Conditions", s.conditions), "Resources", cfn.Rewrite(s.resources, s.generated))
	return with(root, "Outputs", cfn.Rewrite(root.Get("Outputs"), s.generated)), nil
}

// generated points a reference such as Worker.Alias at the resource made for it, and is nil for others.
func (s *sam) generated(r cfn.Reference) *cfn.Node {
	parts := strings.Split(r.String(), ".")
	for n := min(2, len(parts)); n > 0; n-- {
		if id, ok := s.renamed[strings.Join(parts[:n], ".")]; ok {
			return cfn.Reference{Name: id, Attribute: strings.Join(parts[n:], ".")}.Node()
		}
	}
	return nil
}

const samPrefix = "AWS::Serverless::"

func (s *sam) owner(id string) owner {
	return owner{sam: s, id: id, definition: s.source.Get(id), properties: s.source.Get(id).Get("Properties")}
}

func (s *sam) each(generators map[string]func(owner)) {
	for id, definition := range entries(s.source) {
		if kind, ok := strings.CutPrefix(typeOf(definition), samPrefix); ok && generators[kind] != nil {
			generators[kind](s.owner(id))
		}
	}
}

// owner is a Serverless resource, for which others are generated.
type owner struct {
	*sam
	id                     string
	definition, properties *cfn.Node
}

func (o owner) refuse(format string, arguments ...any) {
	o.problems = append(o.problems, "Resource with id ["+o.id+"] is invalid. "+fmt.Sprintf(format, arguments...))
}

// emit adds a resource that inherits its owner's condition and policies.
func (o owner) emit(id, resourceType string, properties *cfn.Node) {
	if o.resources.Get(id) != nil || id != o.id && o.source.Get(id) != nil {
		o.refuse("A resource with id %q already exists within this template. Please use a different id for that resource.", id)
		return
	}
	inherited := pick(o.definition, "Condition DeletionPolicy UpdateReplacePolicy")
	o.resources = with(o.resources, id, inherited.and(fields{"Type": str(resourceType), "Properties": properties}))
}

// emitMain adds the resource that stands for the owner itself.
func (o owner) emitMain(id, resourceType string, properties *cfn.Node) {
	o.emit(id, resourceType, properties)
	for _, attribute := range []string{"DependsOn", "Metadata", "UpdatePolicy"} {
		o.set(o.definition.Get(attribute), id, attribute)
	}
}

// emitShared adds a resource that several owners may ask for, and that inherits from none.
func (s *sam) emitShared(id, resourceType string, properties *cfn.Node) {
	if s.resources.Get(id) == nil {
		s.set(object(fields{"Type": str(resourceType), "Properties": properties}), id)
	}
}

// set writes at a path under Resources. A nil value changes nothing.
func (s *sam) set(value *cfn.Node, path ...string) {
	if value != nil {
		s.resources = setPath(s.resources, path, value)
	}
}

// add appends to the list, or the lone value, at a path under Resources.
func (s *sam) add(value *cfn.Node, path ...string) {
	s.set(list(append(many(s.resources.Get(path...)), value)...), path...)
}

// conditional makes a value exist only when its owner does.
func (o owner) conditional(value *cfn.Node) *cfn.Node {
	if condition := o.definition.Get("Condition"); condition != nil {
		return cfn.NewCall("Fn::If", list(condition, value, ref("AWS::NoValue")))
	}
	return value
}

// digest is the suffix of a generated id. It covers text, not values, so that rewriting a reference
// renames the resource (F65); the order of keys does not count.
func digest(n *cfn.Node) string {
	sum := sha1.Sum([]byte(n.Canonical()))
	return fmt.Sprintf("%x", sum[:5])
}
