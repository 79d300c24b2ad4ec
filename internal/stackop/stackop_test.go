package stackop_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"splitter/e2e/rig"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/stackop"
)

const (
	oneQueue  = "Resources:\n  Orders: {Type: AWS::SQS::Queue}\n"
	twoQueues = oneQueue + "  Refunds: {Type: AWS::SQS::Queue}\n"
)

func create(r *rig.Rig, kind stack.ChangeSetType, template string) *stackop.ChangeSet {
	r.T.Helper()
	cs, err := stackop.Create(r.T.Context(), r.Client, "test", stack.ChangeSetRequest{Stack: r.Stack, Type: kind, Template: template})
	r.Must(err)
	return cs
}

// describe gives nil for a stack that is not there.
func describe(r *rig.Rig) *stack.Description {
	r.T.Helper()
	d, err := r.Client.Describe(r.T.Context(), r.Stack)
	if !errors.Is(err, stack.ErrNotFound) {
		r.Must(err)
	}
	return d
}

func changeSetNames(r *rig.Rig) []string {
	r.T.Helper()
	sets, err := r.Client.ChangeSets(r.T.Context(), r.Stack)
	r.Must(err)
	var names []string
	for _, cs := range sets {
		names = append(names, cs.Name)
	}
	return names
}

func TestDiscard(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	t.Run("an update's change set goes, even after an interrupt", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(oneQueue, nil)
		r.Must(stackop.Discard(interrupted, r.Client, create(r, stack.Update, twoQueues)))
		if left := changeSetNames(r); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	})
	t.Run("a creation's shell goes, with our earlier change sets", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{})
		create(r, stack.Create, oneQueue)
		r.Must(stackop.Discard(interrupted, r.Client, create(r, stack.Create, oneQueue)))
		if d := describe(r); d != nil {
			t.Errorf("the shell is left, in %s", d.Status)
		}
	})
	t.Run("a shell stays while someone else has a change set in it", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{})
		ours := create(r, stack.Create, oneQueue)
		_, err := r.Client.CreateChangeSet(t.Context(), stack.ChangeSetRequest{
			Stack: r.Stack, Name: "theirs", Type: stack.Create, Template: oneQueue,
		})
		r.Must(err)
		r.Must(stackop.Discard(t.Context(), r.Client, ours))
		if left := changeSetNames(r); !slices.Equal(left, []string{"theirs"}) {
			t.Errorf("%v is left", left)
		}
	})
	t.Run("a stack that has been created since stays", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{})
		stale := create(r, stack.Create, oneQueue)
		_, err := stackop.Execute(t.Context(), r.Client, create(r, stack.Create, oneQueue), nil)
		r.Must(err)
		r.Must(stackop.Discard(t.Context(), r.Client, stale))
		if describe(r) == nil {
			t.Error("the stack was deleted")
		}
	})
}

func TestExecute(t *testing.T) {
	t.Run("what the cleanup could not delete is reported, though nobody follows events", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(twoQueues, nil)
		r.Box.FailNext(r.Stack, sandbox.Delete, "Refunds", "in use")
		outcome, err := stackop.Execute(t.Context(), r.Client, create(r, stack.Update, oneQueue), nil)
		r.Must(err)
		if !slices.Equal(outcome.Undeleted, []string{"Refunds"}) {
			t.Errorf("undeleted: %v", outcome.Undeleted)
		}
	})
	t.Run("no events are read when nothing can be deleted", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(oneQueue, nil)
		_, err := stackop.Execute(t.Context(), r.Client, create(r, stack.Update, twoQueues), nil)
		r.Must(err)
		if reads := r.Region.Calls().Served["cloudformation:DescribeStackEvents"]; reads > 0 {
			t.Errorf("events were read %d times", reads)
		}
	})
	t.Run("a failure names the event that began it", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(oneQueue, nil)
		r.Box.FailNext(r.Stack, sandbox.Update, "Refunds", "no room")
		_, err := stackop.Execute(t.Context(), r.Client, create(r, stack.Update, twoQueues), nil)
		failed, ok := errors.AsType[*stackop.FailedError](err)
		if !ok || failed.Stack.Status != "UPDATE_ROLLBACK_COMPLETE" || !strings.Contains(err.Error(), "Refunds CREATE_FAILED: no room") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a change set that another deploy has overtaken does not start", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(oneQueue, nil)
		cs := create(r, stack.Update, twoQueues)
		r.Deploy(oneQueue+"  Other: {Type: AWS::SQS::Queue}\n", nil)
		if _, err := stackop.Execute(t.Context(), r.Client, cs, nil); !errors.As(err, new(*stackop.NotStartedError)) {
			t.Errorf("got %v", err)
		}
	})
}

