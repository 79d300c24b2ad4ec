//go:build integration

package stacks_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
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
				if !facts.Stateful || !facts.Importable || resource.Type == "AWS::CloudFormation::Stack" || strings.Contains(spot.Why, "does not exist here") {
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
	t.Logf("%d templates split; %d of %d data stores reach data, and %d of %d resources of any stateful type", split, stores.moved, stores.all, stateful.moved, stateful.all)
	if stores.moved*100 < stores.all*90 {
		t.Error("under 90% of the data stores reach data")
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
	arguments := []string{"--format", "json", "--ignore-checks", "W", "I", "--template"}
	for _, path := range testenv.Public(t) {
		name := filepath.Base(path)
		common := []string{"--stack", "shop", "--template", path, "--layout", name + ".layout", "--json"}
		r.Splitter(0, append([]string{"plan", "--offline", "--yes"}, common...)...)
		var rendered []string
		r.Must(json.Unmarshal([]byte(r.Splitter(0, append([]string{"render", "--out", filepath.Join(r.Dir, name)}, common...)...).Stdout), &rendered))
		if len(rendered) == 1 {
			continue
		}
		arguments = append(append(arguments, path), rendered...)
		for _, part := range rendered {
			originals[part] = path
		}
	}
	lint, err := exec.LookPath("cfn-lint")
	r.Must(err)
	result := r.Run(r.Command(lint, arguments...))
	var findings []struct {
		Filename, Message string
		Rule              struct{ ID string }
		Location          struct{ Path []json.RawMessage }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &findings); err != nil {
		t.Fatalf("cfn-lint: %v\n%s", err, result.Output())
	}
	// An error is the same one if it is of the same rule and in the same resource or output.
	known := map[string]bool{}
	for _, original := range []bool{true, false} {
		for _, finding := range findings {
			place, _ := json.Marshal(finding.Location.Path[:min(2, len(finding.Location.Path))])
			key := finding.Rule.ID + " " + string(place)
			if from, isPart := originals[finding.Filename]; original && !isPart {
				known[finding.Filename+key] = true
			} else if !original && isPart && !known[from+key] {
				t.Errorf("%s: %s: %s", strings.TrimPrefix(finding.Filename, r.Dir), key, finding.Message)
			}
		}
	}
	t.Logf("%d rendered templates; their originals have %d errors of their own", len(originals), len(known))
}
