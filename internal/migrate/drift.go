package migrate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// The statuses of a drifted resource that say something of it. The others mean that it was not checked (F51).
const (
	driftModified = "MODIFIED"
	driftDeleted  = "DELETED"
)

// unnamedProperty stands for the property of a drift that AWS reports without naming one.
const unnamedProperty = "Properties"

// UncheckedDrift is the word that acknowledges, in a layout, that a resource's drift cannot be checked.
const UncheckedDrift = "UncheckedDrift"

// checkDrift takes the drift baseline. In what moves it refuses drift, which an import may undo (F21),
// and drift that was not checked (F93).
func (r *run) checkDrift(ctx context.Context, s runbook.ObservedStack, f *checkResults) error {
	drifts, err := r.detectDrift(ctx, runbook.Preflight, s)
	unsupported := errors.Is(err, stack.ErrUnsupported)
	if err != nil && !unsupported {
		return err
	}
	drifts = r.nameUnchecked(s.Name, drifts)
	f.Lock()
	f.baseline.Drift = append(f.baseline.Drift, drifts...)
	f.Unlock()
	moving := r.Current().Moving()
	unchecked, drifted := map[string][]string{}, map[string][]string{}
	for _, drift := range drifts {
		id := drift.LogicalID
		if !slices.ContainsFunc(moving, func(m runbook.Resource) bool { return m.ID == id }) {
			continue
		}
		if drift.Status == driftDeleted {
			f.add("Restore it, or remove it from the template and deploy.", "%s has been deleted outside CloudFormation", id)
		}
		if drift.Status == stack.DriftUnknown && !unsupported && !r.acknowledges(id, UncheckedDrift) {
			unchecked[drift.Reason] = append(unchecked[drift.Reason], id)
		}
		for _, difference := range drift.Differences {
			if property := topProperty(difference); !r.acknowledges(id, property) && !slices.Contains(drifted[property], id) {
				drifted[property] = append(drifted[property], id)
			}
		}
	}
	for _, property := range slices.Sorted(maps.Keys(drifted)) {
		refuseDrift(f, property, drifted[property])
	}
	for reason, ids := range unchecked {
		f.add("Run the command again, with any permission that the reason names. If AWS never can check a resource, accept the risk "+
			acknowledgement(ids[0], UncheckedDrift),
			"the drift of %s could not be checked, though it was tried again: %s", phrase.List(ids), reasonOrNone(reason))
	}
	return nil
}

func refuseDrift(f *checkResults, property string, ids []string) {
	const remedy = "Make the template and the resource agree, or accept that an import may undo the difference "
	if strings.HasSuffix(property, "Tags") && len(ids) >= manyTagged {
		f.add(remedy+acknowledgement(everyResourceInYAML, property), "%s have drifted: their live %s are not what the template says",
			phrase.List(slices.Sorted(slices.Values(ids))), property)
		return
	}
	for _, id := range ids {
		f.add(remedy+acknowledgement(id, property), "%s has drifted: its live %s is not what the template says", id, property)
	}
}

func reasonOrNone(reason string) string { return cmp.Or(reason, "AWS gave no reason") }

// nameUnchecked takes all of a stack's resources for unchecked where a failed detection does not say which are.
func (r *run) nameUnchecked(stackName string, drifts []stack.Drift) []stack.Drift {
	at := slices.IndexFunc(drifts, func(d stack.Drift) bool { return d.LogicalID == "" })
	if at < 0 {
		return drifts
	}
	reason := drifts[at].Reason
	drifts = slices.Delete(drifts, at, at+1)
	for _, resource := range r.Current().Resources {
		listed := slices.ContainsFunc(drifts, func(d stack.Drift) bool { return d.LogicalID == resource.ID })
		if resource.From == stackName && !listed {
			drifts = append(drifts, stack.Drift{LogicalID: resource.ID, Status: stack.DriftUnknown, Reason: reason})
		}
	}
	return drifts
}

