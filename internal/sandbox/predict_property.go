package sandbox

import (
	"slices"
	"strconv"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// side is a property, or a part of one, before or after a change.
type side struct {
	expression, value *cfn.Node
	of                *deployment
}

func (s side) field(key string) side { return side{s.expression.Get(key), s.value.Get(key), s.of} }

func (s side) item(i int) side { return side{s.expression.Index(i), s.value.Index(i), s.of} }

func (s side) isStructure() bool {
	return len(s.expression.Entries()) > 0 && !isIntrinsic(s.expression)
}

// length is that of a list whose items line up with their values, and otherwise zero.
func (s side) length() int {
	if len(s.expression.Elements()) != len(s.value.Elements()) {
		return 0
	}
	return len(s.value.Elements())
}

// shown is the value as a change set reports it: masked where it holds a NoEcho parameter (F43).
func (s side) shown() *cfn.Node {
	if s.value == nil {
		return nil
	}
	if !s.of.hasNoEcho() ||
		!slices.ContainsFunc(cfn.References(s.expression), func(ref cfn.Reference) bool { return s.of.parameters[ref.Name].noEcho }) {
		return showUnknowns(s.value)
	}
	if !s.isStructure() {
		return cfn.NewString(stack.Masked)
	}
	shown := s.value
	for _, field := range s.value.Entries() {
		shown = with(shown, field.Key, s.field(field.Key).shown())
	}
	return shown
}

func (d *deployment) hasNoEcho() bool {
	for _, p := range d.parameters {
		if p.noEcho {
			return true
		}
	}
	return false
}

// compareProperty adds the details of one top-level property to both views.
func (p *predictor) compareProperty(c *change, name string, before, after side) {
	rewritten, revalued := !before.expression.Equal(after.expression), !before.value.Equal(after.value)
	if !rewritten && !revalued && len(p.modified) == 0 {
		return
	}
	causes := p.causes(before, after, rewritten, revalued)
	if len(causes) == 0 {
		return
	}
	impact := recreation(c.typ, name, before.expression, after.expression)
	if impact != "Always" {
		impact = recreation(c.typ, name, before.value, after.value)
	}
	target := detail{attribute: "Properties", name: name, recreation: impact}
	if name == "Tags" {
		target.attribute, target.name = "Tags", ""
	}
	for _, cause := range causes {
		target.evaluation, target.source, target.cause = cause.evaluation, cause.source, cause.cause
		c.details = append(c.details, target)
	}
	// The valued view works with the values it has, and so leaves out a reader that execution may yet update (F13).
	eachDifference("/Properties/"+name, before, after, func(path string, before, after side) {
		valued := detail{attribute: "Properties", name: name, recreation: impact, evaluation: "Static", source: "DirectModification"}
		if !rewritten && causes[0].cause != "" {
			valued.evaluation, valued.source, valued.cause = causes[0].evaluation, causes[0].source, causes[0].cause
		}
		valued.path, valued.before, valued.after = path, before.shown(), after.shown()
		c.valued = append(c.valued, valued)
	})
}

// causes gives the evaluation, source and causing entity of each reason to list a property (F11).
func (p *predictor) causes(before, after side, rewritten, revalued bool) []detail {
	var direct, indirect []detail
	for _, ref := range cfn.References(after.expression) {
		now, isParameter := p.target.parameters[ref.Name]
		then, wasParameter := p.deployed.parameters[ref.Name]
		newlyRead := isParameter && rewritten && !slices.Contains(cfn.References(before.expression), ref)
		switch replacement, modified := p.modified[ref.Name]; {
		case newlyRead, isParameter && revalued && (!wasParameter || then.Value != now.Value):
			direct = append(direct, detail{evaluation: "Static", source: "ParameterReference", cause: ref.Name})
		case modified && ref.Attribute != "":
			indirect = append(indirect, detail{
				evaluation: certainty(replacement), source: "ResourceAttribute", cause: ref.Name + "." + ref.Attribute,
			})
		case modified && replacement != "False":
			indirect = append(indirect, detail{evaluation: certainty(replacement), source: "ResourceReference", cause: ref.Name})
		}
	}
	switch {
	case len(direct) > 0:
		direct = append(direct, detail{evaluation: "Dynamic", source: "DirectModification"})
	case rewritten, revalued && len(indirect) == 0:
		direct = append(direct, detail{evaluation: "Static", source: "DirectModification"})
	}
	return slices.Compact(append(direct, indirect...))
}

func certainty(replacement string) string {
	if replacement == "True" {
		return "Static"
	}
	return "Dynamic"
}

// eachDifference visits the smallest parts that differ in expression or in value.
func eachDifference(path string, before, after side, visit func(path string, before, after side)) {
	switch {
	case before.expression.Equal(after.expression) && before.value.Equal(after.value):
	case before.isStructure() && after.isStructure():
		for _, key := range keysOf(before.expression, after.expression) {
			eachDifference(path+"/"+key, before.field(key), after.field(key), visit)
		}
	case before.length() > 0 && before.length() == after.length():
		for i := range before.length() {
			eachDifference(path+"/"+strconv.Itoa(i), before.item(i), after.item(i), visit)
		}
	default:
		visit(path, before, after)
	}
}
