package deploy

import (
	"cmp"
	"maps"
	"slices"

	"splitter/internal/deploy/passes"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
)

// givenParameters are the toolchain's, with the operator's on top.
func (d *deployment) givenParameters() map[string]string {
	given := map[string]string{}
	maps.Copy(given, d.Delivery.Parameters)
	maps.Copy(given, d.Parameters)
	return given
}

// withToolchainSettings gives a stack the settings that the toolchain would give the whole.
func (d *deployment) withToolchainSettings(s *passes.Stack, settings stack.Settings) stack.Settings {
	tool := d.Delivery.Settings
	if tool == nil {
		return settings
	}
	for _, key := range sortedKeys(stackconfig.SendableTags(settings.Tags)) {
		_, isDeclared := tool.Tags[key]
		if _, isGiven := d.Tags[key]; s.Name == d.Source && !isDeclared && !isGiven {
			d.addNote("The stacks lose the tag %s, which this version does not have. To keep it, give it with --tags.", key)
		}
	}
	settings.Tags = tool.Tags
	if len(tool.NotificationARNs) > 0 {
		settings.NotificationARNs = tool.NotificationARNs
	}
	if d.layers[s.Name].Role == "" {
		settings.RoleARN = cmp.Or(tool.RoleARN, settings.RoleARN)
	}
	return settings
}

// isProtectedByToolchain reports whether the toolchain asks for termination protection. A deploy never turns that off.
func (d *deployment) isProtectedByToolchain() bool {
	return d.Delivery.Settings != nil && d.Delivery.Settings.TerminationProtection
}

func haveSameTopics(a, b stack.Settings) bool {
	return slices.Equal(slices.Sorted(slices.Values(a.NotificationARNs)), slices.Sorted(slices.Values(b.NotificationARNs)))
}
