package room_test

import (
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
)

func TestRenderDoesNotMoveWhatAnEarlierRenderPlaced(t *testing.T) {
	t.Parallel()
	r := rig.New(t, sandbox.Options{})
	queues := func(file, names string) string {
		text := "Resources:\n  Orders: {Type: AWS::DynamoDB::Table}\n"
		for name := range strings.FieldsSeq(names) {
			text += "  " + name + ": {Type: AWS::SQS::Queue}\n"
		}
		return r.Write(file, text)
	}
	render := func(code int, template string) rig.Result {
		return r.Splitter(code, "render", "--stack", "shop", "--template", template, "--out", "stacks")
	}
	const first, later = "Jobs", " Mail News Pay Quotes Refunds Scans Tax Uploads Visits Wires Yields Zips"
	r.Splitter(0, "plan", "--offline", "--yes", "--max", "20", "--template", queues("v1.yaml", first))
	deployed := queues("v2.yaml", first+later)
	next := queues("v3.yaml", first+later+" Audit Bills Calls Dues Edits Feeds Gifts Hooks Imports Keys")
	render(0, deployed)
	render(0, deployed)
	source := filepath.Join(r.Dir, "stacks", "shop.yaml")
	before := rig.Read(t, source)
	rig.Contains(t, render(1, next).Stderr, "Zips", "would make them anew", "plan --offline")
	if rig.Read(t, source) != before {
		t.Error("the refused render wrote a file")
	}
	r.Splitter(0, "plan", "--offline", "--yes", "--template", deployed)
	render(0, next)
	rig.Contains(t, rig.Read(t, source), "Zips")
}

func TestAnOfflinePlanSaysWhatItsLayoutMakesAnew(t *testing.T) {
	t.Parallel()
	r := rig.New(t, sandbox.Options{})
	template := r.Write("shop.json", fixture.App{Kind: fixture.HTTPAPI, Resources: 130}.Template())
	rig.Contains(t, r.Splitter(0, "plan", "--offline", "--yes", "--max", "20", "--template", template).Stdout, "to be made anew")
}
