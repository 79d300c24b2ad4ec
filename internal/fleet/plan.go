package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/plan"
	"splitter/runbook"
	"splitter/state"
)

// planning is one run of Plan.
type planning struct {
	*Fleet
	layout *plan.Layout
	// limit is the maximum that was asked for, or 0.
	limit      int
	comparison *comparison
	// spool is a folder for the plans until all are known to fit, so that none waits in memory.
	spool string

	notes notes
}

const spoolFile = "plan.json"

// Plan plans every environment with one layout, and only reads from AWS. A layout that is not
// complete is settled for the whole fleet at once, and adopt is asked to keep it. If there is a blocker
// for the whole run, adopt is not asked and no plan is saved. Otherwise each environment with no
// problem of its own has its plan saved.
func (f *Fleet) Plan(ctx context.Context, layout *plan.Layout, limit int, adopt func(*plan.Placement) error) (*Report, error) {
	if limit > 0 && layout.Complete {
		return nil, errors.New("--max is for a proposal, and there is a layout already\n" +
			"  Add to it with splitter plan --max on the largest environment, and then plan the fleet")
	}
	spool, err := os.MkdirTemp("", "splitter-fleet-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(spool) }()
	p := &planning{Fleet: f, layout: layout, limit: limit, comparison: newComparison(), spool: spool}
	all := f.members()
	ours := all.where(isOurs)
	// A proposal has to suit the environments that are not selected, too.
	concerned := all.where(func(m *member) bool { return m.ours || !layout.Complete })
	f.connect(ctx, concerned)
	concerned.shareAccountCounts()
	var proposal *plan.Placement
	if !layout.Complete {
		if proposal, err = p.proposeLayout(ctx, all); err != nil {
			return nil, err
		}
		p.layout = proposal.Settled()
	}
	p.layout = p.layout.Held()
	f.each(ctx, ours, func(m *member) error { return p.makePlan(ctx, m) })
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("no plan was saved: %w", err)
	}
	findings := &Report{Differences: p.comparison.differences(ours.names()), Notes: p.notes.list(ours.names())}
	f.checkQuotas(ctx, ours, findings)
	drafted := ours.where(func(m *member) bool { return m.result.State == Ready })
	if len(findings.Blockers) == 0 && proposal != nil && len(drafted) > 0 {
		if err := adopt(proposal); err != nil {
			findings.Blockers = plan.ProblemsOf(err)
		}
	}
	if len(findings.Blockers) == 0 {
		f.each(ctx, drafted, func(m *member) error { return p.save(ctx, m) })
	}
	findings.Environments = all.report().Environments
	return findings, nil
}

// proposeLayout reads every environment, and places the resources of all of them together.
func (p *planning) proposeLayout(ctx context.Context, all members) (*plan.Placement, error) {
	joint, expanded := plan.NewJoint(p.layout, p.limit), p.layout
	var mu sync.Mutex
	var unexpanded atomic.Pointer[error]
	var begun []string
	idle := map[plan.Problem]int{}
	read := 0
	p.each(ctx, all, func(m *member) error {
		p.begin(m, "reading")
		survey, err := p.survey(ctx, m)
		if err != nil {
			return err
		}
		own := p.layout
		if survey != nil {
			// This asks AWS which types can be imported. What cannot hold is reported when the plan is made.
			if own, err = migrate.MakeRoom(ctx, m.session, survey, p.layout, p.limit); errors.Is(err, migrate.ErrNeedsExpansion) {
				unexpanded.Store(&err)
			}
			if err != nil {
				return err
			}
			p.notes.add(m.Name, survey.Notes...)
		}
		mu.Lock()
		defer mu.Unlock()
		needsAnotherForm := own.SAM != expanded.SAM && own.SAM != ""
		if needsAnotherForm || len(own.SAMFeatures) > len(expanded.SAMFeatures) {
			expanded = p.layout.WithSAM(own.SAM, own.SAMFeatures)
		}
		if survey == nil || len(survey.Stacks) > 1 {
			begun = append(begun, m.Name)
			return nil
		}
		joint.Add(survey.Monolith)
		for _, problem := range p.layout.IdleRules(survey.Monolith) {
			idle[problem]++
		}
		read++
		return nil
	})
	if slices.Sort(begun); len(begun) > 0 {
		return nil, fmt.Errorf("no layout can be proposed, because a split has been made or begun in %s\n"+
			"  Name the layout that was used, with --layout", phrase.ShortList(begun))
	}
	if err := unexpanded.Load(); err != nil {
		// A layout that suits only the others would leave that environment full.
		return nil, *err
	}
	if expanded != p.layout {
		// If one environment needs SAM's expanded form, all take it.
		p.layout = expanded
		return p.proposeLayout(ctx, all)
	}
	var problems plan.Problems
	for problem, count := range idle {
		if count == read {
			problems = append(problems, problem)
		}
	}
	for _, m := range all.where(func(m *member) bool { return !m.ours && !hasNoProblem(m) }) {
		p.notes.add(m.Name, "The proposed layout does not take it into account: "+m.result.Problems[0].What)
	}
	return joint.Place(), problems.Err()
}

