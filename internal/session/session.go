// Package session says who works where: the account, one source stack, its saved state and lock,
// and the stacks that are deployed for it.
package session

import (
	"context"
	"errors"
	"fmt"

	"splitter/internal/cfn"
	"splitter/internal/sam"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/runbook"
	"splitter/state"
)

// Cloud is what the use cases need of AWS.
type Cloud interface {
	stackop.Cloud
	Template(ctx context.Context, name string, stage stack.Stage) (string, error)
	StackPolicy(ctx context.Context, name string) (string, error)
	SetStackPolicy(ctx context.Context, name, policy string) error
	state.Objects
	Caller(ctx context.Context) (stack.Caller, error)
	StackName(ctx context.Context, name string) (string, error)
	ListStacks(ctx context.Context) ([]stack.Description, error)
	ListSomeStacks(ctx context.Context) (stacks []stack.Description, all bool, err error)
	ImportKeys(ctx context.Context, stackName string) (map[string][]string, error)
	TypeSupport(ctx context.Context, typeName string) (stack.TypeSupport, error)
	DetectDrift(ctx context.Context, stackName string, only ...string) ([]stack.Drift, error)
	Importers(ctx context.Context, exportName string) ([]string, error)
	Limits(ctx context.Context) (stack.Limits, error)
	ReadResource(ctx context.Context, typeName string, id stack.Identifier) (string, error)
	Parameters(ctx context.Context, names []string) (map[string]string, error)
	ParameterCount(ctx context.Context) (int, error)
	Database(ctx context.Context, typeName, identifier string) (stack.Database, error)
	SecretVersion(ctx context.Context, arn string) (string, error)
	Bucket(ctx context.Context) (string, error)
	BucketName(ctx context.Context) (string, error)
	ListObjects(ctx context.Context, bucket, prefix string) ([]string, error)
	Upload(ctx context.Context, upload stack.Upload) error
}

// ConcurrentReads bounds the calls made at once for one stack.
const ConcurrentReads = 8

// Session is the work on one source stack in one account and region.
type Session struct {
	Cloud  Cloud
	Store  state.Store
	Caller stack.Caller
	Source string
	// Flags are those that a suggested command needs besides --stack, such as " --region eu-west-1".
	Flags string
	// Report may be nil. With Events it is given CloudFormation's events too.
	Report func(runbook.Progress)
	Events bool
	// OtherVersion, if set, is a version of the whole from which ReadStack takes the characters that AWS loses.
	OtherVersion *cfn.Template
	// SAM is run only for a layout that asks for SAM's expanded form, and to count a version.
	SAM sam.Translator

	// lock is set while a command runs under both locks.
	lock *bucketLock
}

// Open finds the stack and its saved state. name may be an alias or an id (F59).
func Open(ctx context.Context, cloud Cloud, stateLocation, name string) (*Session, error) {
	caller, err := cloud.Caller(ctx)
	if err != nil {
		return nil, err
	}
	if found, err := cloud.StackName(ctx, name); err == nil {
		name = found
	} else if !errors.Is(err, stack.ErrNotFound) {
		return nil, err
	}
	store, err := state.Open(stateLocation, state.Key{Account: caller.Account, Region: caller.Region, Stack: name}, cloud)
	if err != nil {
		return nil, err
	}
	return &Session{Cloud: cloud, Store: store, Caller: caller, Source: name, SAM: sam.Remembering(sam.Python)}, nil
}

// Command spells out a splitter command for this stack, such as "resume".
func (s *Session) Command(name string) string {
	return "splitter " + name + " --stack " + s.Source + s.Flags
}

// Note reports a line of progress.
func (s *Session) Note(phase runbook.Phase, format string, args ...any) {
	if s.Report != nil {
		s.Report(runbook.Progress{Kind: runbook.Note, Phase: phase, Text: fmt.Sprintf(format, args...)})
	}
}

// DescribeSource gives the source, or says that there is none and where it looked.
func (s *Session) DescribeSource(ctx context.Context) (*stack.Description, error) {
	description, err := s.Cloud.Describe(ctx, s.Source)
	if errors.Is(err, stack.ErrNotFound) {
		return nil, fmt.Errorf("the stack %s was %w in account %s, region %s\n"+
			"  Check the name, --region and --profile", s.Source, stack.ErrNotFound, s.Caller.Account, s.Caller.Region)
	}
	return description, err
}
