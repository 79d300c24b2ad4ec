package cfn

import "strings"

// SubPart is a piece of the string of an Fn::Sub: text as written, escapes included, or a variable.
type SubPart struct {
	Text     string
	Variable bool
}

// ParseSub cuts the string of an Fn::Sub into text and variables. JoinSub puts it together again.
func ParseSub(text string) []SubPart {
	var parts []SubPart
	literal := 0
	for at := 0; ; {
		open := strings.Index(text[at:], "${")
		if open < 0 {
			break
		}
		open += at
		if strings.HasPrefix(text[open:], "${!") {
			at = open + len("${!")
			continue
		}
		length := strings.IndexByte(text[open:], '}')
		if length < 0 {
			break
		}
		if open > literal {
			parts = append(parts, SubPart{Text: text[literal:open]})
		}
		parts = append(parts, SubPart{Text: text[open+2 : open+length], Variable: true})
		at = open + length + 1
		literal = at
	}
	if literal < len(text) {
		parts = append(parts, SubPart{Text: text[literal:]})
	}
	return parts
}

// JoinSub writes parts as the string of an Fn::Sub.
func JoinSub(parts []SubPart) string {
	var out strings.Builder
	for _, part := range parts {
		if part.Variable {
			out.WriteString("${" + part.Text + "}")
		} else {
			out.WriteString(part.Text)
		}
	}
	return out.String()
}

// Name is a variable's name, without the spaces that may surround it.
func (p SubPart) Name() string { return strings.TrimSpace(p.Text) }

// Literal is what a piece of text stands for, with its escapes undone.
func (p SubPart) Literal() string { return strings.ReplaceAll(p.Text, "${!", "${") }

// reference is what a variable names, unless the variable map shadows it.
func (p SubPart) reference(variables *Node) (Reference, bool) {
	if !p.Variable || variables.Get(p.Name()) != nil {
		return Reference{}, false
	}
	name, attribute, _ := strings.Cut(p.Name(), ".")
	return Reference{Name: name, Attribute: attribute}, true
}

// subArguments gives the string and the variable map of an Fn::Sub in either of its forms.
func subArguments(argument *Node) (text, variables *Node) {
	if argument.Is(List) {
		return argument.Index(0), argument.Index(1)
	}
	return argument, nil
}
