package eject

import (
	"cmp"

	"splitter/internal/cfn"
	"splitter/plan"
)

// SAM makes some logical ids from the text of a template (F65), so that text has to stay as it is.

// isHashed reports whether that may be so for a part of a resource.
func isHashed(typeName, part string) bool {
	return plan.IsServerless(typeName) && (part == "Properties" || typeName == "AWS::Serverless::LayerVersion")
}

// namedInHashedText gives the parameters and conditions that such text names. SAM hashes a function
// into the id of its version, if it has one, and its routes into that of an API's deployment.
func namedInHashedText(t *cfn.Template) cfn.Needs {
	globals := t.Section("Globals")
	hashed := []*cfn.Node{globals.Without("Function")}
	for _, r := range t.Resources() {
		if r.Type != "AWS::Serverless::Function" {
			if plan.IsServerless(r.Type) {
				hashed = append(hashed, r.Node)
			}
			continue
		}
		if cmp.Or(r.Properties().Get("AutoPublishAlias"), globals.Get("Function", "AutoPublishAlias")) != nil {
			hashed = append(hashed, r.Properties().Without("Events"), globals.Get("Function"))
		}
		for _, event := range r.Properties().Get("Events").Entries() {
			if event.Value.Get("Type").Scalar() == "Api" {
				hashed = append(hashed, event.Value)
			}
		}
	}
	return t.Needs(hashed...)
}
