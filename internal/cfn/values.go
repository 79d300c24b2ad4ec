package cfn

import (
	"errors"
	"strings"
)

// ParseValues reads a file of parameter values: a plain map, that map under "Parameters" as
// CodePipeline has it, or the AWS CLI's list of ParameterKey and ParameterValue, or of "Key=Value".
// Values may be secret, so no error quotes one.
func ParseValues(text string) (map[string]string, error) {
	root, err := ParseDocument(text)
	if err != nil {
		return nil, withoutQuotation(err)
	}
	if nested := root.Get("Parameters"); nested.Is(Map) || nested.Is(List) {
		root = nested
	}
	if root.IsScalar() || root.Is(Null) {
		return nil, Errorf(root.Line, "expected a map of names to values, or a list of ParameterKey and ParameterValue")
	}
	fields := root.Entries()
	for _, item := range root.Elements() {
		name, value := item.Get("ParameterKey").Scalar(), item.Get("ParameterValue")
		if key, text, ok := strings.Cut(item.Scalar(), "="); ok {
			name, value = key, NewString(text)
		}
		if name != "" && value == nil && item.Get("UsePreviousValue").Scalar() == "true" {
			continue
		}
		if name == "" || value == nil {
			return nil, Errorf(item.Line, "each entry of the list needs a ParameterKey and a ParameterValue")
		}
		fields = append(fields, Field{Key: name, Value: value, Line: item.Line})
	}
	return Values(fields)
}

// Values reads the entries of a map as parameter values.
func Values(fields []Field) (map[string]string, error) {
	values := map[string]string{}
	for _, f := range fields {
		switch {
		case f.Value.Is(Map) || len(f.Value.Strings()) < len(f.Value.Items):
			return nil, Errorf(f.Line, "the value of %s must be text or a list of texts; put it in quotes", f.Key)
		case f.Value.Is(Null) && f.Value.plain == "":
			// YAML reads a value that starts with # or & as nothing at all.
			return nil, Errorf(f.Line, "%s has no value; put the value in quotes, even an empty one", f.Key)
		case f.Value.plain != "":
			// A parameter is text, so a password such as "no" must not turn into "false".
			values[f.Key] = f.Value.plain
		default:
			values[f.Key] = strings.Join(f.Value.Strings(), ",")
		}
	}
	return values, checkKeys(fields)
}

// withoutQuotation rewords a syntax error, in which the reader quotes what it could not read.
func withoutQuotation(err error) error {
	fault, ok := errors.AsType[*Error](err)
	if ok && (strings.HasPrefix(fault.Message, "invalid ") || strings.HasPrefix(fault.Message, "!")) {
		return Errorf(fault.Line, "this is not valid JSON or YAML; put each value in quotes")
	}
	return err
}

// ReadValues is ParseValues for a file.
func ReadValues(path string) (map[string]string, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	values, err := ParseValues(text)
	if err != nil {
		return nil, InFile(path, err)
	}
	return values, nil
}
