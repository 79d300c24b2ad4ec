package room_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/testenv"
	"splitter/plan"
)

// twins are a split environment, and the same one left as one stack in an account that lets it grow past 500.
type twins struct {
	site
	whole      *sandbox.Region
	parameters map[string]string
	template   *cfn.Template
	// inWhole gives, for each value that a resource of the split has had, that of its twin.
	inWhole map[string]string
}

// newTwins has no stack yet.
func newTwins(t *testing.T, name, template string) *twins {
	t.Helper()
	whole := rig.New(t, sandbox.Options{Limits: sandbox.Limits{Resources: 1000}})
	tw := &twins{site: site{rig.New(t, sandbox.Options{})}, whole: whole.Region, inWhole: map[string]string{}}
	tw.Stack, whole.Stack = name, name
	whole.Invent(template)
	tw.parameters = tw.Invent(template)
	return tw
}

func splitTwins(t *testing.T, name, template, layout string) *twins {
	t.Helper()
	tw := newTwins(t, name, template)
	tw.Must(tw.whole.Deploy(name, template, tw.parameters, stack.Settings{}))
	tw.Deploy(template, tw.parameters)
	p, _, err := tw.TryPlan(layout, migrate.Given{})
	tw.Must(err)
	tw.Must(tw.Apply(migrate.Options{}))
	tw.Spare(p)
	tw.Must(tw.Harm())
	tw.template = cfntest.Parse(t, template)
	tw.compareValues()
	return tw
}

// release deploys a version to both, and requires the same values and fates, in an order that one stack could have taken.
func (tw *twins) release(template string, mayDelete ...string) deploy.Outcome {
	tw.T.Helper()
	layout, err := plan.ParseLayout("splitter.yaml", tw.layout())
	tw.Must(err)
	old, next := tw.template, cfntest.Parse(tw.T, template)
	done, doneToWhole := len(tw.Region.Effects()), len(tw.whole.Effects())
	lapsed, lapsedInWhole := len(tw.Region.Lapses()), len(tw.whole.Lapses())
	tw.Must(tw.whole.Deploy(tw.Stack, template, tw.parameters, stack.Settings{}))
	options := deploy.Options{Template: next, Layout: layout, Parameters: tw.parameters, Allow: mayDelete}
	outcome, err := deploy.Run(tw.T.Context(), tw.Session(), options)
	tw.Must(err)
	tw.template = next

	got, want := changes(tw.Region, done), changes(tw.whole, doneToWhole)
	tw.requireSame("the changes", described(got), described(want))
	tw.requireSame("the policies that were taken away", lapses(tw.Region, lapsed), lapses(tw.whole, lapsedInWhole))
	tw.compareValues()
	tw.requireOrder(got, old, next)
	return *outcome
}

func (tw *twins) requireSame(what string, got, want []string) {
	tw.T.Helper()
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		only := func(a, b []string) []string {
			return slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
		}
		tw.T.Errorf("%s differ, %d against %d.\nSplit only: %q\nOne stack only: %q",
			what, len(got), len(want), only(got, want), only(want, got))
	}
}

// isCompared leaves out links and markers, and CDK's analytics, which a deploy keeps at their deployed value on purpose.
func isCompared(r sandbox.Resource) bool {
	return !plan.IsLink(r.LogicalID) && r.Type != plan.MarkerType && r.Type != "AWS::CDK::Metadata"
}

// changes lists what was done to the template's resources, each under the id that it was created with.
func changes(region *sandbox.Region, from int) []sandbox.Effect {
	resources := map[uint64]sandbox.Resource{}
	for _, r := range region.Resources() {
		resources[r.Serial] = r
	}
	var all []sandbox.Effect
	for _, effect := range region.Effects()[from:] {
		r := resources[effect.Serial]
		// A transform signs a new URL for a nested stack's template every time (F66).
		isIdle := effect.Kind == sandbox.Updated &&
			(len(effect.Properties) == 0 || slices.Equal(effect.Properties, []string{"TemplateURL"}))
		// An original that must outlive its stack's operation is imported in order to be deleted.
		if isCompared(r) && !isIdle && effect.Kind != sandbox.Imported && effect.Kind != sandbox.Replaced {
			effect.LogicalID = r.Holders[0].LogicalID
			all = append(all, effect)
		}
	}
	return all
}

func described(effects []sandbox.Effect) (lines []string) {
	for _, effect := range effects {
		lines = append(lines, fmt.Sprint(effect.LogicalID, " ", effect.Kind, " ", effect.Properties))
	}
	return lines
}

func lapses(region *sandbox.Region, from int) (ids []string) {
	for _, lapse := range region.Lapses()[from:] {
		ids = append(ids, lapse.LogicalID)
	}
	return ids
}

