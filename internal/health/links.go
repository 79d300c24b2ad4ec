package health

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// link is one value on its way from its producer to its readers.
type link struct {
	// Place is empty for one that no stack publishes.
	impact.Place
	// taken gives what each reader last read, and is empty where AWS does not say.
	taken map[string]string
	// verdict is what is known of the value in Parameter Store.
	verdict verdict
}

type verdict int

const (
	// unjudged is a value that only its readers can bear out.
	unjudged verdict = iota
	right
	overwritten
	deleted
)

// checkLinks requires that each link has its producer's value, and that each reader has taken it.
func (c *checker) checkLinks(ctx context.Context, detectsDrift bool) error {
	links := c.findLinks()
	paths := slices.Sorted(maps.Keys(links))
	store, err := c.Cloud.Parameters(ctx, paths)
	if err != nil {
		return err
	}
	var described []impact.Stack
	for _, d := range c.stacks {
		described = append(described, impact.Deployed(d.Description, d.Template, d.Resources))
	}
	for _, judged := range impact.JudgeLinks(c.Caller, described, store) {
		switch {
		case judged.Missing:
			links[judged.Path].verdict = deleted
		case judged.Wrong:
			links[judged.Path].verdict = overwritten
		case judged.Right:
			links[judged.Path].verdict = right
		}
	}
	if detectsDrift {
		if err := c.judgeByDrift(ctx, links); err != nil {
			return err
		}
	}
	var unpublished, unread []string
	for _, path := range paths {
		switch l := links[path]; {
		case l.Stack == "":
			unpublished = append(unpublished, path)
		case len(l.taken) == 0:
			unread = append(unread, path)
		default:
			c.checkLink(path, l, store[path])
		}
	}
	if len(unpublished) > 0 {
		c.looseEnds = append(c.looseEnds, "none of the stacks publishes what they read at "+phrase.ShortList(unpublished))
	}
	if len(unread) > 0 {
		c.looseEnds = append(c.looseEnds, "none of the stacks reads what they publish at "+phrase.ShortList(unread))
	}
	return nil
}

// findLinks gives, by path, those that the stacks publish or read.
func (c *checker) findLinks() map[string]*link {
	links := map[string]*link{}
	at := func(path string) *link {
		if links[path] == nil {
			links[path] = &link{taken: map[string]string{}}
		}
		return links[path]
	}
	for _, d := range c.stacks {
		for _, r := range d.Template.Resources() {
			if plan.IsLink(r.ID) {
				at(plan.LinkPath(r)).Place = impact.Place{Stack: d.Name, LogicalID: r.ID}
			}
		}
		for _, p := range d.Template.Parameters() {
			if has := d.Parameters[p.Name]; passes.ReadsLink(p) {
				at(has.Value).taken[d.Name] = has.Resolved
			}
		}
	}
	return links
}

func (c *checker) checkLink(path string, l *link, stored string) {
	var behind []string
	for _, reader := range slices.Sorted(maps.Keys(l.taken)) {
		if taken := l.taken[reader]; taken != "" && !cfn.SameMangled(taken, stored) {
			behind = append(behind, reader)
		}
	}
	switch {
	case l.verdict == deleted:
		c.problems.Add(c.deployAgain(), "the link %s of %s has been deleted", path, l.Stack)
	case l.verdict == overwritten && len(behind) == 0:
		// A deploy trusts a value that every reader bears out.
		c.problems.Add("Delete that parameter. "+c.deployAgain(),
			"the link %s of %s has been overwritten with %q, and its readers have taken that",
			path, l.Stack, stored)
	case l.verdict == overwritten:
		c.problems.Add(c.deployAgain(), "the link %s of %s has been overwritten with %q", path, l.Stack, stored)
	case len(behind) == 0:
		c.report.Links++
	case l.verdict == right:
		c.problems.Add(c.deployAgain(), "%s missed the new value of the link %s, and still has %q",
			phrase.List(behind), path, l.taken[behind[0]])
	default:
		c.problems.Add(c.deployAgain(), "the link %s is not what %s last read: it has been overwritten, or they missed its new value",
			path, phrase.List(behind))
	}
}

// judgeByDrift asks CloudFormation about the links whose producers' values only it knows (F46).
func (c *checker) judgeByDrift(ctx context.Context, links map[string]*link) error {
	doubtful := map[string]map[string]*link{}
	for _, l := range links {
		if l.verdict != unjudged || l.Stack == "" {
			continue
		}
		if doubtful[l.Stack] == nil {
			doubtful[l.Stack] = map[string]*link{}
		}
		doubtful[l.Stack][l.LogicalID] = l
	}
	var mu sync.Mutex
	unchecked := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(session.ConcurrentReads)
	for _, d := range c.stacks {
		own := doubtful[d.Name]
		if len(own) == 0 || !d.Status.Updatable() {
			continue
		}
		group.Go(func() error {
			drifts, err := c.Cloud.DetectDrift(ctx, d.ID, slices.Sorted(maps.Keys(own))...)
			if stack.WillNotAnswer(err) {
				drifts, err = []stack.Drift{{Status: stack.DriftUnknown}}, nil
			}
			mu.Lock()
			defer mu.Unlock()
			for id, l := range own {
				if l.verdict = verdictOf(id, drifts); l.verdict == unjudged {
					unchecked++
				}
			}
			return err
		})
	}
	err := group.Wait()
	if unchecked > 0 {
		c.report.Notes = append(c.report.Notes, "Drift detection could not check "+phrase.Count(unchecked, "link")+
			", so those are compared only with what their readers last read.")
	}
	return err
}

func verdictOf(id string, drifts []stack.Drift) verdict {
	for _, drift := range drifts {
		if drift.Status == stack.DriftUnknown && (drift.LogicalID == id || drift.LogicalID == "") {
			return unjudged
		}
		for _, difference := range drift.Differences {
			switch {
			case drift.LogicalID != id || difference.Path != "/Value":
			case strings.HasPrefix(difference.Expected, "{"):
				// The expected value is a reference that was not resolved.
				return unjudged
			case !cfn.SameMangled(difference.Expected, difference.Actual):
				return overwritten
			}
		}
	}
	return right
}
