package releases_test

import (
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/sandbox"
)

const namedChild = `
  Child: {Type: 'AWS::CloudFormation::Stack', Properties: {TemplateURL: 'https://artifacts.s3.amazonaws.com/first'}}`

// withChild has a nested stack in the source, and a later stack that fails.
func withChild(t *testing.T, first, second string) (e *env, next string) {
	const topic = "Resources:\n  Topic: {Type: 'AWS::SNS::Topic'}"
	children := map[string]string{"first": topic + first, "second": topic + second}
	e = scene{template: withEdge + namedChild, layout: edgeLayout, children: children}.split(t)
	e.Box.FailNext("shop-edge", sandbox.Update, "Alarm", "no capacity")
	return e, replace(t, withEdge+namedChild, "v1", "v2", "first", "second")
}

const archive = "\n  Archive: {Type: 'AWS::DynamoDB::Table'}"

func TestGoingBackDeletesTheStoresThatTheDeployMadeInNestedStacks(t *testing.T) {
	t.Run("in one that was there", func(t *testing.T) {
		e, next := withChild(t, archive, archive+"\n  Added: {Type: 'AWS::DynamoDB::Table'}")
		e.fails(next)
		e.wantAsAtFirst()
	})
	t.Run("in a new one", func(t *testing.T) {
		e, _ := withChild(t, "", archive)
		e.fails(replace(t, withEdge, "v1", "v2") + namedChild + replace(t, namedChild, "Child", "Another", "first", "second"))
		e.wantAsAtFirst()
	})
}

func TestGoingBackMakesNoEmptyCopyOfANestedStore(t *testing.T) {
	for name, table := range map[string]string{"deleted": archive, "retained": replace(t, archive, "}", ", DeletionPolicy: Retain}")} {
		t.Run(name, func(t *testing.T) {
			e, next := withChild(t, table, "")
			rig.Contains(t, e.try(next, allow("Child/Archive")).Error(), "did not go back")
			if happened := strings.Join(e.happened(), ", "); strings.Contains(happened, "created Archive") {
				t.Errorf("the deploy did: %s", happened)
			}
			e.deploy(next)
		})
	}
}

func TestARetainedStoreRenamedInANestedStackIsGated(t *testing.T) {
	retained := replace(t, archive, "}", ", DeletionPolicy: Retain}")
	e, next := withChild(t, retained, replace(t, retained, "Archive", "History"))
	e.refuses(next)
	e.refuses(withEdge + replace(t, namedChild, "Child", "Renamed"))
}

// A physical id is unique only within its type, and teams give a function and its table one name.
func TestGoingBackTellsATableFromAFunctionOfTheSameName(t *testing.T) {
	template := replace(t, withEdge, "Code:", "FunctionName: carts, Code:")
	e := scene{template: template, layout: edgeLayout}.split(t)
	e.Box.FailNext("shop-edge", sandbox.Update, "Alarm", "no capacity")
	e.fails(replace(t, template, "v1", "v2") + "\n  Carts: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: carts}}")
	e.wantAsAtFirst()
}

// Going back takes an import too, so it would fail for the same cause, and with the readers halfway.
func TestAnOriginalWhoseImportKeepsFailingIsLeftBehind(t *testing.T) {
	e := shopScene.split(t)
	original := e.live("Events")
	for range 5 {
		e.Box.FailNext("shop-data", sandbox.Import, "", "the role may not tag it")
	}
	next := replace(t, shop, "TopicName: events", "TopicName: events2")
	e.deploy(next)
	if e.live("Events").Serial == original.Serial {
		t.Error("the topic was not replaced")
	}
	e.deploy(next)
	e.wantRan()
}
