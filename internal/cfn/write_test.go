package cfn

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/testenv"
)

func mustParse(t *testing.T, text string) *Template {
	t.Helper()
	template, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

// rebuilt copies every list and map down to the given depth, as an edit that deep would.
func rebuilt(n *Node, depth int) *Node {
	if depth == 0 || n.IsScalar() || n.Is(Null) {
		return n
	}
	copied := *n.MapChildren(func(child *Node) *Node { return rebuilt(child, depth-1) })
	copied.json = ""
	return &copied
}

func TestCorpusSurvivesEditsAtEveryDepth(t *testing.T) {
	for _, path := range append(testenv.Public(t), testenv.Platform(t)) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			template, err := ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, depth := range []int{2, 5, MaxDepth} {
				root := rebuilt(template.Root, depth)
				texts := []string{(&jsonWriter{reuse: true, indent: " "}).text(root), (&yamlWriter{reuse: true}).text(nil, root)}
				for _, text := range texts {
					if again, err := ParseDocument(text); err != nil || !again.Equal(template.Root) {
						t.Errorf("depth %d: the text no longer says the same (%v)", depth, err)
					}
				}
			}
			expanded, err := template.Expand(Environment{})
			if err == nil {
				err = expanded.Validate()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestYAMLEditKeepsUntouchedText(t *testing.T) {
	template := mustParse(t, `# About the file
Resources:
    # Leaves
    Table:
        Type: AWS::DynamoDB::Table

    # Stays
    Worker:
        Type: AWS::Lambda::Function   # trailing
        Properties:
            Tags:
            - Key: Audited
              Value: yes
            - {Key: Table, Value: !Ref Table}
            Code: >
                folded
                # not a comment
            Note: !Sub ${!Table} is ${Table.Arn}
`)
	resources := Rewrite(template.Section("Resources").Without("Table"), func(Reference) *Node { return Reference{Name: "Link"}.Node() })
	want := `# About the file
Resources:
    # Stays
    Worker:
        Type: AWS::Lambda::Function   # trailing
        Properties:
            Tags:
              - Key: Audited
                Value: yes
              - Key: Table
                Value: !Ref Link
            Code: >
                folded
                # not a comment
            Note: !Sub ${!Table} is ${Link}
`
	if diff := cmp.Diff(want, template.WithRoot(template.Root.With("Resources", resources)).Text()); diff != "" {
		t.Error(diff)
	}
}

func TestJSONEditKeepsScalarsAsWritten(t *testing.T) {
	template := mustParse(t, `{"Resources":{"A":{"Type":"T","N":1.10,"S":"caf\u00e9 \/"},"B":{"Type":"T"}}}`)
	a := template.Root.Get("Resources", "A").With("New", NewString("é😀"))
	got := template.WithRoot(template.Root.With("Resources", NewMap(Pair("A", a)))).Text()
	want := `{"Resources":{"A":{"Type":"T","N":1.10,"S":"caf\u00e9 \/","New":"\u00e9\ud83d\ude00"}}}`
	if strings.TrimSpace(got) != want {
		t.Errorf("got %s", got)
	}
}
