package differential_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/internal/deploy/passes"
	"splitter/internal/sandbox"
	"splitter/plan"
)

// promise names what a complaint is about.
type promise string

const (
	accepts    promise = "accepts what one stack accepts"
	refuses    promise = "refuses what one stack refuses"
	sameValues promise = "same values"
	sameFates  promise = "same resources"
	once       promise = "changes once"
	inOrder    promise = "order"
	keepsData  promise = "keeps data"
	goesBack   promise = "goes back whole"
	tidy       promise = "leaves nothing"
	discreet   promise = "hides NoEcho values"
	idle       promise = "changes nothing"
	agrees     promise = "forecasts agree"
	verifies   promise = "verify tells sound from unsound"
	destroys   promise = "ends as one stack"
	ejects     promise = "ejected templates are the same"
)

type complaint struct {
	promise
	text string
}

// oracle judges an account by its sandbox's records, and by those of the account with one stack.
type oracle struct {
	subject    *account
	complaints []complaint
	// forced has the serials of the data stores that a version removed, and that only splitter kept.
	forced map[uint64]bool
	// surplus holds those, and the replaced originals, that one stack has deleted and splitter has kept.
	surplus map[uint64]bool
}

func (o *oracle) complain(about promise, format string, args ...any) {
	o.complaints = append(o.complaints, complaint{about, fmt.Sprintf(format, args...)})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// valuesIn gives the version's values in this account. Each reference is answered by whichever resource
// has that logical id now, which is how physical ids are mapped from one account to the other.
func (a *account) valuesIn(now state, v *version) *cfn.Evaluator {
	return v.evaluator(func(id, attribute string) (*cfn.Node, error) {
		return a.Region.Value(now.held[id].Owner, id, attribute)
	})
}

// wrongValues lists the version's resources that are missing or have other properties. The state must be the present one.
func (a *account) wrongValues(now state, v *version) (wrong []string) {
	values := a.valuesIn(now, v)
	for _, r := range v.template().Resources() {
		if values.IsFalse(r.Condition) {
			continue
		}
		got, held := now.held[r.ID]
		switch want, err := values.Eval(r.Properties()); {
		case !held:
			wrong = append(wrong, r.ID+" is in no stack")
		case err != nil:
			wrong = append(wrong, fmt.Sprintf("%s reads what does not exist: %v", r.ID, err))
		case !want.Equal(got.Properties):
			wrong = append(wrong, fmt.Sprintf("%s is %s, not %s", r.ID, got.Properties.JSON(), want.JSON()))
		}
	}
	return wrong
}

// differences is wrongValues, and also what the account has in excess and what is wrong with its outputs.
func (a *account) differences(now state, v *version) []string {
	wrong, values := a.wrongValues(now, v), a.valuesIn(now, v)
	for _, id := range sortedKeys(now.held) {
		if r, declared := v.template().Resource(id); !declared || values.IsFalse(r.Condition) {
			wrong = append(wrong, id+" is still in "+now.held[id].Owner)
		}
	}
	outputs := maps.Clone(now.stacks[sourceName].Outputs)
	for _, output := range v.template().Section("Outputs").Entries() {
		want, _ := values.Eval(output.Value) // a missing resource is named above
		if got := outputs[output.Key]; got.Value != want.Get("Value").Scalar() || got.Export != want.Get("Export", "Name").Scalar() {
			wrong = append(wrong, fmt.Sprintf("the output %s is %+v, not %s", output.Key, got, want.JSON()))
		}
		delete(outputs, output.Key)
	}
	for _, key := range sortedKeys(outputs) {
		if !strings.HasPrefix(key, plan.Reserved) {
			wrong = append(wrong, "the output "+key+" is still there")
		}
	}
	return wrong
}

func (o *oracle) checkAt(about promise, now state, v *version) {
	for _, difference := range o.subject.differences(now, v) {
		o.complain(about, "at version %d, %s", v.number, difference)
	}
}

// checkRelease judges a deploy that was to reach the next version, beside the one that did in one stack.
func (o *oracle) checkRelease(got, want *run, next *version) {
	o.checkAt(sameValues, got.after, next)
	for _, id := range sortedKeys(want.before.held) {
		if got.fateOf(id) != want.fateOf(id) {
			o.complain(sameFates, "%s was %s, and in one stack it was %s", id, got.fateOf(id), want.fateOf(id))
		}
	}
	o.checkDeletions(got, want)
	o.checkSnapshots(got, want)
	o.checkTakenBack(got)
	o.checkTidy(got, func(left sandbox.Resource) bool {
		id := firstID(left)
		if got.before.held[id].Serial != left.Serial {
			// One stack's rollback, too, leaves a new resource that the template retains.
			return got.struck && next.find(id) != nil && next.find(id).retained
		}
		return isUnowned(want.original(id)) || o.mayBeForced(left, got.outcome)
	})
	for id, was := range got.before.held {
		onlySplitterKeptIt := isUnowned(got.original(id)) && want.original(id).Deleted
		o.surplus[was.Serial] = onlySplitterKeptIt
		o.forced[was.Serial] = onlySplitterKeptIt && got.fateOf(id) == removed
	}
	// One that is taken back stands for the copy that one stack has made.
	for _, now := range got.after.held {
		delete(o.surplus, now.Serial)
	}
}

// mayBeForced is true of a data store outside the source, which a split retains, and of one that the deploy says it left.
func (o *oracle) mayBeForced(left sandbox.Resource, outcome *deploy.Outcome) bool {
	if !o.subject.splits || !holdsData(left) {
		return false
	}
	listed := outcome != nil && slices.ContainsFunc(outcome.LeftBehind, func(l deploy.Leftover) bool { return l.ID == firstID(left) })
	return listed || left.Holders[len(left.Holders)-1].Stack != sourceName
}

// checkDeletions lets nothing that existed be deleted, unless one stack deleted it too.
func (o *oracle) checkDeletions(got, want *run) {
	for _, change := range got.changes() {
		_, existed := got.before.all[change.Serial]
		id := change.LogicalID
		if change.Kind == sandbox.Deleted && existed && (got.before.held[id].Serial != change.Serial || !want.original(id).Deleted) {
			o.complain(keepsData, "%s (%s) was deleted, which one stack did not do", id, change.PhysicalID)
		}
	}
}

var notes = regexp.MustCompile(`note\d+`)

// checkSnapshots compares what each new deployment and function version serves, by the edits that it holds.
func (o *oracle) checkSnapshots(got, want *run) {
	served := func(r sandbox.Resource) []string {
		return slices.Sorted(slices.Values(notes.FindAllString(r.Serves.JSON(), -1)))
	}
	for _, id := range sortedKeys(want.after.held) {
		theirs, ours := want.after.held[id], got.after.held[id]
		isNewSnapshot := (theirs.Type == deployment.typ || theirs.Type == functionVersion.typ) &&
			theirs.Serial != want.before.held[id].Serial
		if isNewSnapshot && ours.Serves != nil && !slices.Equal(served(ours), served(theirs)) {
			o.complain(sameValues, "%s serves %v, and in one stack %v", id, served(ours), served(theirs))
		}
	}
}

func nameOf(r sandbox.Resource) string {
	return r.Properties.Get(catalog.Lookup(r.Type).NameProperty).Scalar()
}

// checkTakenBack requires that a data store which splitter kept is not made anew when it is declared again.
func (o *oracle) checkTakenBack(got *run) {
	for serial, forced := range o.forced {
		old := got.before.all[serial]
		if !forced || !isUnowned(old) {
			continue
		}
		_, wasHeld := got.before.held[firstID(old)]
		now, held := got.after.held[firstID(old)]
		if _, existed := got.before.all[now.Serial]; held && !wasHeld && !existed && nameOf(now) == nameOf(old) {
			o.complain(keepsData, "%s was made anew, though %s was retained for it", now.LogicalID, old.PhysicalID)
		}
	}
}

// checkNoLoss judges a deploy that had no consent, and went ahead.
func (o *oracle) checkNoLoss(got *run) {
	for _, id := range sortedKeys(got.before.held) {
		// The nested stacks here hold no data.
		if was := got.original(id); holdsData(was) && was.Type != nestedStack.typ && (was.Deleted || got.fateOf(id) == replaced) {
			o.complain(keepsData, "%s was %s with no --allow-delete", id, got.fateOf(id))
		}
	}
}

// checkBack judges the way back to the old version: by itself after a failure, or by a deploy of it.
func (o *oracle) checkBack(got *run, old, next *version) {
	o.checkAt(goesBack, got.after, old)
	anyDeleted := slices.ContainsFunc(sortedKeys(got.before.held), func(id string) bool { return got.original(id).Deleted })
	for _, id := range sortedKeys(got.before.held) {
		was, now := got.before.held[id], got.after.held[id]
		// What reads a stream or a launch template's version cannot get its old value back, and may be replaced for it.
		mustBeSame := !anyDeleted && was.Properties.Equal(now.Properties) && !mayLeaveEarly(was, old)
		if holdsData(was) {
			mustBeSame = !got.original(id).Deleted && nameOf(was) == nameOf(now)
		}
		if mustBeSame && got.fateOf(id) == replaced {
			o.complain(goesBack, "%s is now %s, though %s was never deleted", id, now.PhysicalID, was.PhysicalID)
		}
	}
	o.checkTidy(got, func(left sandbox.Resource) bool {
		id := firstID(left)
		retainedByTemplate := next.find(id) != nil && next.find(id).retained || old.find(id) != nil && old.find(id).retained
		// A data store of the next version is one like any other, once a deploy of the old one removes it.
		return retainedByTemplate || got.err == nil && o.mayBeForced(left, got.outcome)
	})
}

// mayLeaveEarly is true of a retained function version, whose leaving deletes nothing.
func mayLeaveEarly(r sandbox.Resource, v *version) bool {
	return r.Type == functionVersion.typ && v.find(r.LogicalID).retained
}

// checkTidy looks for anything that one stack would not leave. mayStay excuses a resource that has lost its owner.
func (o *oracle) checkTidy(got *run, mayStay func(sandbox.Resource) bool) {
	read := map[string]bool{}
	for _, name := range sortedKeys(got.after.stacks) {
		s := got.after.stacks[name]
		if len(s.ChangeSets) > 0 || !s.Status.Updatable() {
			o.complain(tidy, "%s is %s, with the change sets %v", name, s.Status, s.ChangeSets)
		}
		for _, parameter := range s.Parameters {
			read[parameter.Value] = true
		}
	}
	for _, r := range got.after.surplus {
		o.complain(tidy, "%s holds %s (%s), which no version declares", r.Owner, r.LogicalID, r.PhysicalID)
	}
	tombstones := 0
	for _, serial := range slices.Sorted(maps.Keys(got.after.all)) {
		switch r := got.after.all[serial]; {
		case r.Deleted:
		case r.Type == plan.MarkerType && r.Owner == sourceName && tombstones == 0:
			tombstones++
		case isOwn(r) && (r.Owner == "" || !read[r.PhysicalID]):
			o.complain(tidy, "the link or marker %s is left, in the stack %q", r.LogicalID, r.Owner)
		case isUnowned(r) && !isUnowned(got.before.all[serial]) && !mayStay(r):
			o.complain(tidy, "%s (%s) is left in no stack", firstID(r), r.PhysicalID)
		}
	}
	for _, e := range got.effects {
		if e.Kind == sandbox.DeleteFailed {
			o.complain(inOrder, "%s was still in use when its deletion came", e.LogicalID)
		}
	}
}

func (o *oracle) checkIdle(got *run, what string) {
	for _, op := range got.operations {
		// The preview of a new stack makes a shell, which has to be deleted again (F18).
		if _, existed := got.before.stacks[op.Stack]; existed || op.Kind != sandbox.Delete {
			o.complain(idle, "%s ran an operation on %s", what, op.Stack)
			break
		}
	}
	for _, name := range sortedKeys(got.after.stacks) {
		if _, existed := got.before.stacks[name]; !existed || len(got.after.stacks[name].ChangeSets) > 0 {
			o.complain(tidy, "%s left a change set or a shell: %s", what, name)
		}
	}
}

var secrets = regexp.MustCompile(`.{0,60}` + secretMark + `\d*`)

func redacted(text string) string { return strings.ReplaceAll(text, secretMark, "****") }

// checkDiscreet searches all that was shown, every template, every link, and each parameter that is not NoEcho.
func (o *oracle) checkDiscreet(got *run) {
	places := map[string]string{"what was shown": o.subject.shown.String()}
	o.subject.shown.Reset()
	for _, op := range got.operations {
		places["a template of "+op.Stack] += op.Template
		for key, value := range op.Parameters {
			if strings.Contains(value, secretMark) && !isNoEcho(op.Template, key) {
				places["the parameter "+key] = value
			}
		}
	}
	for _, e := range got.effects {
		if e.Type == plan.LinkType {
			places["the link "+e.LogicalID] += e.After.JSON()
		}
	}
	for _, place := range sortedKeys(places) {
		if strings.Contains(places[place], secretMark) {
			o.complain(discreet, "a NoEcho value is in %s: %s", place, secrets.FindString(places[place]))
		}
	}
}

func isNoEcho(template, name string) bool {
	root, _ := cfn.ParseDocument(template) // the sandbox has deployed it
	return strings.EqualFold(root.Get("Parameters", name, "NoEcho").Scalar(), "true")
}

// checkForecast holds what a command says of each resource to what one stack did with it.
func (o *oracle) checkForecast(command string, said forecast, want *run) {
	for _, id := range sortedKeys(want.before.held) {
		actual, expected := want.fateOf(id), cmp.Or(said[id], kept)
		if expected != actual && (expected != mayReplace || actual == removed) {
			o.complain(agrees, "%s says that %s is %s, but it is %s", command, id, expected, actual)
		}
	}
}

// checkSameForecast lets diff say "perhaps" where a condition is on a NoEcho value, which only the
// dry run asks CloudFormation about. For a resource under such a condition, its "perhaps" is "removed".
// And diff speaks of plain CloudFormation, which takes nothing back, so it is sure of a new value where the dry run is not.
func (o *oracle) checkSameForecast(outcome *deploy.Outcome, diff forecast, want *run, versions ...*version) {
	dryRun := forecastOf(outcome)
	takesBack := slices.ContainsFunc(outcome.Passes, func(pass deploy.Pass) bool {
		return slices.ContainsFunc(pass.Changes, func(c deploy.Change) bool { return c.Action == deploy.Adopt })
	})
	// A replacement, too, can be an original that comes back.
	for _, memory := range o.subject.state().memories() {
		takesBack = takesBack || slices.ContainsFunc(memory.SetAside, func(e passes.SetAside) bool { return dryRun[e.LogicalID] == replaced })
	}
	hasHiddenCondition := slices.ContainsFunc(versions, func(v *version) bool {
		return v.template().Root.Get("Conditions", "IfToken") != nil
	})
	for _, id := range sortedKeys(want.before.held) {
		mayVanish := slices.ContainsFunc(versions, func(v *version) bool { return v.find(id) != nil && v.find(id).condition == "IfToken" })
		isUnsure := hasHiddenCondition && diff[id] == mayReplace && dryRun[id] != removed || mayVanish && diff[id] == removed
		readsWhatIsTakenBack := takesBack && dryRun[id] == mayReplace && diff[id] == replaced
		if dryRun[id] != diff[id] && !isUnsure && !readsWhatIsTakenBack {
			o.complain(agrees, "%s is %s in the dry run, and %s in diff", id, cmp.Or(dryRun[id], kept), cmp.Or(diff[id], kept))
		}
	}
}
