package awsclient

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

// ExecuteChangeSet executes a change set at most once, however often it is called. From then on,
// Describe and AwaitStack do not take the stack's old status for the outcome.
func (c *Client) ExecuteChangeSet(ctx context.Context, cs *stack.ChangeSet) error {
	c.history.expect(cs.StackID, &started{changeSet: cs})
	err := c.execute(ctx, cs)
	if err == nil {
		c.history.expect(cs.StackID, &started{changeSet: cs, accepted: true})
	} else if errors.Is(err, stack.ErrRejected) {
		c.history.expect(cs.StackID, nil)
	}
	return err
}

func (c *Client) execute(ctx context.Context, cs *stack.ChangeSet) error {
	r := request{action: fmt.Sprintf("execute change set %s of stack %s", cs.Name, stackName(cs.StackID)), once: true}
	in := &cloudformation.ExecuteChangeSetInput{
		ChangeSetName:      &cs.ID,
		StackName:          optional(cs.StackID),
		ClientRequestToken: new(executionToken(cs)),
		DisableRollback:    new(false), // F47
	}
	for attempt := 1; ; attempt++ {
		_, err := call(ctx, c, r, c.cfn.ExecuteChangeSet, in)
		if err == nil {
			return nil
		}
		// It may have run although its reply was lost, and AWS may refuse a repeat of one that ran (F57).
		mayHaveRun := transient(err) || errors.Is(err, stack.ErrRejected)
		if !mayHaveRun || ctx.Err() != nil {
			return err
		}
		executed, lookErr := c.executed(ctx, cs)
		if errors.Is(lookErr, stack.ErrRejected) {
			// Callers take stack.ErrRejected to mean that nothing ran, so only the text is kept.
			lookErr = errors.New(lookErr.Error())
		}
		if lookErr != nil {
			return fmt.Errorf("%s, and whether it ran is unknown: %w", err.Error(), lookErr)
		}
		if executed {
			return nil
		}
		if !transient(err) || attempt == transientAttempts {
			return err
		}
		if err := c.backOff(ctx, attempt); err != nil {
			return explain(r.action, err)
		}
	}
}

// executionToken starts with the change set's name. It depends on the id too, because a name can be used again.
func executionToken(cs *stack.ChangeSet) string {
	digest := sha256.Sum256([]byte(cs.ID))
	return fmt.Sprintf("%.110s-%x", cs.Name, digest[:6])
}

// executed reports whether AWS has accepted an execution of the change set.
func (c *Client) executed(ctx context.Context, cs *stack.ChangeSet) (bool, error) {
	status, err := c.executionStatus(ctx, cs)
	if !errors.Is(err, stack.ErrNotFound) {
		return strings.HasPrefix(string(status), "EXECUTE_"), err
	}
	events, err := c.Events(ctx, cs.StackID)
	if errors.Is(err, stack.ErrNotFound) {
		return false, nil
	}
	token := executionToken(cs)
	return slices.ContainsFunc(events, func(e stack.Event) bool { return e.Token == token }), err
}

func (c *Client) executionStatus(ctx context.Context, cs *stack.ChangeSet) (types.ExecutionStatus, error) {
	out, err := call(ctx, c, request{action: "read change set " + cs.Name}, c.cfn.DescribeChangeSet,
		&cloudformation.DescribeChangeSetInput{ChangeSetName: &cs.ID, StackName: optional(cs.StackID)})
	if err != nil {
		return "", err
	}
	return out.ExecutionStatus, nil
}

// stackName is the name inside a stack id. Anything else is given back as it is.
func stackName(id string) string {
	if parts := strings.Split(id, "/"); len(parts) == 3 {
		return parts[1]
	}
	return id
}
