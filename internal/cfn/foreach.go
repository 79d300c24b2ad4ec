package cfn

import (
	"maps"
	"slices"
	"strings"
)

const loopPrefix = "Fn::ForEach::"

// expansion ties the entries that Expand made to the entry that they came from.
type expansion struct {
	written  Field
	products map[string]*Node
}

// Expand unrolls every Fn::ForEach, and works out the names that AWS::LanguageExtensions lets a
// template compute. An entry whose products are all left untouched is written back as it was.
func (t *Template) Expand(env Environment) (*Template, error) {
	if !t.HasTransform(LanguageExtensions) {
		for _, f := range t.Section("Resources").Entries() {
			if strings.HasPrefix(f.Key, loopPrefix) {
				return nil, Errorf(f.Line, "%s needs \"Transform: %s\"; add it to the template", f.Key, LanguageExtensions)
			}
		}
		return t, nil
	}
	x := expander{}
	expanded := t
	for _, name := range []string{"Conditions", "Resources", "Outputs"} {
		x.eval = NewEvaluator(expanded, env)
		section := x.section(expanded.Section(name))
		if x.err != nil {
			return nil, x.err
		}
		expanded = expanded.WithRoot(WithSection(expanded.Root, name, section))
	}
	if expanded != t {
		expanded.text = t.text
	}
	return expanded, expanded.checkShape()
}

// expander keeps the first error, after which it does no more work.
type expander struct {
	eval  *Evaluator
	nodes int
	err   error
}

type bindings map[string]string

func (x *expander) section(section *Node) *Node {
	var fields []Field
	changed := false
	for _, f := range section.Entries() {
		products := x.field(f, nil)
		for i := range products {
			products[i].Value = x.foldAttributes(products[i].Value)
		}
		if len(products) != 1 || products[0].Key != f.Key || products[0].Value != f.Value {
			changed = true
			origin := &expansion{written: f, products: map[string]*Node{}}
			for i, product := range products {
				origin.products[product.Key], products[i].origin = product.Value, origin
			}
		}
		if fields = append(fields, products...); len(fields) > MaxResources {
			x.fail(errTooManyResources(f.Line))
		}
	}
	if !changed {
		return section
	}
	x.fail(checkKeys(fields))
	return section.WithFields(fields)
}

func (x *expander) fail(err error) {
	if x.err == nil {
		x.err = err
	}
}

func (x *expander) spend(line, nodes int) bool {
	if x.nodes += nodes; x.nodes > MaxNodes {
		x.fail(Errorf(line, "Fn::ForEach expands the template past the limit of %d values", MaxNodes))
	}
	return x.err == nil
}

func (x *expander) field(f Field, bound bindings) []Field {
	if !strings.HasPrefix(f.Key, loopPrefix) {
		if key := x.fill(f.Key, f.Line, bound, func(value string) string { return value }); key != f.Key {
			f = Field{Key: key, Value: f.Value, Line: f.Line}
		}
		return []Field{f.WithValue(x.value(f.Value, bound))}
	}
	identifier, body := f.Value.Index(0).Scalar(), f.Value.Index(2)
	if identifier == "" || !body.Is(Map) || len(f.Value.Items) != 3 {
		x.fail(Errorf(f.Line, "%s takes an identifier, a collection and a map", f.Key))
		return nil
	}
	collection, err := x.eval.Eval(x.value(f.Value.Items[1], bound))
	x.fail(err)
	if !collection.Is(List) || !IsKnown(collection) {
		x.fail(Errorf(f.Line, "the collection of %s is not a known list; give its parameter with --parameter", f.Key))
	}
	var products []Field
	inner := bindings{}
	maps.Copy(inner, bound)
	for _, item := range collection.Strings() {
		// A turn costs more than a value, so that nested loops that make nothing end quickly too.
		if !x.spend(f.Line, 10) {
			return nil
		}
		inner[identifier] = item
		for _, entry := range body.Fields {
			products = append(products, x.field(entry, inner)...)
		}
		if len(products) > MaxResources {
			x.fail(Errorf(f.Line, "%s makes more than the limit of %d entries", f.Key, MaxResources))
		}
	}
	return products
}

// fill puts the loop variables into text. The form &{Name} drops what is not alphanumeric.
func (x *expander) fill(text string, line int, b bindings, escape func(string) string) string {
	if !x.spend(line, weight(text)) || len(b) == 0 || !strings.Contains(text, "{") {
		return text
	}
	for _, name := range slices.Sorted(maps.Keys(b)) {
		if !x.spend(line, strings.Count(text, "{"+name+"}")*(1+weight(b[name]))) {
			break
		}
		text = strings.ReplaceAll(text, "${"+name+"}", escape(b[name]))
		text = strings.ReplaceAll(text, "&{"+name+"}", Alphanumeric(b[name]))
	}
	return text
}

