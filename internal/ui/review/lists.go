package review

import (
	"splitter/runbook"
)

func keep[T any](all []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// group gathers the items with equal keys, in the order of each key's first item.
func group[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	at := map[string]int{}
	for _, item := range items {
		i, seen := at[key(item)]
		if !seen {
			i, at[key(item)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func ids(resources []runbook.Resource) []string {
	var all []string
	for _, r := range resources {
		all = append(all, r.ID)
	}
	return all
}

func byID(p *runbook.Plan) map[string]runbook.Resource {
	resources := make(map[string]runbook.Resource, len(p.Resources))
	for _, r := range p.Resources {
		resources[r.ID] = r
	}
	return resources
}

func names(stacks []Stack) []string {
	var all []string
	for _, s := range stacks {
		all = append(all, s.Name)
	}
	return all
}

// byStack groups resources by the stack that they end in.
func byStack(resources []runbook.Resource) [][]runbook.Resource {
	return group(resources, func(r runbook.Resource) string { return r.To })
}

func byType(resources []runbook.Resource) [][]runbook.Resource {
	return group(resources, func(r runbook.Resource) string { return r.Type })
}
