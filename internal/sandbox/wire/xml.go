package wire

import (
	"bytes"
	"encoding/xml"
	"strconv"
	"time"
)

// Element is one part of an XML reply. The zero Element is left out.
type Element struct {
	name     string
	text     string
	children []Element
}

// Fields are the members of one structure.
type Fields = []Element

// Text is a string member that is left out when empty.
func Text(name, value string) Element {
	if value == "" {
		return Element{}
	}
	return Value(name, value)
}

// Value is a string member that is sent even when empty.
func Value(name, value string) Element { return Element{name: name, text: value} }

// Bool is a boolean member.
func Bool(name string, value bool) Element { return Value(name, strconv.FormatBool(value)) }

// Int is a numeric member.
func Int(name string, value int) Element { return Value(name, strconv.Itoa(value)) }

// Time is a timestamp member that is left out when zero.
func Time(name string, value time.Time) Element {
	if value.IsZero() {
		return Element{}
	}
	return Value(name, value.UTC().Format("2006-01-02T15:04:05.000000Z"))
}

// Group is a structure member.
func Group(name string, children ...Element) Element { return Element{name: name, children: children} }

// List is a list of structures.
func List[T any](name string, items []T, fields func(T) Fields) Element {
	members := make([]Element, len(items))
	for i, item := range items {
		members[i] = Group("member", fields(item)...)
	}
	return Group(name, members...)
}

// Strings is a list of strings.
func Strings(name string, items []string) Element {
	members := make([]Element, len(items))
	for i, item := range items {
		members[i] = Value("member", item)
	}
	return Group(name, members...)
}

// When is the element if present holds, and nothing otherwise.
func When(present bool, element Element) Element {
	if !present {
		return Element{}
	}
	return element
}

func (e Element) write(out *bytes.Buffer) {
	if e.name == "" {
		return
	}
	out.WriteByte('<')
	out.WriteString(e.name)
	out.WriteByte('>')
	_ = xml.EscapeText(out, []byte(e.text)) // a Buffer never fails
	for _, child := range e.children {
		child.write(out)
	}
	out.WriteString("</")
	out.WriteString(e.name)
	out.WriteByte('>')
}
