// Package stack holds the plain values that describe CloudFormation stacks.
// It has no behaviour beyond naming things, so every other package can share it.
package stack

import (
	"strings"
	"time"
)

// Masked is how AWS reports the value of a NoEcho parameter.
const Masked = "****"

// Description is what AWS reports about one stack, apart from its template and resources.
type Description struct {
	Name         string               `json:"name"`
	ID           string               `json:"id"`
	Status       Status               `json:"status"`
	StatusReason string               `json:"statusReason,omitempty"`
	ParentID     string               `json:"parentId,omitempty"`
	Updated      time.Time            `json:"updated,omitzero"`
	Parameters   map[string]Parameter `json:"parameters,omitempty"`
	Outputs      map[string]Output    `json:"outputs,omitempty"`
	Settings     Settings             `json:"settings,omitzero"`
}

// Settings are the parts of a stack that live outside its template.
type Settings struct {
	Tags                  map[string]string `json:"tags,omitempty"`
	RoleARN               string            `json:"roleArn,omitempty"`
	NotificationARNs      []string          `json:"notificationArns,omitempty"`
	Capabilities          []string          `json:"capabilities,omitempty"`
	Rollback              *RollbackTriggers `json:"rollback,omitempty"`
	TerminationProtection bool              `json:"terminationProtection,omitempty"`
	// Policy is the stack policy. Describing a stack leaves it empty: it takes a call of its own.
	Policy string `json:"policy,omitempty"`
}

// RollbackTriggers are the alarms that roll an operation back.
type RollbackTriggers struct {
	MonitoringMinutes int32     `json:"monitoringMinutes"`
	Alarms            []Trigger `json:"alarms,omitempty"`
}

// Trigger is one alarm among the rollback triggers.
type Trigger struct {
	ARN  string `json:"arn"`
	Type string `json:"type"`
}

// Parameter is a deployed parameter. For an SSM-typed one, Value is the key and Resolved what it held.
type Parameter struct {
	Value    string `json:"value"`
	Resolved string `json:"resolved,omitempty"`
}

// Effective is the value that the template sees.
func (p Parameter) Effective() string {
	if p.Resolved != "" {
		return p.Resolved
	}
	return p.Value
}

// Output is a deployed output.
type Output struct {
	Value  string `json:"value"`
	Export string `json:"export,omitempty"`
}

// Resource is one member of a stack.
type Resource struct {
	LogicalID  string `json:"logicalId"`
	Type       string `json:"type"`
	PhysicalID string `json:"physicalId"`
	Status     string `json:"status"`
}

// IsHeld reports whether the stack has the resource. It may go on listing one that it has deleted or let go.
func (r Resource) IsHeld() bool { return r.Status != "DELETE_COMPLETE" && r.Status != "DELETE_SKIPPED" }

// Event is one line of a stack's history.
type Event struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	LogicalID string    `json:"logicalId"`
	Type      string    `json:"type"`
	Status    string    `json:"status"`
	Reason    string    `json:"reason,omitempty"`
	Token     string    `json:"token,omitempty"`
}

// Failed reports whether a resource failed by itself, and was not cancelled after another's failure.
func (e Event) Failed() bool {
	return strings.HasSuffix(e.Status, "_FAILED") && !strings.Contains(e.Reason, "cancelled")
}

// Stage selects a stack's template as it was submitted or as its transforms left it.
type Stage string

// The stages of a template.
const (
	Original  Stage = "Original"
	Processed Stage = "Processed"
)

// Status is a stack status such as UPDATE_COMPLETE.
type Status string

// The statuses that callers tell apart.
const (
	ReviewInProgress Status = "REVIEW_IN_PROGRESS"
	RollbackComplete Status = "ROLLBACK_COMPLETE"
	DeleteComplete   Status = "DELETE_COMPLETE"
	DeleteFailed     Status = "DELETE_FAILED"
)

// InFlight reports whether an operation is running. A shell under review waits for ever, so it is not.
func (s Status) InFlight() bool {
	return s != ReviewInProgress && strings.HasSuffix(string(s), "_IN_PROGRESS")
}

// Succeeded reports whether the last operation did what it was asked.
func (s Status) Succeeded() bool {
	return s == "CREATE_COMPLETE" || s == "UPDATE_COMPLETE" || s == "IMPORT_COMPLETE"
}

// Updatable reports whether the stack can take a change set.
func (s Status) Updatable() bool {
	return s.Succeeded() || s == "UPDATE_ROLLBACK_COMPLETE" || s == "IMPORT_ROLLBACK_COMPLETE"
}

// IsNested reports whether resources of a type are nested stacks.
func IsNested(typeName string) bool {
	return typeName == "AWS::CloudFormation::Stack" || typeName == "AWS::Serverless::Application"
}
