package sam

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// secrets are NoEcho parameters. A processed template may have their values where an expansion still reads them.
type secrets []string

// secretsWrittenOut gives those that AWS::LanguageExtensions writes into the template before SAM runs (F40).
func secretsWrittenOut(t *cfn.Template) secrets {
	var names secrets
	for _, p := range t.Parameters() {
		if p.NoEcho && t.HasTransform(cfn.LanguageExtensions) {
			names = append(names, p.Name)
		}
	}
	return names
}

// firstIn names a secret that n reads, if there is one.
func (hidden secrets) firstIn(n *cfn.Node) string {
	for _, read := range cfn.References(n) {
		if slices.Contains(hidden, read.Name) {
			return read.Name
		}
	}
	return ""
}

// firstHashed names a secret that explains an id which is not deployed. SAM hashes a function into its version's id,
// and an API into its deployment's.
func (hidden secrets) firstHashed(expanded, processed *cfn.Template) string {
	for _, r := range expanded.Resources() {
		if processed.Has(r.ID) || !catalog.IsSnapshot(r.Type) {
			continue
		}
		for _, read := range append(cfn.References(r.Node), cfn.Reference{Name: r.ID}) {
			if name := hidden.firstIn(expanded.Root.Get("Resources", read.Name)); name != "" {
				return name
			}
		}
	}
	return ""
}

// agree takes an expression that reads a secret for equal to any value.
func (hidden secrets) agree(expanded, processed *cfn.Node) bool {
	switch function, _ := expanded.Call(); {
	case expanded.EqualMangled(processed):
		return true
	case processed == nil || hidden.firstIn(expanded) == "":
		return false
	case function != "":
		return true
	case expanded.Is(cfn.List):
		return slices.EqualFunc(expanded.Items, processed.Elements(), hidden.agree)
	}
	return len(hidden.differingKeys("", expanded, processed)) == 0
}
