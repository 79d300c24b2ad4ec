package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Layout says which layers there are and what goes in each. One layout serves every environment.
type Layout struct {
	// Max is the most resources that a stack is to have. It is 0 in format 1, which names no units and does not grow.
	Max    int
	Layers []Layer
	Rules  []Rule
	// Complete means that what the layout does not name is new, or in format 1 stays in the source.
	// Otherwise its type proposes a layer.
	Complete bool
	// Pins are by logical id. Units are by the name of a unit or of one of its parts, or by a glob.
	Pins, Units map[string]Pin
	// Stays are the resources that wanted to leave the source and could not. Plan tries them again.
	Stays     []string
	Tombstone string
	// Acknowledge lists, by logical id, the properties whose drift or loss on import is accepted.
	Acknowledge map[string][]string
	// MayBeEmpty lists references, as "Id.Attribute", whose links must be able to hold an empty value.
	MayBeEmpty []string
	// Recreate lists the resources that change stacks by being made anew.
	Recreate []string
	// LiftStackPolicy lets a run set the source's stack policy aside while it works.
	LiftStackPolicy bool
	// SAM is the form that the stacks hold a SAM template in. Empty is SAMAsWritten, and lets plan choose otherwise.
	SAM string
	// SAMFeatures are the feature toggles with which the translator gives what AWS's own does (F84).
	SAMFeatures []string

	// held keeps what stays from being tried again.
	held  bool
	file  string
	lines []string
	root  *cfn.Node
}

// The forms of a SAM template.
const (
	// SAMAsWritten leaves the transform to CloudFormation, so all that SAM makes stays in the source.
	SAMAsWritten = "as-written"
	// SAMExpanded divides what AWS's translator makes of each version.
	SAMExpanded = "expanded"
)

// Layer is one stack of the result.
type Layer struct {
	Name string `json:"name"`
	// Holds is the family of types that prefers this layer: network, data, edge, or "" for none.
	Holds  string `json:"holds,omitempty"`
	Source bool   `json:"source,omitempty"`
	// Role replaces the source's service role for this layer's stack.
	Role string `json:"role,omitempty"`
	// Further marks a stack that growth has made, and that the layout's file does not list.
	Further bool `json:"further,omitempty"`
}

// Rule sends the resources that match all of its globs to a layer. The first matching rule counts.
type Rule struct {
	Layer, ID, Type, Path string
	Line                  int
}

// Pin puts one resource in a layer.
type Pin struct {
	Layer string
	Line  int
}

// DefaultLayout proposes the four usual layers, and places everything by type. Propose gives it a maximum.
func DefaultLayout() *Layout {
	return &Layout{Layers: []Layer{
		{Name: "network", Holds: "network"},
		{Name: "data", Holds: "data"},
		{Name: "app", Source: true},
		{Name: "edge", Holds: "edge"},
	}}
}

// Clone gives a copy that can be edited without changing l.
func (l *Layout) Clone() *Layout {
	c := *l
	c.Layers, c.Rules, c.Pins = slices.Clone(l.Layers), slices.Clone(l.Rules), map[string]Pin{}
	c.Units = map[string]Pin{}
	maps.Copy(c.Pins, l.Pins)
	maps.Copy(c.Units, l.Units)
	return &c
}

// Index gives a layer's place in the deploy order, or -1.
func (l *Layout) Index(layer string) int {
	return slices.IndexFunc(l.Layers, func(candidate Layer) bool { return candidate.Name == layer })
}

// SourceLayer is the name of the layer that the source stack plays.
func (l *Layout) SourceLayer() string {
	return l.Layers[slices.IndexFunc(l.Layers, func(layer Layer) bool { return layer.Source })].Name
}

// StackName is the name of a layer's stack.
func (l *Layout) StackName(source, layer string) string {
	if layer == l.SourceLayer() {
		return source
	}
	return source + "-" + layer
}

// Owners is the layer of every resource that the layout names, as a finished split left them.
func (l *Layout) Owners() map[string]string {
	owners := map[string]string{}
	for _, id := range l.Stays {
		owners[id] = l.SourceLayer()
	}
	for id, pin := range l.Pins {
		owners[id] = pin.Layer
	}
	return owners
}

// at names a line of the layout's file, to start a message with.
func (l *Layout) at(line int) string {
	if l.file == "" || line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", l.file, line)
}

// Matcher gives the test of whether a rule applies to a resource. A path also matches without its
// stack's name and its stages, which differ between environments.
func (m *Monolith) Matcher(rule Rule) func(cfn.Resource) bool {
	return func(r cfn.Resource) bool {
		isOtherID := rule.ID != "" && !Glob(rule.ID, r.ID)
		isOtherType := rule.Type != "" && !Glob(rule.Type, r.Type)
		if isOtherID || isOtherType {
			return false
		}
		if rule.Path == "" || r.Path() == "" {
			return rule.Path == ""
		}
		_, belowFirst, _ := strings.Cut(r.Path(), "/")
		return Glob(rule.Path, r.Path()) || Glob(rule.Path, belowFirst) || Glob(rule.Path, strings.TrimPrefix(r.Path(), m.stackPath()))
	}
}

// ruled gives the layer of the first rule that matches a resource, or "".
func (l *Layout) ruled(m *Monolith, r cfn.Resource) string {
	for _, rule := range l.Rules {
		if m.Matcher(rule)(r) {
			return rule.Layer
		}
	}
	return ""
}

// IdleRules names each rule that matches nothing in m, which is usually a slip of the pen.
func (l *Layout) IdleRules(m *Monolith) Problems {
	var problems Problems
	for _, rule := range l.Rules {
		if !slices.ContainsFunc(m.Template.Resources(), m.Matcher(rule)) {
			problems.Add("Correct the rule or remove it. In a glob, * matches any run of characters.",
				"%sthe rule for layer %s (%s) matches no resource", l.at(rule.Line), rule.Layer,
				strings.Join(strings.Fields(rule.ID+" "+rule.Type+" "+rule.Path), ", "))
		}
	}
	return problems
}

// maximum is what a layout's stacks are measured against, though one of format 1 has none of its own.
func (l *Layout) maximum() int { return cmp.Or(l.Max, DefaultMax) }
