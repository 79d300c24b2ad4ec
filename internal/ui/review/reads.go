package review

import (
	"cmp"
	"slices"

	"splitter/internal/cfn"
	"splitter/plan"
	"splitter/runbook"
)

// Value is something of a resource that others read once the run has ended.
type Value struct {
	// Name is an attribute, or Ref.
	Name string `json:"name"`
	// Link is the path in Parameter Store by which other stacks get it, if any does.
	Link    string   `json:"link,omitempty"`
	Readers []Reader `json:"readers"`
}

// Reader is a resource, an output or one of SAM's globals.
type Reader struct {
	Stack   string `json:"stack"`
	Section string `json:"section"`
	Name    string `json:"name"`
}

// IsResource reports whether Name is a logical id.
func (r Reader) IsResource() bool { return r.Section == "Resources" }

func (r Reader) String() string {
	if r.IsResource() {
		return r.Name
	}
	return r.Section + "." + r.Name
}

// ByStack groups the readers.
func (v Value) ByStack() [][]Reader {
	return group(v.Readers, func(r Reader) string { return r.Stack })
}

// readIndex says who reads what in the final templates, through links too. Its keys are logical ids.
type readIndex struct {
	values map[string][]Value
	links  map[string][]plan.Link
	// neighbours are the resources of its own stack that a resource reads or is read by.
	neighbours map[string][]string
}

func indexReads(p *runbook.Plan) (readIndex, error) {
	index := readIndex{values: map[string][]Value{}, links: map[string][]plan.Link{}, neighbours: map[string][]string{}}
	resources, links := byID(p), map[string]plan.Link{}
	for _, link := range p.To.Links {
		links[plan.ReadPrefix+link.Key()] = link
	}
	for _, stack := range p.To.Stacks {
		t, err := p.Declared(stack.State)
		if err != nil {
			return index, err
		}
		for _, section := range []string{"Resources", "Outputs", "Globals"} {
			for _, f := range t.Section(section).Entries() {
				if plan.IsLink(f.Key) {
					continue
				}
				reader := Reader{stack.Name, section, f.Key}
				for _, read := range cfn.References(f.Value) {
					if link, isLink := links[read.Name]; isLink {
						index.noteLink(reader, link)
					} else if resources[read.Name].ID != "" {
						index.noteDirect(reader, read)
					}
				}
			}
		}
	}
	return index, nil
}

func (index readIndex) noteLink(reader Reader, link plan.Link) {
	if index.note(reader, link.Reference(), link.Path) && reader.IsResource() {
		index.links[reader.Name] = append(index.links[reader.Name], link)
	}
}

func (index readIndex) noteDirect(reader Reader, read cfn.Reference) {
	index.note(reader, read, "")
	if reader.IsResource() && !slices.Contains(index.neighbours[reader.Name], read.Name) {
		index.neighbours[reader.Name] = append(index.neighbours[reader.Name], read.Name)
		index.neighbours[read.Name] = append(index.neighbours[read.Name], reader.Name)
	}
}

// note reports whether the read is news.
func (index readIndex) note(reader Reader, read cfn.Reference, link string) bool {
	name, values := cmp.Or(read.Attribute, "Ref"), index.values[read.Name]
	at := slices.IndexFunc(values, func(v Value) bool { return v.Name == name })
	if at < 0 {
		at, values = len(values), append(values, Value{Name: name})
		index.values[read.Name] = values
	}
	if slices.Contains(values[at].Readers, reader) {
		return false
	}
	values[at].Link, values[at].Readers = cmp.Or(values[at].Link, link), append(values[at].Readers, reader)
	return true
}
