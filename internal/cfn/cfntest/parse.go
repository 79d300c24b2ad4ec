// Package cfntest gives tests their templates. It is apart from testenv, which cfn's own tests import.
package cfntest

import (
	"testing"

	"splitter/internal/cfn"
)

// Parse reads a template, and fails the test if it cannot.
func Parse(tb testing.TB, text string) *cfn.Template {
	tb.Helper()
	template, err := cfn.Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	return template
}
