package handoff

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// Check is what must hold at the moment when cdk deploy comes to one part. An assembly outlives the
// answers that it was made from, and the CLI may be told to deploy any of its stacks.
type Check struct {
	// Refusal is set for a version that cdk deploy must never take.
	Refusal string `json:"refusal,omitempty"`

	Environment Environment `json:"environment,omitzero"`
	Part        string      `json:"part,omitempty"`
	// Parts are in the assembly's order.
	Parts []Fingerprints `json:"parts,omitempty"`
	// After names the parts that must have taken the version first.
	After []string `json:"after,omitempty"`

	// AskedIn is the account and region that the assembly was fitted to.
	AskedIn string `json:"askedIn,omitempty"`
	// Offline is set in place of that: the path of what the check needs in order to fit the assembly itself.
	Offline string `json:"offline,omitempty"`
}

// Fingerprints tell whether a stack is as the synthesis found it, or has the assembly's template.
type Fingerprints struct {
	Name string `json:"name"`
	// Found is empty for a stack that did not exist.
	Found string `json:"found,omitempty"`
	Final string `json:"final"`
}

// doubtfulCharacters are question marks and non-ASCII characters, as canonical JSON writes them.
var doubtfulCharacters = regexp.MustCompile(`(\?|\\u[0-9a-f]{4})+`)

// fingerprint leaves out what CloudFormation may not store (F7), and what it does not give back (F41).
func fingerprint(t *cfn.Template) string {
	resources := t.Section("Resources").MapChildren(func(r *cfn.Node) *cfn.Node { return r.Without("DependsOn") })
	text := passes.Essence(t).With("Resources", resources).Canonical() + t.Root.Get("Metadata", plan.MemoryKey).Scalar()
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(doubtfulCharacters.ReplaceAllString(text, "?"))))
}

func placeOf(caller stack.Caller) string {
	return "account " + caller.Account + ", region " + caller.Region
}

// Run fails unless cdk deploy may go on with the part. It only reads.
func (c Check) Run(ctx context.Context, open Opener) error {
	if c.Refusal != "" {
		return errors.New(c.Refusal)
	}
	s, err := open(ctx, c.Environment)
	if err != nil {
		return fmt.Errorf("cannot check whether %s may be deployed: %w", c.Part, err)
	}
	if c.Offline != "" {
		return c.runOffline(ctx, s)
	}
	if placeOf(s.Caller) != c.AskedIn {
		return fmt.Errorf("this assembly was made for %s in %s, and the credentials are for %s\n"+
			"  cdk --profile and --region do not reach splitter: set AWS_PROFILE and AWS_REGION\n"+
			"  For another environment, synthesize again, or deploy with: %s --template ASSEMBLY",
			s.Source, c.AskedIn, placeOf(s.Caller), s.Command("deploy"))
	}
	found := make([]liveStack, len(c.Parts))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(session.ConcurrentReads)
	for i, part := range c.Parts {
		group.Go(func() (err error) {
			found[i], err = readLiveStack(groupCtx, s, part.Name, slices.Contains(c.After, part.Name))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("cannot check whether %s may be deployed: %w", c.Part, err)
	}
	for i, part := range c.Parts {
		isAsExpected := found[i].fingerprint == part.Found || found[i].fingerprint == part.Final
		if found[i].isBusy || !isAsExpected {
			return fmt.Errorf("%s has changed since this assembly was made, or is changing now, so %s was not deployed\n"+
				"  Synthesize again, "+
				"or deploy the assembly with every gate: %s --template ASSEMBLY", part.Name, c.Part, s.Command("deploy"))
		}
	}
	for i, part := range c.Parts {
		hasTakenVersion := found[i].fingerprint == part.Final && !found[i].isBehind
		if slices.Contains(c.After, part.Name) && !hasTakenVersion {
			return c.outOfTurn(s, part.Name)
		}
	}
	return nil
}

func (c Check) outOfTurn(s *session.Session, first string) error {
	return fmt.Errorf("%s must take this version before %s does\n  Deploy all of its stacks, with: cdk deploy --all\n  Or with: %s",
		first, c.Part, s.Command("deploy"))
}

// liveStack is one stack at the moment of a check.
type liveStack struct {
	// fingerprint is empty if there is no such stack.
	fingerprint string
	isBusy      bool
	// isBehind says that its last operation failed halfway, or that a link has moved on since it read it.
	isBehind bool
}

func readLiveStack(ctx context.Context, s *session.Session, name string, withLinks bool) (liveStack, error) {
	description, err := s.Cloud.Describe(ctx, name)
	if errors.Is(err, stack.ErrNotFound) || err == nil && !wasCreated(description) {
		return liveStack{}, nil
	} else if err != nil {
		return liveStack{}, err
	}
	text, err := s.Cloud.Template(ctx, description.ID, stack.Original)
	if err != nil {
		return liveStack{}, err
	}
	t, err := cfn.Parse(text)
	if err != nil {
		return liveStack{}, cfn.InFile("the template of "+name, err)
	}
	now := liveStack{fingerprint: fingerprint(t), isBusy: description.Status.InFlight(), isBehind: !description.Status.Updatable()}
	var paths []string
	read := map[string]string{}
	for _, p := range t.Parameters() {
		if has := description.Parameters[p.Name]; withLinks && passes.ReadsLink(p) && has.Resolved != "" {
			paths, read[has.Value] = append(paths, has.Value), has.Resolved
		}
	}
	stored, err := s.Cloud.Parameters(ctx, paths)
	for path, value := range stored {
		now.isBehind = now.isBehind || !cfn.SameMangled(value, read[path])
	}
	return now, err
}

func wasCreated(d *stack.Description) bool {
	return d.Status != stack.ReviewInProgress && d.Status != stack.RollbackComplete
}
