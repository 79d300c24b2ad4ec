package plan

import "sync"

// sideBySide gives what work makes of each item, in the items' order. work must change nothing that it shares.
func sideBySide[Item, Result any](items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { results[i] = work(item) })
	}
	group.Wait()
	return results
}
