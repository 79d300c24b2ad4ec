package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/sam"
	"splitter/internal/serverless"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/toolchain"
	"splitter/internal/ui"
	"splitter/plan"
)

func sourceFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "template", TakesFile: true, DefaultText: "the app in " + cdk.ProjectFile,
		Usage: "the `PATH` of the whole template, of a CDK cloud assembly, or of a Serverless package",
	}
}

// findSource tells which toolchain a file or a folder is from. With no path it looks for a project in
// the working folder, and gives nil if there is none. It runs no tool.
func (a *app) findSource(path string) (toolchain.Source, error) {
	info, _ := os.Stat(path)
	isFolder := info != nil && info.IsDir()
	switch {
	case isProject(path):
		return cdk.OpenProject(a.log)
	case path == "":
		return nil, nil
	case isFolder && cdk.IsAssembly(path):
		return cdk.OpenAssembly(path, a.log)
	case serverless.FolderOf(path) != "":
		return serverless.Open(serverless.FolderOf(path), a.log)
	case isFolder:
		return nil, fmt.Errorf("%s is a folder, and has no %s of a CDK cloud assembly, nor the %s of a Serverless package\n"+
			"  Give the template's file, or run cdk synth, "+
			"serverless package or sam package", path, cdk.ManifestFile, serverless.TemplateFile)
	}
	template, err := cfn.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case cdk.IsInAssembly(path):
		return cdk.OpenTemplate(path, template, a.log)
	case template.HasTransform(cfn.Serverless):
		return sam.Source{Template: template}, nil
	case serverless.IsFrameworks(template):
		return serverless.Bare{Template: template}, nil
	}
	return toolchain.Plain{Template: template}, nil
}

// templateFile gives the file that holds the template at a path, for a command that reads nothing else of a Serverless package.
func templateFile(path string) string {
	if folder := serverless.FolderOf(path); folder != "" {
		return filepath.Join(folder, serverless.TemplateFile)
	}
	return path
}

// isProject reports whether a path stands for the project in the working folder.
func isProject(path string) bool {
	return slices.Contains([]string{".", cdk.ProjectFile}, filepath.Clean(path)) && cdk.IsProject()
}

// requiredSource is findSource for --template, in a command that cannot do without a version.
func (a *app) requiredSource(c *cli.Context) (toolchain.Source, error) {
	// An empty value is a CI variable that was not set, and must not mean the app.
	if path := c.String("template"); path != "" || !c.IsSet("template") {
		if source, err := a.findSource(path); source != nil || err != nil {
			return source, err
		}
	}
	return nil, usagef("%s needs --template, or a %s in the working folder", c.Command.Name, cdk.ProjectFile)
}

// readVersion gives the version at a path, for a command that only reads its template.
func (a *app) readVersion(c *cli.Context, path, stackName string) (*toolchain.Version, error) {
	source, err := a.findSource(path)
	if err != nil {
		return nil, err
	}
	return source.Version(c.Context, toolchain.Target{Stack: stackName})
}

// versionOpener opens a stack in order to deploy a source's version to it.
type versionOpener struct {
	c       *cli.Context
	source  toolchain.Source
	layout  *plan.Layout
	connect func(context.Context, awsclient.Options) (*awsclient.Client, error)
	// mayFollow lets the version choose the account, and the region unless one is named.
	mayFollow bool
}

// open gives the version, and a session that reaches the stack where and as the toolchain would.
func (v versionOpener) open(o awsclient.Options, name string) (*session.Session, *toolchain.Version, error) {
	ctx := v.c.Context
	client, err := v.connect(ctx, o)
	if err != nil {
		return nil, nil, err
	}
	caller, err := client.Caller(ctx)
	if err != nil {
		return nil, nil, err
	}
	version, err := v.source.Version(ctx, toolchain.Target{Stack: name, Caller: caller, Environ: client.Environ})
	if err != nil {
		return nil, nil, err
	}
	account, region := cmp.Or(version.Account, caller.Account), cmp.Or(version.Region, caller.Region)
	if region != caller.Region && v.mayFollow && o.Region == "" {
		o.Region = region
		if client, err = v.connect(ctx, o); err != nil {
			return nil, nil, err
		}
	}
	if isOwnAccount := account == caller.Account; isOwnAccount || v.mayFollow {
		if client, err = v.throughRoles(client, version, isOwnAccount); err != nil {
			return nil, nil, err
		}
	}
	if caller, err = client.Caller(ctx); err != nil {
		return nil, nil, err
	}
	if caller.Account != account || caller.Region != region {
		return nil, nil, fmt.Errorf("this version of %s is for account %s, region %s, and not for account %s, region %s\n"+
			"  Check the profile, the role and the region", name, account, region, caller.Account, caller.Region)
	}
	s, err := openWith(v.c, client, o, name)
	return s, version, err
}

func (v versionOpener) throughRoles(client *awsclient.Client, version *toolchain.Version, isOwnAccount bool) (*awsclient.Client, error) {
	roles := version.Roles
	// A toolchain's deploy role may pass no service role but the toolchain's own.
	passesAnother := v.c.IsSet("role-arn") || slices.ContainsFunc(v.layout.Layers, func(layer plan.Layer) bool { return layer.Role != "" })
	if passesAnother && isOwnAccount {
		roles.Deploy = stack.Role{}
	}
	client, skipped, err := client.Through(v.c.Context, roles)
	if len(skipped) > 0 {
		version.Notes = append(version.Notes, "Your credentials cannot assume "+phrase.List(skipped)+", and are used as they are.")
	}
	return client, err
}

// consultApp asks the user's project about a stack that is to be split. It has the characters that AWS
// loses, and may deploy the stack in a way that a split would break.
func (a *app) consultApp(ctx context.Context, s *session.Session, source toolchain.Source) (*toolchain.Version, error) {
	target := toolchain.Target{Stack: s.Source, Caller: s.Caller}
	if client, ok := s.Cloud.(*awsclient.Client); ok {
		target.Environ = client.Environ
	}
	version, err := source.Version(ctx, target)
	if err != nil {
		// A plan needs no app, and the app's own synthesis makes the same checks later.
		ui.Printf(a.log, "Planning %s without its app: %v\n", s.Source, err)
		return nil, ctx.Err()
	}
	s.OtherVersion = version.Template
	if cmp.Or(version.Account, s.Caller.Account) != s.Caller.Account || cmp.Or(version.Region, s.Caller.Region) != s.Caller.Region {
		return version, nil
	}
	return version, version.Unsplittable
}
