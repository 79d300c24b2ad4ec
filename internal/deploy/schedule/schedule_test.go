package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// parse reads nodes such as "a1* b1 c1!": the letter is the stack, * marks a change and ! a cleanup.
// Each of orders is a chain such as "a1<b1<c1".
func parse(nodes string, orders ...string) (*Graph, map[string]Node) {
	g, named := NewGraph("a", "b", "c", "d"), map[string]Node{}
	for _, word := range strings.Fields(nodes) {
		kind := map[byte]Kind{'*': Change, '!': Cleanup}[word[len(word)-1]]
		named[strings.TrimRight(word, "*!")] = g.Add(word[:1], kind)
	}
	for _, order := range orders {
		chain := strings.Split(order, "<")
		for i := range chain[1:] {
			g.Order(named[chain[i]], named[chain[i+1]])
		}
	}
	return g, named
}

// waveOf is the wave whose operation takes a node in.
func waveOf(g *Graph, s *Schedule, n Node) int {
	for i, wave := range s.Waves {
		if s.Ready(n, i) && slices.Contains(wave.Stacks, g.stacks[g.nodes[n].stack]) {
			return i
		}
	}
	return -1
}

func describe(g *Graph, s *Schedule, named map[string]Node) string {
	waves := make([][]string, len(s.Waves))
	for name, n := range named {
		if g.Kind(n) != Unchanged {
			waves[waveOf(g, s, n)] = append(waves[waveOf(g, s, n)], name)
		}
	}
	var texts []string
	for _, names := range waves {
		slices.Sort(names)
		texts = append(texts, strings.Join(names, " "))
	}
	return strings.Join(texts, " | ")
}

