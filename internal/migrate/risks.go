package migrate

import (
	"fmt"
	"slices"

	"splitter/internal/cfn"
	"splitter/plan"
	"splitter/runbook"
)

func (survey *Survey) risks(p *runbook.Plan) []string {
	var risks []string
	for _, name := range p.Held {
		risks = append(risks, fmt.Sprintf("%s was deployed as %q, and Parameter Store now has %q. "+
			"The run holds the deployed value by making it a plain parameter. "+
			"Your next deploy must pass its key, %s, again, and will then use the new value.",
			name, p.Parameters[name].Resolved, survey.Stale[name], p.Parameters[name].Value))
	}
	for _, r := range p.Resources {
		written, _ := survey.Monolith.Template.Resource(r.ID)
		password := written.Properties().Get("MasterUserPassword")
		if r.Moves() && password != nil && !cfn.Mentions(password, "{{resolve:secretsmanager:") {
			risks = append(risks, fmt.Sprintf("Importing %s may set its master password to the template's value. "+
				"If the password has been changed outside CloudFormation, deploy the present one first.", r.ID))
		}
		if r.Recreate == plan.DeleteFirst {
			risks = append(risks, fmt.Sprintf("%s is deleted from %s before it is made anew in %s, "+
				"so it is missing for the length of a stack operation or two.", r.ID, r.From, r.To))
		}
	}
	risks = append(risks, policyRisks(p)...)
	if len(survey.Stacks) > 1 && len(p.To.Stacks) == 1 {
		return append(risks, "After the run this is one stack, which \"splitter deploy\" refuses. Deploy it as you did before the split.")
	}
	if len(survey.Stacks) > 1 {
		return append(risks, "Commit the layout with the run: until they agree, \"splitter deploy\" and \"splitter cdk\" refuse to deploy.")
	}
	if slices.ContainsFunc(p.Resources, func(r runbook.Resource) bool { return r.Path != "" }) {
		return append(risks, "This stack comes from CDK. The way you deploy it must change before the next cdk deploy, "+
			"which CloudFormation will refuse. Run \"splitter deploy\" in the folder with cdk.json instead, "+
			"or make \"splitter cdk -- <app command>\" the app in that file.")
	}
	if survey.Monolith.Template.Root.Get("Outputs", plan.ServerlessBucket+"Name") != nil {
		return append(risks, "CloudFormation will refuse \"serverless deploy\" from now on. "+
			"Run \"serverless package\", and give its folder to \"splitter deploy\".")
	}
	return append(risks, "CloudFormation will refuse the whole template from now on. "+
		"Deploy later versions with \"splitter deploy\", or from \"splitter render\".")
}