// detectDrift leaves out links, and the drift that is known to be false (F52).
// An endpoint with no drift detection gives stack.ErrUnsupported, and one entry that leaves everything unchecked.
func (r *run) detectDrift(ctx context.Context, phase runbook.Phase, s runbook.ObservedStack) ([]stack.Drift, error) {
	drifts, err := r.Cloud.DetectDrift(ctx, s.Description.ID)
	if errors.Is(err, stack.ErrUnsupported) {
		drifts = []stack.Drift{{Status: stack.DriftUnknown, Reason: err.Error()}}
	}
	source, _ := r.Plan.From.Stack(r.Source)
	for i, drift := range drifts {
		if drift.Status == stack.DriftUnknown {
			reason := reasonOrNone(r.redactor.Text(drift.Reason))
			r.Note(phase, "Drift was not checked for %s: %s", cmp.Or(drift.LogicalID, "some of "+s.Name), reason)
		}
		if drift.Status == driftModified && len(drift.Differences) == 0 {
			drifts[i].Differences = []stack.Difference{{Path: "/" + unnamedProperty}}
			continue
		}
		drifts[i].Differences = slices.DeleteFunc(drift.Differences, func(d stack.Difference) bool {
			return catalog.FalseDrift(drift.Type, d.Path, d.Kind, d.Expected, d.Actual) || isStackTag(d, source.Settings.Tags)
		})
	}
	return slices.DeleteFunc(drifts, func(d stack.Drift) bool {
		allFalse := d.Status == driftModified && len(d.Differences) == 0
		return allFalse || plan.IsLink(d.LogicalID)
	}), err
}

// isStackTag reports whether a difference is only that tags of the stack are on the resource, or not on it yet.
func isStackTag(d stack.Difference, stackTags map[string]string) bool {
	if !strings.HasSuffix(topProperty(d), "Tags") {
		return false
	}
	own := func(text string) *cfn.Node {
		tags, err := cfn.ParseDocument(text)
		_, key, _ := strings.Cut(strings.TrimPrefix(d.Path, "/"), "/")
		switch {
		case err == nil && tags.Get("Key") != nil:
			tags = cfn.NewList(tags)
		case err != nil || tags.IsScalar():
			tags = cfn.NewMap(cfn.Pair(key, cfn.NewString(strings.Trim(text, `"`))))
		}
		return normalized(ownTags(tags, stackTags))
	}
	none := func(tags *cfn.Node) bool { return len(tags.Entries())+len(tags.Elements()) == 0 }
	expected, actual := own(d.Expected), own(d.Actual)
	bothEmpty := none(expected) && none(actual)
	return bothEmpty || expected.Equal(actual)
}

func topProperty(d stack.Difference) string {
	property, _, _ := strings.Cut(strings.TrimPrefix(d.Path, "/"), "/")
	return cmp.Or(property, unnamedProperty)
}

// compareDrift reports the drift that the baseline does not have.
func (v *verifier) compareDrift(ctx context.Context, s runbook.ObservedStack) error {
	drifts, err := v.detectDrift(ctx, runbook.Verify, s)
	if errors.Is(err, stack.ErrUnsupported) {
		return nil
	}
	for _, drift := range drifts {
		id := drift.LogicalID
		old := slices.DeleteFunc(slices.Clone(v.Journal.Baseline.Drift), func(d stack.Drift) bool { return d.LogicalID != id })
		if drift.Status == driftDeleted && !slices.ContainsFunc(old, func(d stack.Drift) bool { return d.Status == driftDeleted }) {
			v.differs("%s no longer exists", id)
		}
		for _, difference := range drift.Differences {
			property := topProperty(difference)
			known := slices.ContainsFunc(old, func(d stack.Drift) bool {
				// Where detection failed before the run, there is nothing to call this drift new against.
				return d.Status != driftModified ||
					slices.ContainsFunc(d.Differences, func(was stack.Difference) bool { return topProperty(was) == property })
			})
			// A property whose live value is in the baseline is compared directly, which is surer than drift detection.
			_, compared := v.Journal.Baseline.Properties[id][property]
			selfChanging := catalog.SelfChanging(drift.Type, strings.Split(difference.Path, "/")...)
			if !known && !compared && !selfChanging {
				v.differs("%s has new drift in %s", id, difference.Path)
			}
		}
	}
	return err
}
