package runbook

import (
	"context"

	"splitter/internal/stack"
)

// Cloud is what steps need of AWS.
type Cloud interface {
	Describe(ctx context.Context, name string) (*stack.Description, error)
	AwaitStack(ctx context.Context, name string, onEvent func(stack.Event)) (*stack.Description, error)
	Template(ctx context.Context, name string, stage stack.Stage) (string, error)
	Resources(ctx context.Context, name string) ([]stack.Resource, error)
	Events(ctx context.Context, name string) ([]stack.Event, error)
	StackPolicy(ctx context.Context, name string) (string, error)
	SetStackPolicy(ctx context.Context, name, policy string) error
	SetTerminationProtection(ctx context.Context, name string, on bool) error
	DeleteStack(ctx context.Context, id string) error
	CreateChangeSet(ctx context.Context, request stack.ChangeSetRequest) (*stack.ChangeSet, error)
	ExecuteChangeSet(ctx context.Context, cs *stack.ChangeSet) error
	DeleteChangeSet(ctx context.Context, id string) error
	ChangeSets(ctx context.Context, stackName string) ([]stack.ChangeSet, error)
}

// Progress is one thing that happened during a run. Several goroutines may report at once.
type Progress struct {
	Kind  ProgressKind
	Phase Phase
	// Step is nil in preflight and verify.
	Step *Step
	Text string
	// Event is set for StackEvent.
	Event stack.Event
}

// ProgressKind says what a Progress reports.
type ProgressKind int

// The kinds of progress.
const (
	Note ProgressKind = iota
	StepStarted
	StackEvent
	StepDone
	StepFailed
)
