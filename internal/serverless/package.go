// Package serverless reads the folder that the Serverless Framework's package command writes.
package serverless

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/stack"
	"splitter/internal/toolchain"
)

// The files of a package.
const (
	TemplateFile = "cloudformation-template-update-stack.json"
	stateFile    = "serverless-state.json"
)

const repackage = "Run serverless package again, and give the whole folder that it writes"

// Package is one stage of one service, packaged.
type Package struct {
	folder   string
	template *cfn.Template
	// service is the configuration with its variables resolved, and provider that part of it.
	service, provider *cfn.Node
	// directory is where in the bucket this package's artifacts go: prefix/service/stage/time.
	directory string
	log       io.Writer
}

// FolderOf gives the package that a path is, or is the template of. It is empty for any other path.
func FolderOf(name string) string {
	has := func(folder, file string) bool {
		_, err := os.Stat(filepath.Join(folder, file))
		return err == nil
	}
	switch {
	case has(name, TemplateFile):
		return name
	case filepath.Base(name) == TemplateFile && has(filepath.Dir(name), stateFile):
		return filepath.Dir(name)
	}
	return ""
}

// Open reads a package. Its uploads are reported to log.
func Open(folder string, log io.Writer) (*Package, error) {
	template, err := cfn.ReadFile(filepath.Join(folder, TemplateFile))
	if err != nil {
		return nil, err
	}
	statePath := filepath.Join(folder, stateFile)
	state, err := cfn.ReadDocument(statePath)
	if err != nil {
		return nil, fmt.Errorf("%w\n  %s", err, repackage)
	}
	p := &Package{
		folder: folder, template: template, service: state.Get("service"), provider: state.Get("service", "provider"),
		directory: state.Get("package", "artifactDirectoryName").Scalar(), log: log,
	}
	if p.stage() == "" || p.service.Get("service").Scalar() == "" {
		return nil, fmt.Errorf("%s does not name its service and the directory of its artifacts\n  %s", statePath, repackage)
	}
	return p, nil
}

// stage is read from the directory, since the provider's own entry does not follow --stage.
func (p *Package) stage() string {
	if steps := strings.Split(p.directory, "/"); len(steps) > 2 {
		return steps[len(steps)-2]
	}
	return ""
}

// keyPrefix starts the keys of all the stage's packages.
func (p *Package) keyPrefix() string { return path.Dir(p.directory) + "/" }

// Stack is the name of the stack that the package was made for.
func (p *Package) Stack() string {
	return cmp.Or(p.provider.Get("stackName").Scalar(), p.service.Get("service").Scalar()+"-"+p.stage())
}

// Version gives the template with what serverless deploy would send along. A package is for one stage, whose name is in its resources.
func (p *Package) Version(_ context.Context, target toolchain.Target) (*toolchain.Version, error) {
	version := &toolchain.Version{Template: p.template}
	version.Region, version.Settings, version.Parameters = p.provider.Get("region").Scalar(), p.settings(), p.parameters()
	if ignored := p.ignoredSettings(); len(ignored) > 0 {
		version.Notes = []string{
			"serverless deploy applies " + phrase.List(ignored) + " outside the template. splitter leaves them as they are.",
		}
	}
	if p.template.Has(bucketID) && p.bucketName() == "" {
		version.KeyPrefix = p.keyPrefix()
		version.Foundation = slices.DeleteFunc([]string{bucketID, bucketID + "Policy"}, func(id string) bool { return !p.template.Has(id) })
	}
	if found, err := p.findArtifacts(); err != nil {
		version.Undeployable = err
	} else {
		version.Uploads, version.Notes = found, append(version.Notes, found.stateNote()...)
	}
	if target.Stack != "" && target.Stack != p.Stack() {
		version.ForAnotherStack = fmt.Errorf("%s was packaged for the stack %s, and not for %s\n"+
			"  Check --stack, or package it with the right --stage", p.folder, p.Stack(), target.Stack)
		version.Undeployable = version.ForAnotherStack
	}
	return version, nil
}

func (p *Package) settings() *stack.Settings {
	settings := &stack.Settings{
		Tags: map[string]string{"STAGE": p.stage()}, NotificationARNs: p.provider.Get("notificationArns").Strings(),
		RoleARN: cmp.Or(p.provider.Get("iam", "deploymentRole"), p.provider.Get("cfnRole")).Scalar(),
	}
	tags := p.provider.Get("stackTags").Entries()
	if slices.ContainsFunc(tags, func(tag cfn.Field) bool { return strings.EqualFold(tag.Key, "STAGE") }) {
		clear(settings.Tags)
	}
	for _, tag := range tags {
		settings.Tags[tag.Key] = tag.Value.Scalar()
	}
	return settings
}

func (p *Package) parameters() map[string]string {
	values := map[string]string{}
	for _, parameter := range p.provider.Get("stackParameters").Elements() {
		if value := parameter.Get("ParameterValue"); value != nil {
			values[parameter.Get("ParameterKey").Scalar()] = value.Scalar()
		}
	}
	return values
}

// ignoredSettings names those of the provider's settings that the framework applies with calls of its own.
func (p *Package) ignoredSettings() []string {
	return slices.DeleteFunc(
		[]string{"stackPolicy", "rollbackConfiguration", "logs.restApi", "tracing.apiGateway", "apiGateway.metrics"},
		func(name string) bool { return p.provider.Get(strings.Split(name, ".")...) == nil })
}

// Bare is a template of the framework's that comes without its package.
type Bare struct{ Template *cfn.Template }

// IsFrameworks recognises a template that the framework made, by an output that each has.
func IsFrameworks(t *cfn.Template) bool { return t.Root.Get("Outputs", bucketID+"Name") != nil }

// Version warns that nothing is uploaded. The pipeline may well do that itself.
func (b Bare) Version(context.Context, toolchain.Target) (*toolchain.Version, error) {
	return &toolchain.Version{Template: b.Template, Delivery: toolchain.Delivery{Notes: []string{
		"This template is the Serverless Framework's, and its code is not uploaded with it. " +
			"To have that done, give the folder that serverless package writes.",
	}}}, nil
}
