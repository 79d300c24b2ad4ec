// Package deploy deploys a later version of a monolith to the stacks that it has been split into, as
// it would go to one stack: with the same values, in an order that one stack could have taken, and
// whole or not at all.
//
// It keeps no journal. Package passes says what to do next from what is deployed; this package reads
// AWS, checks the version, and runs each wave.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/session"
	"splitter/internal/toolchain"
	"splitter/plan"
	"splitter/runbook"
)

// Phase labels the progress of a deploy.
const Phase runbook.Phase = "deploy"

// Options say what to deploy, and who is asked.
type Options struct {
	// Template is the whole monolith.
	Template *cfn.Template
	Layout   *plan.Layout
	// Delivery is what the template's toolchain adds to it.
	Delivery toolchain.Delivery
	// Parameters replace the deployed values. One that is left out keeps its value, or else takes its default.
	Parameters map[string]string
	// Allow names the stateful resources that may be deleted or replaced. It takes globs.
	Allow []string
	// Tags are added to every stack. RoleARN is the service role of each whose layer names none.
	Tags    map[string]string
	RoleARN string
	// Force asks for a change set even where a stack looks unchanged.
	Force bool
	// DryRun executes nothing, and gives the changes in the outcome.
	DryRun bool
	// NoRollback leaves a failed deploy as it is.
	NoRollback bool
	// Secrets, if set, is asked for the NoEcho values that a stack needs anew and that were not given.
	Secrets func(names []string) (map[string]string, error)
	// Confirm, if set, is shown each wave before it is executed, and a new environment before that.
	// An error stops the deploy, unless it is going back.
	Confirm func(ctx context.Context, review Review) error
}

// deployment is one command's work on one environment.
type deployment struct {
	*session.Session
	Options
	values values
	result *plan.Result
	world  *passes.World
	// layers gives each stack's layer, and remains the id of what a failed creation left under its name.
	layers  map[string]plan.Layer
	remains map[string]remains
	outcome *Outcome

	// inner lists, for a destroy, what each stack has besides the resources of its template.
	inner map[string][]innerResource
	// secretIDs are physical ids that are made from NoEcho values.
	secretIDs []string
	// failedImports holds the keys of the originals whose import for deletion has failed.
	failedImports []string
	// created holds the stacks that this command has made.
	created map[string]bool
	// unusedSecrets are the NoEcho parameters that were given, and that nothing deployed uses.
	unusedSecrets []string
	// garbled names, for a stack, a resource whose deployed text cannot be read back whole.
	garbled map[string]string
	// checked is set once the preflight has run, and begun once an operation has been asked for.
	checked, reviewed, begun bool
	// noWayBack says why the old version can no longer be had back.
	noWayBack string
}

func newDeployment(s *session.Session, o Options) *deployment {
	return &deployment{
		Session: s, Options: o, layers: map[string]plan.Layer{}, remains: map[string]remains{},
		created: map[string]bool{}, garbled: map[string]string{}, inner: map[string][]innerResource{}, values: values{},
		outcome: &Outcome{DryRun: o.DryRun, Passes: []Pass{}, Unchanged: []string{}},
	}
}

// Run deploys the template as the session's stacks, or creates them. A failure takes them back to the
// version that was found. After an interruption, either version can be deployed. With an error, the
// outcome says what was done.
func Run(ctx context.Context, s *session.Session, o Options) (*Outcome, error) {
	d := newDeployment(s, o)
	return d.outcome, d.explainSAMsCount(d.underLock(ctx, "deploy", d.run))
}

// underLock does the work, and hides the secrets in its outcome. A dry run takes no lock.
func (d *deployment) underLock(ctx context.Context, command string, work func(context.Context) error) error {
	if d.DryRun {
		return d.redact(work(ctx))
	}
	return d.redact(d.WhileIdle(ctx, command, func() error { return work(ctx) }))
}

func (d *deployment) run(ctx context.Context) error {
	p, err := d.plan(ctx)
	if err != nil {
		return d.explainStop(ctx, err)
	}
	if d.DryRun {
		err = d.dryRun(ctx, p)
	} else {
		err = d.deploy(ctx, p)
	}
	for _, s := range d.world.Stacks {
		if err == nil && s.Deployed != nil && !d.hadPass(s.Name) {
			d.outcome.Unchanged = append(d.outcome.Unchanged, s.Name)
		}
	}
	return err
}

func (d *deployment) hadPass(stackName string) bool {
	return slices.ContainsFunc(d.outcome.Passes, func(pass Pass) bool { return pass.Stack == stackName })
}

