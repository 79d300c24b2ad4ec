package cdk

import (
	"cmp"
	"fmt"
	"strings"

	"splitter/internal/cfn"
)

const pipelineType = "AWS::CodePipeline::Pipeline"

// CheckPipelines fails if a pipeline among the app's stacks deploys s with a CloudFormation action.
// The app builds such actions before splitter sees the assembly, so they know of no other part.
func (s Stack) CheckPipelines(all []Stack) error {
	for _, holder := range all {
		// A template that cannot be read cannot be deployed either.
		text, _ := cfn.ReadText(holder.TemplatePath)
		if !strings.Contains(text, pipelineType) {
			continue
		}
		t, err := cfn.Parse(text)
		if err != nil {
			return cfn.InFile(holder.TemplatePath, err)
		}
		for _, r := range t.Resources() {
			if r.Type == pipelineType && s.isDeployedBy(r, holder) {
				return fmt.Errorf("the pipeline %s in %s deploys %s as one stack, and would never deploy the stacks that are split off\n"+
					"  Take the stage out of the pipeline, and add a step that runs: splitter deploy --stack %[3]s --yes\n"+
					"  examples/cdk-pipeline shows how", r.ID, holder.Path, s.Name)
			}
		}
	}
	return nil
}

func (s Stack) isDeployedBy(pipeline cfn.Resource, holder Stack) bool {
	for _, stage := range pipeline.Properties().Get("Stages").Elements() {
		for _, action := range stage.Get("Actions").Elements() {
			region := cmp.Or(action.Get("Region").Scalar(), holder.Region)
			// Stages of several accounts may give their stacks one name. The action's role is in the stack's account.
			role := action.Get("RoleArn")
			isInAnotherRegion := s.Region != "" && region != "" && region != s.Region
			isInAnotherAccount := s.Account != "" && cfn.Mentions(role, "-deploy-role-") && !cfn.Mentions(role, s.Account)
			isElsewhere := isInAnotherRegion || isInAnotherAccount
			isCloudFormation := action.Get("ActionTypeId", "Provider").Scalar() == "CloudFormation"
			if isCloudFormation && action.Get("Configuration", "StackName").Scalar() == s.Name && !isElsewhere {
				return true
			}
		}
	}
	return false
}
