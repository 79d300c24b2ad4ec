// Package fleet runs the single-stack use cases on many environments that share one layout.
// It keeps no state of its own: each environment has its own plan, journal and lock.
package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/session"
	"splitter/runbook"
)

// DefaultParallelism keeps stacks of 500 resources, with their links, within AWS's default quota of
// 2,500 resources in concurrent operations.
const DefaultParallelism = 4

// Fleet is the environments, and how one command works on them.
type Fleet struct {
	Environments []Environment
	Selection    Selection
	// Parallelism is how many environments are worked on, and held in memory, at once.
	Parallelism int
	// Wait is how long to wait for other processes while they show no progress on an earlier group.
	Wait time.Duration
	// Open connects to an environment.
	Open func(Environment) (*session.Session, error)
	// Show, if set, is told of each change in an environment, from many goroutines.
	Show func(Result)
}

// member is an environment during one command. One goroutine at a time works on it.
type member struct {
	Environment
	result  Result
	session *session.Session
	// selected is set if it is part of the run, and ours if it also falls to this shard.
	selected, ours bool
	// stage is empty if there is no plan. mayHaveUnowned is set from the orphan phase to the last step.
	stage          migrate.Stage
	mayHaveUnowned bool
	footprint      *footprint
	// finished is set once it is where the command is to take it.
	finished bool
}

type members []*member

func (all members) where(keep func(*member) bool) members {
	return slices.DeleteFunc(slices.Clone(all), func(m *member) bool { return !keep(m) })
}

func isOurs(m *member) bool { return m.ours }

// hasNoProblem reports whether nothing has gone wrong with the environment so far.
func hasNoProblem(m *member) bool { return len(m.result.Problems) == 0 }

// groups keeps the order of the file.
func (all members) groups() []members {
	var groups []members
	for i, m := range all {
		if i == 0 || all[i-1].Group != m.Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], m)
	}
	return groups
}

func (all members) names() []string {
	names := make([]string, len(all))
	for i, m := range all {
		names[i] = m.Name
	}
	return names
}

func (all members) report() *Report {
	report := &Report{Environments: []Result{}}
	for _, m := range all.where(isOurs) {
		report.Environments = append(report.Environments, m.result)
	}
	return report
}

func (f *Fleet) members() members {
	all := make(members, len(f.Environments))
	for i, e := range f.Environments {
		m := &member{
			Environment: e, selected: f.Selection.selects(e), result: Result{Name: e.Name, Group: e.Group, Stack: e.Stack, State: Waiting},
		}
		m.ours, all[i] = m.selected && f.Selection.inShard(i), m
		f.show(m, m.result)
	}
	return all
}

func (f *Fleet) show(m *member, result Result) {
	if f.Show != nil && m.ours {
		f.Show(result)
	}
}

// each works on the members that have no problem, in order, a few at once. An error is that member's refusal.
func (f *Fleet) each(ctx context.Context, some members, work func(*member) error) {
	var group errgroup.Group
	group.SetLimit(max(f.Parallelism, 1))
	for _, m := range some.where(hasNoProblem) {
		group.Go(func() error {
			err := ctx.Err()
			if err == nil {
				err = work(m)
			}
			if err != nil {
				m.result.fail(refusedState(err), err)
			}
			f.show(m, m.result)
			return nil
		})
	}
	_ = group.Wait()
}

// begin shows that work on a member has started, and has its progress shown from then on.
func (f *Fleet) begin(m *member, what string) {
	running := m.result
	running.State, running.Detail = Running, what
	f.show(m, running)
	m.session.Report = func(p runbook.Progress) {
		noteOfPhase := p.Kind == runbook.Note && p.Phase != ""
		if p.Kind == runbook.StepStarted || noteOfPhase {
			now := running
			now.Detail = string(p.Phase)
			f.show(m, now)
		}
	}
}

// connect opens the members, and refuses a second entry for the same stack.
func (f *Fleet) connect(ctx context.Context, some members) {
	// Environments that SAM expands alike share one run of its translator.
	translate := sam.Remembering(sam.Python)
	f.each(ctx, some, func(m *member) (err error) {
		if m.session, err = f.Open(m.Environment); err == nil {
			m.session.SAM = translate
			m.result.Account, m.result.Region = m.session.Caller.Account, m.session.Caller.Region
		}
		return err
	})
	first := map[string]string{}
	for _, m := range some.where(hasNoProblem) {
		key := m.accountRegion() + "/" + m.session.Source
		if other, twice := first[key]; twice {
			m.result.fail(Refused, fmt.Errorf("this is the same stack as %s\nKeep one of the two in the fleet file", other))
			f.show(m, m.result)
		} else {
			first[key] = m.Name
		}
	}
}

// accountRegion is the account and region, whose quotas and rate limit the member shares with others.
func (m *member) accountRegion() string { return m.result.Account + "/" + m.result.Region }

// inAnyOrder does something that changes no stack, and so needs no order, to every selected environment.
func (f *Fleet) inAnyOrder(ctx context.Context, work func(*member) error) *Report {
	all := f.members()
	f.connect(ctx, all.where(isOurs))
	all.where(isOurs).shareAccountCounts()
	f.each(ctx, all.where(isOurs), work)
	return all.report()
}
