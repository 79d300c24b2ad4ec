package plan

import (
	"fmt"
	"strings"

	"splitter/internal/cfn"
)

// This entry of a source's Metadata says that eject wrote its template.
const (
	ejectedKey  = "Ejected"
	ejectedNote = "Its owners deploy these stacks themselves. This entry keeps splitter away from them."
)

// AsEjected marks a source's template as one that splitter no longer manages.
func AsEjected(t *cfn.Template) *cfn.Template {
	return t.WithEntry("Metadata", ejectedKey, cfn.NewString(ejectedNote))
}

// IsEjected reports whether a template has the mark that AsEjected gives.
func IsEjected(t *cfn.Template) bool {
	return t.Root.Get("Metadata", ejectedKey).Scalar() == ejectedNote
}

// RefuseTarget fails for a target where the source of an environment is wanted. t is what that stack has.
func RefuseTarget(name string, t *cfn.Template) error {
	for i, letter := range name {
		if letter != '-' {
			continue
		}
		if source, layer := name[:i], name[i+1:]; strings.Contains(t.Root.Get("Description").Scalar(), TargetDescription(source, layer)) {
			return fmt.Errorf("%s is the %s layer of %s, and no environment of its own\n  To work on all of %[3]s, give: --stack %[3]s",
				name, layer, source)
		}
	}
	return nil
}
