// Package deploy_test deploys later versions of monoliths, and new environments, on the sandbox.
package deploy_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/plan"
)

// env is a rig with a layout, which remembers where the last deploy began in the sandbox's records.
type env struct {
	*rig.Rig
	layout                          string
	operations, effects, changeSets int
}

// divided is an environment that was deployed as one stack, and then split.
func divided(t *testing.T, template string, parameters map[string]string, setUp ...func(*rig.Rig)) *env {
	t.Helper()
	r := rig.New(t, sandbox.Options{})
	for _, prepare := range setUp {
		prepare(r)
	}
	r.Deploy(template, parameters).Split()
	return &env{Rig: r, layout: rig.Read(t, filepath.Join(r.Dir, "splitter.yaml"))}
}

// empty is an account with no stacks, and the layout that an offline plan gives.
func empty(t *testing.T, template string, parameters map[string]string) *env {
	t.Helper()
	e := &env{Rig: rig.New(t, sandbox.Options{})}
	m, err := migrate.Offline(e.Stack, cfntest.Parse(t, template), parameters)
	e.Must(err)
	placement, err := plan.Place(m, plan.DefaultLayout(), nil)
	e.Must(err)
	e.layout = placement.LayoutText()
	e.Write("splitter.yaml", e.layout)
	return e
}

// edit sets values in a template, given as pairs of a dotted path and YAML. An empty value removes.
func edit(tb testing.TB, text string, pairs ...string) string {
	tb.Helper()
	var set func(n *cfn.Node, path []string, value string) *cfn.Node
	set = func(n *cfn.Node, path []string, value string) *cfn.Node {
		if len(path) > 1 {
			return n.With(path[0], set(n.Get(path[0]), path[1:], value))
		} else if value == "" {
			return n.Without(path[0])
		}
		parsed, err := cfn.ParseDocument("value: " + value)
		if err != nil {
			tb.Fatal(err)
		}
		return n.With(path[0], parsed.Get("value"))
	}
	root := cfntest.Parse(tb, text).Root
	for pair := range slices.Chunk(pairs, 2) {
		root = set(root, strings.Split(pair[0], "."), pair[1])
	}
	return root.JSON()
}

func pin(id, layer string) func(*deploy.Options) {
	return func(o *deploy.Options) { o.Layout.Pins[id] = plan.Pin{Layer: layer} }
}

func with(parameters map[string]string) func(*deploy.Options) {
	return func(o *deploy.Options) { o.Parameters = parameters }
}

func allow(ids ...string) func(*deploy.Options) { return func(o *deploy.Options) { o.Allow = ids } }

func (e *env) mark() {
	e.operations, e.effects = len(e.Region.Operations()), len(e.Region.Effects())
	e.changeSets = e.Region.Calls().Served["cloudformation:CreateChangeSet"]
}

func (e *env) tryWith(ctx context.Context, template string, adjust ...func(*deploy.Options)) (*deploy.Outcome, error) {
	e.T.Helper()
	layout, err := plan.ParseLayout("splitter.yaml", e.layout)
	e.Must(err)
	options := deploy.Options{Template: cfntest.Parse(e.T, template), Layout: layout.Clone()}
	for _, change := range adjust {
		change(&options)
	}
	e.mark()
	return deploy.Run(ctx, e.Session(), options)
}

func (e *env) try(template string, adjust ...func(*deploy.Options)) (*deploy.Outcome, error) {
	e.T.Helper()
	return e.tryWith(e.T.Context(), template, adjust...)
}

func (e *env) deploy(template string, adjust ...func(*deploy.Options)) *deploy.Outcome {
	e.T.Helper()
	outcome, err := e.try(template, adjust...)
	e.Must(err)
	e.wantTidy()
	return outcome
}

// refuses requires an error with the phrases, and that no stack operation ran.
func (e *env) refuses(template string, phrases []string, adjust ...func(*deploy.Options)) {
	e.T.Helper()
	_, err := e.try(template, adjust...)
	if err == nil {
		e.T.Fatalf("the deploy went ahead, with %v", e.ran())
	}
	rig.Contains(e.T, err.Error(), phrases...)
	e.wantRan()
}

// ran names the stack of each operation since the mark.
func (e *env) ran() []string {
	var stacks []string
	for _, operation := range e.Region.Operations()[e.operations:] {
		stacks = append(stacks, operation.Stack)
	}
	return stacks
}

func (e *env) wantRan(stacks ...string) {
	e.T.Helper()
	if got := e.ran(); !slices.Equal(got, stacks) {
		e.T.Errorf("operations ran on %v, want %v", got, stacks)
	}
}

func (e *env) wantNoChangeSet() {
	e.T.Helper()
	if made := e.Region.Calls().Served["cloudformation:CreateChangeSet"] - e.changeSets; made > 0 {
		e.T.Errorf("%d change sets were made, want none", made)
	}
}

// happened lists what was done to the user's resources since the mark, as "kind Id".
func (e *env) happened() []string {
	var all []string
	for _, effect := range e.Region.Effects()[e.effects:] {
		if !plan.IsLink(effect.LogicalID) && effect.Type != plan.MarkerType &&
			(effect.Kind != sandbox.Updated || len(effect.Properties) > 0) {
			all = append(all, string(effect.Kind)+" "+effect.LogicalID)
		}
	}
	return all
}

// wantOrder requires that effects starting with these words happened, in this order.
func (e *env) wantOrder(effects ...string) {
	e.T.Helper()
	rest := e.happened()
	for _, effect := range effects {
		i := slices.IndexFunc(rest, func(happened string) bool { return strings.HasPrefix(happened, effect) })
		if i < 0 {
			e.T.Fatalf("want %q in this order, got %q", effects, e.happened())
		}
		rest = rest[i+1:]
	}
}

// wantTidy requires that no change set, shell or interim template is left.
func (e *env) wantTidy() {
	e.T.Helper()
	for name, s := range e.Region.Stacks() {
		if !strings.HasPrefix(name, e.Stack) {
			continue
		}
		if len(s.ChangeSets) > 0 || s.Status == stack.ReviewInProgress {
			e.T.Errorf("%s is %s, with the change sets %v", name, s.Status, s.ChangeSets)
		}
		for _, trace := range []string{"SplitterOld", "SplitterNudge", "SplitterPlaceholder"} {
			if strings.Contains(s.Template, trace) {
				e.T.Errorf("%s still holds %s", name, trace)
			}
		}
	}
}

func (e *env) property(stackName, id string, path ...string) string {
	e.T.Helper()
	resource, ok := e.Region.Resource(stackName, id)
	if !ok {
		e.T.Fatalf("%s has no %s", stackName, id)
	}
	return resource.Properties.Get(path...).Scalar()
}
