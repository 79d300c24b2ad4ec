package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"splitter/internal/cfn"
)

// maxLayers does not count the further stacks that a deploy makes.
const maxLayers = 200

func layoutKeys() []string {
	return []string{"format", "max", "sam", "sam-features", "layers", "rules", "unlisted", "units", "resources", "stays", "tombstone",
		"acknowledge", "may-be-empty", "recreate", "lift-stack-policy"}
}

// layoutReader collects every fault of a layout file.
type layoutReader struct {
	*Layout
	Reader
}

// ParseLayout reads a layout. Messages call it file.
func ParseLayout(file, text string) (*Layout, error) {
	root, err := cfn.ParseDocument(text)
	if err != nil {
		return nil, cfn.InFile(file, err)
	}
	r := layoutReader{Layout: DefaultLayout(), Reader: Reader{File: file}}
	r.file, r.root, r.lines = file, root, strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if format := root.Get("format"); format != nil && format.Scalar() != "1" && format.Scalar() != "2" {
		r.Fail(format, "Use the splitter that wrote it, or a later one.",
			"this layout has format %q; this splitter reads formats 1 and 2", format.Scalar())
		return nil, r.Problems.Err()
	}
	r.ExpectKeys(root, "the layout", layoutKeys()...)
	r.readLayers(root.Get("layers"))
	for _, n := range r.List(root.Get("rules"), "rules") {
		r.readRule(n)
	}
	r.readPins(root.Get("resources"))
	r.readUnits(root.Get("units"))
	r.readMax(root)
	r.Complete = r.Choice(root.Get("unlisted"), "unlisted", "by-type", r.completeWord()) != "by-type"
	r.LiftStackPolicy = r.Choice(root.Get("lift-stack-policy"), "lift-stack-policy", "false", "true") == "true"
	if form := root.Get("sam"); form != nil {
		r.SAM = r.Choice(form, "sam", SAMAsWritten, SAMExpanded)
	}
	r.SAMFeatures = r.Words(root.Get("sam-features"), "sam-features")
	r.Tombstone = r.Word(root.Get("tombstone"), "tombstone")
	if stays := root.Get("stays"); r.Max > 0 && stays.Is(cfn.List) {
		r.eachName(stays.Elements(), func(name string, _ *cfn.Node) { r.Stays = append(r.Stays, name) })
		slices.Sort(r.Stays)
	} else {
		r.Stays = r.Words(stays, "stays")
	}
	r.MayBeEmpty = r.Words(root.Get("may-be-empty"), "may-be-empty")
	r.Recreate = r.Words(root.Get("recreate"), "recreate")
	r.Acknowledge = map[string][]string{}
	for _, f := range r.Entries(root.Get("acknowledge"), "acknowledge") {
		r.Acknowledge[f.Key] = r.Words(f.Value, f.Key)
	}
	if err := r.Problems.Err(); err != nil {
		return nil, err
	}
	return r.Layout, nil
}

// readMax also settles the format. A file that does not give one has format 1, unless it uses a key of format 2.
func (r *layoutReader) readMax(root *cfn.Node) {
	format, newKey := root.Get("format").Scalar(), cmp.Or(root.Get("max"), root.Get("units"))
	if format == "1" && newKey != nil {
		r.Fail(newKey, "Take it out, and run splitter plan --max N, which writes format 2.", "format 1 has neither max nor units")
	}
	if format == "1" || format == "" && newKey == nil {
		return
	}
	r.Max = DefaultMax
	if n := root.Get("max"); n != nil {
		limit, err := strconv.Atoi(n.Scalar())
		if err != nil || CheckMax(limit) != nil {
			r.Fail(n, fmt.Sprintf("Give a number from %d to %d.", LeastMax, MaxResources), "max cannot be %q", n.Scalar())
		} else {
			r.Max = limit
		}
	}
}

// CheckMax refuses a maximum that no layout can have.
func CheckMax(limit int) error {
	if limit < LeastMax || limit > MaxResources {
		return fmt.Errorf("the maximum must be from %d to %d", LeastMax, MaxResources)
	}
	return nil
}

// completeWord is what unlisted says in a complete layout.
func (l *Layout) completeWord() string {
	if l.Max == 0 {
		return "source"
	}
	return "as-new"
}

func (r *layoutReader) readLayers(n *cfn.Node) {
	if n == nil {
		return
	}
	r.Layers = nil
	sources := 0
	for _, entry := range r.List(n, "layers") {
		layer := r.readLayer(entry)
		if err := r.CheckLayerName(layer.Name); err != nil {
			r.Fail(entry, "Give the layer another name.", "%v", err)
		}
		if layer.Source {
			sources++
		}
		r.Layers = append(r.Layers, layer)
	}
	if app := r.Index("app"); sources == 0 && app >= 0 {
		r.Layers[app].Source = true
	} else if sources != 1 {
		r.Fail(n, "Put \"source: true\" on the one layer that keeps the stack's name.", "%d layers are marked as the source", sources)
	}
}

