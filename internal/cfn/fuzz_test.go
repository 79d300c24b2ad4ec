package cfn

import (
	"os"
	"testing"

	"splitter/internal/testenv"
)

// No text makes reading, expanding, checking or evaluating panic, and what is written reads back the same.
func FuzzTemplate(f *testing.F) {
	for _, name := range []string{"conditions", "sub-escapes", "yaml-scalars"} {
		text, err := os.ReadFile(testenv.Trap(name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add(evaluated)
	f.Add(looping +
		`  Fn::ForEach::L: [N, !Ref Teams, {"R${N}": {Type: T, P: !If [!Sub "C${N}", !Cidr [10.0.0.0/8, 2, 8], {Ref: !Sub "R${N}"}]}}]`)
	f.Add(`{"Resources": {"A": {"Type": "T", "P": {"Fn::Select": [0, {"Fn::Split": [",", "\u00e9,1.10"]}]}}} /* why */}`)
	f.Add("a: &a {Type: T}\nResources:\n  A: {<<: *a}\n  B:\n    Type: T\n    P:\n    - >-\n      x\n    # why\n    - k: |+\n        y\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		if expanded, _ := analyse(text); expanded != nil {
			eval := NewEvaluator(expanded, Environment{})
			for _, condition := range expanded.Section("Conditions").Entries() {
				_, _ = eval.Condition(condition.Key)
			}
			expanded.Needs(expanded.Root)
		}
		parsed, err := Parse(text)
		if err != nil {
			return
		}
		for _, written := range []*Template{parsed.WithRoot(rebuilt(parsed.Root, 3)), New(parsed.Root, JSON), New(rebuilt(parsed.Root, MaxDepth), YAML)} {
			if again, err := ParseDocument(written.Text()); err != nil || !again.Equal(parsed.Root) {
				t.Errorf("it was written as something else (%v):\n%s", err, written.Text())
			}
		}
	})
}

// A string is cut without loss, and rewriting its references leaves its value alone.
func FuzzSub(f *testing.F) {
	for _, seed := range []string{"${A}/${!A}/${ A.Arn }", "$${A}}${", "${Local}${AWS::Region}${}", "${SplitterA}${A}"} {
		f.Add(seed)
	}
	eval := NewEvaluator(New(NewMap(), JSON), Environment{})
	f.Fuzz(func(t *testing.T, text string) {
		if joined := JoinSub(ParseSub(text)); joined != text {
			t.Fatalf("put together again as %q", joined)
		}
		call := NewCall("Fn::Sub", NewList(NewString(text), NewMap(Pair("Local", NewString("x")))))
		before, err := eval.Eval(call)
		if err != nil {
			return
		}
		after, err := eval.Eval(Rewrite(call, func(r Reference) *Node {
			if r.Name != "A" {
				return nil
			}
			return NewCall("Fn::Join", NewList(NewString(""), NewList(r.Node())))
		}))
		if err != nil || !before.Equal(after) {
			t.Errorf("%s became %s: %v", before.JSON(), after.JSON(), err)
		}
	})
}
