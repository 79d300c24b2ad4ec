package cfn

import (
	"errors"
	"strings"
	"testing"
)

const evaluated = `Parameters:
  Stage: {Type: String, Default: test}
  Given: {Type: String, Default: unused}
  Names: {Type: CommaDelimitedList, Default: "a, b,c"}
  Open: {Type: String}
  Stored: {Type: "AWS::SSM::Parameter::Value<String>", Default: /key}
Mappings:
  Sizes: {test: {Disk: 20, Zones: [a, b]}}
Conditions:
  IsTest: !Equals [!Ref Stage, test]
  IsLive: !Not [!Condition IsTest]
  Both: !And [!Condition IsTest, !Condition IsLive]
  Either: !Or [!Condition IsLive, !Condition IsTest]
  Unsure: !Equals [!Ref Open, x]
  Settled: !Or [!Condition Unsure, !Condition IsTest]
  Loop: !Not [!Condition Loop]
Resources:
  Files: {Type: "AWS::S3::Bucket"}
  Absent: {Type: "AWS::S3::Bucket", Condition: IsLive}
`

func evaluate(t *testing.T, expression string) (*Node, error) {
	t.Helper()
	n, err := ParseDocument("value: " + expression)
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return NewEvaluator(mustParse(t, evaluated), Environment{
		Account: "111122223333", Region: "cn-north-1", Partition: "aws-cn",
		StackName: "shop", StackID: "id", NotificationARNs: []string{"topic"},
		Parameters: map[string]string{"Given": "value"},
		Resolve:    func(id, attribute string) (*Node, error) { return NewString("<" + id + " " + attribute + ">"), nil },
		Import: func(name string) (string, error) {
			if name != "shared" {
				return "", errors.New("no such export")
			}
			return "imported", nil
		},
		StackOutput: func(stack, output string) (string, error) { return stack + "/" + output, nil },
		Zones:       func(region string) []string { return []string{region + "a", region + "b"} },
	}).Eval(n.Get("value"))
}

func TestEval(t *testing.T) {
	for expression, want := range map[string]string{
		`[!Ref Stage, !Ref Given, !Ref Names]`: `["test","value",["a","b","c"]]`,
		`[!Ref Files, !GetAtt Files.A.B, !GetAtt [Files, A.B], {"Fn::GetAtt": [Files, A, B]}, !GetAtt [Files, !Ref Stage]]`: `["<Files >","<Files A.B>","<Files A.B>","<Files A.B>","<Files test>"]`,
		`!Sub "${AWS::AccountId} ${AWS::Region} ${AWS::Partition} ${AWS::StackName} ${AWS::StackId} ${AWS::URLSuffix}"`:     `"111122223333 cn-north-1 aws-cn shop id amazonaws.com.cn"`,
		`!Ref AWS::NotificationARNs`:                                              `["topic"]`,
		`{a: !Ref "AWS::NoValue", b: [1, !Ref "AWS::NoValue"]}`:                   `{"b":[1]}`,
		`[!If [IsTest, 1, !Ref Absent], !If [IsLive, !Ref Absent, 2]]`:            `[1,2]`,
		`[!If [Both, 1, 2], !If [Either, 1, 2], !If [Settled, 1, 2]]`:             `[2,1,1]`,
		`[!Equals [1, "1"], !Equals [true, "true"], !Equals [a, A]]`:              `[true,true,false]`,
		`!Join ["-", [a, 1, !Ref "AWS::NoValue", !Ref Stage]]`:                    `"a-1-test"`,
		`[!Join ["", []], !Join [+, !Ref Names]]`:                                 `["","a+b+c"]`,
		`[!Split [",", "a,,b"], !Split [",", ""]]`:                                `[["a","","b"],[""]]`,
		`[!Select ["1", !Ref Names], !Select [1, [!Ref "AWS::NoValue", b]]]`:      `["b","b"]`,
		`[!FindInMap [Sizes, !Ref Stage, Disk], !FindInMap [Sizes, test, Zones]]`: `[20,["a","b"]]`,
		`!FindInMap [Sizes, live, Disk, {DefaultValue: 5}]`:                       `5`,
		`!Base64 é`:                                     `"w6k="`,
		`!Cidr [10.0.0.0/16, 2, 8]`:                     `["10.0.0.0/24","10.0.1.0/24"]`,
		`!Cidr ["2001:db8::/56", 2, 64]`:                `["2001:db8::/64","2001:db8:0:1::/64"]`,
		`[!GetAZs "", !GetAZs other]`:                   `[["cn-north-1a","cn-north-1b"],["othera","otherb"]]`,
		`!ImportValue shared`:                           `"imported"`,
		`!GetStackOutput {StackName: a, OutputName: b}`: `"a/b"`,
		`{"Fn::Length": !Ref Names}`:                    `3`,
		`!ToJsonString {a: [!Ref Stage]}`:               `"{\"a\":[\"test\"]}"`,
		`[!Contains [[a], a], !EachMemberEquals [[a, b], a], !EachMemberIn [[a], [a, b]]]`: `[true,false,true]`,
		`!Sub "${!Files} ${Files} ${ Files.Arn } $ {x} ${"`:                                `"${Files} <Files > <Files Arn> $ {x} ${"`,
		`!Sub ["${Files}${Files}/${A.b}", {Files: x, A.b: !Sub "${Files}"}]`:               `"xx/<Files >"`,
		`!Sub ["${A}", {A: "${Stage}"}]`:                                                   `"${Stage}"`,
		`"{{resolve:ssm:/key}} ${Stage}"`:                                                  `"{{resolve:ssm:/key}} ${Stage}"`,
	} {
		if got, err := evaluate(t, expression); err != nil || got.JSON() != want {
			t.Errorf("%s\n got %s, %v\nwant %s", expression, got.JSON(), err, want)
		}
	}
}

