package awsclient

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// account is a client of a sandbox that counts its calls and can be told to spoil some.
type account struct {
	*Client
	box    *sandbox.Sandbox
	mu     sync.Mutex
	calls  map[string]int
	faults map[string][]sandbox.Fault
	sets   int
}

func newAccount(options sandbox.Options) *account {
	box := sandbox.New(options)
	a := &account{
		Client: NewAt("http://127.0.0.1", "eu-west-1", box.Transport(), Options{Poll: tinyPoll}),
		box:    box,
		calls:  map[string]int{},
		faults: map[string][]sandbox.Fault{},
	}
	box.Intercept(func(call sandbox.Call) sandbox.Fault {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.calls[call.Action]++
		faults := a.faults[call.Action]
		if len(faults) == 0 {
			return sandbox.NoFault
		}
		a.faults[call.Action] = faults[1:]
		return faults[0]
	})
	return a
}

// queues is a template of n queues, which at 250 is too large to go inline.
func queues(n, delay int) string {
	var template strings.Builder
	template.WriteString("Resources:\n")
	for i := range n {
		fmt.Fprintf(&template, "  Queue%d: # %0150d\n    Type: AWS::SQS::Queue\n    Properties: {DelaySeconds: %d}\n", i, 0, delay)
	}
	return template.String()
}

func (a *account) preview(t *testing.T, req stack.ChangeSetRequest) *stack.ChangeSet {
	t.Helper()
	a.sets++
	req.Stack, req.Name = "shop", fmt.Sprint("set-", a.sets)
	cs, err := a.CreateChangeSet(t.Context(), req)
	must(t, err)
	return cs
}

func (a *account) execute(t *testing.T, cs *stack.ChangeSet) *stack.Description {
	t.Helper()
	must(t, a.ExecuteChangeSet(t.Context(), cs))
	described, err := a.AwaitStack(t.Context(), "shop", nil)
	must(t, err)
	if !described.Status.Succeeded() {
		t.Fatalf("the stack is %s: %s", described.Status, described.StatusReason)
	}
	return described
}

func TestALargeStackIsUploadedOnceAndFullyPaged(t *testing.T) {
	const n = 250
	a, ctx := newAccount(sandbox.Options{Latency: sandbox.Fixed(30 * time.Millisecond)}), t.Context()
	created := a.preview(t, stack.ChangeSetRequest{Type: stack.Create, Template: queues(n, 1)})
	equal(t, []int{len(created.Changes), len(created.Valued)}, []int{n, 0})
	a.execute(t, created)
	equal(t, a.calls["DescribeStackEvents"], 0)
	resources, err := a.Resources(ctx, "shop")
	must(t, err)
	equal(t, len(resources), n)
	template, err := a.Template(ctx, "shop", stack.Original)
	must(t, err)
	equal(t, template, queues(n, 1))

	same := a.preview(t, stack.ChangeSetRequest{Type: stack.Update, Template: template})
	if !same.Empty() || a.calls["PutObject"] != 1 {
		t.Errorf("the same template gave %+v after %d uploads", same, a.calls["PutObject"])
	}
	if err := a.ExecuteChangeSet(ctx, same); !errors.Is(err, stack.ErrRejected) {
		t.Errorf("executing a failed change set: %v", err)
	}

	changed := a.preview(t, stack.ChangeSetRequest{Type: stack.Update, Template: queues(n, 2)})
	equal(t, []int{len(changed.Changes), len(changed.Valued)}, []int{n, n})
	equal(t, changed.Valued[n-1].Details[0].After, "2")
	a.execute(t, changed)
	events, err := a.Events(ctx, "shop")
	must(t, err)
	if first, last := events[0], events[len(events)-1]; len(events) < 2*n || first.LogicalID != "shop" ||
		first.Status != "UPDATE_IN_PROGRESS" || last.Status != "UPDATE_COMPLETE" || last.Token != executionToken(changed) {
		t.Errorf("%d events, from %+v to %+v", len(events), first, last)
	}
}

