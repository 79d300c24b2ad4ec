package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// continues reports whether a layer's name is that of a further stack: the name of the source's
// layer, or of one that holds data, and a number, as in app-2.
func (l *Layout) continues(layer string) (base string, ok bool) {
	at := strings.LastIndex(layer, "-")
	if at < 0 || l.Max == 0 {
		return "", false
	}
	base = layer[:at]
	number, err := strconv.Atoi(layer[at+1:])
	isBase := base == l.SourceLayer() || base == l.holder(dataFamily)
	return base, err == nil && number > 1 && isBase && base != ""
}

// IsFurther reports whether a layer has the name of a stack that a deploy may make, and put any new unit in.
func (l *Layout) IsFurther(layer string) bool {
	_, ok := l.continues(layer)
	return ok
}

// holder is the first layer that holds a family of types, passing over those that continue another, or "".
func (l *Layout) holder(family string) string {
	for _, layer := range l.Layers {
		continuesAnother := func(other Layer) bool { return other.Holds == family && strings.HasPrefix(layer.Name, other.Name+"-") }
		if layer.Holds == family && (l.Max == 0 || !slices.ContainsFunc(l.Layers, continuesAnother)) {
			return layer.Name
		}
	}
	return ""
}

// furtherOf lists the further stacks that continue a layer, by their numbers.
func (l *Layout) furtherOf(base string) []string {
	var names []string
	for _, layer := range l.Layers {
		if continued, ok := l.continues(layer.Name); ok && continued == base {
			names = append(names, layer.Name)
		}
	}
	slices.SortFunc(names, byNumber)
	return names
}

func byNumber(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// nextFurther names one more stack that continues a layer.
func (l *Layout) nextFurther(base string) string {
	for number := 2; ; number++ {
		if name := base + "-" + strconv.Itoa(number); l.Index(name) < 0 {
			return name
		}
	}
}

// WithFurther gives the layout in force where some of these layers are further stacks that it does
// not list. Those of data come after it. The others come just before the source, which holds the APIs' deployments.
func (l *Layout) WithFurther(layers []string) *Layout {
	layers = slices.Clone(layers)
	slices.SortFunc(layers, byNumber)
	for _, name := range slices.Compact(layers) {
		base, ok := l.continues(name)
		if !ok || l.Index(name) >= 0 {
			continue
		}
		at, continued := l.Index(base), l.Layers[l.Index(base)]
		if !continued.Source {
			for _, earlier := range append(l.furtherOf(base), base) {
				at = max(at, l.Index(earlier)+1)
			}
		}
		l = l.withLayer(at, Layer{Name: name, Holds: continued.Holds, Role: continued.Role, Further: true})
	}
	return l
}

func (l *Layout) withLayer(at int, layer Layer) *Layout {
	more := *l
	more.Layers = slices.Insert(slices.Clone(l.Layers), at, layer)
	return &more
}

// furtherLast moves the source's further stacks behind it if nothing before them needs them, which saves their back links.
func (p *Placement) furtherLast() {
	g, l := p.Monolith.graph(), p.Layout
	source := l.SourceLayer()
	var further, others []Layer
	for _, layer := range l.Layers {
		if base, _ := l.continues(layer.Name); layer.Further && base == source {
			further = append(further, layer)
		} else {
			others = append(others, layer)
		}
	}
	if len(further) == 0 {
		return
	}
	isFurther := func(i int) bool {
		return i != g.rest() && slices.ContainsFunc(further, func(layer Layer) bool { return layer.Name == p.Layer(g.resources[i].ID) })
	}
	for i := range g.resources {
		neededEarlier := func(e edge) bool {
			return e.to == g.rest() || !isFurther(e.to) && l.Index(p.Layer(g.resources[e.to].ID)) <= l.Index(source)
		}
		mustStayAhead := func() bool { return g.snapshotted[i] || slices.ContainsFunc(g.readers[i], neededEarlier) }
		if isFurther(i) && mustStayAhead() {
			return
		}
	}
	at := slices.IndexFunc(others, func(layer Layer) bool { return layer.Source }) + 1
	for at < len(others) && others[at].Holds == "" {
		at++
	}
	reordered := *l
	reordered.Layers = slices.Insert(others, at, further...)
	p.Layout = &reordered
}
