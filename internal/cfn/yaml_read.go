package cfn

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// fieldSource is the text of one entry of a YAML block map.
type fieldSource struct {
	value    *Node // the lines hold only while the field still has this value
	indent   int
	comments []string
	lines    []string
}

type yamlReader struct {
	lines []string
	nodes int
	// verbatim is false for a document whose lines cannot be moved about: one with aliases, say.
	verbatim bool
}

func parseYAML(text string) (*Node, style, error) {
	var doc, extra yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return &Node{}, style{format: YAML}, nil
	} else if err != nil {
		return nil, style{}, yamlError(text, err)
	}
	if err := decoder.Decode(&extra); err != nil && !errors.Is(err, io.EOF) {
		return nil, style{}, yamlError(text, err)
	} else if len(extra.Content) > 0 && extra.Content[0].Tag != "!!null" {
		return nil, style{}, Errorf(extra.Content[0].Line, "a second YAML document starts here; keep one per file")
	}
	if len(doc.Content) == 0 {
		return &Node{}, style{format: YAML}, nil
	}
	r := yamlReader{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	// YAML counts three more characters as line breaks, which would throw the line numbers off.
	r.verbatim = !hasAnchor(&doc) && !strings.ContainsAny(text, "\u0085\u2028\u2029")
	top := doc.Content[0]
	root, err := r.value(top, r.documentEnd(top.Line), 0)
	s := style{format: YAML}
	if fields := root.Entries(); len(fields) > 0 && fields[0].source != nil {
		// What precedes the first key describes the whole file, and stays at its top.
		s.header = r.lines[:fields[0].Line-1]
		fields[0].source.comments = nil
	}
	return root, s, err
}

func yamlError(text string, err error) error {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return Errorf(0, "invalid YAML: %v", err)
	}
	if strings.Contains(load.Message, "max depth") {
		return errTooDeep(load.Mark.Line)
	}
	// These two causes cannot be seen in an editor, and the reader's own words do not name them.
	lines := strings.SplitN(text, "\n", load.Mark.Line+1)
	for i, line := range lines[:min(load.Mark.Line, len(lines))] {
		if i+1 == load.Mark.Line && strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			return Errorf(i+1, "invalid YAML: the line is indented with a tab; use spaces")
		} else if strings.Contains(line, ":\u00a0") {
			return Errorf(i+1, "invalid YAML: a no-break space follows the colon; use a plain one")
		}
	}
	return Errorf(load.Mark.Line, "invalid YAML: %s", strings.TrimSpace(load.Message+" "+load.ContextMsg))
}

func hasAnchor(n *yaml.Node) bool { return n.Anchor != "" || slices.ContainsFunc(n.Content, hasAnchor) }

func (r *yamlReader) documentEnd(from int) int {
	for i := from; i < len(r.lines); i++ {
		if marker := strings.TrimRight(r.lines[i], " "); marker == "---" || marker == "..." {
			return i
		}
	}
	return len(r.lines)
}

// value converts y, whose text ends before the line with index end.
func (r *yamlReader) value(y *yaml.Node, end, depth int) (*Node, error) {
	if r.nodes += 1 + weight(y.Value); r.nodes > MaxNodes {
		return nil, Errorf(y.Line, "aliases expand the document past the limit of %d values", MaxNodes)
	}
	if depth > MaxDepth {
		return nil, errTooDeep(y.Line)
	}
	n := &Node{Line: y.Line}
	var err error
	switch y.Kind {
	case yaml.AliasNode:
		return r.value(y.Alias, end, depth+1)
	case yaml.MappingNode:
		err = r.fields(n, y, end, depth)
	case yaml.SequenceNode:
		err = r.items(n, y, end, depth)
	default:
		readScalar(n, y)
	}
	if err != nil || !strings.HasPrefix(y.Tag, "!") || strings.HasPrefix(y.Tag, "!!") || y.Tag == "!" {
		return n, err
	}
	name := y.Tag[1:]
	if name != "Ref" && name != "Condition" {
		name = "Fn::" + name
	}
	if name != "Condition" && !isFunction(name) {
		return nil, Errorf(y.Line, "%s is not a CloudFormation function; give the template as it is deployed", y.Tag)
	}
	return &Node{Kind: Map, Line: y.Line, short: true, Fields: []Field{{Key: name, Value: n, Line: y.Line}}}, nil
}

