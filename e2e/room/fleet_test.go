package room_test

import (
	"encoding/json"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/fleet"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func TestAFleetGetsOneLayoutWithRoomForItsLargest(t *testing.T) {
	t.Parallel()
	s := site{rig.New(t, sandbox.Options{})}
	sizes := map[string]int{"acme-dev": 110, "acme-prod": 130}
	for name, size := range sizes {
		s.Must(s.Region.Deploy(name, fixture.App{Kind: fixture.RestAPI, Resources: size, Stack: name}.Template(), nil, stack.Settings{}))
	}
	s.Snapshot()
	s.Splitter(0, "fleet", "init", "--match", "acme-*")
	rig.Contains(t, s.Splitter(0, "fleet", "plan", "--yes", "--max", "80").Stdout,
		"largest stack: 128 → ", "AWS::IAM::Policy cannot be imported")
	if layout := s.layout(); strings.Contains(layout, "acme") {
		t.Errorf("the layout names an environment:\n%s", layout)
	}
	var report fleet.Report
	s.Must(json.Unmarshal([]byte(s.Splitter(0, "fleet", "plan", "--json").Stdout), &report))
	s.Splitter(0, "fleet", "apply", "--yes")
	s.Must(s.Harm())
	for _, e := range report.Environments {
		if s.Stack = e.Stack; len(s.Region.Stacks()[e.Largest.Stack].Resources) != e.Largest.Resources || len(e.Staying) == 0 {
			t.Errorf("%s: the largest is said to be %+v, with %d staying", e.Name, e.Largest, len(e.Staying))
		}
		s.requireRoom(80, 3)
	}

	s.Write("next.json", fixture.App{Kind: fixture.RestAPI, Resources: 200, Stack: "acme-dev"}.Template())
	s.Splitter(0, "fleet", "deploy", "--template", "next.json", "--only", "acme-dev", "--yes")
	if _, grown := s.Region.Stacks()["acme-dev-app-2"]; !grown {
		t.Error("acme-dev has no further stack")
	}
	rig.Contains(t, s.Splitter(0, "fleet", "plan").Stdout, "already as the layout says")
}
