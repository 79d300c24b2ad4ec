package eject

import (
	"regexp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

// mentions finds where the user's own text spells out the environment's name, as all of a CDK app's does.
type mentions struct {
	// word matches the name as a word, and meant only where it surely means the environment.
	// The name itself lies between their two groups.
	word, meant *regexp.Regexp
	// isReplaceable is false if some mention has to stay. Replacing the others would then part a name from
	// its uses, and point a second environment at the first one's resources.
	isReplaceable bool
}

// An ordinary word, such as api or shop, can mean anything. It counts only at the start of a longer name.
var ordinaryWord = regexp.MustCompile(`^[A-Za-z][a-z]*\d?$`)

// madeElsewhere are the keys of what exists before any environment does, and so keeps its name.
var madeElsewhere = []string{
	"Fn::ImportValue", "Fn::GetStackOutput", "Fn::Transform",
	"TemplateURL", "S3Bucket", "S3Key", "ImageUri", "BodyS3Location", "DefinitionS3Location", "CodeUri", "ContentUri", "DefinitionUri",
}

func newMentions(name string, whole *cfn.Template) mentions {
	quoted := regexp.QuoteMeta(name)
	m := mentions{word: regexp.MustCompile(`(^|[^[:alnum:]])` + quoted + `($|[^[:alnum:]])`)}
	isCDK := slices.ContainsFunc(whole.Resources(), func(r cfn.Resource) bool { return r.Path() != "" })
	switch {
	case !ordinaryWord.MatchString(name):
		m.meant = m.word
	case isCDK:
		m.meant = regexp.MustCompile(`(^|[^[:alnum:]-])` + quoted + `(-|/[A-Z])`)
	default:
		m.meant = regexp.MustCompile(`(^|[^[:alnum:]-])` + quoted + `(-)`)
	}
	m.isReplaceable = true
	replaced := m.replace(whole.Root, "AWS::StackName")
	m.isReplaceable = !slices.ContainsFunc([]string{"Resources", "Globals", "Mappings", "Conditions"}, func(section string) bool {
		return hasMatch(m.meant, replaced.Get(section), append([]string{"Metadata"}, madeElsewhere...))
	})
	return m
}

// hasMatch looks at the text of values, and not at the logical ids that they name.
func hasMatch(pattern *regexp.Regexp, n *cfn.Node, skipped []string) bool {
	if _, isReference := n.Reference(); isReference {
		return false
	}
	return n.Is(cfn.String) && pattern.MatchString(n.Text) ||
		slices.ContainsFunc(n.Elements(), func(item *cfn.Node) bool { return hasMatch(pattern, item, skipped) }) ||
		slices.ContainsFunc(n.Entries(), func(f cfn.Field) bool {
			return f.Key != "DependsOn" && !slices.Contains(skipped, f.Key) && hasMatch(pattern, f.Value, skipped)
		})
}

// replace puts a read of a parameter in the place of each mention in resources and outputs.
func (m mentions) replace(root *cfn.Node, parameter string) *cfn.Node {
	if !m.isReplaceable {
		return root
	}
	for section, keys := range map[string][]string{"Resources": {"Properties", "Metadata"}, "Outputs": {"Value", "Export"}} {
		entries := slices.Clone(root.Get(section).Entries())
		for i, f := range entries {
			for _, key := range keys {
				if was := f.Value.Get(key); was != nil && !plan.IsLink(f.Key) && !isHashed(f.Value.Get("Type").Scalar(), key) {
					entries[i] = entries[i].WithValue(entries[i].Value.With(key, m.replaceIn(was, parameter)))
				}
			}
		}
		root = cfn.WithSection(root, section, root.Get(section).WithFields(entries))
	}
	return root
}

func (m mentions) replaceIn(n *cfn.Node, parameter string) *cfn.Node {
	if !hasMatch(m.meant, n, madeElsewhere) {
		return n
	}
	within := func(child *cfn.Node) *cfn.Node { return m.replaceIn(child, parameter) }
	function, argument := n.Call()
	switch {
	case n.Is(cfn.String) && !strings.Contains(n.Text, "${"):
		return cfn.NewCall("Fn::Sub", m.replaceInSub(n, parameter))
	case n.Is(cfn.String):
		// Fn::Sub would take its braces for a variable.
		var items []*cfn.Node
		for _, piece := range m.split(n.Text) {
			items = append(items, cfn.Reference{Name: parameter}.Node(), cfn.NewString(piece))
		}
		return cfn.NewCall("Fn::Join", cfn.NewList(cfn.NewString(""), cfn.NewList(items[1:]...)))
	case function == "Fn::Sub" && argument.IsScalar():
		return n.With(function, m.replaceInSub(argument, parameter))
	case function == "Fn::Sub" && argument.Index(0).IsScalar() && len(argument.Items) == 2:
		return n.With(function, cfn.NewList(m.replaceInSub(argument.Items[0], parameter), within(argument.Items[1])))
	case slices.Contains([]string{"Fn::If", "Fn::Join", "Fn::Split", "Fn::Select"}, function) && len(argument.Elements()) > 1:
		// The first argument is a condition, a delimiter or an index.
		return n.With(function,
			cfn.NewList(slices.Concat(argument.Items[:1], cfn.NewList(argument.Items[1:]...).MapChildren(within).Items)...))
	case function != "" && function != "Fn::Base64" && function != "Fn::ToJsonString":
		return n
	case n.Is(cfn.Map):
		fields := slices.Clone(n.Fields)
		for i, f := range fields {
			if !slices.Contains(madeElsewhere, f.Key) {
				fields[i] = f.WithValue(within(f.Value))
			}
		}
		return n.WithFields(fields)
	}
	return n.MapChildren(within)
}

// replaceInSub edits the text of an Fn::Sub, and leaves its variables alone.
func (m mentions) replaceInSub(text *cfn.Node, parameter string) *cfn.Node {
	var out strings.Builder
	for rest := text.Text; rest != ""; {
		literal, variable := rest, ""
		if at := subVariable.FindStringIndex(rest); at != nil {
			literal, variable = rest[:at[0]], rest[at[0]:at[1]]
		}
		rest = rest[len(literal)+len(variable):]
		out.WriteString(strings.Join(m.split(literal), "${"+parameter+"}") + variable)
	}
	return cfn.NewString(out.String())
}

// split gives the text around the mentions.
func (m mentions) split(text string) (pieces []string) {
	for at := m.meant.FindStringSubmatchIndex(text); at != nil; at = m.meant.FindStringSubmatchIndex(text) {
		pieces, text = append(pieces, text[:at[3]]), text[at[4]:]
	}
	return append(pieces, text)
}

var subVariable = regexp.MustCompile(`\$\{[^}]*\}?`)

// left names the entries of a template that still have the name as a word.
func (m mentions) left(t *cfn.Template) []string {
	var places []string
	for _, section := range []string{"Parameters", "Mappings", "Conditions", "Globals", "Resources", "Outputs"} {
		for _, f := range t.Section(section).Entries() {
			if !plan.IsLink(f.Key) && hasMatch(m.word, f.Value, []string{"Description"}) {
				places = append(places, f.Key)
			}
		}
	}
	return places
}

// fixedNames lists the resources and exports whose names are the same in every environment.
func fixedNames(t *cfn.Template) []string {
	var ids []string
	for _, r := range t.Resources() {
		// A type with several keys has its name within a parent, and a second environment has parents of its own.
		info := catalog.Lookup(r.Type)
		naming := r.Properties().Filter(func(f cfn.Field) bool { return info.IsNamedBy(f.Key) })
		if naming.Get(info.NameProperty) != nil && len(info.Keys) == 1 && isSameEverywhere(naming) {
			ids = append(ids, r.ID)
		}
	}
	for _, f := range t.Section("Outputs").Entries() {
		if name := f.Value.Get("Export", "Name"); name != nil && isSameEverywhere(name) {
			ids = append(ids, "the export of "+f.Key)
		}
	}
	return ids
}

// isSameEverywhere reports whether a value reads nothing that differs between two environments of one account and region.
func isSameEverywhere(n *cfn.Node) bool {
	return !slices.ContainsFunc(cfn.References(n), func(read cfn.Reference) bool {
		return !slices.Contains([]string{"AWS::Region", "AWS::AccountId", "AWS::Partition", "AWS::URLSuffix"}, read.Name)
	}) && !cfn.Uses(n, "Fn::If")
}
