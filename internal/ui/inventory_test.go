package ui

import (
	"io"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/inventory"
	"splitter/internal/migrate"
	"splitter/internal/testenv"
	"splitter/plan"
)

func TestGaugeIsFullOnlyAtTheLimit(t *testing.T) {
	for used, want := range map[int]string{0: "░░░░", 1: "█░░░", 499: "███░", 500: "████", 503: "████"} {
		if got := Gauge(used, 500, 4); got != want {
			t.Errorf("%d of 500 is %s, want %s", used, got, want)
		}
	}
}

func TestResourcesShareAReason(t *testing.T) {
	var reasons Reasons
	for _, pair := range [][2]string{{"A", "x"}, {"B", "y"}, {"C", "x"}, {"D", "x"}, {"E", "y"}, {"F", "x"}} {
		reasons.Add(pair[0], pair[1])
	}
	if got := reasons[0].String() + "; " + reasons[1].String(); got != "A and 3 more: x; B, E: y" {
		t.Error(got)
	}
}

// BenchmarkInspect goes from the platform's file to the printed report.
func BenchmarkInspect(b *testing.B) {
	path := testenv.Platform(b)
	for b.Loop() {
		template, err := cfn.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		m, err := migrate.Offline("platform", template, nil)
		if err != nil {
			b.Fatal(err)
		}
		Inventory(io.Discard,
			inventory.Take(m, []inventory.Stack{{Name: m.Name(), File: path, Template: m.Template}}, plan.DefaultLayout(), nil), false)
	}
}