// survey gives nil for an environment with a run under way.
func (p *planning) survey(ctx context.Context, m *member) (*migrate.Survey, error) {
	// An old plan that cannot be read is no obstacle to a new one, and TakeSurvey refuses a run under way.
	if _, _ = m.loadStage(ctx); m.isBusy() {
		return nil, nil
	}
	m.footprint, m.result.Digest = nil, ""
	given, err := m.given()
	if err != nil {
		return nil, err
	}
	return migrate.TakeSurvey(ctx, m.session, p.layout, given)
}

// makePlan makes a member's plan, and leaves it in the spool.
func (p *planning) makePlan(ctx context.Context, m *member) error {
	p.begin(m, "planning")
	survey, err := p.survey(ctx, m)
	if err != nil {
		return err
	} else if survey == nil {
		m.result.State, m.result.Detail = State(m.stage), "left as it is; fleet resume continues it"
		return nil
	}
	p.comparison.add(m.Name, survey.Monolith)
	proposal, err := migrate.Propose(ctx, m.session, survey, p.layout)
	if err != nil {
		return err
	}
	made := proposal.Plan
	m.result.measure(proposal.Result.Placement)
	p.notes.add(m.Name, proposal.Result.Crowding()...)
	switch {
	case len(made.Steps) == 0 && len(survey.Stacks) > 1:
		m.result.State, m.result.Detail = State(migrate.Split), fmt.Sprintf("largest stack: %d, already as the layout says",
			m.result.Largest.Resources)
		return nil
	case len(made.Steps) == 0:
		return plan.Problems{{
			What:   "the layout moves nothing out of this stack",
			Remedy: "Take it out of the fleet file, or list its resources in the layout.",
		}}
	}
	p.notes.add(m.Name, proposal.Notes...)
	p.notes.add(m.Name, made.Risks...)
	for _, idle := range p.layout.IdleRules(survey.Monolith) {
		p.notes.add(m.Name, idle.What+".")
	}
	listed := p.layout.Listed(survey.Monolith)
	for _, r := range made.Resources {
		if listed[r.ID] != r.Layer && r.From != r.To {
			p.notes.add(m.Name, fmt.Sprintf("%s goes to %s, though the layout does not list it.", r.ID, r.Layer))
		}
	}
	store, err := p.spooled(m)
	if err == nil {
		err = state.Save(ctx, store, spoolFile, runbook.PlanFormat, made)
	}
	if err == nil {
		m.footprint, m.result.State = footprintOf(made), Ready
		m.result.Detail = fmt.Sprintf("largest stack: %d → %d, moving: %d of %d, new stacks: %d, new links: %d",
			m.result.Before, m.result.Largest.Resources, len(made.Moving()), len(made.Resources), len(m.footprint.stacks), m.footprint.links)
	}
	return err
}

func (p *planning) spooled(m *member) (state.Store, error) {
	return state.Open(p.spool, state.Key{Account: m.result.Account, Region: m.result.Region, Stack: m.session.Source}, nil)
}

func (p *planning) save(ctx context.Context, m *member) error {
	store, err := p.spooled(m)
	if err != nil {
		return err
	}
	made, err := state.Load[*runbook.Plan](ctx, store, spoolFile, runbook.PlanFormat)
	if err != nil {
		return err
	}
	// The layout has been kept already, once for the whole fleet.
	if err := migrate.SavePlan(ctx, m.session, made, nil); err != nil {
		return err
	}
	m.result.State, m.result.Digest = State(migrate.Planned), made.Digest()
	return nil
}
