package differential_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/internal/deploy/passes"
	"splitter/internal/sandbox"
	"splitter/plan"
)

const sourceName = "shop"

// account is one sandbox, and the engine that deploys versions to it.
type account struct {
	*rig.Rig
	engine
	// stackNames are those that may hold the template's resources.
	stackNames []string

	mu sync.Mutex
	// shown is all that the engine has shown or returned, and every output that a stack had between two calls.
	shown strings.Builder
}

func newAccount(t *testing.T, e engine, first *version) *account {
	a := &account{Rig: rig.New(t, sandbox.Options{}), engine: e, stackNames: []string{sourceName}}
	for _, layer := range first.layers {
		a.stackNames = append(a.stackNames, sourceName+"-"+layer)
	}
	for key, template := range childTemplates {
		a.Box.S3().Put("children", key, []byte(template))
	}
	return a
}

func (a *account) store(v *version) {
	for key, value := range v.stored {
		a.Region.SetParameter(key, value)
	}
}

func (a *account) show(text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.shown.WriteString(text + "\n")
}

// state is an account at one moment.
type state struct {
	// held has the template's resources by logical id, and surplus any second one under the same id.
	held    map[string]sandbox.Resource
	surplus []sandbox.Resource
	// all has every resource that our stacks ever made, by serial.
	all    map[uint64]sandbox.Resource
	stacks map[string]sandbox.Stack

	effects, operations int
}

// isOwn is true of links and markers. A resource that splitter has set aside is still the template's.
func isOwn(r sandbox.Resource) bool {
	return r.Type == plan.MarkerType || r.Type == plan.LinkType && strings.HasPrefix(r.PhysicalID, plan.LinkRoot(sourceName))
}

func holdsData(r sandbox.Resource) bool { return catalog.Lookup(r.Type).Stateful }

func isUnowned(r sandbox.Resource) bool { return r.Serial != 0 && r.Owner == "" && !r.Deleted }

// firstID is the logical id that a resource has in the template, whatever it has been imported as since.
func firstID(r sandbox.Resource) string { return r.Holders[0].LogicalID }

func (a *account) state() state {
	s := state{
		held: map[string]sandbox.Resource{}, all: map[uint64]sandbox.Resource{}, stacks: a.Region.Stacks(),
		effects: len(a.Region.Effects()), operations: len(a.Region.Operations()),
	}
	for _, r := range a.Region.Resources() {
		if !slices.Contains(a.stackNames, r.Holders[0].Stack) {
			continue
		}
		s.all[r.Serial] = r
		if r.Owner == "" || isOwn(r) {
			continue
		}
		if _, twice := s.held[r.LogicalID]; twice || strings.HasPrefix(r.LogicalID, plan.Reserved) {
			s.surplus = append(s.surplus, r)
		} else {
			s.held[r.LogicalID] = r
		}
	}
	return s
}

// run is what the sandbox recorded of one call of an engine, or of several.
type run struct {
	before, after state
	effects       []sandbox.Effect
	operations    []sandbox.Operation
	outcome       *deploy.Outcome
	err           error
	// struck says that the planned fault came to pass.
	struck bool
}

// fault is a failure of the nth stack operation, or a kill at the nth changing call, which may take effect first.
type fault struct {
	failOperation, killAtCall   int
	callTakesEffect, noRollback bool
}

const injected = "injected failure"

func (f fault) String() string {
	switch {
	case f.noRollback:
		return fmt.Sprintf(" and --no-rollback, with operation %d failing", f.failOperation)
	case f.failOperation > 0:
		return fmt.Sprintf(", with operation %d failing", f.failOperation)
	case f.killAtCall > 0 && f.callTakesEffect:
		return fmt.Sprintf(", killed after changing call %d", f.killAtCall)
	case f.killAtCall > 0:
		return fmt.Sprintf(", killed before changing call %d", f.killAtCall)
	}
	return ""
}

// mostCalls is far more than any deploy here needs, and ends one that would go on for ever.
const mostCalls = 20_000

var errEndless = errors.New("the deploy made so many calls that it was stopped")

