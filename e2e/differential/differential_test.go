// Package differential_test deploys random sequences of versions both to one stack and to the split
// stacks, each in a sandbox of its own, and requires that nobody could tell them apart.
//
// The generator (kinds, version, template, generator, edits) makes the versions from a seed. The driver
// (account, engines, driver, report) runs the commands, at times with a fault. The oracle judges them.
package differential_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"

	"splitter/internal/deploy"
)

var (
	sequences = flag.Uint64("sequences", 100, "how many sequences of versions to deploy")
	firstSeed = flag.Uint64("seed", 0, "the first sequence's seed")
)

// playAll gives how often each path was taken, and each promise broken.
func playAll(t *testing.T, subject engine) map[string]int {
	var mu sync.Mutex
	tally := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*sequences; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				s := play(t, seed, subject)
				if len(s.complaints) > 0 {
					t.Error(s.report())
					s.tally["BROKEN: "+string(s.complaints[0].promise)]++
				}
				mu.Lock()
				defer mu.Unlock()
				for path, count := range s.tally {
					tally[path] += count
				}
			})
		}
	})
	for _, path := range sortedKeys(tally) {
		t.Logf("%5d %s", tally[path], path)
	}
	return tally
}

func wantCovered(t *testing.T, tally map[string]int, paths ...string) {
	always := []string{"accepted", "refused up front", "failed in one stack", "failure, and back", "stopped, and back", "kill, and on"}
	for _, path := range append(paths, always...) {
		if tally[path] == 0 && *sequences >= 100 && !t.Failed() {
			t.Errorf("no sequence took the path %q", path)
		}
	}
}

func TestSequences(t *testing.T) {
	wantCovered(t, playAll(t, splitter), "split", "new environment", "stopped at a gate", "failure, and on",
		"data store replaced", "data store removed", "data store taken back", "change that waits for a later layer",
		"run proved again", "found: overwritten", "found: deleted", "found: gone", "found: tombstone", "found: missed",
		"ejected", "ejected with a first deploy", "destroyed", "destroy refused", "destroy stopped", "destroyed what was left behind")
}

// Each of these seeds takes a path that the first hundred do not.
func TestRareSequences(t *testing.T) {
	for path, seed := range map[string]uint64{
		"a secret is rotated while its reader's condition is false":  5623,
		"a destroy goes on after it has removed a lost link":         7727,
		"a taken topic name in a stack that takes a store back":      9295,
		"a taken queue name in a stack whose creation failed":        8638,
		"a store comes back under another name":                      6961,
		"a resource with a hidden condition has no value":            9017,
		"a removed store looks renamed once its reader has moved on": 12562,
		"going back chooses between two stages of one name":          15354,
		"a replaced stage keeps its physical id":                     4879,
		"an original read a version that is gone":                    4715,
		"a replaced resource keeps one of its attributes":            3864,
		"an original read an attribute that has moved on":            3692,
		"a condition closes a cycle within one stack":                3204,
		"an SSM parameter's value is written another way":            3121,
		"a secret was rotated while its reader was unused":           3831,
		"an original's live tags include AWS's own":                  4324,
		"a destroy meets a link that is gone":                        1822,
		"a destroy stops at a source with no tombstone":              4537,
		"what the template retains is left behind twice":             1239,
		"a store is taken back just before a destroy":                628,
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			if s := play(t, seed, splitter); len(s.complaints) > 0 {
				t.Error(s.report())
			}
		})
	}
}

func TestTheOracleAcceptsOneStack(t *testing.T) { wantCovered(t, playAll(t, oneStack)) }

// Each engine here is one stack with one fault of its own.
func TestTheOracleCatchesFaultyEngines(t *testing.T) {
	detour := func(edit func(v *version, deployed state)) engine {
		return engine{deploy: func(ctx context.Context, a *account, req request) (*deploy.Outcome, error) {
			if deployed := a.state(); len(deployed.held) > 0 && len(a.differences(deployed, req.version)) > 0 {
				between := req
				between.version = req.clone()
				edit(between.version, deployed)
				between.number += 100
				between.given = between.declared()
				_, _ = deployOneStack(ctx, a, between) // the oracle is to notice what it did
			}
			return deployOneStack(ctx, a, req)
		}}
	}
	altered := func(edit func(*request)) engine {
		return engine{deploy: func(ctx context.Context, a *account, req request) (*deploy.Outcome, error) {
			req.version = req.clone()
			edit(&req)
			return deployOneStack(ctx, a, req)
		}}
	}
	each := func(edit func(*resource)) func(*version, state) {
		return func(v *version, _ state) {
			for _, r := range v.resources {
				edit(r)
			}
		}
	}
	for broken, faulty := range map[promise]engine{
		sameValues: altered(func(req *request) { req.given = nil }),
		tidy:       altered(func(req *request) { each(func(r *resource) { r.retained = true })(req.version, state{}) }),
		refuses:    altered(func(req *request) { req.ruled, req.given = false, nil }),
		inOrder:    altered(func(req *request) { each(func(r *resource) { r.dependsOn = nil })(req.version, state{}) }),
		discreet: altered(func(req *request) {
			req.outputs = append(req.outputs, output{key: "SplitterLeak", read: read{input: "Token"}})
		}),
		once:      detour(each(func(r *resource) { r.accented = !r.accented })),
		sameFates: detour(each(func(r *resource) { r.serial += 1000 })),
		keepsData: detour(each(func(r *resource) { r.retained = false; r.serial += 1000 })),
		idle:      detour(func(v *version, _ state) { v.ruled, v.values["Size"] = false, "small" }),
		goesBack:  detour(func(v *version, _ state) { v.dropReads(func(x read) bool { return x.input == "Missing" }) }),
	} {
		t.Run(string(broken), func(t *testing.T) {
			for seed := range uint64(200) {
				if slices.ContainsFunc(play(t, seed, faulty).complaints, func(c complaint) bool { return c.promise == broken }) {
					return
				}
			}
			t.Error("no sequence showed the fault")
		})
	}
}
