package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/testenv"
	"splitter/plan"
)

// proposed is what plan --yes makes of a monolith, read back from the layout that it writes.
func proposed(tb testing.TB, m *plan.Monolith, layout *plan.Layout, current map[string]string, limit int) *plan.Result {
	tb.Helper()
	placement, err := plan.Propose(m, layout, current, limit)
	if err != nil {
		tb.Fatal(err)
	}
	again, err := plan.Place(m, mustParseLayout(tb, placement.LayoutText()), current)
	if err != nil || again.LayoutText() != placement.LayoutText() {
		tb.Fatalf("planning again changes the layout (%v):\n%s\n%s", err, placement.LayoutText(), again.LayoutText())
	}
	for id, spot := range placement.Spots {
		if again.Layer(id) != spot.Layer {
			tb.Fatalf("the layout puts %s in %s, not %s:\n%s", id, again.Layer(id), spot.Layer, again.LayoutText())
		}
	}
	return plan.Split(again)
}

func sizes(result *plan.Result) (text string, largest int) {
	for _, s := range result.Stacks {
		text += fmt.Sprintf(" %s=%d", s.Layer.Name, len(s.Template.Resources()))
		largest = max(largest, len(s.Template.Resources()))
	}
	return text, largest
}

// requireUnitsKept checks what no proposal may do.
func requireUnitsKept(t *testing.T, result *plan.Result) {
	t.Helper()
	order := func(id string) int { return result.Layout.Index(result.Layer(id)) }
	for _, r := range result.Monolith.Template.Resources() {
		for _, function := range cfn.References(r.Properties().Get("FunctionName")) {
			if r.Type == "AWS::Lambda::Version" && order(r.ID) != order(function.Name) {
				t.Errorf("%s is parted from its function", r.ID)
			}
		}
		for _, method := range r.Node.Get("DependsOn").Strings() {
			if r.Type == "AWS::ApiGateway::Deployment" && order(r.ID) < order(method) {
				t.Errorf("%s comes before %s", r.ID, method)
			}
		}
	}
}

func requireRoom(t *testing.T, m *plan.Monolith, mostBackLinks int) {
	t.Helper()
	for _, limit := range []int{plan.DefaultMax, 200} {
		result := proposed(t, m, plan.DefaultLayout(), nil, limit)
		text, largest := sizes(result)
		if largest > limit || len(result.Stacks) > 7 || len(result.Layout.Recreate) > 0 || backLinks(result) > mostBackLinks {
			t.Errorf("at %d:%s, %d remade, %d back links", limit, text, len(result.Layout.Recreate), backLinks(result))
		}
		if largest != result.Largest().Resources {
			t.Errorf("the templates' largest has %d, and the count says %+v", largest, result.Largest())
		}
		if lines := strings.Count(result.LayoutText(), "\n"); lines > 150 {
			t.Errorf("the layout has %d lines", lines)
		}
		requireUnitsKept(t, result)
		rendered, err := plan.Divide(m, result.Layout, nil)
		if err != nil {
			t.Fatal(err)
		}
		requireOwnersKept(t, result, rendered)
	}
}

func TestGeneratedStacksGetRoom(t *testing.T) {
	for kind, backLinks := range map[fixture.AppKind]int{fixture.RestAPI: 1, fixture.HTTPAPI: 0, fixture.GraphQL: 0, fixture.Services: 0} {
		t.Run(string(kind), func(t *testing.T) { requireRoom(t, appOf(t, fixture.App{Kind: kind, Resources: 495}), backLinks) })
	}
}

func TestOtherPeoplesStacksGetRoom(t *testing.T) {
	for path, backLinks := range map[string]int{testenv.Platform(t): 5, testenv.Corpus(t, "full", "serverless", "v1.json"): 1} {
		template, err := cfn.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		requireRoom(t, monolithOf(t, template), backLinks)
	}
}

func TestTheFourLayersAreEnoughForASmallerStack(t *testing.T) {
	result := proposed(t, monolithOf(t, cfntest.Parse(t, fixture.Platform(300))), plan.DefaultLayout(), nil, 0)
	if text, _ := sizes(result); len(result.Stacks) != 4 || result.Layout.Max != plan.DefaultMax {
		t.Errorf("got%s, with the maximum %d", text, result.Layout.Max)
	}
}

func TestOneLayoutDividesEnvironmentsWithOtherNamesAlike(t *testing.T) {
	for _, kind := range []fixture.AppKind{fixture.RestAPI, fixture.Services} {
		first := proposed(t, appOf(t, fixture.App{Kind: kind, Resources: 200, Stack: "shop-dev"}), plan.DefaultLayout(), nil, 100)
		other := appOf(t, fixture.App{Kind: kind, Resources: 200, Stack: "acme-production"})
		second, renamed := proposed(t, other, mustParseLayout(t, first.LayoutText()), nil, 0), 0
		for i, r := range other.Template.Resources() {
			same := first.Monolith.Template.Resources()[i].ID
			if same != r.ID {
				renamed++
			}
			if second.Layer(r.ID) != first.Layer(same) {
				t.Errorf("%s is in %s, and %s in %s", same, first.Layer(same), r.ID, second.Layer(r.ID))
			}
		}
		if renamed == 0 || second.LayoutText() != first.LayoutText() {
			t.Errorf("%d ids differ, and the layout has become:\n%s", renamed, second.LayoutText())
		}
	}
}

