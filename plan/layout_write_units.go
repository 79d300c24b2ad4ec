package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

const (
	// leastGroup is how many names make a pattern worth writing.
	leastGroup = 3
	lineWidth  = 120
	// fewStays is how many resources that stay get a line each.
	fewStays = 20
)

// unitEntry is names that are written as one entry: each is start, a word and end.
type unitEntry struct {
	start, end string
	names      []string
}

func (l *Layout) unitLines() []string {
	byLayer := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(l.Units)) {
		byLayer[l.Units[name].Layer] = append(byLayer[l.Units[name].Layer], name)
	}
	var lines []string
	comments := l.unitComments()
	for _, layer := range l.Layers {
		if len(byLayer[layer.Name]) > 0 {
			lines = append(lines, l.heading("units", layer.Name)...)
		}
		for _, entry := range entriesFor(byLayer[layer.Name]) {
			for _, name := range entry.names {
				lines = append(lines, comments[l.Units[name].Line]...)
				delete(comments, l.Units[name].Line)
			}
			lines = append(lines, entry.lines("    ")...)
		}
	}
	return lines
}

// stayLines gives the reason for each resource that stays, or for the last of a group.
func (p *Placement) stayLines(l *Layout) []string {
	var entries []unitEntry
	if l.Max > 0 && len(l.Stays) > fewStays {
		entries = entriesFor(l.Stays)
	} else {
		for _, name := range l.Stays {
			entries = append(entries, unitEntry{names: []string{name}})
		}
	}
	var lines []string
	for _, entry := range entries {
		lines = append(lines, entry.lines("  ")...)
		lines[len(lines)-1] += p.annotation(p.idOf(entry.names[len(entry.names)-1]))
	}
	return lines
}

// unitComments gives the comments that were read above or beside an entry, by the line of its first name.
func (l *Layout) unitComments() map[int][]string {
	comments := map[int][]string{}
	for _, layer := range l.root.Get("units").Entries() {
		for _, entry := range layer.Value.Elements() {
			first, last := entry.Line, entry.Line
			for _, pattern := range entry.Entries() {
				if items := pattern.Value.Elements(); len(items) > 0 {
					first, last = items[0].Line, items[len(items)-1].Line
				}
			}
			if entry.Line <= layer.Line || last > len(l.lines) || last < entry.Line || comments[first] != nil {
				continue
			}
			found := commentsBefore(l.lines, entry.Line-1)
			for _, line := range l.lines[entry.Line-1 : last] {
				// A quote after the # shows that it is inside a name.
				if at := strings.LastIndex(" "+line, " #"); at >= 0 && strings.Count(line[:at], `"`)%2 == 0 {
					found = append(found, line[at:])
				}
			}
			for _, comment := range found {
				comments[first] = append(comments[first], "    "+strings.TrimSpace(comment))
			}
		}
	}
	return comments
}

// entriesFor gathers sorted names by how they start, and then those that are left by how they end.
func entriesFor(names []string) []unitEntry {
	var entries []unitEntry
	for _, keyOf := range []func(string) string{lastStep(true), firstStep, lastStep(false)} {
		alike := map[string][]string{}
		for _, name := range names {
			if key := keyOf(name); key != "" && !isGlob(name) {
				alike[key] = append(alike[key], name)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(alike)) {
			if len(alike[key]) >= leastGroup {
				entries = append(entries, patternsOf(alike[key])...)
			}
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !isGlob(name) && len(alike[keyOf(name)]) >= leastGroup
		})
	}
	for _, name := range names {
		entries = append(entries, unitEntry{names: []string{name}})
	}
	slices.SortFunc(entries, func(a, b unitEntry) int { return cmp.Compare(a.names[0], b.names[0]) })
	return entries
}

// lastStep gives a name's last word. With onlyRoles it gives it only for a role, so that those which a
// split leaves behind take one entry and not one for each group.
func lastStep(onlyRoles bool) func(string) string {
	return func(name string) string {
		for at := len(name) - 1; at > 0; at-- {
			if startsWord(name, at) && !isSeparator(name[at]) && (!onlyRoles || name[at:] == "Role") {
				return name[at:]
			} else if startsWord(name, at) {
				break
			}
		}
		return ""
	}
}

// patternsOf writes names that start alike as one pattern, or as two if most of them also end alike.
func patternsOf(names []string) []unitEntry {
	endings := map[string]int{}
	for _, name := range names {
		endings[lastStep(false)(name)]++
	}
	usual := commonestFirst(endings)[0]
	if usual == "" || endings[usual] == len(names) || 3*endings[usual] < 2*len(names) || endings[usual] < leastGroup {
		return []unitEntry{patternOf(names)}
	}
	isUsual := func(name string) bool { return lastStep(false)(name) == usual }
	others := slices.DeleteFunc(slices.Clone(names), isUsual)
	return []unitEntry{patternOf(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !isUsual(name)
	})), patternOf(others)}
}

// patternOf finds the words with which all the names start and end, leaving something of each between them.
func patternOf(names []string) unitEntry {
	first := names[0]
	start, end, shortest := len(first), len(first), len(first)
	for _, name := range names {
		start, end, shortest = min(start, sharedStart(first, name)), min(end, sharedEnd(first, name)), min(shortest, len(name))
	}
	for start >= shortest || !startsWord(first, start) {
		start--
	}
	for end > 0 && (start+end >= shortest || !startsWord(first, len(first)-end)) {
		end--
	}
	return unitEntry{start: first[:start], end: first[len(first)-end:], names: names}
}

func (e unitEntry) lines(indent string) []string {
	if len(e.names) == 1 {
		return []string{indent + "- " + cfn.YAMLScalar(e.names[0])}
	}
	lines := []string{indent + "- " + cfn.YAMLScalar(e.start+"*"+e.end) + ": ["}
	for i, name := range e.names {
		word := flowScalar(name[len(e.start) : len(name)-len(e.end)])
		if last := &lines[len(lines)-1]; i == 0 {
			*last += word
		} else if len(*last)+len(word)+len(", ]") <= lineWidth {
			*last += ", " + word
		} else {
			*last += ","
			lines = append(lines, indent+"    "+word)
		}
	}
	lines[len(lines)-1] += "]"
	return lines
}

// flowScalar writes text for a list in brackets, where more characters are special.
func flowScalar(text string) string {
	if written := cfn.YAMLScalar(text); written != text || !strings.ContainsAny(text, ",[]{}:?") {
		return written
	}
	return cfn.NewString(text).JSON()
}
