package handoff

import (
	"slices"

	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/plan"
)

// fit is how surely the layout is meant for a stack.
type fit int

const (
	unrelated fit = iota
	// doubtful is enough to ask AWS, and so to follow a split that has happened, but not to create one.
	// Any two stacks with a construct called Vpc share dozens of logical ids.
	doubtful
	certain
)

func matches(glob string, s cdk.Stack) bool {
	return plan.Glob(glob, s.Name) || plan.Glob(glob, s.Path)
}

func (o Options) fit(s cdk.Stack, t *cfn.Template) fit {
	if slices.ContainsFunc(o.Globs, func(glob string) bool { return matches(glob, s) }) {
		return certain
	}
	named, declared := o.Layout.Coverage(s.Name, t)
	switch most, marked := 2*declared >= named, t.Has(o.Layout.Tombstone); {
	case len(o.Globs) > 0:
		return unrelated
	case most && (marked || o.Layout.Tombstone == ""):
		return certain
	case most || marked:
		return doubtful
	}
	return unrelated
}

func doubt(s cdk.Stack) outcome {
	return outcome{notes: []string{
		s.Name + " declares only some of the layout's resources, and is left as one stack. To split it, name it with --stack",
	}}
}
