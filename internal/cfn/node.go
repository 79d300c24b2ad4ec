// Package cfn reads, edits, evaluates and writes CloudFormation templates.
//
// A document is a tree of immutable nodes. An edit copies the path to the change and shares the
// rest, and whatever is shared is written back with the text it was read from.
package cfn

import "slices"

// Kind is the type of a node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	String
	Number
	Bool
	List
	Map
)

// Node is one value in a document. An intrinsic function is a map with one field, however it was
// spelled. Nodes are never changed once made, and their methods accept a nil receiver.
type Node struct {
	Kind Kind
	// Text is a scalar's value. A number keeps its digits as written; a Bool is "true" or "false".
	Text   string
	Items  []*Node
	Fields []Field
	Line   int

	short bool   // written in YAML as a tag
	plain string // the spelling of an unquoted YAML scalar
	json  string // the source text, when read from JSON
}

// Field is one entry of a map.
type Field struct {
	Key   string
	Value *Node
	Line  int

	source *fieldSource
	origin *expansion
}

// NewString makes a string.
func NewString(text string) *Node { return &Node{Kind: String, Text: text} }

// NewList makes a list.
func NewList(items ...*Node) *Node { return &Node{Kind: List, Items: items} }

// NewStrings makes a list of strings.
func NewStrings(texts ...string) *Node {
	items := make([]*Node, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return NewList(items...)
}

// NewMap makes a map.
func NewMap(fields ...Field) *Node { return &Node{Kind: Map, Fields: fields} }

// Pair makes a field.
func Pair(key string, value *Node) Field { return Field{Key: key, Value: value} }

// IsScalar reports whether n is a string, a number or a boolean.
func (n *Node) IsScalar() bool {
	return n != nil && (n.Kind == String || n.Kind == Number || n.Kind == Bool)
}

// Is reports whether n is of the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Scalar is the text of a scalar, and empty for anything else.
func (n *Node) Scalar() string {
	if !n.IsScalar() {
		return ""
	}
	return n.Text
}

// Strings reads a scalar, or the scalars of a list, as DependsOn and Transform are written.
func (n *Node) Strings() []string {
	if n.IsScalar() {
		return []string{n.Text}
	}
	var texts []string
	for _, item := range n.Elements() {
		if item.IsScalar() {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// Elements are the items of a list, and none for anything else.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Entries are the fields of a map, and none for anything else.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Index is the i-th item of a list, or nil.
func (n *Node) Index(i int) *Node {
	if items := n.Elements(); i >= 0 && i < len(items) {
		return items[i]
	}
	return nil
}

// Get follows keys through nested maps, and gives nil where one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		i := n.position(key)
		if i < 0 {
			return nil
		}
		n = n.Fields[i].Value
	}
	return n
}

func (n *Node) position(key string) int {
	fields := n.Entries()
	for i := range fields {
		if fields[i].Key == key {
			return i
		}
	}
	return -1
}

// With gives the map with key set to value: in its place if it was there, else at the end.
func (n *Node) With(key string, value *Node) *Node {
	i := n.position(key)
	if i < 0 {
		return n.WithFields(append(slices.Clip(n.Entries()), Pair(key, value)))
	}
	if n.Fields[i].Value == value {
		return n
	}
	fields := slices.Clone(n.Fields)
	fields[i] = fields[i].WithValue(value)
	return n.WithFields(fields)
}

// Without gives the map less the given keys.
func (n *Node) Without(keys ...string) *Node {
	return n.Filter(func(f Field) bool { return !slices.Contains(keys, f.Key) })
}

// Filter gives the map with only the fields that keep accepts.
func (n *Node) Filter(keep func(Field) bool) *Node {
	var fields []Field
	for _, f := range n.Entries() {
		if keep(f) {
			fields = append(fields, f)
		}
	}
	if len(fields) == len(n.Entries()) {
		return n
	}
	return n.WithFields(fields)
}

// WithFields gives a map in n's place and style that holds the given fields.
func (n *Node) WithFields(fields []Field) *Node {
	m := NewMap(fields...)
	if n != nil {
		m.Line, m.short = n.Line, n.short && len(fields) == 1
	}
	return m
}

// WithValue gives the field with another value. It keeps its comments.
func (f Field) WithValue(value *Node) Field {
	f.Value = value
	return f
}

// MapChildren gives n with change applied to each item or field value, and n itself if none changed.
func (n *Node) MapChildren(change func(*Node) *Node) *Node {
	var items []*Node
	for i, item := range n.Elements() {
		if changed := change(item); changed != item {
			if items == nil {
				items = slices.Clone(n.Items)
			}
			items[i] = changed
		}
	}
	if items != nil {
		return &Node{Kind: List, Items: items, Line: n.Line}
	}
	var fields []Field
	for i, f := range n.Entries() {
		if changed := change(f.Value); changed != f.Value {
			if fields == nil {
				fields = slices.Clone(n.Fields)
			}
			fields[i] = f.WithValue(changed)
		}
	}
	if fields != nil {
		return n.WithFields(fields)
	}
	return n
}

// Walk calls visit on n and, wherever it returns true, on what lies below.
func (n *Node) Walk(visit func(*Node) bool) {
	if n == nil || !visit(n) {
		return
	}
	for _, item := range n.Items {
		item.Walk(visit)
	}
	for i := range n.Fields {
		n.Fields[i].Value.Walk(visit)
	}
}

// Contains reports whether n, or anything below it, matches.
func (n *Node) Contains(matches func(*Node) bool) bool {
	found := false
	n.Walk(func(n *Node) bool {
		found = found || matches(n)
		return !found
	})
	return found
}