func (x *expander) value(n *Node, bound bindings) *Node {
	if !x.spend(n.Line, weight(n.Text)+len(n.Items)+len(n.Fields)) || n.IsScalar() {
		return n
	}
	if n.Kind != Map {
		return n.MapChildren(func(item *Node) *Node { return x.value(item, bound) })
	}
	var fields []Field
	for _, f := range n.Fields {
		fields = append(fields, x.field(f, bound)...)
	}
	if !slices.EqualFunc(fields, n.Fields, func(a, b Field) bool { return a.Key == b.Key && a.Value == b.Value }) {
		x.fail(checkKeys(fields))
		n = n.WithFields(fields)
	}
	return x.foldCall(n, bound)
}

func (x *expander) foldCall(n *Node, bound bindings) *Node {
	switch name, argument := n.Call(); name {
	case "Ref":
		argument = x.foldName(argument)
		if value, ok := bound[argument.Scalar()]; ok {
			return NewString(value)
		}
		return n.With(name, argument)
	case "Fn::GetAtt":
		return n.With(name, x.foldNames(argument))
	case "Fn::If":
		if condition := argument.Index(0); condition != nil && !condition.IsScalar() {
			return n.With(name, NewList(append([]*Node{x.foldName(condition)}, argument.Items[1:]...)...))
		}
	case "Fn::Sub":
		return x.fillSub(n, argument, bound)
	case "Fn::Length", "Fn::FindInMap":
		// Only what is the same in every environment is worked out here.
		if NeedsLanguageExtensions(n) != "" && len(References(n)) == 0 && !Uses(n, "Fn::If") {
			if value, err := x.eval.Eval(n); err == nil && value != nil && IsKnown(value) {
				return value
			}
		}
	case "":
		if condition := n.Get("Condition"); len(n.Fields) == 1 && condition.Get("Fn::Sub") != nil {
			return n.With("Condition", x.foldName(condition))
		}
	}
	return n
}

func (x *expander) fillSub(n, argument *Node, bound bindings) *Node {
	text, variables := subArguments(argument)
	filled := x.fill(text.Scalar(), n.Line, bound, func(value string) string { return strings.ReplaceAll(value, "${", "${!") })
	switch {
	case filled == text.Scalar():
		return n
	case !slices.ContainsFunc(ParseSub(filled), func(p SubPart) bool { return p.Variable }):
		return NewString(SubPart{Text: filled}.Literal())
	case variables != nil:
		return n.With("Fn::Sub", NewList(NewString(filled), variables))
	}
	return n.With("Fn::Sub", NewString(filled))
}

// foldName replaces an expression that stands where a name must with the name.
func (x *expander) foldName(n *Node) *Node {
	if name, _ := n.Call(); name == "" {
		return n
	}
	value, err := x.eval.Eval(n)
	if x.fail(err); err == nil && !IsKnown(value) {
		x.fail(Errorf(n.Line, "this name is computed from a value that is not known; give its parameter with --parameter"))
	}
	if value == nil {
		return n
	}
	return value
}

func (x *expander) foldNames(n *Node) *Node {
	if n.Is(List) {
		return n.MapChildren(x.foldName)
	}
	return x.foldName(n)
}

func (x *expander) foldAttributes(entry *Node) *Node {
	for _, attribute := range []string{"Condition", "DependsOn"} {
		if value := entry.Get(attribute); value != nil {
			entry = entry.With(attribute, x.foldNames(value))
		}
	}
	return entry
}

// refold puts back, in a section, each entry whose products are all there and untouched.
func refold(section *Node) *Node {
	intact := map[*expansion]int{}
	for _, f := range section.Entries() {
		if f.origin != nil && f.origin.products[f.Key] == f.Value {
			intact[f.origin]++
		}
	}
	if len(intact) == 0 {
		return section
	}
	var fields []Field
	written := map[*expansion]bool{}
	for _, f := range section.Fields {
		switch {
		case f.origin == nil || intact[f.origin] != len(f.origin.products):
			fields = append(fields, f)
		case !written[f.origin]:
			written[f.origin] = true
			fields = append(fields, f.origin.written)
		}
	}
	return section.WithFields(fields)
}