func (r *layoutReader) readLayer(n *cfn.Node) Layer {
	if n.IsScalar() {
		n = cfn.NewMap(cfn.Pair("name", n))
	}
	r.ExpectKeys(n, "a layer", "name", "holds", "source", "role")
	layer := Layer{Name: r.Word(n.Get("name"), "name"), Role: r.Word(n.Get("role"), "role")}
	layer.Source = r.Choice(n.Get("source"), "source", "false", "true") == "true"
	layer.Holds = naturalFamily(layer.Name)
	if holds := n.Get("holds"); holds != nil {
		layer.Holds = naturalFamily(r.Choice(holds, "holds", "network", "data", "edge", "nothing"))
	}
	return layer
}

// naturalFamily is the family of types that a layer of this name holds unless it says otherwise.
func naturalFamily(name string) string {
	if name == "network" || name == "data" || name == "edge" {
		return name
	}
	return ""
}

// CheckLayerName refuses a name that one more layer cannot have.
func (l *Layout) CheckLayerName(name string) error {
	switch {
	case name == "" || cfn.Alphanumeric(name) != strings.ReplaceAll(name, "-", ""):
		return fmt.Errorf("the layer name %q becomes part of a stack name, so it may hold only letters, digits and hyphens", name)
	case l.Index(name) >= 0:
		return fmt.Errorf("there is already a layer called %s", name)
	case len(l.Layers) >= maxLayers:
		return fmt.Errorf("a layout may have at most %d layers", maxLayers)
	}
	return nil
}

func (r *layoutReader) expectLayer(name string, n *cfn.Node) {
	if r.Index(name) < 0 {
		r.Fail(n, "Add it under \"layers\", or correct the name.", "there is no layer called %q", name)
	}
}

func (r *layoutReader) readRule(n *cfn.Node) {
	r.ExpectKeys(n, "a rule", "layer", "id", "type", "path")
	rule := Rule{
		Layer: r.Word(n.Get("layer"), "layer"), Line: n.Line,
		ID: r.Word(n.Get("id"), "id"), Type: r.Word(n.Get("type"), "type"), Path: r.Word(n.Get("path"), "path"),
	}
	r.expectLayer(rule.Layer, n)
	if rule.ID+rule.Type+rule.Path == "" {
		r.Fail(n, "Give it an id, a type or a path.", "the rule does not say what it matches")
	}
	r.Rules = append(r.Rules, rule)
}

func (r *layoutReader) readPins(n *cfn.Node) {
	r.Pins = map[string]Pin{}
	for _, f := range r.Entries(n, "resources") {
		r.expectLayer(f.Key, &cfn.Node{Line: f.Line})
		for _, item := range r.List(f.Value, "the resources of "+f.Key) {
			id := r.Word(item, "a logical id")
			if earlier, twice := r.Pins[id]; twice {
				r.Fail(item, "Keep one of the two lines.", "%s is already listed under %s, on line %d", id, earlier.Layer, earlier.Line)
			}
			r.Pins[id] = Pin{Layer: f.Key, Line: item.Line}
		}
	}
}

// readUnits reads the units of each layer. An entry is a name, a glob, or a pattern with the words that its star stands for.
func (r *layoutReader) readUnits(n *cfn.Node) {
	r.Units = map[string]Pin{}
	spellings := map[string]string{}
	for _, f := range r.Entries(n, "units") {
		r.expectLayer(f.Key, &cfn.Node{Line: f.Line})
		add := func(name string, at *cfn.Node) {
			key := keyOf(name)
			if isGlob(name) {
				key = name
			}
			if earlier, twice := r.Units[spellings[key]]; twice {
				r.Fail(at, "Keep one of the two.", "%s is already listed under %s, on line %d", name, earlier.Layer, earlier.Line)
			} else if key == "" {
				r.Fail(at, "Give a construct's path or a logical id.", "%q names no unit", name)
			}
			r.Units[name], spellings[key] = Pin{Layer: f.Key, Line: at.Line}, name
		}
		r.eachName(r.List(f.Value, "the units of "+f.Key), add)
	}
}

func (r *layoutReader) eachName(entries []*cfn.Node, add func(name string, at *cfn.Node)) {
	for _, entry := range entries {
		if !entry.Is(cfn.Map) {
			add(r.Word(entry, "a name"), entry)
		}
		for _, pattern := range entry.Entries() {
			if strings.Count(pattern.Key, "*") != 1 {
				r.Fail(entry, "Write a group as in: Orders/*: [Create, List]", "%q must have one * for the names after it", pattern.Key)
			}
			for _, item := range r.List(pattern.Value, pattern.Key) {
				add(strings.Replace(pattern.Key, "*", r.Word(item, "a name"), 1), item)
			}
		}
	}
}
