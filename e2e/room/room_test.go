package room_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/catalog"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/plan"
)

// site is one environment, driven through the real program.
type site struct{ *rig.Rig }

func deployed(t *testing.T, template string) site {
	t.Helper()
	t.Parallel()
	return site{rig.New(t, sandbox.Options{}).Deploy(template, nil)}
}

func (s site) run(line string) rig.Result {
	s.T.Helper()
	return s.Splitter(0, append(strings.Fields(line), "--stack", s.Stack)...)
}

func (s site) split(flags string) rig.Result {
	s.T.Helper()
	planned := s.run("plan --yes " + flags)
	s.run("apply --yes")
	s.Must(s.Harm())
	return planned
}

func (s site) deploy(template string) deploy.Outcome {
	s.T.Helper()
	s.Write("next.json", template)
	var outcome deploy.Outcome
	s.Must(json.Unmarshal([]byte(s.run("deploy --template next.json --yes --json").Stdout), &outcome))
	return outcome
}

func (s site) layout() string { return rig.Read(s.T, filepath.Join(s.Dir, "splitter.yaml")) }

// owners gives the stack of each of this environment's resources, links too.
func (s site) owners() map[string]string {
	owners := map[string]string{}
	for _, r := range s.Region.Resources() {
		isOurs := r.Owner == s.Stack || strings.HasPrefix(r.Owner, s.Stack+"-")
		if isOurs && !r.Deleted && r.Type != plan.MarkerType {
			owners[r.LogicalID] = r.Owner
		}
	}
	return owners
}

// requireRoom checks the size of each stack, and that each which holds a data store is protected.
func (s site) requireRoom(limit, mostStacks int) {
	s.T.Helper()
	sizes, stacks := map[string]int{}, s.Region.Stacks()
	for _, r := range s.Region.Resources() {
		if r.Deleted || r.Owner != s.Stack && !strings.HasPrefix(r.Owner, s.Stack+"-") {
			continue
		}
		if sizes[r.Owner]++; catalog.DataStore(r.Type) && !stacks[r.Owner].Settings.TerminationProtection {
			s.T.Errorf("%s holds %s, and has no termination protection", r.Owner, r.LogicalID)
		}
	}
	if slices.Max(slices.Collect(maps.Values(sizes))) > limit || len(sizes) > mostStacks {
		s.T.Errorf("the stacks have %v", sizes)
	}
}

func (s site) requireOneOperationEach(outcome deploy.Outcome) {
	s.T.Helper()
	counts := map[string]int{}
	for _, pass := range outcome.Passes {
		counts[pass.Stack]++
	}
	if len(counts) == 0 || len(counts) != len(outcome.Passes) {
		s.T.Errorf("the operations were %v", counts)
	}
}

func TestEachKindOfAppGetsRoomAndReleasesInOnePass(t *testing.T) {
	for _, kind := range []fixture.AppKind{fixture.RestAPI, fixture.HTTPAPI, fixture.GraphQL, fixture.Services} {
		t.Run(string(kind), func(t *testing.T) {
			app := fixture.App{Kind: kind, Resources: 120}
			s := deployed(t, app.Template())
			rig.Contains(t, s.split("--max 70").Stdout, "BEFORE", "AFTER")
			s.requireRoom(70, 4)
			app.Release++
			s.requireOneOperationEach(s.deploy(app.Template()))
		})
	}
}

func TestGrowthNeedsNoMigration(t *testing.T) {
	app := fixture.App{Kind: fixture.RestAPI, Resources: 90}
	s := deployed(t, app.Template())
	s.split("--max 70")
	layout, before := s.layout(), s.owners()

	app.Resources = 200
	s.Write("next.json", app.Template())
	rig.Contains(t, s.run("plan --next next.json").Stdout, "to app-2, as app has no room", "It will fit")
	rig.Contains(t, s.run("check --template next.json --layout splitter.yaml").Stdout, "Stack shop-app-2")
	rig.Contains(t, s.run("render --template next.json --out out").Stderr, "The layout does not name")
	rig.Contains(t, s.run("deploy --template next.json --yes").Stdout,
		"to shop-app-2, as app has no room", "to shop-data, as it belongs with the data")
	now := s.owners()
	for id, owner := range now {
		if rendered := cfntest.Parse(t, rig.Read(t, filepath.Join(s.Dir, "out", owner+".json"))); !rendered.Has(id) {
			t.Errorf("%s is in %s, and render has it elsewhere", id, owner)
		}
		if was, existed := before[id]; existed && was != owner {
			t.Errorf("%s has gone from %s to %s", id, was, owner)
		}
	}
	s.requireRoom(75, 6)
	if rig.Contains(t, s.run("plan --yes --max 80").Stdout, "shop-app-2", "Nothing moves"); s.layout() != strings.Replace(layout, "max: 70", "max: 80", 1) {
		t.Errorf("the layout has become:\n%s", s.layout())
	}

	// The first version needs none of the further stacks.
	app.Resources = 90
	s.deploy(app.Template())
	if now := s.owners(); !maps.Equal(now, before) {
		t.Errorf("going back leaves %v", now)
	}

	s.Stack, app.Stack, app.Resources = "staging", "staging", 200
	if !s.deploy(app.Template()).NewEnvironment {
		t.Error("staging was not created")
	}
	s.requireRoom(80, 6)
}

func TestAnEarlierSplitGetsOnlyTheFurtherMoves(t *testing.T) {
	s := deployed(t, fixture.Platform(150))
	s.Write("splitter.yaml", "format: 1\n")
	s.split("")
	before := s.owners()
	rig.Contains(t, s.layout(), "format: 1", "unlisted: source")
	s.split("--max 60")
	rig.Contains(t, s.layout(), "format: 2", "max: 60")
	s.requireRoom(60, 7)
	for id, owner := range s.owners() {
		if was := before[id]; was != "" && was != "shop" && was != owner {
			t.Errorf("%s has gone from %s to %s", id, was, owner)
		}
	}
	if outcome := s.deploy(fixture.Platform(150)); len(outcome.Passes) > 0 {
		t.Errorf("the same version takes %d operations", len(outcome.Passes))
	}
}

func TestAStackIsProtectedOnceItHoldsADataStore(t *testing.T) {
	const template = "Resources:\n  Topic: {Type: AWS::SNS::Topic}\n  Vpc: {Type: AWS::EC2::VPC}\n  Table: {Type: AWS::S3::Bucket}\n"
	s := deployed(t, template)
	s.Write("splitter.yaml", "layers: [network, app, files]\nresources: {files: [Table], network: [Logs]}")
	s.split("")
	if s.requireRoom(10, 3); s.Region.Stacks()["shop-network"].Settings.TerminationProtection {
		t.Error("network is protected, and holds no data")
	}
	s.deploy(template + "  Logs: {Type: AWS::S3::Bucket}\n")
	s.requireRoom(10, 3)
}

func TestInspectFindsRoomThatNeedsNoSplit(t *testing.T) {
	s := deployed(t, fixture.App{Kind: fixture.RestAPI, Resources: 45}.Template())
	rig.Contains(t, s.run("inspect").Stdout, "5 of the resources are permissions for the Test button", "allowTestInvoke")
}

func TestTheDemoDoesNotCountPlannedRecreationAsHarm(t *testing.T) {
	t.Parallel()
	r := rig.New(t, sandbox.Options{})
	r.Write("t.json", fixture.App{Kind: fixture.HTTPAPI, Resources: 130}.Template())
	rig.Contains(t, r.Splitter(0, "demo", "--template", "t.json", "--max", "20", "--latency", "0s").Stdout,
		"0 deleted", "has them made anew")
}
