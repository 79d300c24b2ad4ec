package cdk

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/stack"
	"splitter/internal/toolchain"
	"splitter/plan"
)

// version gives a stack as the app wrote it, and as cdk deploy would deliver it.
func (a *assembly) version(s Stack, target toolchain.Target) (*toolchain.Version, error) {
	t, err := cfn.ReadFile(s.TemplatePath)
	if err != nil {
		return nil, err
	}
	// An assembly that splitter cdk has divided keeps all of the whole's assets with the source.
	parts := []Stack{s}
	if s.isDivided(t) {
		parts = partsOf(s, a.stacks)
		if t, err = cfn.ReadFile(s.WholeTemplatePath()); err != nil {
			return nil, err
		}
		if properties, err := cfn.ReadDocument(filepath.Join(s.folder, s.ID+settingsSuffix)); err == nil {
			s.artifacts = s.artifacts.With(s.ID, s.artifact().With("properties", properties))
		}
	}
	manifest, err := s.readAssets()
	if err != nil {
		return nil, err
	}
	at := target.Caller
	at.Account, at.Region = cmp.Or(s.Account, at.Account), cmp.Or(s.Region, at.Region)
	version := &toolchain.Version{Template: t, Delivery: toolchain.Delivery{
		Account: s.Account, Region: s.Region, Roles: s.roles(manifest, at), Settings: a.settings(s, at), Notes: s.dependencyNotes(parts),
		Undeployable: errors.Join(s.validate(a.folder, parts), a.checkContext(), s.checkAssetStyle()),
		Unsplittable: s.CheckPipelines(a.stacks),
	}}
	if manifest != nil {
		version.Uploads = &uploads{a.tools, s, manifest, target}
	}
	return version, nil
}

// partsOf gives the source of a divided stack, and the targets that were made from it.
func partsOf(source Stack, stacks []Stack) []Stack {
	return slices.DeleteFunc(slices.Clone(stacks), func(s Stack) bool {
		layer, isNamedSo := strings.CutPrefix(s.Name, source.Name+"-")
		if !isNamedSo || s.folder != source.folder {
			return s.Path != source.Path
		}
		text, _ := cfn.ReadText(s.TemplatePath)
		return !strings.Contains(text, plan.TargetDescription(source.Name, layer))
	})
}

// isDivided reports whether splitter cdk has put the source's part in the place of a stack's template, which is t.
func (s Stack) isDivided(t *cfn.Template) bool {
	return plan.TombstoneOf(t) != "" && exists(s.WholeTemplatePath())
}

// WholeStacks lists an assembly's stacks as the app wrote them, before splitter cdk divided any.
func WholeStacks(folder string) ([]Stack, error) {
	stacks, err := Stacks(folder)
	for _, source := range slices.Clone(stacks) {
		if !exists(source.WholeTemplatePath()) {
			continue
		}
		t, err := cfn.ReadFile(source.TemplatePath)
		if err != nil {
			return nil, err
		}
		if source.isDivided(t) {
			parts := partsOf(source, stacks)
			stacks = slices.DeleteFunc(stacks, func(s Stack) bool {
				return slices.ContainsFunc(parts, func(part Stack) bool { return part.TemplatePath == s.TemplatePath })
			})
			source.TemplatePath = source.WholeTemplatePath()
			stacks = append(stacks, source)
		}
	}
	return stacks, err
}

func (s Stack) roles(manifest *cfn.Node, at stack.Caller) stack.Roles {
	to := s.templateDestination(manifest)
	roleOf := func(n *cfn.Node) stack.Role {
		return stack.Role{ARN: Resolve(n.Get("assumeRoleArn").Scalar(), at), ExternalID: n.Get("assumeRoleExternalId").Scalar()}
	}
	lookup := s.LookupRole()
	lookup.ARN = Resolve(lookup.ARN, at)
	return stack.Roles{Deploy: roleOf(s.property()), Read: lookup, Upload: roleOf(to), Bucket: Resolve(to.Get("bucketName").Scalar(), at)}
}

func (a *assembly) settings(s Stack, at stack.Caller) *stack.Settings {
	settings := &stack.Settings{
		Tags: map[string]string{}, RoleARN: Resolve(s.property("cloudFormationExecutionRoleArn").Scalar(), at),
		NotificationARNs:      s.property("notificationArns").Strings(),
		TerminationProtection: s.property("terminationProtection").Scalar() == "true",
	}
	// As with the CLI, tags in cdk.json take the place of the app's.
	for _, tag := range a.config.Get("tags").Elements() {
		settings.Tags[tag.Get("Key").Scalar()] = tag.Get("Value").Scalar()
	}
	if len(settings.Tags) == 0 {
		for _, tag := range s.property("tags").Entries() {
			settings.Tags[tag.Key] = tag.Value.Scalar()
		}
	}
	return settings
}

func (s Stack) dependencyNotes(parts []Stack) []string {
	others := slices.DeleteFunc(s.artifact().Get("dependencies").Strings(), func(id string) bool {
		return s.artifacts.Get(id, "type").Scalar() != stackArtifact ||
			slices.ContainsFunc(parts, func(part Stack) bool { return part.ID == id })
	})
	if len(others) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s depends on the app's %s, which this does not deploy. Deploy changes there first, with cdk deploy.",
		s.Name, phrase.List(others))}
}

// checkContext refuses an assembly that holds dummy values in place of look-ups.
func (a *assembly) checkContext() error {
	isIncomplete, err := lacksContext(a.folder)
	if isIncomplete {
		return fmt.Errorf("%s was synthesized without some context, so it holds dummy values\n"+
			"  Make it with cdk synth, which looks them up", a.folder)
	}
	return err
}

// checkAssetStyle refuses the assets of CDK's first synthesizer, which only cdk deploy itself can publish.
func (s Stack) checkAssetStyle() error {
	legacy, err := s.annotations("aws:cdk:asset")
	if len(legacy) > 0 {
		return fmt.Errorf("%s has assets of the LegacyStackSynthesizer, which only cdk deploy can publish\n"+
			"  Change to the DefaultStackSynthesizer", s.Name)
	}
	return err
}
