package inventory

import (
	"fmt"
	"slices"

	"splitter/internal/cfn"
	"splitter/plan"
)

// Limits are what a team holds its templates to.
type Limits struct {
	// Warn is the first count of resources that warns, and Max the last that passes.
	Warn, Max     int
	RequireRetain bool
}

// Level says whether a finding fails the check. Its values are those of GitHub's annotations.
type Level string

// The levels.
const (
	Warning Level = "warning"
	Error   Level = "error"
)

// Finding is one thing that a check has to say.
type Finding struct {
	Level   Level  `json:"level"`
	Stack   string `json:"stack"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

// Verdict is the outcome of a check.
type Verdict struct {
	Passed   bool      `json:"passed"`
	Stacks   []Size    `json:"stacks"`
	Findings []Finding `json:"findings"`
}

// Check holds each stack to the limits, and to CloudFormation's other quotas.
func Check(stacks []Stack, limits Limits) Verdict {
	verdict := Verdict{Findings: []Finding{}}
	for _, s := range stacks {
		c := checker{Stack: s, limits: limits, size: s.Size()}
		c.count()
		c.otherQuotas()
		if limits.RequireRetain {
			c.retention()
		}
		verdict.Stacks, verdict.Findings = append(verdict.Stacks, c.size), append(verdict.Findings, c.findings...)
	}
	verdict.Passed = !slices.ContainsFunc(verdict.Findings, func(f Finding) bool { return f.Level == Error })
	return verdict
}

type checker struct {
	Stack
	limits   Limits
	size     Size
	findings []Finding
}

func (c *checker) add(level Level, line int, title, format string, args ...any) {
	if c.File == "" {
		line = 0
	}
	c.findings = append(c.findings, Finding{level, c.Name, c.File, line, title, fmt.Sprintf(format, args...)})
}

// sectionLine is where a section starts, or the first line for what belongs to none.
func (c *checker) sectionLine(name string) int {
	fields := c.Template.Root.Entries()
	if i := slices.IndexFunc(fields, func(f cfn.Field) bool { return f.Key == name }); i >= 0 {
		return max(1, fields[i].Line)
	}
	return 1
}

func (c *checker) count() {
	n, line, has := c.size.Resources, c.sectionLine("Resources"), "has"
	if c.size.LowerBound {
		has = "has at least"
	}
	switch {
	case n > c.limits.Max:
		c.add(Error, line, "Too many resources",
			"%s %s %d resources, %d over the limit of %d. Divide it with splitter plan; once it is divided, check with --layout.",
			c.Name, has, n, n-c.limits.Max, c.limits.Max)
	case n >= c.limits.Warn:
		c.add(Warning, line, "Nearing the resource limit",
			"%s %s %d resources, which leaves %d before the limit of %d. See where they come from with splitter inspect.",
			c.Name, has, n, c.limits.Max-n, c.limits.Max)
	}
	if c.size.LowerBound {
		c.add(Error, c.sectionLine("Transform"), "The count cannot be known",
			"The count for %s cannot be known: %s", c.Name, c.whyUncounted())
	}
}

func (c *checker) whyUncounted() string {
	if c.Untranslated != nil {
		return plan.ProblemsOf(c.Untranslated)[0].Sentence()
	}
	return plan.MayGrow(c.effective()) + " may add resources. Check the deployed stack, with --stack alone."
}

func (c *checker) otherQuotas() {
	sections := map[string]string{"parameters": "Parameters", "outputs": "Outputs", "mappings": "Mappings"}
	for _, usage := range c.size.Quotas {
		if usage.What == "resources" || usage.Used <= usage.Limit {
			continue
		}
		level := Error
		if !usage.IsBinding() {
			level = Warning
		}
		c.add(level, c.sectionLine(sections[usage.What]), "Too many "+usage.What,
			"%s has %d %s; the limit is %d.", c.Name, usage.Used, usage.What, usage.Limit)
	}
}

func (c *checker) retention() {
	for _, e := range c.Exposed() {
		switch {
		case e.OnDelete == Undecided:
			c.add(Error, e.Line, "No Retain",
				"%s (%s) holds data, and its DeletionPolicy depends on a value that is not known. Give it with --parameter.", e.ID, e.Type)
		case !e.KeptOnDelete():
			c.add(Error, e.Line, "No Retain",
				"%s (%s) holds data, and its DeletionPolicy is %s. Set it to Retain.", e.ID, e.Type, e.OnDelete)
		default:
			c.add(Warning, e.Line, "No Retain on replacement",
				"%s (%s) holds data, and its UpdateReplacePolicy is %s. Set it to Retain.", e.ID, e.Type, e.OnReplace)
		}
	}
}
