package transform

import (
	"strings"

	"splitter/internal/cfn"
)

// hostedRotation gives each HostedRotationLambda a nested stack that holds the function.
func (p *processor) hostedRotation(root *cfn.Node) (*cfn.Node, error) {
	resources := root.Get("Resources")
	for id, schedule := range entries(resources) {
		properties := schedule.Get("Properties")
		hosted := properties.Get("HostedRotationLambda")
		if typeOf(schedule) != "AWS::SecretsManager::RotationSchedule" || hosted == nil {
			continue
		}
		if properties.Get("RotationLambdaARN") != nil {
			return nil, refusal("Can only specify either HostedRotationLambda or RotationLambdaARN.")
		}
		nested := id + "HostedRotationLambda"
		if resources.Get(nested) != nil {
			return nil, refusal("The logical id " + nested + " is already in use.")
		}
		parameters := fields{"endpoint": sub("https://secretsmanager.${AWS::Region}.${AWS::URLSuffix}", nil)}
		for name, value := range entries(hosted.Without("RotationType")) {
			name = strings.TrimPrefix(name, "RotationLambda")
			if name == "Name" {
				name = "functionName"
			}
			parameters[name] = value
		}
		resources = with(resources, nested, pick(schedule, "Condition").and(fields{
			"Type": str("AWS::CloudFormation::Stack"),
			"Properties": object(fields{
				"TemplateURL": p.presignedTemplate("SecretsManager"+hosted.Get("RotationType").Scalar(), "latest"),
				"Parameters":  object(parameters),
			}),
		}))
		properties = with(properties.Without("HostedRotationLambda"), "RotationLambdaARN", getAtt(nested, "Outputs.RotationLambdaARN"))
		resources = with(resources, id, with(schedule, "Properties", properties))
	}
	return with(root, "Resources", resources), nil
}
