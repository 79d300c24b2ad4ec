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

// AsEjected marks a source's template as one that CheckIsSource refuses.
func AsEjected(t *cfn.Template) *cfn.Template {
	return t.WithEntry("Metadata", ejectedKey, cfn.NewString(ejectedNote))
}

// CheckIsSource refuses a target, or an ejected source, where the source of an environment is wanted. t is what that stack has.
func CheckIsSource(name string, t *cfn.Template) error {
	if t.Root.Get("Metadata", ejectedKey).Scalar() == ejectedNote {
		return fmt.Errorf("%s has been ejected, so splitter no longer manages its stacks\n  Use the templates that eject wrote", name)
	}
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
