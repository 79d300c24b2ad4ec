package inventory

import "splitter/internal/cfn"

// Saving is room that needs no split: resources that a setting would do away with.
type Saving struct {
	Resources int    `json:"resources"`
	What      string `json:"what"`
	How       string `json:"how"`
}

// Savings finds the resources that CDK makes by default and that few need (F77).
func Savings(resources []cfn.Resource) []Saving {
	count := 0
	for _, r := range resources {
		if r.Type == "AWS::Lambda::Permission" && cfn.Mentions(r.Properties().Get("SourceArn"), "/test-invoke-stage/") {
			count++
		}
	}
	if count == 0 {
		return []Saving{}
	}
	return []Saving{
		{count, "permissions for the Test button of API Gateway's console", "Set allowTestInvoke: false on each LambdaIntegration."},
	}
}
