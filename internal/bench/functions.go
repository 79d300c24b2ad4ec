package main

import (
	"fmt"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/fixture"
	"splitter/internal/serverless"
)

// samTemplate is an API that expands to at most so many resources. The release is that of every function's code.
func samTemplate(resources, release int) string {
	const shared, each = 5, 3
	var text strings.Builder
	text.WriteString("Transform: " + cfn.Serverless + "\nResources:\n  Orders: {Type: AWS::Serverless::SimpleTable}\n  Files: {Type: AWS::S3::Bucket}\n")
	for i := range (resources - shared) / each {
		fmt.Fprintf(&text, `  Task%[1]dFunction:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: app.handler
      CodeUri: s3://code/release-%[2]d.zip
      Environment: {Variables: {TABLE: !Ref Orders, FILES: !Ref Files}}
      Events: {Get: {Type: Api, Properties: {Path: /task%[1]d, Method: get}}}
`, i, release)
	}
	return text.String()
}

// serverlessPackage gives the files of a packaged service of at most so many resources, for the stack jobs-prod.
func serverlessPackage(folder string, resources, release int) (map[string]string, error) {
	const shared, each = 3, 3
	directory := fmt.Sprint("serverless/jobs/prod/", release)
	var text strings.Builder
	text.WriteString(`Resources:
  ServerlessDeploymentBucket: {Type: AWS::S3::Bucket}
  Files: {Type: AWS::S3::Bucket}
  IamRoleLambdaExecution:
    Type: AWS::IAM::Role
    Properties: {AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]}}
`)
	for i := range (resources - shared) / each {
		fmt.Fprintf(&text, `  Job%[1]dLogGroup: {Type: AWS::Logs::LogGroup, Properties: {LogGroupName: /aws/lambda/jobs-prod-job%[1]d}}
  Job%[1]dLambdaFunction:
    Type: AWS::Lambda::Function
    DependsOn: [Job%[1]dLogGroup]
    Properties:
      FunctionName: jobs-prod-job%[1]d
      Runtime: nodejs22.x
      Handler: app.handler
      Role: !GetAtt IamRoleLambdaExecution.Arn
      Code: {S3Bucket: !Ref ServerlessDeploymentBucket, S3Key: %[2]s/jobs.zip}
      Environment: {Variables: {FILES: !Ref Files}}
  Job%[1]dLambdaVersion%[3]d: {Type: AWS::Lambda::Version, DeletionPolicy: Retain, Properties: {FunctionName: !Ref Job%[1]dLambdaFunction}}
`, i, directory, release)
	}
	t, err := cfn.Parse(text.String())
	if err != nil {
		return nil, err
	}
	return map[string]string{
		folder + "/" + serverless.TemplateFile: t.Root.JSON(),
		folder + "/jobs.zip":                   fmt.Sprint("code ", release),
		folder + "/serverless-state.json": fmt.Sprintf(
			`{"service": {"service": "jobs", "provider": {"region": %q}}, "package": {"artifactDirectoryName": %q}}`, fixture.Region, directory),
	}, nil
}
