package split_test

import (
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
)

func TestTheTrueTextIsAcceptedUnderALayoutThatRenamesALayer(t *testing.T) {
	const template = `Resources:
  Files: {Type: "AWS::S3::Bucket"}
  News: {Type: "AWS::SNS::Topic", Properties: {DisplayName: !Sub "Café ${Files}"}}
`
	r, given := rig.New(t, sandbox.Options{}).Deploy(template, nil), migrate.Given{Template: cfntest.Parse(t, template)}
	for _, layer := range []string{"data", "storage"} {
		_, _, err := r.TryPlan("layers: ["+layer+", app]\nresources: {"+layer+": [Files]}\n", given)
		r.Must(err)
		r.Must(r.Apply(migrate.Options{}))
	}
	if r.Must(r.Harm()); r.Owner("Files") != "shop-storage" {
		t.Errorf("Files is in %s", r.Owner("Files"))
	}
}
