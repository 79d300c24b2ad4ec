package settings

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

//go:embed defaults.tsv
var table string

// The kinds of line in the table of defaults. A line is a type, a kind, a key, and then values.
const (
	// Documented values are the defaults that a schema or the resource reference states.
	Documented = "documented"
	// Mentioned values are stated too, but only for some configurations, so another value may be a default as well.
	Mentioned = "mentioned"
	// Recorded values, or their shapes, were found on untouched resources that did not declare them.
	Recorded = "recorded"
	// Block says that recordings show the block of that name, or the top level for "". Its values are the fields that all
	// of them declared. Every other field was seen undeclared, and so is empty by default unless a line says otherwise.
	Block = "block"
	// Variant lists the recorded values of a property, such as Engine, on which the defaults of others depend.
	Variant = "variant"
)

// Defaults is what resources look like when nobody has touched them.
type Defaults struct {
	lines map[line][]string
	// byName has every type's recorded values under the last name of their key.
	byName map[string][]string
}

type line struct{ typeName, kind, key string }

var builtIn = sync.OnceValue(func() Defaults { return ParseDefaults(table) })

// ParseDefaults reads a table such as defaults.tsv.
func ParseDefaults(text string) Defaults {
	d := Defaults{lines: map[line][]string{}, byName: map[string][]string{}}
	for row := range strings.Lines(text) {
		fields := strings.Split(strings.TrimRight(row, "\r\n"), "\t")
		if len(fields) < 3 {
			continue
		}
		l, values := line{fields[0], fields[1], fields[2]}, fields[3:]
		d.lines[l] = values
		if name := l.key[strings.LastIndex(l.key, "/")+1:]; l.kind == Recorded {
			d.byName[name] = append(d.byName[name], values...)
		}
	}
	return d
}

// knowledge is what the table says of one property.
type knowledge struct {
	possible []string
	// recorded says that recordings show it undeclared.
	recorded bool
	// certain says that the possible values are all that there are for a resource like this one.
	certain     bool
	onByDefault bool
	// likelyEmpty says that the type is known well enough to assume that somebody set any value that is no known default.
	likelyEmpty bool
}

func (d Defaults) about(r Resource, u Undeclared, leaf Leaf) knowledge {
	values := func(kind string) []string { return d.lines[line{r.short(), kind, leaf.Path.Key()}] }
	documented, recorded := values(Documented), values(Recorded)
	if len(recorded) > 0 {
		// The reference's prose is read by a program, which can misread it. What AWS did outranks that.
		documented = slices.DeleteFunc(slices.Clone(documented), func(value string) bool { return !slices.Contains(recorded, value) })
	}
	documented = slices.Concat(documented, strings.Fields(alsoDefault[r.short()][leaf.Path.Key()]))
	k := knowledge{
		possible: slices.Concat(documented, recorded, values(Mentioned)),
		recorded: len(recorded) > 0 || !leaf.Attribute && d.seenUnset(r, u.Path),
	}
	// A data store gets the strict reading: a needless stop costs one deploy, and a lost setting may cost data.
	strict := catalog.DataStore(r.Type.Name)
	familiar := strict || d.seenVariant(r, u.Path[0])
	alwaysOff := !leaf.Attribute && slices.Equal(recorded, []string{"false"})
	k.certain = len(documented) > 0 || k.recorded && familiar || alwaysOff
	_, typeRecorded := d.lines[line{r.short(), Block, ""}]
	k.likelyEmpty = typeRecorded && familiar && (strict || len(u.Path) == 1) &&
		!slices.Contains(strings.Fields(filledIn[r.short()]), u.Path[0])
	// Some services read back 0 or NONE for a setting that does not apply.
	mayNotApply := len(recorded) == 0 && slices.Contains([]string{"0", "none"}, Spelling(leaf.Value.Scalar()))
	k.onByDefault = k.certain && len(k.possible) > 0 && !slices.ContainsFunc(k.possible, isOff) && !mayNotApply
	return k
}

// seenUnset reports whether recordings show that an untouched resource has nothing at path.
func (d Defaults) seenUnset(r Resource, path Path) bool {
	names := path.names()
	parent := ""
	if len(names) > 1 {
		parent = names[len(names)-2]
	}
	alwaysDeclared, seen := d.lines[line{r.short(), Block, parent}]
	return seen && !slices.Contains(alwaysDeclared, path.last())
}

// seenVariant reports whether a resource with the same Variants was recorded. One inside a block counts only for that block's settings.
func (d Defaults) seenVariant(r Resource, property string) bool {
	for key, value := range r.Variants() {
		block, _, nested := strings.Cut(key, "/")
		if (!nested || block == property) && !slices.Contains(d.lines[line{r.short(), Variant, key}], value) {
			return false
		}
	}
	return true
}

// Variants are the declared values that say what sort of resource it is: its engine, its protocol, whether it is FIFO.
func (r Resource) Variants() map[string]string {
	found := map[string]string{}
	note := func(path Path, value *cfn.Node) {
		words, spelled := catalog.Words(path.last()), Spelling(value.Strings()...)
		namesASort := len(words) > 0 && (words[0] == "fifo" || slices.Contains(sortWords, words[len(words)-1]))
		// How callers are authorized changes no default.
		namesASort = namesASort && !strings.HasPrefix(words[0], "auth")
		// An instance type, such as db.r6g.large, is a size.
		if namesASort && spelled != "" && cfn.IsKnown(value) && !strings.Contains(spelled, ".") {
			found[path.Key()] = spelled
		}
	}
	for _, f := range r.Declared.Entries() {
		note(Path{f.Key}, f.Value)
		for _, inner := range f.Value.Entries() {
			note(Path{f.Key, inner.Key}, inner.Value)
		}
	}
	return found
}

var sortWords = []string{"type", "types", "protocol", "engine"}
