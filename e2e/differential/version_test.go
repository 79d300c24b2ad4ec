package differential_test

import (
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// layout is a sequence's layers. Each resource says which one it is listed under.
type layout struct {
	layers []string
	source string
}

// version is one release as the generator sees it: a template, and the values that go with it.
type version struct {
	layout
	number    int
	resources []*resource
	outputs   []output
	// values has every parameter's value, declared or not, and stored what Parameter Store holds.
	values, stored map[string]string
	// resend are the parameters that are given even if they would keep their value.
	resend      []string
	defaultSize string
	mapped      int
	ruled       bool
	// edits say how it was made from the version before. A mistake is an edit that one stack should not accept.
	edits   []string
	mistake bool

	format   cfn.Format
	rendered *cfn.Template
}

type resource struct {
	*kind
	id, layer, parentID string
	// note is in TEXT and serial in FIXED. A name of 0 is a generated one.
	note, serial, name int
	reads              []read
	dependsOn          []string
	condition          string
	retained, accented bool
	// stream is a table's view type, or a condition under which it has one. output is a nested stack's.
	stream, output string
}

// slot is the part of a resource that a value goes in.
type slot int

const (
	inText slot = iota
	inFixed
	inName
)

// read is one value: of a resource, or else an input, which is a key of inputs.
type read struct {
	slot          slot
	of, attribute string
	input         string
	// when is a condition without which it is not read.
	when  string
	bySub bool
}

type output struct {
	key string
	read
	exported bool
}

func (v *version) clone() *version {
	c := *v
	c.resources, c.outputs, c.rendered = nil, slices.Clone(v.outputs), nil
	c.values, c.stored, c.resend, c.edits = maps.Clone(v.values), maps.Clone(v.stored), slices.Clone(v.resend), slices.Clone(v.edits)
	for _, r := range v.resources {
		c.resources = append(c.resources, r.clone())
	}
	return &c
}

func (r *resource) clone() *resource {
	c := *r
	c.reads, c.dependsOn = slices.Clone(r.reads), slices.Clone(r.dependsOn)
	return &c
}

func (v *version) find(id string) *resource {
	if at := slices.IndexFunc(v.resources, func(r *resource) bool { return r.id == id }); at >= 0 {
		return v.resources[at]
	}
	return nil
}

func (v *version) where(fits func(*resource) bool) []*resource {
	return slices.DeleteFunc(slices.Clone(v.resources), func(r *resource) bool { return !fits(r) })
}

// holds evaluates one of the conditions. "" always does.
func (v *version) holds(condition string) bool {
	switch a := v.values["FlagA"] == "on"; condition {
	case "IfA":
		return a
	case "IfNotA":
		return !a
	case "IfBoth":
		return a && v.values["FlagB"] == "on"
	case "IfToken":
		return v.values["Token"] != ""
	}
	return true
}

// dependencies are the resource's DependsOn.
func (v *version) dependencies(r *resource) []string {
	ids := slices.Clone(r.dependsOn)
	for _, other := range v.resources {
		if r.kind == deployment && other.kind == method && other.parentID == r.parentID {
			ids = append(ids, other.id)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// ancestors are the parent and its parent, as far as there are any.
func (v *version) ancestors(r *resource) []string {
	if parent := v.find(r.parentID); parent != nil {
		return append([]string{parent.id}, v.ancestors(parent)...)
	}
	return nil
}

func (r *resource) hasSecretName() bool {
	return slices.ContainsFunc(r.reads, func(x read) bool { return x.slot == inName && x.input == "Token" })
}

// valid reports whether one stack would take the version, and whether it keeps to what splitter says that it can link.
func (v *version) valid() bool {
	staysSplit := slices.ContainsFunc(v.resources, func(r *resource) bool { return r.layer != v.source && r.condition == "" })
	badOutput := slices.ContainsFunc(v.outputs, func(o output) bool {
		return !v.validRead(&resource{kind: setting, layer: v.source}, o.read)
	})
	return staysSplit && !badOutput && !v.cyclic() &&
		!slices.ContainsFunc(v.resources, func(r *resource) bool { return !v.validResource(r) })
}

func (v *version) validResource(r *resource) bool {
	for _, id := range append(v.dependencies(r), v.ancestors(r)...) {
		needed := v.find(id)
		if mayBeAbsent := needed.condition != "" && needed.condition != r.condition; mayBeAbsent || needed == r {
			return false
		}
	}
	hasMethods := slices.ContainsFunc(v.dependencies(r), func(id string) bool {
		return v.find(id).kind == method && v.find(id).parentID == r.parentID
	})
	mustBeInSource := r.kind == nestedStack || r.hasSecretName()
	switch {
	case r.kind == deployment && !hasMethods, mustBeInSource && r.layer != v.source, r.echoes && r.accented:
		return false
	}
	return !slices.ContainsFunc(r.reads, func(x read) bool { return !v.validRead(r, x) })
}

func (v *version) validRead(r *resource, x read) bool {
	producer := v.find(x.of)
	secret := x.input == "Token" || producer != nil && producer.hasSecretName()
	switch {
	case producer == r, x.slot == inText && !strings.Contains(r.properties, "TEXT"):
		return false
	// With a custom name it could not be replaced, not even to go back.
	case x.slot == inFixed && (!r.fixedReads || r.name != 0), x.slot == inName && r.name == 0:
		return false
	case secret && (r.echoes || x.slot == inFixed):
		return false
	case secret && x.slot == inName:
		return producer == nil && (r.kind == queue || r.kind == bucket || r.kind == topic)
	case producer == nil:
		return true
	case (secret || x.attribute == "Value") && producer.layer != r.layer:
		return false
	case x.slot == inName:
		// A name is made only from values that going back would restore.
		plainSetting := x.attribute == "Value" && !slices.ContainsFunc(producer.reads, func(y read) bool { return y.of != "" })
		return plainSetting || producer.kind == function && x.attribute == "" && r.kind == logGroup
	}
	return x.attribute != "StreamArn" || producer.stream != ""
}

// cyclic resolves conditions first, so the text of a valid version may have a cycle.
func (v *version) cyclic() bool {
	const visiting, visited = 1, 2
	seen := map[string]int{}
	var loops func(id string) bool
	loops = func(id string) bool {
		r := v.find(id)
		if r == nil || !v.holds(r.condition) || seen[id] != 0 {
			return seen[id] == visiting
		}
		seen[id] = visiting
		needs := append(v.dependencies(r), r.parentID)
		for _, x := range r.reads {
			if v.holds(x.when) {
				needs = append(needs, x.of)
			}
		}
		found := slices.ContainsFunc(needs, loops)
		seen[id] = visited
		return found
	}
	return slices.ContainsFunc(v.resources, func(r *resource) bool { return loops(r.id) })
}

// splittable is what a first version must be besides: only the source reads from later layers, and a split can move all that moves.
func (v *version) splittable(bySplit bool) bool {
	return !slices.ContainsFunc(v.resources, func(r *resource) bool {
		producers := v.ancestors(r)
		for _, x := range r.reads {
			producers = append(producers, x.of)
		}
		readsLater := slices.ContainsFunc(producers, func(id string) bool { return id != "" && v.isLater(id, r) })
		return r.layer != v.source && (readsLater || bySplit && r.immovable)
	})
}

func (v *version) isLater(id string, than *resource) bool {
	return slices.Index(v.layers, v.find(id).layer) > slices.Index(v.layers, than.layer)
}
