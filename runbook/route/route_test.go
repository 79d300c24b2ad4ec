package route

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/cfn/cfntest"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// The worlds here are written out, so that the cases do not depend on where the planner would put things.
const (
	table     = "  Table: {Type: AWS::DynamoDB::Table}\n"
	tombstone = "  Table: {Type: AWS::CloudFormation::WaitConditionHandle, Metadata: {Splitter: moved}}\n"
	topic     = "  Topic: {Type: AWS::SNS::Topic}\n"
	policy    = "  Policy: {Type: AWS::SNS::TopicPolicy}\n"
)

var (
	tableLink      = plan.Link{Producer: "Table", Path: "/shop/Table/Ref", Layer: "data"}
	linkID, readID = plan.LinkPrefix + tableLink.Key(), plan.ReadPrefix + tableLink.Key()
	link           = "  " + linkID + ": {Type: AWS::SSM::Parameter, Properties: {Name: /shop/Table/Ref, Value: !Ref Table}}\n"
	readsLink      = "Parameters:\n  " + readID + ": {Type: \"AWS::SSM::Parameter::Value<String>\", Default: /shop/Table/Ref}\n"
)

// reader is a topic that reads a value. A change to its TopicName replaces it, and one to its DisplayName does not.
func reader(property, value string) string {
	return fmt.Sprintf("  Topic: {Type: AWS::SNS::Topic, Properties: {%s: !Ref %s}}\n", property, value)
}

// split describes a first split of shop. Each template is given from below its "Resources:" line.
type split struct {
	monolith, source, data string
	settings, dataSettings stack.Settings
	adjust                 func(*runbook.Plan)
}

func (s split) plan(t *testing.T) *runbook.Plan {
	t.Helper()
	p := &runbook.Plan{Source: "shop"}
	state := func(resources string) runbook.State { return p.Keep(cfntest.Parse(t, "Resources:\n"+resources)) }
	p.From.Stacks = []runbook.Stack{{Name: "shop", Layer: "app", ID: "shop-id", State: state(s.monolith), Settings: s.settings}}
	p.To.Stacks = []runbook.Stack{
		{Name: "shop-data", Layer: "data", State: state(s.data), Settings: s.dataSettings},
		{Name: "shop", Layer: "app", State: state(s.source), Settings: s.settings},
	}
	if strings.Contains(s.data, link) {
		p.To.Links = []plan.Link{tableLink}
	}
	data := cfntest.Parse(t, "Resources:\n"+s.data)
	for _, r := range cfntest.Parse(t, "Resources:\n"+s.monolith).Resources() {
		resource := runbook.Resource{ID: r.ID, Type: r.Type, From: "shop", To: "shop"}
		if data.Has(r.ID) {
			resource.To, resource.Identifier = "shop-data", []runbook.Key{{Name: "Name", Value: r.ID}}
		}
		p.Resources = append(p.Resources, resource)
	}
	if s.adjust != nil {
		s.adjust(p)
	}
	return p
}

// withRecreation moves Table by import, and then makes Policy anew beside it.
func withRecreation(t *testing.T, order string) split {
	t.Helper()
	return split{monolith: table + policy + topic, source: tombstone + topic, data: table + policy, adjust: func(p *runbook.Plan) {
		p.Between = &runbook.World{Stacks: slices.Clone(p.To.Stacks)}
		p.Between.Stacks[0].State = p.Keep(cfntest.Parse(t, "Resources:\n"+table))
		p.Between.Stacks[1].State = p.Keep(cfntest.Parse(t, "Resources:\n"+tombstone+policy+topic))
		p.Resources[1].Recreate = order
	}}
}

var (
	unlinked = split{monolith: table + topic, source: tombstone + topic, data: table}
	linked   = split{
		monolith: table + reader("DisplayName", "Table"), data: table + link,
		source: tombstone + reader("DisplayName", readID) + readsLink,
	}
)

