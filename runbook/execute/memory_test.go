package execute

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"splitter/internal/stack"
	"splitter/runbook"
)

// listedAccount has the source, and a list of stacks that a test can make differ from it.
type listedAccount struct {
	oneStack
	list     []stack.Description
	listsAll bool
	listErr  error

	mu        sync.Mutex
	described []string
}

func (c *listedAccount) ListSomeStacks(context.Context) ([]stack.Description, bool, error) {
	return c.list, c.listsAll, c.listErr
}

func (c *listedAccount) Describe(ctx context.Context, name string) (*stack.Description, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.described = append(c.described, name)
	return c.oneStack.Describe(ctx, name)
}

func TestAStackIsReadAgainUnlessTheListShowsItUnchanged(t *testing.T) {
	source, target, both := []string{"shop"}, []string{"shop-data"}, []string{"shop", "shop-data"}
	type scene struct {
		*listedAccount
		observer Observer
		journal  *runbook.Journal
	}
	for _, c := range []struct {
		name   string
		change func(s scene)
		read   []string
	}{
		{"nothing has happened", func(scene) {}, nil},
		{"it has been updated", func(s scene) { s.list[0].Updated = s.list[0].Updated.Add(time.Millisecond) }, source},
		{"the list is behind", func(s scene) { s.list[0].Updated = s.list[0].Updated.Add(-time.Hour) }, source},
		{"it has another status", func(s scene) { s.list[0].Status = "DELETE_IN_PROGRESS" }, source},
		{"it has been made anew", func(s scene) { s.list[0].ID = "another-id" }, source},
		{"the run is changing it", func(s scene) { s.observer.Memory.forget("shop") }, source},
		{"its time is in whole seconds", func(s scene) {
			s.description.Updated = s.description.Updated.Truncate(time.Second)
			s.list[0] = *s.description
		}, source},
		{"someone has made the target", func(s scene) { s.list = append(s.list, stack.Description{Name: "shop-data"}) }, target},
		{"the run may have made the target", func(s scene) { *s.journal = *journalUpTo(s.observer.Plan, 0, createStep) }, target},
		{"the journal has gaps", func(s scene) { s.journal.Gapped = true }, target},
		{"the list has more pages", func(s scene) { s.listsAll = false }, target},
		{"the list lacks the source", func(s scene) { s.list = nil }, both},
		{"the list is denied", func(s scene) { s.listErr = stack.ErrDenied }, both},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := stack.Description{Name: "shop", ID: "shop-id", Status: "UPDATE_COMPLETE", Updated: time.UnixMilli(1_800_000_000_123)}
			cloud := &listedAccount{oneStack: oneStack{description: &d, template: monolith}, list: []stack.Description{d}, listsAll: true}
			s := scene{cloud, Observer{Cloud: cloud, Plan: smallPlan(t), Memory: &Memory{}}, &runbook.Journal{}}
			if _, err := s.observer.Observe(t.Context(), s.journal, false); err != nil {
				t.Fatal(err)
			}
			// Descriptions go on showing the past (F94), so only reading the template again can find this.
			cloud.described, cloud.template = nil, theirs
			c.change(s)
			observed, err := s.observer.Observe(t.Context(), s.journal, false)
			if slices.Sort(cloud.described); err != nil || !slices.Equal(cloud.described, c.read) {
				t.Fatalf("read %v, want %v (%v)", cloud.described, c.read, err)
			}
			if noticed := observed.Of("shop").Foreign != ""; noticed != slices.Contains(c.read, "shop") {
				t.Errorf("the source is %+v", observed.Of("shop"))
			}
		})
	}
}
