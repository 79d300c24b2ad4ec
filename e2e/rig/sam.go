package rig

import (
	"context"
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/sam"
	"splitter/internal/sandbox"
	"splitter/internal/sandbox/transform"
)

// OutlineOfSAM is the sandbox's own outline of SAM, in the translator's place. It lets a journey run with no Python.
func OutlineOfSAM(_ context.Context, job sam.Job) (sam.Translation, error) {
	env := cfn.Environment{Region: job.Region, Partition: "aws", Parameters: map[string]string{}}
	translation := sam.Translation{Version: "0.0.0"}
	for _, f := range job.Parameters.Entries() {
		env.Parameters[f.Key] = strings.Join(f.Value.Strings(), ",")
		translation.Parameters = append(translation.Parameters, f.Key)
	}
	t, err := transform.Apply(cfn.New(job.Template.With("Transform", cfn.NewString(cfn.Serverless)), cfn.JSON),
		transform.Input{Environment: env})
	if err == nil {
		translation.Text = t.Text()
	}
	return translation, err
}

// WithTranslator makes an empty sandbox that expands SAM with AWS's own translator, as the sessions then do.
func WithTranslator(tb testing.TB) *Rig {
	translate := sam.Remembering(sam.Python)
	r := New(tb, sandbox.Options{SAM: translate.AsService})
	r.SAM = translate
	return r
}
