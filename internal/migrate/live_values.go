package migrate

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/catalog/settings"
	"splitter/internal/cfn"
	"splitter/runbook"
)

// longestKept bounds each value that the journal keeps, since the journal is written again at every step.
const longestKept = 8 << 10

// steadyValues gives each live property that a split must leave as it is, in a form that two readings agree on.
func (r *run) steadyValues(typeName string, live *cfn.Node) map[string]*cfn.Node {
	values := map[string]*cfn.Node{}
	for _, f := range r.withoutPoliciesToBeReset(typeName, live).Entries() {
		value := withoutSelfChanging(typeName, r.comparable(f.Key, f.Value))
		if !catalog.Volatile(typeName, f.Key) && !isBlank(value) {
			values[f.Key] = normalized(value)
		}
	}
	return values
}

func (r *run) comparable(property string, value *cfn.Node) *cfn.Node {
	if source, _ := r.Plan.From.Stack(r.Source); strings.HasSuffix(property, "Tags") {
		value = ownTags(value, source.Settings.Tags)
	}
	return normalized(value)
}

// withoutSelfChanging drops what moves by itself inside a property, such as an index's throughput (F95).
func withoutSelfChanging(typeName string, n *cfn.Node) *cfn.Node {
	n = n.Filter(func(f cfn.Field) bool { return !catalog.SelfChanging(typeName, f.Key) })
	return n.MapChildren(func(child *cfn.Node) *cfn.Node { return withoutSelfChanging(typeName, child) })
}

// noteLive puts a resource in the baseline: a hash of each property, and the value where it is no secret and not the template's.
func (r *run) noteLive(id string, resource settings.Resource, f *checkResults) {
	hashes, kept := map[string]string{}, map[string]string{}
	for property, value := range r.steadyValues(resource.Type.Name, resource.Live) {
		hashes[property] = r.hash(value.Canonical())
		if r.declaredValue(resource, property, hashes[property]) != nil {
			continue
		}
		if text := r.redactor.Text(oneLine(resource.Savable(property, value))); len(text) <= longestKept {
			kept[property] = text
		}
	}
	f.Lock()
	defer f.Unlock()
	f.baseline.Properties[id], f.baseline.Values[id] = hashes, kept
}

// declaredValue gives the template's value of a property, if that is the value with the given hash.
func (r *run) declaredValue(resource settings.Resource, property, hash string) *cfn.Node {
	declared := resource.Declared.Get(property)
	if declared == nil {
		return nil
	}
	if value := normalized(withoutSelfChanging(resource.Type.Name, r.comparable(property, declared))); r.hash(value.Canonical()) == hash {
		return value
	}
	return nil
}

// compareProperties reports each live property that is not as the baseline has it.
func (v *verifier) compareProperties(moved runbook.Resource, resource settings.Resource) {
	before, after := v.Journal.Baseline.Properties[moved.ID], v.steadyValues(moved.Type, resource.Live)
	properties := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(properties)
	for _, property := range slices.Compact(properties) {
		now, hash := after[property], before[property]
		same := now != nil && hash == v.hash(now.Canonical())
		// A journal that has no values hashed a property whole, with what moves by itself.
		if whole := resource.Live.Get(property); !same && whole != nil && v.Journal.Baseline.Values[moved.ID] == nil {
			same = hash == v.hash(v.comparable(property, whole).Canonical())
		}
		if same || catalog.Volatile(moved.Type, property) || v.acknowledges(moved.ID, property) {
			continue
		}
		was, _ := cfn.ParseDocument("[" + v.Journal.Baseline.Values[moved.ID][property] + "]")
		old := was.Index(0)
		if declared := v.declaredValue(resource, property, hash); old == nil && declared != nil {
			old = resource.Savable(property, declared)
		}
		account := ""
		if old != nil || hash == "" {
			account = accountOfChange(old, resource.Savable(property, now))
		}
		v.differs("the live %s of %s has changed%s", property, moved.ID, v.redactor.Text(account))
	}
}

// accountOfChange says what a value was and is, as far as the parts that differ can be shown. nil is not set.
func accountOfChange(old, now *cfn.Node) string {
	if old.Equal(now) || old.Scalar() == settings.Hidden {
		return ", in a value that may be a secret"
	}
	shown := func(value, other *cfn.Node) string {
		if value == nil {
			return "not set"
		}
		return oneLine(differingParts(value, other))
	}
	return ": it was " + shown(old, now) + ", and is now " + shown(now, old)
}

// differingParts drops from a map the fields that another has too.
func differingParts(n, other *cfn.Node) *cfn.Node {
	if !n.Is(cfn.Map) || !other.Is(cfn.Map) {
		return n
	}
	var fields []cfn.Field
	for _, f := range n.Fields {
		if !f.Value.Equal(other.Get(f.Key)) {
			fields = append(fields, cfn.Pair(f.Key, differingParts(f.Value, other.Get(f.Key))))
		}
	}
	return cfn.NewMap(fields...)
}

// oneLine writes a value as JSON with no line breaks.
func oneLine(n *cfn.Node) string {
	var line bytes.Buffer
	_ = json.Compact(&line, []byte(n.JSON())) // it is JSON
	return line.String()
}
