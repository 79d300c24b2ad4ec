package cfn

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// analyse does all that a command does with a template before it places anything.
func analyse(text string) (*Template, error) {
	t, err := Parse(text)
	if err == nil {
		t, err = t.Expand(Environment{})
	}
	if err != nil {
		return nil, err
	}
	if err := t.Validate(); err != nil {
		return t, err
	}
	_, err = NewEvaluator(t, Environment{}).Eval(t.Section("Resources"))
	return t, err
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	const yamlText = "Resources:\n  Files:\n    Type: T\n    Text: |\n      é\n      b\n"
	const jsonText = "{\n  \"Resources\": {\n    \"Files\": {\"Type\": \"T\", \"Text\": \"é\\nb\\n\"}\n  }\n}"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(jsonText)
	for name, text := range map[string]string{
		"crlf.yaml":    strings.ReplaceAll(yamlText, "\n", "\r\n"),
		"bom.template": "\ufeff" + yamlText, "noextension": "---\n# why\n" + yamlText + "...\n",
		"tabs.json": strings.ReplaceAll(jsonText, "  ", "\t"), "json.yaml": "\ufeff" + strings.ReplaceAll(jsonText, "\n", "\r\n"),
		"comments.json": "// why\n" + strings.Replace(jsonText, "}\n", "}, /* more to come */\n", 1), "powershell.json": utf16,
		"merged.yaml": "Metadata: &base {Type: T, Text: other}\nResources:\n  Files: {Text: \"é\\nb\\n\", <<: *base}",
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFile(path); err != nil || !got.Section("Resources").Equal(mustParse(t, yamlText).Section("Resources")) {
			t.Errorf("%s is not read as the clean file is: %v", name, err)
		}
	}
}

