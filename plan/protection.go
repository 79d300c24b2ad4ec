package plan

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// NeedsProtection reports whether a stack is to have termination protection: it is for data, or holds a data store.
func (s Stack) NeedsProtection() bool {
	return s.Layer.Holds == dataFamily || HoldsDataStore(s.Template)
}

// protectionKey is the entry of a template's Metadata which says that the stack's termination protection is splitter's doing.
const protectionKey = Reserved + "Protection"

// OwnsProtection reports whether a stack's termination protection, if it is on, was set by splitter and not by its owners.
func (s Stack) OwnsProtection() bool {
	return s.Template.Root.Get("Metadata", protectionKey) != nil || !s.Layer.Source && s.NeedsProtection()
}

// WithOwnProtection gives the template with a note that splitter protects the stack, unless what it holds shows that.
func (s Stack) WithOwnProtection() *cfn.Template {
	if !s.Layer.Source && HoldsDataStore(s.Template) {
		return s.Template
	}
	return s.Template.WithEntry("Metadata", protectionKey, cfn.NewString("splitter turned termination protection on"))
}

// HoldsDataStore reports whether a template declares a database, a bucket, a key or the like. It takes nil.
func HoldsDataStore(t *cfn.Template) bool {
	isStore := func(r cfn.Resource) bool { return catalog.DataStore(catalog.DeployedType(r.Type)) }
	return t != nil && slices.ContainsFunc(t.Resources(), isStore)
}
