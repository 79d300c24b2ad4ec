package main

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"splitter/internal/catalog/settings"
	"splitter/internal/cfn"
	"splitter/internal/testenv"
)

func recordings(t *testing.T) []recording {
	t.Helper()
	all, err := readRecordings(testenv.Corpus(t, "recorded", "resources.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// committed divides defaults.tsv into the lines that come from AWS's documents and those that come from the recordings.
func committed(t *testing.T) (documented, learned string) {
	t.Helper()
	text, err := os.ReadFile("../settings/defaults.tsv")
	if err != nil {
		t.Fatal(err)
	}
	var parts [2]strings.Builder
	for line := range strings.Lines(string(text)) {
		switch fields := strings.Split(line, "\t"); {
		case len(fields) < 3:
		case fields[1] == settings.Documented || fields[1] == settings.Mentioned:
			parts[0].WriteString(line)
		default:
			parts[1].WriteString(line)
		}
	}
	return parts[0].String(), parts[1].String()
}

func TestTheCommittedDefaultsAreWhatTheRecordingsTeach(t *testing.T) {
	if _, learned := committed(t); learned != learn(recordings(t)).String() {
		t.Error("run go generate ./internal/catalog")
	}
}

type tally struct {
	untouched, unsure int
	alarms            []string
}

func (c *tally) add(judge func(settings.Resource) settings.Judgement, recordings []recording) {
	for _, r := range recordings {
		if !r.untouched() {
			continue
		}
		c.untouched++
		if j := judge(r.Resource); r.Type.Importable && len(j.Reset) > 0 {
			c.alarms = append(c.alarms, r.Type.Name+" "+j.Reset[0].Leaves[0].Path.String())
		} else if r.Type.Importable && len(j.Unsure) > 0 {
			c.unsure++
		}
	}
}

func (c *tally) check(t *testing.T) {
	t.Helper()
	percent := func(n int) float64 { return 100 * float64(n) / float64(c.untouched) }
	t.Logf("of %d untouched resources, %.2f%% raise an alarm and %.1f%% have a value that cannot be judged",
		c.untouched, percent(len(c.alarms)), percent(c.unsure))
	if percent(len(c.alarms)) > 1 {
		t.Errorf("more than 1%% raise an alarm:\n%s", strings.Join(sortedSet(c.alarms), "\n"))
	}
}

func TestUntouchedResourcesRaiseNoAlarm(t *testing.T) {
	var c tally
	c.add(settings.Judge, recordings(t))
	c.check(t)
}

// The recordings have every value resolved. A plan does not know the ids and ARNs that a template takes from other resources.
func TestUntouchedResourcesRaiseNoAlarmWhereReferencesAreNotKnown(t *testing.T) {
	reference := regexp.MustCompile(`^arn:|^[a-z-]+-[0-9a-f]{8,17}$|amazonaws\.com/`)
	var unresolved func(n *cfn.Node) *cfn.Node
	unresolved = func(n *cfn.Node) *cfn.Node {
		if reference.MatchString(n.Scalar()) {
			return cfn.Unknown("a reference")
		}
		return n.MapChildren(unresolved)
	}
	var c tally
	c.add(func(r settings.Resource) settings.Judgement {
		r.Declared = unresolved(r.Declared)
		return settings.Judge(r)
	}, recordings(t))
	c.check(t)
}

func TestDefaultsLearnedFromOneHalfServeTheOther(t *testing.T) {
	documented, _ := committed(t)
	all := recordings(t)
	var c tally
	for seed := range uint64(10) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		first, second := all[:len(all)/2], all[len(all)/2:]
		c.add(settings.ParseDefaults(documented+learn(first).String()).Judge, second)
		c.add(settings.ParseDefaults(documented+learn(second).String()).Judge, first)
	}
	c.check(t)
}

// A judge that never objected would pass the tests above. Here each declared property in turn is taken out of the
// template, so that its live value is one that somebody set outside it.
func TestAPropertyTakenOutOfTheTemplateIsNoticed(t *testing.T) {
	var stopped, named, passed int
	for _, r := range recordings(t) {
		if !r.untouched() || !r.Type.Importable {
			continue
		}
		for _, f := range r.Declared.Fields {
			without := r.Resource
			without.Declared = r.Declared.Without(f.Key)
			about := func(s settings.Setting) bool { return s.Path[0] == f.Key }
			switch j := settings.Judge(without); {
			case slices.ContainsFunc(j.Reset, about):
				stopped++
			case slices.ContainsFunc(j.Unsure, about):
				named++
			default:
				passed++
			}
		}
	}
	t.Logf("%d stop a run, %d are named as unsure, and %d are create-only, write-only, defaults or of harmless types",
		stopped, named, passed)
	if stopped < 850 || named > 40 {
		t.Error("fewer are noticed than were")
	}
}