func TestSchedule(t *testing.T) {
	for _, c := range []struct {
		name, nodes string
		orders      []string
		last, want  string
	}{
		{name: "nothing changes", nodes: "a1 b1", orders: []string{"a1<b1"}},
		{name: "one stack keeps its own order", nodes: "a1* a2 a3* a4!", orders: []string{"a1<a2<a3"}, want: "a1 a3 a4"},
		{name: "independent stacks go side by side", nodes: "a1* b1* c1", orders: []string{"c1<a1", "c1<b1"}, want: "a1 b1"},
		{name: "order counts against the order of stacks", nodes: "a1* b1*", orders: []string{"b1<a1"}, want: "b1 | a1"},
		{name: "order passes through what is unchanged", nodes: "a1* b1 c1 d1*", orders: []string{"a1<b1<c1<d1"}, want: "a1 | d1"},
		{name: "a way through another stack takes a second pass", nodes: "a1* b1 a2*", orders: []string{"a1<b1<a2"}, want: "a1 | a2"},
		{name: "slack joins passes", nodes: "a1* b1* b2*", orders: []string{"a1<b1"}, want: "a1 | b1 b2"},
		{name: "stacks that wait for each other", nodes: "a1* a2* b1* b2*", orders: []string{"a1<b1<a2"}, want: "a1 | b1 b2 | a2"},
		{name: "the stack that holds up the most goes first", nodes: "a1* a2* b1* b2*", orders: []string{"b1<a2<b2"}, want: "b1 | a1 a2 | b2"},
		{
			name: "stacks that must go twice go side by side", nodes: "a1* a2* b1* b2* c1* d1* d2*",
			orders: []string{"a1<c1<a2", "b1<c1<b2", "c1<d2"}, want: "a1 b1 | c1 | a2 b2 d1 d2",
		},
		{name: "a removal waits for every change", nodes: "a1* a2! b1*", orders: []string{"a1<b1"}, want: "a1 | b1 | a2"},
		{name: "a removal waits for changes beside it", nodes: "a1* a2! b1* b2!", want: "a1 b1 | a2 b2"},
		{name: "a removal joins the last change", nodes: "a1* b1* b2! a2!", orders: []string{"a1<b1", "b2<a2"}, want: "a1 | b1 b2 | a2"},
		{name: "removals keep their order", nodes: "a1! b1! c1!", orders: []string{"c1<b1<a1"}, want: "c1 | b1 | a1"},
		{name: "a stack can be kept for last", nodes: "a1* a2! b1* c1*", orders: []string{"b1<c1"}, last: "a", want: "b1 | c1 | a1 a2"},
		{name: "but not one that others wait for", nodes: "a1* a2! b1* c1*", orders: []string{"a1<b1"}, last: "a", want: "a1 c1 | b1 | a2"},
		{name: "a cycle within a stack goes together", nodes: "a1* a2* b1* b2*", orders: []string{"a1<a2<a1", "b1<a2<b2"}, want: "b1 | a1 a2 | b2"},
		{name: "a cycle of removals is broken", nodes: "a1! b1!", orders: []string{"a1<b1<a1"}, want: "a1 b1"},
	} {
		g, named := parse(c.nodes, c.orders...)
		if c.last != "" {
			g.PreferLast(c.last)
		}
		s, err := g.Schedule()
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := describe(g, s, named); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestACycleAcrossStacksIsRefused(t *testing.T) {
	g, _ := parse("a1* b1 c1*", "a1<b1<a1")
	_, err := g.Schedule()
	if cycle, ok := errors.AsType[*CycleError](err); !ok || len(cycle.Nodes) != 2 {
		t.Errorf("got %v", err)
	}
}

// dense gives every node a wait for a few earlier ones of its phase. With forwards, only for those of earlier stacks.
func dense(random *rand.Rand, stacks, perStack, waits int, forwards bool) *Graph {
	var names []string
	for i := range stacks {
		names = append(names, fmt.Sprint("layer", i))
	}
	g := NewGraph(names...)
	total := stacks * perStack
	for i := range total {
		stack, kind, first := random.IntN(stacks), Kind(random.IntN(2)), 0
		if forwards {
			stack = i / perStack
		} else if firstCleanup := total * 3 / 4; i >= firstCleanup {
			kind, first = Cleanup, firstCleanup
		}
		n := g.Add(names[stack], kind)
		for range min(waits, i-first) {
			g.Order(Node(first+random.IntN(i-first)), n)
		}
	}
	return g
}

func TestRandomGraphsKeepTheirOrder(t *testing.T) {
	for seed := range uint64(300) {
		random, forwards := rand.New(rand.NewPCG(seed, 0)), seed%3 == 0
		g := dense(random, 2+random.IntN(4), 5, 1+random.IntN(2), forwards)
		g.PreferLast(g.stacks[random.IntN(len(g.stacks))])
		s, err := g.Schedule()
		if err != nil {
			t.Fatal(err)
		}
		for n, later := range g.nodes {
			if later.kind != Unchanged {
				wantAfterItsAncestors(t, g, s, Node(n), Node(n), false)
			}
			for other, change := range g.nodes {
				sameOperation := change.stack == later.stack && waveOf(g, s, Node(other)) == waveOf(g, s, Node(n))
				if later.kind == Cleanup && change.kind == Change && !sameOperation && waveOf(g, s, Node(other)) >= waveOf(g, s, Node(n)) {
					t.Errorf("cleanup %d does not wait for change %d", n, other)
				}
			}
		}
		for _, stack := range g.stacks {
			if forwards && operations(s, stack) > 1 {
				t.Errorf("with no back edge, %s takes %d operations", stack, operations(s, stack))
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func wantAfterItsAncestors(t *testing.T, g *Graph, s *Schedule, n, via Node, crossed bool) {
	for _, earlier := range g.nodes[via].waitsFor {
		crosses := crossed || g.nodes[earlier].stack != g.nodes[via].stack
		before, after := waveOf(g, s, earlier), waveOf(g, s, n)
		if g.Kind(earlier) != Unchanged && (before > after || crosses && before == after) {
			t.Errorf("%d is in wave %d, and waits for %d in wave %d", n, after, earlier, before)
		}
		wantAfterItsAncestors(t, g, s, n, earlier, crosses)
	}
}

func BenchmarkDenseLayers(b *testing.B) {
	for _, perStack := range []int{30, 300} {
		b.Run(fmt.Sprint(32*perStack, " resources"), func(b *testing.B) {
			g := dense(rand.New(rand.NewPCG(1, 0)), 32, perStack, 31, false)
			for b.Loop() {
				if _, err := g.Schedule(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func operations(s *Schedule, stack string) int {
	count := 0
	for _, wave := range s.Waves {
		if slices.Contains(wave.Stacks, stack) {
			count++
		}
	}
	return count
}
