package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
)

// splitWithCDK takes the resources to the given owners with cdk orphan, import and deploy.
// Only the CLI is timed: the templates and mappings that a person would write are ready beforehand.
func (s *site) splitWithCDK(ctx context.Context, whole *cfn.Template, owners map[string]string) (time.Duration, error) {
	mappings := map[string]map[string]map[string]string{}
	orphan := []string{"orphan", "--unstable=orphan", "--yes"}
	live := map[string]*cfn.Node{}
	for _, r := range s.before {
		live[r.LogicalID] = r.Properties
		target := owners[r.LogicalID]
		if target == source {
			continue
		}
		if mappings[target] == nil {
			mappings[target] = map[string]map[string]string{}
		}
		mappings[target][r.LogicalID] = map[string]string{}
		for _, part := range r.Identifier {
			mappings[target][r.LogicalID][part.Key] = part.Value
		}
		orphan = append(orphan, source+"/"+r.LogicalID)
	}
	hand := handSplit{whole, owners, live}
	files := assembly("whole", map[string]*cfn.Template{source: whole}, nil)
	maps.Copy(files, assembly("import", hand.forImport(), nil))
	final, dependencies := hand.final()
	maps.Copy(files, assembly("final", final, dependencies))
	for target, mapping := range mappings {
		files[target+".mapping.json"] = jsonText(mapping)
	}
	if err := s.write(files); err != nil {
		return 0, err
	}

	cdk := func(app string, args ...string) error {
		_, err := s.run(ctx, "cdk", append(args, "--app", app, "--no-notices")...)
		return err
	}
	began := time.Now()
	if err := cdk("whole", orphan...); err != nil {
		return 0, err
	}
	var imports errgroup.Group
	for target := range mappings {
		imports.Go(func() error { return cdk("import", "import", target, "--resource-mapping", target+".mapping.json") })
	}
	if err := imports.Wait(); err != nil {
		return 0, err
	}
	if err := cdk("final", "deploy", "--all", "--require-approval", "never", "--concurrency", fmt.Sprint(len(final))); err != nil {
		return 0, err
	}
	return time.Since(began), nil
}

// assembly gives the files of a cloud assembly in a folder. Its stacks need no bootstrap.
func assembly(folder string, stacks map[string]*cfn.Template, dependencies map[string][]string) map[string]string {
	type entry struct {
		Type string `json:"type"`
		Data string `json:"data"`
	}
	type artifact struct {
		Type         string             `json:"type"`
		Environment  string             `json:"environment"`
		Properties   map[string]string  `json:"properties"`
		Dependencies []string           `json:"dependencies,omitempty"`
		Metadata     map[string][]entry `json:"metadata"`
	}
	manifest := struct {
		Version   string              `json:"version"`
		Artifacts map[string]artifact `json:"artifacts"`
	}{"36.0.0", map[string]artifact{}}
	files := map[string]string{}
	for name, t := range stacks {
		a := artifact{
			"aws:cloudformation:stack", "aws://unknown-account/unknown-region", map[string]string{"templateFile": name + ".template.json"},
			slices.Compact(slices.Sorted(slices.Values(dependencies[name]))), map[string][]entry{},
		}
		for _, r := range t.Resources() {
			a.Metadata["/"+r.Path()] = []entry{{"aws:cdk:logicalId", r.ID}}
		}
		manifest.Artifacts[name], files[folder+"/"+name+".template.json"] = a, t.Text()
	}
	files[folder+"/manifest.json"] = jsonText(manifest)
	return files
}

// jsonText is for values made of strings, which always encode.
func jsonText[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
