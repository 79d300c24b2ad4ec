//go:build integration

package transform_test

import (
	"slices"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/sam"
)

func TestIntegrationTheOutlineOfSAMMatchesTheTranslator(t *testing.T) {
	for _, template := range []*cfn.Template{everything(t), read(t, "testdata/variants.yaml")} {
		in := standIns(template)
		ours := mustApply(t, template, in)
		in.SAM = sam.Translator(sam.Python).AsService
		theirs := mustApply(t, template, in)
		if ours.Root.Equal(theirs.Root) {
			t.Fatal("aws-sam-translator did not run")
		}
		equal(t, outline(ours), outline(theirs))
	}
}

// outline gives each resource's id, type, condition, policies and the resources it needs, hashes apart.
func outline(template *cfn.Template) []string {
	var lines []string
	for _, r := range template.Resources() {
		needs := slices.Compact(slices.Sorted(slices.Values(template.Dependencies(r))))
		line := []string{r.ID, r.Type, r.Condition, r.Node.Get("DeletionPolicy").Scalar(), r.Node.Get("UpdateReplacePolicy").Scalar()}
		lines = append(lines, hash.ReplaceAllString(strings.Join(append(line, needs...), " "), "#"))
	}
	slices.Sort(lines)
	return lines
}
