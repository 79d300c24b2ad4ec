package plan_test

import (
	"testing"

	"splitter/internal/cfn/cfntest"
	"splitter/plan"
)

func TestWhatTransformsAddIsCountedOrNamed(t *testing.T) {
	const (
		sam     = "Transform: AWS::Serverless-2016-10-31\n"
		include = "'Fn::Transform': {Name: 'AWS::Include', Parameters: {Location: 's3://b/k'}}"
	)
	for _, c := range []struct {
		text    string
		count   int
		mayGrow string
	}{
		{"Transform: AWS::SecretsManager-2024-09-16\nResources: {R: {Type: AWS::SecretsManager::RotationSchedule, Properties: {HostedRotationLambda: {}}}}", 2, ""},
		{sam + "Resources: {R: {Type: AWS::Serverless::Application, Properties: {Location: {ApplicationId: a}}}}", 1, ""},
		{"Resources: {R: {Type: AWS::ApiGateway::RestApi, Properties: {Body: {" + include + "}}}}", 1, ""},
		{sam + "Resources: {R: {Type: AWS::Serverless::Function}}", 1, "the transform AWS::Serverless-2016-10-31"},
		{"Transform: Audit\nResources: {R: {Type: AWS::SNS::Topic}}", 1, "the transform Audit"},
		{"Resources: {R: {Type: AWS::SNS::Topic}, " + include + "}", 1, "its Fn::Transform"},
		{"Resources: {R: {Type: Shop::S3::Bucket::MODULE}}", 1, "the module R"},
	} {
		template := cfntest.Parse(t, c.text)
		if count, mayGrow := plan.Count(template), plan.MayGrow(template); count != c.count || mayGrow != c.mayGrow {
			t.Errorf("got %d and %q, want %d and %q, for:\n%s", count, mayGrow, c.count, c.mayGrow, c.text)
		}
	}
}