func alive(region *sandbox.Region) []sandbox.Resource {
	return slices.DeleteFunc(region.Resources(), func(r sandbox.Resource) bool { return r.Deleted || !isCompared(r) })
}

// compareValues compares all that exists, with or without an owner, once each generated name has been put in its twin's terms.
func (tw *twins) compareValues() {
	tw.T.Helper()
	owners := tw.owners()
	reads := cfn.References(tw.template.Root)
	for id := range owners {
		reads = append(reads, cfn.Reference{Name: id})
	}
	for _, read := range reads {
		ours, _ := tw.Region.Value(owners[read.Name], read.Name, read.Attribute)
		theirs, _ := tw.whole.Value(tw.Stack, read.Name, read.Attribute)
		if ours.IsScalar() && theirs.IsScalar() {
			tw.inWhole[ours.Text] = theirs.Text
		}
	}
	var pairs []string
	for _, ours := range slices.SortedFunc(maps.Keys(tw.inWhole), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, ours, tw.inWhole[ours])
	}
	got, translate := contents(tw.Region, tw.Stack), strings.NewReplacer(pairs...)
	for i := range got {
		got[i] = translate.Replace(got[i])
	}
	tw.requireSame("the values", got, contents(tw.whole, tw.Stack))
}

// contents gives a line for each resource, with what it serves, for each policy in force, and for each of the source's outputs.
func contents(region *sandbox.Region, source string) (lines []string) {
	for _, r := range alive(region) {
		lines = append(lines,
			fmt.Sprint(r.Holders[0].LogicalID, " owned:", r.Owner != "", " ", r.Properties.Without("TemplateURL").Canonical(),
				" ", r.Serves.Canonical()))
	}
	for slot, document := range region.Policies() {
		lines = append(lines, slot+" "+document.Canonical())
	}
	for name, output := range region.Stacks()[source].Outputs {
		lines = append(lines, name+" "+output.Export+" "+output.Value)
	}
	return lines
}

// requireOrder holds changes to the new template's graph, and deletions to the old one's, reversed. A removal comes after every change.
func (tw *twins) requireOrder(effects []sandbox.Effect, old, next *cfn.Template) {
	tw.T.Helper()
	changedAt, deletedAt, lastChange := map[string]int{}, map[string]int{}, 0
	for i, effect := range effects {
		switch effect.Kind {
		case sandbox.Deleted:
			deletedAt[effect.LogicalID] = i + 1
		case sandbox.Created, sandbox.Updated:
			changedAt[effect.LogicalID], lastChange = i+1, i+1
		}
	}
	for id, at := range changedAt {
		for first := range waitsFor(next, id, map[string]bool{}) {
			if changedAt[first] > at {
				tw.T.Errorf("%s was changed before %s, which it waits for", id, first)
			}
		}
	}
	for id, at := range deletedAt {
		if !next.Has(id) && at < lastChange {
			tw.T.Errorf("%s was removed before %s was changed", id, effects[lastChange-1].LogicalID)
		}
		for needed := range waitsFor(old, id, map[string]bool{}) {
			if gone := deletedAt[needed]; gone > 0 && gone < at {
				tw.T.Errorf("%s was deleted before %s, which needed it", needed, id)
			}
		}
	}
	for id := range changedAt {
		reader, _ := next.Resource(id)
		for _, read := range cfn.References(reader.Node) {
			if gone := deletedAt[read.Name]; gone > 0 && gone < changedAt[id] {
				tw.T.Errorf("the old %s was deleted while %s still read it", read.Name, id)
			}
		}
	}
}

// waitsFor adds to found all that a resource reads or depends on, also through others.
func waitsFor(t *cfn.Template, id string, found map[string]bool) map[string]bool {
	r, _ := t.Resource(id)
	for _, other := range t.Dependencies(r) {
		if !found[other] {
			found[other] = true
			waitsFor(t, other, found)
		}
	}
	return found
}

func TestAServerlessServiceGetsRoomAndDeploysAsOneStack(t *testing.T) {
	t.Parallel()
	version := func(n int) string {
		return rig.Read(t, testenv.Corpus(t, "full", "serverless", fmt.Sprintf("v%d.json", n)))
	}
	tw := splitTwins(t, "shop", version(1), "")
	tw.requireRoom(300, 7)
	tw.release(version(2))
	tw.requireOneOperationEach(tw.release(version(3)))
	tw.release(version(4))
	tw.release(version(5))
}

func TestThePlatformDeploysAsOneStack(t *testing.T) {
	t.Parallel()
	first := rig.Read(t, testenv.Platform(t))
	tw := splitTwins(t, "platform-prod", first, "")
	tw.requireRoom(300, 7)
	tw.release(rig.Read(t, testenv.Corpus(t, "platform", "platform-prod-503.template.json")))
	tw.release(first, "InvoiceExporterLogsDD35E810")
}
