package cdk

import (
	"errors"
	"fmt"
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
	return os.WriteFile(filepath.Join(root, reportFile), []byte(text(s.revalidated(report, parts))), 0o644)
}

func (s Stack) revalidated(report *cfn.Node, parts []Part) *cfn.Node {
	if report.Get("pluginReports") == nil {
		return nil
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
	return report.With("pluginReports", plugins)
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

// Validate fails if the validation report of the assembly at root does.
func Validate(root string) error {
	report, err := readReport(root)
	return errors.Join(err, failedValidation(failures(report, func(*cfn.Node) bool { return true })))
}

// validate fails where the CDK CLI would refuse to deploy the stacks, but for the size of the whole.
func (s Stack) validate(root string, stacks []Stack) error {
	report, err := readReport(root)
	if err != nil {
		return err
	}
	isOurs := func(construct *cfn.Node) bool {
		path := construct.Get("constructPath").Scalar()
		return path == "" || slices.ContainsFunc(stacks, func(part Stack) bool { return strings.HasPrefix(path+"/", part.Path+"/") })
	}
	found := failures(s.revalidated(report, []Part{{Name: s.Name}}), func(violation *cfn.Node) bool {
		constructs := violation.Get("violatingConstructs").Elements()
		return len(constructs) == 0 || slices.ContainsFunc(constructs, isOurs)
	})
	for _, part := range stacks {
		annotations, err := part.annotations("aws:cdk:error")
		if err != nil {
			return err
		}
		for _, annotation := range annotations {
			found = append(found, annotation.Key+": "+annotation.Value.Scalar())
		}
	}
	return failedValidation(found)
}

func failures(report *cfn.Node, counts func(violation *cfn.Node) bool) []string {
	var found []string
	for _, plugin := range report.Get("pluginReports").Elements() {
		violations := plugin.Get("violations").Elements()
		for _, violation := range violations {
			isCause := isGrave(violation) || !slices.ContainsFunc(violations, isGrave)
			if plugin.Get("conclusion").Scalar() == "failure" && isCause && counts(violation) {
				found = append(found, violation.Get("ruleName").Scalar()+": "+violation.Get("description").Scalar())
			}
		}
	}
	return found
}

func failedValidation(failures []string) error {
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("the app fails its validation:\n  %s", strings.Join(slices.Compact(slices.Sorted(slices.Values(failures))), "\n  "))
}

// readReport gives nil for an app that writes no report.
func readReport(root string) (*cfn.Node, error) {
	report, err := cfn.ReadDocument(filepath.Join(root, reportFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return report, err
}
