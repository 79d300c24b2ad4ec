package cfn

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tailscale/hujson"
)

// standardJSON gives valid JSON for text, with any comments blanked out so that lines stay put.
func standardJSON(text string) (string, error) {
	if json.Valid([]byte(text)) {
		return text, nil
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); !errors.As(err, &syntax) {
		return "", Errorf(0, "invalid JSON: %v", err)
	}
	line := 1 + strings.Count(text[:max(0, syntax.Offset-1)], "\n")
	if strings.Contains(syntax.Error(), "max depth") {
		return "", errTooDeep(line)
	}
	// The lenient reader recurses without a limit, so it only gets text that cannot nest too far.
	if strings.Count(text, "[")+strings.Count(text, "{") < MaxNodes/10 {
		if standard, err := hujson.Standardize([]byte(text + "\n")); err == nil && json.Valid(standard) {
			return string(standard), nil
		}
	}
	return "", Errorf(line, "invalid JSON: %v", syntax)
}

// jsonReader builds nodes from text that is known to be valid, keeping each node's line and source.
type jsonReader struct {
	text     string
	at, line int
}

func parseJSON(text string) (*Node, style, error) {
	r := jsonReader{text: text, line: 1}
	root, err := r.value(0)
	if err != nil {
		return nil, style{}, err
	}
	s := style{format: JSON}
	if _, rest, multiline := strings.Cut(root.json, "\n"); multiline {
		rest = strings.TrimLeft(rest, "\n")
		s.indent = rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]
	}
	return root, s, nil
}

// next skips white space and separators, and gives the byte after them.
func (r *jsonReader) next() byte {
	for ; ; r.at++ {
		switch c := r.text[r.at]; c {
		case '\n':
			r.line++
		case ' ', '\t', ',', ':':
		default:
			return c
		}
	}
}

func (r *jsonReader) value(depth int) (*Node, error) {
	first := r.next()
	if depth > MaxDepth {
		return nil, errTooDeep(r.line)
	}
	n, start := &Node{Line: r.line}, r.at
	var err error
	switch first {
	case '{':
		err = r.fields(n, depth)
	case '[':
		err = r.items(n, depth)
	case '"':
		n.Kind = String
		n.Text, err = r.quoted()
	default:
		r.literal(n)
	}
	n.json = r.text[start:r.at]
	return n, err
}

func (r *jsonReader) fields(n *Node, depth int) error {
	n.Kind = Map
	for r.at++; r.next() != '}'; {
		line := r.line
		key, err := r.quoted()
		if err != nil {
			return err
		}
		value, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		n.Fields = append(n.Fields, Field{Key: key, Value: value, Line: line})
	}
	r.at++
	return checkKeys(n.Fields)
}

func (r *jsonReader) items(n *Node, depth int) error {
	n.Kind = List
	for r.at++; r.next() != ']'; {
		item, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	r.at++
	return nil
}

func (r *jsonReader) quoted() (string, error) {
	start, escaped := r.at, false
	for r.at++; r.text[r.at] != '"'; r.at++ {
		if r.text[r.at] == '\\' {
			escaped = true
			r.at++
		}
	}
	r.at++
	if !escaped {
		return r.text[start+1 : r.at-1], nil
	}
	var text string
	err := json.Unmarshal([]byte(r.text[start:r.at]), &text)
	return text, err
}

func (r *jsonReader) literal(n *Node) {
	word := r.text[r.at:]
	if end := strings.IndexAny(word, ",]} \t\n"); end >= 0 {
		word = word[:end]
	}
	r.at += len(word)
	switch word {
	case "null":
	case "true", "false":
		n.Kind, n.Text = Bool, word
	default:
		n.Kind, n.Text = Number, word
	}
}
