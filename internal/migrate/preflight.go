package migrate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"splitter/internal/catalog"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// credentialMargin is how long credentials must still last for a run to begin.
const credentialMargin = 30 * time.Minute

// preflight finds out all that can be found out before the first change, and takes the baseline.
func (r *run) preflight(ctx context.Context, observed runbook.Observation) error {
	r.Note(runbook.Preflight, "Checking %s: its template, the resources that move (%d), drift, names and quotas",
		r.Source, len(r.Plan.Moving()))
	f := newCheckResults()
	for _, s := range observed {
		if _, existed := r.Plan.From.Stack(s.Name); s.Foreign != "" && existed {
			f.add("Someone has deployed since the plan was made. Run: "+r.Command("plan"), "the stack %s %s", s.Name, s.Foreign)
		} else if s.Foreign != "" {
			f.add("Give the layer another name in the layout, and plan again.", "the stack %s %s", s.Name, s.Foreign)
		} else if existed && !s.Description.Status.Updatable() {
			f.add("Read its events and mend it first.", "the stack %s is in the state %s", s.Name, s.Description.Status)
		}
	}
	if left := time.Until(r.Caller.Expires); !r.Caller.Expires.IsZero() && left < credentialMargin {
		f.add("Sign in again, for a session that outlasts the run.", "the credentials expire in %d minutes", int(left.Minutes()))
	}
	checks := []func(context.Context) error{
		func(ctx context.Context) error { return r.checkLinks(ctx, f) },
		func(ctx context.Context) error { return checkAccount(ctx, r.Session, r.Plan, f) },
		func(ctx context.Context) error { return r.readMoving(ctx, observed, f) },
		func(ctx context.Context) error { return r.checkPolicies(ctx, observed, f) },
	}
	for _, from := range r.Plan.From.Stacks {
		if s := observed.Of(from.Name); s.Foreign == "" && s.Description.Status.Updatable() {
			listed := r.listOnce(ctx, s)
			checks = append(checks,
				func(ctx context.Context) error { return r.checkPreview(ctx, s, f) },
				func(ctx context.Context) error { return r.checkSettings(ctx, from, s, f) },
				func(context.Context) error { return r.noteIdentities(s, listed, f) },
				func(ctx context.Context) error { return r.checkSideEffects(ctx, s, listed, f) },
				func(ctx context.Context) error { return r.checkDrift(ctx, s, f) })
		}
	}
	if err := f.gather(ctx, checks...); err != nil {
		return err
	}
	if err := f.problems.Err(); err != nil {
		return err
	}
	r.tell(f.notes)
	f.baseline.Secrets = r.secretHashes()
	return r.executor.Recorder.Update(ctx, func(j *runbook.Journal) { j.Baseline = f.baseline })
}

// tell reports each note once in a command.
func (r *run) tell(notes []string) {
	for _, note := range slices.Sorted(slices.Values(notes)) {
		if !slices.Contains(r.told, note) {
			r.told = append(r.told, note)
			r.Note(runbook.Preflight, "%s", r.redactor.Text(note))
		}
	}
}

// checkPreview shows that the text and the values in hand are the deployed ones (F41, F43).
func (r *run) checkPreview(ctx context.Context, s runbook.ObservedStack, f *checkResults) error {
	p := r.Current()
	deployed, err := p.Template(s.State.Template)
	if err != nil {
		return err
	}
	// A stack can declare a NoEcho parameter that only another reads, and keep an old value of it.
	read := deployed.UsedParameters()
	explicit := map[string]runbook.Argument{}
	for _, step := range p.Steps {
		for _, argument := range step.Arguments {
			if argument.Origin == runbook.Literal || argument.Origin == runbook.Secret && read[argument.Name] {
				explicit[argument.Name] = argument
			}
		}
	}
	changes, err := r.executor.Preview(ctx, runbook.Preflight, s, explicit)
	if errors.Is(err, stack.ErrRejected) {
		changes, err = []string{err.Error()}, nil
	}
	if len(changes) == 0 {
		return err
	}
	var remedies []string
	if secrets := runbook.Secrets(p.Steps); len(secrets) > 0 {
		remedies = append(remedies, "Check the value given for "+phrase.List(secrets)+".")
	}
	if strings.Contains(p.Templates[s.State.Template], "?") {
		remedies = append(remedies, session.TrueTextRemedy)
	}
	if len(remedies) == 0 {
		remedies = append(remedies, "Deploy the stack once as it is, so that nothing is pending, and plan again.")
	}
	f.add(strings.Join(remedies, " "), "deploying the template of %s unchanged would change it: %s", s.Name, phrase.List(changes))
	return nil
}

