package recovery

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/runbook"
)

var errKilled = errors.New("the process is dead")

// killer ends a command as SIGKILL would: from one moment on, no call and no write takes effect.
// A moment is named, not counted, because stacks proceed in parallel.
type killer struct {
	at    string
	after bool

	mu      sync.Mutex
	moments []string
	counts  map[string]int
	dead    bool
}

// pass notes a moment, and says whether its change takes effect and whether the process outlives it.
func (k *killer) pass(what string) (acts, lives bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.dead || what == "" {
		return !k.dead, !k.dead
	}
	k.counts[what]++
	moment := fmt.Sprint(what, " ", k.counts[what])
	k.moments, k.dead = append(k.moments, moment), moment == k.at
	return !k.dead || k.after, !k.dead
}

func (k *killer) run(tr *trial, run command) error {
	ctx, cancel := context.WithCancel(tr.T.Context())
	defer cancel()
	k.counts = map[string]int{}
	tr.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		what := ""
		if call.Changing {
			what = call.Action + " " + call.Stack
		}
		acts, lives := k.pass(what)
		if lives {
			return sandbox.NoFault
		}
		if cancel(); acts {
			return sandbox.DropReply
		}
		// Of the faults that have no effect, this is the one that is not tried again.
		return sandbox.ExpiredToken
	})
	tr.store.around = func(name string, data []byte, change func()) error {
		acts, lives := k.pass("write " + name + addedEntry(tr.store.files[name], data))
		if acts {
			change()
		}
		if lives {
			return nil
		}
		cancel()
		return errKilled
	}
	defer func() { tr.Box.Intercept(nil); tr.store.around = nil }()
	_, err := run(ctx, tr.session(), migrate.Options{})
	return err
}

// addedEntry tells journal writes apart. Those that add no entry come in a fixed order.
func addedEntry(before, after []byte) string {
	var file struct {
		Data struct{ Entries []runbook.Entry }
	}
	if bytes.Count(after, []byte(`"who"`)) <= bytes.Count(before, []byte(`"who"`)) ||
		json.Unmarshal(after, &file) != nil || len(file.Data.Entries) == 0 {
		return ""
	}
	last := file.Data.Entries[len(file.Data.Entries)-1]
	return fmt.Sprint(" ", last.Kind, " ", last.Step)
}

// interruptEverywhere kills a command before and after each of its changing calls and writes.
func interruptEverywhere(t *testing.T, prepare func(testing.TB) *trial, run command, endings ...ending) {
	t.Helper()
	whole, tr := &killer{}, prepare(t)
	tr.Must(whole.run(tr, run))
	if !slices.ContainsFunc(whole.moments, func(moment string) bool { return moment == "ExecuteChangeSet shop 1" }) {
		t.Fatalf("the command changed nothing: %v", whole.moments)
	}
	sides := map[string]bool{"before": false, "after": true}
	if tr.killedOnlyAfter {
		delete(sides, "before")
	}
	for _, moment := range whole.moments {
		for when, after := range sides {
			for _, e := range endings {
				t.Run(fmt.Sprint(when, " ", moment, " then ", e.name), func(t *testing.T) {
					t.Parallel()
					tr, k := prepare(t), &killer{at: moment, after: after}
					if err := k.run(tr, run); !k.dead {
						t.Fatalf("the moment never came: %v", err)
					}
					tr.Must(tr.Loss())
					standing, err := migrate.Status(t.Context(), tr.session())
					tr.Must(errors.Join(err, tr.untruth(standing)))
					tr.end(e)
					tr.Must(tr.repeats())
				})
			}
		}
	}
	t.Logf("%d moments, %d cases", len(whole.moments), len(sides)*len(whole.moments)*len(endings))
}

// interruptBothDirections interrupts a plan's run, and the rollback of its finished run.
func interruptBothDirections(t *testing.T, prepare func(testing.TB) *trial) {
	t.Helper()
	t.Run("apply", func(t *testing.T) { interruptEverywhere(t, prepare, apply, forwards, backwards) })
	t.Run("rollback", func(t *testing.T) {
		interruptEverywhere(t, func(tb testing.TB) *trial {
			tr := prepare(tb)
			tr.Must(tr.do(apply))
			return tr
		}, rollback, backwards)
	})
}

func plainly(template string) func(testing.TB) *trial {
	return func(tb testing.TB) *trial { return planned(tb, sandbox.Options{}, template) }
}

// tableAndReader is the least that has a stateful resource, a link and a reader.
const tableAndReader = `Parameters:
  Stage: {Type: String, Default: prod}
Resources:
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: !Sub ${Stage} ${Table}
`

const transformed = "Transform: AWS::Serverless-2016-10-31\n" + tableAndReader + `  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      InlineCode: pass
      Environment: {Variables: {TABLE: !Ref Table}}
`

func TestKilledAtEveryMoment(t *testing.T) {
	interruptBothDirections(t, plainly(tableAndReader))
}

func TestKilledAtEveryMomentOfARollbackIntoATransform_F66(t *testing.T) {
	interruptEverywhere(t, func(tb testing.TB) *trial {
		tr := planned(tb, sandbox.Options{Unknowns: sandbox.Unknowns{ImportRefusesTransform: true}}, transformed)
		tr.Must(tr.until(apply, runbook.Orphan))
		return tr
	}, rollback, backwards)
}
