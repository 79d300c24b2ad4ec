package cdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/toolchain"
)

// ProjectFile is the file that makes the working folder a CDK project.
const ProjectFile = "cdk.json"

// IsProject reports whether the working folder has a CDK app.
func IsProject() bool { return exists(ProjectFile) }

// IsInAssembly reports whether a template lies where an app wrote it, beside the list of its assets.
func IsInAssembly(path string) bool {
	for _, suffix := range []string{wholeSuffix, templateSuffix} {
		if base, found := strings.CutSuffix(path, suffix); found && exists(base+".assets.json") {
			return true
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// assembly is a cloud assembly as a source of versions.
type assembly struct {
	tools
	folder string
	stacks []Stack
}

// OpenAssembly reads an assembly that was made earlier, with or without splitter cdk. CDK's tools write to log.
func OpenAssembly(folder string, log io.Writer) (toolchain.Source, error) {
	t, err := newTools(log)
	if err != nil {
		return nil, err
	}
	return t.readAssembly(folder)
}

func (t tools) readAssembly(folder string) (*assembly, error) {
	stacks, err := Stacks(folder)
	return &assembly{t, folder, stacks}, err
}

func (a *assembly) Version(_ context.Context, target toolchain.Target) (*toolchain.Version, error) {
	s, err := a.find(target)
	if err != nil {
		return nil, err
	}
	return a.version(s, target)
}

// isFor reports whether the credentials, left to themselves, would deploy the stack.
func (s Stack) isFor(target toolchain.Target) bool {
	at := target.Caller
	return s.Name == target.Stack && cmp.Or(s.Account, at.Account) == at.Account && cmp.Or(s.Region, at.Region) == at.Region
}

// find gives the stack of the target's name. Only among several do the account and the region decide.
func (a *assembly) find(target toolchain.Target) (Stack, error) {
	var names, places []string
	var named []Stack
	for _, s := range a.stacks {
		names = append(names, s.Name)
		isTheOnlyOne := target.Stack == "" && len(a.stacks) == 1
		if s.Name == target.Stack || isTheOnlyOne {
			named = append(named, s)
			places = append(places, fmt.Sprintf("%s (%s/%s)", s.Path, cmp.Or(s.Account, "any account"), cmp.Or(s.Region, "any region")))
		}
	}
	if len(named) == 0 {
		return Stack{}, fmt.Errorf("%s has no stack called %q\n  Give --stack the name in CloudFormation of one of its stacks: %s",
			a.folder, target.Stack, phrase.List(names))
	}
	if len(named) > 1 {
		named = slices.DeleteFunc(named, func(s Stack) bool { return !s.isFor(target) })
	}
	if len(named) != 1 {
		return Stack{}, fmt.Errorf("%s has several stacks called %s: %s\n  Choose one with --region, and --profile or --role",
			a.folder, target.Stack, phrase.List(places))
	}
	return named[0], nil
}

// project is an app, which is synthesized when a version is first wanted.
type project struct {
	tools
	mu sync.Mutex
	// made has an assembly for each account and region that needed one, since an app may ask the CLI for those.
	made   map[string]*assembly
	failed error
}

// OpenProject gives the app of the working folder. CDK's tools write to log.
func OpenProject(log io.Writer) (toolchain.Source, error) {
	t, err := newTools(log)
	return &project{tools: t, made: map[string]*assembly{}}, err
}

func (p *project) Version(ctx context.Context, target toolchain.Target) (*toolchain.Version, error) {
	a, err := p.assemblyFor(ctx, target)
	if err != nil {
		return nil, err
	}
	return a.Version(ctx, target)
}

func (p *project) assemblyFor(ctx context.Context, target toolchain.Target) (*assembly, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	place := target.Caller.Account + "-" + target.Caller.Region
	for madeFor, a := range p.made {
		// A stack that names no account or region may still have been shaped by those of the synthesis.
		isPinnedHere := func(s Stack) bool { return s.isFor(target) && s.Account != "" && s.Region != "" }
		if madeFor == place || slices.ContainsFunc(a.stacks, isPinnedHere) {
			return a, nil
		}
	}
	if p.failed != nil {
		return nil, p.failed
	}
	folder := cmp.Or(p.config.Get("output").Scalar(), defaultOutput)
	if len(p.made) > 0 {
		folder = filepath.Join(folder, "splitter-"+place)
	}
	if p.failed = p.synthesize(ctx, folder, target); p.failed != nil {
		return nil, p.failed
	}
	if report, _ := readReport(folder); cfn.Mentions(report, tooManyResources) {
		fmt.Fprintf(p.log, "CDK's finding %s, on the number of resources, does not apply to a stack that is split\n", tooManyResources)
	}
	a, err := p.readAssembly(folder)
	if err == nil {
		p.made[place] = a
	}
	return a, err
}

// looseTemplate is one template of an assembly, named by its file.
type looseTemplate struct {
	tools
	path     string
	template *cfn.Template
}

// OpenTemplate gives a template for which IsInAssembly holds, with its assets. CDK's tools write to log.
func OpenTemplate(path string, template *cfn.Template, log io.Writer) (toolchain.Source, error) {
	t, err := newTools(log)
	return looseTemplate{t, path, template}, err
}

func (l looseTemplate) Version(_ context.Context, target toolchain.Target) (*toolchain.Version, error) {
	a, err := l.readAssembly(rootOf(filepath.Dir(l.path)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, s := range a.stacks {
		if path := filepath.Clean(l.path); path != s.TemplatePath && path != s.WholeTemplatePath() {
			continue
		}
		if version, err := a.version(s, target); err != nil || version.Template.Text() == l.template.Text() {
			return version, err
		}
	}
	return &toolchain.Version{Template: l.template, Delivery: toolchain.Delivery{Undeployable: fmt.Errorf(
		"%s is not the whole template of the last synthesis that succeeded, so its assets cannot be published\n"+
			"  Run splitter deploy beside %s, with no --template", l.path, ProjectFile)}}, nil
}

// rootOf gives the outermost assembly around a stage's folder.
func rootOf(folder string) string {
	for IsAssembly(filepath.Dir(folder)) && strings.HasPrefix(filepath.Base(folder), "assembly-") {
		folder = filepath.Dir(folder)
	}
	return folder
}