// checkSettings notices settings changed since the plan, which the new stacks would lack.
func (r *run) checkSettings(ctx context.Context, planned runbook.Stack, s runbook.ObservedStack, f *checkResults) error {
	policy, err := r.Cloud.StackPolicy(ctx, s.Description.ID)
	if err != nil {
		return err
	}
	was, now := planned.Settings, s.Description.Settings
	// An interrupted run may have set the policy aside, and done nothing else.
	samePolicy := policy == was.Policy || r.Journal.Has(runbook.Intent)
	if !samePolicy || !maps.Equal(was.Tags, now.Tags) || was.RoleARN != now.RoleARN ||
		!sameMembers(was.NotificationARNs, now.NotificationARNs) || was.TerminationProtection != now.TerminationProtection ||
		!maps.Equal(alarms(was), alarms(now)) {
		f.add("Run: "+r.Command("plan"),
			"the tags, role, notifications, rollback triggers, protection or policy of %s have changed since the plan was made", s.Name)
	}
	return nil
}

// alarms gives the rollback triggers in a form that does not depend on how AWS lists them.
func alarms(settings stack.Settings) map[stack.Trigger]int32 {
	monitored := map[stack.Trigger]int32{}
	if triggers := settings.Rollback; triggers != nil {
		for _, alarm := range triggers.Alarms {
			monitored[alarm] = triggers.MonitoringMinutes
		}
	}
	return monitored
}

// resourceList gives a stack's resources to the checks that share them.
type resourceList func() ([]stack.Resource, error)

func (r *run) listOnce(ctx context.Context, s runbook.ObservedStack) resourceList {
	return sync.OnceValues(func() ([]stack.Resource, error) { return r.Cloud.Resources(ctx, s.Description.ID) })
}

// noteIdentities records what each resource and output is now, and checks that what moves is
// what was planned for.
func (r *run) noteIdentities(s runbook.ObservedStack, listed resourceList, f *checkResults) error {
	resources, err := listed()
	if err != nil {
		return err
	}
	physical := map[string]string{}
	for _, resource := range resources {
		if r.isUsersResource(resource) {
			physical[resource.LogicalID] = resource.PhysicalID
		}
	}
	for _, moving := range r.Plan.Moving() {
		if r.Rollback == nil && moving.From == s.Name && !catalog.SamePhysicalID(moving.Type, moving.PhysicalID, physical[moving.ID]) {
			f.add("Run: "+r.Command("plan"), "%s has been replaced since the plan was made", moving.ID)
		}
	}
	f.Lock()
	defer f.Unlock()
	for id, value := range physical {
		f.baseline.Identities[id] = r.hash(value)
	}
	for name, output := range s.Description.Outputs {
		if !runbook.IsReserved(name) {
			f.baseline.Outputs[name] = r.hash(output.Export + "=" + output.Value)
		}
	}
	return nil
}

// isUsersResource reports whether a listed resource is one of the user's that the stack holds. A wait
// condition handle may be a marker of ours instead, and a stack may go on listing what it let go.
func (r *run) isUsersResource(resource stack.Resource) bool {
	if !resource.IsHeld() || runbook.IsStandIn(resource.LogicalID) {
		return false
	}
	declared := func(own runbook.Resource) bool { return own.ID == resource.LogicalID && own.Type == resource.Type }
	return !runbook.IsMarker(resource) || slices.ContainsFunc(r.Plan.Resources, declared)
}

// checkLinks learns the values of the links that exist, and requires the names of new ones to be free (F48).
func (r *run) checkLinks(ctx context.Context, f *checkResults) error {
	existing := map[string]plan.Link{}
	for _, link := range r.Plan.From.Links {
		existing[link.Path] = link
	}
	paths := slices.Collect(maps.Keys(existing))
	for _, link := range r.Plan.To.Links {
		paths = append(paths, link.Path)
	}
	slices.Sort(paths)
	stored, err := r.Cloud.Parameters(ctx, slices.Compact(paths))
	if err != nil {
		return err
	}
	values := map[string]string{}
	for path, value := range stored {
		if link, ours := existing[path]; ours {
			values[link.Key()] = value
		} else {
			f.add("If nothing uses it, delete it with: aws ssm delete-parameter --name "+path,
				"Parameter Store already has %s, which a link needs", path)
		}
	}
	// Nothing has changed yet, so whatever an earlier attempt learned may be out of date.
	return r.executor.Recorder.Update(ctx, func(j *runbook.Journal) { j.Values = values })
}
