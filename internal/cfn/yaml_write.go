package cfn

import "strings"

// yamlWriter writes block-style YAML. No library keeps a file byte for byte, so every untouched
// entry is copied from the lines it was read from, and only what changed is written anew.
type yamlWriter struct {
	lines []string
	reuse bool
}

// YAML writes a map afresh, without the comments and layout that it was read with.
func (n *Node) YAML() string { return (&yamlWriter{}).text(nil, n) }

func (w *yamlWriter) text(header []string, root *Node) string {
	w.lines = append(w.lines, header...)
	w.fields(root.Entries(), 0)
	return strings.Join(w.lines, "\n") + "\n"
}

func (w *yamlWriter) fields(fields []Field, indent int) {
	for i, f := range fields {
		if s := f.source; w.reuse && s != nil {
			w.copy(s.comments, indent-s.indent)
			if s.value == f.Value {
				w.copy(s.lines, indent-s.indent)
				continue
			}
		}
		// A setting added to a map goes above the blank line that ends the map.
		for w.reuse && f.source == nil && f.Value.IsScalar() && i > 0 && w.lines[len(w.lines)-1] == "" {
			w.lines = w.lines[:len(w.lines)-1]
		}
		w.value(strings.Repeat(" ", indent)+YAMLScalar(f.Key)+":", f.Value, indent)
		if s := f.source; w.reuse && s != nil && s.lines[len(s.lines)-1] == "" && w.lines[len(w.lines)-1] != "" {
			w.lines = append(w.lines, "")
		}
	}
}

func (w *yamlWriter) copy(lines []string, shift int) {
	for _, line := range lines {
		if shift > 0 && line != "" {
			line = strings.Repeat(" ", shift) + line
		} else if shift < 0 {
			line = line[min(-shift, len(line)-len(strings.TrimLeft(line, " "))):]
		}
		w.lines = append(w.lines, line)
	}
}

// value writes n after lead, which is a key or a dash at the given indent.
func (w *yamlWriter) value(lead string, n *Node, indent int) {
	// A node takes one tag only, so of two functions in a row the outer is written long.
	if n.Is(Map) && n.short && !n.Fields[0].Value.short {
		lead += " !" + strings.TrimPrefix(n.Fields[0].Key, "Fn::")
		if n = n.Fields[0].Value; n.IsScalar() {
			n = NewString(n.Text)
		}
	}
	switch {
	case n == nil || n.Kind == Null:
		w.lines = append(w.lines, lead+" null")
	case n.IsScalar():
		w.scalar(lead, n, indent)
	case len(n.Items)+len(n.Fields) == 0:
		w.lines = append(w.lines, lead+" "+n.JSON())
	case n.Kind == List:
		w.lines = append(w.lines, lead)
		for _, item := range n.Items {
			w.value(strings.Repeat(" ", indent+2)+"-", item, indent+2)
		}
	case strings.TrimLeft(lead, " ") == "-":
		first := len(w.lines)
		w.fields(n.Fields, indent+2)
		for strings.HasPrefix(strings.TrimLeft(w.lines[first], " "), "#") {
			first++
		}
		w.lines[first] = lead + w.lines[first][len(lead):]
	default:
		w.lines = append(w.lines, lead)
		w.fields(n.Fields, childIndent(n, indent))
	}
}

// childIndent keeps the indent that the map's fields were read at, where that still fits.
func childIndent(n *Node, parent int) int {
	for _, f := range n.Fields {
		if f.source != nil && f.source.indent > parent {
			return f.source.indent
		}
	}
	return parent + 2
}

func (w *yamlWriter) scalar(lead string, n *Node, indent int) {
	switch {
	case n.plain != "":
		w.lines = append(w.lines, lead+" "+n.plain)
	case n.Kind != String:
		w.lines = append(w.lines, lead+" "+n.Text)
	case w.reuse && fitsLiteralBlock(n.Text):
		body, endsInNewline := strings.CutSuffix(n.Text, "\n")
		if lead += " |"; !endsInNewline {
			lead += "-"
		}
		w.lines = append(w.lines, lead)
		w.copy(strings.Split(body, "\n"), indent+2)
	default:
		w.lines = append(w.lines, lead+" "+YAMLScalar(n.Text))
	}
}

func fitsLiteralBlock(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body) &&
		!strings.ContainsFunc(body, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') })
}

// YAMLScalar spells text so that every version of YAML reads it back as that same text.
func YAMLScalar(text string) string {
	if isSafePlain(text) {
		return text
	}
	var out strings.Builder
	writeQuoted(&out, text, YAML)
	return out.String()
}

func isSafePlain(text string) bool {
	if kind, _ := resolvePlain(text); kind != String || len(text) == 1 {
		return false
	}
	lowerFirst := text[0] | 0x20
	startsWithLetter := lowerFirst >= 'a' && lowerFirst <= 'z'
	startsSafely := startsWithLetter || text[0] == '/' || text[0] == '$'
	hasUnsafeCharacter := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '#' })
	looksLikeKey := strings.Contains(text+" ", ": ")
	return startsSafely && !hasUnsafeCharacter && !looksLikeKey && !strings.HasSuffix(text, " ")
}
