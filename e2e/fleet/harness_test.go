// Package fleet_test runs the real program on fleets in the sandbox.
package fleet_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fleet"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// tiny is the least that has three layers, a link and a condition.
const tiny = `Parameters:
  Stage: {Type: String, Default: prod}
Conditions:
  IsProduction: !Equals [!Ref Stage, prod]
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.0.0.0/16}
  Uploads:
    Type: AWS::S3::Bucket
  Archive:
    Type: AWS::S3::Bucket
    Condition: IsProduction
  Logs:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Ref Uploads
      ComparisonOperator: GreaterThanThreshold
      EvaluationPeriods: 1
`

// world is a sandbox with a fleet in it.
type world struct{ *rig.Rig }

func name(i int) string { return fmt.Sprintf("shop-%02d", i) }

// newWorld deploys the template as shop-01 and onwards, and lists them in groups of these sizes.
func newWorld(tb testing.TB, options sandbox.Options, template string, groups ...int) world {
	w := world{rig.New(tb, options)}
	file, count := "groups:\n", 0
	for g, size := range groups {
		file += fmt.Sprintf("  - name: g%d\n    environments:\n", g+1)
		for range size {
			count++
			file += "      - " + name(count) + "\n"
			w.deploy(name(count), template, nil)
		}
	}
	w.Write("fleet.yaml", file)
	return w
}

func (w world) deploy(stackName, template string, parameters map[string]string) {
	w.T.Helper()
	w.Must(w.Region.Deploy(stackName, template, parameters, stack.Settings{}))
	w.Snapshot()
}

func (w world) command(args ...string) *exec.Cmd {
	return w.Command(rig.Binary(w.T), append([]string{"fleet"}, args...)...)
}

func (w world) text(code int, args ...string) string {
	w.T.Helper()
	return w.Splitter(code, append([]string{"fleet"}, args...)...).Output()
}

func (w world) report(code int, args ...string) fleet.Report {
	w.T.Helper()
	var report fleet.Report
	w.Must(json.Unmarshal([]byte(w.Splitter(code, append(append([]string{"fleet"}, args...), "--json")...).Stdout), &report))
	return report
}

// expect runs a command, and requires these states in the order of the file, or the one state of all.
func (w world) expect(code int, states string, args ...string) fleet.Report {
	w.T.Helper()
	report := w.report(code, args...)
	var got []string
	for _, e := range report.Environments {
		got = append(got, string(e.State))
	}
	if strings.Join(got, ", ") != states && fleet.Tally(report.Environments) != states {
		w.T.Fatalf("fleet %s gave %q, want %q:\n%+v", args, got, states, report)
	}
	return report
}

// operations counts each stack's operations, the first deploy included.
func (w world) operations() map[string]int {
	counts := map[string]int{}
	for _, operation := range w.Region.Operations() {
		counts[operation.Stack]++
	}
	return counts
}

// unchanged runs do, and requires that it starts no stack operation.
func (w world) unchanged(do func()) {
	w.T.Helper()
	before := w.operations()
	if do(); !maps.Equal(before, w.operations()) {
		w.T.Errorf("stack operations went from %v to %v", before, w.operations())
	}
}

// importedOnce requires that each moved resource was imported exactly once, and none was harmed.
func (w world) importedOnce(environments int) {
	w.T.Helper()
	w.Must(w.Harm())
	imports := map[uint64]int{}
	for _, effect := range w.Region.Effects() {
		if effect.Kind == sandbox.Imported {
			if imports[effect.Serial]++; imports[effect.Serial] > 1 {
				w.T.Errorf("%s of %s was imported twice", effect.LogicalID, effect.Stack)
			}
		}
	}
	counts := w.operations()
	for i := 1; i <= environments; i++ {
		if counts[name(i)+"-data"] == 0 || counts[name(i)] != counts[name(1)] {
			w.T.Errorf("%s had %d operations and its data stack %d; the first had %d",
				name(i), counts[name(i)], counts[name(i)+"-data"], counts[name(1)])
		}
	}
}

func (w world) files(glob string) []string {
	paths, err := filepath.Glob(filepath.Join(w.Dir, glob))
	w.Must(err)
	return paths
}

const savedPlans = ".splitter/*/*/*/plan.json"