func TestDelete(t *testing.T) {
	everything := func(stack.Resource) bool { return true }
	onlyOrders := func(r stack.Resource) bool { return r.LogicalID == "Orders" }
	denyDelete := func(r *rig.Rig) {
		r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
			if call.Action == "DeleteStack" {
				return sandbox.AccessDenied
			}
			return sandbox.NoFault
		})
	}
	for _, c := range []struct {
		name      string
		protected bool
		options   stackop.DeleteOptions
		arrange   func(*rig.Rig)
		// failure is a part of the error, or empty if the stack must go.
		failure string
	}{
		{name: "all that it holds is allowed", options: stackop.DeleteOptions{MayHold: everything}},
		{name: "by default nothing is allowed", failure: "still holds Orders, Refunds"},
		{name: "one resource is not allowed", options: stackop.DeleteOptions{MayHold: onlyOrders}, failure: "still holds Refunds"},
		{
			name: "protection is not lifted unasked", protected: true,
			options: stackop.DeleteOptions{MayHold: everything}, failure: "rotection",
		},
		{
			name: "protection is lifted when asked", protected: true,
			options: stackop.DeleteOptions{MayHold: everything, LiftProtection: true},
		},
		{
			name: "a refusal leaves protection on", protected: true,
			options: stackop.DeleteOptions{LiftProtection: true}, failure: "still holds",
		},
		{
			name: "protection is put back if AWS refuses", protected: true, arrange: denyDelete,
			options: stackop.DeleteOptions{MayHold: everything, LiftProtection: true}, failure: "DeleteStack",
		},
		{
			name: "protection is put back if AWS cancels the deletion", protected: true,
			options: stackop.DeleteOptions{MayHold: everything, LiftProtection: true}, failure: "in use by reader",
			arrange: func(r *rig.Rig) {
				const export = "Outputs: {Queue: {Value: !Ref Orders, Export: {Name: queue}}}\n"
				r.Must(r.Region.Deploy(r.Stack, twoQueues+export, nil, stack.Settings{TerminationProtection: true}))
				r.Must(r.Region.Deploy("reader", oneQueue+"Outputs: {Queue: {Value: !ImportValue queue}}\n", nil, stack.Settings{}))
			},
		},
		{
			name: "a failure is explained", options: stackop.DeleteOptions{MayHold: everything}, failure: "Orders DELETE_FAILED: in use",
			arrange: func(r *rig.Rig) { r.Box.FailNext(r.Stack, sandbox.Delete, "Orders", "in use") },
		},
		{name: "the stack is gone already", arrange: func(r *rig.Rig) { r.Stack = "other" }},
		{name: "a failed creation holds nothing", arrange: func(r *rig.Rig) {
			r.Stack = "other"
			r.Box.FailNext(r.Stack, sandbox.Create, "Refunds", "no room")
			_, _ = stackop.Execute(r.T.Context(), r.Client, create(r, stack.Create, twoQueues), nil)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := rig.New(t, sandbox.Options{}).Deploy(twoQueues, nil)
			r.Must(r.Client.SetTerminationProtection(t.Context(), r.Stack, c.protected))
			if c.arrange != nil {
				c.arrange(r)
			}
			err := stackop.Delete(t.Context(), r.Client, r.Stack, c.options)
			switch after := describe(r); {
			case c.failure == "":
				if err != nil || after != nil {
					t.Errorf("got %v, and the stack is %v", err, after)
				}
			case err == nil || !strings.Contains(err.Error(), c.failure):
				t.Errorf("got %v, want %q", err, c.failure)
			case after == nil || after.Settings.TerminationProtection != c.protected:
				t.Errorf("the stack is left as %v", after)
			}
		})
	}
}

// staleAfter makes replies to DescribeStacks show the past, from each such call on.
func staleAfter(r *rig.Rig, action string, replies int) {
	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == action {
			r.Must(r.Region.ServeStale(r.Stack, replies))
		}
		return sandbox.NoFault
	})
}

func TestStaleStatusesAreOutwaited(t *testing.T) {
	const withOutput = twoQueues + "Outputs: {Url: {Value: !Ref Refunds}}\n"
	for name, latency := range map[string]time.Duration{"at once": 0, "in a while": 5 * time.Millisecond} {
		options := sandbox.Options{Latency: sandbox.Fixed(latency)}
		t.Run("a creation, an update, a failure and a deletion that end "+name, func(t *testing.T) {
			r := rig.New(t, options)
			staleAfter(r, "ExecuteChangeSet", 6)
			_, err := stackop.Execute(t.Context(), r.Client, create(r, stack.Create, oneQueue), nil)
			r.Must(err)
			outcome, err := stackop.Execute(t.Context(), r.Client, create(r, stack.Update, withOutput), nil)
			if r.Must(err); outcome.Stack.Outputs["Url"].Value == "" {
				t.Errorf("the outcome is the stack's past: %+v", outcome.Stack)
			}
			r.Must(r.Region.ServeStale(r.Stack, 6))
			if d := describe(r); d.Outputs["Url"].Value == "" {
				t.Errorf("a later description is the stack's past: %+v", d)
			}
			r.Box.FailOperation(1, "no room")
			if _, err = stackop.Execute(t.Context(), r.Client, create(r, stack.Update, oneQueue), nil); !errors.As(err, new(*stackop.FailedError)) {
				t.Errorf("a failed update gave %v", err)
			}
			staleAfter(r, "DeleteStack", 6)
			r.Must(stackop.Delete(t.Context(), r.Client, r.Stack, stackop.DeleteOptions{MayHold: func(stack.Resource) bool { return true }}))
		})
	}
	t.Run("the first reply about a stack is confirmed", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(oneQueue, nil).Deploy(withOutput, nil)
		r.Must(r.Region.ServeStale(r.Stack, 1))
		if d := describe(r); d.Outputs["Url"].Value == "" {
			t.Errorf("got the stack's past: %+v", d)
		}
	})
	t.Run("a success that never catches up is an error", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(oneQueue, nil)
		cs := create(r, stack.Update, twoQueues)
		cs.Created = cs.Created.Add(time.Second) // both may be within one tick of the clock
		staleAfter(r, "ExecuteChangeSet", 1000)
		if _, err := stackop.Execute(t.Context(), r.Client, cs, nil); err == nil || !strings.Contains(err.Error(), "keeps reporting") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a stack that still looks like a shell is not deleted with its resources", func(t *testing.T) {
		r := rig.New(t, sandbox.Options{}).Deploy(oneQueue, nil)
		r.Must(r.Region.ServeStale(r.Stack, 1000))
		if err := stackop.Delete(t.Context(), r.Client, r.Stack, stackop.DeleteOptions{}); !errors.As(err, new(*stackop.NotEmptyError)) {
			t.Errorf("got %v", err)
		}
	})
}