func readScalar(n *Node, y *yaml.Node) {
	n.Kind, n.Text = String, y.Value
	if y.Style != 0 || strings.Contains(y.Value, "\n") {
		return
	}
	n.plain = y.Value
	n.Kind, n.Text = resolvePlain(y.Value)
}

// resolvePlain reads an unquoted scalar by the rules of YAML 1.1, as CloudFormation does.
func resolvePlain(text string) (Kind, string) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, ""
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return Bool, "true"
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return Bool, "false"
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if whole != "" && strings.Trim(whole+fraction, "0123456789") == "" {
		return Number, text
	}
	return String, text
}

func (r *yamlReader) items(n *Node, y *yaml.Node, end, depth int) error {
	n.Kind = List
	for i, content := range y.Content {
		itemEnd := end
		if i+1 < len(y.Content) {
			itemEnd = r.dashLine(y.Content[i+1].Line-1, content.Line-1)
		}
		item, err := r.value(content, itemEnd, depth+1)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	return nil
}

// dashLine finds the line that opens an item, which may be above the item's own first line.
func (r *yamlReader) dashLine(line, floor int) int {
	for r.verbatim && line > floor && line < len(r.lines) && !strings.HasPrefix(strings.TrimSpace(r.lines[line]), "-") {
		line--
	}
	return line
}

func (r *yamlReader) fields(n *Node, y *yaml.Node, end, depth int) error {
	n.Kind = Map
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, fieldEnd := y.Content[i], end
		if key.Kind != yaml.ScalarNode {
			return Errorf(key.Line, "a key must be text; if this is a dynamic reference, put it in quotes")
		}
		if i+2 < len(y.Content) {
			fieldEnd = r.commentsStart(y.Content[i+2])
		}
		r.nodes += weight(key.Value)
		value, err := r.value(y.Content[i+1], fieldEnd, depth+1)
		if err != nil {
			return err
		}
		if key.Value == "<<" && key.Style == 0 {
			merged = append(append(merged, value), value.Items...)
			continue
		}
		f := Field{Key: key.Value, Value: value, Line: key.Line}
		if y.Style&yaml.FlowStyle == 0 {
			f.source = r.source(key, value, fieldEnd)
		}
		n.Fields = append(n.Fields, f)
	}
	if err := checkKeys(n.Fields); err != nil {
		return err
	}
	if merged != nil {
		n.Fields = withDefaults(n.Fields, merged)
	}
	return nil
}

// withDefaults is YAML's merge key: of several fields with one key, the first counts.
func withDefaults(fields []Field, merged []*Node) []Field {
	for _, defaults := range merged {
		fields = append(fields, defaults.Fields...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(fields, func(f Field) bool {
		repeated := seen[f.Key]
		seen[f.Key] = true
		return repeated
	})
}

// commentsStart gives the index of the first of the comment lines that stand directly above key.
func (r *yamlReader) commentsStart(key *yaml.Node) int {
	start := key.Line - 1
	for r.verbatim && start > 0 {
		text := strings.TrimLeft(r.lines[start-1], " ")
		// A deeper line that starts with # may be part of a block scalar.
		if !strings.HasPrefix(text, "#") || len(r.lines[start-1])-len(text) >= key.Column {
			break
		}
		start--
	}
	return start
}

func (r *yamlReader) source(key *yaml.Node, value *Node, end int) *fieldSource {
	start, indent := key.Line-1, key.Column-1
	if !r.verbatim || start >= end || end > len(r.lines) || indent > len(r.lines[start]) {
		return nil
	}
	s := &fieldSource{value: value, indent: indent, lines: r.lines[start:end]}
	switch prefix := s.lines[0][:indent]; {
	case strings.Trim(prefix, " ") == "":
		s.comments = r.lines[r.commentsStart(key):start]
	case strings.Trim(prefix, " -") == "":
		// The dash belongs to the list, which writes its own.
		s.lines = slices.Clone(s.lines)
		s.lines[0] = strings.Repeat(" ", indent) + s.lines[0][indent:]
	default:
		return nil
	}
	return s
}
