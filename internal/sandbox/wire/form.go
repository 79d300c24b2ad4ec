package wire

import (
	"net/url"
	"strconv"
)

// Form is the input of a Query call, or one structure inside it.
type Form struct {
	values url.Values
	prefix string
}

// Get returns a field, or "" if it is absent.
func (f Form) Get(name string) string { return f.values.Get(f.prefix + name) }

// Has reports whether a field was sent. An empty list is sent as its bare name.
func (f Form) Has(name string) bool { return f.values.Has(f.prefix + name) }

// Bool reports whether a field is true.
func (f Form) Bool(name string) bool { return f.Get(name) == "true" }

// Int returns a numeric field, or 0.
func (f Form) Int(name string) int {
	n, _ := strconv.Atoi(f.Get(name))
	return n
}

// Strings returns a list of strings: nil if it was left out, and empty if it was sent empty.
func (f Form) Strings(name string) []string {
	var list []string
	if f.Has(name) {
		list = []string{}
	}
	for f.Has(member(name, len(list))) {
		list = append(list, f.Get(member(name, len(list))))
	}
	return list
}

// Structures returns a list of structures, which ends at the first that lacks the field key.
func (f Form) Structures(name, key string) []Form {
	var list []Form
	for f.Has(member(name, len(list)) + "." + key) {
		list = append(list, Form{f.values, f.prefix + member(name, len(list)) + "."})
	}
	return list
}

// Map returns a map of strings.
func (f Form) Map(name string) map[string]string {
	entries := map[string]string{}
	for i := 1; ; i++ {
		entry := name + ".entry." + strconv.Itoa(i)
		if !f.Has(entry + ".key") {
			return entries
		}
		entries[f.Get(entry+".key")] = f.Get(entry + ".value")
	}
}

func member(list string, index int) string { return list + ".member." + strconv.Itoa(index+1) }
