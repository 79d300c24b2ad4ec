package plan

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// The names that a link goes by, each followed by its key.
const (
	LinkPrefix = Reserved + "Link" // the SSM parameter resource, in the producer's stack
	ReadPrefix = Reserved + "Read" // the SSM-typed parameter, in a reader's stack
	WhenPrefix = Reserved + "When" // the condition under which the value exists
)

const emptyPrefix = WhenPrefix + "Empty"

// LinkType is the resource type of a link.
const LinkType = "AWS::SSM::Parameter"

// Link carries one value from the stack of its producer to other stacks, through Parameter Store.
type Link struct {
	Producer  string `json:"producer"`
	Attribute string `json:"attribute,omitempty"`
	Path      string `json:"path"`
	// List values are joined with commas.
	List bool `json:"list,omitempty"`
	// Padded values start with cfn.Padding, because Parameter Store holds no empty value.
	Padded bool `json:"padded,omitempty"`
	// Layer publishes the link, and Readers read it.
	Layer   string   `json:"layer"`
	Readers []string `json:"readers"`
	// Back is set when a reader is in an earlier layer.
	Back bool `json:"back,omitempty"`

	// guards holds, for each read of the value, the conditions under which it happens. Reads from the
	// producer's own stack count too, so that the link stays the same wherever its readers move.
	guards [][]literal
}

// IsLink reports whether a logical id is that of a link.
func IsLink(id string) bool { return strings.HasPrefix(id, LinkPrefix) }

// LinkRead names the link that a parameter reads, if it reads one.
func LinkRead(parameter string) (id string, ok bool) {
	key, ok := strings.CutPrefix(parameter, ReadPrefix)
	return LinkPrefix + key, ok
}

// LinkPath is where a link's resource publishes its value.
func LinkPath(link cfn.Resource) string { return link.Properties().Get("Name").Scalar() }

// LinkProducer names the resource whose value a link carries, or once did.
func LinkProducer(link cfn.Resource) string { return ProducerAt(LinkPath(link)) }

// ProducerAt names the resource whose value is published at a link's path.
func ProducerAt(linkPath string) string { return path.Base(path.Dir(linkPath)) }

// IsEmptinessCondition reports whether a condition only tells whether a linked list has no items.
func IsEmptinessCondition(name string) bool { return strings.HasPrefix(name, emptyPrefix) }

// LinkRoot is the path below which all links of a source lie.
func LinkRoot(source string) string { return "/splitter/" + source + "/" }

func (m *Monolith) newLink(reference cfn.Reference, l *Layout) *Link {
	leaf := "Ref"
	if reference.Attribute != "" {
		leaf = strings.Map(func(r rune) rune {
			if r == '.' || r == '-' || cfn.Alphanumeric(string(r)) != "" {
				return r
			}
			return '_'
		}, reference.Attribute)
	}
	producer, _ := m.Template.Resource(reference.Name)
	attribute, _ := catalog.Lookup(producer.Type).Attribute(reference.Attribute)
	link := &Link{
		Producer: reference.Name, Attribute: reference.Attribute,
		Path: LinkRoot(m.Name()) + reference.Name + "/" + leaf,
		List: attribute.Kind == catalog.List,
	}
	isNestedOutput := strings.HasPrefix(reference.Attribute, "Outputs.")
	mayBeEmpty := producer.Type != "" && catalog.MayBeEmpty(producer.Type, reference.Attribute)
	link.Padded = link.List || isNestedOutput || mayBeEmpty || slices.Contains(l.MayBeEmpty, reference.String())
	return link
}

// Reference is the value that the link carries.
func (l Link) Reference() cfn.Reference {
	return cfn.Reference{Name: l.Producer, Attribute: l.Attribute}
}

// Key ends each of the link's names. It follows from the path, because the CDK CLI keeps the old
// value of a parameter whose name stays the same (F68).
func (l Link) Key() string {
	readable := l.Producer + cfn.Alphanumeric(l.Attribute)
	sum := sha256.Sum256([]byte(l.Path))
	return fmt.Sprintf("%s%X", readable[:min(len(readable), 120)], sum[:3])
}

// Read is the expression that takes the reference's place in a reader.
func (l Link) Read() *cfn.Node {
	n := cfn.Reference{Name: ReadPrefix + l.Key()}.Node()
	if l.Padded {
		pieces := cfn.NewCall("Fn::Split", cfn.NewList(cfn.NewString(cfn.Padding), n))
		n = cfn.NewCall("Fn::Select", cfn.NewList(&cfn.Node{Kind: cfn.Number, Text: "1"}, pieces))
	}
	if l.List {
		// Splitting an empty text gives one empty item, not none.
		items := cfn.NewCall("Fn::Split", cfn.NewList(cfn.NewString(","), n))
		n = cfn.NewCall("Fn::If", cfn.NewList(cfn.NewString(l.EmptinessCondition()), cfn.NewList(), items))
	}
	return n
}

