package sam

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/toolchain"
	"splitter/plan"
)

const (
	heading  = "Transform: AWS::Serverless-2016-10-31\n"
	function = "Fn: {Type: AWS::Serverless::Function, Properties: {Runtime: python3.13, Handler: a.h, CodeUri: 's3://b/k'}}"
	rotation = "App: {Type: AWS::Serverless::Application, Properties: {Location: {ApplicationId: arn, SemanticVersion: 1.0.0}}}"
)

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q in the error, got: %v", phrase, err)
		}
	}
}

func TestTheSAMFormIsRecognised(t *testing.T) {
	for text, want := range map[string]bool{
		heading + "Resources: {" + function + "}":                                          true,
		heading + "Resources: {'Fn::ForEach::All': [Name, [A], {" + function + "}]}":       true,
		heading + "Resources: {Topic: {Type: AWS::SNS::Topic, Connectors: {ToQueue: {}}}}": true,
		heading + "Resources: {" + rotation + "}":                                          false,
		heading + "Resources: {Topic: {Type: AWS::SNS::Topic}}":                            false,
		"Resources: {" + function + "}":                                                    false,
	} {
		if got := plan.InSAMForm(cfntest.Parse(t, text)); got != want {
			t.Errorf("InSAMForm is %v for:\n%s", got, text)
		}
	}
}

func TestOnlyAPackagedTemplateCanBeDeployed(t *testing.T) {
	const include = "{'Fn::Transform': {Name: 'AWS::Include', Parameters: {Location: api.yaml}}}"
	for _, c := range []struct {
		kind, properties, globals string
		isPackaged                bool
	}{
		{"Function", "{CodeUri: 's3://b/k'}", "{CodeUri: src/}", true},
		{"Function", "{CodeUri: {Bucket: b, Key: k}}", "{}", true},
		{"Function", "{InlineCode: pass}", "{CodeUri: src/}", true},
		{"Function", "{Handler: a.h}", "{CodeUri: 's3://b/k'}", true},
		{"Function", "{PackageType: Image, ImageUri: 'repository:tag'}", "{}", true},
		{"Application", "{Location: 'https://b.s3.amazonaws.com/k'}", "{}", true},
		{"Function", "{CodeUri: src/}", "{}", false},
		{"Function", "{Handler: a.h}", "{CodeUri: src/}", false},
		{"Function", "{Handler: a.h}", "{}", false},
		{"Function", "{PackageType: Image}", "{}", false},
		{"LayerVersion", "{ContentUri: ./layer}", "{}", false},
		{"Application", "{Location: child.yaml}", "{}", false},
		{"Api", "{DefinitionBody: " + include + "}", "{}", false},
		{"GraphQLApi", "{Resolvers: {Query: {list: {CodeUri: list.js}}}}", "{}", false},
	} {
		text := heading + "Globals: {Function: " + c.globals +
			"}\nResources: {Thing: {Type: AWS::Serverless::" + c.kind + ", Properties: " + c.properties + "}}"
		version, _ := Source{cfntest.Parse(t, text)}.Version(t.Context(), toolchain.Target{})
		if !c.isPackaged {
			wantError(t, version.Undeployable, "Thing", "sam package")
		} else if version.Undeployable != nil {
			t.Errorf("%v, for:\n%s", version.Undeployable, text)
		}
	}
}

// copying stands in for a translator that writes the parameters that it reads into the Description.
func copying(jobs *[]Job, reads ...string) Translator {
	return func(_ context.Context, job Job) (Translation, error) {
		*jobs = append(*jobs, job)
		description := strings.Join(job.Features, "")
		for _, name := range reads {
			description += job.Parameters.Get(name).Scalar()
		}
		root := job.Template.Without("Transform").With("Description", cfn.NewString(description))
		return Translation{Text: root.JSON(), Version: "1.2.3", Parameters: reads}, nil
	}
}