func TestLostRepliesChangeNothingTwiceF57(t *testing.T) {
	for _, unknowns := range []sandbox.Unknowns{{}, {RepeatedExecuteTokenExists: true}, {RepeatedExecuteBadStatus: true}} {
		a := newAccount(sandbox.Options{Unknowns: unknowns, Latency: sandbox.Fixed(5 * time.Millisecond)})
		for _, action := range []string{"CreateBucket", "PutObject", "CreateChangeSet", "ExecuteChangeSet"} {
			a.faults[action] = []sandbox.Fault{sandbox.DropRequest, sandbox.Throttled, sandbox.ServerError, sandbox.DropReply}
		}
		cs := a.preview(t, stack.ChangeSetRequest{Type: stack.Create, Template: queues(1, 1) + strings.Repeat("\n", stack.MaxInlineTemplate)})
		sets, err := a.ChangeSets(t.Context(), "shop")
		must(t, err)
		equal(t, sets, []stack.ChangeSet{{ID: cs.ID, Name: cs.Name, StackID: cs.StackID, Status: "CREATE_COMPLETE", ExecutionStatus: "AVAILABLE"}})
		first := a.execute(t, cs)
		equal(t, a.calls["ExecuteChangeSet"], 4)
		// A resumed run asks again.
		equal(t, a.execute(t, cs), first)
	}
}

