package runbook

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/plan"
)

// openPolicy stands in for no policy, since one can be edited but never removed (F47).
const openPolicy = `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"}]}`

const policyResource = "LogicalResourceId/"

func statements(policy string) []*cfn.Node {
	document, _ := cfn.ParseDocument(policy)
	if single := document.Get("Statement"); single.Is(cfn.Map) {
		return []*cfn.Node{single}
	}
	return document.Get("Statement").Elements()
}

// Denied names the resources of a stack on which its policy would deny what the steps do.
func (p *Plan) Denied(stackName, policy string, steps []Step) []string {
	if policy == "" {
		return nil
	}
	all := statements(policy)
	var denied []string
	for _, step := range steps {
		if step.Stack != stackName || step.Operation != OpUpdate {
			continue
		}
		before, err := p.Template(step.Before.Template)
		if err != nil {
			continue
		}
		for action, ids := range map[string][]string{
			"Update:Delete": slices.Concat(step.Allow.Orphan, step.Allow.Retire),
			"Update:Modify": slices.Concat(step.Allow.Rewrite, step.Allow.Policies),
		} {
			for _, id := range ids {
				resource, _ := before.Resource(id)
				if slices.ContainsFunc(asDeployed(resource), func(r cfn.Resource) bool { return !permits(all, action, r) }) {
					denied = append(denied, id)
				}
			}
		}
	}
	slices.Sort(denied)
	return slices.Compact(denied)
}

// asDeployed gives what a stack policy sees of a resource: for SAM's, the main ones made from it.
func asDeployed(r cfn.Resource) []cfn.Resource {
	made := map[string]string{
		"AWS::Serverless::Function": "AWS::Lambda::Function", "AWS::Serverless::StateMachine": "AWS::StepFunctions::StateMachine",
		"AWS::Serverless::HttpApi": "AWS::ApiGatewayV2::Api", "AWS::Serverless::SimpleTable": "AWS::DynamoDB::Table",
		"AWS::Serverless::Application": "AWS::CloudFormation::Stack",
	}[r.Type]
	resources := []cfn.Resource{{ID: r.ID, Type: cmp.Or(made, r.Type)}}
	if made != "" && r.Properties().Get("Policies") != nil {
		resources = append(resources, cfn.Resource{ID: r.ID + "Role", Type: "AWS::IAM::Role"})
	}
	return resources
}

// permits needs a statement that allows the action, and none that denies it.
func permits(all []*cfn.Node, action string, r cfn.Resource) bool {
	matches := func(statement *cfn.Node, key, value string) bool {
		listed := func(patterns *cfn.Node) bool {
			return slices.ContainsFunc(patterns.Strings(), func(pattern string) bool { return plan.Glob(pattern, value) })
		}
		if except := statement.Get("Not" + key); except != nil {
			return !listed(except)
		}
		return statement.Get(key) == nil || listed(statement.Get(key))
	}
	allowed := false
	for _, statement := range all {
		applies := matches(statement, "Action", action) && matches(statement, "Resource", policyResource+r.ID)
		for _, condition := range statement.Get("Condition").Entries() {
			applies = applies && matches(condition.Value, "ResourceType", r.Type)
		}
		if applies && statement.Get("Effect").Scalar() == "Deny" {
			return false
		}
		allowed = allowed || applies
	}
	return allowed
}

// PolicyFor carries a stack policy over to one of the final templates. CloudFormation refuses a
// policy that names a resource which the stack lacks, so those of monolith that are elsewhere go.
func PolicyFor(policy string, monolith, t *cfn.Template) string {
	if policy == "" {
		return ""
	}
	elsewhere := func(pattern string) bool {
		id := strings.TrimPrefix(pattern, policyResource)
		return monolith.Has(id) && !plan.Holds(t, id)
	}
	var kept []*cfn.Node
	changed := false
	for _, statement := range statements(policy) {
		key := "Resource"
		if statement.Get("NotResource") != nil {
			key = "NotResource"
		}
		named := statement.Get(key).Strings()
		here := slices.DeleteFunc(slices.Clone(named), elsewhere)
		changed = changed || len(here) < len(named)
		switch {
		case len(here) == len(named):
			kept = append(kept, statement)
		case len(here) > 0:
			kept = append(kept, statement.With(key, cfn.NewStrings(here...)))
		case key == "NotResource":
			kept = append(kept, statement.Without(key).With("Resource", cfn.NewString("*")))
		}
	}
	if !changed {
		return policy
	}
	if len(kept) == 0 {
		// The policy allowed nothing that is here, and a policy cannot be empty.
		return strings.Replace(openPolicy, "Allow", "Deny", 1)
	}
	return cfn.NewMap(cfn.Pair("Statement", cfn.NewList(kept...))).JSON()
}

func samePolicy(a, b string) bool {
	return cfn.NewList(statements(a)...).Equal(cfn.NewList(statements(b)...))
}