func TestFormat1KeepsItsMeaningUntilItIsCarriedOut(t *testing.T) {
	m := monolithOf(t, cfntest.Parse(t, fixture.Platform(499)))
	old := proved(t, m, plan.DefaultLayout())
	layout := mustParseLayout(t, old.LayoutText())
	if same := proposed(t, m, layout, nil, 0); same.LayoutText() != old.LayoutText() || !strings.Contains(same.Crowding()[0], "--max 300") {
		t.Errorf("before the split: %v\n%s", same.Crowding(), same.LayoutText())
	}
	further := proposed(t, m, layout, outsideSource(old), 0)
	for id, layer := range outsideSource(old) {
		if further.Layer(id) != layer {
			t.Errorf("%s goes from %s to %s", id, layer, further.Layer(id))
		}
	}
	if text, largest := sizes(further); largest > plan.DefaultMax || len(further.Layout.Pins) > 0 {
		t.Errorf("after the split:%s, with %d pins", text, len(further.Layout.Pins))
	}
	requireOwnersKept(t, further, proposed(t, m, further.Layout, outsideSource(further), 0))
	if _, err := plan.Divide(m, further.Layout, deployedAs(old)); err == nil || !strings.Contains(err.Error(), "but the layout puts it in") {
		t.Errorf("a deploy before the run: %v", err)
	}
}

func TestPoliciesAreRemadeOnlyWhereThatMeetsTheMaximum(t *testing.T) {
	m := appOf(t, fixture.App{Kind: fixture.HTTPAPI, Resources: 300})
	for limit, remakes := range map[int]bool{80: false, 40: true} {
		result := proposed(t, m, plan.DefaultLayout(), nil, limit)
		if text, largest := sizes(result); largest > limit || remakes != (len(result.Layout.Recreate) > 0) || len(result.Layout.Recreate) > 20 {
			t.Errorf("at %d:%s, remaking %d", limit, text, len(result.Layout.Recreate))
		}
		for _, id := range result.Layout.Recreate {
			if r, _ := m.Template.Resource(id); r.Type != "AWS::IAM::Policy" || !result.Leaves(id) {
				t.Errorf("%s is listed, and is in %s", id, result.Layer(id))
			}
		}
	}
}

func TestAMaximumThatCannotBeMet(t *testing.T) {
	text := "Resources:\n  Table: {Type: AWS::DynamoDB::Table}\n"
	for i := range 30 {
		text += fmt.Sprintf("  Wipe%d: {Type: Custom::Wipe}\n  Topic%d: {Type: AWS::SNS::Topic}\n", i, i)
	}
	// Each alarm would leave a link in its place.
	for i := range 5 {
		text += fmt.Sprintf("  Alarm%d: {Type: AWS::CloudWatch::Alarm, Properties: {AlarmName: !Ref Wipe%d}}\n", i, i)
	}
	result := proposed(t, monolithOf(t, cfntest.Parse(t, text)), plan.DefaultLayout(), nil, 20)
	notes := strings.Join(result.Crowding(), "\n")
	if !result.Leaves("Topic7") || result.Leaves("Alarm1") ||
		!strings.Contains(notes, "has 36 resources, above the maximum of 20. No move frees more: 30 are custom") {
		t.Errorf("%s\n%s", notes, result.LayoutText())
	}
}

func TestAStackNearAnotherQuotaIsNamed(t *testing.T) {
	text := "Resources: {Table: {Type: AWS::DynamoDB::Table}}\nParameters:\n"
	for i := range 196 {
		text += fmt.Sprintf("  P%d: {Type: String}\n", i)
	}
	notes := proposed(t, monolithOf(t, cfntest.Parse(t, text)), plan.DefaultLayout(), nil, 0).Crowding()
	if !slices.Equal(notes, []string{"shop is near another quota: it has 196 of 200 parameters."}) {
		t.Errorf("got %q", notes)
	}
}

func TestSuggestionsFreeWhatTheySay(t *testing.T) {
	m := appOf(t, fixture.App{Kind: fixture.RestAPI, Resources: 200})
	result := proposed(t, m, plan.DefaultLayout(), nil, 0)
	suggestions := result.Suggestions()
	if len(suggestions) < 5 || !slices.IsSortedFunc(suggestions, func(a, b plan.Suggestion) int { return b.Frees - a.Frees }) {
		t.Fatalf("got %+v", suggestions)
	}
	for _, s := range suggestions {
		taken := proved(t, m, s.Layout())
		if freed := len(result.Source().Template.Resources()) - len(taken.Source().Template.Resources()); freed != s.Frees || freed <= 0 {
			t.Errorf("%s frees %d, not %d", s.Group, freed, s.Frees)
		}
	}
}

// Whatever the template, a proposal holds, repeats itself, and is what a new environment gets.
func TestRandomStacksUnderASmallMaximum(t *testing.T) {
	for seed := range uint64(300) {
		text, parameters := fixture.Random(seed)
		m, err := plan.NewMonolith(plan.Input{
			Template: cfntest.Parse(t, text), Env: cfn.Environment{StackName: "shop", Parameters: parameters},
		})
		if err != nil {
			t.Fatal(err)
		}
		result := proposed(t, m, plan.DefaultLayout(), nil, plan.LeastMax)
		if _, largest := sizes(result); largest != result.Largest().Resources {
			t.Errorf("seed %d: the templates' largest has %d, and the count says %+v", seed, largest, result.Largest())
		}
		for _, deployed := range [][]plan.DeployedStack{nil, deployedAs(result)} {
			again, err := plan.Divide(m, result.Layout, deployed)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			requireOwnersKept(t, result, again)
		}
		if after, err := plan.Place(m, result.Layout, outsideSource(result)); err != nil || after.LayoutText() != result.LayoutText() {
			t.Errorf("seed %d: after the split, plan changes the layout (%v):\n%s\n%s", seed, err, result.LayoutText(), after.LayoutText())
		}
	}
}
