//go:build soak

package recovery

import (
	"slices"
	"testing"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/plan"
)

func (tr *trial) planFor(layoutText string) {
	tr.T.Helper()
	layout, err := plan.ParseLayout("splitter.yaml", layoutText)
	tr.Must(err)
	tr.Must(tr.makePlan(layout))
}

// The other shapes that a plan can have take minutes to kill at every moment.
func TestEveryShapeKilledAtEveryMoment(t *testing.T) {
	t.Run("four stacks", func(t *testing.T) { interruptBothDirections(t, plainly(fixture.Small())) })
	t.Run("transform", func(t *testing.T) { interruptBothDirections(t, plainly(transformed)) })
	t.Run("later move", func(t *testing.T) {
		interruptBothDirections(t, func(tb testing.TB) *trial {
			tr := planned(tb, sandbox.Options{}, tableAndReader+"  Queue:\n    Type: AWS::SQS::Queue\n")
			tr.planFor("unlisted: source\nresources: {data: [Table, Queue]}\n")
			tr.end(forwards)
			tr.startHere()
			tr.planFor("unlisted: source\nresources: {app: [Table], data: [Queue], edge: [Topic]}\n")
			return tr
		})
	})
	t.Run("recreation", func(t *testing.T) {
		const record = "  Policy:\n    Type: AWS::SNS::TopicPolicy\n    Properties: {Topics: [!Ref Topic], PolicyDocument: {Statement: []}}\n"
		interruptBothDirections(t, func(tb testing.TB) *trial {
			tr := deploy(tb, sandbox.Options{}, tableAndReader+record, nil)
			tr.planFor("resources: {data: [Table, Policy]}\nrecreate: [Policy]\n")
			tr.Before = slices.DeleteFunc(tr.Before, func(r sandbox.Resource) bool { return r.LogicalID == "Policy" })
			return tr
		})
	})
}
