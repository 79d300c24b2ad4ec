package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
)

func pack(t *testing.T, list string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(list)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return "v2:deflate64:" + base64.StdEncoding.EncodeToString(packed.Bytes())
}

func TestDecodeAnalytics(t *testing.T) {
	got, err := DecodeAnalytics(pack(t, `2.1.0!aws-cdk-lib.{Stack,aws_{s3.Bucket[{"a":"},]"},{}],sqs.Queue{,Policy}}},0.3.0!@aws-cdk/x.Y,node.js/v20.1.0!jsii-runtime.Runtime`))
	want := &CDK{Version: "2.1.0", Runtime: "node.js/v20.1.0", Classes: []string{
		"@aws-cdk/x.Y", "aws-cdk-lib.Stack", "aws-cdk-lib.aws_s3.Bucket", "aws-cdk-lib.aws_sqs.Queue", "aws-cdk-lib.aws_sqs.QueuePolicy",
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for name, value := range map[string]string{
		"another version": "v3:x", "no base64": "v2:deflate64:!!", "no gzip": "v2:deflate64:AAAA",
		"open brace": pack(t, "a{b"), "stray brace": pack(t, "a}b"), "open list": pack(t, "a[{"),
		"huge":                  pack(t, strings.Repeat("a", maxAnalytics+1)),
		"huge when spelled out": pack(t, strings.Repeat("a", 9000)+"{"+strings.Repeat("b,", 9000)+"}"),
	} {
		if _, err := DecodeAnalytics(value); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestConstructsBelowAStage(t *testing.T) {
	var got []string
	for _, c := range Constructs(cfntest.Parse(t, `
Resources:
  Fn: {Type: AWS::Lambda::Function, Metadata: {aws:cdk:path: Prod/Shop/Fn/Resource}}
  Role: {Type: AWS::IAM::Role, Metadata: {aws:cdk:path: Prod/Shop/Fn/Role/Resource}}
  Raw: {Type: AWS::SNS::Topic, Metadata: {aws:cdk:path: Prod/Shop/Raw}}
  Plain: {Type: AWS::SNS::Topic}
`).Resources()) {
		got = append(got, fmt.Sprintf("%d %s %s %s", c.Count, c.Name, c.Path, c.Type))
	}
	want := []string{
		"2 Fn Prod/Shop/Fn AWS::Lambda::Function", "1 Fn/Role Prod/Shop/Fn/Role AWS::IAM::Role", "1 Raw Prod/Shop/Raw AWS::SNS::Topic",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func findings(v Verdict) string {
	var out []string
	for _, f := range v.Findings {
		out = append(out, fmt.Sprintf("%s %s", f.Level, f.Title))
	}
	return strings.Join(out, "; ")
}

func TestCheckThresholds(t *testing.T) {
	for count, want := range map[int]string{349: "", 350: "warning Nearing the resource limit", 500: "warning Nearing the resource limit", 501: "error Too many resources"} {
		v := Check([]Stack{{Template: cfntest.Parse(t, fixture.Platform(count))}}, Limits{Warn: Crowded, Max: 500})
		if findings(v) != want || v.Passed != (count <= 500) {
			t.Errorf("%d resources: %q, passed %v", count, findings(v), v.Passed)
		}
	}
}

func TestCheckOtherQuotas(t *testing.T) {
	text := "Resources: {Topic: {Type: AWS::SNS::Topic}}\nOutputs:\n"
	for i := range 201 {
		text += fmt.Sprintf("  Out%d: {Value: x}\n", i)
	}
	v := Check([]Stack{{File: "t.yaml", Template: cfntest.Parse(t, text)}}, Limits{Warn: 9, Max: 9})
	if findings(v) != "error Too many outputs" || v.Findings[0].Line != 2 {
		t.Errorf("%+v", v.Findings)
	}
}

func TestExposed(t *testing.T) {
	s := Stack{File: "t.yaml", Env: cfn.Environment{Parameters: map[string]string{"Given": "Retain"}}, Template: cfntest.Parse(t, `Parameters: {Given: {Type: String}, Open: {Type: String}}
Resources:
  Kept: {Type: AWS::S3::Bucket, DeletionPolicy: RetainExceptOnCreate, UpdateReplacePolicy: Retain}
  ByParameter: {Type: AWS::S3::Bucket, DeletionPolicy: !Ref Given, UpdateReplacePolicy: !Ref Given}
  Stateless: {Type: AWS::IAM::Role}
  Bare: {Type: AWS::Serverless::SimpleTable}
  Snapshot: {Type: AWS::RDS::DBCluster, DeletionPolicy: Snapshot}
  Half: {Type: AWS::S3::Bucket, DeletionPolicy: Retain}
  Unsure: {Type: AWS::S3::Bucket, DeletionPolicy: !Ref Open}
`)}
	var got []string
	for _, f := range Check([]Stack{s}, Limits{Warn: 9, Max: 9, RequireRetain: true}).Findings {
		got = append(got, fmt.Sprintf("%d %s %s", f.Line, f.Level, strings.Fields(f.Message)[0]))
	}
	if diff := cmp.Diff([]string{"6 error Bare", "7 error Snapshot", "8 warning Half", "9 error Unsure"}, got); diff != "" {
		t.Error(diff)
	}
	if !Check([]Stack{s}, Limits{Warn: 9, Max: 9}).Passed {
		t.Error("Retain was required without being asked for")
	}
}

func TestAnnotationEscapes(t *testing.T) {
	f := Finding{Level: Error, File: "a,b:c%\n.yaml", Line: 7, Title: "x::y", Message: "100%\r\n::add-mask::z"}
	if want := "::error file=a%2Cb%3Ac%25%0A.yaml,line=7,title=x%3A%3Ay::100%25%0D%0A::add-mask::z"; f.Annotation() != want {
		t.Errorf("got %s", f.Annotation())
	}
}
