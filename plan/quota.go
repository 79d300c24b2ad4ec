package plan

import (
	"fmt"
	"strings"

	"splitter/internal/cfn"
)

// CloudFormation's quotas on one stack (F54).
const (
	MaxResources         = 500
	MaxParameters        = 200
	MaxOutputs           = 200
	MaxMappings          = 200
	MaxDynamicReferences = 60
	MaxStackName         = 128
	MaxValueBytes        = 4096
)

// Usage is how much of one quota a template takes.
type Usage struct {
	What  string `json:"what"`
	Used  int    `json:"used"`
	Limit int    `json:"limit"`

	remedy string
}

const dynamicReferences = "dynamic references"

// IsBinding reports whether passing the quota is sure to fail. The figure for dynamic references is old,
// and it is not known whether repeats count (F54).
func (u Usage) IsBinding() bool { return u.What != dynamicReferences }

// Quotas measures an expanded template. generated counts the resources that its transforms add.
func Quotas(t *cfn.Template, generated int) []Usage {
	const spread = "Move more out of that stack with: splitter plan --max 300"
	return []Usage{
		{"resources", len(t.Resources()) + generated, MaxResources, spread},
		{"parameters", len(t.Section("Parameters").Entries()), MaxParameters,
			"Each link takes one. Put resources in the same layer as what reads them, or divide the layer in two."},
		{"outputs", len(t.Section("Outputs").Entries()), MaxOutputs, "A run needs room for two outputs of its own. " +
			"Remove some that nothing uses, and deploy."},
		{"mappings", len(t.Section("Mappings").Entries()), MaxMappings, spread},
		{dynamicReferences, cfn.CountDynamicReferences(t.Root), MaxDynamicReferences, spread},
		{"bytes", len(t.Text()), cfn.MaxTemplateBytes, "Make the template smaller, " +
			"as by removing comments or moving inline code to S3, and deploy it."},
	}
}

// Size counts the resources of one of the result's stacks, as CloudFormation does.
func (r *Result) Size(s Stack) int { return len(s.Template.Resources()) + r.generatedIn(s) }

func (r *Result) generatedIn(s Stack) int {
	if s.Layer.Source {
		return r.Monolith.Generated()
	}
	return 0
}

// CheckQuotas names each quota that a stack would pass with this template.
func (m *Monolith) CheckQuotas(stackName string, t *cfn.Template) Problems {
	return m.CheckQuotasWith(stackName, t, m.Generated())
}

// CheckQuotasWith is CheckQuotas for a version whose transforms add that many resources to the source.
func (m *Monolith) CheckQuotasWith(stackName string, t *cfn.Template, generated int) Problems {
	return m.checkQuotas(stackName, t, generated, m.Deployed != nil)
}

func (m *Monolith) checkQuotas(stackName string, t *cfn.Template, generated int, deployed bool) Problems {
	var problems Problems
	if len(stackName) > MaxStackName {
		problems.Add("Give the layer a shorter name in the layout.",
			"the stack name %s has %d characters; the limit is %d", stackName, len(stackName), MaxStackName)
	}
	if stackName != m.Name() {
		generated = 0
	}
	for _, usage := range Quotas(t, generated) {
		// A split adds no dynamic reference, so what is deployed is allowed.
		if !usage.IsBinding() && deployed {
			continue
		}
		if usage.Used > usage.Limit {
			problems.Add(usage.remedy, "%s would have %d %s; the limit is %d", stackName, usage.Used, usage.What, usage.Limit)
		}
	}
	return problems
}

// CheckQuotas names each quota that a final template would pass.
func (r *Result) CheckQuotas() Problems { return r.checkQuotas(r.Monolith.Deployed != nil) }

func (r *Result) checkQuotas(deployed bool) Problems {
	var problems Problems
	for _, s := range r.Stacks {
		problems = append(problems, r.Monolith.checkQuotas(s.Name, s.Template, r.Monolith.Generated(), deployed)...)
	}
	return problems
}

// CheckStackName refuses a name that no stack can have (F54).
func CheckStackName(name string) error {
	if name == "" || name[0] < 'A' || cfn.Alphanumeric(name) != strings.ReplaceAll(name, "-", "") {
		return fmt.Errorf("%q is not a stack name: it must start with a letter, and hold only letters, digits and hyphens", name)
	}
	return nil
}
