package plan

import (
	"fmt"
	"strings"

	"splitter/internal/cfn"
)

// CheckIsSource refuses the name of a target where that of an environment is wanted. t is what that stack has.
func CheckIsSource(name string, t *cfn.Template) error {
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
