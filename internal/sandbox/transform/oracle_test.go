//go:build integration

package transform_test

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/sandbox/transform"
)

func TestEveryFeatureMatchesTheSAMTranslator(t *testing.T) {
	compareWithTranslator(t, map[string]*cfn.Template{
		"everything": everything(t), "variants": read(t, "testdata/variants.yaml"),
	})
}

func TestCorpusMatchesTheSAMTranslator(t *testing.T) {
	templates := transformed(t)
	maps.DeleteFunc(templates, func(_ string, template *cfn.Template) bool { return !template.HasTransform(cfn.Serverless) })
	compareWithTranslator(t, templates)
}

func compareWithTranslator(t *testing.T, templates map[string]*cfn.Template) {
	t.Helper()
	names := slices.Sorted(maps.Keys(templates))
	var jobs []*cfn.Node
	for _, name := range names {
		template, in := templates[name], standIns(templates[name])
		if template.HasTransform(cfn.LanguageExtensions) {
			template = applyOnlyLanguageExtensions(t, template)
		}
		parameters := cfn.NewMap()
		for key, value := range in.Environment.Parameters {
			parameters = parameters.With(key, cfn.NewString(value))
		}
		jobs = append(jobs, cfn.NewMap(cfn.Pair("template", template.Root), cfn.Pair("parameters", parameters)))
	}
	results := translate(t, cfn.NewList(jobs...))
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			ours := mustApply(t, templates[name], standIns(templates[name]))
			equal(t, outline(ours), outline(cfn.New(results.Index(i), cfn.JSON)))
		})
	}
}

func applyOnlyLanguageExtensions(t *testing.T, template *cfn.Template) *cfn.Template {
	t.Helper()
	processed, err := transform.Apply(template.WithRoot(template.Root.With("Transform", cfn.NewString(cfn.LanguageExtensions))), standIns(template))
	if err != nil {
		t.Fatal(err)
	}
	return processed
}

// translate runs aws-sam-translator, which comes with cfn-lint. The script disables its sockets.
func translate(t *testing.T, jobs *cfn.Node) *cfn.Node {
	t.Helper()
	var problems strings.Builder
	command := exec.CommandContext(t.Context(), "python3", "testdata/oracle.py")
	command.Stdin, command.Stderr = strings.NewReader(jobs.JSON()), &problems
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "AWS_DEFAULT_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy",
	}
	output, err := command.Output()
	if err != nil {
		t.Fatalf("aws-sam-translator: %v\n%s", err, &problems)
	}
	results, err := cfn.ParseDocument(string(output))
	if err != nil {
		t.Fatal(err)
	}
	return results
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