// EmptinessCondition names the condition by which a reader knows that a list has no items.
func (l Link) EmptinessCondition() string { return emptyPrefix + l.Key() }

func (l Link) emptiness() cfn.Field {
	stored := cfn.Reference{Name: ReadPrefix + l.Key()}.Node()
	return cfn.Pair(l.EmptinessCondition(), cfn.NewCall("Fn::Equals", cfn.NewList(stored, cfn.NewString(cfn.Padding))))
}

// parameter declares the link in a reader's stack.
func (l Link) parameter() cfn.Field {
	return cfn.Pair(ReadPrefix+l.Key(), cfn.NewMap(
		cfn.Pair("Type", cfn.NewString(cfn.StoredString)),
		cfn.Pair("Default", cfn.NewString(l.Path)),
	))
}

// text is the expression for the value as Parameter Store holds it.
func (l Link) text() *cfn.Node {
	value := l.Reference().Node()
	if l.List {
		value = cfn.NewCall("Fn::Join", cfn.NewList(cfn.NewString(","), value))
	}
	if l.Padded {
		return Padded(value)
	}
	return value
}

// Padded is the expression for a value with cfn.Padding in front.
func Padded(value *cfn.Node) *cfn.Node {
	return cfn.NewCall("Fn::Join", cfn.NewList(cfn.NewString(""), cfn.NewList(cfn.NewString(cfn.Padding), value)))
}

// AsText is the expression for any value of a resource as text that is never empty.
func AsText(producerType string, read cfn.Reference) *cfn.Node {
	attribute, _ := catalog.Lookup(producerType).Attribute(read.Attribute)
	return Link{Producer: read.Name, Attribute: read.Attribute, List: attribute.Kind == catalog.List, Padded: true}.text()
}

// resource publishes the link. when names the condition under which the value exists, if any.
// The link itself always exists, since a stack cannot declare a parameter conditionally.
func (l Link) resource(when string) cfn.Field {
	value, otherwise := l.text(), "unused"
	if l.Padded {
		otherwise = cfn.Padding
	}
	if when != "" {
		value = cfn.NewCall("Fn::If", cfn.NewList(cfn.NewString(when), value, cfn.NewString(otherwise)))
	}
	return cfn.Pair(LinkPrefix+l.Key(), cfn.NewMap(
		cfn.Pair("Type", cfn.NewString(LinkType)),
		cfn.Pair("Properties", cfn.NewMap(
			cfn.Pair("Name", cfn.NewString(l.Path)),
			cfn.Pair("Type", cfn.NewString("String")),
			cfn.Pair("Value", value),
		)),
	))
}

// when gives the condition under which a link's value may be asked for: its producer exists and,
// since an attribute such as StreamArn exists only at times, some reader would have asked for it.
// The definition is nil if the template has that condition already.
func (m *Monolith) when(link *Link) (name string, definition *cfn.Node) {
	producer, declared := m.Template.Resource(link.Producer)
	if !declared {
		producer = m.maker(link.Producer)
	}
	var all, alternatives []*cfn.Node
	if producer.Condition != "" {
		all = append(all, literal{condition: producer.Condition}.node())
	}
	for _, guard := range link.guards {
		var terms []*cfn.Node
		for _, l := range guard {
			if l != (literal{condition: producer.Condition}) && m.portable(l.condition) {
				terms = append(terms, l.node())
			}
		}
		if len(terms) == 0 || link.Attribute == "" && declared {
			alternatives = nil
			break
		}
		if term := combine("Fn::And", terms); !slices.ContainsFunc(alternatives, term.Equal) {
			alternatives = append(alternatives, term)
		}
	}
	if len(alternatives) > 0 {
		all = append(all, combine("Fn::Or", alternatives))
	}
	if len(all) == 0 {
		return "", nil
	}
	definition = combine("Fn::And", all)
	if existing := definition.Get("Condition"); existing != nil {
		return existing.Text, nil
	}
	return WhenPrefix + link.Key(), definition
}

// portable reports whether any stack can evaluate a condition: it needs no secret and no transform.
func (m *Monolith) portable(condition string) bool {
	use := literal{condition: condition}.node()
	for name := range m.Template.Needs(use).Conditions {
		if cfn.NeedsLanguageExtensions(m.Template.Root.Get("Conditions", name)) != "" {
			return false
		}
	}
	return len(m.Secrets(use)) == 0
}

func (l literal) node() *cfn.Node {
	n := cfn.NewMap(cfn.Pair("Condition", cfn.NewString(l.condition)))
	if l.negated {
		return cfn.NewCall("Fn::Not", cfn.NewList(n))
	}
	return n
}

// combine joins terms with Fn::And or Fn::Or, which take from two to ten.
func combine(function string, terms []*cfn.Node) *cfn.Node {
	const most = 10
	if len(terms) == 1 {
		return terms[0]
	}
	if len(terms) > most {
		terms = append(terms[:most-1:most-1], combine(function, terms[most-1:]))
	}
	return cfn.NewCall(function, cfn.NewList(terms...))
}