// outline gives a line for each step: its wave, stack and operation, and what its gate lets through.
func outline(p *runbook.Plan) []string {
	var lines []string
	for _, step := range p.Steps {
		line := fmt.Sprint(step.Wave, " ", step.Stack, " ", step.Operation)
		add := func(label string, ids []string) {
			if len(ids) > 3 {
				line += fmt.Sprintf(" %s(%d)", label, len(ids))
			} else if len(ids) > 0 {
				line += " " + label + "(" + strings.Join(ids, ",") + ")"
			}
		}
		var imports []string
		for _, planned := range step.Imports {
			imports = append(imports, planned.ID)
		}
		add("imports", imports)
		add("orphan", step.Allow.Orphan)
		add("handover", step.Allow.HandOver)
		add("add", step.Allow.Add)
		add("delete", step.Allow.Retire)
		add("rewrite", step.Allow.Rewrite)
		add("policies", step.Allow.Policies)
		lines = append(lines, strings.NewReplacer(linkID, "link", runbook.Placeholder, "placeholder").Replace(line))
	}
	return lines
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// checkSteps compares the outline, and requires what every route must keep to.
func checkSteps(t *testing.T, p *runbook.Plan, want string) {
	t.Helper()
	if diff := cmp.Diff(linesOf(want), outline(p)); diff != "" {
		t.Errorf("steps (-want +got):\n%s", diff)
	}
	if err := p.Check(); err != nil {
		t.Error(err)
	}
	retains := func(state runbook.State, id string) bool {
		template, err := p.Template(state.Template)
		return err == nil && template.Root.Get("Resources", id, "DeletionPolicy").Scalar() == "Retain"
	}
	states := map[string]string{}
	for _, s := range p.From.Stacks {
		states[s.Name] = s.State.Template
	}
	for _, step := range p.Steps {
		for _, id := range step.Allow.Retained() {
			if !retains(step.Before, id) {
				t.Errorf("step %d lets go of %s, which is not retained", step.Number, id)
			}
		}
		for _, planned := range step.Imports {
			if !retains(step.After, planned.ID) {
				t.Errorf("a failure of step %d would delete %s", step.Number, planned.ID)
			}
		}
		if step.Advances() {
			if step.Before.Template != states[step.Stack] {
				t.Errorf("step %d does not begin where its stack is", step.Number)
			}
			states[step.Stack] = step.After.Template
		}
	}
	for name, state := range states {
		if final, _ := p.To.Stack(name); state != final.State.Template {
			t.Errorf("%s does not end on its final template", name)
		}
	}
}

func TestSteps(t *testing.T) {
	var queues string
	for i := range stack.MaxImports + 1 {
		queues += fmt.Sprintf("  Queue%03d: {Type: AWS::SQS::Queue}\n", i)
	}
	protected, denying, allowing := unlinked, unlinked, unlinked
	absent := split{monolith: table + policy + topic, source: tombstone + topic, data: table + policy}
	protected.dataSettings.TerminationProtection = true
	denying.settings.Policy = `{"Statement":[{"Effect":"Allow","Action":"Update:Modify","Resource":"*"}]}`
	allowing.settings.Policy = `{"Statement":[{"Effect":"Allow","Action":"Update:*","Resource":"*"}]}`
	absent.adjust = func(p *runbook.Plan) { p.Resources[1].Absent = true }
	for _, c := range []struct {
		name  string
		split split
		want  string
	}{
		{"a first split takes five waves", unlinked, `
			1 shop update policies(Table)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update delete(placeholder) policies(Table)`},
		{"a link is published before its reader switches to it", linked, `
			1 shop update policies(Table)
			2 shop-data create add(link)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table) rewrite(Topic)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update rewrite(link) policies(Table)`},
		{"a reader that a rewrite could replace is guarded until the rewrite is done", split{
			monolith: table + reader("TopicName", "Table"), data: table + link,
			source: tombstone + reader("TopicName", readID) + readsLink,
		}, `
			1 shop update policies(Table,Topic)
			2 shop-data create add(link)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table) rewrite(Topic)
			4 shop-data import imports(Table)
			4 shop update add(Table) policies(Topic)
			5 shop-data update rewrite(link) policies(Table)`},
		{"an import takes 200 resources at most", split{monolith: queues + topic, source: topic, data: queues}, `
			1 shop update policies(201)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(200)
			3 shop update orphan(201)
			4 shop-data import imports(200)
			4 shop-data import imports(Queue200)
			4 shop update
			5 shop-data update delete(placeholder) policies(201)`},
		{"what does not exist is not imported", absent, `
			1 shop update policies(Table,Policy)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table,Policy)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update delete(placeholder) policies(Table)`},
		{"protection comes last", protected, `
			1 shop update policies(Table)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update delete(placeholder) policies(Table)
			5 shop-data configure`},
		{"a policy that denies a step is set aside and put back", denying, `
			1 shop configure
			1 shop update policies(Table)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update delete(placeholder) policies(Table)
			5 shop configure`},
		{"a policy that allows every step is left alone", allowing, `
			1 shop update policies(Table)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update delete(placeholder) policies(Table)`},
		{"a copy that can stand beside the original is made first", withRecreation(t, plan.CreateFirst), `
			1 shop update policies(Table)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update delete(placeholder) policies(Table)
			6 shop-data update add(Policy)
			7 shop update delete(Policy)
			8 shop-data update
			8 shop update`},
		{"any other is made once the original is gone", withRecreation(t, plan.DeleteFirst), `
			1 shop update policies(Table)
			2 shop-data create add(placeholder)
			2 shop-data rehearse imports(Table)
			3 shop update orphan(Table)
			4 shop-data import imports(Table)
			4 shop update add(Table)
			5 shop-data update delete(placeholder) policies(Table)
			6 shop update delete(Policy)
			7 shop-data update add(Policy)
			8 shop-data update
			8 shop update`},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := c.split.plan(t)
			if err := Steps(p); err != nil {
				t.Fatal(err)
			}
			checkSteps(t, p, c.want)
		})
	}
}

func TestStepsNeitherMakeNorDropWhatIsTheUsers(t *testing.T) {
	for want, s := range map[string]split{
		"would remove Policy from shop with nowhere to go": {monolith: table + policy + topic, source: tombstone + topic, data: table},
		"would create Policy in shop-data":                 {monolith: table + topic, source: tombstone + topic, data: table + policy},
	} {
		if err := Steps(s.plan(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestValuesThatOnlyTheStackKnowsAreLearnedFirst(t *testing.T) {
	s := linked
	s.adjust = func(p *runbook.Plan) { p.Resources[0].Identifier = []runbook.Key{{Name: "Arn", Attribute: "Arn"}} }
	p := s.plan(t)
	if err := Steps(p); err != nil {
		t.Fatal(err)
	}
	retain, err := p.Template(p.Steps[0].After.Template)
	if err != nil {
		t.Fatal(err)
	}
	for probe, want := range map[string]string{tableLink.Key(): `{"Ref":"Table"}`, "KeyTableArn": `{"Fn::GetAtt":["Table","Arn"]}`} {
		if got := retain.Root.Get("Outputs", runbook.ProbePrefix+probe, "Value").Canonical(); got != want {
			t.Errorf("the probe %s is %s, want %s", probe, got, want)
		}
	}
	seed := runbook.Argument{Name: runbook.SeedPrefix + tableLink.Key(), Origin: runbook.Learned, Value: tableLink.Key()}
	if create := p.Steps[1]; !slices.Contains(create.Arguments, seed) {
		t.Errorf("the new stack is given %v", create.Arguments)
	}
}
