package plan

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

const (
	layoutFormat = "1"
	maxLayers    = 32
)

func layoutKeys() []string {
	return []string{"format", "layers", "rules", "unlisted", "resources", "stays", "tombstone",
		"acknowledge", "may-be-empty", "recreate", "lift-stack-policy"}
}

// layoutReader collects every fault of a layout file.
type layoutReader struct {
	*Layout
	problems Problems
}

// ParseLayout reads a layout. Messages call it file.
func ParseLayout(file, text string) (*Layout, error) {
	root, err := cfn.ParseDocument(text)
	if err != nil {
		return nil, cfn.InFile(file, err)
	}
	r := layoutReader{Layout: DefaultLayout()}
	r.file, r.root, r.lines = file, root, strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if format := root.Get("format"); format != nil && format.Scalar() != layoutFormat {
		r.fail(format, "Use the splitter that wrote it, or a later one.", "this layout has format %q; this splitter reads format %s", format.Scalar(), layoutFormat)
		return nil, r.problems.Err()
	}
	r.expectKeys(root, "the layout", layoutKeys()...)
	r.readLayers(root.Get("layers"))
	for _, n := range r.list(root.Get("rules"), "rules") {
		r.readRule(n)
	}
	r.readPins(root.Get("resources"))
	r.Complete = r.choice(root.Get("unlisted"), "unlisted", "by-type", "source") == "source"
	r.LiftStackPolicy = r.choice(root.Get("lift-stack-policy"), "lift-stack-policy", "false", "true") == "true"
	r.Tombstone = r.word(root.Get("tombstone"), "tombstone")
	r.Stays = r.words(root.Get("stays"), "stays")
	r.MayBeEmpty = r.words(root.Get("may-be-empty"), "may-be-empty")
	r.Recreate = r.words(root.Get("recreate"), "recreate")
	r.Acknowledge = map[string][]string{}
	for _, f := range r.entries(root.Get("acknowledge"), "acknowledge") {
		r.Acknowledge[f.Key] = r.words(f.Value, f.Key)
	}
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	return r.Layout, nil
}

func (r *layoutReader) fail(n *cfn.Node, remedy, format string, args ...any) {
	r.problems.Add(remedy, "%s%s", r.at(max(n.Line, 1)), fmt.Sprintf(format, args...))
}

func (r *layoutReader) entries(n *cfn.Node, what string) []cfn.Field {
	if n != nil && !n.Is(cfn.Map) && !n.Is(cfn.Null) {
		r.fail(n, "Write it as lines of the form \"key: value\".", "%s must be a map", what)
	}
	return n.Entries()
}

func (r *layoutReader) list(n *cfn.Node, what string) []*cfn.Node {
	if n != nil && !n.Is(cfn.List) && !n.Is(cfn.Null) {
		r.fail(n, "Start each entry with \"- \".", "%s must be a list", what)
	}
	return n.Elements()
}

func (r *layoutReader) word(n *cfn.Node, what string) string {
	if n != nil && !n.IsScalar() && !n.Is(cfn.Null) {
		r.fail(n, "Give one value. Put quotes around one that starts with * or {.", "%s must be plain text", what)
	}
	return n.Scalar()
}

func (r *layoutReader) words(n *cfn.Node, what string) []string {
	if n.IsScalar() {
		return n.Strings()
	}
	var words []string
	for _, item := range r.list(n, what) {
		words = append(words, r.word(item, "each entry of "+what))
	}
	return words
}

// choice reads one of the allowed words. The first is the default.
func (r *layoutReader) choice(n *cfn.Node, what string, allowed ...string) string {
	if n == nil {
		return allowed[0]
	}
	if !slices.Contains(allowed, n.Scalar()) {
		r.fail(n, "Use one of: "+strings.Join(allowed, ", ")+".", "%s cannot be %q", what, n.Scalar())
	}
	return n.Scalar()
}

func (r *layoutReader) expectKeys(n *cfn.Node, what string, known ...string) {
	for _, f := range r.entries(n, what) {
		if !slices.Contains(known, f.Key) {
			r.fail(&cfn.Node{Line: f.Line}, "The keys are: "+strings.Join(known, ", ")+".", "%s has no key %q", what, f.Key)
		}
	}
}

func (r *layoutReader) readLayers(n *cfn.Node) {
	if n == nil {
		return
	}
	r.Layers = nil
	sources := 0
	for _, entry := range r.list(n, "layers") {
		layer := r.readLayer(entry)
		if err := r.CheckLayerName(layer.Name); err != nil {
			r.fail(entry, "Give the layer another name.", "%v", err)
		}
		if layer.Source {
			sources++
		}
		r.Layers = append(r.Layers, layer)
	}
	if app := r.Index("app"); sources == 0 && app >= 0 {
		r.Layers[app].Source = true
	} else if sources != 1 {
		r.fail(n, "Put \"source: true\" on the one layer that keeps the stack's name.", "%d layers are marked as the source", sources)
	}
}

func (r *layoutReader) readLayer(n *cfn.Node) Layer {
	if n.IsScalar() {
		n = cfn.NewMap(cfn.Pair("name", n))
	}
	r.expectKeys(n, "a layer", "name", "holds", "source", "role")
	layer := Layer{Name: r.word(n.Get("name"), "name"), Role: r.word(n.Get("role"), "role")}
	layer.Source = r.choice(n.Get("source"), "source", "false", "true") == "true"
	layer.Holds = naturalFamily(layer.Name)
	if holds := n.Get("holds"); holds != nil {
		layer.Holds = naturalFamily(r.choice(holds, "holds", "network", "data", "edge", "nothing"))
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
		r.fail(n, "Add it under \"layers\", or correct the name.", "there is no layer called %q", name)
	}
}

func (r *layoutReader) readRule(n *cfn.Node) {
	r.expectKeys(n, "a rule", "layer", "id", "type", "path")
	rule := Rule{
		Layer: r.word(n.Get("layer"), "layer"), Line: n.Line,
		ID: r.word(n.Get("id"), "id"), Type: r.word(n.Get("type"), "type"), Path: r.word(n.Get("path"), "path"),
	}
	r.expectLayer(rule.Layer, n)
	if rule.ID+rule.Type+rule.Path == "" {
		r.fail(n, "Give it an id, a type or a path.", "the rule does not say what it matches")
	}
	r.Rules = append(r.Rules, rule)
}

func (r *layoutReader) readPins(n *cfn.Node) {
	r.Pins = map[string]Pin{}
	for _, f := range r.entries(n, "resources") {
		r.expectLayer(f.Key, &cfn.Node{Line: f.Line})
		for _, item := range r.list(f.Value, "the resources of "+f.Key) {
			id := r.word(item, "a logical id")
			if earlier, twice := r.Pins[id]; twice {
				r.fail(item, "Keep one of the two lines.", "%s is already listed under %s, on line %d", id, earlier.Layer, earlier.Line)
			}
			r.Pins[id] = Pin{Layer: f.Key, Line: item.Line}
		}
	}
}
