package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/migrate"
	"splitter/internal/stack"
	"splitter/runbook"
)

// The quotas that a fleet shares.
const (
	stacksQuota     = "CloudFormation stacks"
	parametersQuota = "standard SSM parameters"
	concurrentQuota = "resources in concurrent stack operations"
)

// Quota is what the whole run needs of one quota, in one account and region.
type Quota struct {
	Account string `json:"account"`
	Region  string `json:"region"`
	What    string `json:"what"`
	Used    int    `json:"used"`
	Needed  int    `json:"needed"`
	Limit   int    `json:"limit"`
	// Parallelism is the highest that fits, if a lower one would do instead of a higher quota.
	Parallelism int `json:"parallelism,omitempty"`
}

// Exceeded reports whether the run would go past the quota.
func (q Quota) Exceeded() bool { return q.Needed > q.Limit && q.Needed > q.Used }

// footprint is what one plan takes of an account.
type footprint struct {
	stacks []string
	links  int
	// busy is the most resources that the plan has in stack operations at once.
	busy int
}

func footprintOf(p *runbook.Plan) *footprint {
	taken := &footprint{links: max(0, len(p.To.Links)-len(p.From.Links)), busy: migrate.BusiestWave(p)}
	for _, s := range p.To.Stacks {
		if _, existed := p.From.Stack(s.Name); !existed {
			taken.stacks = append(taken.stacks, s.Name)
		}
	}
	return taken
}

// checkQuotas adds to the report what the members that have a plan to carry out need of each account.
func (f *Fleet) checkQuotas(ctx context.Context, all members, report *Report) {
	places := map[string]members{}
	for _, m := range all {
		if m.selected && m.footprint != nil {
			places[m.accountRegion()] = append(places[m.accountRegion()], m)
		}
	}
	for _, place := range slices.Sorted(maps.Keys(places)) {
		here := places[place]
		quotas, err := f.measure(ctx, here)
		where := fmt.Sprintf("account %s, %s", here[0].result.Account, here[0].result.Region)
		if stack.WillNotAnswer(err) {
			report.Notes = append(report.Notes, fmt.Sprintf("In %s, not every quota was checked: %v", where, err))
		} else if err != nil {
			report.Blockers.Add("Run the command again.", "in %s, the quotas could not be read: %v", where, err)
		}
		for _, q := range quotas {
			q.Account, q.Region = here[0].result.Account, here[0].result.Region
			remedy := fmt.Sprintf("Ask AWS for at least %d", q.Needed)
			if q.Parallelism > 0 {
				remedy += fmt.Sprintf(", or use --parallelism %d", q.Parallelism)
			}
			if report.Quotas = append(report.Quotas, q); q.Exceeded() {
				report.Blockers.Add(remedy+".", "in %s, the run needs %d %s; the quota is %d", where, q.Needed, q.What, q.Limit)
			}
		}
	}
}

// measure gives the quotas that AWS would tell of, even if there is an error.
func (f *Fleet) measure(ctx context.Context, here members) ([]Quota, error) {
	cloud := here[0].session.Cloud
	// Parameters are counted before stacks, so that what another shard makes meanwhile never counts twice.
	parameters, parametersErr := cloud.ParameterCount(ctx)
	stacks, stacksErr := cloud.ListStacks(ctx)
	limits, limitsErr := cloud.Limits(ctx)
	exists := map[string]bool{}
	for _, d := range stacks {
		exists[d.Name] = true
	}
	newStacks, newLinks := 0, 0
	for _, m := range here {
		missing := len(slices.DeleteFunc(slices.Clone(m.footprint.stacks), func(name string) bool { return exists[name] }))
		if newStacks += missing; missing == len(m.footprint.stacks) && !m.isBusy() {
			newLinks += m.footprint.links
		}
	}
	var quotas []Quota
	if stacksErr == nil && limits.Stacks > 0 {
		quotas = append(quotas, Quota{What: stacksQuota, Used: len(stacks), Needed: len(stacks) + newStacks, Limit: limits.Stacks})
	}
	if parametersErr == nil {
		quotas = append(quotas, Quota{
			What: parametersQuota, Used: parameters, Needed: parameters + newLinks, Limit: migrate.MaxStandardParameters,
		})
	}
	if limits.ConcurrentResources > 0 {
		quotas = append(quotas, f.concurrency(here, limits.ConcurrentResources))
	}
	return quotas, errors.Join(parametersErr, stacksErr, limitsErr)
}

func (f *Fleet) concurrency(here members, limit int) Quota {
	shards := max(f.Selection.Shards, 1)
	q := Quota{What: concurrentQuota, Needed: here.peak(f.Parallelism * shards), Limit: limit}
	for n := 1; q.Exceeded() && here.peak(n*shards) <= limit; n++ {
		q.Parallelism = n
	}
	return q
}

// peak is the resources of the largest environments that can be running together, which are of one group.
func (all members) peak(together int) int {
	peak := 0
	for _, group := range all.groups() {
		slices.SortFunc(group, func(a, b *member) int { return b.footprint.busy - a.footprint.busy })
		sum := 0
		for _, m := range group[:min(together, len(group))] {
			sum += m.footprint.busy
		}
		peak = max(peak, sum)
	}
	return peak
}
