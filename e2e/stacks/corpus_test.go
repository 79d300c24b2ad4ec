//go:build integration

package stacks_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
	"splitter/plan"
)

type demoReport struct {
	Resources    map[string]plan.Spot
	Verification *migrate.Verification
	Harmed       int
}

// tally counts the resources of a kind that exist and can be imported, and those of them that reach data.
type tally struct{ all, moved int }

func (n *tally) add(moved bool) {
	if n.all++; moved {
		n.moved++
	}
}

func TestIntegrationPublicTemplatesSplitOnTheSandbox(t *testing.T) {
	var stores, stateful tally
	split := 0
	for _, path := range testenv.Public(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			r := rig.New(t, sandbox.Options{})
			var report demoReport
			r.Must(json.Unmarshal([]byte(r.Splitter(0, "demo", "--template", path, "--latency", "0", "--json").Stdout), &report))
			if report.Verification != nil {
				split++
			}
			for _, resource := range declared(r, path) {
				spot := report.Resources[resource.ID]
				if spot.Layer != spot.Wanted && spot.Why == "" || report.Verification == nil && spot.Layer != "app" {
					t.Errorf("%s is left in %s with no reason, or moves in no verified split", resource.ID, spot.Layer)
				}
				facts := catalog.Lookup(resource.Type)
				if !facts.Stateful || !facts.Importable || resource.Type == "AWS::CloudFormation::Stack" ||
					strings.Contains(spot.Why, "does not exist here") {
					continue
				}
				stateful.add(spot.Layer == "data")
				if catalog.DataStore(resource.Type) {
					if stores.add(spot.Layer == "data"); spot.Layer != "data" {
						t.Logf("%s is in %s: %s", resource.ID, spot.Layer, spot.Why)
					}
				}
			}
		})
	}
	t.Logf("%d templates split; %d of %d data stores reach data, and %d of %d resources of any stateful type",
		split, stores.moved, stores.all, stateful.moved, stateful.all)
	if stores.moved*100 < stores.all*95 {
		t.Error("under 95% of the data stores reach data")
	}
}

func declared(r *rig.Rig, path string) []cfn.Resource {
	template, err := cfn.ReadFile(path)
	r.Must(err)
	template, err = template.Expand(cfn.Environment{})
	r.Must(err)
	return template.Resources()
}

func TestIntegrationRenderedTemplatesHaveNoNewLintErrors(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	originals := map[string]string{}
	for _, path := range testenv.Public(t) {
		name := filepath.Base(path)
		common := []string{"--stack", "shop", "--template", path, "--layout", name + ".layout", "--json"}
		r.Splitter(0, append([]string{"plan", "--offline", "--yes"}, common...)...)
		var rendered []string
		r.Must(json.Unmarshal([]byte(r.Splitter(0, append([]string{"render", "--out", filepath.Join(r.Dir, name)}, common...)...).Stdout),
			&rendered))
		for _, part := range rendered {
			if rig.Read(t, part) != rig.Read(t, path) {
				originals[part] = path
			}
		}
	}
	// cfn-lint is slow, so it reads only the originals whose parts have errors.
	after := lintErrors(r, slices.Sorted(maps.Keys(originals)))
	suspects := map[string]bool{}
	for found := range after {
		suspects[originals[found.file]] = true
	}
	before := lintErrors(r, slices.Sorted(maps.Keys(suspects)))
	for found, message := range after {
		if _, known := before[lintError{originals[found.file], found.rule, found.place}]; !known {
			t.Errorf("%s: %s at %s: %s", strings.TrimPrefix(found.file, r.Dir), found.rule, found.place, message)
		}
	}
	t.Logf("%d rendered templates have %d errors; the %d originals concerned have %d",
		len(originals), len(after), len(suspects), len(before))
}

// lintError is a rule that one resource, output or other entry of a template breaks.
type lintError struct{ file, rule, place string }

func lintErrors(r *rig.Rig, paths []string) map[lintError]string {
	r.T.Helper()
	result := r.Run(r.Command("cfn-lint", append([]string{"--format", "json", "--ignore-checks", "W", "I", "--template"}, paths...)...))
	var findings []struct {
		Filename, Message string
		Rule              struct{ ID string }
		Location          struct{ Path []json.RawMessage }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &findings); err != nil {
		r.T.Fatalf("cfn-lint: %v\n%s", err, result.Output())
	}
	messages := map[lintError]string{}
	for _, finding := range findings {
		place, _ := json.Marshal(finding.Location.Path[:min(2, len(finding.Location.Path))])
		messages[lintError{finding.Filename, finding.Rule.ID, string(place)}] = finding.Message
	}
	return messages
}
