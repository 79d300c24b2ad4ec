package cdk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

const (
	reportFile = "validation-report.json"
	// tooManyResources is the rule of CDK's validator that a stack over 500 breaks.
	tooManyResources = "F0007"
)

// Revalidate brings the validation report of the assembly at root in line with a stack that was
// divided. The stack's size is no longer a finding, and the others follow their resources, since the
// CLI shows only those of the stacks that it is asked for.
func (s Stack) Revalidate(root string, parts []Part) error {
	report, err := readReport(root)
	if report.Get("pluginReports") == nil {
		return err
	}
	plugins := report.Get("pluginReports").MapChildren(func(plugin *cfn.Node) *cfn.Node {
		var kept []*cfn.Node
		for _, violation := range plugin.Get("violations").Elements() {
			if violation = s.follow(violation, parts); violation != nil {
				kept = append(kept, violation)
			}
		}
		// A plugin decides for itself what fails, so its conclusion stands unless the size was the cause.
		if len(kept) < len(plugin.Get("violations").Elements()) && !slices.ContainsFunc(kept, isGrave) {
			plugin = plugin.With("conclusion", cfn.NewString("success"))
		}
		return plugin.With("violations", cfn.NewList(kept...))
	})
	return os.WriteFile(filepath.Join(root, reportFile), []byte(text(report.With("pluginReports", plugins))), 0o644)
}

func isGrave(violation *cfn.Node) bool {
	return !slices.Contains([]string{"warning", "info"}, violation.Get("severity").Scalar())
}

// follow gives a violation as it stands after the division, or nil if it is void.
func (s Stack) follow(violation *cfn.Node, parts []Part) *cfn.Node {
	constructs := violation.Get("violatingConstructs").Elements()
	var kept []*cfn.Node
	for _, construct := range constructs {
		path := construct.Get("constructPath").Scalar()
		if path == s.Path && violation.Get("ruleName").Scalar() == tooManyResources {
			continue
		}
		if below, ours := strings.CutPrefix(path, s.Path+"/"); ours {
			part := partOf(parts, construct.Get("cloudFormationResource", "logicalId").Scalar())
			construct = construct.With("constructPath", cfn.NewString(s.Path+part.Suffix+"/"+below))
		}
		kept = append(kept, construct)
	}
	if len(kept) == 0 && len(constructs) > 0 {
		return nil
	}
	return violation.With("violatingConstructs", cfn.NewList(kept...))
}

// Failures describes the findings that make the assembly's validation fail.
func Failures(root string) ([]string, error) {
	report, err := readReport(root)
	var failures []string
	for _, plugin := range report.Get("pluginReports").Elements() {
		if plugin.Get("conclusion").Scalar() != "failure" {
			continue
		}
		for _, violation := range plugin.Get("violations").Elements() {
			failures = append(failures, violation.Get("ruleName").Scalar()+": "+violation.Get("description").Scalar())
		}
	}
	return failures, err
}

// readReport gives nil for an app that writes no report.
func readReport(root string) (*cfn.Node, error) {
	report, err := readDocument(filepath.Join(root, reportFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return report, err
}