func TestTheTranslatorNeverSeesANoEchoValue(t *testing.T) {
	request := Request{
		Template: cfntest.Parse(t, "Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]\n"+
			"Parameters: {Key: {Type: String, NoEcho: true}, Stage: {Type: String}, Unset: {Type: String}}\n"+
			"Resources: {"+function+", Topic: {Type: AWS::SNS::Topic, Properties: {DisplayName: !Ref Key, TopicName: !Ref Stage}}}"),
		Env: cfn.Environment{Region: "us-east-1", Parameters: map[string]string{"Key": "hunter2", "Stage": "prod"}},
	}
	var jobs []Job
	expanded, err := copying(&jobs, "Stage").Expand(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if got := expanded.Root.Get("Resources", "Topic", "Properties").JSON(); got != `{"DisplayName":{"Ref":"Key"},"TopicName":"prod"}` {
		t.Errorf("the topic has %s", got)
	}
	if !IsExpanded(expanded) || !slices.Equal(expanded.Transforms(), []string{cfn.LanguageExtensions}) {
		t.Errorf("the result is not marked, or does not leave the secret to CloudFormation's transform:\n%s", expanded.Text())
	}
	_, err = copying(&jobs, "Key").Expand(t.Context(), request)
	if wantError(t, err, "NoEcho parameter Key"); !errors.As(err, new(*UnsupportedError)) {
		t.Error("another translator would not help, and the error does not say so")
	}
	_, err = copying(&jobs, "Unset").Expand(t.Context(), request)
	wantError(t, err, "Unset", "--parameter")
	for _, job := range jobs {
		if strings.Contains(job.document(), "hunter2") {
			t.Errorf("the translator was given %s", job.document())
		}
	}
}

func TestWhatOnlyCloudFormationCanRunStaysForIt(t *testing.T) {
	var jobs []Job
	request := Request{
		Template: cfntest.Parse(t, "Transform: [AWS::Serverless-2016-10-31, Audit]\nResources: {"+function+", "+rotation+"}"),
	}
	_, err := copying(&jobs).Expand(t.Context(), request)
	wantError(t, err, "the macro Audit")
	outline, err := copying(&jobs).Outline(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	application, _ := outline.Resource("App")
	if len(outline.Transforms()) != 2 || application.Type != applicationType || strings.Contains(jobs[0].document(), applicationType) {
		t.Errorf("the translator was given %s, and the result is %s", jobs[0].document(), outline.Text())
	}
}

func TestIncludedDocumentsAreReadFirst(t *testing.T) {
	request := Request{
		Template: cfntest.Parse(t, heading+`Parameters: {Stage: {Type: String, Default: prod}}
Resources:
  Api:
    Type: AWS::Serverless::Api
    Properties:
      DefinitionBody:
        Fn::Transform: {Name: AWS::Include, Parameters: {Location: !Sub "s3://parts/${Stage}.yaml"}}`),
	}
	var jobs []Job
	_, err := copying(&jobs).Expand(t.Context(), request)
	wantError(t, err, "AWS::Include")
	request.Fetch = func(_ context.Context, bucket, key string) ([]byte, error) {
		return []byte("info: " + bucket + "/" + key), nil
	}
	if _, err := copying(&jobs).Expand(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	if got := jobs[0].Template.Get("Resources", "Api", "Properties", "DefinitionBody").JSON(); got != `{"info":"parts/prod.yaml"}` {
		t.Errorf("the definition is %s", got)
	}
}

func TestTheTranslatorIsGivenAttributesAsLists_F110(t *testing.T) {
	var jobs []Job
	text := heading + "Resources: {" + function + "}\nOutputs: {Version: {Value: !GetAtt Fn.Version.Version}}"
	if _, err := copying(&jobs).Expand(t.Context(), Request{Template: cfntest.Parse(t, text)}); err != nil {
		t.Fatal(err)
	}
	if got := jobs[0].Template.Get("Outputs", "Version", "Value").JSON(); got != `{"Fn::GetAtt":["Fn","Version.Version"]}` {
		t.Errorf("it is given %s", got)
	}
}

func TestJobsThatDifferOnlyInWhatIsNotReadRunOnce(t *testing.T) {
	var jobs []Job
	translate := Remembering(copying(&jobs, "Read"))
	template := cfntest.Parse(t, heading+"Parameters: {Read: {Type: String}, Unread: {Type: String}}\nResources: {"+function+"}")
	for i, c := range []struct {
		region, read, unread string
		runs                 int
	}{{"us-east-1", "a", "a", 1}, {"us-east-1", "a", "b", 1}, {"us-east-1", "b", "b", 2}, {"eu-west-1", "b", "b", 3}, {"us-east-1", "a", "c", 3}} {
		env := cfn.Environment{Region: c.region, Parameters: map[string]string{"Read": c.read, "Unread": c.unread}}
		expanded, err := translate.Expand(t.Context(), Request{Template: template, Env: env})
		if err != nil || len(jobs) != c.runs || expanded.Section("Description").Scalar() != c.read {
			t.Fatalf("job %d: %d runs, want %d; error %v", i, len(jobs), c.runs, err)
		}
	}
}

func TestAMissingPythonNamesTheCommandThatMendsIt(t *testing.T) {
	t.Setenv(PythonVariable, "no-such-python")
	_, err := Python(t.Context(), Job{})
	if wantError(t, err, "no-such-python -m pip install aws-sam-translator"); !errors.Is(err, ErrNoTranslator) {
		t.Errorf("got %v", err)
	}
}
