package cfn

import (
	"strings"
	"testing"
)

const looping = `Transform: AWS::LanguageExtensions
Parameters:
  Teams: {Type: CommaDelimitedList, Default: "a,b"}
  Open: {Type: CommaDelimitedList}
Mappings:
  Members: {a: {Names: [x]}, b: {Names: [y, z]}}
Resources:
`

func TestExpand(t *testing.T) {
	for resources, want := range map[string]string{
		`Fn::ForEach::L: [N, !Ref Teams, {"R${N}": {Type: T, P: !Ref N}}]`:                                                                 `{"Ra":{"Type":"T","P":"a"},"Rb":{"Type":"T","P":"b"}}`,
		`Fn::ForEach::L: [N, [1.2-3], {"R&{N}": {Type: T, P: !Sub "${N} &{N} ${AWS::Region} ${!N}", Q: "${N}"}}]`:                          `{"R123":{"Type":"T","P":{"Fn::Sub":"1.2-3 123 ${AWS::Region} ${!N}"},"Q":"${N}"}}`,
		`Fn::ForEach::L: [N, !Ref Teams, {"Fn::ForEach::M": [M, !FindInMap [Members, !Ref N, Names], {"${N}${M}": {Type: T}}]}]`:           `{"ax":{"Type":"T"},"by":{"Type":"T"},"bz":{"Type":"T"}}`,
		`Fn::ForEach::L: [N, [a], {"R${N}": {Type: T, DependsOn: [!Sub "S${N}"], P: [{Ref: !Sub "S${N}"}, !GetAtt [!Sub "S${N}", Arn]]}}]`: `{"Ra":{"Type":"T","DependsOn":["Sa"],"P":[{"Ref":"Sa"},{"Fn::GetAtt":["Sa","Arn"]}]}}`,
		`R: {Type: T, P: {"Fn::ForEach::L": [N, [a, b], {"K${N}": !Ref N}], Other: 1}}`:                                                    `{"R":{"Type":"T","P":{"Ka":"a","Kb":"b","Other":1}}}`,
		`R: {Type: T, P: !Length [1, 2], Q: {"Fn::Length": !Ref Teams}}`:                                                                   `{"R":{"Type":"T","P":2,"Q":{"Fn::Length":{"Ref":"Teams"}}}}`,
	} {
		text := looping + "  " + resources + "\n"
		expanded, err := mustParse(t, text).Expand(Environment{})
		if err != nil {
			t.Fatalf("%s: %v", resources, err)
		}
		if got := expanded.Section("Resources").JSON(); got != want {
			t.Errorf("%s\n got %s\nwant %s", resources, got, want)
		}
		// An edit elsewhere leaves the loop as it was written.
		if edited := expanded.WithRoot(expanded.Root.With("Description", NewString("x"))).Text(); !strings.Contains(edited, resources) {
			t.Errorf("%s was written back as:\n%s", resources, edited)
		}
	}
}

func TestLoopThatLosesAProductIsWrittenOut(t *testing.T) {
	expanded, err := mustParse(t, looping+`  Fn::ForEach::L: [N, !Ref Teams, {"R${N}": {Type: T}}]`).
		Expand(Environment{Parameters: map[string]string{"Teams": "c,d"}})
	if err != nil {
		t.Fatal(err)
	}
	text := expanded.WithRoot(expanded.Root.With("Resources", expanded.Section("Resources").Without("Rc"))).Text()
	if got := mustParse(t, text).Section("Resources").JSON(); got != `{"Rd":{"Type":"T"}}` {
		t.Errorf("got %s", got)
	}
}

func TestExpandErrors(t *testing.T) {
	for resources, want := range map[string]string{
		`Fn::ForEach::L: [N, !Ref Open, {"R${N}": {Type: T}}]`: "line 8: the collection of Fn::ForEach::L is not a known list; give its parameter",
		`Fn::ForEach::L: [N, [a, b], {R: {Type: T}}]`:          `line 8: duplicate key "R"`,
		`Fn::ForEach::L: [N, [a]]`:                             "line 8: Fn::ForEach::L takes an identifier",
		`Fn::ForEach::L: [N, [a], {"R${N}": {}}]`:              "line 8: resource Ra has no Type",
	} {
		if _, err := mustParse(t, looping+"  "+resources).Expand(Environment{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", resources, err, want)
		}
	}
}
