package awsclient

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

// DescribeStacks can answer with a stack as it was before its latest operation (F94). A client therefore remembers the
// newest reply about each stack and the operation that it has started there, and asks again when a reply falls behind those.

// doubt is how many times a reply is worth asking again for.
type doubt int

const (
	trusted doubt = 0
	// unconfirmed is the first reply about a stack, with no earlier one to compare it with.
	unconfirmed doubt = 1
	// suspect is a reply that may be old, but that a coarse clock would explain too.
	suspect doubt = 3
	// stale is a reply that is known to be old. With the default poll interval, it is outwaited for about two minutes.
	stale doubt = 22
)

// reply is the part of one answer of DescribeStacks that shows how old it is.
type reply struct {
	status  stack.Status
	updated time.Time
	// dated is false where the endpoint gives no time of last update for a stack that has been updated.
	dated       bool
	changeSetID string
	// exportInUse is set if the status's reason is that another stack imports one of this one's exports (F14).
	exportInUse bool
}

// started is an operation that this client has asked for, and has not yet seen the end of.
type started struct {
	// changeSet is nil for a deletion.
	changeSet *stack.ChangeSet
	// accepted is false while it is not known whether AWS got the request.
	accepted bool
}

// history is what a client knows of each stack, by id.
type history struct {
	mu           sync.Mutex
	stacks       map[string]knownStack
	staleReplies atomic.Int64
}

type knownStack struct {
	newest  *reply
	started *started
	// size is the length of the template that was last read or sent.
	size int
}

func (h *history) of(id string) knownStack {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stacks[id]
}

func (h *history) update(id string, edit func(*knownStack)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stacks == nil {
		h.stacks = map[string]knownStack{}
	}
	known := h.stacks[id]
	edit(&known)
	h.stacks[id] = known
}

func (h *history) expect(id string, operation *started) {
	h.update(id, func(known *knownStack) { known.started = operation })
}

func (h *history) noteSize(id, template string) {
	h.update(id, func(known *knownStack) { known.size = len(template) })
}

// StaleReplies counts the replies in which this client has been shown a stack's past.
func (c *Client) StaleReplies() int { return int(c.history.staleReplies.Load()) }

// describeCurrent repeats read until its reply is no older than what is known of the stack.
func (c *Client) describeCurrent(ctx context.Context, action string, read func() (types.Stack, error)) (*stack.Description, error) {
	for doubts := 0; ; {
		described, err := read()
		if err != nil {
			return nil, err
		}
		d, now := toDescription(described), toReply(described)
		known := c.history.of(d.ID)
		level, err := c.doubtOf(ctx, known, now)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", action, err)
		}
		switch {
		case level == unconfirmed:
			c.history.update(d.ID, func(known *knownStack) { known.newest = &now })
			continue
		case doubts < int(level):
			if doubts++; level == stale {
				c.history.staleReplies.Add(1)
			}
			if err := c.backOff(ctx, doubts); err != nil {
				return nil, explain(action, err)
			}
			continue
		case level == stale && d.Status.Succeeded():
			return nil, fmt.Errorf("%s: AWS keeps reporting %s from before the stack's latest operation", action, d.Status)
		}
		c.history.update(d.ID, func(latest *knownStack) {
			latest.newest = &now
			if latest.started == known.started && !now.status.InFlight() {
				latest.started = nil
			}
		})
		return d, nil
	}
}

func (c *Client) doubtOf(ctx context.Context, known knownStack, now reply) (doubt, error) {
	switch operation := known.started; {
	case operation == nil && known.newest == nil:
		return unconfirmed, nil
	case operation == nil:
		return now.doubtAfter(*known.newest), nil
	case now.status.InFlight():
		return trusted, nil
	case operation.changeSet != nil:
		return c.doubtOfOutcome(ctx, known, now)
	}
	return now.doubtOfDeletion(known.newest), nil
}

// doubtOfDeletion judges a stack at rest after AWS has accepted its deletion. earlier may be nil.
func (now reply) doubtOfDeletion(earlier *reply) doubt {
	switch {
	case now.exportInUse:
		// AWS cancels such a deletion and gives the stack its old status back. The reason may be an earlier attempt's.
		return suspect
	case !strings.HasPrefix(string(now.status), "DELETE_"):
		return stale
	case now.status == stack.DeleteFailed && earlier != nil && now == *earlier:
		return suspect
	}
	return trusted
}

// doubtOfOutcome judges a stack at rest after a change set was executed. The change set says whether that has ended, and how.
func (c *Client) doubtOfOutcome(ctx context.Context, known knownStack, now reply) (doubt, error) {
	cs := known.started.changeSet
	if now.showsSuccessOf(cs) {
		return trusted, nil
	}
	execution, err := c.executionStatus(ctx, cs)
	gone := errors.Is(err, stack.ErrNotFound)
	begun := strings.HasPrefix(string(execution), "EXECUTE_")
	ended := gone || execution == types.ExecutionStatusExecuteComplete || execution == types.ExecutionStatusExecuteFailed
	switch {
	case err != nil && !gone:
		return trusted, err
	case !begun && !known.started.accepted:
		return trusted, nil
	case execution == types.ExecutionStatusObsolete:
		c.history.expect(cs.StackID, nil)
		return trusted, fmt.Errorf("AWS accepted the change set %s, yet another update has made it obsolete", cs.Name)
	case !ended, now.status == stack.ReviewInProgress:
		return stale, nil
	}
	contradicts := !gone && now.status.Succeeded() != (execution == types.ExecutionStatusExecuteComplete)
	switch {
	case now.predates(cs):
		return stale, nil
	case contradicts, known.newest != nil && now == *known.newest:
		return suspect, nil
	}
	return trusted, nil
}

// showsSuccessOf reports whether the reply itself proves that it is the outcome: it names the change set, and is newer.
func (now reply) showsSuccessOf(cs *stack.ChangeSet) bool {
	isNewer := cs.Type == stack.Create || !cs.Created.IsZero() && now.updated.After(cs.Created)
	return now.changeSetID == cs.ID && now.status.Succeeded() && isNewer
}

// predates reports whether a stack at rest is shown as it was before the change set was executed.
func (now reply) predates(cs *stack.ChangeSet) bool {
	switch {
	case now.changeSetID == cs.ID || cs.Type == stack.Create || !now.dated || now.status == stack.DeleteComplete:
		return false
	case now.updated.Nanosecond() == 0:
		// The endpoint may give whole seconds here, and fractions for the change set.
		return now.updated.Before(cs.Created.Truncate(time.Second))
	case now.changeSetID != "":
		return !now.updated.After(cs.Created)
	}
	return now.updated.Before(cs.Created)
}

// doubtAfter judges a reply by an earlier one.
func (now reply) doubtAfter(earlier reply) doubt {
	switch {
	case now.updated.Before(earlier.updated):
		return stale
	case now.updated.After(earlier.updated), now == earlier, now.progress() > earlier.progress():
		return trusted
	case now.status == stack.ReviewInProgress, earlier.status == stack.DeleteComplete:
		return stale
	case now.status.InFlight() && earlier.status.InFlight():
		return trusted
	}
	return suspect
}

// progress orders the statuses that a stack goes through with no new time of last update.
func (now reply) progress() int {
	switch {
	case now.status == stack.ReviewInProgress:
		return 0
	case now.status == "DELETE_IN_PROGRESS":
		return 3
	case strings.HasPrefix(string(now.status), "DELETE_"):
		return 4
	case now.status.InFlight():
		return 1
	}
	return 2
}
