package recovery

import (
	"fmt"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/plan"
)

// expanding has a plan that takes a SAM stack to its expanded form, and moves its function.
func expanding(tb testing.TB) *trial {
	tr := deploy(tb, sandbox.Options{}, transformed, nil)
	layout, err := plan.ParseLayout("splitter.yaml", "sam: expanded\nunits: {data: [Table, Worker]}\n")
	tr.Must(err)
	ctx, session := tb.Context(), tr.session()
	session.SAM = rig.OutlineOfSAM
	survey, err := migrate.TakeSurvey(ctx, session, layout, migrate.Given{})
	tr.Must(err)
	proposal, err := migrate.Propose(ctx, session, survey, layout)
	tr.Must(err)
	tr.plan = proposal.Plan
	tr.Must(session.Save(ctx, tr.plan))
	return tr
}

// The soak kills such a run at every other moment too. No command after plan has a translator.
func TestKilledAroundAChangeOfSAMsForm(t *testing.T) {
	finished := func(tb testing.TB) *trial {
		tr := expanding(tb)
		tr.Must(tr.do(apply))
		return tr
	}
	whole, tr := &killer{}, finished(t)
	tr.Must(whole.run(tr, rollback))
	last := whole.counts["ExecuteChangeSet shop"]
	for _, c := range []struct {
		prepare   func(testing.TB) *trial
		run       command
		operation int
		end       ending
	}{
		{expanding, apply, 1, forwards}, {expanding, apply, 1, backwards},
		{finished, rollback, last - 1, backwards}, {finished, rollback, last, backwards},
	} {
		for when, after := range map[string]bool{"before": false, "after": true} {
			k := &killer{at: fmt.Sprint("ExecuteChangeSet shop ", c.operation), after: after}
			t.Run(fmt.Sprint(when, " ", k.at, " then ", c.end.name), func(t *testing.T) {
				tr := c.prepare(t)
				if err := k.run(tr, c.run); !k.dead {
					t.Fatalf("the moment never came: %v", err)
				}
				tr.end(c.end)
				tr.Must(tr.repeats())
			})
		}
	}
}
