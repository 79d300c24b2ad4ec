package migrate

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// spelledAsWritten are the parts of a statement whose values services give back as they got them, but for case.
var spelledAsWritten = []string{"Effect", "Action", "NotAction", "Resource", "NotResource"}

// statementsOf lists a document's statements in a form that two readings agree on.
func statementsOf(document *cfn.Node) []*cfn.Node {
	statement := normalized(document).Get("Statement")
	if statement == nil || statement.Is(cfn.List) {
		return statement.Elements()
	}
	return []*cfn.Node{statement}
}

// wasEdited reports whether a live policy surely says something else than the declared one. Services respell
// principals and conditions, and the values of references are not known, so those are only counted.
func wasEdited(declared, live *cfn.Node) bool {
	want, got := statementsOf(declared), statementsOf(live)
	if len(want) == 0 || slices.ContainsFunc(want, (*cfn.Node).IsScalar) {
		// What the template says is not known.
		return false
	}
	wantValues, gotValues := valuesByPart(want), valuesByPart(got)
	for part, values := range gotValues {
		if part != "Sid" && len(values) > len(wantValues[part]) {
			return true
		}
	}
	for _, part := range spelledAsWritten {
		for _, value := range wantValues[part] {
			isKnown := cfn.IsPlainValue(value)
			if isKnown && !slices.ContainsFunc(gotValues[part], func(other *cfn.Node) bool {
				return strings.EqualFold(other.Text, value.Text)
			}) {
				return true
			}
		}
	}
	return len(want) != len(got)
}

func valuesByPart(statements []*cfn.Node) map[string][]*cfn.Node {
	values := map[string][]*cfn.Node{}
	for _, statement := range statements {
		for _, f := range statement.Entries() {
			f.Value.Walk(func(n *cfn.Node) bool {
				if n.IsScalar() {
					values[f.Key] = append(values[f.Key], n)
				}
				return true
			})
		}
	}
	return values
}
