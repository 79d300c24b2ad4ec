package health

import (
	"context"
	"errors"
	"maps"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// checker collects what is wrong with one environment.
type checker struct {
	*session.Session
	// stacks are those that were created, with their loops expanded. source is nil if it is not among them.
	stacks []session.Deployed
	source *session.Deployed
	// holders gives the stacks that have each of the user's resources.
	holders map[string][]string
	// missesStack is set once a stack is known to be gone, which accounts for every loose end.
	missesStack bool
	// looseEnds show that a stack is gone, where no record says which.
	looseEnds []string

	report   Report
	problems plan.Problems
}

func check(ctx context.Context, s *session.Session, system *session.System, detectsDrift bool) (*checker, error) {
	c := &checker{Session: s, holders: map[string][]string{}}
	c.report.Stacks = map[string]int{}
	for _, d := range system.Stacks() {
		if err := c.add(d); err != nil {
			return nil, err
		}
	}
	c.checkPresence(system)
	for _, d := range c.stacks {
		c.checkResources(d)
		c.checkSettled(d)
		c.checkProtections(d)
	}
	c.checkTombstone()
	c.report.LeftBehind = deploy.LeftBehindBy(c.stacks)
	if err := c.checkLinks(ctx, detectsDrift); err != nil {
		return nil, err
	}
	c.explainLooseEnds(ctx)
	return c, nil
}

func (c *checker) deployAgain() string {
	return "Deploy your version again, with: " + c.Command("deploy")
}

func (c *checker) add(d session.Deployed) (err error) {
	switch {
	case d.Status.InFlight():
		c.problems.Add("Wait for that to end.", "%s is in the state %s", d.Name, d.Status)
	case d.Status == stack.RollbackComplete:
		c.problems.Add(c.deployAgain(), "%s could not be created, and is in the state %s", d.Name, d.Status)
		c.missesStack = true
		return nil
	case !d.Status.Updatable():
		c.problems.Add("Read its events, and mend what stopped it.", "%s is in the state %s, in which it takes no update", d.Name, d.Status)
	}
	if d.Template, err = impact.Expanded(d.Description, d.Template, c.Caller); err != nil {
		return cfn.InFile("the template of "+d.Name, err)
	}
	maps.DeleteFunc(d.Resources, func(_ string, r stack.Resource) bool { return !r.IsHeld() })
	for id := range d.Resources {
		if written, _ := d.Template.Resource(id); !runbook.IsOurs(written) {
			c.holders[id] = append(c.holders[id], d.Name)
		}
	}
	if c.stacks, c.report.Stacks[d.Name] = append(c.stacks, d), len(d.Resources); d.Name == c.Source {
		c.source = &d
	}
	return nil
}

const goneRemedy = "If it was deleted, import what it retained into a new one before you deploy: a deploy makes the rest anew."

// checkPresence requires the source, and every stack that its record names.
func (c *checker) checkPresence(system *session.System) {
	switch {
	case len(system.Stacks()) == 0:
		c.problems.Add("Check the name, --region and --profile.", "%v", c.NoSuchSource())
		return
	case system.Source == nil:
		c.problems.Add("If a first deploy or a destroy stopped halfway, run it again. "+goneRemedy, "the stack %s is gone", c.Source)
		c.missesStack = true
		return
	}
	record, _ := plan.RecordOf(system.Source.Template)
	for _, layer := range record.Targets {
		if !slices.ContainsFunc(system.Targets, func(d session.Deployed) bool { return d.Layer == layer }) {
			c.problems.Add(goneRemedy, "the stack %s-%s is gone", c.Source, layer)
			c.missesStack = true
		}
	}
}

// explainLooseEnds names the stack that is gone by the last run's plan, if that can be had.
func (c *checker) explainLooseEnds(ctx context.Context) {
	if c.missesStack || len(c.looseEnds) == 0 {
		return
	}
	remedy := "If a deploy stopped halfway, run it again. Otherwise a stack is gone. " + goneRemedy
	for _, end := range c.looseEnds {
		c.problems.Add(remedy, "%s", end)
	}
	if saved, _, err := c.LoadLatest(ctx); err == nil {
		for _, planned := range saved.Current().To.Stacks {
			if _, err := c.Cloud.Describe(ctx, planned.Name); errors.Is(err, stack.ErrNotFound) {
				c.problems.Add(goneRemedy, "the stack %s, which the last run left, is gone", planned.Name)
			}
		}
	}
}

// checkResources requires that a stack has what it declares, and that no other has it too.
func (c *checker) checkResources(d session.Deployed) {
	var missing, doubled []string
	for _, r := range d.Template.Resources() {
		_, isHeld := d.Resources[r.ID]
		// A transform may turn a resource into others, with other ids.
		if !isHeld && r.Condition == "" && !d.Template.IsTransformed() && !d.Status.InFlight() {
			missing = append(missing, r.ID)
		}
		if holders := c.holders[r.ID]; len(holders) > 1 && d.Name != holders[0] && isHeld && !runbook.IsOurs(r) {
			doubled = append(doubled, r.ID)
		}
	}
	if len(missing) > 0 {
		c.problems.Add("Read the stack's events.", "%s declares %s, and has no such resource", d.Name, phrase.List(missing))
	}
	if len(doubled) > 0 {
		c.problems.Add("Was the whole template deployed to one stack? Find out which copy is in use, and take the other out of its stack.",
			"%s and %s both have %s", c.holders[doubled[0]][0], d.Name, phrase.List(doubled))
	}
}

// checkSettled requires that no deploy or destroy has stopped halfway.
func (c *checker) checkSettled(d session.Deployed) {
	const remedy = "Run it again to finish it."
	if runbook.IsMidDeploy(d.Template) {
		c.problems.Add(remedy, "a deploy or a destroy stopped halfway on %s", d.Name)
	}
	for _, entry := range passes.MemoryOf(d.Template).SetAside {
		if entry.Pending {
			c.problems.Add(remedy, "a deploy set the old %s of %s aside, and has not finished with it: %s",
				entry.LogicalID, d.Name, entry.PhysicalID)
		}
	}
}

// checkProtections requires the Retain policies and the termination protection that splitter sets.
func (c *checker) checkProtections(d session.Deployed) {
	record, hasRecord := plan.RecordOf(d.Template)
	isSource, isUnderWay := d.Name == c.Source, runbook.IsMidDeploy(d.Template)
	var exposed []string
	for _, r := range d.Template.Resources() {
		isOursToRetain := slices.Contains(record.Retained, r.ID) || !isSource && catalog.HoldsData(r.Type)
		switch _, isHeld := d.Resources[r.ID]; {
		case !isOursToRetain || !isHeld || isUnderWay:
		case r.Node.Get("DeletionPolicy").Scalar() == "Retain":
			c.report.Retained++
		default:
			exposed = append(exposed, r.ID)
		}
	}
	if len(exposed) > 0 {
		c.problems.Add(c.deployAgain(), "%s no longer has the DeletionPolicy Retain on %s", d.Name, phrase.List(exposed))
	}
	s := plan.Stack{Layer: plan.Layer{Name: d.Layer, Source: isSource}, Template: d.Template}
	// The release that wrote no record protected only the data layer.
	wasProtected := s.NeedsProtection() && s.OwnsProtection() && (hasRecord || d.Layer == "data")
	if d.Settings.TerminationProtection {
		c.report.Protected++
	} else if wasProtected {
		c.problems.Add("Turn it on with: "+
			"aws cloudformation update-termination-protection --enable-termination-protection --stack-name "+d.Name,
			"%s holds data, and its termination protection is off", d.Name)
	}
}

func (c *checker) checkTombstone() {
	if c.source == nil {
		return
	}
	id := plan.TombstoneOf(c.source.Template)
	switch c.report.Tombstone = id; {
	case id == "":
		c.problems.Add(c.deployAgain(), "%s has lost its tombstone, so CloudFormation would accept the whole template again", c.Source)
	case !slices.ContainsFunc(c.stacks, func(d session.Deployed) bool { return plan.Holds(d.Template, id) }):
		c.looseEnds = append(c.looseEnds, "the tombstone in "+c.Source+" stands for "+id+", which no stack has")
	}
}
