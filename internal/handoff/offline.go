package handoff

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/plan"
)

// offlineInput is what an offline assembly was made from. Its check asks AWS what the synthesis could not.
type offlineInput struct {
	Layout   string `json:"layout"`
	Template string `json:"template"`
}

// offline splits a stack by the layout alone.
func (o Options) offline(s cdk.Stack, t *cfn.Template) outcome {
	m, err := migrate.Offline(s.Name, t, nil)
	if err != nil {
		return outcome{err: cfn.InFile(s.TemplatePath, err)}
	}
	result, err := migrate.Render(m, o.Layout)
	if err != nil {
		return outcome{err: fmt.Errorf("split %s: %w", s.Name, err)}
	}
	var steps []deploy.Step
	for _, final := range result.Stacks {
		steps = append(steps, deploy.Step{Stack: final})
	}
	if !s.CanBeChecked() {
		return o.held(s, steps, "splitter deploy --stack "+s.Name,
			errors.New("it was made offline, and its synthesizer leaves no way to check it later"))
	}
	path, err := saveInput(filepath.Dir(s.TemplatePath), offlineInput{o.LayoutText, t.Text()})
	if err != nil {
		return outcome{err: err}
	}
	return outcome{parts: o.checkedParts(s, steps, Check{Offline: path}, nil), notes: []string{
		s.Name + " is split by the layout alone (--offline). cdk deploy will first ask AWS whether that fits",
	}}
}

// saveInput names the file for its content, so that any copy of it will do.
func saveInput(folder string, input offlineInput) (string, error) {
	data, err := json.Marshal(input)
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, fmt.Sprintf("splitter-%.12x.json", sha256.Sum256(data)))
	return path, os.WriteFile(path, data, 0o644)
}

// readInput also looks below the working folder, since the CLI does not tell a check where the assembly has been moved to.
func readInput(path string) (*plan.Layout, *cfn.Template, error) {
	for _, below := range []string{".", "*", "*/*", "*/*/*"} {
		if _, err := os.Stat(path); err == nil {
			break
		}
		if found, _ := filepath.Glob(filepath.Join(below, filepath.Base(path))); len(found) > 0 {
			path = found[0]
		}
	}
	var input offlineInput
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &input)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w\n  An offline assembly must lie where it was made, or below the working folder", err)
	}
	layout, layoutErr := plan.ParseLayout("the assembly's layout", input.Layout)
	t, err := cfn.Parse(input.Template)
	return layout, t, errors.Join(layoutErr, err)
}

func (c Check) runOffline(ctx context.Context, s *session.Session) error {
	layout, t, err := readInput(c.Offline)
	if err != nil {
		return err
	}
	system, err := s.Discover(ctx, layout)
	if err != nil {
		return fmt.Errorf("cannot check whether %s may be deployed: %w", c.Part, err)
	}
	switch system.Shape {
	case session.MidRun:
		return s.UnderWayError()
	case session.OneStack:
		return fmt.Errorf("%s is not split in %s, and this --offline assembly is\n"+
			"  Split it first, with: %s\n  Or synthesize without --offline",
			s.Source, placeOf(s.Caller), s.Command("plan"))
	case session.NoSource:
		return fmt.Errorf("there is no %s in %s, and an --offline assembly is only for a stack that is split\n"+
			"  Create it with: %s --template ASSEMBLY", s.Source, placeOf(s.Caller), s.Command("deploy"))
	}
	forecast, err := deploy.Foresee(ctx, s, system, t, layout)
	if err != nil {
		return err
	}
	if forecast.Obstacle == nil {
		forecast.Obstacle = c.compare(forecast.Steps, system)
	}
	if forecast.Obstacle != nil {
		return errors.New(refusal(s.Source, s.Command("deploy")+" --template ASSEMBLY", forecast.Obstacle))
	}
	for _, step := range forecast.Steps {
		if step.Name == c.Part && len(step.After) > 0 {
			return c.outOfTurn(s, step.After[0])
		}
	}
	return nil
}

// compare requires that the assembly has the templates that a synthesis with AWS would give, in an order that will do.
func (c Check) compare(steps []deploy.Step, system *session.System) error {
	position := func(name string) int {
		return slices.IndexFunc(c.Parts, func(part Fingerprints) bool { return part.Name == name })
	}
	if len(steps) != len(c.Parts) {
		return errors.New("it was made offline, with other stacks than this environment needs")
	}
	for _, step := range steps {
		at := position(step.Name)
		if at < 0 || c.Parts[at].Final != fingerprint(step.Template) || withInherited(step.Stack, system) != step.Template {
			return fmt.Errorf("it was made offline, and this environment needs another template for %s", step.Name)
		}
		// Only before the first part has nothing changed yet. Later ones go by their own turn.
		if i := slices.IndexFunc(step.After, func(first string) bool { return position(first) > at }); i >= 0 && position(c.Part) == 0 {
			return fmt.Errorf("it was made offline, and here %s must go before %s", step.After[i], step.Name)
		}
	}
	return nil
}
