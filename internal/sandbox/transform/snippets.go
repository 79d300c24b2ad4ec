package transform

import "splitter/internal/cfn"

// snippets runs every Fn::Transform, the deepest first.
func (p *processor) snippets(n *cfn.Node) (*cfn.Node, error) {
	var err error
	n = n.MapChildren(func(child *cfn.Node) *cfn.Node {
		if err == nil {
			child, err = p.snippets(child)
		}
		return child
	})
	for _, invocation := range many(n.Get(snippetMacro)) {
		if err == nil {
			n, err = p.run(invocation, n.Without(snippetMacro))
		}
	}
	return n, err
}

// include puts a document from S3 beside its siblings.
func (p *processor) include(location, siblings *cfn.Node) (*cfn.Node, error) {
	address, ok := p.static(location)
	if !ok || address.Scalar() == "" {
		return nil, refusal("The location parameter is not a valid S3 uri.")
	}
	body, found := "", false
	if p.Fetch != nil {
		body, found = p.Fetch(address.Text)
	}
	if !found {
		return nil, refusal("S3 object " + address.Text + " does not exist.")
	}
	document, err := cfn.ParseDocument(body)
	switch {
	case err != nil || document.Is(cfn.Null):
		return nil, refusal("The specified S3 object's content should be valid Yaml/JSON")
	case cfn.Uses(document, snippetMacro):
		return nil, refusal("An included document cannot use " + snippetMacro + ".")
	case len(siblings.Entries()) == 0:
		return document, nil
	case !document.Is(cfn.Map):
		return nil, refusal("A document included beside other keys must be a map.")
	}
	for key, value := range entries(document) {
		siblings = siblings.With(key, value)
	}
	return siblings, nil
}