func TestAStackFromCreationToDeletionWhileThrottled(t *testing.T) {
	a, ctx := newAccount(sandbox.Options{Throttle: sandbox.Throttle{Share: 0.3, Seed: 1}}), t.Context()
	settings := stack.Settings{
		Tags: map[string]string{"team": "shop"}, RoleARN: "arn:aws:iam::123456789012:role/deploy",
		NotificationARNs: []string{"arn:aws:sns:eu-west-1:123456789012:events"}, Capabilities: []string{"CAPABILITY_IAM"},
		Rollback: &stack.RollbackTriggers{Alarms: []stack.Trigger{{ARN: "arn:aws:cloudwatch:eu-west-1:123456789012:alarm:a", Type: "AWS::CloudWatch::Alarm"}}},
	}
	const link = "  Link: {Type: AWS::SSM::Parameter, Properties: {Name: /shop/link, Type: String, Value: !Ref Size}}\n"
	const rest = `  Secret: {Type: AWS::SecretsManager::Secret, Properties: {GenerateSecretString: {}}}
Parameters: {Size: {Type: String}}
Outputs: {Secret: {Value: !Ref Secret, Export: {Name: shop-secret}}}
`
	before, err := a.ParameterCount(ctx)
	must(t, err)
	shop := a.execute(t, a.preview(t, stack.ChangeSetRequest{
		Type: stack.Create, Template: "Resources:\n" + link + rest, Parameters: map[string]string{"Size": "large"}, Settings: settings,
	}))
	equal(t, shop.Settings, settings)
	equal(t, shop.Parameters, map[string]stack.Parameter{"Size": {Value: "large"}})

	values, err := a.Parameters(ctx, []string{"/shop/link", "/missing"})
	must(t, err)
	equal(t, values, map[string]string{"/shop/link": "large"})
	count, err := a.ParameterCount(ctx)
	must(t, err)
	equal(t, count, before+1)
	importers, err := a.Importers(ctx, shop.Outputs["Secret"].Export)
	must(t, err)
	equal(t, importers, nil)
	if version, err := a.SecretVersion(ctx, shop.Outputs["Secret"].Value); err != nil || version == "" {
		t.Errorf("secret version %q, %v", version, err)
	}
	if limits, err := a.Limits(ctx); err != nil || limits.Stacks == 0 || limits.ConcurrentResources == 0 {
		t.Errorf("limits %+v, %v", limits, err)
	}
	if drifts, err := a.DetectDrift(ctx, "shop"); err != nil || drifts != nil {
		t.Errorf("drift %+v, %v", drifts, err)
	}
	id := stack.Identifier{{Key: "Name", Value: "/shop/link"}}
	if live, err := a.ReadResource(ctx, "AWS::SSM::Parameter", id); err != nil || !strings.Contains(live, `"large"`) {
		t.Errorf("live properties %s, %v", live, err)
	}
	if _, err := a.ReadResource(ctx, "AWS::IAM::Policy", id); !errors.Is(err, stack.ErrUnsupported) {
		t.Errorf("reading a type without a read handler: %v", err)
	}

	clash := a.preview(t, stack.ChangeSetRequest{
		Type: stack.Update, Template: "Resources:\n" + link + strings.Replace(link, "Link", "Twin", 1) + rest, KeepParameters: []string{"Size"},
	})
	if !clash.Failed() || !strings.Contains(clash.Reason, "[Twin: ") {
		t.Errorf("a taken name gave %s: %s", clash.Status, clash.Reason)
	}
	must(t, a.DeleteChangeSet(ctx, clash.ID))
	must(t, a.DeleteChangeSet(ctx, clash.ID))

	const policy = `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"}]}`
	must(t, a.SetStackPolicy(ctx, "shop", policy))
	got, err := a.StackPolicy(ctx, "shop")
	must(t, err)
	equal(t, got, policy)
	must(t, a.SetTerminationProtection(ctx, "shop", true))
	if err := a.DeleteStack(ctx, shop.ID); !errors.Is(err, stack.ErrRejected) {
		t.Errorf("deleting a protected stack: %v", err)
	}
	must(t, a.SetTerminationProtection(ctx, "shop", false))
	if stacks, err := a.ListStacks(ctx); err != nil || len(stacks) != 1 || stacks[0].ID != shop.ID {
		t.Errorf("stacks %+v, %v", stacks, err)
	}
	must(t, a.DeleteStack(ctx, shop.ID))
	deleted, err := a.AwaitStack(ctx, shop.ID, nil)
	must(t, err)
	equal(t, deleted.Status, stack.DeleteComplete)
	if _, err := a.AwaitStack(ctx, "shop", nil); !errors.Is(err, stack.ErrNotFound) {
		t.Errorf("waiting for a deleted stack: %v", err)
	}
	if _, err := a.ReadResource(ctx, "AWS::SSM::Parameter", id); !errors.Is(err, stack.ErrNotFound) {
		t.Errorf("reading a deleted resource: %v", err)
	}
	if stacks, err := a.ListStacks(ctx); err != nil || stacks != nil {
		t.Errorf("stacks %+v, %v", stacks, err)
	}
}

func TestEventsAreReadForASlowOperationAndAFailedOne(t *testing.T) {
	for _, c := range []struct {
		takes     time.Duration
		fails     bool
		some, all bool
	}{
		{takes: time.Millisecond},
		{takes: time.Second, some: true},
		{takes: time.Millisecond, fails: true, some: true, all: true},
		{takes: time.Second, fails: true, some: true, all: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			a := newAccount(sandbox.Options{Latency: sandbox.Fixed(c.takes)})
			cs := a.preview(t, stack.ChangeSetRequest{Type: stack.Create, Template: queues(3, 1)})
			if c.fails {
				a.box.FailOperation(1, "no room")
			}
			must(t, a.ExecuteChangeSet(t.Context(), cs))
			var followed []stack.Event
			_, err := a.AwaitStack(t.Context(), cs.StackID, func(e stack.Event) { followed = append(followed, e) })
			must(t, err)
			events, err := a.Events(t.Context(), cs.StackID)
			must(t, err)
			if len(followed) > 0 != c.some || len(followed) == len(events) != c.all || !slices.Equal(followed, events[:len(followed)]) {
				t.Errorf("%+v: followed %v of %v", c, followed, events)
			}
		})
	}
}

