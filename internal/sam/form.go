// Package sam turns what sam package writes into one plain template, with AWS's own translator (F82 to F84).
package sam

import (
	"splitter/internal/cfn"
	"splitter/plan"
)

const (
	applicationType = "AWS::Serverless::Application"
	// marker is the entry of an expanded template's Metadata that says so. The source keeps it.
	marker = plan.Reserved + "SAM"
)

// IsExpanded reports whether a template is one that Expand made, or the source's part of one.
func IsExpanded(t *cfn.Template) bool { return t.Root.Get("Metadata", marker) != nil }
