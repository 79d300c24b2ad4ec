package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"splitter/internal/cfn"
)

// LayoutText writes the settled layout. Sections that say what they said in the file that the
// layout was read from keep their text, and so do the comments above sections and pins.
func (p *Placement) LayoutText() string {
	l := p.Settled()
	read := &Layout{}
	if l.root != nil {
		// It parsed once, so it parses again; this copy shows what has changed since.
		read, _ = ParseLayout(l.file, strings.Join(l.lines, "\n"))
	}
	var out []string
	for _, key := range layoutKeys() {
		lines := p.section(l, key)
		above, old := l.written(key)
		if slices.Equal(above, read.sectionComment(key)) {
			// These describe the format, which may have changed.
			above = l.sectionComment(key)
		}
		switch {
		case old != nil && slices.Equal(lines, p.section(read, key)):
			out = append(append(out, above...), old...)
		case old != nil && lines != nil:
			out = slices.Concat(out, above, lines, commentsBefore(old, len(old)))
		case lines != nil:
			out = append(append(out, l.sectionComment(key)...), lines...)
		default:
			continue
		}
		out = append(out, "")
	}
	return strings.Join(out, "\n")
}

// written gives the lines of a top-level section as they were read, and the comments above them.
func (l *Layout) written(key string) (above, lines []string) {
	fields := l.root.Entries()
	i := slices.IndexFunc(fields, func(f cfn.Field) bool { return f.Key == key })
	if i < 0 || fields[i].Line > len(l.lines) || !strings.HasPrefix(l.lines[fields[i].Line-1], key) {
		return nil, nil
	}
	preamble := func(line int) int {
		for line > 0 && (l.lines[line-1] == "" || l.lines[line-1][0] == '#') {
			line--
		}
		return line
	}
	start, end := fields[i].Line-1, len(l.lines)
	if i+1 < len(fields) {
		end = max(start+1, preamble(fields[i+1].Line-1))
	}
	above = l.lines[preamble(start):start]
	for len(above) > 0 && above[0] == "" {
		above = above[1:]
	}
	for l.lines[end-1] == "" {
		end--
	}
	return above, l.lines[start:end]
}

func (p *Placement) section(l *Layout, key string) []string {
	var body []string
	switch key {
	case "format":
		return []string{"format: " + map[bool]string{true: "1", false: "2"}[l.Max == 0]}
	case "max":
		if l.Max > 0 {
			return []string{"max: " + strconv.Itoa(l.Max)}
		}
	case "sam":
		if l.SAM != "" {
			return []string{"sam: " + l.SAM}
		}
	case "unlisted":
		return []string{"unlisted: " + map[bool]string{true: l.completeWord(), false: "by-type"}[l.Complete]}
	case "units":
		body = l.unitLines()
	case "tombstone":
		if l.Tombstone != "" {
			return []string{"tombstone: " + cfn.YAMLScalar(l.Tombstone)}
		}
	case "lift-stack-policy":
		if l.LiftStackPolicy {
			return []string{key + ": " + strconv.FormatBool(true)}
		}
	case "layers":
		body = layerLines(l.Layers)
	case "rules":
		if body = ruleLines(l.Rules); body == nil {
			return []string{"rules:"}
		}
	case "resources":
		body = p.pinLines(l)
	case "stays":
		body = p.stayLines(l)
	case "acknowledge":
		for _, id := range slices.Sorted(maps.Keys(l.Acknowledge)) {
			body = append(body, "  "+cfn.YAMLScalar(id)+": "+cfn.NewStrings(l.Acknowledge[id]...).JSON())
		}
	case "may-be-empty", "recreate", "sam-features":
		lists := map[string][]string{"may-be-empty": l.MayBeEmpty, "recreate": l.Recreate, "sam-features": l.SAMFeatures}
		for _, entry := range lists[key] {
			body = append(body, "  - "+cfn.YAMLScalar(entry))
		}
	}
	if body == nil {
		return nil
	}
	return append([]string{key + ":"}, body...)
}

func layerLines(layers []Layer) []string {
	var lines []string
	for _, layer := range layers {
		lines = append(lines, "  - name: "+cfn.YAMLScalar(layer.Name))
		if layer.Holds != naturalFamily(layer.Name) {
			lines = append(lines, "    holds: "+map[bool]string{true: "nothing", false: layer.Holds}[layer.Holds == ""])
		}
		if layer.Source {
			lines = append(lines, "    source: true")
		}
		if layer.Role != "" {
			lines = append(lines, "    role: "+cfn.YAMLScalar(layer.Role))
		}
	}
	return lines
}

func ruleLines(rules []Rule) []string {
	var lines []string
	for _, rule := range rules {
		lines = append(lines, "  - layer: "+cfn.YAMLScalar(rule.Layer))
		for _, glob := range [][2]string{{"id", rule.ID}, {"type", rule.Type}, {"path", rule.Path}} {
			if glob[1] != "" {
				lines = append(lines, "    "+glob[0]+": "+cfn.YAMLScalar(glob[1]))
			}
		}
	}
	return lines
}

