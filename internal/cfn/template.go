package cfn

import (
	"slices"
	"strings"
	"sync"
)

// MaxTemplateBytes is the largest template that CloudFormation takes (F54).
const MaxTemplateBytes = 1_000_000

// The transforms whose effect is known.
const (
	Serverless         = "AWS::Serverless-2016-10-31"
	LanguageExtensions = "AWS::LanguageExtensions"
)

type style struct {
	format Format
	indent string   // JSON's unit of indentation; empty when it is all on one line
	header []string // the lines above YAML's first key
}

// Template is a CloudFormation template. It never changes, and is safe for concurrent use.
type Template struct {
	Root *Node

	style       style
	text        func() string
	transformed func() bool
	resources   []Resource
	byID        map[string]int
	// These sections are looked into once for each resource, so they are indexed when first needed.
	conditions, parameters func() map[string]*Node
}

// Resource is one entry of a template's Resources.
type Resource struct {
	ID        string
	Type      string
	Condition string
	Node      *Node
	Line      int
}

// Properties gives the resource's properties as written, or nil.
func (r Resource) Properties() *Node { return r.Node.Get("Properties") }

// Path gives the resource's place among CDK constructs, if it has one.
func (r Resource) Path() string { return r.Node.Get("Metadata", "aws:cdk:path").Scalar() }

// Parse reads a template in JSON or YAML and checks its shape. Validate checks its references.
func Parse(text string) (*Template, error) {
	root, s, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	t := newTemplate(root, s)
	t.text = func() string { return text }
	return t, t.checkShape()
}

// ReadFile reads the template at path. Its errors name the file and the line.
func ReadFile(path string) (*Template, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	t, err := Parse(text)
	if err != nil {
		return nil, InFile(path, err)
	}
	return t, nil
}

// New makes a template of root, to be written in the given format.
func New(root *Node, format Format) *Template {
	return newTemplate(root, style{format: format, indent: " "})
}

func newTemplate(root *Node, s style) *Template {
	fields := root.Get("Resources").Entries()
	t := &Template{Root: root, style: s, byID: make(map[string]int, len(fields))}
	t.text = sync.OnceValue(t.write)
	t.transformed = sync.OnceValue(func() bool { return len(t.Transforms()) > 0 || Uses(root, "Fn::Transform") })
	t.conditions, t.parameters = lazyIndex(root.Get("Conditions")), lazyIndex(root.Get("Parameters"))
	t.resources = make([]Resource, 0, len(fields))
	for _, f := range fields {
		if strings.HasPrefix(f.Key, "Fn::") {
			continue
		}
		t.byID[f.Key] = len(t.resources)
		t.resources = append(t.resources, Resource{
			ID: f.Key, Node: f.Value, Line: f.Line,
			Type: f.Value.Get("Type").Scalar(), Condition: f.Value.Get("Condition").Scalar(),
		})
	}
	return t
}

func lazyIndex(section *Node) func() map[string]*Node {
	return sync.OnceValue(func() map[string]*Node {
		index := make(map[string]*Node, len(section.Entries()))
		for _, f := range section.Entries() {
			index[f.Key] = f.Value
		}
		return index
	})
}

// WithRoot gives an edited template that is written in t's style, under t's opening comments.
func (t *Template) WithRoot(root *Node) *Template {
	if root == t.Root {
		return t
	}
	return newTemplate(root, t.style)
}

// Sibling gives another template that is written in t's style.
func (t *Template) Sibling(root *Node) *Template {
	return newTemplate(root, style{format: t.style.format, indent: t.style.indent})
}

// Format is the syntax that the template is written in.
func (t *Template) Format() Format { return t.style.format }

// Text is the template as a file: exactly what was parsed, if it has not been edited.
func (t *Template) Text() string { return t.text() }

func (t *Template) write() string {
	root := t.Root
	if t.HasTransform(LanguageExtensions) {
		root = root.MapChildren(refold)
	}
	if t.style.format == JSON {
		text := (&jsonWriter{indent: t.style.indent, reuse: true}).text(root) + "\n"
		if len(text) > MaxTemplateBytes {
			return root.JSON()
		}
		return text
	}
	text := (&yamlWriter{reuse: true}).text(t.style.header, root)
	// Moving lines can change what they mean, as next to a block scalar. If so, it is written afresh.
	if again, _, err := parseYAML(text); err != nil || !again.Equal(root) {
		return root.YAML()
	}
	return text
}

// Section gives a top-level section such as Outputs, or nil.
func (t *Template) Section(name string) *Node { return t.Root.Get(name) }

// Resources lists the resources in the order written. Loops count only after Expand.
func (t *Template) Resources() []Resource { return t.resources }

// Resource finds a resource by its logical id.
func (t *Template) Resource(id string) (Resource, bool) {
	i, ok := t.byID[id]
	if !ok {
		return Resource{}, false
	}
	return t.resources[i], true
}

// Has reports whether the template declares a resource with this logical id.
func (t *Template) Has(id string) bool {
	_, ok := t.byID[id]
	return ok
}

// Transforms names the macros of the Transform section, in order.
func (t *Template) Transforms() []string {
	section := t.Section("Transform")
	var names []string
	for _, entry := range append([]*Node{section}, section.Elements()...) {
		if name := entry.Scalar() + entry.Get("Name").Scalar(); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// HasTransform reports whether the Transform section names the macro.
func (t *Template) HasTransform(name string) bool { return slices.Contains(t.Transforms(), name) }

// IsTransformed reports whether CloudFormation deploys something other than this very text.
func (t *Template) IsTransformed() bool { return t.transformed() }

// WithSection gives root with a section replaced. A new section takes its usual place, and an
// empty one is left out, since CloudFormation refuses some that are.
func WithSection(root *Node, name string, section *Node) *Node {
	if section == root.Get(name) {
		return root
	}
	if len(section.Entries()) == 0 {
		return root.Without(name)
	}
	order := []string{"Parameters", "Rules", "Mappings", "Conditions", "Resources"}
	if rank := slices.Index(order, name); rank >= 0 && root.Get(name) == nil {
		if at := slices.IndexFunc(root.Entries(), func(f Field) bool { return slices.Index(order, f.Key) > rank }); at >= 0 {
			return root.WithFields(slices.Insert(slices.Clone(root.Fields), at, Pair(name, section)))
		}
	}
	return root.With(name, section)
}

// WithEntry gives the template with one entry of a section set, or removed if value is nil.
func (t *Template) WithEntry(section, key string, value *Node) *Template {
	entries := t.Section(section).Without(key)
	if value != nil {
		entries = t.Section(section).With(key, value)
	}
	return t.WithRoot(WithSection(t.Root, section, entries))
}

// Empty gives a template with nothing in it, to stand for one that does not exist.
func Empty() *Template { return New(NewMap(), JSON) }

// WithResources gives t with another Resources section.
func (t *Template) WithResources(resources *Node) *Template {
	return t.WithRoot(t.Root.With("Resources", resources))
}

// Retains reports whether a DeletionPolicy or an UpdateReplacePolicy keeps a resource that has been deployed.
func Retains(policy string) bool { return policy == "Retain" || policy == "RetainExceptOnCreate" }
