package awsclient

import (
	"fmt"
	"testing"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func nesting(id, key string) string {
	const entry = "  %s: {Type: 'AWS::CloudFormation::Stack', Properties: {TemplateURL: 'https://templates.s3.amazonaws.com/%s'}}\n"
	return fmt.Sprintf(entry, id, key)
}

func outline(changes []stack.Change) []string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprint(c.Action, " ", c.LogicalID, " ", c.NestedKnown, " ", outline(c.Nested)))
	}
	return lines
}

func TestNestedChangesAreReadAtAnyDepthF102(t *testing.T) {
	box := sandbox.New(sandbox.Options{})
	a := &account{Client: NewAt("http://127.0.0.1", "eu-west-1", box.Transport(), Options{Poll: tinyPoll})}
	for _, n := range []int{1, 2} {
		box.S3().Put("templates", fmt.Sprint("queues", n), []byte(queues(n, 1)))
		box.S3().Put("templates", fmt.Sprint("middle", n), []byte("Resources:\n"+nesting("Inner", fmt.Sprint("queues", n))))
	}
	unchanged := "Resources:\n" + nesting("Same", "queues1") + nesting("Unseen", "missing")
	a.execute(t, a.preview(t, stack.ChangeSetRequest{Type: stack.Create, Template: unchanged + nesting("Outer", "middle2")}))

	next := stack.ChangeSetRequest{Type: stack.Update, Template: unchanged + nesting("Outer", "middle1")}
	equal(t, outline(a.preview(t, next).Changes), []string{"Modify Outer false []", "Modify Same false []", "Modify Unseen false []"})

	next.Nested = true
	cs := a.preview(t, next)
	want := []string{"Modify Outer true [Modify Inner true [Remove Queue1 false []]]", "Modify Same true []", "Modify Unseen false []"}
	equal(t, outline(cs.Changes), want)
	equal(t, outline(cs.Valued), want)
	a.execute(t, cs)
}

func TestTagsAreRemovedOnlyOnRequestF47(t *testing.T) {
	a := newAccount(sandbox.Options{})
	tagged := stack.Settings{Tags: map[string]string{"team": "shop"}}
	a.execute(t, a.preview(t, stack.ChangeSetRequest{Type: stack.Create, Template: queues(1, 1), Settings: tagged}))

	req := stack.ChangeSetRequest{Type: stack.Update, Template: queues(1, 2), Settings: stack.Settings{Tags: map[string]string{}}}
	equal(t, a.execute(t, a.preview(t, req)).Settings.Tags, tagged.Tags)
	req.RemoveTags = true
	equal(t, len(a.execute(t, a.preview(t, req)).Settings.Tags), 0)
}