// plan reads the environment, and refuses a version that can be seen to fail or to lose data.
func (d *deployment) plan(ctx context.Context) (*passes.Plan, error) {
	if err := d.Delivery.Undeployable; err != nil {
		return nil, err
	}
	d.outcome.Notes = append(d.outcome.Notes, d.Delivery.Notes...)
	p, err := d.compare(ctx)
	if err != nil {
		return nil, err
	}
	d.outcome.noteTakenBack(p.TakenBack)
	return p, d.checkAhead(ctx, p)
}

// compare reads the environment, and finds how it differs from the version.
func (d *deployment) compare(ctx context.Context) (*passes.Plan, error) {
	if err := d.read(ctx); err != nil {
		return nil, err
	}
	if err := d.compareSecrets(ctx); err != nil {
		return nil, err
	}
	p, err := d.replan(ctx)
	if err != nil {
		return nil, err
	}
	return d.findUnseenChanges(ctx, p)
}

func (d *deployment) deploy(ctx context.Context, p *passes.Plan) error {
	if d.outcome.NewEnvironment {
		if err := d.ask(ctx, Review{NewEnvironment: true, Passes: d.forecast(p)}); err != nil {
			return err
		}
	}
	p, err := d.layFoundation(ctx, p)
	if err == nil {
		err = d.publish(ctx, p)
	}
	if err != nil {
		return d.explainStop(ctx, err)
	}
	found := d.world.Found()
	failure := d.converge(ctx, p)
	_, isStopped := errors.AsType[stopError](failure)
	switch {
	case failure == nil:
		return nil
	case !d.begun || isStopped || ctx.Err() != nil || d.NoRollback:
		return d.explainStop(ctx, failure)
	case d.noWayBack != "":
		return fmt.Errorf("%w\n  The deploy did not go back, because %s. Mend the cause and run it again to finish it",
			failure, d.noWayBack)
	}
	return d.goBack(ctx, found, failure)
}

// goBack deploys the version that was found.
func (d *deployment) goBack(ctx context.Context, found *passes.Found, failure error) error {
	d.Note(Phase, "The deploy failed. Going back to the version that was found")
	d.world.GoBackTo(found)
	p, err := d.replan(ctx)
	if err == nil {
		err = d.converge(ctx, p)
	}
	if err != nil {
		return d.explainStop(ctx, fmt.Errorf("%w\nGoing back failed too: %w", failure, err))
	}
	d.outcome.RolledBack = true
	if d.outcome.NewEnvironment && d.world.Stack(d.Source).Deployed != nil {
		return fmt.Errorf("%w\n  Only %s is left, with the bucket for its uploads. Mend the cause and deploy again, or destroy it", failure, d.Source)
	}
	return fmt.Errorf("%w\n  Every stack is back at the version that it had. Mend the cause and deploy again", failure)
}

func (d *deployment) explainStop(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = interrupted(ctx)
	}
	if d.begun {
		return fmt.Errorf("%w\n  The deploy stopped partway. Run it again to finish it, or deploy the last version to go back", err)
	}
	return err
}

func interrupted(ctx context.Context) error {
	return fmt.Errorf("interrupted; a stack operation that had begun goes on in AWS: %w", ctx.Err())
}

// redactor hides NoEcho values, and the physical ids made from them, since CloudFormation may quote either.
func (d *deployment) redactor() session.Redactor {
	return session.NewRedactor(append(d.values.secrets(), d.secretIDs...))
}

func (d *deployment) redact(err error) error {
	redactor := d.redactor()
	for i, left := range d.outcome.LeftBehind {
		d.outcome.LeftBehind[i].PhysicalID = redactor.Text(left.PhysicalID)
	}
	return redactor.Err(err)
}

// stopError is the operator's answer, or a lost lock. Neither is a failure of the version, so the deploy does not go back.
type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }

func (d *deployment) ask(ctx context.Context, review Review) error {
	if !d.reviewed {
		review.Notes, d.reviewed = d.outcome.Notes, true
	}
	review.GoingBack = d.world.Undone != nil
	if d.Confirm == nil {
		return nil
	}
	if err := d.Confirm(ctx, review); err != nil && !review.GoingBack {
		return stopError{err}
	}
	return nil
}

func (d *deployment) addNote(format string, args ...any) {
	d.outcome.Notes = append(d.outcome.Notes, fmt.Sprintf(format, args...))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (d *deployment) deployedStacks() []*passes.Stack {
	return slices.DeleteFunc(slices.Clone(d.world.Stacks), func(s *passes.Stack) bool { return s.Deployed == nil })
}
