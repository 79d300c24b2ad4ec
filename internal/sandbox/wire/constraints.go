package wire

import (
	_ "embed"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

//go:generate go run ./gen

//go:embed constraints.tsv
var table string

// The steps of a field's path that stand for every item of a list or value of a map, and for every key of a map.
const (
	Each    = "*"
	EachKey = "*key"
)

// constraint is what the API model demands of one field.
type constraint struct {
	path []string
	// measure is "length", which for a list is its count, or "value".
	measure     string
	least, most string
	pattern     string
	compiled    func() *regexp.Regexp
}

var constraints = sync.OnceValue(func() map[string][]constraint {
	byCall := map[string][]constraint{}
	for line := range strings.Lines(table) {
		if f := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); len(f) == 6 {
			compile := func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + f[5] + `)$`) }
			byCall[f[0]] = append(byCall[f[0]], constraint{strings.Split(f[1], "."), f[2], f[3], f[4], f[5], sync.OnceValue(compile)})
		}
	}
	return byCall
})

// value is a request's input, in either protocol: a scalar, or what has named or numbered parts.
type value struct {
	text  string
	parts map[string]*value
}

// CheckConstraints refuses a request that breaks a length, a range or a pattern of the API model (F97).
func (req *Request) CheckConstraints() error {
	input, code := req.formInput(), "ValidationError"
	if req.speaksJSON() {
		input, code = jsonInput(req.body), "ValidationException"
	}
	for _, c := range constraints()[req.Service+":"+req.Action] {
		for _, v := range input.at(c.path) {
			if demand := c.brokenBy(v); demand != "" {
				field := strings.ToLower(c.path[0][:1]) + strings.Join(c.path, ".")[1:]
				return Refuse(code,
					"1 validation error detected: Value at '%s' failed to satisfy constraint: Member must %s", field, demand)
			}
		}
	}
	return nil
}

func (c constraint) brokenBy(v *value) string {
	size := utf8.RuneCountInString(v.text) + len(v.parts)
	if c.measure == "value" {
		size, _ = strconv.Atoi(v.text)
	}
	if least, err := strconv.Atoi(c.least); err == nil && size < least {
		return "have " + c.measure + " greater than or equal to " + c.least
	}
	if most, err := strconv.Atoi(c.most); err == nil && size > most {
		return "have " + c.measure + " less than or equal to " + c.most
	}
	if c.pattern != "" && !c.compiled().MatchString(v.text) {
		return "satisfy regular expression pattern: " + c.pattern
	}
	return ""
}

func (v *value) at(path []string) []*value {
	if v == nil {
		return nil
	}
	if len(path) == 0 {
		return []*value{v}
	}
	if path[0] != Each && path[0] != EachKey {
		return v.parts[path[0]].at(path[1:])
	}
	var found []*value
	for _, name := range slices.Sorted(maps.Keys(v.parts)) {
		if path[0] == EachKey {
			found = append(found, &value{text: name})
		} else {
			found = append(found, v.parts[name].at(path[1:])...)
		}
	}
	return found
}

// formInput unfolds names such as Tags.member.1.Key and ResourceIdentifier.entry.1.value.
func (req *Request) formInput() *value {
	root := &value{}
	for name := range req.Form.values {
		entry, isValue := strings.CutSuffix(name, ".value")
		if strings.HasSuffix(name, ".key") {
			continue
		}
		steps := strings.Split(strings.ReplaceAll(name, ".member.", "."), ".")
		if isValue {
			steps = append(steps[:max(0, len(steps)-3)], req.Form.Get(entry+".key"))
		}
		v := root
		for _, step := range steps {
			if v.parts == nil {
				v.parts = map[string]*value{}
			}
			if v.parts[step] == nil {
				v.parts[step] = &value{}
			}
			v = v.parts[step]
		}
		v.text = req.Form.Get(name)
	}
	return root
}

func jsonInput(text json.RawMessage) *value {
	v := &value{parts: map[string]*value{}}
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case string(text) == "null":
		return nil
	case json.Unmarshal(text, &fields) == nil:
		for name, field := range fields {
			v.parts[name] = jsonInput(field)
		}
	case json.Unmarshal(text, &items) == nil:
		for i, item := range items {
			v.parts[strconv.Itoa(i)] = jsonInput(item)
		}
	case json.Unmarshal(text, &v.text) != nil:
		v.text = string(text)
	}
	return v
}
