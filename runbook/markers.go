package runbook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// The names that exist only while a run is under way.
const (
	// RunOutput marks a stack in mid-run. Its value changes with each step, so that CloudFormation
	// sees a change even in one that edits only policies (F1).
	RunOutput = plan.Reserved + "Run"
	// ProbePrefix starts the outputs through which a run learns values (F46).
	ProbePrefix = plan.Reserved + "Probe"
	// SeedPrefix starts the parameter that gives a link its value while its producer is elsewhere.
	SeedPrefix = plan.Reserved + "Seed"
	// Placeholder keeps a template from being empty (F10).
	Placeholder = plan.Reserved + "Placeholder"
	// standInPrefix starts the logical id of the copy that is in force while an inline policy changes stacks (F72).
	standInPrefix = plan.Reserved + "StandIn"
)

// PlaceholderResource gives a resource that does nothing.
func PlaceholderResource() *cfn.Node {
	return cfn.NewMap(cfn.Pair("Type", cfn.NewString(plan.MarkerType)))
}

// StandInID gives the logical id of a policy's stand-in. Of a very long id it keeps the end, where CDK puts its hash.
func StandInID(id string) string {
	const longestID = 255
	return standInPrefix + id[max(0, len(standInPrefix)+len(id)-longestID):]
}

// IsStandIn reports whether a logical id is that of a stand-in.
func IsStandIn(id string) bool { return strings.HasPrefix(id, standInPrefix) }

// StandInName gives the PolicyName of a policy's stand-in. It differs between environments, which may share a role.
func (p *Plan) StandInName(id string) string {
	return fmt.Sprintf("splitter-stand-in-%.6x", sha256.Sum256([]byte(p.Region+" "+p.Source+" "+id)))
}

// IsOurs reports whether a resource is a link or a marker, and so nothing of the user's.
func IsOurs(r cfn.Resource) bool {
	return plan.IsAdded(r) || r.ID == Placeholder
}

// IsMarker reports whether a live resource is a link, or is of the type of a tombstone or placeholder.
func IsMarker(r stack.Resource) bool { return plan.IsLink(r.LogicalID) || r.Type == plan.MarkerType }

// IsReserved reports whether a parameter or an output is one that splitter added.
func IsReserved(name string) bool {
	return name == RunOutput || slices.ContainsFunc([]string{plan.ReadPrefix, SeedPrefix, ProbePrefix},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// IsMidRun reports whether a deployed template is one that a run has on its way.
func IsMidRun(template string) bool {
	if !strings.Contains(template, RunOutput) {
		return false
	}
	root, _ := cfn.ParseDocument(template)
	return root.Get("Outputs", RunOutput) != nil
}

// DeployOutput marks a stack that a deploy has yet to give its final template.
const DeployOutput = plan.Reserved + "Deploy"

// IsMidDeploy reports whether a template is one that a deploy or a destroy has on its way.
func IsMidDeploy(t *cfn.Template) bool { return t.Root.Get("Outputs", DeployOutput) != nil }
