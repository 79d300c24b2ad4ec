package cdk

import (
	"slices"

	"splitter/internal/cfn"
)

// withMetadata gives an artifact its share of the constructs' metadata, which CDK writes inline, in
// a file of its own, or both.
func (d *division) withMetadata(artifact *cfn.Node, part Part) (*cfn.Node, error) {
	if inline := d.whole.Get("metadata"); inline != nil {
		artifact = artifact.With("metadata", d.metadataOf(inline, part))
	}
	if d.whole.Get("additionalMetadataFile") == nil {
		return artifact, nil
	}
	all, err := d.readMetadataFile()
	if err != nil {
		return nil, err
	}
	name := d.ID + part.Suffix + ".metadata.json"
	d.put(name, d.metadataOf(all, part))
	return artifact.With("additionalMetadataFile", cfn.NewString(name)), nil
}

// readMetadataFile gives nil for a stack that has none.
func (s Stack) readMetadataFile() (*cfn.Node, error) {
	name := s.artifact().Get("additionalMetadataFile")
	if name == nil {
		return nil, nil
	}
	path, err := within(s.folder, name)
	if err != nil {
		return nil, err
	}
	return cfn.ReadDocument(path)
}

// annotations gives the stack's metadata of one type, each entry under its construct's path.
func (s Stack) annotations(entryType string) ([]cfn.Field, error) {
	filed, err := s.readMetadataFile()
	var found []cfn.Field
	for _, construct := range slices.Concat(s.artifact().Get("metadata").Entries(), filed.Entries()) {
		for _, entry := range construct.Value.Elements() {
			if entry.Get("type").Scalar() == entryType {
				found = append(found, cfn.Pair(construct.Key, entry.Get("data")))
			}
		}
	}
	return found, err
}

func (d *division) metadataOf(all *cfn.Node, part Part) *cfn.Node {
	var kept []cfn.Field
	for _, construct := range all.Entries() {
		entries := construct.Value.Elements()
		var logicalID string
		if i := slices.IndexFunc(entries, func(entry *cfn.Node) bool { return entry.Get("type").Scalar() == "aws:cdk:logicalId" }); i >= 0 {
			logicalID = entries[i].Get("data").Scalar()
		}
		if partOf(d.parts, logicalID).Name != part.Name {
			entries = slices.DeleteFunc(slices.Clone(entries), func(entry *cfn.Node) bool { return !shared(entry, logicalID, part) })
		}
		if len(entries) > 0 {
			kept = append(kept, cfn.Pair(construct.Key, cfn.NewList(entries...)))
		}
	}
	return cfn.NewMap(kept...)
}

// shared reports whether a part needs an entry that another owns. The CLI reads the stack's tags and
// the legacy synthesizer's assets from here, and an error on no resource in particular stops every part.
func shared(entry *cfn.Node, logicalID string, part Part) bool {
	switch entry.Get("type").Scalar() {
	case "aws:cdk:stack-tags":
		return true
	case "aws:cdk:error":
		return logicalID == ""
	case "aws:cdk:asset":
		return cfn.Mentions(part.Template.Root, entry.Get("data", "id").Scalar())
	}
	return false
}

// partOf gives the part that holds a resource. Anything else is the source's.
func partOf(parts []Part, logicalID string) Part {
	var source Part
	for _, part := range parts {
		if part.Suffix == "" {
			source = part
		}
	}
	for _, part := range slices.Backward(parts) {
		if part.Name != source.Name && part.Template.Has(logicalID) {
			return part
		}
	}
	return source
}
