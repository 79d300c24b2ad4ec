package transform

import (
	"strconv"

	"splitter/internal/cfn"
)

func (o owner) stateMachine() {
	p := o.properties
	properties := fields{
		"StateMachineName": p.Get("Name"), "StateMachineType": p.Get("Type"), "RoleArn": o.executionRole("states"),
		"LoggingConfiguration": p.Get("Logging"), "TracingConfiguration": p.Get("Tracing"), "Tags": o.tags("stateMachine"),
	}
	substitutions := p.Get("DefinitionSubstitutions")
	switch definition := p.Get("Definition"); {
	case definition != nil:
		count := 0
		properties["DefinitionString"] = str(cfn.ReplaceCalls(definition, func(expression *cfn.Node) *cfn.Node {
			count++
			name := "definition_substitution_" + strconv.Itoa(count)
			substitutions = with(substitutions, name, expression)
			return str("${" + name + "}")
		}).JSON())
	case p.Get("DefinitionUri") != nil:
		properties["DefinitionS3Location"] = s3Location(p.Get("DefinitionUri"))
	default:
		o.refuse("Either 'Definition' or 'DefinitionUri' property must be specified.")
	}
	o.emitMain(o.id, "AWS::StepFunctions::StateMachine", properties.and(fields{"DefinitionSubstitutions": substitutions}))
	target{owner: o, name: getAtt(o.id, "Name"), arn: ref(o.id), machine: true}.events()
}
