package cdk

import (
	"os"
	"strings"

	"splitter/internal/cfn"
)

// The CLI has no hook before a deploy, but an asset may come from a command. It runs that command
// after the stacks that this one depends on, and before any change set or hotswap, and stops if it
// fails. ls, synth and diff never run it. An asset that is in the bucket already is skipped, unless it
// is no larger than an empty zip file, so the command of a tiny one runs at every deploy (F103).

const checkPrefix = "splitter-check-"

func isCheck(assetID string) bool { return strings.HasPrefix(assetID, checkPrefix) }

// CanBeChecked reports whether the stack has a bucket for assets, without which a part's Check is never run.
func (s Stack) CanBeChecked() bool {
	manifest, _ := s.readAssets()
	return s.templateDestination(manifest) != nil
}

// checkAsset runs a part's check, and publishes what that gives beside the stack's template.
func (d *division) checkAsset(part Part) cfn.Field {
	to := d.templateDestination(d.assets)
	key := to.Get("objectKey").Scalar()
	id := checkPrefix + part.Name
	return cfn.Pair(id, cfn.NewMap(
		cfn.Pair("displayName", cfn.NewString("splitter's check of "+part.Name)),
		cfn.Pair("source", cfn.NewMap(cfn.Pair("executable", cfn.NewStrings(part.Check...)))),
		cfn.Pair("destinations",
			cfn.NewMap(cfn.Pair("check", to.With("objectKey", cfn.NewString(key[:strings.LastIndex(key, "/")+1]+id)))))))
}

// WritePassedCheck makes the tiny file whose path a check must print when it passes.
func WritePassedCheck() (path string, err error) {
	file, err := os.CreateTemp("", checkPrefix)
	if err != nil {
		return "", err
	}
	if _, err := file.WriteString("passed\n"); err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}
