// Package cdk reads and rewrites cloud assemblies, the folders that a CDK app synthesizes, and runs
// the user's own CDK tools to make one and to publish its assets.
package cdk

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// ManifestFile is the file that makes a folder a cloud assembly.
const ManifestFile = "manifest.json"

// The types of artifact.
const (
	stackArtifact  = "aws:cloudformation:stack"
	assetsArtifact = "cdk:asset-manifest"
	stageArtifact  = "cdk:cloud-assembly"
)

// Stack is one stack of an assembly.
type Stack struct {
	// Name is the stack's name in CloudFormation, and ID that of its artifact.
	Name, ID string
	// Path is the construct path, by which the CDK CLI selects the stack.
	Path         string
	TemplatePath string
	// Account and Region are empty if the app leaves them to the credentials.
	Account, Region string

	// folder holds the manifest that lists the stack, and artifacts is that list.
	folder    string
	artifacts *cfn.Node
}

func (s Stack) artifact() *cfn.Node { return s.artifacts.Get(s.ID) }

// property gives one of the artifact's properties.
func (s Stack) property(keys ...string) *cfn.Node { return s.artifact().Get("properties").Get(keys...) }

// LookupRole is the bootstrap role for reading the stack's account. Its ARN may hold placeholders.
func (s Stack) LookupRole() stack.Role {
	return stack.Role{ARN: s.property("lookupRole", "arn").Scalar(), ExternalID: s.property("lookupRole", "assumeRoleExternalId").Scalar()}
}

// Resolve fills in the placeholders of a name, such as ${AWS::Region}.
func Resolve(name string, at stack.Caller) string {
	return strings.NewReplacer("${AWS::Partition}", at.Partition, "${AWS::AccountId}", at.Account, "${AWS::Region}", at.Region).
		Replace(name)
}

// IsAssembly reports whether a folder is a cloud assembly.
func IsAssembly(folder string) bool { return exists(filepath.Join(folder, ManifestFile)) }

// Stacks lists the stacks of an assembly, those of its stages included.
func Stacks(folder string) ([]Stack, error) {
	manifest, err := cfn.ReadDocument(filepath.Join(folder, ManifestFile))
	if err != nil {
		return nil, err
	}
	if manifest.Get("version") == nil {
		return nil, fmt.Errorf("%s is not the manifest of a cloud assembly", filepath.Join(folder, ManifestFile))
	}
	var stacks []Stack
	for _, artifact := range manifest.Get("artifacts").Entries() {
		switch artifact.Value.Get("type").Scalar() {
		case stackArtifact:
			s, err := stackOf(folder, manifest.Get("artifacts"), artifact)
			if err != nil {
				return nil, err
			}
			stacks = append(stacks, s)
		case stageArtifact:
			stage, err := within(folder, artifact.Value.Get("properties", "directoryName"))
			if err != nil {
				return nil, err
			}
			staged, err := Stacks(stage)
			if err != nil {
				return nil, err
			}
			stacks = slices.Concat(stacks, staged)
		}
	}
	return stacks, nil
}

func stackOf(folder string, artifacts *cfn.Node, artifact cfn.Field) (Stack, error) {
	n := artifact.Value
	template, err := within(folder, n.Get("properties", "templateFile"))
	account, region, _ := strings.Cut(strings.TrimPrefix(n.Get("environment").Scalar(), "aws://"), "/")
	return Stack{
		Name: cmp.Or(n.Get("properties", "stackName").Scalar(), artifact.Key), ID: artifact.Key,
		Path: cmp.Or(n.Get("displayName").Scalar(), artifact.Key), TemplatePath: template,
		Account: strings.TrimPrefix(account, "unknown-account"), Region: strings.TrimPrefix(region, "unknown-region"),
		folder: folder, artifacts: artifacts,
	}, err
}

// within gives the path of a file that a manifest names, which must lie below the manifest's folder.
func within(folder string, name *cfn.Node) (string, error) {
	if !filepath.IsLocal(name.Scalar()) || filepath.Clean(name.Scalar()) == "." {
		return "", fmt.Errorf("%s names %q, which is not inside its folder", filepath.Join(folder, ManifestFile), name.Scalar())
	}
	return filepath.Join(folder, name.Scalar()), nil
}
