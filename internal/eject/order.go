package eject

import (
	"fmt"
	"path"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/schedule"
	"splitter/internal/impact"
	"splitter/plan"
)

// stepOutput tells deploy.sh how far a new stack has got. A stack without it never gets a partial template.
const stepOutput = "FirstDeployStep"

// creation is the order in which a new environment's resources can be made, whatever its conditions come to.
type creation struct {
	*schedule.Graph
	// resources has a node for each, but for the tombstone, whose id is another's too.
	resources map[string]schedule.Node
	tombstone schedule.Node
	// wholes has a node for each stack's whole template, by the stack's name.
	wholes map[string]schedule.Node
}

func (c creation) nodeOf(r cfn.Resource) schedule.Node {
	if plan.IsTombstone(r) {
		return c.tombstone
	}
	return c.resources[r.ID]
}

func (e *ejection) newCreation() creation {
	var stackNames []string
	for _, p := range e.parts {
		stackNames = append(stackNames, p.Name)
	}
	c := creation{Graph: schedule.NewGraph(stackNames...), resources: map[string]schedule.Node{}, wholes: map[string]schedule.Node{}}
	c.tombstone = c.Add(e.source, schedule.Change)
	for _, p := range e.parts {
		c.wholes[p.Name] = c.Add(p.Name, schedule.Change)
		for _, r := range p.Template.Resources() {
			if !plan.IsTombstone(r) {
				c.resources[r.ID] = c.Add(p.Name, schedule.Change)
			}
		}
	}
	for _, p := range e.parts {
		record, _ := plan.RecordOf(p.Template)
		for _, r := range p.Template.Resources() {
			entry := r.Node
			if plan.IsServerless(r.Type) {
				entry = entry.With("Globals", p.Template.Section("Globals"))
			}
			needs := slices.Concat(cfn.Names(entry), record.DependsOn[r.ID])
			for parameter := range p.Template.Needs(entry).Parameters {
				needs = append(needs, parameter)
			}
			slices.Sort(needs)
			e.orderAfter(c, c.nodeOf(r), needs)
			c.Order(c.nodeOf(r), c.wholes[p.Name])
		}
		for _, parameter := range p.Template.Parameters() {
			e.orderAfter(c, c.wholes[p.Name], []string{parameter.Name})
		}
	}
	return c
}

// orderAfter makes a node wait for resources, and for what is behind splitter's parameters.
func (e *ejection) orderAfter(c creation, n schedule.Node, needs []string) {
	for _, name := range needs {
		ids := []string{name}
		_, isResource := c.resources[name]
		_, isParameter := e.Monolith.Template.Parameter(name)
		switch link, isRead := plan.LinkRead(name); {
		case isRead:
			ids = []string{link}
		case name == plan.SourceIDParameter:
			c.Order(c.tombstone, n)
		case !isResource && !isParameter && !cfn.IsPseudo(name):
			ids = impact.Makers(e.Source().Template, name)
		}
		for _, id := range ids {
			if earlier, exists := c.resources[id]; exists && earlier != n {
				c.Order(earlier, n)
			}
		}
	}
}

// putInOrder takes an order in which each stack needs only earlier ones, if there is one. Otherwise it takes
// one with few back links, and adds the partial templates that a new environment then needs.
func (e *ejection) putInOrder() {
	needs := e.findNeeds()
	for _, p := range needs.withFewBackLinks(e.parts) {
		e.result.Stacks = append(e.result.Stacks, e.stepOf(p))
	}
	if e.result.BackLinks = needs.backLinks(e.result.Stacks); len(e.result.BackLinks) == 0 {
		return
	}
	c := e.newCreation()
	waves, err := c.Schedule()
	if err != nil {
		e.note("With some values of its conditions, resources of different stacks wait for each other. " +
			"So there are no partial templates, and deploy.sh cannot make a new environment until that cycle is broken.")
		return
	}
	steps := e.firstDeploy(c, waves)
	if len(steps) > len(e.parts) {
		e.result.FirstDeploy = steps
		return
	}
	e.result.Stacks, e.result.BackLinks = steps, nil
}

func (e *ejection) firstDeploy(c creation, waves *schedule.Schedule) []Step {
	var steps []Step
	for i, wave := range waves.Waves {
		for _, p := range e.parts {
			if !slices.Contains(wave.Stacks, p.Name) {
				continue
			}
			step := e.stepOf(p)
			if !waves.Ready(c.wholes[p.Name], i) {
				step.Partial = len(steps) + 1
				step.Template = path.Join("first-deploy", fmt.Sprint(step.Partial, "-", step.Template))
				exists := func(r cfn.Resource) bool { return waves.Ready(c.nodeOf(r), i) }
				e.result.Files[step.Template] = e.partial(p, step.Partial, exists).Text()
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// partial keeps every parameter, so that one file of values serves. A link that nothing in it reads is not fetched.
func (e *ejection) partial(p *part, number int, exists func(cfn.Resource) bool) *cfn.Template {
	hasServerless := false
	resources := p.owned.Section("Resources").Filter(func(f cfn.Field) bool {
		r, isResource := p.Template.Resource(f.Key)
		isServerless := isResource && exists(r) && plan.IsServerless(r.Type)
		hasServerless = hasServerless || isServerless
		return isResource && exists(r)
	})
	root := p.owned.Root.With("Resources", resources)
	if !hasServerless {
		root = root.Without("Globals")
	}
	step := cfn.NewMap(cfn.Pair("Value", cfn.NewString(fmt.Sprint(number))))
	t := p.owned.WithRoot(root.With("Outputs", cfn.NewMap(cfn.Pair(stepOutput, step))))
	users := []*cfn.Node{t.Section("Globals")}
	for _, r := range t.Resources() {
		users = append(users, r.Node)
	}
	read := t.Needs(users...).Parameters
	var unread []string
	for _, parameter := range p.Template.Parameters() {
		if _, isLink := e.names.links[parameter.Name]; isLink && !read[e.names.of(parameter.Name)] {
			unread = append(unread, e.names.of(parameter.Name))
		}
	}
	return t.Plain(unread...)
}