func (p *Placement) pinLines(l *Layout) []string {
	var lines []string
	ids := slices.Sorted(maps.Keys(l.Pins))
	for _, layer := range l.Layers {
		heading := l.heading("resources", layer.Name)
		for _, id := range ids {
			if pin := l.Pins[id]; pin.Layer == layer.Name {
				lines, heading = append(append(lines, heading...), p.pinLine(l, id, pin.Line)...), nil
			}
		}
	}
	return lines
}

// heading opens a layer's list in a section, with the comments that it was read with.
func (l *Layout) heading(section, layer string) []string {
	text := cfn.YAMLScalar(layer) + ":"
	for _, f := range l.root.Get(section).Entries() {
		if f.Key != layer {
			continue
		}
		if lines := l.commented(f.Line, text, "  "); lines != nil {
			return lines
		}
	}
	return []string{"  " + text}
}

// pinLine keeps the comments that a pin was read with, and otherwise describes the resource.
func (p *Placement) pinLine(l *Layout, id string, line int) []string {
	if lines := l.commented(line, "- "+id, "    "); lines != nil {
		return lines
	}
	return []string{"    - " + cfn.YAMLScalar(id) + p.annotation(id)}
}

// commented gives a line of the file and the comments above it, if all that the line says is text.
func (l *Layout) commented(line int, text, indent string) []string {
	if line == 0 || line > len(l.lines) {
		return nil
	}
	if said, _, _ := strings.Cut(l.lines[line-1], " #"); strings.TrimSpace(said) != text {
		return nil
	}
	var lines []string
	for _, written := range append(commentsBefore(l.lines, line-1), l.lines[line-1]) {
		lines = append(lines, indent+strings.TrimSpace(written))
	}
	return lines
}

// commentsBefore gives the comments between the line with the given index and the last that says anything.
func commentsBefore(lines []string, end int) []string {
	var comments []string
	for _, line := range slices.Backward(lines[:end]) {
		if text := strings.TrimSpace(line); strings.HasPrefix(text, "#") {
			comments = append(comments, line)
		} else if text != "" {
			break
		}
	}
	slices.Reverse(comments)
	return comments
}

// idOf finds the resource that an entry of the layout names.
func (p *Placement) idOf(name string) string {
	if p.Layout.Max == 0 || p.Monolith.Template.Has(name) {
		return name
	}
	g := p.Monolith.graph()
	at, found := slices.BinarySearchFunc(g.byName, name, func(i int, name string) int { return strings.Compare(g.names[i], name) })
	if !found {
		return name
	}
	return g.resources[g.byName[at]].ID
}

// annotation is the comment that describes a resource at the end of its line.
func (p *Placement) annotation(id string) string {
	r, ok := p.Monolith.Template.Resource(id)
	if !ok {
		return ""
	}
	comment := r.Type
	if why := p.Spots[id].Why; why != "" {
		comment += ": " + why
	}
	// Quoting keeps a line break in a user's text from ending the comment.
	quoted := strconv.QuoteToASCII(comment)
	return "  # " + quoted[1:len(quoted)-1]
}

func (l *Layout) sectionComment(key string) []string {
	withUnits := map[string][]string{
		"max":      {"# The most resources in a stack, links included. Past it, a deploy puts new units in further stacks."},
		"unlisted": {"# What is not named here is placed \"as-new\", the way that a deploy does it, or \"by-type\" for a proposal."},
		"units": {
			"# The layer of each unit: a function with its role, log group and alarms, a route with its methods.",
			"# The * stands for each name in the list after it. With no list, it matches any name.",
		},
		"resources": {"# Single resources, by logical id. List one under the source's layer to keep it there."},
	}
	if l.Max > 0 && withUnits[key] != nil {
		return withUnits[key]
	}
	return map[string][]string{
		"format": {
			"# How splitter divides the stack. Commit this file: it serves every environment.",
			"# After an edit, run \"splitter plan\" again.",
		},
		"sam":    {"# With \"expanded\", the stacks hold what SAM makes, and each deploy runs aws-sam-translator."},
		"layers": {"# The stacks, in deploy order. The source keeps its name; the others are <source>-<layer>."},
		"rules": {
			"# Globs that choose a layer for what is not listed below. The first match counts. For example:",
			"#   - layer: edge",
			"#     type: AWS::CloudWatch::*   # or id: Api*, or path: Checkout/*",
		},
		"unlisted":  {"# Where a resource goes that nothing here names: \"source\", or \"by-type\" for a proposal."},
		"resources": {"# The layer of every resource that leaves. List one under the source's layer to keep it there."},
		"stays":     {"# These would belong elsewhere, but remain in the source. Plan writes this list anew each time."},
		"tombstone": {"# The source keeps a marker under this id, so that CloudFormation refuses the old monolith."},
	}[key]
}
