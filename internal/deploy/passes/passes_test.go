package passes_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/plan"
)

// version is a whole template with the values of its parameters.
type version struct {
	text   string
	values map[string]string
}

func (v version) split(tb testing.TB, layout string) *plan.Result {
	tb.Helper()
	m, err := plan.NewMonolith(plan.Input{
		Template: cfntest.Parse(tb, v.text), Env: cfn.Environment{StackName: "shop", Parameters: v.values},
	})
	if err != nil {
		tb.Fatal(err)
	}
	l, err := plan.ParseLayout("splitter.yaml", layout)
	if err != nil {
		tb.Fatal(err)
	}
	var deployed []plan.DeployedStack
	for _, layer := range l.Layers {
		s := plan.DeployedStack{Layer: layer.Name}
		for id, owner := range l.Owners() {
			if owner == layer.Name {
				s.Declared, s.Existing = append(s.Declared, id), append(s.Existing, id)
			}
		}
		deployed = append(deployed, s)
	}
	result, err := plan.Divide(m, l, deployed)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// world has one version deployed, and wants another. A resource's physical id is its logical id in lower case.
func world(tb testing.TB, layout string, old, next version) *passes.World {
	w := &passes.World{Source: "shop", Store: map[string]string{}}
	before, after := old.split(tb, layout), next.split(tb, layout)
	for _, link := range before.Links {
		w.Store[link.Path] = strings.ToLower(link.Reference().String())
	}
	for i, s := range before.Stacks {
		deployed := &passes.Deployed{
			Description: &stack.Description{Name: s.Name, Parameters: map[string]stack.Parameter{}},
			Template:    s.Template, Resources: map[string]stack.Resource{},
		}
		for _, p := range s.Template.Parameters() {
			has := stack.Parameter{Value: old.values[p.Name]}
			if p.NoEcho {
				has.Value = stack.Masked
			} else if p.IsStored() {
				has = stack.Parameter{Value: p.Default, Resolved: w.Store[p.Default]}
			}
			deployed.Parameters[p.Name] = has
		}
		for _, r := range s.Template.Resources() {
			deployed.Resources[r.ID] = stack.Resource{LogicalID: r.ID, Type: r.Type, PhysicalID: strings.ToLower(r.ID)}
		}
		wanted := &passes.Wanted{Template: after.Stacks[i].Template, Arguments: map[string]passes.Argument{}}
		for name, value := range next.values {
			wanted.Arguments[name] = passes.Argument{Text: value, Seen: value}
		}
		w.Stacks = append(w.Stacks, &passes.Stack{Name: s.Name, Deployed: deployed, Wanted: wanted})
	}
	return w
}

// First and Last are in the source, and the way from one to the other leads through the data stack.
const (
	relay = `
Parameters:
  Size: {Type: String}
  Token: {Type: String, NoEcho: true}
Conditions:
  Large: !Equals [!Ref Size, large]
Resources:
  First: {Type: "AWS::IAM::Role", Properties: {RoleName: first, Description: one}}
  Middle: {Type: "AWS::DynamoDB::Table", DependsOn: First, Properties: {BillingMode: one}}
  Last: {Type: "AWS::Lambda::Function", DependsOn: Middle, Properties: {Description: one}}
`
	relayLayout = "layers: [data, {name: app, source: true}]\nresources: {data: [Middle], app: [First, Last]}\ntombstone: Middle"
)

func TestFirstPass(t *testing.T) {
	type edits = []string
	reads := func(expression string) edits { return edits{"Description: one", "Description: " + expression} }
	for _, c := range []struct {
		name            string
		old, next       edits
		size, token     string
		stack, purpose  string
		has, lacks      []string
		keeps, setAside string
	}{
		{name: "what waits keeps its text", next: edits{"one", "two"}, stack: "shop", has: []string{`"first","Description":"two"`, `{"Description":"one"}`}},
		{
			name: "a parameter goes by an alias while it is held", old: reads("!Ref Size"),
			next: append(reads("!Ref Size"), "Mode: one", "Mode: two"), size: "large",
			stack: "shop", has: []string{`"first","Description":{"Ref":"SplitterNextSize"}`, `{"Description":{"Ref":"Size"}}`},
			keeps: "Size",
		},
		{
			name: "so does a condition", old: reads("!If [Large, a, b]"),
			next: append(reads("!If [Large, a, b]"), "Mode: one", "Mode: two"), size: "large",
			stack: "shop", has: []string{`["SplitterNextLarge","a","b"]`, `["Large","a","b"]`}, keeps: "Size",
		},
		{
			name: "a NoEcho value is kept for going back", old: edits{"first, Description: one", "first, Description: !Ref Token"},
			next: edits{"first, Description: one", "first, Description: !Ref Token", "Mode: one", "Mode: two"}, token: "new",
			stack: "shop", has: []string{`{"Ref":"SplitterNextToken"}`}, keeps: "Token",
		},
		{
			name: "a held reader keeps the id of what is replaced", old: edits{"{Description: one}", "{Description: !Ref First}"},
			next: edits{
				"{Description: one}", "{Description: !Ref First}", "RoleName: first", "RoleName: second", "Mode: one", "Mode: two",
			},
			stack: "shop", has: []string{`{"Description":"first"}`, `"UpdateReplacePolicy":"Retain"`}, setAside: "first",
		},
		{
			name: "an attribute is learned before it is held", old: edits{"{Description: one}", "{Description: !GetAtt First.Arn}"},
			next: edits{
				"{Description: one}", "{Description: !GetAtt First.Arn}", "RoleName: first", "RoleName: second", "Mode: one", "Mode: two",
			},
			stack: "shop", purpose: "learn", has: []string{"SplitterValue"}, lacks: []string{"second"},
		},
		{
			name: "a link on its way out is plain text", old: edits{"{Description: one}", "{Description: !GetAtt Middle.StreamArn}"},
			next: edits{"Mode: one", "Mode: two"}, stack: "shop-data",
			has: []string{`"Value":"middle.streamarn"`}, lacks: []string{"GetAtt"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			old := version{
				strings.NewReplacer(c.old...).Replace(relay), map[string]string{"Size": "small", "Token": impact.Secret("Token")},
			}
			next := version{
				strings.NewReplacer(c.next...).Replace(relay), map[string]string{"Size": c.size, "Token": impact.Secret("Token" + c.token)},
			}
			if c.size == "" {
				next.values["Size"] = "small"
			}
			p, err := passes.NewPlan(world(t, relayLayout, old, next))
			if err != nil {
				t.Fatal(err)
			}
			wave := p.Next()
			if len(wave) != 1 || wave[0].Stack.Name != c.stack || !wave[0].IsPartial() {
				t.Fatalf("the waves are %v", p.Waves())
			}
			pass, text := wave[0], wave[0].Template.Root.JSON()
			if purpose, _, _ := strings.Cut(pass.Purpose, " "); purpose != c.purpose {
				t.Errorf("its purpose is %q", pass.Purpose)
			}
			for _, phrase := range slices.Concat(c.has, c.lacks) {
				if strings.Contains(text, phrase) != slices.Contains(c.has, phrase) {
					t.Errorf("wrong as to %s:\n%s", phrase, text)
				}
			}
			if c.keeps != "" && !pass.Arguments[c.keeps].Keep {
				t.Errorf("%s does not keep its value: %+v", c.keeps, pass.Arguments)
			}
			setAside := ""
			for _, entry := range passes.MemoryOf(pass.Template).SetAside {
				setAside += entry.PhysicalID
			}
			if setAside != c.setAside {
				t.Errorf("it sets %q aside", setAside)
			}
		})
	}
}

// denseLayers has every layer read every earlier one, and name a later one in DependsOn.
func denseLayers(layers, perLayer int, word string) (v version, layout string) {
	var text, names, pins strings.Builder
	text.WriteString("Resources:\n")
	for layer := range layers {
		fmt.Fprintf(&names, "{name: l%d, source: %v}, ", layer, layer == layers-1)
		fmt.Fprintf(&pins, "  l%d:\n", layer)
		for i := range perLayer {
			reads, dependsOn := "", ""
			for earlier := range layer {
				if i == 0 {
					reads += fmt.Sprintf("${R%dx0}", earlier)
				}
			}
			if i > 0 {
				dependsOn = fmt.Sprintf("DependsOn: R%dx0, ", (layer+i)%layers)
			}
			fmt.Fprintf(&text, "  R%dx%d: {Type: 'AWS::SNS::Topic', %sProperties: {DisplayName: !Sub '%s%s'}}\n",
				layer, i, dependsOn, word, reads)
			fmt.Fprintf(&pins, "    - R%dx%d\n", layer, i)
		}
	}
	return version{text: text.String()}, "layers: [" + names.String() + "]\nresources:\n" + pins.String()
}

// BenchmarkDenseLayers plans a version that changes every resource: impact, the schedule and the first wave.
func BenchmarkDenseLayers(b *testing.B) {
	for _, perLayer := range []int{15, 150} {
		b.Run(fmt.Sprint(32*perLayer, " resources"), func(b *testing.B) {
			old, layout := denseLayers(32, perLayer, "old")
			next, _ := denseLayers(32, perLayer, "new")
			w := world(b, layout, old, next)
			for b.Loop() {
				p, err := passes.NewPlan(w)
				if err != nil || len(p.Next()) == 0 {
					b.Fatal(err)
				}
			}
		})
	}
}
