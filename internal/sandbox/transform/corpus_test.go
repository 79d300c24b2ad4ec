package transform_test

import (
	"path/filepath"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/sandbox/transform"
	"splitter/internal/testenv"
)

// transformed reads the corpus's templates that bear a transform, by file name.
func transformed(t *testing.T) map[string]*cfn.Template {
	t.Helper()
	all := map[string]*cfn.Template{}
	for _, path := range append(testenv.Public(t), testenv.Platform(t), testenv.Corpus(t, "platform", "platform-prod-503.template.json"), testenv.Trap("sam-transform")) {
		if template := read(t, path); template.IsTransformed() {
			all[filepath.Base(path)] = template
		}
	}
	return all
}

// standIns supplies whatever a template needs: parameters, macros that change nothing, and includes.
func standIns(template *cfn.Template) transform.Input {
	in := input()
	for _, p := range template.Parameters() {
		if in.Environment.Parameters[p.Name] = p.Default; !p.HasDefault {
			in.Environment.Parameters[p.Name] = "value"
		}
	}
	macros, includes := transform.Needs(template, in.Environment)
	in.Macros = map[string]transform.Macro{}
	for _, name := range macros {
		in.Macros[name] = func(n *cfn.Node) (*cfn.Node, error) { return n, nil }
	}
	objects := map[string]string{}
	for _, address := range includes {
		objects[address] = `{"swagger": "2.0"}`
	}
	in.Fetch = fetchFrom(objects)
	return in
}

func TestCorpusProcesses(t *testing.T) {
	templates := transformed(t)
	if len(templates) < 10 {
		t.Fatalf("found only %d templates with a transform", len(templates))
	}
	for name, template := range templates {
		t.Run(name, func(t *testing.T) {
			processed := mustApply(t, template, standIns(template))
			if processed.IsTransformed() || processed.Section("Globals") != nil || processed.Format() != cfn.JSON {
				t.Error("the result is not plain JSON")
			}
			if construct := cfn.NeedsLanguageExtensions(processed.Root); construct != "" {
				t.Errorf("%s is left", construct)
			}
			for _, resource := range processed.Section("Resources").Entries() {
				if strings.HasPrefix(resource.Key, "Fn::") || strings.HasPrefix(resource.Value.Get("Type").Scalar(), "AWS::Serverless") {
					t.Errorf("%s is left", resource.Key)
				}
			}
			equal(t, mustApply(t, template, standIns(template)).Text(), processed.Text())
		})
	}
}
