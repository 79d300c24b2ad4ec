package plan

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Reader takes values from a file that people edit, and collects every fault with its line.
// A node that is missing reads as empty.
type Reader struct {
	File     string
	Problems Problems
}

// Fail notes a fault at a node's line.
func (r *Reader) Fail(n *cfn.Node, remedy, format string, args ...any) {
	r.Problems.Add(remedy, "%s:%d: %s", r.File, max(n.Line, 1), fmt.Sprintf(format, args...))
}

// Entries reads a map. Messages call it what.
func (r *Reader) Entries(n *cfn.Node, what string) []cfn.Field {
	if n != nil && !n.Is(cfn.Map) && !n.Is(cfn.Null) {
		r.Fail(n, "Write it as lines of the form \"key: value\".", "%s must be a map", what)
	}
	return n.Entries()
}

// List reads a list.
func (r *Reader) List(n *cfn.Node, what string) []*cfn.Node {
	if n != nil && !n.Is(cfn.List) && !n.Is(cfn.Null) {
		r.Fail(n, "Start each entry with \"- \".", "%s must be a list", what)
	}
	return n.Elements()
}

// Word reads plain text.
func (r *Reader) Word(n *cfn.Node, what string) string {
	if n != nil && !n.IsScalar() && !n.Is(cfn.Null) {
		r.Fail(n, "Give one value. Put quotes around one that starts with * or {.", "%s must be plain text", what)
	}
	return n.Scalar()
}

// Words reads a list of texts, or one.
func (r *Reader) Words(n *cfn.Node, what string) []string {
	if n.IsScalar() {
		return n.Strings()
	}
	var words []string
	for _, item := range r.List(n, what) {
		words = append(words, r.Word(item, "each entry of "+what))
	}
	return words
}

// Choice reads one of the allowed words. The first is the default.
func (r *Reader) Choice(n *cfn.Node, what string, allowed ...string) string {
	if n == nil {
		return allowed[0]
	}
	if !slices.Contains(allowed, n.Scalar()) {
		r.Fail(n, "Use one of: "+strings.Join(allowed, ", ")+".", "%s cannot be %q", what, n.Scalar())
	}
	return n.Scalar()
}

// ExpectKeys refuses the keys of a map that are not known.
func (r *Reader) ExpectKeys(n *cfn.Node, what string, known ...string) {
	for _, f := range r.Entries(n, what) {
		if !slices.Contains(known, f.Key) {
			r.Fail(&cfn.Node{Line: f.Line}, "The keys are: "+strings.Join(known, ", ")+".", "%s has no key %q", what, f.Key)
		}
	}
}
