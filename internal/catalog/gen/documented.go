package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitter/internal/catalog/settings"
	"splitter/internal/cfn"
)

// addStated adds the values of a schema's "default" keywords.
func (t table) addStated(typeName string, s schema) {
	type node struct {
		Ref        string                     `json:"$ref"`
		Default    json.RawMessage            `json:"default"`
		Items      json.RawMessage            `json:"items"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	visited := map[string]bool{}
	var visit func(path settings.Path, text json.RawMessage)
	visit = func(path settings.Path, text json.RawMessage) {
		var n node
		if json.Unmarshal(text, &n) != nil {
			return
		}
		t.addJSON(typeName, path, string(n.Default))
		if name, ok := strings.CutPrefix(n.Ref, "#/definitions/"); ok && !visited[path.Key()+n.Ref] {
			visited[path.Key()+n.Ref] = true
			visit(path, s.Definitions[name])
		}
		visit(path, n.Items)
		for name, child := range n.Properties {
			visit(append(slices.Clip(path), name), child)
		}
	}
	for name, child := range s.Properties {
		visit(settings.Path{name}, child)
	}
}

func (t table) addJSON(typeName string, path settings.Path, text string) {
	if document, err := cfn.ParseDocument(`{"value": ` + text + `}`); err == nil && text != "" {
		for _, leaf := range (settings.Resource{}).Leaves(settings.Undeclared{Path: path, Value: document.Get("value")}) {
			t.add(typeName, settings.Documented, leaf.Path.Key(), settings.Spelling(leaf.Value.Strings()...))
		}
	}
}

// addDescribed adds the defaults that the resource reference gives in prose.
func (t table) addDescribed(typeName string, specs *specification) {
	visited := map[string]bool{}
	var visit func(parent settings.Path, properties map[string]property)
	visit = func(parent settings.Path, properties map[string]property) {
		for name, p := range properties {
			path := append(slices.Clip(parent), name)
			kind := p.Type
			if kind.Type == "array" {
				kind = *kind.Element
			}
			if id := kind.Reference.ID; id != "" && !visited[name+id] {
				visited[name+id] = true
				visit(path, specs.blocks[id])
			}
			values, source := describedDefaults(p.Documentation, kind)
			for _, value := range values {
				if _, namesAProperty := properties[value]; !namesAProperty {
					t.add(typeName, source, path.Key(), settings.Spelling(value))
				}
			}
		}
	}
	visit(nil, specs.resources[typeName].Properties)
}

var (
	link        = regexp.MustCompile(`\]\([^)]*\)`)
	sentenceEnd = regexp.MustCompile(`\. |\.$|\n`)
	// defaultList is "Default:" on a line of its own, with a list of cases below it.
	defaultList   = regexp.MustCompile(`(?i)defaults?\*? ?:\*?\n\n((- .*\n?)+)`)
	saysDefault   = regexp.MustCompile(`(?i)\bdefault|(not|n't) (specif|provide|set)|\bomit|unspecified`)
	namesItBefore = regexp.MustCompile(`(?i)\(\*?(the )?default\*?\)|is the default\W*( value| setting| option)?\W*$|is used by default`)
	ifOmitted     = regexp.MustCompile(`(?i)\b(if|when) [\w ']{0,30}((not|n't) (specif|provide|set)|omit|unspecified)|\bfor (this|more)`)
	condition     = regexp.MustCompile(`(?i)\b(if|when|for|unless|otherwise|depend\w*|same|account)\b|\b1 (day|hour|week)`)
	number        = regexp.MustCompile(`(?:^|[^\w.-])(-?\d+(?:,\d{3})*(?:\.\d+)?)\b`)
	quoted        = regexp.MustCompile("`\"?([^`\"]+)\"?`|\"([^\" ]+)\"|\\b([A-Z]+_[A-Z0-9_]+)\\b")
	flagWord      = regexp.MustCompile(`(?i)(not |n't )?\b(true|false|enabled|disabled)\b`)
)

// describedDefaults takes one value from each sentence that speaks of the default: the first after those words,
// or the last before "(default)". They count as documented if there is one value and no sentence sets a condition.
func describedDefaults(documentation string, kind valueType) (values []string, source string) {
	documentation = link.ReplaceAllString(documentation, "]")
	conditional := false
	for _, list := range defaultList.FindAllStringSubmatch(documentation, -1) {
		for line := range strings.Lines(list[1]) {
			found := valuesIn(line, kind)
			values = append(values, found[max(0, len(found)-1):]...)
		}
	}
	for _, sentence := range sentenceEnd.Split(documentation, -1) {
		conditional = conditional || saysDefault.MatchString(sentence) && condition.MatchString(ifOmitted.ReplaceAllString(sentence, ""))
		if at := namesItBefore.FindStringIndex(sentence); at != nil {
			found := valuesIn(sentence[:at[0]], kind)
			values = append(values, found[max(0, len(found)-1):]...)
		} else if at := saysDefault.FindStringIndex(sentence); at != nil {
			found := valuesIn(sentence[at[1]:], kind)
			values = append(values, found[:min(1, len(found))]...)
		}
	}
	// Free text has words that only look like values.
	isText := kind.Type == "string" && len(kind.Allowed) == 0
	if values = sortedSet(values); conditional || isText || len(values) > 1 {
		return values, settings.Mentioned
	}
	return values, settings.Documented
}

// valuesIn lists the words of a text that could be a value of that kind.
func valuesIn(text string, kind valueType) []string {
	var values []string
	switch {
	case kind.Type == "boolean":
		for _, m := range flagWord.FindAllStringSubmatch(text, -1) {
			on, negated := strings.EqualFold(m[2], "true") || strings.EqualFold(m[2], "enabled"), m[1] != ""
			values = append(values, strconv.FormatBool(on != negated))
		}
	case kind.Type == "integer" || kind.Type == "number":
		for _, m := range number.FindAllStringSubmatch(text, -1) {
			values = append(values, strings.ReplaceAll(m[1], ",", ""))
		}
	case len(kind.Allowed) > 0:
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" `\"',;:()*", r) }) {
			if slices.ContainsFunc(kind.Allowed, func(allowed json.RawMessage) bool {
				return strings.EqualFold(string(allowed), `"`+word+`"`)
			}) {
				values = append(values, word)
			}
		}
	case kind.Type == "string":
		for _, m := range quoted.FindAllStringSubmatch(text, -1) {
			values = append(values, m[1]+m[2]+m[3])
		}
	}
	return values
}
