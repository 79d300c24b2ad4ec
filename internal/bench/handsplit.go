package main

import (
	"slices"

	"splitter/internal/cfn"
)

// asCDKStack gives each resource the construct path by which cdk orphan finds it.
func asCDKStack(text string) (*cfn.Template, error) {
	t, err := cfn.Parse(text)
	if err != nil {
		return nil, err
	}
	resources := t.Section("Resources")
	for _, r := range t.Resources() {
		path := cfn.Pair("aws:cdk:path", cfn.NewString(source+"/"+r.ID+"/Resource"))
		resources = resources.With(r.ID, r.Node.With("Metadata", cfn.NewMap(path)))
	}
	return t.WithRoot(t.Root.With("Resources", resources)), nil
}

// handSplit writes the templates that a person splitting the stack with the CDK would end up with.
type handSplit struct {
	whole  *cfn.Template
	owners map[string]string
	// live holds each resource's properties as values.
	live map[string]*cfn.Node
}

// forImport gives targets that read nothing from each other, so that all can be imported at once.
func (h handSplit) forImport() map[string]*cfn.Template {
	roots := map[string]*cfn.Node{}
	for _, r := range h.whole.Resources() {
		if owner := h.owners[r.ID]; owner != source {
			roots[owner] = withEntry(roots[owner], "Resources", r.ID, retained(r.Node.With("Properties", h.live[r.ID])))
		}
	}
	return templates(roots)
}

// final joins the stacks by exports, as the CDK does, and says which must be deployed before which.
// Exports cannot go both ways, so what the source reads from a later stack stays a literal.
func (h handSplit) final() (stacks map[string]*cfn.Template, dependencies map[string][]string) {
	roots, dependencies := map[string]*cfn.Node{}, map[string][]string{}
	order := []string{source + "-network", source + "-data", source, source + "-edge"}
	readsLater := func(reader string, n *cfn.Node) bool {
		return slices.ContainsFunc(cfn.References(n), func(read cfn.Reference) bool {
			return slices.Index(order, h.owners[read.Name]) > slices.Index(order, reader)
		})
	}
	importing := func(reader string, n *cfn.Node) *cfn.Node {
		return cfn.Rewrite(n, func(read cfn.Reference) *cfn.Node {
			producer, isResource := h.owners[read.Name]
			if !isResource || producer == reader {
				return nil
			}
			name := "Export" + cfn.Alphanumeric(read.String())
			export := cfn.NewMap(cfn.Pair("Value", read.Node()), cfn.Pair("Export", cfn.NewMap(cfn.Pair("Name", cfn.NewString(name)))))
			roots[producer] = withEntry(roots[producer], "Outputs", name, export)
			dependencies[reader] = append(dependencies[reader], producer)
			return cfn.NewCall("Fn::ImportValue", cfn.NewString(name))
		})
	}
	for _, r := range h.whole.Resources() {
		owner, node := h.owners[r.ID], r.Node
		if readsLater(owner, node) {
			node = node.With("Properties", h.live[r.ID])
		}
		if node = importing(owner, node); owner != source {
			node = retained(node)
		}
		roots[owner] = withEntry(roots[owner], "Resources", r.ID, node)
	}
	for _, output := range h.whole.Section("Outputs").Entries() {
		owner := source
		if readsLater(source, output.Value) {
			owner = order[len(order)-1]
		}
		node := importing(owner, output.Value)
		roots[owner] = withEntry(roots[owner], "Outputs", output.Key, node)
	}
	return templates(roots), dependencies
}

func retained(resource *cfn.Node) *cfn.Node {
	return resource.With("DeletionPolicy", cfn.NewString("Retain"))
}

func withEntry(root *cfn.Node, section, key string, value *cfn.Node) *cfn.Node {
	return root.With(section, root.Get(section).With(key, value))
}

func templates(roots map[string]*cfn.Node) map[string]*cfn.Template {
	stacks := map[string]*cfn.Template{}
	for name, root := range roots {
		stacks[name] = cfn.New(root, cfn.JSON)
	}
	return stacks
}
