package catalog

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed types.tsv
var table string

// entry decodes its line of the table when first asked, so that starting the process costs nothing.
type entry struct {
	name string
	get  func() Type
}

var entries = sync.OnceValue(func() []entry {
	var all []entry
	for line := range strings.Lines(table) {
		if name, _, ok := strings.Cut(line, "\t"); ok {
			all = append(all, entry{name, sync.OnceValue(func() Type { return decode(line) })})
		}
	}
	return all
})

// Lookup gives the facts about a type; for one it has never heard of, only Name is set.
// It is safe for concurrent use and cheap to repeat.
func Lookup(name string) Type {
	all := entries()
	i, found := slices.BinarySearchFunc(all, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !found {
		return Type{Name: name}
	}
	return all[i].get()
}

func decode(line string) Type {
	field := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
	name, flags := field[0], field[1]
	t := Type{
		Name:                  name,
		Known:                 true,
		Importable:            strings.Contains(flags, "I"),
		Stateful:              name != nestedStack && (strings.Contains(flags, "S") || listed(alsoStateful, short(name))),
		Updatable:             strings.Contains(flags, "U") || name == customResource,
		Keys:                  commaList(field[2]),
		RefKeys:               commaList(field[3]),
		NameProperty:          field[4],
		CreateOnly:            commaList(field[5]),
		ConditionalCreateOnly: commaList(field[6]),
		WriteOnly:             commaList(field[7]),
		ReadOnly:              commaList(field[8]),
		Properties:            commaList(field[9]),
	}
	if key, ok := refKey[short(name)]; ok {
		t.RefKeys = commaList(key)
	}
	kinds := map[string]AttributeKind{"n": Number, "b": Boolean, "l": List}
	for _, attribute := range commaList(field[10]) {
		attribute, kind, _ := strings.Cut(attribute, ":")
		t.Attributes = append(t.Attributes, Attribute{attribute, kinds[kind]})
	}
	t.Attributes = slices.Clip(t.Attributes)
	return t
}

func commaList(field string) []string {
	if field == "" {
		return nil
	}
	return strings.Split(field, ",")
}