func TestFaultsAreNamedWithTheirLines(t *testing.T) {
	const opening = "Resources:\n  A:\n    Type: T\n"
	for text, want := range map[string]string{
		"":                                      "not a CloudFormation template",
		"Resources: {}":                         "at least one resource",
		"Resources:\n  A:\n  Type: T":           "line 2: resource A has no Type",
		opening + "  A: {Type: T}":              `line 4: duplicate key "A", first used on line 2`,
		opening + "\tB: 1":                      "line 4: invalid YAML: the line is indented with a tab",
		opening + "    P:\u00a0a\n    Q: b":     "line 4: invalid YAML: a no-break space",
		opening + "    P: !Reff B":              "line 4: !Reff is not a CloudFormation function",
		opening + "    P: {{resolve:ssm:a}}":    "line 4: a key must be text",
		opening + "    P: caf\xe9":              "line 4: this is not UTF-8",
		opening + "---\nb: 1":                   "line 5: a second YAML document",
		opening + "Outputs: [a]":                "line 4: Outputs must be a map",
		opening + "    P: !Sub ${B.Arn}":        `line 4: A refers to the resource or parameter "B"`,
		opening + "    DependsOn: B":            `line 4: A refers to the resource "B"`,
		opening + "    P: !If [C, 1, 2]":        `line 4: A refers to the condition "C"`,
		opening + "    P: !Ref A":               "line 2: A and A depend on each other",
		opening + "  b-c: {Type: T}":            `line 4: "b-c" is not a valid logical id`,
		opening + "  Fn::ForEach::L: []":        "line 4: Fn::ForEach::L needs \"Transform",
		"{\n\"Resources\": {\n\"A\" 1}}":        "line 3: invalid JSON",
		"{\"Resources\": 1,\n\"Resources\": 2}": `line 2: duplicate key "Resources"`,
	} {
		if _, err := analyse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

// nested wraps the core in the format, at its %s, again and again.
func nested(times int, format, core string) string {
	for range times {
		core = fmt.Sprintf(format, core)
	}
	return core
}

func TestBombsAreRefused(t *testing.T) {
	const resource, extended = "Resources:\n  A:\n    Type: T\n    P: ", "Transform: AWS::LanguageExtensions\n"
	aliases := "a0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	long, many := strings.Repeat("x", 1<<16), "["+strings.Repeat("x,", 2000)+"x]"
	for name, c := range map[string]struct{ text, want string }{
		"size":          {strings.Repeat(" ", MaxBytes+1), "larger than the limit of 20 MB"},
		"YAML depth":    {resource + nested(300, "[%s]", "x"), "deeper than the limit of 200"},
		"JSON depth":    {strings.Repeat("[", 1e5), "deeper than the limit of 200"},
		"aliases":       {aliases, "aliases expand"},
		"a long alias":  {"a: &a " + long + "\nb: [" + strings.Repeat("*a,", 2000) + "]", "aliases expand"},
		"its own alias": {"a: &a [*a]", "limit"},
		"loops":         {extended + resource + nested(9, "{'Fn::ForEach::L': [N, "+many+", %s]}", "{}"), "Fn::ForEach expands"},
		"loops' products": {
			extended + "Resources: " + nested(2, "{'Fn::ForEach::L': [N, "+many+", %s]}", "{R: {Type: T}}"), "limit of 20000",
		},
		"a loop's text": {extended + resource + "{'Fn::ForEach::L': [N, [" + long +
			"], {K: !Sub '" + strings.Repeat("${N}", 2000) + "'}]}", "Fn::ForEach expands"},
		"Fn::Sub":    {resource + nested(60, "!Sub ['${a}${a}', {a: %s}]", "x"), "longer than the limit of 2 MB"},
		"Fn::Join":   {resource + nested(40, "!Join [xxxxxxxxxxxxxxxx, !Split [x, %s]]", "x"), "longer than the limit of 2 MB"},
		"Fn::Base64": {resource + nested(150, "{'Fn::Base64': %s}", "x"), "longer than the limit of 2 MB"},
		"Fn::Select": {resource + nested(60, "!Select [%s, [a]]", "5"), "nonexistent value"},
	} {
		if _, err := analyse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %q", name, err, c.want)
		}
	}
}

func TestParseValues(t *testing.T) {
	want := map[string]string{"Word": "no", "Pin": "0123", "List": "a,b", "Empty": ""}
	for _, text := range []string{
		"Word: no # why\r\nPin: 0123\r\nList: [a, b]\r\nEmpty: ''",
		"\ufeff{\"Parameters\": {\"Word\": \"no\",\t\"Pin\": \"0123\", \"List\": \"a,b\", \"Empty\": \"\"}}",
		`["Word=no", "Pin=0123", "List=a,b", "Empty="]`,
		`[{"ParameterKey": "Word", "ParameterValue": "no"}, {"ParameterKey": "Pin", "ParameterValue": "0123"}, {"ParameterKey": "Old", "UsePreviousValue": true},
		  {"ParameterKey": "List", "ParameterValue": "a,b"}, {"ParameterKey": "Empty", "ParameterValue": ""}]`,
	} {
		if got, err := ParseValues(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestParseValuesNeverQuotesAValue(t *testing.T) {
	for _, value := range []string{"!hunter2", "*hunter2", "&hunter2", "#hunter2", "{hunter2}", "@hunter2", "hunter2: x", `"hunter2`, "[[hunter2]]", "hunter2\nKey: 2"} {
		if _, err := ParseValues("Key: " + value); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "line ") {
			t.Errorf("%q gave %v", value, err)
		}
	}
}

func TestEmptyParametersFileIsRefused(t *testing.T) {
	if _, err := ParseValues("\n"); err == nil {
		t.Error("a failed export would be read as no values")
	}
}

func TestAllows(t *testing.T) {
	template := mustParse(t, `Parameters:
  One: {Type: String, AllowedValues: [live, 1]}
  Many: {Type: CommaDelimitedList, AllowedValues: [a, b]}
  Free: {Type: String}
Resources: {A: {Type: T}}`)
	for given, want := range map[string]bool{"One=live": true, "One=1": true, "One=Live": false, "One=": false, "Many=a, b": true, "Many=a,c": false, "Free=": true} {
		name, value, _ := strings.Cut(given, "=")
		if p, _ := template.Parameter(name); p.Allows(value) != want {
			t.Errorf("%s: want %v", given, want)
		}
	}
}