func (a *account) run(req request, f fault) *run {
	ctx, kill := context.WithCancel(a.T.Context())
	defer kill()
	before := a.state()
	var mu sync.Mutex
	calls, changing := 0, 0
	a.Box.FailOperation(f.failOperation, injected)
	a.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		mu.Lock()
		defer mu.Unlock()
		if calls++; ctx.Err() != nil || calls > mostCalls {
			kill()
			return sandbox.ExpiredToken // of the faults that have no effect, the one that is not tried again
		}
		if !call.Changing {
			return sandbox.NoFault
		}
		a.showOutputs()
		if changing++; changing != f.killAtCall {
			return sandbox.NoFault
		}
		if kill(); f.callTakesEffect {
			return sandbox.DropReply
		}
		return sandbox.ExpiredToken
	})
	req.noRollback = f.noRollback
	outcome, err := a.deploy(ctx, a, req)
	a.Box.Intercept(nil)
	a.Box.FailOperation(0, "")
	a.showOutputs()
	a.show(fmt.Sprintf("%+v %v", outcome, err))

	r := a.since(before)
	r.outcome, r.err = outcome, err
	r.struck = ctx.Err() != nil || slices.ContainsFunc(r.operations, func(op sandbox.Operation) bool { return op.Failure == injected })
	if calls > mostCalls {
		r.err, r.struck = errEndless, false
	}
	return r
}

func (a *account) showOutputs() {
	for _, s := range a.Region.Stacks() {
		for key, output := range s.Outputs {
			a.show("the output " + key + ": " + output.Value)
		}
	}
}

func (a *account) since(before state) *run {
	return &run{
		before: before, after: a.state(),
		effects: a.Region.Effects()[before.effects:], operations: a.Region.Operations()[before.operations:],
	}
}

// changes are the creations, updates and deletions of the template's resources, in order, each under its logical id.
func (r *run) changes() []sandbox.Effect {
	var changes []sandbox.Effect
	for _, e := range r.effects {
		resource, ours := r.after.all[e.Serial]
		changed := e.Kind == sandbox.Created || e.Kind == sandbox.Deleted || e.Kind == sandbox.Updated && len(e.Properties) > 0
		// An import can reset settings (F92), which is no harm to what is imported only to be deleted.
		doomed := e.Kind == sandbox.Updated && strings.HasPrefix(e.LogicalID, plan.Reserved) && resource.Deleted
		if ours && changed && !doomed && !isOwn(resource) && !r.isImportWithoutSecret(e) {
			e.LogicalID = firstID(resource)
			changes = append(changes, e)
		}
	}
	return changes
}

// isImportWithoutSecret recognises the import of a store that an earlier deploy left behind, with the property that
// reads the NoEcho value left out. Nothing uses the store yet, and the next pass sets that property.
func (r *run) isImportWithoutSecret(e sandbox.Effect) bool {
	isSet := func(name string) bool { return e.After.Get(name) != nil }
	if e.Kind != sandbox.Updated || !isUnowned(r.before.all[e.Serial]) || slices.ContainsFunc(e.Properties, isSet) {
		return false
	}
	readSecret := func(entry passes.SetAside) bool {
		return entry.PhysicalID == r.before.all[e.Serial].PhysicalID && entry.ReadsSecret(entry.Written())
	}
	return slices.ContainsFunc(r.before.memories(), func(m passes.Memory) bool { return slices.ContainsFunc(m.SetAside, readSecret) })
}

func (s state) memories() []passes.Memory {
	var all []passes.Memory
	for _, deployed := range s.stacks {
		if t, err := cfn.Parse(deployed.Template); err == nil {
			all = append(all, passes.MemoryOf(t))
		}
	}
	return all
}

// fate is what became of a resource that existed.
type fate string

const (
	kept       fate = "kept"
	replaced   fate = "replaced"
	mayReplace fate = "perhaps replaced"
	removed    fate = "removed"
)

func (r *run) fateOf(id string) fate {
	switch now, held := r.after.held[id]; {
	case !held:
		return removed
	case now.Serial != r.before.held[id].Serial:
		return replaced
	}
	return kept
}

// original is what has become of the resource that had the logical id before.
func (r *run) original(id string) sandbox.Resource { return r.after.all[r.before.held[id].Serial] }
