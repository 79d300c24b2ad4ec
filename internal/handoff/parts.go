package handoff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/plan"
)

// refusalParameter reads a key that does not exist, so CloudFormation refuses its template from any tool (F56).
// Since it is never deployed, it is in the way of nothing later.
const refusalParameter = plan.Reserved + "Refusal"

// held gives parts that can be listed and compared, and not deployed.
func (o Options) held(s cdk.Stack, steps []deploy.Step, command string, obstacle error) outcome {
	text := refusal(s.Name, command, obstacle)
	guard := cfn.NewMap(
		cfn.Pair("Type", cfn.NewString(cfn.StoredString)),
		cfn.Pair("Default", cfn.NewString(plan.LinkRoot(s.Name)+"deploy-this-version-with-splitter-deploy")))
	var parts []cdk.Part
	for _, step := range steps {
		step.Template = step.Template.WithEntry("Parameters", refusalParameter, guard)
		parts = append(parts, o.partOf(s, step, Check{Refusal: text}))
	}
	return outcome{parts: parts, notes: []string{text}}
}

func refusal(source, command string, obstacle error) string {
	reasons := slices.DeleteFunc(strings.Split(obstacle.Error(), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return fmt.Sprintf("cdk deploy cannot take this version of %s:\n  %s\n  Deploy it with: %s",
		source, strings.Join(reasons, "\n  "), command)
}

// checkedParts gives parts that cdk deploy takes if their checks pass. found holds the deployed stacks' fingerprints.
func (o Options) checkedParts(s cdk.Stack, steps []deploy.Step, check Check, found map[string]string) []cdk.Part {
	check.Environment = environmentOf(s)
	for _, step := range steps {
		check.Parts = append(check.Parts, Fingerprints{Name: step.Name, Found: found[step.Name], Final: fingerprint(step.Template)})
	}
	var parts []cdk.Part
	for _, step := range steps {
		check.Part, check.After = step.Name, step.After
		parts = append(parts, o.partOf(s, step, check))
	}
	return parts
}

func (o Options) partOf(s cdk.Stack, step deploy.Step, check Check) cdk.Part {
	// A check holds only strings, which always encode.
	encoded, _ := json.Marshal(check)
	return cdk.Part{
		Name: step.Name, Suffix: step.Name[len(s.Name):], Template: step.Template,
		Protected: step.NeedsProtection(), Role: step.Layer.Role,
		Check: append(slices.Clone(o.CheckCommand), string(encoded)),
	}
}
