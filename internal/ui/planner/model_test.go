package planner

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/plan"
)

const shop = `
Parameters:
  Password: {Type: String, NoEcho: true}
Resources:
  Vpc: {Type: AWS::EC2::VPC}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc}}
  Table: {Type: AWS::DynamoDB::Table}
  Archive: {Type: AWS::DynamoDB::Table}
  Database: {Type: AWS::RDS::DBInstance, Properties: {MasterUserPassword: !Ref Password}}
  Role:
    Type: AWS::IAM::Role
    Metadata: {aws:cdk:path: shop/Worker/Role/Resource}
  Policy:
    Type: AWS::IAM::Policy
    Metadata: {aws:cdk:path: shop/Worker/Role/Policy/Resource}
    Properties: {Roles: [!Ref Role]}
  Worker:
    Type: AWS::Lambda::Function
    Metadata: {aws:cdk:path: shop/Worker/Resource}
    Properties: {Role: !GetAtt Role.Arn, Description: !Ref Table}
  Errors:
    Type: AWS::CloudWatch::Alarm
    Metadata: {aws:cdk:path: shop/Errors/Resource}
    Properties: {AlarmDescription: !Ref Worker}
`

func monolith(tb testing.TB, text string) *plan.Monolith {
	tb.Helper()
	template := cfntest.Parse(tb, text)
	m, err := migrate.Offline("shop", template, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func fresh(tb testing.TB, text string) *Model {
	return New(monolith(tb, text), plan.DefaultLayout(), nil)
}

func parseLayout(t *testing.T, text string) *plan.Layout {
	t.Helper()
	layout, err := plan.ParseLayout("splitter.yaml", text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return layout
}

// reopened is the model after saving and coming back, which must place everything as before.
func reopened(t *testing.T, m *Model) *Model {
	t.Helper()
	again := New(m.monolith, parseLayout(t, m.Placement().LayoutText()), m.current)
	if diff := cmp.Diff(layersOf(m), layersOf(again)); diff != "" || len(again.now.broken) > 0 {
		t.Fatalf("the saved layout places differently (%v):\n%s", again.now.broken, diff)
	}
	return again
}

func layersOf(m *Model) map[string]string {
	layers := map[string]string{}
	for id, spot := range m.now.Spots {
		layers[id] = spot.Layer
	}
	return layers
}

func group(tb testing.TB, m *Model, kind Kind, name string) Group {
	tb.Helper()
	i := slices.IndexFunc(m.Groups(), func(g Group) bool { return g.Kind == kind && g.Name == name })
	if i < 0 {
		tb.Fatalf("there is no %s %s", kind, name)
	}
	return m.Groups()[i]
}

func ids(shifts []Shift) string {
	var names []string
	for _, shift := range shifts {
		names = append(names, shift.ID)
	}
	return strings.Join(names, " ")
}

func TestConsequencesOfAMove(t *testing.T) {
	for _, c := range []struct {
		kind                    Kind
		name, to                string
		moved, dragged, blocked string
		says                    string
	}{
		{Resource, "Errors", "edge", "Errors", "", "", "Worker: app → edge"},
		{Resource, "Worker", "data", "Worker", "Role", "", "Role: to data, as Worker, in data, reads it"},
		{Resource, "Worker", "network", "Worker", "Table Role", "", "1 data store, such as Table"},
		{Resource, "Vpc", "data", "Vpc", "Subnet", "", "Subnet: to data, as it reads Vpc"},
		{Resource, "Table", "app", "Table", "", "", "adds 0 links and drops 1"},
		{Resource, "Policy", "data", "", "", "Policy", "AWS::IAM::Policy cannot be imported"},
		{Resource, "Table", "data", "", "", "", "Already in data"},
		{Construct, "Worker", "edge", "Role Worker", "", "Policy", "later resources of this construct"},
	} {
		// A layout that was saved has pins where a proposal has none, and must behave alike.
		for name, m := range map[string]*Model{"proposal": fresh(t, shop), "saved": reopened(t, fresh(t, shop))} {
			t.Run(name+" "+c.name+" to "+c.to, func(t *testing.T) {
				before := layersOf(m)
				mv := m.Try(group(t, m, c.kind, c.name), c.to)
				if diff := cmp.Diff([]string{c.moved, c.dragged, c.blocked},
					[]string{ids(mv.Moved), ids(mv.Dragged), ids(mv.Blocked)}); diff != "" {
					t.Error(diff)
				}
				if text := strings.Join(mv.describe(), "\n"); !strings.Contains(text, c.says) {
					t.Errorf("missing %q in:\n%s", c.says, text)
				}
				if m.Refresh(); !maps.Equal(before, layersOf(m)) {
					t.Error("trying a move changed the layout")
				}
				m.Apply(mv)
				reopened(t, m)
			})
		}
	}
}

func TestLaterResourcesFollowAMovedGroup(t *testing.T) {
	m := fresh(t, shop)
	alarms, err := m.TryNew(group(t, m, Type, "AWS::CloudWatch::Alarm"), "monitoring", 4)
	if err != nil {
		t.Fatal(err)
	}
	m.Apply(alarms)
	m.Apply(m.Try(group(t, m, Construct, "Worker"), "edge"))
	later := monolith(t, shop+`
  Slow: {Type: AWS::CloudWatch::Alarm}
  Logs: {Type: AWS::Logs::LogGroup, Metadata: {aws:cdk:path: staging/Worker/Logs/Resource}}
  Topic: {Type: AWS::SNS::Topic}
`)
	result, err := migrate.Render(later, parseLayout(t, m.Placement().LayoutText()))
	if err != nil {
		t.Fatal(err)
	}
	if got := []string{result.Layer("Slow"), result.Layer("Logs"), result.Layer("Topic")}; !slices.Equal(got,
		[]string{"monitoring", "edge", "app"}) {
		t.Errorf("the new resources went to %v", got)
	}
}

func TestRenameKeepsWhatALayerHolds(t *testing.T) {
	m := fresh(t, shop)
	m.Apply(m.Try(group(t, m, Type, "AWS::CloudWatch::Alarm"), "data"))
	want := layersOf(m)
	for old, name := range map[string]string{"data": "storage", "app": "core"} {
		if err := m.Rename(old, name); err != nil {
			t.Fatal(err)
		}
		for id, layer := range want {
			if layer == old {
				want[id] = name
			}
		}
	}
	if diff := cmp.Diff(want, layersOf(reopened(t, m))); diff != "" {
		t.Error(diff)
	}
	for _, name := range []string{"edge", "", "a b", strings.Repeat("x", 124)} {
		if m.Rename("storage", name) == nil {
			t.Errorf("the name %q was taken", name)
		}
	}
}

func TestAStackThatIsSplitAlready(t *testing.T) {
	m := reopened(t, fresh(t, shop))
	m = New(m.monolith, m.now.Layout, map[string]string{"Vpc": "network", "Subnet": "network", "Table": "data", "Archive": "data"})
	if m.Rename("data", "storage") == nil || m.Rename("edge", "front") != nil {
		t.Error("only a layer with no stack can be renamed")
	}
	m.Apply(m.Try(group(t, m, Resource, "Archive"), "app"))
	if layer := reopened(t, m).now.Layer("Archive"); layer != "app" {
		t.Errorf("Archive is in %s", layer)
	}
}

func TestASecretFreesWhatItHeld(t *testing.T) {
	m := fresh(t, shop)
	if secrets := m.Secrets(); len(secrets) != 1 || secrets[0].Name != "Password" || secrets[0].Wanting != 1 || m.now.Layer("Database") != "app" {
		t.Fatalf("secrets: %+v", secrets)
	}
	if m.Supply("Password"); m.now.Layer("Database") != "data" || len(m.Secrets()) > 0 {
		t.Errorf("Database is in %s", m.now.Layer("Database"))
	}
}

func TestMend(t *testing.T) {
	m := New(monolith(t, shop), parseLayout(t, `
rules: [{layer: edge, id: Typo*}]
resources: {data: [Policy, Vpc], network: [Subnet, OnlyInStaging]}
`), nil)
	if len(m.now.broken) != 3 {
		t.Fatalf("problems: %v", m.now.broken)
	}
	m.Mend()
	if layout := reopened(t, m).now.Layout; len(layout.Rules) > 0 || layout.Pins["OnlyInStaging"].Layer != "network" {
		t.Errorf("mended to %+v", layout)
	}
}

// withRoom starts where plan does: at the proposal, which names units.
func withRoom(tb testing.TB, text string, limit int) *Model {
	tb.Helper()
	m := monolith(tb, text)
	proposal, err := plan.Propose(m, plan.DefaultLayout(), nil, limit)
	if err != nil {
		tb.Fatal(err)
	}
	return New(m, proposal.Layout, nil)
}

func TestAUnitMovesWithItsParts(t *testing.T) {
	m := reopened(t, withRoom(t, shop, 0))
	mv := m.Try(group(t, m, Resource, "Worker"), "network")
	if text := strings.Join(mv.describe(), "\n"); ids(mv.Dragged) != "Role" || !strings.Contains(text, "it is part of Worker") {
		t.Errorf("dragged %s:\n%s", ids(mv.Dragged), text)
	}
}

// Any series of edits gives a layout that holds, does what was shown, survives saving and can be undone.
func TestRandomEdits(t *testing.T) {
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 1))
		text, _ := fixture.Random(seed)
		if seed%4 == 0 {
			text = fixture.Platform(60)
		}
		m := fresh(t, text)
		if seed >= 40 {
			m = withRoom(t, text, 15)
		}
		if seed%8 < 3 {
			m = reopened(t, m)
		}
		start := layersOf(m)
		for step := range 6 {
			want, layers := layersOf(m), m.now.Layout.Layers
			if step%3 == 2 {
				if err := m.AddLayer("extra"+digit(step), random.IntN(len(layers)+1)); err != nil {
					t.Fatal(err)
				}
			} else if mv := m.Try(m.Groups()[random.IntN(len(m.Groups()))], layers[random.IntN(len(layers))].Name); mv.Possible() {
				for _, shift := range slices.Concat(mv.Moved, mv.Dragged) {
					want[shift.ID] = shift.To
				}
				m.Apply(mv)
			}
			if diff := cmp.Diff(want, layersOf(reopened(t, m))); diff != "" || len(m.now.broken) > 0 {
				t.Fatalf("seed %d, %s: %v\n%s", seed, m.LastEdit(), m.now.broken, diff)
			}
		}
		if _, err := plan.Prove(m.now.Result); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for m.LastEdit() != "" {
			m.Undo()
		}
		if diff := cmp.Diff(start, layersOf(m)); diff != "" {
			t.Fatalf("seed %d, after undoing everything:\n%s", seed, diff)
		}
	}
}