func TestImportTakesBackARetainedResource(t *testing.T) {
	a := newAccount(sandbox.Options{})
	kept := queues(1, 1) + "  Logs: {Type: AWS::Logs::LogGroup, DeletionPolicy: Retain, Properties: {LogGroupName: shop}}\n"
	a.execute(t, a.preview(t, stack.ChangeSetRequest{Type: stack.Create, Template: kept}))
	orphan := a.preview(t, stack.ChangeSetRequest{Type: stack.Update, Template: queues(1, 1)})
	equal(t, orphan.Changes, []stack.Change{{Action: "Remove", LogicalID: "Logs", PhysicalID: "shop", Type: "AWS::Logs::LogGroup", PolicyAction: "Retain"}})
	a.execute(t, orphan)
	imported := a.execute(t, a.preview(t, stack.ChangeSetRequest{Type: stack.Import, Template: kept, Imports: []stack.ResourceImport{
		{LogicalID: "Logs", Type: "AWS::Logs::LogGroup", Identifier: stack.Identifier{{Key: "LogGroupName", Value: "shop"}}},
	}}))
	equal(t, imported.Status, "IMPORT_COMPLETE")
}

func TestObjectsAndTheLifeOfOurBucket(t *testing.T) {
	a, ctx := newAccount(sandbox.Options{}), t.Context()
	name, err := a.BucketName(ctx)
	must(t, err)
	if _, err := a.GetObject(ctx, name, "plan"); !errors.Is(err, stack.ErrNotFound) {
		t.Errorf("reading from no bucket: %v", err)
	}
	for range 2 {
		address, err := a.uploadTemplate(ctx, "{}")
		must(t, err)
		keys, err := a.ListObjects(ctx, name, "templates/")
		if err != nil || len(keys) != 1 || !strings.HasSuffix(address, "/"+name+"/"+keys[0]) {
			t.Fatalf("uploaded to %s, and listed %v, %v", address, keys, err)
		}
		must(t, a.RemoveOwnBucketIfEmpty(ctx))
		if err := a.CreateObject(ctx, name, keys[0], nil); !errors.Is(err, stack.ErrConflict) {
			t.Errorf("creating an object twice: %v", err)
		}
		must(t, a.DeleteObject(ctx, name, keys[0]))
		must(t, a.RemoveOwnBucketIfEmpty(ctx))
		if _, err := a.ListObjects(ctx, name, ""); !errors.Is(err, stack.ErrNotFound) {
			t.Errorf("listing a removed bucket: %v", err)
		}
	}
}

func TestACancelledDeletionIsAnOutcomeF14(t *testing.T) {
	const exporter = "Resources: {Queue: {Type: AWS::SQS::Queue}}\nOutputs: {Queue: {Value: !Ref Queue, Export: {Name: shop-queue}}}"
	const importer = "Resources: {Link: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !ImportValue shop-queue}}}"
	c, box := withQueues(t, 1)
	must(t, box.Default().Deploy("shop", exporter, nil, stack.Settings{}))
	must(t, box.Default().Deploy("reader", importer, nil, stack.Settings{}))
	ctx, shop := t.Context(), box.Default().Stacks()["shop"].ID
	deleteAndWait := func(id string) *stack.Description {
		t.Helper()
		must(t, c.DeleteStack(ctx, id))
		described, err := c.AwaitStack(ctx, id, nil)
		must(t, err)
		return described
	}
	if kept := deleteAndWait(shop); kept.Status != "UPDATE_COMPLETE" || !strings.Contains(kept.StatusReason, "in use by reader") {
		t.Errorf("the stack is %s: %s", kept.Status, kept.StatusReason)
	}
	equal(t, c.StaleReplies(), 0)

	// A stale reply that still shows the first attempt is not taken for the outcome of the second.
	equal(t, deleteAndWait(box.Default().Stacks()["reader"].ID).Status, stack.DeleteComplete)
	must(t, box.Default().ServeStale("shop", 2))
	equal(t, deleteAndWait(shop).Status, stack.DeleteComplete)
}
