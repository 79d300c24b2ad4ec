package plan_test

import (
	"strings"
	"testing"

	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/plan"
)

func TestUnitsKeepTheirCommentsWhenTheyAreWrittenAnew(t *testing.T) {
	const text = `format: 2
# 1 about the units
units:
  # 2 about data
  data: # 3
    # 4 about the queue
    - Jobs # 5
    - "*s": [Log,
        Store/File] # 6
resources:
  network:
    - Vpc # 7
`
	written := rewritten(t, text)
	for line := range strings.Lines(text) {
		if _, comment, ok := strings.Cut(line, "#"); ok && strings.Count(written, "#"+comment) != 1 {
			t.Errorf("the comment %q is not there once:\n%s", comment, written)
		}
	}
	if again := rewritten(t, written); again != written {
		t.Errorf("writing again changed it:\n%s\n%s", written, again)
	}
}

func TestAnyNameSurvivesTheLayout(t *testing.T) {
	text := "Resources:\n"
	for i, path := range []string{"{id}", "a, b", "#x", "yes", "1.0", "a: b", "*", "é", `q\"`, "[x]", "- x", "x #y", "null", `line\nbreak`} {
		text += "  Bucket" + string(rune('A'+i)) +
			`: {Type: AWS::S3::Bucket, Metadata: {aws:cdk:path: "shop/Files/` + path + `/Resource"}}` + "\n"
	}
	text += `  Topic: {Type: AWS::SNS::Topic, Metadata: {aws:cdk:path: "shop/a: #b/Resource"}}`
	m := monolithOf(t, cfntest.Parse(t, text))
	result := proposed(t, m, plan.DefaultLayout(), nil, 0)
	if named, present := result.Layout.Coverage("shop", m.Template); named != 14 || present != 14 || len(result.Notes) > 0 {
		t.Errorf("%d of %d, %v:\n%s", present, named, result.Notes, result.LayoutText())
	}
}

func TestEditingTheUnits(t *testing.T) {
	m := appOf(t, fixture.App{Kind: fixture.RestAPI, Resources: 90})
	split := proposed(t, m, plan.DefaultLayout(), nil, 0)
	function, role, policy := idStarting(t, m, "OrdersListLog"), idStarting(t, m,
		"OrdersListServiceRole"), idStarting(t, m, "OrdersListServiceRoleDefault")
	table := idStarting(t, m, "OrdersTable")
	for name, c := range map[string]struct {
		edit func(*plan.Layout)
		want map[string]string
	}{
		"a unit takes its parts": {
			func(l *plan.Layout) { l.Units["Orders/List"] = plan.Pin{Layer: "edge"} },
			map[string]string{function: "edge", role: "edge", policy: "app"},
		},
		"a glob outweighs the list of the source": {
			func(l *plan.Layout) { l.Units["Orders/*"] = plan.Pin{Layer: "edge"} },
			map[string]string{function: "edge", table: "data"},
		},
		"a rule takes a part from its unit": {
			func(l *plan.Layout) { l.Rules = []plan.Rule{{Layer: "edge", Type: "AWS::Logs::*"}} },
			map[string]string{function: "edge", role: "app"},
		},
		"a policy that is listed follows its role": {
			func(l *plan.Layout) { l.Units["Orders/List"], l.Recreate = plan.Pin{Layer: "edge"}, []string{policy} },
			map[string]string{role: "edge", policy: "edge"},
		},
		"a unit comes back to the source": {
			func(l *plan.Layout) { l.Units["Orders/Table"] = plan.Pin{Layer: "app"} }, map[string]string{table: "app"},
		},
		"what is not named stays where it is": {
			func(l *plan.Layout) { delete(l.Units, "Orders/Table") }, map[string]string{table: "data"},
		},
	} {
		layout := split.Layout.Clone()
		c.edit(layout)
		result := proposed(t, m, layout, outsideSource(split), 0)
		for id, layer := range c.want {
			if result.Layer(id) != layer {
				t.Errorf("%s: %s is in %s, want %s", name, id, result.Layer(id), layer)
			}
		}
	}
}