func TestEvalErrors(t *testing.T) {
	for expression, want := range map[string]string{
		`!Ref Absent`:                    "its condition IsLive is false",
		`!Ref AWS::Regoin`:               "not a pseudo parameter",
		`!If [Missing, 1, 2]`:            "condition Missing is not defined",
		`!If [Loop, 1, 2]`:               "depends on itself",
		"\n  - 1\n  - !If [IsTest, 1]":   "line 3: Fn::If takes",
		"\n  !Select [3, !Ref Names]":    "line 2: Fn::Select: cannot select nonexistent value at index 3",
		`!Select [-1, [a]]`:              "nonexistent value",
		`!FindInMap [Sizes, live, Disk]`: "unable to get mapping for Sizes::live::Disk",
		`!Join ["", [[a]]]`:              "must be a string",
		`!Split ["", a]`:                 "not of the right form",
		`!Sub "${Names}"`:                "${Names} is not a string",
		`!Sub [[a], {}]`:                 "Fn::Sub takes a string",
		`!Cidr [10.0.0.0/24, 3, 7]`:      "does not hold 3 subnets",
		`!Cidr [nonsense, 1, 1]`:         "not a CIDR block",
		`!Not [text]`:                    "must be true or false",
		`!And []`:                        "takes a list",
		`!ImportValue other`:             "no such export",
	} {
		if _, err := evaluate(t, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", expression, err, want)
		}
	}
}

func TestUnknownValuesAreEqualOnlyIfTheyMustBe(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`!Sub "a${Open}"`, `!Join ["", [a, !Ref Open]]`, true},
		{`!Split [",", !Join [",", !Ref Open]]`, `!Ref Open`, true},
		{`!Select [1, !Split ["` + Padding + `", !Sub "` + Padding + `${Open}"]]`, `!Ref Open`, true},
		{`!Ref Stored`, `/key`, false},
		{`!Ref Stored`, `!Ref Open`, false},
		{`!If [Unsure, 1, 2]`, `!If [Unsure, 2, 1]`, false},
		{`!Select [0, !Split [",", !Ref Open]]`, `!Ref Open`, false},
	} {
		a, errA := evaluate(t, c.a)
		b, errB := evaluate(t, c.b)
		if errA != nil || errB != nil || IsKnown(a) || a.Equal(b) != c.equal {
			t.Errorf("%s and %s: %v, %v, want equal %v", c.a, c.b, errA, errB, c.equal)
		}
	}
}

func TestRewriteChangesOnlyRealReferences(t *testing.T) {
	replacements := map[Reference]*Node{
		{"Files", ""}: Reference{Name: "New"}.Node(), {"Files", "Arn"}: NewCall("Fn::ImportValue", NewString("x")),
	}
	for expression, want := range map[string]string{
		`[!Ref Files, !GetAtt Files.Arn, !GetAtt Files.Other, "${Files}"]`: `[{"Ref":"New"},{"Fn::ImportValue":"x"},{"Fn::GetAtt":"Files.Other"},"${Files}"]`,
		`!Sub "${!Files} ${Files}"`:                                        `{"Fn::Sub":"${!Files} ${New}"}`,
		`!Sub "${Files.Arn}/*"`:                                            `{"Fn::Sub":["${SplitterFilesArn}/*",{"SplitterFilesArn":{"Fn::ImportValue":"x"}}]}`,
		`!Sub ["${Files}", {Files: !Ref Files}]`:                           `{"Fn::Sub":["${Files}",{"Files":{"Ref":"New"}}]}`,
		`!Sub ["${Files} ${New}", {New: local}]`:                           `{"Fn::Sub":["${SplitterFiles} ${New}",{"New":"local","SplitterFiles":{"Ref":"New"}}]}`,
	} {
		n, _ := ParseDocument("value: " + expression)
		if got := Rewrite(n.Get("value"), func(r Reference) *Node { return replacements[r] }).JSON(); got != want {
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
	}
}

func TestDeepUnknownsStaySmallAndKeepTheirDynamicReferences(t *testing.T) {
	value, err := evaluate(t, nested(60, "!If [Unsure, a, %s]", `"{{resolve:ssm:/key}}"`))
	if err != nil || len(value.Text) > 1000 || CountDynamicReferences(value) != 1 {
		t.Errorf("got %d bytes, %v", len(value.Scalar()), err)
	}
}
