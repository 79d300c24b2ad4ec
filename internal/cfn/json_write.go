package cfn

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// JSON writes the tree on one line, in ASCII.
func (n *Node) JSON() string { return (&jsonWriter{}).text(n) }

// Canonical writes trees that are Equal as the same text.
func (n *Node) Canonical() string { return (&jsonWriter{canonical: true}).text(n) }

type jsonWriter struct {
	out       strings.Builder
	indent    string
	reuse     bool // write a node read from JSON as it was read
	canonical bool
}

func (w *jsonWriter) text(n *Node) string {
	w.value(n, 0)
	return w.out.String()
}

func (w *jsonWriter) value(n *Node, depth int) {
	switch {
	case n == nil || n.Kind == Null:
		w.out.WriteString("null")
	case w.reuse && n.json != "":
		w.out.WriteString(n.json)
	case n.Kind == List:
		w.container("[]", len(n.Items), depth, func(i int) { w.value(n.Items[i], depth+1) })
	case n.Kind == Map:
		w.fields(n.Fields, depth)
	case n.Kind == String || w.canonical || !json.Valid([]byte(n.Text)):
		// YAML has numbers that JSON lacks, such as 0022. As text they keep every digit.
		writeQuoted(&w.out, n.Text, JSON)
	default:
		w.out.WriteString(n.Text)
	}
}

func (w *jsonWriter) fields(fields []Field, depth int) {
	if w.canonical && len(fields) > 1 {
		fields = slices.SortedFunc(slices.Values(fields), func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	}
	w.container("{}", len(fields), depth, func(i int) {
		writeQuoted(&w.out, fields[i].Key, JSON)
		w.out.WriteByte(':')
		if w.indent != "" {
			w.out.WriteByte(' ')
		}
		w.value(fields[i].Value, depth+1)
	})
}

func (w *jsonWriter) container(brackets string, count, depth int, element func(int)) {
	w.out.WriteByte(brackets[0])
	for i := range count {
		if i > 0 {
			w.out.WriteByte(',')
		}
		w.newline(depth + 1)
		element(i)
	}
	if count > 0 {
		w.newline(depth)
	}
	w.out.WriteByte(brackets[1])
}

func (w *jsonWriter) newline(depth int) {
	if w.indent == "" {
		return
	}
	w.out.WriteByte('\n')
	for range depth {
		w.out.WriteString(w.indent)
	}
}

// writeQuoted escapes everything outside printable ASCII, so that it survives GetTemplate (F41).
func writeQuoted(out *strings.Builder, text string, format Format) {
	out.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case r >= ' ' && r <= '~':
			out.WriteByte(byte(r))
		case r <= 0xffff:
			fmt.Fprintf(out, `\u%04x`, r)
		case format == YAML:
			fmt.Fprintf(out, `\U%08x`, r)
		default:
			high, low := utf16.EncodeRune(r)
			fmt.Fprintf(out, `\u%04x\u%04x`, high, low)
		}
	}
	out.WriteByte('"')
}
