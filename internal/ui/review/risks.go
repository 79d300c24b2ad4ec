package review

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/runbook"
	"splitter/runbook/route"
)

// Risk is something that the approver accepts by signing.
type Risk struct {
	Topic Topic
	Text  string
	// Alike say the same of other resources.
	Alike []string
}

func (r Risk) concernsData() bool { return r.Topic == topicData }

// Topic is what a risk is about.
type Topic string

const (
	topicData     Topic = "Data"
	topicGap      Topic = "Gap in service"
	topicSettings Topic = "Settings"
	topicUnproven Topic = "Not proven"
	topicRun      Topic = "During the run"
	topicRemade   Topic = "Made anew"
	topicLater    Topic = "Later deploys"
)

// gravity is 0 for the gravest topic.
func (t Topic) gravity() int {
	return slices.Index([]Topic{topicData, topicGap, topicSettings, topicUnproven, topicRun, topicRemade, topicLater}, t)
}

// Grave reports whether the topic is one of harm to what is live.
func (t Topic) Grave() bool { return t.gravity() <= topicSettings.gravity() }

// word matches a logical id or a stack's name.
var word = regexp.MustCompile(`[A-Za-z0-9-]+`)

// risks gives those that the plan states and those that follow from its steps, the gravest first.
func risks(p *runbook.Plan, s Summary) []Risk {
	resources := byID(p)
	all := slices.Concat(acknowledged(p), risksOfSteps(p, s))
	for _, text := range p.Risks {
		all = append(all, Risk{Topic: topicOf(text, resources), Text: text})
	}
	slices.SortStableFunc(all, func(a, b Risk) int { return a.Topic.gravity() - b.Topic.gravity() })
	stacks := p.StackNames()
	withoutNames := func(r Risk) string {
		return string(r.Topic) + word.ReplaceAllStringFunc(r.Text, func(name string) string {
			if resources[name].ID != "" || slices.Contains(stacks, name) {
				return ""
			}
			return name
		})
	}
	var folded []Risk
	for _, alike := range group(all, withoutNames) {
		first := alike[0]
		for _, other := range alike[1:] {
			first.Alike = append(first.Alike, other.Text)
		}
		folded = append(folded, first)
	}
	return folded
}

// topicOf goes by the resources that a risk names, since a saved plan holds only its words.
func topicOf(text string, resources map[string]runbook.Resource) Topic {
	topic := topicLater
	for i, name := range word.FindAllString(text, -1) {
		switch r := resources[name]; {
		// No risk begins with the data that it concerns, but one begins with "Queue", which is a common id.
		case r.Stateful && i > 0:
			return topicData
		case leavesGap(r):
			topic = topicGap
		case r.Recreate != "" && topic != topicGap:
			topic = topicRemade
		}
	}
	return topic
}

// everyResource stands for a logical id under the layout's "acknowledge".
const everyResource = "*"

func acknowledged(p *runbook.Plan) []Risk {
	var all []Risk
	for _, id := range slices.Sorted(maps.Keys(p.Acknowledge)) {
		covered := keep(p.Resources, func(r runbook.Resource) bool { return !r.Absent && (id == r.ID || id == everyResource) })
		if len(covered) == 0 {
			continue
		}
		topic := topicSettings
		if slices.ContainsFunc(covered, func(r runbook.Resource) bool { return r.Stateful }) {
			topic = topicData
		}
		for _, entry := range p.Acknowledge[id] {
			all = append(all, Risk{Topic: topic, Text: "The layout accepts that " + accepted(id, entry)})
		}
	}
	return all
}

func accepted(id, entry string) string {
	name := id
	if id == everyResource {
		name = "any resource"
	}
	switch {
	case entry == migrate.UncheckedDrift && id == everyResource:
		return "the run may undo an edit that was made by hand, where AWS cannot check a resource for drift."
	case entry == migrate.UncheckedDrift:
		return "AWS cannot check " + name + " for drift, so the run may undo an edit that was made by hand."
	case entry == migrate.PendingChanges:
		return "the run applies the pending changes of " + name + " at once, which may reboot it."
	}
	return "the run may change " + entry + " of " + name + ", with whatever follows from that. A rollback does not restore it."
}

func risksOfSteps(p *runbook.Plan, s Summary) []Risk {
	var all []Risk
	add := func(topic Topic, format string, args ...any) {
		all = append(all, Risk{Topic: topic, Text: fmt.Sprintf(format, args...)})
	}
	if window := keep(s.Steps, func(step Step) bool { return step.Unowned }); len(window) > 0 {
		add(topicRun, "In %s, what moves keeps running but is in no stack. Nobody may deploy until the run has ended.", stepRange(window))
	}
	for _, stack := range p.From.Stacks {
		if len(route.Denied(p, stack.Name, stack.Settings.Policy, p.Steps)) > 0 {
			add(topicRun, "The stack policy of %s is set aside, and guards nothing until the run puts it back.", stack.Name)
		}
	}
	if len(s.Secrets) > 0 {
		add(topicRun, "The run needs these NoEcho values, which are never saved: %s.", strings.Join(s.Secrets, ", "))
	}
	if len(s.Proof.Unproven) > 0 {
		add(topicUnproven, "These have no value with the present parameters, so they were not compared: %s.", phrase.List(s.Proof.Unproven))
	}
	return all
}

func countRisks(risks []Risk) int {
	n := len(risks)
	for _, r := range risks {
		n += len(r.Alike)
	}
	return n
}
