package cfn

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A value that is not known is a token: a label between two private-use characters. Tokens pass
// through concatenation like any text, so two expressions that must be equal evaluate to equal text.
const (
	tokenOpen  = "\U000f8f00"
	tokenClose = "\U000f8f01"
)

// dynamicOpen starts a dynamic reference. A token keeps it, since what holds one may be secret.
const dynamicOpen = "{{resolve:"

// Unknown gives the token for a value that is not known. It can stand for a list too.
func Unknown(label string) *Node { return NewString(tokenOpen + label + tokenClose) }

// IsKnown reports whether an evaluated tree holds no token.
func IsKnown(n *Node) bool { return !Mentions(n, tokenOpen) }

// residual is the token for a function whose arguments are not all known.
func residual(function string, arguments ...*Node) *Node {
	// Tokens that quoted each other in full would double at every level of nesting.
	const longest = 256
	text := NewList(arguments...).Canonical()
	if len(text) > longest {
		text = fmt.Sprintf("%x", sha256.Sum256([]byte(text))) + strings.Repeat(dynamicOpen, min(1, strings.Count(text, dynamicOpen)))
	}
	return Unknown(function + " " + text)
}

// joinedList is the token for an unknown list joined by a delimiter. Split undoes it.
func joinedList(delimiter string, list *Node) *Node {
	return Unknown("join " + delimiter + " " + list.Text)
}

func unjoinedList(delimiter, text string) (*Node, bool) {
	list, ok := strings.CutPrefix(text, tokenOpen+"join "+delimiter+" ")
	if !ok || strings.Count(list, tokenOpen) != 1 || !strings.HasSuffix(list, tokenClose+tokenClose) {
		return nil, false
	}
	return NewString(strings.TrimSuffix(list, tokenClose)), true
}

// WouldMangle reports whether any text in n has a character that CloudFormation would return as a question mark (F41).
func WouldMangle(n *Node) bool {
	return n.Contains(func(n *Node) bool {
		text := strings.ReplaceAll(strings.ReplaceAll(n.Text, tokenOpen, ""), tokenClose, "")
		return Mangle(text) != text
	})
}

// Solve reads off a value: given what an expression evaluates to with one token in it, and the text
// that it really came to, it gives the token and the value that this stands for.
func Solve(evaluated, actual string) (token string, value *Node, ok bool) {
	start, end := strings.Index(evaluated, tokenOpen), strings.LastIndex(evaluated, tokenClose)+len(tokenClose)
	if start < 0 {
		return "", nil, false
	}
	rest, hasPrefix := strings.CutPrefix(actual, evaluated[:start])
	rest, hasSuffix := strings.CutSuffix(rest, evaluated[end:])
	token, value = evaluated[start:end], NewString(rest)
	if list, joined := unjoinedList(",", token); joined {
		token, value = list.Text, NewStrings(strings.FieldsFunc(rest, func(r rune) bool { return r == ',' })...)
	}
	return token, value, hasPrefix && hasSuffix && strings.Count(token, tokenOpen) == 1
}

// Readable gives evaluated text with each token written as ${label}.
func Readable(text string) string {
	escaped := func(mark string) string { return strings.Trim(NewString(mark).JSON(), `"`) }
	return strings.NewReplacer(tokenOpen, "${", tokenClose, "}", escaped(tokenOpen), "${", escaped(tokenClose), "}").Replace(text)
}

// Tokens lists the label of each token in an evaluated tree, those inside other tokens too.
func Tokens(n *Node) []string {
	var labels []string
	n.Walk(func(n *Node) bool {
		for _, rest := range strings.Split(n.Text, tokenOpen)[1:] {
			label, _, _ := strings.Cut(rest, tokenClose)
			labels = append(labels, label)
		}
		return true
	})
	return labels
}
