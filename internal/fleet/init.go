package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// earlyAdopters is the size of the group between the first and the rest.
const earlyAdopters = 3

// Match names the root stacks that match a glob, in order, leaving out the targets of earlier splits.
func Match(ctx context.Context, cloud session.Cloud, glob string) ([]string, error) {
	stacks, err := cloud.ListStacks(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, d := range stacks {
		if d.ParentID != "" || d.Status == stack.ReviewInProgress || !plan.Glob(glob, d.Name) {
			continue
		}
		target, err := session.IsTarget(ctx, cloud, d.Name, stacks)
		if err != nil {
			return nil, err
		}
		if !target {
			names = append(names, d.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Draft writes a fleet file for stacks that share these settings. Those whose names suggest that
// no customer depends on them go first, then a few others, then the rest.
func Draft(stacks []string, shared Environment) string {
	var out strings.Builder
	out.WriteString("# The environments that share one layout. Commit this file, and put no secret in it.\n" +
		"format: " + fileFormat + "\n\n# A group or an environment can set these too, and parameters.\ndefaults:\n")
	settings := [][2]string{{"region", shared.Region}, {"profile", shared.Profile}, {"role", shared.Role}, {"bucket", shared.Bucket}}
	for _, setting := range settings {
		if setting[1] != "" {
			fmt.Fprintf(&out, "  %s: %s\n", setting[0], cfn.YAMLScalar(setting[1]))
		}
	}
	out.WriteString("\n# A group starts only when the one before it has verified. These go by names alone: check them.\ngroups:\n")
	live := slices.DeleteFunc(slices.Clone(stacks), isNonProduction)
	nonProduction := slices.DeleteFunc(slices.Clone(stacks), func(name string) bool { return !isNonProduction(name) })
	few := min(earlyAdopters, (len(live)+3)/4)
	for i, members := range [][]string{nonProduction, live[:few], live[few:]} {
		if len(members) > 0 {
			fmt.Fprintf(&out, "  - name: %s\n    environments:\n", []string{"staging", "early", "rest"}[i])
		}
		for _, name := range members {
			fmt.Fprintf(&out, "      - stack: %s\n", cfn.YAMLScalar(name))
		}
	}
	return out.String()
}

func isNonProduction(stackName string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(stackName), "-"), func(word string) bool {
		signs := []string{"dev", "development", "test", "qa", "uat", "stage", "staging", "preprod", "sandbox"}
		return slices.Contains(signs, strings.TrimRight(word, "0123456789"))
	})
}
